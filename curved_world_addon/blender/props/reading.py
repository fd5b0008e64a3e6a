"""Reads all of a zone that is not its terrain, and leaves the scene as it was."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ...props.model import (
    MAX_INSTANCES,
    MAX_MARKERS,
    Instances,
    Marker,
    Materials,
    Prop,
    Props,
    require_at_most,
)
from ...props.solids import with_default_colliders
from .. import zones
from ..follow.helpers import is_stand
from ..follow.modes import forget_collections, instanced_collection, plan
from ..terrain_objects import revealed
from . import identity, options
from .contents import Contents, Piece, composed, is_rendered
from .library import Library, Shape, family_objects
from .markers import custom_properties, marker_data
from .materials import read_materials


def placed_objects(zone: Any, view_layer: Any) -> list[Any]:
    """Those that a render shows. Switching off the zone as a whole does not empty it."""
    layers = [view_layer.layer_collection]
    for layer in layers:
        layers.extend(layer.children)
    top = next(layer for layer in layers if layer.collection == (zone or layers[0].collection))
    layers, found = [top], set()
    for layer in layers:
        found.update(layer.collection.objects)
        for child in layer.children:
            is_off = child.collection.hide_render or (child.exclude and not top.exclude)
            if not (is_off or zones.is_zone(child.collection)):
                layers.append(child)
    return sorted(filter(is_rendered, found), key=lambda obj: obj.name_full)


def with_collections(objects: Sequence[Any]) -> list[Any]:
    """And all that is in the collections which they instance."""
    found, seen = list(objects), set()
    for obj in found:
        if (collection := instanced_collection(obj)) and collection not in seen:
            seen.add(collection)
            found += collection.all_objects
    return list(dict.fromkeys(found))


def _moves(obj: Any) -> bool:
    """Whether it, or what carries it, is animated or simulated."""
    animation = obj.animation_data
    is_animated = animation and (animation.action or animation.nla_tracks)
    is_simulated = obj.rigid_body and obj.rigid_body.type == "ACTIVE"
    is_rigged = any(modifier.type == "ARMATURE" for modifier in obj.modifiers)
    return bool(is_animated or is_simulated or is_rigged or (obj.parent and _moves(obj.parent)))


class _Collector:
    def __init__(self, library: Library, contents: Contents) -> None:
        self._library, self._contents, self._ids = library, contents, identity.marker_ids()
        self._numbers: dict[Any, int] = {}
        self._props: list[tuple[Prop, str, bool]] = []
        self._instances: list[tuple[Instances, str | None]] = []
        self._markers: list[Marker] = []
        self._count = 0

    def add(self, obj: Any, is_terrain: bool) -> None:
        contents = self._contents
        pieces = (
            [*contents.own(obj, with_faces=False), *contents.instanced_by(obj)]
            if is_terrain
            else contents.of_object(obj)
        )
        follows = plan(obj, lambda other: any(map(is_stand, other.constraints)))
        world = self._library.matrix(obj).T
        for piece in pieces:
            mode, matrices, anchors = follows.mode, composed(piece.matrices, world[None]), None
            is_automatic = obj.curved_world.follow == "AUTO" and obj.type != "EMPTY"
            if follows.anchor:
                held = world.T if follows.anchor == obj else self._library.matrix(follows.anchor)
                anchors = held[:3, 3]
            elif mode == "DEFORM" and piece.is_instanced and is_automatic:
                mode = "RIGID"
                if obj.instance_type == "VERTS" and not obj.use_instance_vertices_rotation:
                    mode = "POSITION"
                if piece.pivots is not None:
                    anchors = piece.pivots @ world[:3, :3] + world[3, :3]
            placed = Instances.of(0, matrices.swapaxes(1, 2), anchors)
            if piece.shape:
                self._add_instances(obj, piece, piece.shape, mode.lower(), placed)
            else:
                self._add_markers(obj, piece, mode.lower(), placed)

    def _id_of(self, holders: Sequence[Any], obj: Any) -> str:
        own = self._ids[obj]
        return (
            identity.digest("/".join([*map(self._ids.__getitem__, holders), own]))
            if holders
            else own
        )

    def _nearest_marker(self, holders: Sequence[Any], obj: Any) -> str | None:
        """The id of `obj`, or of the first marker among its parents and then its `holders`."""
        while obj and not (obj in self._ids and identity.marker_kind(obj) and is_rendered(obj)):
            obj = obj.parent
        if obj:
            return self._id_of(holders, obj)
        return self._nearest_marker(holders[:-1], holders[-1]) if holders else None

    def _add_instances(
        self, obj: Any, piece: Piece, shape: Shape, follow: str, placed: Instances
    ) -> None:
        self._count += len(placed)
        require_at_most(MAX_INSTANCES, self._count, "prop instances")
        # What places a prop overrules the prop's own choices.
        owners = [owner for owner in (obj, *piece.holders, piece.source) if owner]
        chosen = list(map(options.of, owners))
        collision = next((c.collision for c in chosen if c.collision != "AUTO"), "AUTO")
        distance = next((c.distance * self._library.metres for c in chosen if c.distance), None)
        static = all(c.static for c in chosen) and not any(map(_moves, owners))
        decal = next((c.decal == "YES" for c in chosen if c.decal != "AUTO"), None)
        occludes = all(c.occluder == "AUTO" for c in chosen)
        shadows = all(owner.visible_shadow for owner in owners)
        marker, properties = None, {}
        if piece.is_scattered and piece.source:
            properties = custom_properties(piece.source)
        elif not piece.is_scattered:
            marked = [o for o in (piece.source, *piece.holders[::-1]) if identity.marker_kind(o)]
            if marked:
                outer = piece.holders[: (*piece.holders, piece.source).index(marked[0])]
                marker = self._id_of(outer, marked[0])

        prop = Prop(piece.name, shape.lods, shape.colliders, follow, distance, static, properties)
        kind = re.sub(r"[\W_]*\d+$", "", piece.name)  # "Rock 2" is drawn along with "Rock 1"
        choices = follow, distance, static, collision, decal, occludes, shadows
        key = kind, shape, choices, repr(properties), piece.is_scattered
        if self._numbers.setdefault(key, len(self._props)) == len(self._props):
            prop = replace(prop, decal=decal, occludes=occludes, shadows=shadows)
            self._props.append((prop, collision.lower(), piece.is_scattered))
        placed.props[:] = self._numbers[key]
        self._instances.append((placed, marker))

    def _add_markers(self, obj: Any, piece: Piece, follow: str, placed: Instances) -> None:
        source, library = piece.source, self._library
        kind = identity.marker_kind(source) or ""
        if piece.is_scattered and (kind == "object" or (kind == "empty" and source.children)):
            return  # it is a prop's properties or its handle, and no place of its own
        require_at_most(MAX_MARKERS, len(self._markers) + len(placed), "markers")
        evaluated = source.evaluated_get(library.depsgraph)
        model = Marker(
            self._id_of(piece.holders, source),
            source.name,
            kind,
            placed.matrices[0],
            follow,
            placed.anchors[0],
            self._nearest_marker(piece.holders, source.parent),
            marker_data(evaluated, library.depsgraph.scene, library.metres),
            custom_properties(evaluated),
        )
        if not piece.is_scattered:
            self._markers.append(model)
            return
        for matrix, anchor in zip(placed.matrices, placed.anchors, strict=True):
            made = identity.digest(f"{obj.name}/{model.id}/{(matrix[:, 3].round(2) + 0).tolist()}")
            self._markers.append(replace(model, id=made, matrix=matrix, anchor=anchor, parent=None))

    def material_names(self) -> set[str]:
        return {name for prop, *_ in self._props for lod in prop.lods for name in lod.materials}

    def result(self, materials: Materials | None) -> Props:
        by_id: dict[str, Marker] = {}
        for marker in self._markers:
            while marker.id in by_id:  # scattered onto the same spot
                marker = replace(marker, id=identity.digest(marker.id))
            by_id[marker.id] = marker
        numbers = {made: number for number, made in enumerate(sorted(by_id))}
        markers = [by_id[made] for made in numbers]
        markers = [m if m.parent in by_id else replace(m, parent=None) for m in markers]
        props = with_default_colliders(self._props, materials)
        parts = []
        for placed, linked in self._instances:
            if linked:
                placed.markers[:] = numbers.get(linked, -1)
            if props[placed.props[0]].surfaces:
                parts.append(placed)
        return Props(props, Instances.joined(parts), tuple(markers), materials)


def read_props(
    zone: Any, terrain_objects: Sequence[Any], depsgraph: Any, notes: list[str]
) -> Props | None:
    """None where there are no props, markers or materials. Call it within `logic_space`.

    `zone` is a collection, or None for the whole of a scene that has no zone.
    """
    options.register()
    forget_collections()
    objects = placed_objects(zone, depsgraph.view_layer)
    grounds = {obj.original for obj in terrain_objects}
    reached = with_collections(objects)
    relatives = [obj for obj in family_objects() if obj not in grounds]
    with revealed([*reached, *relatives, *grounds]) as flat:
        library = Library(flat, zones.metres_per_unit(flat.scene), relatives)
        contents = Contents(library)
        collector = _Collector(library, contents)
        for obj in objects:
            collector.add(obj, obj in grounds)
        slots = [slot for obj in grounds for slot in obj.evaluated_get(flat).material_slots]
        used = [slot.material.original for slot in slots if slot.material]
    used += [library.surfaces.materials[name] for name in collector.material_names() if name]
    if contents.faceless:
        names = ", ".join(f'"{name}"' for name in sorted(contents.faceless))
        notes.append(
            f"The hair, points, volumes or strokes of {names} have no faces, and are left out. "
            "Convert them to meshes to export them."
        )
    props = collector.result(read_materials(used, notes))
    return props if len(props.instances) or props.markers or props.materials else None
