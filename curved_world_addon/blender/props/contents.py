"""All that an object draws or marks, however deeply its instances nest.

A scatter's transforms are read as one array, where the dependency graph's own iterator would make
a Python object of each. Matrices here are transposed, as Blender stores them: a point is a row.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import bpy
import numpy as np

from ...arrays import Floats
from ...props.model import MAX_INSTANCES, require_at_most, sorted_runs
from ...props.naming import parse
from ..follow.helpers import original
from ..follow.modes import instanced_collection
from ..sight.options import only_marks
from .identity import is_ours, marker_kind
from .library import Library, Shape, has_own_modifiers

_IDENTITY = np.eye(4, dtype=np.float32)[None]


@dataclass(frozen=True, eq=False)
class Piece:
    """k copies of one shape, or else of one marker."""

    name: str
    shape: Shape | None
    #: The object that it is, if it is one.
    source: Any
    #: (k, 4, 4) to the space of whatever holds it.
    matrices: Floats
    #: (k, 3) in that space: the origin of the outermost instance that each copy is part of.
    #: None where that is the copy's own origin.
    pivots: Floats | None = None
    #: The empties whose collections it is in, outermost first.
    holders: tuple[Any, ...] = ()
    is_instanced: bool = False
    is_scattered: bool = False


def composed(inner: Floats, outer: Floats) -> Floats:
    """(j × k, 4, 4): each of `inner` (k, 4, 4) under each of `outer` (j, 4, 4)."""
    require_at_most(MAX_INSTANCES, len(inner) * len(outer), "prop instances")
    if inner is _IDENTITY or (len(outer) == 1 and (outer == _IDENTITY).all()):
        return outer if inner is _IDENTITY else inner
    return (inner.reshape(-1, 4) @ outer.astype(np.float32, copy=False)).reshape(-1, 4, 4)


def _copies(pieces: Sequence[Piece], matrices: Floats, scattered: bool) -> Iterator[Piece]:
    for piece in pieces:
        is_offset, pivots = piece.matrices[:, 3, :3].any(), matrices[:, 3, :3]
        yield replace(
            piece,
            matrices=composed(piece.matrices, matrices),
            pivots=np.repeat(pivots, len(piece.matrices), axis=0) if is_offset else None,
            is_instanced=True,
            is_scattered=scattered or piece.is_scattered,
        )


def rendered_objects(collection: Any) -> list[Any]:
    """Those that a render of the collection shows, and the colliders that none is meant to."""
    shown = (obj for obj in collection.objects if is_rendered(obj))
    inner = (rendered_objects(child) for child in collection.children if not child.hide_render)
    return list(dict.fromkeys([*shown, *(obj for objects in inner for obj in objects)]))


def is_rendered(obj: Any) -> bool:
    source = original(obj)
    name, parent = parse(source.name), source.parent
    is_copied = parent and parent.instance_type in ("VERTS", "FACES")  # and drawn only as copies
    hidden = source.hide_render and not name.only_collides
    return not (hidden or name.unwanted or is_copied or is_ours(source) or only_marks(source))


def _emits_copies(obj: Any) -> bool:
    """Whether it instances in one of the ways that are older than Geometry Nodes."""
    kinds = {system.settings.render_type for system in obj.particle_systems}
    return obj.instance_type in ("VERTS", "FACES") or bool(kinds & {"OBJECT", "COLLECTION"})


class Contents:
    def __init__(self, library: Library) -> None:
        self._library, self._known = library, dict[Any, list[Piece]]()
        #: The names of objects with hair, points, volumes or strokes, which have no faces.
        self.faceless: set[str] = set()

    def own(self, obj: Any, with_faces: bool = True) -> Iterator[Piece]:
        """Its faces and its marker."""
        source = original(obj)
        if source in self._library.heads:
            return
        name = parse(source.name)
        if with_faces and (surface := self._library.surface(obj)):
            yield Piece(name.stem, self._library.shape(surface, name, obj), source, _IDENTITY)
        if marker_kind(source):
            yield Piece(source.name, None, source, _IDENTITY)

    def of_object(self, obj: Any) -> list[Piece]:
        if obj not in self._known:
            self._known[obj] = []  # in case it holds itself
            shows_itself = obj.show_instancer_for_render or not _emits_copies(obj)
            own = self.own(obj) if shows_itself else ()
            self._known[obj] = [*own, *self.instanced_by(obj)]
        return self._known[obj]

    def instanced_by(self, obj: Any) -> Iterator[Piece]:
        library, collection = self._library, instanced_collection(obj)
        if collection and not has_own_modifiers(obj):
            held = _copies(self._of_collection(collection), _IDENTITY, False)
            yield from (replace(p, holders=(original(obj), *p.holders)) for p in held)
        elif obj.type == "MESH" and not (has_own_modifiers(obj) or _emits_copies(obj)):
            return
        elif geometry := library.geometry(obj):
            if obj.type == "CURVES" and geometry.curves:
                self.faceless.add(original(obj).name)
            yield from self._instances(geometry, original(obj).name)

    def _of_collection(self, collection: Any) -> list[Piece]:
        if collection not in self._known:
            self._known[collection], pieces = [], list[Piece]()
            for obj in rendered_objects(collection):
                matrix = self._library.matrix(obj)
                matrix[:3, 3] -= np.array(collection.instance_offset) * self._library.metres
                pieces += _copies(self.of_object(obj), matrix.T[None], False)
            self._known[collection] = pieces
        return self._known[collection]

    def _of_reference(self, reference: Any, owner: str) -> list[Piece]:
        if isinstance(reference, bpy.types.Collection):
            return self._of_collection(reference.original)
        if isinstance(reference, bpy.types.Object):
            return self.of_object(reference.original)
        if reference is None:
            return []
        # Object Info names its geometry after the object, which may be one of our flat twins.
        named = original(bpy.data.objects.get(reference.name))
        name, mesh = parse(named.name if named else reference.name or owner), reference.mesh
        pieces = list(self._instances(reference, owner))
        if surface := self._library.surfaces.read(
            mesh, list(mesh.materials) if mesh else [], owner
        ):
            pieces.append(
                Piece(name.stem, self._library.shape(surface, name, named), named, _IDENTITY)
            )
        return pieces

    def _instances(self, geometry: Any, owner: str) -> Iterator[Piece]:
        if geometry.pointcloud or geometry.volume or geometry.grease_pencil:
            self.faceless.add(owner)
        points = geometry.instances_pointcloud()
        if not points or not len(points.points):
            return
        count, references = len(points.points), geometry.instance_references()
        require_at_most(MAX_INSTANCES, count, "prop instances")
        matrices, picks = np.empty((count, 4, 4), np.float32), np.empty(count, np.int32)
        points.attributes["instance_transform"].data.foreach_get("value", matrices.ravel())
        points.attributes[".reference_index"].data.foreach_get("value", picks)
        if self._library.metres != 1:
            matrices[:, 3, :3] *= self._library.metres
        for number, rows in sorted_runs(picks):
            reference = references[number]
            if isinstance(reference, bpy.types.Object) and count > len(references):
                # Picked at random from a collection, a prop's LOD stands for the whole prop.
                source = original(reference.original)
                if parse(source.name).lod:
                    reference = self._library.heads.get(source, reference)
            some = matrices if len(rows) == count else matrices.take(rows, axis=0)
            yield from _copies(self._of_reference(reference, owner), some, True)
