"""What the last build's PVS keeps and culls, from the cell of the mouse, 3D cursor or camera."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from bpy.app.translations import pgettext_iface as translate

from ...arrays import Floats, Ints
from ...errors import CurvedWorldError
from ...formats.world import World
from ...guides.culling import Culled, Culling
from ...guides.drapes import Coat, Mask
from ...guides.shapes import RED, Colour, Shape, faded
from ...guides.walking import on_ground
from ...terrain.closing import close
from ...visibility.pvs import Pvs
from ...warp.stack import WarpStack
from .. import zones
from ..viewport.export_preview import ExportPreview
from ..viewport.layers import Layer, Row
from ..viewport.watch import changes
from . import eyes

if TYPE_CHECKING:
    from .overlay import Site

_CELL: Colour = (1.0, 0.9, 0.1, 0.9)
_CULLED: Colour = (0.3, 0.1, 0.55, 0.8)
_KEPT: Colour = (0.1, 0.75, 0.3, 0.6)
#: Of boxes that are kept, and of those that are culled.
_CHUNKS: tuple[Colour, Colour] = (0.7, 1.0, 0.75, 0.5), (0.75, 0.6, 1.0, 1.0)
_PROPS: tuple[Colour, Colour] = (1.0, 1.0, 1.0, 1.0), (1.0, 0.45, 0.8, 1.0)
_WALKABLE: Colour = (0.2, 0.85, 1.0, 1.0)


@dataclass(eq=False)
class _Zone:
    culling: Culling
    #: The warp under which the lines were made.
    shown: WarpStack
    boxes: list[Floats]
    walkable: Layer


def _savings(name: str, cell: Ints, culled: Culled) -> list[Row]:
    heading = translate("PVS of {zone}, from cell {column}, {row}")
    ground = translate("Culled: {share} of the ground")
    triangles = translate("Saved: {share} of {total} triangles")
    chunks = translate("Chunks culled: {count} of {total}")
    props = translate("Chunks whose props are culled: {count} of {total}")
    share = culled.saved_triangles / max(culled.triangles, 1)
    return [
        Row(heading.format(zone=name, column=cell[0], row=cell[1]), faded(_CELL, 1)),
        Row(translate("Kept"), faded(_KEPT, 1)),
        Row(ground.format(share=f"{culled.ground_share:.0%}"), faded(_CULLED, 1)),
        *(
            Row(text.format(count=hidden.sum(), total=len(hidden)), colours[1])
            for text, hidden, colours in (
                (chunks, culled.chunks, _CHUNKS),
                (props, culled.props, _PROPS),
            )
            if len(hidden)
        ),
        Row(triangles.format(share=f"{share:.0%}", total=f"{culled.triangles:,}")),
    ]


class PvsOverlay:
    def __init__(self) -> None:
        #: The zone's `session_uid`, and the logic point, where the mouse last was on the ground.
        self.pointed: tuple[int, Floats] | None = None
        #: By the zone's `session_uid`.
        self.coats: dict[int, Coat] = {}
        self.layers: list[Layer] = []
        #: What the eye's view cell culls, if it is in one.
        self.culled: Culled | None = None
        self._export = ExportPreview()
        self._world: World | None = None
        self._zones: dict[str, _Zone] = {}
        self._asked: Any = None
        self._shown: Any = None

    def update(self, context: Any, sites: Mapping[int, Site]) -> bool:
        """Returns whether there is something else to draw. It is safe while drawing."""
        scene, export = context.scene, self._export
        export.open(scene)
        if export.world is not self._world:
            self._world, self._zones = export.world, {}
        pointed = self.pointed and (self.pointed[0], *self.pointed[1])
        grounds = [site.ground for site in sites.values()]
        cursor = scene.cursor.location[:]
        asked = changes.revision, id(self._world), export.problem, pointed, cursor, grounds
        if self._asked == asked:
            return False
        self._asked, before, problem = asked, self.layers, export.problem
        try:
            if self._world:
                self._show(context, self._world, sites)
        except CurvedWorldError as error:
            problem = str(error)
        if problem:
            self._shown, self.culled, self.coats = None, None, {}
            self.layers = [Layer(rows=[Row(problem, RED)])]
        return self.layers is not before

    def _open(self, world: World, site: Site) -> _Zone | str:
        """Or why the zone has no PVS."""
        built = next((zone for zone in world.zones if zone.name == site.name), None)
        if site.warps.following:
            return translate("{zone} follows the player, so it has no PVS.")
        if not (built and built.pvs):
            return translate(
                "{zone} has no PVS yet. Tick Visibility in the Build panel, and build."
            )
        known, shown = self._zones.get(site.name), site.warps.shown
        if not known or known.shown != shown:
            culling = known.culling if known else Culling(built, built.pvs)
            assert site.ground.terrain
            rim = culling.walkable_rim(site.ground.terrain, shown)
            rows = [Row(translate("Rim of the view cells: the walkable area"), _WALKABLE)] * bool(
                len(rim)
            )
            walkable = Layer([Shape(rim, _WALKABLE, 2.5)], rows=rows)
            known = self._zones[site.name] = _Zone(
                culling, shown, culling.box_lines(shown), walkable
            )
        return known

    def _eyes(self, context: Any, uid: int, site: Site, pvs: Pvs) -> Iterator[Floats]:
        """Logic places to try in turn."""
        scene, source = context.scene, context.scene.curved_world_view.pvs_eye
        if source == "CAMERA":
            zone = next((z for z in zones.scene_zones(scene) if z.session_uid == uid), None)
            if scene.camera:
                depsgraph = context.evaluated_depsgraph_get()
                yield eyes.camera_place(scene.camera, zone, site.warps, site.ground, depsgraph)
            return
        if source == "CURSOR":
            place = eyes.unwarped(site.warps, site.ground, eyes.cursor(scene))
        elif self.pointed and self.pointed[0] == uid:
            place = self.pointed[1]
        else:
            return
        lift = np.array([0, 0, pvs.view.eye_height / 2])
        yield place + lift  # which may be in a cave
        yield on_ground(place[None], site.ground.terrain)[0] + lift

    def _why_no_cell(self, scene: Any) -> str:
        source = scene.curved_world_view.pvs_eye
        if source == "CAMERA" and not scene.camera:
            return translate("The scene has no camera.")
        if source == "MOUSE" and not self.pointed:
            return translate("Move the mouse over the ground.")
        return translate(
            "The eye is in no view cell, so nothing is culled. It is off the map or the walkable "
            "area, under the ground, or above the eye height."
        )

    def _show(self, context: Any, world: World, sites: Mapping[int, Site]) -> None:
        scene, rows, opened, found = context.scene, [], [], None
        for uid, site in sites.items():
            zone = self._open(world, site)
            if isinstance(zone, str):
                rows.append(Row(zone.format(zone=site.name)))
                continue
            opened.append(zone)
            rows += _warp_notes(scene, site, zone.culling)
            pvs = zone.culling.pvs
            for eye in () if found else self._eyes(context, uid, site, pvs):
                if (cell := pvs.view_cell_at(eye)) is not None:
                    found = uid, zone, cell, eye
                    break
        if opened and not found:
            rows.append(Row(self._why_no_cell(scene)))
        has_boxes = scene.curved_world_view.show_pvs_boxes
        shown = rows, opened, has_boxes, found and (found[0], *found[2])
        if shown == self._shown:
            return
        self._shown, self.coats, self.culled = shown, {}, None
        self.layers = [*(zone.walkable for zone in opened), Layer(rows=rows)]
        if found:
            self._show_cell(*found, has_boxes)

    def _show_cell(self, uid: int, zone: _Zone, cell: Ints, eye: Floats, has_boxes: bool) -> None:
        culling = zone.culling
        culled = self.culled = culling.seen_from(cell, eye)
        masks = Mask.of(culling.squares_of(cell)), Mask.of(culled.ground)
        self.coats[uid] = Coat(culling.grid, masks, (_CELL, _CULLED, _KEPT))
        layer = Layer(rows=_savings(culling.zone.name, cell, culled))
        kinds = zip(zone.boxes, (culled.chunks, culled.props), (_CHUNKS, _PROPS), strict=True)
        for lines, is_hidden, colours in kinds if has_boxes else ():
            for chosen, colour in zip((~is_hidden, is_hidden), colours, strict=True):
                layer.shapes.append(Shape(lines[chosen].reshape(-1, 2, 3), colour, 1.0))
        self.layers.insert(0, layer)


def _warp_notes(scene: Any, site: Site, culling: Culling) -> list[Row]:
    baked = culling.zone
    if close(site.warps.built, baked.layout.grid).stack != baked.stack:
        text = translate("The PVS of {zone} was baked for another warp. Build again.")
        return [Row(text.format(zone=site.name), RED)]
    if baked.stack.kernels and scene.curved_world.blend * scene.curved_world.show_warp < 1:
        return [Row(translate("The view is flatter than the warp that the PVS was baked for."))]
    return []
