"""A spot check of a PVS, which shares no reasoning with the bake.

It walks sight lines from random eyes to the nodes that they are said not to see, unwarping as it
goes. A line is reported only if every step of it clears the highest corner of the cells that it
crosses, so a report is certain, while a node that is barely visible may be missed.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..terrain.heightfield import Heightfield
from ..terrain.meshes import ChunkMeshes, Layout
from ..warp.stack import WarpStack
from .pvs import Pvs

_EYES = 256
_LINES_AN_EYE = 256
_MOST_REPORTS = 5
_MOST_STEPS = 4_000_000  # of all the lines that are walked in full


@dataclass(frozen=True)
class _Lines:
    """From logic `eyes` to `targets` (n, 3), whose nodes have grid `bounds` (n, 2, 2)."""

    eyes: Floats
    targets: Floats
    bounds: Floats

    def __getitem__(self, chosen: Bools | Ints) -> _Lines:
        return _Lines(self.eyes[chosen], self.targets[chosen], self.bounds[chosen])

    def walk(self, stack: WarpStack, shares: Floats) -> tuple[Floats, Floats]:
        """The logic and warped points (n, shares, 3) at `shares` of the way along each."""
        ends = np.stack([self.eyes, self.targets])[:, :, None]
        near, warped = (a + (b - a) * shares[:, None] for a, b in (ends, stack.warp(ends)))
        return stack.unwarp(warped, near), warped


def find_wrong_culls(
    pvs: Pvs,
    terrain: Heightfield,
    stack: WarpStack,
    layout: Layout,
    chunks: Sequence[ChunkMeshes],
    seed: int = 0,
) -> list[str]:
    """A sentence for each of the first few places where the PVS culls ground that is in sight."""
    rng = np.random.default_rng(seed)
    found = [_culled(pvs, terrain, eye, rng) for eye in _eyes(pvs, terrain, layout, chunks, rng)]
    if not found:
        return []
    lines = _Lines(*(np.concatenate(part) for part in zip(*found, strict=True)))

    # Most lines are plainly under the ground somewhere. Halving the steps finds that soonest.
    for steps in (2, 4, 8, 16, 32, 64):
        points, _ = lines.walk(stack, np.arange(1, steps, 2) / steps)
        cells = terrain.grid.to_cells(points[..., :2])
        is_under = points[..., 2] < terrain.surface(_onto_map(terrain, cells))
        lines = lines[~(is_under & ~_over_node(lines, cells)).any(axis=1)]

    reports: list[str] = []
    budget = _MOST_STEPS
    for number in rng.permutation(len(lines.eyes)):
        line = lines[np.array([number])]
        reach = terrain.grid.to_cells(line.targets[:, :2]) - terrain.grid.to_cells(line.eyes[:, :2])
        steps = 64 + 3 * int(np.abs(reach).sum())
        if _is_clear(line, terrain, stack, steps, layout.tolerances[0]):
            eye, target = (", ".join(f"{v:.2f}" for v in p[0]) for p in (line.eyes, line.targets))
            reports.append(f"The PVS culls the ground at ({target}), in sight of ({eye}).")
        budget -= steps + 2000
        if len(reports) == _MOST_REPORTS or budget < 0:
            break
    return reports


def _eyes(
    pvs: Pvs,
    terrain: Heightfield,
    layout: Layout,
    chunks: Sequence[ChunkMeshes],
    rng: np.random.Generator,
) -> Floats:
    """Eyes as high as the PVS allows, spread evenly over the chunks."""
    indices = [chunks[number].index for number in np.resize(rng.permutation(len(chunks)), _EYES)]
    within = rng.random((_EYES, 2)) * [layout.chunk_extent(index) for index in indices]
    cells = np.multiply(indices, layout.chunk_cells) + within
    height = pvs.view.eye_height - pvs.view.eye_depth
    eyes = terrain.grid.points(cells, terrain.surface(cells) + height)
    return eyes[[pvs.view_cell_at(eye) is not None for eye in eyes]]


def _culled(
    pvs: Pvs, terrain: Heightfield, eye: Floats, rng: np.random.Generator
) -> tuple[Floats, Floats, Floats]:
    """The parts of `_Lines` to some of the nodes that are hidden from an eye."""
    view_cell, size = pvs.view_cell_at(eye), np.array(terrain.grid.cells)
    assert view_cell is not None
    boxes = []
    for window, hidden in pvs.hidden_nodes(view_cell):
        nodes = np.argwhere(hidden)[:, ::-1] + window.starts(view_cell)
        nodes = np.where(terrain.wraps, nodes % window.counts, nodes)
        boxes.append(np.clip((nodes[:, None] + [[0], [1]]) * window.node_cells, 0, size))
    bounds = np.concatenate(boxes).astype(np.float64)
    bounds = bounds[rng.permutation(len(bounds))[:_LINES_AN_EYE]]
    cells = bounds[:, 0] + (bounds[:, 1] - bounds[:, 0]) * rng.uniform(0.2, 0.8, (len(bounds), 2))
    heights = terrain.height_at(terrain.grid.to_logic(cells))
    # Round a loop, go the short way.
    laps = np.rint((terrain.grid.to_cells(eye[:2]) - cells) / size) * terrain.wraps * size
    targets, has_ground = terrain.grid.points(cells + laps, heights), np.isfinite(heights)
    eyes = np.broadcast_to(eye, targets.shape)
    return eyes[has_ground], targets[has_ground], (bounds + laps[:, None])[has_ground]


def _onto_map(terrain: Heightfield, cells: Floats) -> Floats:
    size = terrain.grid.cells
    return np.where(terrain.wraps, cells % size, np.clip(cells, 0, size))


def _over_node(lines: _Lines, cells: Floats) -> Bools:
    return ((cells >= lines.bounds[:, :1]) & (cells <= lines.bounds[:, 1:])).all(axis=-1)


def _is_clear(
    line: _Lines, terrain: Heightfield, stack: WarpStack, steps: int, margin: float
) -> bool:
    """Whether one line surely meets no ground but its own node's, which is then in sight."""
    points, warped = line.walk(stack, np.linspace(0, 1, steps + 1))
    cells = terrain.grid.to_cells(points[..., :2])
    over_node = _over_node(line, cells)[0]
    cells, heights = cells[0], points[0, :, 2]
    is_unbroken = np.abs(np.diff(cells, axis=0)).max() < 0.9
    if not (is_unbroken and np.allclose(stack.warp(points), warped, rtol=0, atol=1e-4)):
        return False

    # A step bows by less than the second difference, and stays among the cells of its two ends.
    bow = np.abs(np.diff(heights, 2)).max()
    column, row = terrain.cell_of(_onto_map(terrain, cells))
    ceiling = np.full(steps, -np.inf)
    for columns in (column[:-1], column[1:]):
        for rows in (row[:-1], row[1:]):
            for east, north in np.ndindex(2, 2):
                ceiling = np.maximum(ceiling, terrain.heights[rows + north, columns + east])
    clears = np.minimum(heights[:-1], heights[1:]) > ceiling + bow + margin
    return bool((clears | (over_node[:-1] & over_node[1:])).all())
