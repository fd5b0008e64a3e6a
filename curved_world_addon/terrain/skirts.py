"""Skirts: walls that hang from each side of a chunk and close the gap to a neighbour at any LOD.

Neighbours at the same LOD have the same border vertices, so the gaps of a side follow from that
side alone. Each LOD's wall is as deep as the lowest other LOD lies under it in warped space.

A planet or a sideways bend also pulls two LODs' borders apart *sideways*, and no depth closes that.
Such a side is sealed: the walls of all LODs, on both chunks, end on one keel under the coarsest
LOD's vertices, which makes the pair watertight under any warp.
"""

from dataclasses import dataclass

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..warp.stack import WarpStack
from .lattice import cells_at, places_of
from .meshes import CELL
from .ranks import Ranks
from .survey import Survey

_SIDEWAYS_GAP = 2e-4  # metres: float32 rounding opens as much
_SPARE_STEPS = 2


@dataclass(frozen=True, eq=False)
class Skirts:
    """One LOD's walls for all chunks, as runs of posts, each anticlockwise along one side."""

    #: Each post's chunk, numbered row by row. Sorted.
    chunks: Ints
    #: (2, n) lattice column and row within the chunk.
    places: Ints
    #: The height of each post's foot, in steps.
    feet: Ints
    depths: Ints
    #: (m, 3) sorted by chunk: 2·post is the post's top, and 2·post + 1 its foot.
    triangles: Ints
    #: The post that each triangle belongs to. Sorted.
    triangle_posts: Ints


@dataclass(frozen=True, eq=False)
class _Sides:
    """LOD 0's vertices along every side of every chunk, each side in order of rising place."""

    side: Ints
    chunk: Ints
    keys: Ints
    #: Whether the place rises clockwise round the chunk.
    clockwise: Bools
    #: Lattice distance along the side, made to rise through the whole list.
    along: Floats
    #: The grid axis that points across the side.
    axis: Ints
    ranks: Ints
    #: Whether the chunk has ground from this vertex to the next.
    walled: Bools


def _list_sides(survey: Survey, ranks: Ranks) -> _Sides:
    layout, size = survey.layout, survey.layout.chunk_cells
    cells, counts, span = layout.grid.cells, layout.chunk_counts, size * CELL
    parts = []
    for axis in (0, 1):
        keys = ranks.on_borders(layout, axis)
        places = places_of(keys)
        across, along, end = places[axis], places[1 - axis], cells[1 - axis] * CELL
        # A corner belongs to the side before it and to the side after it.
        starts, ends = (
            along < end,
            (along % span == 0) & (along > 0) & (along < end) | (along == end),
        )
        which = np.append(np.flatnonzero(starts), np.flatnonzero(ends))
        other = np.append(along[starts] // span, (along[ends] - 1) // span)
        for far in (0, 1):
            own = (across[which] - far) // span
            exists = across[which] > 0 if far else across[which] < cells[axis] * CELL
            chunk = own * counts[0] + other if axis else other * counts[0] + own
            side = chunk * 4 + axis * 2 + far
            parts.append(np.stack([side, along[which], keys[which]])[:, exists])
    listed = np.concatenate(parts, axis=1)
    side, along, keys = listed[:, np.argsort(listed[0] << 31 | listed[1])]

    axis, far = side >> 1 & 1, side & 1
    column, row = places_of(keys)
    inside = (row - far * axis) // CELL, (column - far * (1 - axis)) // CELL
    last = np.append(side[1:] != side[:-1], True)
    walled = ~last
    walled[walled] = ~survey.holes[inside[0][walled], inside[1][walled]]
    rising = np.cumsum(np.where(np.roll(last, 1), span, np.diff(along, prepend=0)), dtype=float)
    return _Sides(side, side >> 2, keys, axis == far, rising, axis, ranks.at(keys), walled)


def _lines(sides: _Sides, values: Floats | Ints, lods: int) -> Floats:
    """(lod, vertex, ...) `values`, as each LOD's straight segments pass LOD 0's vertices."""
    columns = values.reshape(len(values), -1).T
    lines = [
        [np.interp(sides.along, sides.along[kept], column[kept]) for column in columns]
        for kept in (sides.ranks > lod for lod in range(lods))
    ]
    return np.swapaxes(lines, 1, 2).reshape(lods, *values.shape)


def _as_drawn(
    survey: Survey, stack: WarpStack, sides: _Sides, steps: Ints
) -> tuple[Floats, Floats]:
    """(lod, vertex): the logic height in steps of each warped border, and its sideways miss."""
    layout, grid = survey.layout, survey.layout.grid
    lods = len(layout.tolerances)
    logic = grid.points(cells_at(sides.keys), steps * layout.height_step)
    warped = stack.warp(logic)
    misses = _lines(sides, warped, lods) - warped

    # Take each miss back to grid space, by Cramer's rule on the Jacobian.
    to_logic = np.eye(3)
    to_logic[:2, :2] = grid.axes.T
    du, dv, dz = np.moveaxis(stack.jacobian(logic) @ to_logic, -1, 0)
    inverse = np.stack([np.cross(dv, dz), np.cross(dz, du), np.cross(du, dv)])
    determinant = np.einsum("ij,ij->i", inverse[0], du)
    inverse /= np.where(determinant > 1e-9 * np.prod(grid.spacing), determinant, np.inf)[:, None]
    u, v, z = np.einsum("aij,lij->ali", inverse, misses)

    slid = sides.along + np.where(sides.axis, u, v) * CELL
    heights = [
        np.interp(sides.along, np.maximum.accumulate(at), steps + dz / layout.height_step)
        for at, dz in zip(slid, z, strict=True)
    ]
    return np.array(heights), np.where(sides.axis, v * grid.spacing[1], u * grid.spacing[0])


def _keel(sides: _Sides, steps: Ints, top: int) -> tuple[Ints, Ints, Ints]:
    """The keel's height before it is lowered, and the parents of vertices off the coarsest LOD.

    Each such vertex is a step above its parents' line, so that the sliver there faces outward.
    """
    along = sides.along.astype(np.int64)
    place = np.where(sides.axis, *places_of(sides.keys))
    scale = np.where(sides.ranks < top, place & -place, 0)
    before, after = np.searchsorted(along, along - scale), np.searchsorted(along, along + scale)
    keel = steps.astype(np.int64)
    for size in np.unique(scale[scale > 0])[::-1]:
        own = np.flatnonzero(scale == size)
        keel[own] = (keel[before[own]] + keel[after[own]]) // 2 + 1
    return keel, before, after


def hang_skirts(survey: Survey, stack: WarpStack, ranks: Ranks, roams: bool) -> list[Skirts]:
    """The skirts of each LOD. `roams` says that further kernels move with the player."""
    layout, sides = survey.layout, _list_sides(survey, ranks)
    lods = len(layout.tolerances)
    steps = survey.steps_at(cells_at(sides.keys))
    firsts = np.flatnonzero(np.diff(sides.side, prepend=-1))
    run = np.cumsum(np.diff(sides.side, prepend=sides.side[0]) > 0)
    on_ground = sides.walled | np.roll(sides.walled, 1)
    partner = _partners(survey, sides)
    paired = partner != np.arange(len(partner))

    def worst(values: Floats) -> Floats:
        """The greatest on each vertex's side."""
        return np.maximum.reduceat(np.where(on_ground, values, 0), firsts, axis=-1)[..., run]

    def shared(values: Floats) -> Floats:
        """The greatest on each vertex's side and on the side that it meets."""
        return worst(np.maximum(worst(values), worst(values)[partner]))

    flat = drawn = _lines(sides, steps, lods)
    sealed = np.zeros(len(steps), bool)
    if stack.kernels:
        drawn, sideways = _as_drawn(survey, stack, sides, steps)
        sealed = shared(np.abs(sideways).max(axis=0) * paired) > _SIDEWAYS_GAP
    # A game can turn the warp off, so the flat level must be closed too.
    lowest_flat, lowest_drawn = (np.minimum(h, h[:, partner]).min(axis=0) for h in (flat, drawn))
    # The gaps were taken back to logic space along a tangent, which is only nearly right.
    spare = 1 + bool(stack.kernels) * min(0.05 + layout.tolerances[-1] / stack.detail_length / 2, 1)
    depths = worst(np.maximum(flat - lowest_flat, drawn - lowest_drawn)) * spare
    feet = steps - np.ceil(depths).astype(np.int64) - _SPARE_STEPS

    keel, before, after = _keel(sides, np.minimum(steps, steps[partner]), lods)
    # Every line through the keel's vertices sags as the LOD with those vertices does.
    highest = keel + np.maximum(drawn - flat, 0).max(axis=0)
    depth = shared(np.maximum(keel - lowest_flat, highest - lowest_drawn)) * spare
    if roams:  # the keel may then sag any way, by as much as the coarsest LOD
        sealed, depth = paired, depth + layout.tolerances[-1] / layout.height_step
    feet = np.where(sealed, keel - np.ceil(depth).astype(np.int64) - _SPARE_STEPS, feet)

    if layout.stitched:  # only a seam whose two edges differ is left to close
        on_ground &= worst(np.abs(steps - steps[partner])) > 0
    column, row = places_of(sides.keys)
    chunk_row, chunk_column = np.divmod(sides.chunk, layout.chunk_counts[0])
    span = layout.chunk_cells * CELL
    places = np.stack([column - chunk_column * span, row - chunk_row * span])
    slivers = sealed & (sides.ranks < lods)
    skirts = []
    for lod in range(lods):
        kept = on_ground & (sides.ranks > lod)
        post = 2 * (np.cumsum(kept) - 1)
        walls, floors = np.flatnonzero(kept & sides.walled), np.flatnonzero(kept & slivers)
        top = post[walls]
        triangles = np.concatenate(
            [
                np.stack([top, top + 1, top + 2, top + 2, top + 1, top + 3], axis=1).reshape(-1, 3),
                np.stack([post[floors], post[before[floors]], post[after[floors]]], axis=1) + 1,
            ]
        )
        owners = np.append(walls.repeat(2), floors)
        turned = np.flatnonzero(sides.clockwise[owners])
        triangles[turned, 0], triangles[turned, 1] = triangles[turned, 1], triangles[turned, 0]
        order = np.argsort(owners, kind="stable")
        own = np.flatnonzero(kept)
        posts = sides.chunk[own], places.take(own, axis=1), feet[lod, own]
        faces = triangles.take(order, axis=0), post[owners[order]] // 2
        skirts.append(Skirts(*posts, steps[own] - feet[lod, own], *faces))
    return skirts


def _partners(survey: Survey, sides: _Sides) -> Ints:
    """For each vertex, the same one on the neighbour's side; itself on the map's open edge."""
    counts = survey.layout.chunk_counts
    row, column = np.divmod(sides.chunk, counts[0])
    step = (sides.side & 1) * 2 - 1
    column, row = column + step * (1 - sides.axis), row + step * sides.axis
    exists = np.ones(len(step), bool)
    for index, count, wraps in zip((column, row), counts, survey.terrain.wraps, strict=True):
        exists &= wraps | ((index >= 0) & (index < count))
    facing = (row % counts[1] * counts[0] + column % counts[0]) * 4 + ((sides.side & 3) ^ 1)
    firsts = np.searchsorted(sides.side, np.arange(counts[0] * counts[1] * 4))
    own = np.arange(len(step))
    return np.where(exists, own - firsts[sides.side] + firsts[facing], own)
