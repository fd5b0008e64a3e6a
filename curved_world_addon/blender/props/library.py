"""What each object with faces is as a prop: its surface, its LODs and its colliders."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np

from ...arrays import Floats
from ...props.families import Families, Family, Member, find_companions
from ...props.model import Collider, Surface
from ...props.naming import Name, parse
from ..follow import logic_matrix
from ..follow.helpers import is_helper, is_warp_modifier, original
from .surfaces import Surfaces

_WITH_FACES = {"MESH", "CURVE", "SURFACE", "FONT", "META"}
_WITH_GEOMETRY = {*_WITH_FACES - {"META"}, "CURVES", "POINTCLOUD", "VOLUME", "GREASEPENCIL"}


@dataclass(frozen=True)
class Shape:
    lods: tuple[Surface, ...]
    #: Those that the author made or asked for by name.
    colliders: tuple[Collider, ...] = ()


def family_objects() -> list[Any]:
    """The objects whose names say that they may be a prop's LODs or colliders, and those props."""
    objects = [obj for obj in bpy.data.objects if obj.type in _WITH_FACES and not is_helper(obj)]
    names = {obj: parse(obj.name) for obj in objects}
    stems = {stem for name in names.values() if name.lod or name.collides for stem in name.owners}
    related = (obj for obj, name in names.items() if stems.intersection(name.owners))
    return sorted((obj for obj in related if obj.users), key=lambda obj: obj.name_full)


def has_own_modifiers(obj: Any) -> bool:
    return not all(map(is_warp_modifier, obj.modifiers))


class Library:
    """`relatives` are the `family_objects`, which `depsgraph` must evaluate."""

    def __init__(self, depsgraph: Any, metres: float, relatives: Sequence[Any]) -> None:
        self.depsgraph, self.metres, self.surfaces = depsgraph, metres, Surfaces(metres)
        self._read: dict[Any, Surface | None] = {}
        members = [
            Member(obj, parse(obj.name), obj.parent, self.matrix(obj), surface)
            for obj in relatives
            if (surface := self.surface(obj))
        ]
        #: The prop of each LOD and collider that has one.
        self.heads: dict[Any, Any] = {}
        # A duplicate with no companions of its own has those of a prop with its mesh or its name.
        self._families: dict[Any, Family] = {}
        families = Families()
        for head, companions in find_companions(members).items():
            self.heads |= {companion.key: head.key for companion in companions}
            family = families.of(head, companions)
            for key in self._kinship(head.key, head.name, head.surface):
                self._families.setdefault(key, family)

    def matrix(self, obj: Any) -> Floats:
        """(4, 4) from its own space to logic space, both in metres."""
        matrix = np.array(logic_matrix(obj, self.depsgraph), np.float64)
        matrix[:3, 3] *= self.metres
        return matrix

    def geometry(self, obj: Any) -> Any:
        """Its evaluated geometry set, or None."""
        if obj.type in _WITH_GEOMETRY or (obj.instance_collection and has_own_modifiers(obj)):
            return obj.evaluated_get(self.depsgraph).evaluated_geometry()
        return None

    def surface(self, obj: Any) -> Surface | None:
        """Its own faces, without those of its instances."""
        key = obj
        if obj.type == "MESH" and not has_own_modifiers(obj):  # linked duplicates are read once
            key = obj.data, *(slot.material for slot in obj.material_slots)
        if key not in self._read:
            evaluated = obj.evaluated_get(self.depsgraph)
            slots = [slot.material for slot in evaluated.material_slots]
            if obj.type in ("MESH", "META"):  # a geometry set has no faces in Edit Mode
                self._read[key] = self.surfaces.read(evaluated.to_mesh(), slots, obj.name)
                evaluated.to_mesh_clear()
            elif geometry := self.geometry(obj):
                self._read[key] = self.surfaces.read(geometry.mesh, slots, obj.name)
        return self._read.get(key)

    @staticmethod
    def _kinship(obj: Any, name: Name, surface: Surface) -> list[Any]:
        return [*([obj, (obj.data, surface)] if obj else []), (name.stem, surface)]

    def shape(self, surface: Surface, name: Name, obj: Any = None) -> Shape:
        """`obj` is where the surface comes from, if that is known."""
        own = (Collider(name.collides, surface),) if name.collides else ()
        if name.only_collides:
            return Shape((), own)
        known = map(self._families.get, self._kinship(original(obj), name, surface))
        family = next(filter(None, known), Family())
        return Shape((surface, *family.coarser_lods), (*own, *family.colliders))
