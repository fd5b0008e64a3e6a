"""Builds the far field: the finest meshes that keep within the triangle budget from everywhere."""

import math
from dataclasses import dataclass

import numpy as np

from ...arrays import Bools, Floats, Ints
from ...errors import InputError
from ...parallel import map_threads
from ...settings import Settings
from ...warp.kernels import Bend
from ...warp.stack import WarpStack
from ..heightfield import Heightfield
from ..meshes import CELL, Layout, Lod
from ..normals import encode_normals
from .borders import OUTWARD, Segments, survey_borders
from .lattices import Lattices
from .selection import FarTree, margin, window_chunks

_FINEST_ANGLE = 1e-3  # radians: about a pixel, so detail beyond it is wasted


@dataclass(frozen=True, eq=False)
class FarNode:
    """A node's mesh. It is a `Lod` of a layout whose chunks are the nodes of its depth."""

    depth: int
    mesh: Lod
    #: (2, 3) minimum and maximum.
    warped_bounds: Floats


@dataclass(frozen=True, eq=False)
class FarField:
    tree: FarTree
    #: Those that have ground.
    nodes: list[FarNode]
    #: The most triangles that any window leaves to draw.
    most_triangles: int


def _pulls_sideways(stack: WarpStack, heading: float) -> bool:
    """Whether the warp can take a border's vertices out of one plane."""
    turns = {round(2 * (kernel.heading - heading) / math.pi % 2, 6) for kernel in stack.kernels}
    upright = all(isinstance(kernel, Bend) and not kernel.roll for kernel in stack.kernels)
    return not (upright and len(turns) <= 1 and turns <= {0, 1, 2})


def mesh_far_field(
    terrain: Heightfield, stack: WarpStack, layout: Layout, settings: Settings
) -> FarField:
    chunk_size = np.multiply(layout.grid.spacing, layout.chunk_cells)
    columns, rows = window_chunks(layout, settings.near_window)
    tree = FarTree(layout, terrain.wraps, (columns, rows))

    def sample(depth: int) -> Lattices:
        nodes = Lattices(terrain, stack, tree, depth)
        nodes.errors  # noqa: B018  (worked out here, on a thread of its own)
        return nodes

    levels = map_threads(sample, tree.depths, settings.threads)
    has_lips = _pulls_sideways(stack, layout.grid.heading)
    distances = [settings.near_window / 2 + margin(d) * chunk_size.min() for d in tree.depths]
    pairs = list(zip(levels, distances, strict=True))

    def triangles_at(angle: float) -> int:
        return tree.most_drawn([n.triangle_counts(angle * d, 2 + 2 * has_lips) for n, d in pairs])

    fine, coarse = _FINEST_ANGLE, 1e6
    if triangles_at(coarse) > settings.far_triangles:
        raise InputError(
            f"The far field needs at least {triangles_at(coarse):,} triangles round a window of "
            f"{columns} × {rows} chunks. Raise far_triangles or chunk_size, or set far_triangles "
            "to 0."
        )
    if triangles_at(fine) <= settings.far_triangles:
        coarse = fine
    while coarse > fine * 1.01:
        middle = math.sqrt(fine * coarse)
        fits = triangles_at(middle) <= settings.far_triangles
        fine, coarse = (fine, middle) if fits else (middle, coarse)

    near_error = layout.tolerances[-1]
    kept = [nodes.errors > coarse * distance for nodes, distance in pairs]
    borders = map_threads(
        lambda depth: survey_borders(levels[depth], kept[depth], near_error, has_lips),
        tree.depths,
        settings.threads,
    )
    drop = max(float(np.max(edges.deficit + edges.sag, initial=near_error)) for edges in borders)
    near_miss = near_error if has_lips else None
    meshed = map_threads(
        lambda depth: _mesh_level(levels[depth], kept[depth], borders[depth], drop, near_miss),
        tree.depths,
        settings.threads,
    )
    return FarField(tree, [node for level in meshed for node in level], triangles_at(coarse))


def _normals(terrain: Heightfield, cells: Floats, reach: float) -> Ints:
    """(2, n) packed normals of the terrain, smoothed over `reach` cells each way."""
    grid, slopes = terrain.grid, []
    for axis, offset in enumerate(np.eye(2) * reach):
        ends = np.clip([cells - offset, cells + offset], 0, grid.cells)
        before, after = terrain.height_at(grid.to_logic(ends))
        run = np.maximum((ends[1] - ends[0])[:, axis], 1e-9) * grid.spacing[axis] ** 2
        slopes.append(np.nan_to_num((after - before) / run))
    return encode_normals(*(np.stack(slopes, axis=1) @ grid.axes).T)


def _mesh_level(
    nodes: Lattices, kept: Bools, edges: Segments, drop: float, near_miss: float | None
) -> list[FarNode]:
    """`drop` is how far below the terrain any neighbour's border can be drawn.

    `near_miss` is how far sideways a near chunk's can be, or None where nothing moves sideways.
    """
    layout, ring, count = nodes.layout, nodes.ring, len(nodes.origins)
    owners = edges.ends, np.broadcast_to(edges.node, edges.ends.shape)
    lift, feet = np.zeros((len(ring), count)), nodes.heights[ring]
    if margin(nodes.depth) == 0:
        np.maximum.at(lift, owners, edges.deficit + edges.sag + layout.tolerances[0])
    np.minimum.at(feet, owners, edges.lowest - edges.sag - drop - 2 * layout.height_step)
    heights = nodes.heights.copy()
    heights[ring] += lift + layout.height_step * (lift > 0)

    # Vertices have slots: the lattice's samples, the ring again for lips, and again for feet.
    lips, outer = np.zeros(count), nodes.cells[ring]
    if near_miss is not None:
        np.maximum.at(lips, edges.node, edges.sag + near_miss)
        sides = np.stack([nodes.ring_sides, np.roll(nodes.ring_sides, 1)])
        steps = OUTWARD[sides][:, :, None] * nodes.inner_sides[sides][..., None]
        outer = outer + np.sign(steps.sum(axis=0)) * lips[:, None] / layout.grid.spacing
    cells = np.concatenate([nodes.cells, outer, outer])
    heights = np.concatenate([heights, heights[ring], feet])
    rows = [ring[edges.ends], *(edges.ends + len(kept) + n * len(ring) for n in (0, 1))]
    rows = rows[::2] if near_miss is None else rows
    walls = [
        np.stack(corners)
        for (a, b), (c, d) in zip(rows, rows[1:], strict=False)
        for corners in ((a, c, b), (b, c, d))
    ]

    node, triangles = nodes.triangles(kept)
    has_ground = np.bincount(node, minlength=count) > 0
    is_skirt = np.arange(len(node) + len(walls) * len(edges.node)) >= len(node)
    node = np.concatenate([node, *[edges.node] * len(walls)])
    order = np.argsort(node, kind="stable")
    node, is_skirt = node[order], is_skirt[order]
    slots = np.concatenate([triangles, *walls], axis=1)[:, order] + node * len(cells)
    used, numbers = np.unique(slots.ravel(), return_inverse=True)
    owner, slot = np.divmod(used, len(cells))
    places = np.rint((cells[slot, owner] - nodes.origins[owner]) * CELL)
    lattice = np.vstack([places.T, np.rint(heights[slot, owner] / layout.height_step)]).astype(
        np.int32
    )
    normals = _normals(nodes.terrain, cells[slot, owner], (layout.chunk_cells >> nodes.depth) / 16)
    logic = layout.grid.points(
        places / CELL + nodes.origins[owner], lattice[2] * layout.height_step
    )
    warped = nodes.stack.warp(logic)

    numbers = numbers.reshape(3, -1).T
    vertex_starts, starts = (np.searchsorted(of, np.arange(count + 1)) for of in (owner, node))
    result = []
    for n in np.flatnonzero(has_ground).tolist():
        own, faces = slice(*vertex_starts[n : n + 2]), slice(*starts[n : n + 2])
        local, skirt = numbers[faces] - own.start, is_skirt[faces]
        column, row = nodes.indices[:, n].tolist()
        mesh = Lod(
            layout, (column, row), 0, lattice[:, own], normals[:, own], local[~skirt], local[skirt]
        )
        bounds = np.stack([warped[own].min(axis=0), warped[own].max(axis=0)])
        result.append(FarNode(nodes.depth, mesh, bounds))
    return result
