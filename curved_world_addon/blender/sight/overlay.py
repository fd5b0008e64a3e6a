"""The viewers' shapes, the fog and the PVS of one scene, as they are drawn on its ground."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import bpy
from bpy.app.translations import pgettext_iface as translate

from ...errors import CurvedWorldError
from ...guides import drapes, live_fog
from ...guides.drapes import Coat
from ...guides.live_fog import Viewers
from ...guides.shapes import RED, Colour, Shape, faded
from ...guides.viewer_shapes import outlines
from ..props.identity import is_ours
from ..terrain_objects import last_shown_terrain
from ..viewport import drawing
from ..viewport.layers import Layer, Row, length_text
from ..viewport.reading import Ground, Warps
from . import eyes, options
from .fog_source import FogSource
from .live_viewers import LiveViewers
from .painting import Canvas
from .pvs_overlay import PvsOverlay

_OUTLINE: Colour = (1.0, 0.9, 0.3, 1.0)
_FOG_LABELS = ("Obstacle", "In sight", "Explored", "Not yet seen")


@dataclass(eq=False)
class Site:
    """What is shown on one zone. It holds nothing of Blender's, which undo would free."""

    name: str
    warps: Warps
    ground: Ground
    viewers: LiveViewers = field(default_factory=LiveViewers)
    source: FogSource = field(default_factory=FogSource)
    fog: Coat | None = None
    #: Whether its terrain is being sculpted or edited, so that `ground` is out of date.
    is_open: bool = False
    #: For the still viewers and the moving ones: what their shapes were made from, and those.
    shapes: dict[bool, tuple[Any, Layer]] = field(default_factory=dict)

    @cached_property
    def canvas(self) -> Canvas:
        assert self.ground.terrain
        if self.ground.mesh:
            return Canvas(drapes.over_mesh(*self.ground.mesh))
        return Canvas(drapes.over_heightfield(self.ground.terrain))

    def outlined(self, viewers: Viewers, is_moving: bool) -> Layer:
        assert self.ground.terrain
        key = viewers, self.warps, self.ground
        if is_moving not in self.shapes or self.shapes[is_moving][0] != key:
            terrain = replace(self.ground.terrain, wraps=self.warps.wraps(self.ground.chunk_grid()))
            lines = outlines(viewers, terrain, self.warps.shown)
            shape = (
                Shape(lines, _OUTLINE, 2.5) if is_moving else Shape(lines, faded(_OUTLINE, 0.6), 1)
            )
            self.shapes[is_moving] = key, Layer([shape])
        return self.shapes[is_moving][1]


class SightOverlay:
    def __init__(self) -> None:
        #: By the zone's `session_uid`.
        self.sites: dict[int, Site] = {}
        self.pvs = PvsOverlay()
        #: Whether the last `refresh` changed what is painted on the ground.
        self.is_stale = False
        self._fog_legend = Layer()

    @property
    def layers(self) -> list[Layer]:
        return [self._fog_legend, *self.pvs.layers]

    def wanted(self, context: Any, found: Iterable[Any], is_settled: bool) -> list[Any]:
        """The zones on which there is something to show."""
        chosen = context.scene.curved_world_view
        if chosen.show_fog or chosen.show_pvs:
            return list(found)
        if not (chosen.show_viewers and is_settled):
            return [
                zone for zone in found if chosen.show_viewers and zone.session_uid in self.sites
            ]
        has_viewers = any(
            options.part_of(o) == "VIEWER" and not is_ours(o) for o in bpy.data.objects
        )
        return list(found) if has_viewers else []

    def _painted(self) -> list[Any]:
        coats = [(s.ground, s.is_open, s.fog and s.fog.masks) for s in self.sites.values()]
        return [coats, self._fog_legend.rows]

    def refresh(
        self, context: Any, shown: Iterable[tuple[Any, Warps, Ground]], is_settled: bool
    ) -> dict[str, Layer]:
        """Returns the viewers' shapes. Unless `is_settled`, nothing slow is done."""
        chosen, before = context.scene.curved_world_view, self._painted()
        known, self.sites, layers, rows = self.sites, {}, {}, []
        for zone, warps, ground in shown:
            uid = zone.session_uid
            site = known.get(uid) or Site(zone.name, warps, ground)
            site = self.sites[uid] = site if site.ground is ground else replace(site, ground=ground)
            site.name, site.warps, site.fog = zone.name, warps, None
            site.is_open = context.mode in ("SCULPT", "EDIT_MESH") and (
                context.view_layer.objects.active in last_shown_terrain(zone)
            )
            try:
                rows += self._refresh_fog(context, zone, site, is_settled)
                for is_moving, viewers in zip((False, True), site.viewers.groups, strict=True):
                    if viewers and chosen.show_viewers:
                        layers[f"viewers {uid} {is_moving}"] = site.outlined(viewers, is_moving)
            except CurvedWorldError as error:
                rows.append(Row(str(error), RED))
        if not chosen.show_pvs and self.pvs.layers:
            self.pvs = PvsOverlay()
        self._fog_legend = Layer(rows=rows)
        self.is_stale = self._painted() != before
        return layers

    def _refresh_fog(self, context: Any, zone: Any, site: Site, is_settled: bool) -> list[Row]:
        chosen = context.scene.curved_world_view
        if chosen.show_fog or chosen.show_viewers:
            site.viewers.refresh(zone, context.evaluated_depsgraph_get(), is_settled)
        if not chosen.show_fog:
            site.source = FogSource()
            return []
        source = site.source
        if is_settled and (context.mode == "OBJECT" or not (source.fog or site.is_open)):
            source.settle(zone, site.warps, site.ground, context.evaluated_depsgraph_get())
        if not source.fog:
            return [Row(source.problem, RED)] * bool(source.problem)
        site.fog = source.fog.coat(site.viewers.groups)
        text = translate("Fog of {zone}: cells of {size}, viewers: {count}")
        size, count = length_text(site.fog.grid.spacing[0]), sum(map(len, site.viewers.groups))
        keys = zip(_FOG_LABELS, live_fog.COLOURS, strict=True)
        return [
            Row(text.format(zone=zone.name, size=size, count=count)),
            *[Row(source.caveat)] * bool(source.caveat),
            *(Row(translate(label), faded(colour, 1)) for label, colour in keys),
        ]

    def point_at(self, context: Any, at: tuple[int, int]) -> bool:
        """Puts the PVS's eye under a pixel of the window. Returns whether that changed the view."""
        hit = eyes.under_mouse(context, at)
        if hit and (site := self.sites.get(hit[0].session_uid)):
            self.pvs.pointed = hit[0].session_uid, eyes.unwarped(site.warps, site.ground, hit[1])
        return self.pvs.update(context, self.sites)

    def draw(self, context: Any) -> None:
        if context.scene.curved_world_view.show_pvs:
            self.pvs.update(context, self.sites)
        for uid, site in self.sites.items():
            for coat in filter(None, () if site.is_open else (site.fog, self.pvs.coats.get(uid))):
                site.canvas.paint(context, coat, site.warps.shown)
        if self.pvs.layers:
            drawing.draw_shapes(context, self.pvs.layers)
