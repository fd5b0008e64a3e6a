"""Points whatever reads an object that follows the warp at that object's flat twin."""

from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any, NamedTuple

import bpy

from . import twins
from .helpers import READS, Helpers, assign, is_helper, original
from .modes import Plan
from .modifiers import inputs

_READABLE = ("Object", "Collection")


class Reference(NamedTuple):
    """A setting that holds an object or a collection."""

    owner: Any
    name: str
    #: Whether it may read geometry, and not only a transform.
    reads_shape: bool = True

    def get(self) -> Any:
        return getattr(self.owner, self.name)


class _VertexParent:
    """Sets a parent without the resetting that Blender does."""

    def __init__(self, obj: Any) -> None:
        self._obj = obj

    @property
    def value(self) -> Any:
        return self._obj.parent

    @value.setter
    def value(self, parent: Any) -> None:
        obj = self._obj
        kept = obj.parent_type, obj.matrix_parent_inverse.copy()
        obj.parent = parent
        obj.parent_type, obj.matrix_parent_inverse = kept


@cache
def _pointers(kind: Any) -> list[str]:
    found = (p for p in kind.bl_rna.properties if p.type == "POINTER" and not p.is_readonly)
    return [p.identifier for p in found if p.fixed_type.identifier in _READABLE]


def object_references(obj: Any) -> Iterator[Reference]:
    for modifier in twins.own_modifiers(obj):
        yield from (Reference(modifier, name) for name in _pointers(modifier.__class__))
        for socket, held in inputs(modifier):
            if socket.socket_type.removeprefix("NodeSocket") in _READABLE:
                yield Reference(held, "value")
    for constraint in twins.own_constraints(obj):
        on_surface = constraint.type == "SHRINKWRAP" or bool(getattr(constraint, "subtarget", ""))
        yield from (
            Reference(constraint, name, on_surface) for name in _pointers(constraint.__class__)
        )
    for curve in obj.animation_data.drivers if obj.animation_data else ():
        for variable in curve.driver.variables:
            if variable.type in ("TRANSFORMS", "LOC_DIFF", "ROTATION_DIFF"):
                yield from (Reference(target, "id", False) for target in variable.targets)
    for settings in (system.settings for system in obj.particle_systems):
        if settings.is_editable:
            yield from (Reference(settings, f"instance_{k}") for k in ("object", "collection"))
    if obj.instance_collection:
        yield Reference(obj, "instance_collection")
    if obj.parent_type.startswith("VERTEX"):
        yield Reference(_VertexParent(obj), "value")


def tree_references(tree: Any) -> Iterator[Reference]:
    for node in tree.nodes:
        yield from (Reference(node, name) for name in _pointers(node.__class__))
        sockets = (s for s in node.inputs if s.type in ("OBJECT", "COLLECTION"))
        yield from (Reference(socket, "default_value") for socket in sockets)


def trees_of(objects: list[Any]) -> list[Any]:
    """The authors' own node groups that these objects run."""
    used = (getattr(m, "node_group", None) for obj in objects for m in twins.own_modifiers(obj))
    trees = list(dict.fromkeys(filter(None, used)))
    for tree in trees:
        inner = {node.node_tree for node in tree.nodes if node.type == "GROUP"}
        trees += [group for group in inner if group and group not in trees]
    return [tree for tree in trees if tree.is_editable]


class Flattener:
    """Gives the flat stand-in for anything, making the twins that this takes."""

    def __init__(self, plans: Mapping[Any, Plan], helpers: Helpers) -> None:
        self._plans, self._helpers = plans, helpers
        #: For each object with a twin, whether that twin's parent is a twin too.
        self._twinned: dict[Any, bool] = {}
        self._collections: dict[Any, Any] = {}
        self._restored: list[tuple[Reference, Any]] = []

    def of(self, block: Any, shape: bool = True) -> Any:
        if isinstance(block, bpy.types.Collection):
            return self._collection(block)
        plan = self._plans.get(block)
        if not plan or not (plan.moves_transform or shape and plan.means != "NOTHING"):
            return block
        if block not in self._twinned:
            on_vertices = block.parent_type.startswith("VERTEX")
            parent = original(block.parent)
            self._twinned[block] = self.of(parent, on_vertices) != parent
        return self._helpers.get("flat", block, lambda: twins.new_twin(block))

    def _collection(self, source: Any) -> Any:
        if source not in self._collections:
            self._collections[source] = source  # while we look inside, in case of a loop
            members = [obj for obj in source.objects if not is_helper(obj)]
            objects = [self.of(obj) for obj in members]
            children = [self.of(child) for child in source.children]
            if objects != members or children != list(source.children):
                twin = self._helpers.get("flat", source, lambda: bpy.data.collections.new("Flat"))
                assign(twin, instance_offset=source.instance_offset)
                for held, wanted in ((twin.objects, objects), (twin.children, children)):
                    if list(held) != wanted:
                        for block in list(held):
                            held.unlink(block)
                        for block in wanted:
                            held.link(block)
                self._collections[source] = twin
        return self._collections[source]

    def redirect(self, holder: Any, references: Iterator[Reference], flat: bool) -> None:
        """Points the references at flat stand-ins, or else back at what the author chose."""
        noted = [(pair.get("twin"), pair.get("source")) for pair in holder.get(READS, ())]
        pairs = []
        for reference in references:
            if not (held := reference.get()):
                continue
            source = dict(noted).get(held) or original(held)
            wanted = self.of(source, reference.reads_shape) if flat and source != holder else source
            assign(reference.owner, **{reference.name: wanted})
            if wanted != source:
                pairs.append((wanted, source))
            elif source and held != source:
                self._restored.append((reference, source))
        if not pairs:
            holder.pop(READS, None)
        elif pairs != noted and holder.id_type == "OBJECT":
            holder[READS] = [{"twin": twin, "source": source} for twin, source in pairs]

    def restore(self, obj: Any) -> None:
        if READS in obj:
            self.redirect(obj, object_references(obj), False)

    def drop_deleted(self) -> None:
        """Blender clears references to a deleted object, but not while a twin still held it."""
        for reference, source in self._restored:
            if not source.users:
                setattr(reference.owner, reference.name, None)

    def refresh_twins(self) -> None:
        """A twin that is copied again replaces the old one everywhere."""
        wanted = self._helpers.wanted
        for source, under_twin in self._twinned.items():
            parent = original(source.parent)
            parent = wanted["flat", parent] if under_twin else parent
            wanted["flat", source] = twins.refresh(wanted["flat", source], parent)
