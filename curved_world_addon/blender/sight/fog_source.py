"""Reads what a build makes a zone's fog from, and reads a part again only once it has changed."""

import math
from dataclasses import replace
from typing import Any

import bpy
import numpy as np
from bpy.app.translations import pgettext_iface as translate

from ...errors import CurvedWorldError
from ...guides.live_fog import LiveFog
from ...level import Terrain, ZoneSource
from ...settings import Settings
from ...visibility.fog.marks import Sight
from ...warp.stack import WarpStack
from .. import zones
from ..follow import twins
from ..follow.modes import instanced_collection
from ..props.identity import is_ours
from ..scene import scene_settings
from ..terrain.reading import read_terrain
from ..terrain_objects import MAX_MESH_SAMPLES, last_shown_terrain, logic_space
from ..terrain_options import is_preview
from ..viewport import reading
from ..viewport.reading import Ground, Warps
from . import options
from .live_viewers import steady_matrix
from .reading import read_sight


def _marks(obj: Any) -> bool:
    return options.part_of(obj) in ("OBSTACLE", "EXPLORED")


def _may_mark(obj: Any, within: tuple[Any, ...] = ()) -> bool:
    """Whether it is a marked object's child, or could place copies of one."""
    if _marks(obj) or obj.parent and _may_mark(obj.parent, within):
        return True
    if (collection := instanced_collection(obj)) and collection not in within:
        return any(_may_mark(member, (*within, collection)) for member in collection.all_objects)
    scatters = any(m.type in ("NODES", "PARTICLE_SYSTEM") for m in twins.own_modifiers(obj))
    return scatters or obj.instance_type in ("VERTS", "FACES")


def _watched(zone: Any) -> list[Any]:
    """The objects on which the zone's obstacles and explored areas depend."""
    marked = [obj for obj in bpy.data.objects if _marks(obj) and not is_ours(obj)]
    return list(dict.fromkeys([*marked, *filter(_may_mark, zones.members(zone))])) if marked else []


def _placing(obj: Any, depsgraph: Any) -> Any:
    chosen = options.of(obj)
    shown = obj.hide_render, obj.empty_display_type, obj.empty_display_size
    matrix = np.round(steady_matrix(obj, depsgraph), 3).tolist()
    homes = [collection.session_uid for collection in obj.users_collection]
    return chosen.part, chosen.width, shown, matrix, homes, repr(reading.modifier_values(obj))


def _is_vast(obj: Any) -> bool:
    return is_preview(obj) and math.prod(obj.data.curved_world_heightmap.samples) > MAX_MESH_SAMPLES


class FogSource:
    def __init__(self) -> None:
        self.fog: LiveFog | None = None
        #: Why there is no fog, and how it differs from a build's.
        self.problem = self.caveat = ""
        self._terrain: Terrain | None = None
        self._sight: Sight | None = None
        #: What the terrain, the marks and the fog were each made from.
        self._keys: tuple[Any, Any, Any] = None, None, None
        #: The marked objects' own edit counts, and the warp on screen when they were taken.
        self._edits: tuple[Any, WarpStack | None] = (), None

    def settle(self, zone: Any, warps: Warps, ground: Ground, depsgraph: Any) -> None:
        """Not for use while drawing."""
        try:
            self._settle(zone, warps, ground, depsgraph)
        except CurvedWorldError as error:
            self.fog, self.problem, self._terrain = None, str(error), None

    def _settle(self, zone: Any, warps: Warps, ground: Ground, depsgraph: Any) -> None:
        assert ground.terrain
        settings = Settings().updated(scene_settings())
        objects = sorted(last_shown_terrain(zone), key=lambda obj: obj.name_full)
        chosen, watched = zone.curved_world_terrain, _watched(zone)
        edits = reading.edit_counts(watched)
        shapes = [count for count, obj in zip(edits[::2], watched, strict=True) if obj.data]
        # A new warp counts as an edit of each object that follows it, though not of its data.
        is_edited = edits != self._edits[0] and warps.shown == self._edits[1]
        self._edits = edits, warps.shown
        scale = zones.metres_per_unit(depsgraph.scene)
        wraps = warps.wraps(ground.chunk_grid())
        holes = twins.values_of(chosen.holes)
        keys = (
            (ground, reading.edit_counts(objects)[::2], chosen.kind, repr(holes)),
            (scale, shapes, [_placing(obj, depsgraph) for obj in watched]),
            (wraps, settings.fog_cell, settings.fog_slope, settings.fog_hills),
        )
        if self.fog and keys == self._keys and not is_edited:
            return
        is_new_terrain = keys[0] != self._keys[0] or not self._terrain
        is_new_sight = keys[1] != self._keys[1] or is_edited or bool(self.problem)
        self._keys, is_vast = keys, any(map(_is_vast, objects))
        if is_new_terrain or is_new_sight:
            with reading.unnoticed(), logic_space(objects) as flat:
                if is_new_terrain and is_vast:
                    self._terrain = ground.terrain
                elif is_new_terrain:
                    self._terrain = read_terrain(objects, chosen, flat, settings.tolerance, [])[0]
                if is_new_sight:
                    self._sight = read_sight(zone, objects, flat, []) if watched else None
        assert self._terrain
        terrain = replace(self._terrain, wraps=wraps)
        self.fog = LiveFog(ZoneSource(zone.name, WarpStack(), terrain, sight=self._sight), settings)
        self.problem = self.caveat = ""
        if is_vast or self.fog.is_coarse:
            self.caveat = translate("{zone} is large, so its fog is coarser here than in a build")
            self.caveat = self.caveat.format(zone=zone.name)
