"""From a ray at the warped ground to the logic transforms of the props that go there."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from bpy.app.translations import pgettext_rpt
from mathutils import Vector

from ...errors import InputError
from ...guides.walking import ground_point, on_ground
from .. import follow, zones
from . import editing, reading, watch


def _ancestors(obj: Any) -> Iterator[Any]:
    while obj := obj.parent:
        yield obj


class Placing:
    """The active object goes under the cursor, and the others keep their places round it."""

    def __init__(self, context: Any, selected: Sequence[Any]) -> None:
        self._scale = zones.metres_per_unit(context.scene)
        grounds = {
            obj
            for zone in zones.scene_zones(context.scene)
            for obj in reading.terrain_objects(zone, blockouts=False)
        }
        props = [obj for obj in selected if obj not in grounds]
        # A child moves with its parent.
        props = [obj for obj in props if set(props).isdisjoint(_ancestors(obj))]
        props.sort(key=lambda obj: obj != context.view_layer.objects.active)
        if not props:
            raise InputError(pgettext_rpt("The terrain cannot be dropped. Select a prop."))
        zone = reading.zone_of(props[0], context.scene)
        if not zone:
            text = pgettext_rpt("{name} is in no zone. Move it into a zone's collection first.")
            raise InputError(text.format(name=props[0].name))
        ground = watch.overlay_of(context.scene).ground_of(context, zone)
        if not (ground and ground.terrain):
            text = pgettext_rpt("{zone} has no terrain to drop things on. Give it one first.")
            raise InputError(text.format(zone=zone.name))
        self._zone, self._terrain, self._is_grid = zone, ground.terrain, ground.vertices is None
        moved = set(props)
        self._targets = [
            obj
            for obj in reading.terrain_objects(zone)
            if moved.isdisjoint([obj, *_ancestors(obj)])
        ]
        depsgraph = context.evaluated_depsgraph_get()
        matrices = [follow.logic_matrix(obj, depsgraph) for obj in props]
        self._origins = np.array([m.translation for m in matrices], float) * self._scale
        self._props = [
            (obj, obj.location.copy(), editing.parent_space(obj, matrix))
            for obj, matrix in zip(props, matrices, strict=True)
        ]

    def along(self, context: Any, origin: Any, direction: Any) -> bool:
        """Moves the props to where a ray, in the scene's units, meets the ground, if it does."""
        depsgraph = context.evaluated_depsgraph_get()
        hit = reading.drawn_hit(self._targets, depsgraph, origin, direction)
        if hit is None:
            return False
        shown = reading.Warps.of(self._zone, depsgraph).shown
        place = ground_point(self._terrain, shown, hit, self._origins[0])
        places = self._origins - self._origins[0] + place
        if self._is_grid:  # any other mesh may have been hit inside a cave
            places = on_ground(places, self._terrain)
        steps = (places - self._origins) / self._scale
        for (obj, location, space), step in zip(self._props, steps, strict=True):
            obj.location = location + space @ Vector(step)
        return True

    def restore(self) -> None:
        for obj, location, _ in self._props:
            obj.location = location

    def finish(self, context: Any) -> None:
        for obj, *_ in self._props:
            editing.auto_key(context, obj, "location")
