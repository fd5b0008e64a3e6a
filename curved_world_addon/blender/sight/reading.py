"""Reads a zone's viewers, obstacles and areas, and leaves the scene as it was."""

import math
from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

import bpy
import numpy as np
from mathutils.geometry import tessellate_polygon

from ...arrays import Floats, Ints
from ...errors import InputError
from ...props.model import Surface, require_at_most, transformed
from ...visibility.fog.marks import MAX_AREA_TRIANGLES, Obstacle, Sight, disc, strips
from ...visibility.fog.viewers import Viewer
from .. import zones
from ..follow.modes import instanced_collection
from ..props.contents import Contents, Piece, composed, is_rendered
from ..props.identity import is_ours
from ..props.library import Library, family_objects
from ..props.reading import placed_objects, with_collections
from ..terrain.parts import read
from ..terrain_objects import revealed
from . import options

_WITH_EDGES = ("MESH", "CURVE", "SURFACE", "FONT")
_BOX = np.array(list(product((-1.0, 1.0), repeat=3)))
_BOX_FACES = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]


def read_viewer(obj: Any, matrix: Floats, metres: float) -> Viewer:
    """`matrix` (4, 4) is from its own space to logic space, in metres."""
    chosen, (x, y) = options.of(obj), matrix[:2, 3].tolist()
    ahead = -matrix[:3, 2] if obj.type in ("CAMERA", "LIGHT") else matrix[:3, 1]
    if math.hypot(*ahead[:2]) <= 1e-4 * abs(ahead[2]):
        ahead = matrix[:3, 1]  # a camera that looks straight down faces the top of its picture
    radius, eye, width = (n * metres for n in (chosen.radius, chosen.eye_height, chosen.width))
    heading = math.atan2(ahead[1], ahead[0])
    return Viewer((x, y), radius, eye, chosen.shape.lower(), heading, chosen.angle, width)


def _blocks(obj: Any) -> bool:
    """An obstacle's children are obstacles too."""
    part = options.part_of(obj)
    return part == "OBSTACLE" or bool(part == "NONE" and obj.parent and _blocks(obj.parent))


def _empty_shape(obj: Any, metres: float) -> Floats:
    """(n, 3, 3) outward triangles in its own space: a cube as drawn, and any other a drum."""
    if obj.empty_display_type == "CUBE":
        caps, quads = np.zeros((0, 3, 3)), _BOX[_BOX_FACES]
    else:
        top, bottom = (disc(1.0) + np.array([0, 0, z]) for z in (1, -1))
        caps = np.concatenate([top, bottom[:, ::-1]])
        quads = np.stack([bottom[:, 1], bottom[:, 2], top[:, 2], top[:, 1]], axis=1)
    unit = np.concatenate([caps, quads[:, :3], quads[:, [0, 2, 3]]])
    return unit * float(obj.empty_display_size * metres)


def _loops(edges: Ints) -> list[list[int]]:
    """The vertices, in order, of each closed line that has no branch."""
    neighbours: dict[int, list[int]] = {}
    for a, b in edges.tolist():
        neighbours.setdefault(a, []).append(b)
        neighbours.setdefault(b, []).append(a)
    unwalked, loops = {v: pair for v, pair in neighbours.items() if len(pair) == 2}, []
    while unwalked:
        start, (at, _) = unwalked.popitem()
        line = [start]
        while pair := unwalked.pop(at, None):
            line.append(at)
            at = pair[pair[0] == line[-2]]
        if at == start:
            loops.append(line)
    return loops


def _inside_lines(points: Floats, edges: Ints, width: float) -> Floats:
    """(n, 3, 3): closed lines filled, with those inside others as holes, and open ones widened."""
    loops = _loops(edges)
    ring = np.array([vertex for loop in loops for vertex in loop], np.intp)
    flat = (points - points[0]) * (1, 1, 0)
    filled = tessellate_polygon([flat[loop].tolist() for loop in loops]) if loops else []
    inside = points[ring[np.array(filled, np.intp).reshape(-1, 3)]]
    return np.concatenate([inside, strips(points[edges[~np.isin(edges[:, 0], ring)]], width)])


def _surfaces(piece: Piece) -> list[Surface]:
    shape = piece.shape
    return [*shape.lods[:1]] or [part.surface for part in shape.colliders] if shape else []


class _Collector:
    def __init__(self, library: Library, grounds: set[Any], notes: list[str]) -> None:
        self._library, self._contents = library, Contents(library)
        self._grounds, self._notes = grounds, notes
        self._viewers: list[Viewer] = []
        self._obstacles: list[Obstacle] = []
        self._copies: dict[Surface, list[Floats]] = {}
        self._areas: dict[str, list[Floats]] = {part: [] for part in options.AREAS}
        #: The objects of which copies are scattered.
        self.scattered: set[Any] = set()

    def add(self, obj: Any, matrix: Floats, within: tuple[Any, ...] = ()) -> None:
        """`within` are the collections through whose instances it is reached."""
        part, collection = options.part_of(obj), instanced_collection(obj)
        is_ground = obj in self._grounds
        if part == "VIEWER":
            self._viewers.append(read_viewer(obj, matrix, self._library.metres))
        is_whole = part in options.AREAS or (part == "OBSTACLE" and not is_ground)
        has_faces = is_whole or (_blocks(obj) and not is_ground)
        pieces = self._contents.of_object(obj) if has_faces else self._contents.instanced_by(obj)
        drawn = [piece for piece in pieces if piece.shape]
        self.scattered.update(piece.source for piece in drawn if piece.is_scattered)
        for piece in drawn:
            owners = filter(None, (obj, *piece.holders, piece.source))
            if part in options.AREAS:
                self._add_piece(part, piece, matrix)
            elif not within and any(map(_blocks, owners)):  # the outermost object has all pieces
                self._add_piece("OBSTACLE", piece, matrix)
            elif part == "OBSTACLE" and not is_rendered(obj):  # but for those that are not drawn
                self._add_piece(part, piece, matrix)
        if is_whole and not (drawn or collection or obj in self._library.heads):
            self._add_faceless(obj, part, matrix)
        if collection and collection not in within:
            for member, inner in self._members(collection):
                self.add(member, matrix @ inner, (*within, collection))

    def _members(self, collection: Any) -> Iterator[tuple[Any, Floats]]:
        for member in sorted(collection.all_objects, key=lambda obj: obj.name_full):
            if options.part_of(member) != "NONE" or instanced_collection(member):
                inner = self._library.matrix(member)
                inner[:3, 3] -= np.array(collection.instance_offset) * self._library.metres
                yield member, inner

    def _add_piece(self, part: str, piece: Piece, matrix: Floats) -> None:
        matrices = composed(piece.matrices, matrix.T[None]).swapaxes(1, 2)[:, :3]
        for surface in _surfaces(piece):
            if part == "OBSTACLE":
                self._copies.setdefault(surface, []).append(matrices)
                continue
            count = len(matrices) * len(surface.triangles)
            require_at_most(MAX_AREA_TRIANGLES, count, f"triangles in {part.lower()} areas")
            corners = transformed(matrices, surface.positions)[:, surface.triangles]
            self._areas[part].append(corners.reshape(-1, 3, 3))

    def _add_faceless(self, obj: Any, part: str, matrix: Floats) -> None:
        metres = self._library.metres
        if obj.type == "EMPTY":
            points = transformed(matrix[None, :3], _empty_shape(obj, metres).reshape(-1, 3))[0]
            if part != "OBSTACLE":
                self._areas[part].append(points.reshape(-1, 3, 3))
            elif not obj.children:
                self._obstacles.append(Obstacle(points, np.arange(len(points)).reshape(-1, 3)))
            return
        points, edges = self._lines(obj)
        points = transformed(matrix[None, :3], points * metres)[0]
        if not len(edges):
            self._notes.append(
                f'"{obj.name}" is marked as {part.lower()}, but has no faces or lines to '
                "mark with. Convert it to a mesh."
            )
        elif part == "OBSTACLE":
            self._obstacles.append(Obstacle.walls(points[edges, :2]))
        else:
            self._areas[part].append(_inside_lines(points, edges, options.of(obj).width * metres))

    def _lines(self, obj: Any) -> tuple[Floats, Ints]:
        """(n, 3) points in its own space and units, and (m, 2) edges."""
        points, edges = np.zeros((0, 3)), np.zeros((0, 2), np.int32)
        if obj.type in _WITH_EDGES:
            evaluated = obj.evaluated_get(self._library.depsgraph)
            if mesh := evaluated.to_mesh():
                points = read(mesh.vertices, "co", 3).astype(np.float64)
                edges = read(mesh.edges, "vertices", 2, np.int32)
            evaluated.to_mesh_clear()
        if not np.isfinite(points).all():
            raise InputError(
                f'"{obj.name}" has NaN or infinity in its points. Repair or unmark it.'
            )
        return points, edges

    def result(self) -> Sight:
        meshes = (
            Obstacle(surface.positions, surface.triangles, np.concatenate(matrices))
            for surface, matrices in self._copies.items()
        )
        explored, walkable = (np.concatenate(a) if a else None for a in self._areas.values())
        return Sight(tuple(self._viewers), (*meshes, *self._obstacles), explored, walkable)


def marked_objects(zone: Any, view_layer: Any) -> list[Any]:
    """Those in a zone, or in a scene without zones, that have a part. Hidden ones count.

    But an excluded collection holds assets: only its areas count, unless it is instanced.
    """
    members = zones.members(zone) if zone else view_layer.id_data.objects
    in_layer = set(view_layer.objects)
    is_off = in_layer.isdisjoint(members)
    instanced = set(filter(None, map(instanced_collection, members)))
    assets = {obj for collection in instanced for obj in collection.all_objects}
    found = (
        obj
        for obj in members
        if options.part_of(obj) != "NONE" and not is_ours(obj)
        if obj in in_layer or (obj not in assets and (is_off or options.only_marks(obj)))
    )
    return sorted(found, key=lambda obj: obj.name_full)


def read_sight(zone: Any, ground: Sequence[Any], depsgraph: Any, notes: list[str]) -> Sight | None:
    """None where no object in the file has a part. Call it within `logic_space`.

    `zone` is a collection, or None for the whole of a scene that has no zone.
    """
    options.register()
    if all(options.part_of(obj) == "NONE" for obj in bpy.data.objects):
        return None
    placed = placed_objects(zone, depsgraph.view_layer)
    undrawn = sorted(
        set(marked_objects(zone, depsgraph.view_layer)) - set(placed), key=lambda o: o.name_full
    )
    grounds = {obj.original for obj in ground}
    relatives = [obj for obj in family_objects() if obj not in grounds]
    with revealed([*with_collections([*placed, *undrawn]), *relatives]) as flat:
        library = Library(flat, zones.metres_per_unit(flat.scene), relatives)
        collector = _Collector(library, grounds, notes)
        for obj in placed:
            collector.add(obj, library.matrix(obj))
        for obj in undrawn:
            if (
                obj not in collector.scattered
            ):  # a scatter's hidden model is not itself in the level
                collector.add(obj, library.matrix(obj))
    return collector.result()
