"""Bakes a zone's potentially visible sets. `horizon` says why no visible node is ever culled."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..parallel import Progress, map_threads, no_progress, part_of
from ..settings import Settings
from ..terrain.far.selection import window_chunks
from ..terrain.meshes import Layout
from ..warp.stack import WarpStack
from .eyes import Eyes, place_eyes
from .horizon import Horizon
from .hulls import MOST_SAG_SAMPLES, Lattice, build_lattice, sag_samples, warp_boxes
from .records import pack_records
from .relief import Boxes, Relief
from .stages import Stage
from .walls import find_walls
from .windows import ViewCells, Window, plan_view_cells

_SPLITS = 2  # times that a node which is nearly hidden is quartered
_MOST_QUADS = 1 << 18  # in a lattice that serves only for that
_TILE = 8  # view cells along the side of a batch
_BOXES = 1024  # at a time


@dataclass(frozen=True, eq=False)
class BakedPvs:
    view: ViewCells
    stack: WarpStack
    #: (rows, columns, bytes): each view cell's windows in turn, with a set bit for a hidden node.
    records: Ints
    #: (rows, columns, bytes): a set bit for each hidden box, from each byte's lowest.
    hidden_boxes: Ints
    #: (rows, columns): the view cells that were baked. The others hide nothing.
    baked: Bools


def bake_pvs(
    relief: Relief,
    stack: WarpStack,
    layout: Layout,
    settings: Settings,
    progress: Progress = no_progress,
    boxes: Boxes | None = None,
) -> BakedPvs:
    """The sets, which hold for any meshes that keep the layout's tolerances and distances.

    If the settings have a far field, only ground inside the near window occludes.
    """
    view = plan_view_cells(relief.solid, stack, settings, layout.height_step)
    shape = view.counts[::-1]
    baked = np.ones(shape, bool) if relief.baked is None else relief.baked
    if relief.eyes is not None:
        baked = baked & np.isfinite(relief.eyes).all(axis=0)
    box_posts, is_bounded = _box_posts(stack, boxes)
    walls, is_inside = find_walls(layout.grid, stack, view, boxes)
    is_bounded &= is_inside
    records = np.zeros((*shape, view.record_bytes), np.uint8)
    hidden_boxes = np.zeros((*shape, -(-len(is_bounded) // 8)), np.uint8)
    plan = _Plan(relief, stack, layout, settings, view, walls)
    windows = plan.windows()
    if not (windows and baked.any()):
        return BakedPvs(view, stack, records, hidden_boxes, baked)
    lattices = map_threads(plan.lattice, plan.steps(), settings.threads, part_of(progress, 0, 0.05))
    finer = [None, *windows]
    stages = [plan.stage(*pair, lattices) for pair in zip(windows, finer, strict=False)]
    eyes = plan.eyes(stages[0])

    def bake(numbers: Ints) -> None:
        rows, columns = np.divmod(numbers, shape[1])
        cells = np.stack([columns, rows], axis=1)
        horizon, swept = Horizon(eyes.take(numbers), stages), []
        for stage, window in zip(stages, windows, strict=True):
            middles = window.middles(cells)
            swept.append(horizon.sweep(stage, middles, plan.limits(stage, cells, middles)))
        records[rows, columns] = pack_records(view, cells, swept)
        if is_bounded.any():
            parts = np.array_split(box_posts, -(-len(is_bounded) // _BOXES), axis=1)
            hidden = np.concatenate([horizon.hides(part) for part in parts], axis=1) & is_bounded
            hidden_boxes[rows, columns] = np.packbits(hidden, axis=1, bitorder="little")

    numbers = np.flatnonzero(baked)
    # Neighbours need the same rings.
    numbers = numbers[np.lexsort((numbers % shape[1], numbers // shape[1] // _TILE))]
    batches = np.split(numbers, range(_TILE**2, len(numbers), _TILE**2))
    map_threads(bake, batches, settings.threads, part_of(progress, 0.05, 1))
    return BakedPvs(view, stack, records, hidden_boxes, baked)


def _box_posts(stack: WarpStack, boxes: Boxes | None) -> tuple[Floats, Bools]:
    """Four posts (7, n, 4) round each box, and whether they do hold it."""
    if boxes is None:
        return np.zeros((7, 0, 4), np.float32), np.zeros(0, bool)
    is_finite = np.isfinite(boxes.bounds).all(axis=(1, 2))
    bounds = np.where(is_finite[:, None, None], boxes.bounds, 0)
    picks = np.moveaxis(np.indices((2, 2, 2))[::-1], 0, -1)
    corners = bounds[:, picks, np.arange(3)]
    posts = np.empty((7, len(bounds), 4), np.float32)
    for chosen, warp in ((boxes.is_warped, WarpStack()), (~boxes.is_warped, stack)):
        if chosen.any():
            posts[:, chosen] = warp_boxes(warp, corners[chosen])
    posts[6] += boxes.margins[:, None]
    is_bounded = is_finite & np.isfinite(posts).all(axis=(0, 2))
    posts[:, ~is_bounded] = 0
    return posts, is_bounded


@dataclass(frozen=True, eq=False)
class _Plan:
    relief: Relief
    stack: WarpStack
    layout: Layout
    settings: Settings
    view: ViewCells
    walls: Bools

    @property
    def aside(self) -> Floats:
        """The camera's reach, in columns and in rows."""
        return self.settings.camera_reach / np.array(self.layout.grid.spacing)

    @property
    def near(self) -> int:
        """Cells from a view cell's middle within which the ground must be upright."""
        node = self.view.windows[-1].node_cells
        return max(2 * node, 3 * self.view.size // 2) + node // 2 + math.ceil(2 * self.aside.max())

    def windows(self) -> list[Window]:
        """From the finest, until one holds the whole map or its quads outgrow the warp's detail."""
        found = []
        for window in reversed(self.view.windows):
            if sag_samples(self.layout.grid, self.stack, window.node_cells) > MOST_SAG_SAMPLES:
                break
            found.append(window)
            if window.spans.all():
                break
        return found

    def steps(self) -> list[int]:
        """Those of the lattices, from the finest."""
        steps = [window.node_cells for window in self.windows()]
        steps.insert(0, steps[0] // 2)
        if steps[0] > 1 and math.prod(self.view.cells) <= _MOST_QUADS * (steps[0] // 2) ** 2:
            steps.insert(0, steps[0] // 2)
        return steps

    def lattice(self, step: int) -> Lattice:
        # For the next window's rings. The last view cell's middle may lie past the map.
        margin = 2 * self.view.window(0, 2 * step).radius + math.ceil(self.view.size / step) + 4
        return build_lattice(self.relief, self.stack, step, margin, self.walls)

    def stage(self, window: Window, finer: Window | None, lattices: list[Lattice]) -> Stage:
        step, outer = window.node_cells, window.radius
        lattice, *splits = (each for each in reversed(lattices) if each.step <= step)
        # The middles of two windows are up to one of the finer nodes apart.
        inner = (finer.radius - 1) // 2 if finer else 0
        near = (self.near - window.node_cells // 2) // step

        tolerance, coarsest = self.layout.tolerances[0], max(self.layout.tolerances)
        lods = zip(self.layout.tolerances[1:], self.layout.distances[1:], strict=True)
        growth = max((bound / max(distance, 1e-9) for bound, distance in lods), default=0.0)
        # Either bound is safe. Take the one that is tighter in the middle of the stage.
        if growth * 0.75 * outer * step * min(self.layout.grid.spacing) > coarsest:
            tolerance, growth = coarsest, 0.0
        return Stage(lattice, splits[:_SPLITS], inner, outer, near, tolerance, growth)

    def eyes(self, finest: Stage) -> Eyes:
        step, reach = min(finest.finer[-1].step * 2, self.view.size), self.settings.camera_reach
        return place_eyes(self.relief, self.stack, self.view, reach, step, self.near)

    def limits(self, stage: Stage, cells: Ints, middles: Ints) -> Floats:
        """How many quads round `middles` are in the near window of each eye of view `cells`."""
        if not self.settings.far_triangles:
            return np.full(len(cells), np.inf)
        view, chunk, step = self.view, self.layout.chunk_cells, stage.lattice.step
        window = np.array(window_chunks(self.layout, self.settings.near_window))
        first, last = cells * view.size - self.aside, (cells + 1) * view.size + self.aside
        start = np.floor(last / chunk - window / 2 + 0.5) * chunk
        stop = (np.floor(first / chunk - window / 2 + 0.5) + window) * chunk
        start[start <= 0], stop[stop >= view.cells] = -np.inf, np.inf
        # Round a loop, the last chunk and the last quad may be short.
        clear = (window - 1) * chunk / 2 - np.negative(view.cells) % chunk - step
        clear[window >= self.layout.chunk_counts] = np.inf
        start = np.where(view.wraps, last - clear, start)
        stop = np.where(view.wraps, first + clear, stop)
        return np.minimum(middles - start / step, stop / step - middles).min(axis=1)
