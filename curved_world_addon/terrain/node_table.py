"""What an engine needs to draw a chunk from its heights alone, as instanced 4 × 4 patches.

A quadtree node is drawn as one patch, with a vertex on every (size / 4)th sample and chessboard
diagonals. Those triangles are a tier of the hierarchy, so their errors are measured as a LOD's are.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Ints
from ..level import Following
from ..parallel import map_threads
from ..warp.stack import WarpStack
from .heightfield import Heightfield
from .hierarchy import Hierarchy, hierarchy
from .lod_errors import ErrorMeter, tier_errors
from .meshes import Layout
from .quadtree import LEAF_CELLS
from .roaming import fixed_and_roaming
from .survey import Batch, Survey, reduce_cells, reduce_samples

SMALLEST_STORED = 16
ERROR_UNIT = 1e-3  # metres


@dataclass(frozen=True, eq=False)
class NodeTable:
    """One chunk's nodes of 16 cells and more, and what the smaller ones are derived with."""

    #: (3, nodes) in level order from the whole chunk down: the least and greatest height in steps,
    #: and the error in `ERROR_UNIT`s.
    stored: Ints
    #: The error of a leaf, in `ERROR_UNIT`s.
    leaf_error: int
    #: What the warp adds to the flat error of a node of 8 cells, in `ERROR_UNIT`s.
    added_error: int


@dataclass(frozen=True, eq=False)
class NodeLevel:
    """(rows, columns) of the nodes of one size in a chunk, in metres."""

    lowest: Floats
    highest: Floats
    #: A bound on the warped distance between a node's patch, or any finer one, and the terrain.
    errors: Floats


def stored_sizes(chunk_cells: int) -> list[int]:
    """Cells along the stored nodes, largest first."""
    sizes = (chunk_cells >> level for level in range(chunk_cells.bit_length()))
    return [size for size in sizes if size >= SMALLEST_STORED]


def _patch_tier(size: int) -> int:
    return 2 * (size // LEAF_CELLS).bit_length() - 3


def _per_node(tables: Hierarchy, errors: Floats, size: int, chunk_cells: int) -> Floats:
    """(rows, columns, chunk): the worst of `errors` among each node's patch triangles."""
    tier = _patch_tier(size)
    row, column = np.divmod(tables.tiers[tier].middle, chunk_cells + 1)
    count = chunk_cells // size
    by_node = np.argsort((row // size * count + column // size).astype(np.uint16), kind="stable")
    return errors[tables.span(tier)].take(by_node, axis=0).reshape(count, count, 32, -1).max(axis=2)


def _flat_errors(steps: Ints, size: int) -> Floats:
    """(rows, columns, chunk) errors in steps of the nodes of 8 cells, from (chunk, row, column)."""
    tables = hierarchy(size)
    channel = steps.transpose(1, 2, 0).astype(np.float64, "C").reshape(1, -1, len(steps))
    errors = tier_errors(tables, channel, np.zeros((1, len(steps))), np.inf, 2)
    return _per_node(tables, errors, 8, size)


def measure_nodes(
    terrain: Heightfield,
    stack: WarpStack,
    layout: Layout,
    threads: int = 0,
    following: Following | None = None,
) -> dict[tuple[int, int], NodeTable]:
    """The table of every chunk, by its index."""
    survey, cells = Survey(terrain, layout, threads), layout.chunk_cells
    meter, tables = (
        ErrorMeter(survey, *fixed_and_roaming(survey, stack, following)),
        hierarchy(cells),
    )

    def units(metres: Floats) -> Ints:
        return np.ceil(np.minimum(metres / ERROR_UNIT, 2**30)).astype(np.int32)

    def measure(batch: Batch) -> list[NodeTable]:
        count, steps = len(batch.columns), survey.samples_of(survey.steps, batch)
        found = meter.triangle_errors(batch, np.inf, max(_patch_tier(cells) + 1, 0))
        leaf = found.half_cells.max(axis=0)
        added, stored = leaf, [np.empty((3, 0, count), np.int32)]
        if cells > LEAF_CELLS:
            errors = _per_node(tables, found.tiers, 8, cells)
            flat = _flat_errors(steps, cells) * layout.height_step
            added = np.maximum((errors - flat).max(axis=(0, 1)), leaf)
            errors = flat + units(added) * ERROR_UNIT
            strip = survey.steps[batch.row * cells :][: cells + 1, batch.columns.start * cells :]
            low, high = (
                reduce_samples(strip[:, : count * cells + 1], 8, pick)
                .reshape(cells // 8, count, -1)
                .swapaxes(1, 2)
                for pick in (np.minimum, np.maximum)
            )
            for size in reversed(stored_sizes(cells)):
                low, high = reduce_cells(low, 2, np.minimum), reduce_cells(high, 2, np.maximum)
                errors = reduce_cells(errors, 2, np.maximum)
                errors = np.maximum(errors, _per_node(tables, found.tiers, size, cells))
                stored.insert(0, np.stack([low, high, units(errors)]).reshape(3, -1, count))
        table = np.concatenate(stored, axis=1)
        extras = zip(units(leaf).tolist(), units(added).tolist(), strict=True)
        return [NodeTable(table[..., chunk], *extra) for chunk, extra in enumerate(extras)]

    measured = zip(meter.batches, map_threads(measure, meter.batches, threads), strict=True)
    return {
        (column, batch.row): table
        for batch, batch_tables in measured
        for column, table in zip(batch.columns, batch_tables, strict=True)
    }


def node_levels(table: NodeTable, steps: Ints, layout: Layout) -> dict[int, NodeLevel]:
    """Every level of a chunk's nodes by their cells, with the small ones derived from `steps`."""
    cells, step = layout.chunk_cells, layout.height_step
    levels, first = {}, 0
    for size in stored_sizes(cells):
        count = cells // size
        low, high, errors = table.stored[:, first : first + count**2].reshape(3, count, count)
        levels[size] = NodeLevel(low * step, high * step, errors * ERROR_UNIT)
        first += count**2
    whole = np.pad(steps, [(0, cells + 1 - length) for length in steps.shape], "edge")
    for size in (8, LEAF_CELLS)[cells == LEAF_CELLS :]:
        low, high = (reduce_samples(whole, size, pick) * step for pick in (np.minimum, np.maximum))
        if size == LEAF_CELLS:
            errors = np.full(low.shape, table.leaf_error * ERROR_UNIT)
        else:
            errors = (
                _flat_errors(whole[None], cells)[..., 0] * step + table.added_error * ERROR_UNIT
            )
        levels[size] = NodeLevel(low, high, errors)
    return levels
