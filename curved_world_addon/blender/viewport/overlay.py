"""One scene's overlay: which layers it has now, each kept until what it was made from changes."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any, TypeVar

import numpy as np

from ...arrays import Floats
from ...errors import InputError
from ...guides import faults, warp_grid
from ...settings import Settings
from ...terrain.chunking import plan_layout
from ...terrain.heightfield import Heightfield
from ...warp.stack import WarpStack
from .. import follow, zones
from ..kernel_objects import is_kernel
from ..scene import scene_settings
from ..sight.overlay import SightOverlay
from ..terrain_objects import last_shown_terrain
from . import drawing, layers, reading
from .export_preview import ExportPreview
from .layers import Layer
from .reading import Ground, Warps
from .watch import changes

_Value = TypeVar("_Value")
_MOST_ORIGINS = 200


@dataclass
class _Zone:
    """What has been read of a zone. It holds nothing of Blender's, which undo would free."""

    name: str = ""
    warps: Warps | None = None
    ground: Ground | None = None
    #: Which objects the ground was read from, and their `changes.edits` then.
    edits: tuple[tuple[int, int], ...] = ()
    #: The warp on screen when those were last compared.
    settled_under: WarpStack | None = None
    #: The objects' transforms and modifier settings then.
    shaping: str = ""
    props: Floats = field(default_factory=lambda: np.zeros((0, 3)))
    has_fold: bool = False
    #: The zone as it last settled with a fold, and what Build says of that.
    refused: tuple[Any, str] = (None, "")


def _could_fold(warps: Warps, box: Floats, props: Floats) -> bool:
    """Whether anything folds on the floor, the middle or the lid of a box round the terrain."""
    size = tuple(np.maximum(box[1, :2] - box[0, :2], 1e-3))
    margin = (box[1, 2] - box[0, 2]) / 20 + 0.01
    for height in np.linspace(box[0, 2] - margin, box[1, 2] + margin, 3):
        level = Heightfield.from_samples(np.full((2, 2), height), size, tuple(box[0, :2]))
        if len(faults.fold_points(warps.source("", level), (0, 0), props)):
            return True
    return False


def _are_near(first: Ground, second: Ground) -> bool:
    apart = np.maximum(first.box[0] - second.box[1], second.box[0] - first.box[1])[:2].max()
    sides = [side for ground in (first, second) for side in np.ptp(ground.box, axis=0)[:2]]
    return bool(apart <= faults.neighbour_reach(*sides))


class Overlay:
    def __init__(self) -> None:
        self.revision = -1
        #: By name, in the order of drawing.
        self.layers: dict[str, Layer] = {}
        self.export = ExportPreview()
        #: The export as the image editor reads it.
        self.underlay = ExportPreview()
        self.sight = SightOverlay()
        self._zones: dict[int, _Zone] = {}
        self._kept: dict[str, tuple[Any, Any]] = {}
        self._used: set[str] = set()
        self._is_settled = False

    def release(self) -> None:
        faults.forget_terrains()
        warp_grid.forget_terrains()

    def _made(self, name: str, make: Callable[..., _Value], *inputs: Any) -> _Value:
        """`make(*inputs)`, unless that is what was kept under this name."""
        key = [id(value) if isinstance(value, np.ndarray | list) else value for value in inputs]
        self._used.add(name)
        if name not in self._kept or self._kept[name][0][0] != key:
            # The inputs are kept too, so that no other array takes the identity of one.
            self._kept[name] = (key, inputs), make(*inputs)
        return self._kept[name][1]

    def _show(self, name: str, make: Callable[..., Layer], *inputs: Any) -> None:
        self.layers[name] = self._made(name, make, *inputs)

    def problems(self) -> list[str]:
        """What is wrong with the level, in words."""
        wrong = (layer for name, layer in self.layers.items() if name.startswith(("fold", "gap")))
        return [row.text for layer in wrong for row in layer.rows]

    def refresh(self, context: Any, is_settled: bool) -> bool:
        """Returns whether the layers changed. Unless `is_settled`, nothing slow is done."""
        options = context.scene.curved_world_view
        self.revision, self._is_settled = changes.revision, is_settled
        wants_origins = options.show_origins and context.view_layer.objects.selected
        is_in_use = self.layers or self.sight.sites or wants_origins or options.show_export
        if not (is_settled or is_in_use):
            return False
        before, self.layers, self._used = self.layers, {}, set()
        depsgraph = context.evaluated_depsgraph_get()
        found = {zone.session_uid: zone for zone in zones.scene_zones(context.scene)}
        self._zones = {uid: self._zones.get(uid) or _Zone() for uid in found}
        for uid, zone in found.items():
            state = self._zones[uid]
            state.name, state.warps = zone.name, None
            with suppress(InputError):  # the Kernels panel says what is wrong
                state.warps = Warps.of(zone, depsgraph)
            if is_settled:
                self._read_ground(zone, depsgraph, in_full=False)
        for zone in found.values():
            self._show_grid(zone, options, depsgraph)
            self._show_folds(zone, depsgraph)
        if options.show_gaps:
            for pair in combinations(found.values(), 2):
                self._show_gaps(pair, depsgraph)
        if options.path and options.path.type == "CURVE":
            self._show_path(context, options, depsgraph)
        if wants_origins:
            self._show_origins(context, depsgraph)
        self._show_sight(context, found, depsgraph)
        self.export.players = {z.name: z.warps.player for z in self._zones.values() if z.warps}
        if not options.show_export:
            self.export = ExportPreview()
        if is_settled:
            self._kept = {name: kept for name, kept in self._kept.items() if name in self._used}
        return self.layers != before or self.sight.is_stale

    def _read_ground(self, zone: Any, depsgraph: Any, in_full: bool) -> None:
        state = self._zones[zone.session_uid]
        objects = reading.terrain_objects(zone)
        if not objects:
            state.ground, state.shaping = None, ""
        if not objects or any(obj.mode in ("EDIT", "SCULPT") for obj in objects):
            return
        edits, shown = reading.edit_counts(objects), state.warps.shown if state.warps else None
        scale = zones.metres_per_unit(depsgraph.scene)
        shaping = repr((scale, [(o.matrix_world, reading.modifier_values(o)) for o in objects]))
        # A new warp counts as an edit of the object, though not of its mesh. Looking to see costs
        # two evaluations of the whole scene, unless the object is plain.
        is_only_warped = (
            shown != state.settled_under
            and edits[::2] == state.edits[::2]
            and not all(map(reading.is_plain, objects))
        )
        is_stale = shaping != state.shaping or edits != state.edits and not is_only_warped
        if is_stale or in_full and state.ground and not state.ground.terrain:
            ground = reading.read_ground(objects, scale, in_full, state.ground)
            if ground is not state.ground:
                self.release()
            state.ground = ground
        state.edits, state.settled_under, state.shaping = edits, shown, shaping

    def _terrain(self, zone: Any, depsgraph: Any) -> Heightfield | None:
        """The zone's ground. It is read now if the scene has settled."""
        state = self._zones[zone.session_uid]
        if self._is_settled and state.ground and not state.ground.terrain:
            self._read_ground(zone, depsgraph, in_full=True)
        return state.ground.terrain if state.ground else None

    def ground_of(self, context: Any, zone: Any) -> Ground | None:
        """The zone's ground as it is now, read in full."""
        self.refresh(context, is_settled=True)
        self._terrain(zone, context.evaluated_depsgraph_get())
        return self._zones[zone.session_uid].ground

    def _show_grid(self, zone: Any, options: Any, depsgraph: Any) -> None:
        state = self._zones[zone.session_uid]
        warps, uid = state.warps, zone.session_uid
        if not (options.show_grid and warps):
            return
        objects = last_shown_terrain(zone)
        if objects and not any(
            o.visible_get() and o.mode not in ("EDIT", "SCULPT") for o in objects
        ):
            return
        terrain = self._terrain(zone, depsgraph)
        if not (terrain and state.ground):
            return
        source = self._made(f"source {uid}", Warps.source, warps, zone.name, terrain)
        wanted = options.grid_spacing * zones.metres_per_unit(depsgraph.scene)
        spacing = warp_grid.line_spacing(terrain.grid, wanted)
        self._show(f"grid {uid}", layers.grid, source, warps, spacing)
        if options.show_up:
            self._show(f"up {uid}", layers.up_arrows, source, warps, spacing)
        if options.show_borders or options.show_bounds:
            with suppress(InputError):
                grid = state.ground.chunk_grid()
                cells = plan_layout(grid, Settings().updated(scene_settings())).chunk_cells
                chunk = cells * grid.spacing[0], cells * grid.spacing[1]
                if options.show_borders:
                    self._show(f"borders {uid}", layers.borders, source, warps, chunk)
                if options.show_bounds:
                    self._show(f"bounds {uid}", layers.bounds, terrain, warps.shown, chunk)

    def _show_folds(self, zone: Any, depsgraph: Any) -> None:
        state = self._zones[zone.session_uid]
        warps, ground, uid = state.warps, state.ground, zone.session_uid
        is_due, state.has_fold = self._is_settled or state.has_fold, False
        if not (is_due and warps and warps.built.kernels and ground):
            return
        if self._is_settled:
            props = reading.prop_probes(zone, warps, depsgraph)
            state.props = state.props if np.array_equal(props, state.props) else props
        # Few levels come near to folding, and for the others the terrain need never be read.
        if not ground.terrain:
            unshown = Warps(warps.built, warps.built, warps.following)
            if not self._made(f"box {uid}", _could_fold, unshown, ground.box, state.props):
                return
        terrain = self._terrain(zone, depsgraph)
        if not (terrain and state.ground):
            return
        source = self._made(f"source {uid}", Warps.source, warps, zone.name, terrain)
        others = [p for p in (state.ground.vertices, state.props) if p is not None]
        points = self._made(f"points {uid}", faults.fold_points, source, warps.player, *others)
        state.has_fold = bool(len(points))
        if state.has_fold:
            if self._is_settled:
                state.refused = source, self._made(f"why {uid}", layers.refusal, source, points)
            reason = state.refused[1] if state.refused[0] == source else ""
            self._show(f"fold {uid}", layers.folds, source, warps.shown, points, reason)

    def _show_gaps(self, pair: tuple[Any, Any], depsgraph: Any) -> None:
        states = [self._zones[zone.session_uid] for zone in pair]
        grounds = [state.ground for state in states if state.ground]
        warps = [state.warps for state in states if state.warps and not state.warps.following]
        if len(grounds) < 2 or len(warps) < 2 or not _are_near(*grounds):
            return
        sources = [
            self._made(f"source {zone.session_uid}", Warps.source, warp, zone.name, terrain)
            for zone, warp in zip(pair, warps, strict=True)
            if (terrain := self._terrain(zone, depsgraph))
        ]
        if len(sources) == 2:
            name = f"gap {pair[0].session_uid} {pair[1].session_uid}"
            layer = self._made(name, layers.gaps, *sources, *(warp.shown for warp in warps))
            if layer.rows:
                self.layers[name] = layer

    def _show_path(self, context: Any, options: Any, depsgraph: Any) -> None:
        curve = options.path
        if self._is_settled:
            version = reading.edit_counts([curve]), zones.metres_per_unit(context.scene)
            self._made("lines", lambda _: reading.read_path(curve, depsgraph), version)
        if "lines" not in self._kept:
            return
        zone = reading.zone_of(curve, context.scene) or zones.active_zone(context)
        warps = self._zones[zone.session_uid].warps if zone else None
        terrain = self._terrain(zone, depsgraph) if zone and options.path_on_ground else None
        # With the level flat, the curved path is still shown, where it will be.
        stack = (warps.shown if warps.shown.kernels else warps.built) if warps else WarpStack()
        self._show("path", layers.path, self._kept["lines"][1], terrain, stack)

    def _show_sight(self, context: Any, found: dict[int, Any], depsgraph: Any) -> None:
        shown = []
        for zone in self.sight.wanted(context, found.values(), self._is_settled):
            state = self._zones[zone.session_uid]
            if self._terrain(zone, depsgraph) and state.ground and state.warps:
                shown.append((zone, state.warps, state.ground))
        self.layers |= self.sight.refresh(context, shown, self._is_settled)

    def _selected_origins(self, context: Any, depsgraph: Any) -> Iterator[tuple[Any, Any]]:
        for obj in context.view_layer.objects.selected[:_MOST_ORIGINS]:
            zone = reading.zone_of(obj, context.scene)
            is_prop = not (obj.curved_world.is_terrain or is_kernel(obj))
            if zone and is_prop and obj.mode == "OBJECT" and follow.mode_of(obj) != "NONE":
                yield zone.session_uid, tuple(follow.logic_matrix(obj, depsgraph).translation)

    def _show_origins(self, context: Any, depsgraph: Any) -> None:
        scale = zones.metres_per_unit(context.scene)
        places: dict[int, list[Any]] = {}
        for uid, place in self._selected_origins(context, depsgraph):
            places.setdefault(uid, []).append(tuple(value * scale for value in place))
        for uid, listed in places.items():
            warps = self._zones[uid].warps
            if warps and warps.shown.kernels:
                self._show(f"origins {uid}", layers.origins, tuple(listed), warps.shown)

    def draw_view(self, context: Any) -> None:
        if context.scene.curved_world_view.show_export:
            self.export.draw(context)
        self.sight.draw(context)
        if self.layers:
            drawing.draw_shapes(context, self.layers.values())

    def draw_text(self, context: Any) -> None:
        shown = [*self.layers.values(), *self.export.layers, *self.sight.layers]
        if shown:
            drawing.draw_text(context, shown)
