"""Bakes a zone's potentially visible sets. `horizon` says why no visible node is ever culled."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Bools, Ints
from ..parallel import Progress, map_threads, no_progress, part_of
from ..settings import Settings
from ..terrain.heightfield import Heightfield
from ..terrain.meshes import ChunkMeshes, Layout
from ..warp.stack import WarpStack
from .eyes import Eyes, place_eyes
from .horizon import Horizon, Stage
from .hulls import bound_heights, build_lattice, sag_samples
from .windows import ViewCells, Window, plan_view_cells

#: Quads along the side of a node. A node is hidden when all of its quads are.
_FINENESS = 1
_BATCH = 64  # view cells at a time


@dataclass(frozen=True, eq=False)
class BakedPvs:
    view: ViewCells
    stack: WarpStack
    #: (rows, columns, bytes): each view cell's windows in turn, with a set bit for a hidden node.
    records: Ints


def bake_pvs(
    terrain: Heightfield,
    stack: WarpStack,
    layout: Layout,
    chunks: Sequence[ChunkMeshes],
    settings: Settings,
    progress: Progress = no_progress,
) -> BakedPvs:
    """The sets, which hold for any `chunks` that keep the layout's tolerances and distances."""
    view = plan_view_cells(terrain, settings, layout.height_step)
    windows = _windows_to_sweep(terrain, stack, view)
    stages = map_threads(
        lambda number: _stage(terrain, stack, layout, windows, number),
        range(len(windows)),
        settings.threads,
        part_of(progress, 0, 0.1),
    )
    eyes = _eyes(terrain, stack, view, stages[0]) if stages else None
    columns, rows = view.counts

    def bake(start: int) -> Ints:
        numbers = np.arange(start, min(start + _BATCH, columns * rows))
        cells = np.stack([numbers % columns, numbers // columns], axis=1)
        return _records(
            view, cells, _sweep(eyes.take(numbers), stages, windows, cells) if eyes else []
        )

    batches = range(0, columns * rows, _BATCH)
    records = map_threads(bake, batches, settings.threads, part_of(progress, 0.1, 1))
    return BakedPvs(view, stack, np.concatenate(records).reshape(rows, columns, -1))


def _windows_to_sweep(terrain: Heightfield, stack: WarpStack, view: ViewCells) -> list[Window]:
    """From the finest, until one holds the whole map or its quads outgrow the warp's detail."""
    windows = []
    for window in reversed(view.windows):
        if sag_samples(terrain.grid, stack, window.node_cells // _FINENESS) is None:
            break
        windows.append(window)
        spans = (
            count / (1 + wraps) for count, wraps in zip(window.counts, view.wraps, strict=True)
        )
        if max(spans) <= window.radius:
            break
    return windows


def _stage(
    terrain: Heightfield, stack: WarpStack, layout: Layout, windows: list[Window], number: int
) -> Stage:
    window = windows[number]
    step, outer = window.node_cells // _FINENESS, window.radius * _FINENESS
    samples = sag_samples(terrain.grid, stack, step)
    assert samples
    margin = outer + 3 * _FINENESS
    lattice = build_lattice(terrain, stack, bound_heights(terrain, step), step, margin, samples)
    # The middles of two windows are up to one of the finer nodes apart.
    inner = (windows[number - 1].radius - 1) * _FINENESS // 2 if number else 0
    near = 0 if number else max(2 * _FINENESS, 3 * window.view_cell // (2 * step))

    tolerance, coarsest = layout.tolerances[0], max(layout.tolerances)
    lods = zip(layout.tolerances[1:], layout.distances[1:], strict=True)
    growth = max((bound / max(distance, 1e-9) for bound, distance in lods), default=0.0)
    if growth * 0.75 * outer * step * min(terrain.grid.spacing) > coarsest:
        tolerance, growth = coarsest, 0.0
    return Stage(lattice, inner, outer, near, tolerance, growth)


def _eyes(terrain: Heightfield, stack: WarpStack, view: ViewCells, finest: Stage) -> Eyes:
    step = min(finest.lattice.step, view.size)
    samples = sag_samples(terrain.grid, stack, step)
    assert samples
    near = (finest.near + _FINENESS) * finest.lattice.step
    return place_eyes(terrain, stack, view, bound_heights(terrain, step), samples, near)


def _sweep(eyes: Eyes, stages: list[Stage], windows: list[Window], cells: Ints) -> list[Bools]:
    """For each window, the hidden nodes (cells, rows, columns) in the square round its middle."""
    horizon = Horizon(eyes, sum(stage.ring_count for stage in stages))
    return [
        _all_of_each(horizon.sweep(stage, window.middles(cells) * _FINENESS), _FINENESS)
        for stage, window in zip(stages, windows, strict=True)
    ]


def _all_of_each(marks: Bools, side: int) -> Bools:
    """Whether all is marked in each `side` × `side` block of (n, rows, columns)."""
    rows = np.logical_and.reduce([marks[:, offset::side] for offset in range(side)])
    return np.logical_and.reduce([rows[:, :, offset::side] for offset in range(side)])


def _pick(marks: Bools, columns: Ints, rows: Ints) -> Bools:
    """From (n, rows, columns), each one's own `columns` and `rows`. Outside, nothing is marked."""
    for picks in (rows, columns):
        count, lines, length = marks.shape
        source = np.zeros((count, lines + 1, length), bool)
        source[:, :-1] = marks
        index = np.where((picks >= 0) & (picks < lines), picks, lines)
        index += np.arange(count)[:, None] * (lines + 1)
        marks = source.reshape(-1, length).take(index, axis=0).swapaxes(1, 2)
    return marks


def _places(window: Window, axis: int, nodes: Ints, starts: Ints) -> Ints:
    """Where nodes come along one axis of a square that begins at `starts`."""
    at = nodes - starts[:, axis, None]
    return at % window.counts[axis] if window.wraps[axis] else at


def _records(view: ViewCells, cells: Ints, swept: list[Bools]) -> Ints:
    """The records (cells, bytes). A node is also hidden when all of its children are."""
    parts: list[Bools] = []
    finer: tuple[Window, Bools] | None = None
    for number, window in enumerate(reversed(view.windows)):
        starts = window.starts(cells)
        nodes = [starts[:, axis, None] + np.arange(window.shape[axis]) for axis in range(2)]
        nodes = [
            n % c if w else n for n, c, w in zip(nodes, window.counts, view.wraps, strict=True)
        ]
        hidden = np.zeros((len(cells), *window.shape[::-1]), bool)
        if number < len(swept):
            corner = window.middles(cells) - window.radius
            hidden |= _pick(
                swept[number], *(_places(window, a, nodes[a], corner) for a in range(2))
            )
        if finer:
            child, marks = finer
            picks = []
            for axis in range(2):
                both = (
                    np.repeat(nodes[axis] * 2, 2, axis=1) + np.arange(2 * nodes[axis].shape[1]) % 2
                )
                both = np.minimum(both, child.counts[axis] - 1)
                picks.append(_places(child, axis, both, child.starts(cells)))
            hidden |= _all_of_each(_pick(marks, *picks), 2)
        on_map = [(n >= 0) & (n < c) for n, c in zip(nodes, window.counts, strict=True)]
        hidden &= on_map[0][:, None, :] & on_map[1][:, :, None]
        finer = window, hidden
        parts.append(hidden.reshape(len(cells), -1))
    return np.packbits(np.concatenate(parts[::-1], axis=1), axis=1, bitorder="little")
