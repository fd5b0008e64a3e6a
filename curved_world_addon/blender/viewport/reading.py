"""Reads zones, grounds and paths for the overlay, in metres and logic space."""

import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import islice, product
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix, Vector

from ...arrays import Floats, Ints
from ...errors import InputError
from ...guides.drapes import MOST_TRIANGLES
from ...guides.faults import GridZone
from ...level import Following
from ...terrain.closing import close, with_dome_images
from ...terrain.freeform.source import MeshTerrain
from ...terrain.heightfield import Grid, Heightfield
from ...warp.folds import folded
from ...warp.kernels import Kernel
from ...warp.stack import WarpStack
from .. import follow, sync, zones
from ..follow import twins
from ..follow.measuring import measures
from ..follow.modes import instanced_collection
from ..kernel_objects import LENGTHS, kernel_objects, read_kernel
from ..scene import read_following
from ..terrain.choosing import world_corners
from ..terrain.parts import opened
from ..terrain_objects import last_shown_terrain, logic_space, read_grid, shown_terrain
from .watch import changes

_SAMPLES_A_SIDE = 257  # of a terrain that is no grid
_KEPT_VERTICES = 20_000
_MOST_SUSPECTS = 50


def _in_metres(kernel: Kernel, scale: float) -> Kernel:
    fields = kernel.to_json()
    names = [name for name in (*LENGTHS[fields["kind"]], "centre", "shift") if fields[name]]
    return replace(kernel, **{name: np.multiply(fields[name], scale).tolist() for name in names})


@dataclass(frozen=True)
class Warps:
    """A zone's warp, as a build would take it and as the view shows it."""

    built: WarpStack
    shown: WarpStack
    following: Following | None

    @classmethod
    def of(cls, zone: Any, depsgraph: Any) -> "Warps":
        """Raises `InputError` if a kernel is damaged."""
        scale = zones.metres_per_unit(depsgraph.scene)
        empties = [empty.evaluated_get(depsgraph) for empty in kernel_objects(zone)]
        built = WarpStack(read_kernel(empty, scale) for empty in empties)
        shown = zones.preview_stack(zone, depsgraph)
        if scale != 1:
            shown = WarpStack(_in_metres(kernel, scale) for kernel in shown.kernels)
        return cls(built, shown, read_following(zone.curved_world, built, scale))

    @property
    def player(self) -> tuple[float, float]:
        """Where a following zone is centred."""
        kernels = (*self.shown.kernels, *self.built.kernels) if self.following else ()
        return next((vars(k)["centre"][:2] for k in kernels if not k.is_local), (0.0, 0.0))

    def wraps(self, grid: Grid) -> tuple[bool, bool]:
        """Whether a build joins the edges of a terrain on `grid`."""
        return self.following.wraps if self.following else close(self.built, grid).wraps

    def source(self, name: str, terrain: Heightfield) -> GridZone:
        """The zone with the stack that a build checks: closed, and its domes over the seams."""
        if self.following:
            stack = with_dome_images(self.built, terrain.grid, self.following.wraps)
        else:
            stack = close(self.built, terrain.grid).stack
        return GridZone(name, stack, terrain, self.following)


@dataclass(frozen=True, eq=False)
class Ground:
    fingerprint: int
    #: (2, 3) minimum and maximum.
    box: Floats
    #: None until something needs more than the box. Of a mesh that is no grid, its top surface.
    terrain: Heightfield | None = None
    #: (n, 3) some vertices of a mesh that is no grid, with its highest and lowest.
    vertices: Floats | None = None
    #: The (n, 3) positions and (m, 3) triangles of such a mesh, unless it has too many to draw on.
    mesh: tuple[Floats, Ints] | None = None

    def chunk_grid(self) -> Grid:
        """The grid that a build cuts into chunks."""
        if self.terrain and self.vertices is None:
            return self.terrain.grid
        across = np.array([[0, 1, 1]])  # one triangle that is as wide as the mesh
        return MeshTerrain(self.box, across, np.ones((1, 3, 3)), np.zeros(1, int)).grid


def terrain_objects(zone: Any, blockouts: bool = True) -> list[Any]:
    """Those that a build takes. Not for use while drawing."""
    with unnoticed():
        return shown_terrain(zone, blockouts)


@contextmanager
def unnoticed() -> Iterator[None]:
    """What is changed and changed back inside this block does not count as an edit."""
    bpy.context.evaluated_depsgraph_get()
    before, changes.is_reading = changes.is_reading, True
    try:
        yield
    finally:
        bpy.context.evaluated_depsgraph_get()
        changes.is_reading = before


def edit_counts(objects: Iterable[Any]) -> tuple[tuple[int, int], ...]:
    """For each object's data and then for itself: which it is, and how often it has changed."""
    uids = [block.session_uid for obj in objects for block in (obj.data or obj, obj)]
    return tuple((uid, changes.edits.setdefault(uid, 0)) for uid in uids)


def modifier_values(obj: Any) -> list[Any]:
    return [*map(twins.values_of, twins.own_modifiers(obj))]


def is_plain(obj: Any) -> bool:
    """Whether its own mesh is its logic shape, which can then be read without any evaluation."""
    return not obj.data.shape_keys and all(map(sync.is_warp_modifier, obj.modifiers))


@contextmanager
def _flat(objects: Sequence[Any], evaluate: bool) -> Iterator[list[Any]]:
    if not evaluate:
        yield list(objects)
        return
    with unnoticed(), logic_space(objects) as depsgraph:
        yield [obj.evaluated_get(depsgraph) for obj in objects]


def _positions(mesh: Any, matrix: Any, scale: float) -> Floats:
    """(3, n) world positions."""
    local = np.empty((len(mesh.vertices), 3), np.float32)
    if len(local):
        mesh.attributes["position"].data.foreach_get("vector", local.ravel())
    rows = np.array(matrix, np.float32)[:3] * np.float32(scale)
    return rows[:, :3] @ local.T + rows[:, 3:]


def _top_surface(objects: Sequence[Any], box: Floats, scale: float) -> Heightfield:
    """The highest ground under each point of a lattice."""
    size = np.maximum(box[1] - box[0], 1e-3)
    counts = np.maximum(np.rint(size[:2] / size[:2].max() * _SAMPLES_A_SIDE), 9).astype(int)
    # Just inside the edges, which a ray would miss.
    xs, ys = (box[0, a] + np.linspace(1e-4, 1 - 1e-4, counts[a]) * size[a] for a in (0, 1))
    heights = np.full(counts[::-1], -np.inf)
    with _flat(objects, evaluate=True) as flat:
        for obj in flat:
            matrix, inverse = obj.matrix_world, obj.matrix_world.inverted_safe()
            down = inverse.to_3x3() @ Vector((0, 0, -1))
            corners = world_corners(obj) * scale
            columns, rows = (
                np.flatnonzero((line >= ends.min()) & (line <= ends.max()))
                for line, ends in zip((xs, ys), corners.T, strict=False)
            )
            for row, column in product(rows, columns):
                start = inverse @ (Vector((xs[column], ys[row], box[1, 2] + 1)) / scale)
                is_hit, place, *_ = obj.ray_cast(start, down)
                if is_hit:
                    heights[row, column] = max(heights[row, column], (matrix @ place).z * scale)
    return Heightfield.from_samples(heights, tuple(size[:2] / (counts - 1)), tuple(box[0, :2]))


def _triangles(flat: Sequence[Any], scale: float) -> tuple[Floats, Ints] | None:
    if sum(len(obj.data.loops) - 2 * len(obj.data.polygons) for obj in flat) > MOST_TRIANGLES:
        return None
    with opened(flat, scale) as parts:
        positions = [_positions(part.mesh, part.obj.matrix_world, scale).T for part in parts]
        starts = np.cumsum([0, *map(len, positions)])
        triangles = [part.triangles + start for part, start in zip(parts, starts, strict=False)]
    return np.concatenate(positions, dtype=float), np.concatenate(triangles)


def read_ground(
    objects: Sequence[Any], scale: float, in_full: bool, known: Ground | None = None
) -> Ground | None:
    """`known` itself if that is still right, and None if the objects make no ground."""
    with _flat(objects, evaluate=not all(map(is_plain, objects))) as flat:
        axes = np.hstack([_positions(obj.data, obj.matrix_world, scale) for obj in flat])
        faces = sum(len(obj.data.polygons) for obj in flat)
        fingerprint = zlib.crc32(np.ascontiguousarray(axes).data, faces)
        if known and known.fingerprint == fingerprint and (known.terrain or not in_full):
            return known
        if not faces or not np.isfinite(axes).all():
            return None
        ground = Ground(fingerprint, np.array([axes.min(axis=1), axes.max(axis=1)], float))
        if not in_full:
            return ground
        if terrain := read_grid(flat, scale):
            return replace(ground, terrain=terrain)
        ground = replace(ground, mesh=_triangles(flat, scale))
    some = [*range(0, axes.shape[1], axes.shape[1] // _KEPT_VERTICES + 1)]
    vertices = axes[:, [*some, axes[2].argmin(), axes[2].argmax()]].T.astype(float)
    try:
        return replace(ground, terrain=_top_surface(objects, ground.box, scale), vertices=vertices)
    except InputError:
        return None


def drawn_hit(targets: Iterable[Any], depsgraph: Any, origin: Any, direction: Any) -> Floats | None:
    """Where a ray, in the scene's units, first meets the objects as they are drawn, in metres."""
    hits = []
    for target in targets:
        drawn = target.evaluated_get(depsgraph)
        inverse = drawn.matrix_world.inverted_safe()
        if target.visible_get():
            is_hit, place, *_ = drawn.ray_cast(inverse @ origin, inverse.to_3x3() @ direction)
            hits += [drawn.matrix_world @ place] * is_hit
    nearest = min(hits, key=lambda hit: (hit - origin).length, default=None)
    scale = zones.metres_per_unit(depsgraph.scene)
    return None if nearest is None else np.array(nearest, float) * scale


def _placed_meshes(objects: Iterable[Any], depsgraph: Any) -> Iterator[tuple[Any, Any, Any]]:
    """Each object with a mesh that it draws, and that mesh's logic matrix."""
    for obj in objects:
        if obj.type == "MESH":
            yield obj, obj.data, follow.logic_matrix(obj, depsgraph)
        elif collection := instanced_collection(obj):
            offset = Matrix.Translation(-collection.instance_offset)
            matrix = follow.logic_matrix(obj, depsgraph) @ offset
            for part in collection.all_objects:
                if part.type == "MESH":
                    yield obj, part.data, matrix @ part.matrix_world


def prop_probes(zone: Any, warps: Warps, depsgraph: Any) -> Floats:
    """(n, 3) logic points of the zone's props at which the warp may fold, before any modifier."""
    scale, grounds = zones.metres_per_unit(depsgraph.scene), set(last_shown_terrain(zone))
    props = (obj for obj in zones.members(zone) if not (obj.hide_render or obj in grounds))
    placed = [item for item in _placed_meshes(props, depsgraph) if item[1].polygons]
    if not placed:
        return np.zeros((0, 3))
    boxes = {mesh: list(product(*measures(mesh).ranges, [1])) for mesh in {p[1] for p in placed}}
    matrices = np.array([matrix for *_, matrix in placed], float)[:, :3] * scale
    corners = np.array([boxes[mesh] for _, mesh, _ in placed]) @ matrices.swapaxes(1, 2)

    def is_warped(number: int) -> bool:
        return follow.mode_of(placed[number][0]) != "NONE"

    if warps.following:  # where the player will be is unknown, so only the extreme heights count
        ends = np.argsort(corners[..., 2].min(axis=1)), np.argsort(-corners[..., 2].max(axis=1))
        found = [corners[n] for end in ends for n in islice(filter(is_warped, end.tolist()), 1)]
    else:
        suspects = np.flatnonzero(folded(warps.built, corners).any(axis=1))
        found = [
            _positions(placed[n][1], placed[n][2], scale).T
            for n in islice(filter(is_warped, suspects.tolist()), _MOST_SUSPECTS)
        ]
    return np.concatenate([np.zeros((0, 3)), *(p[:: len(p) // _KEPT_VERTICES + 1] for p in found)])


def _lines_of(obj: Any, matrix: Any, scale: float) -> list[Floats] | None:
    """None if the curve has faces."""
    mesh = obj.to_mesh()
    try:
        if not mesh:
            return []
        if mesh.polygons:
            return None
        points = _positions(mesh, matrix, scale).T.astype(float)
        runs: list[list[int]] = []
        for first, second in (edge.vertices for edge in mesh.edges):
            if not runs or runs[-1][-1] != first:
                runs.append([first])
            runs[-1].append(second)
        return [points[run] for run in runs if np.isfinite(points[run]).all()]
    finally:
        obj.to_mesh_clear()


def read_path(curve: Any, depsgraph: Any) -> list[Floats]:
    """(n, 3) points along each spline's middle. A closed one ends where it begins."""
    placing = follow.logic_matrix(curve, depsgraph), zones.metres_per_unit(depsgraph.scene)
    lines = _lines_of(curve, *placing)
    if lines is not None:
        return lines
    with unnoticed():
        bare = bpy.data.objects.new("Path", curve.data.copy())
        try:
            bare.data.dimensions, bare.data.bevel_mode = "3D", "ROUND"
            bare.data.bevel_depth = bare.data.extrude = bare.data.offset = 0
            return _lines_of(bare, *placing) or []
        finally:
            bpy.data.batch_remove([bare, bare.data])


def zone_of(obj: Any, scene: Any) -> Any:
    """The zone that `obj` is in, or None."""
    holders = set(obj.users_collection)
    found = (z for z in zones.scene_zones(scene) if holders.intersection(zones.own_collections(z)))
    return next(found, None)
