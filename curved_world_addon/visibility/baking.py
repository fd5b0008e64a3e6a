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
from .hulls import MOST_SAG_SAMPLES, build_lattice, sag_samples, warp_boxes
from .records import pack_records
from .relief import Boxes, Relief
from .stages import Stage
from .windows import ViewCells, Window, plan_view_cells

#: Up to this many view cells, every node is tested finely.
_MOST_CELLS_TESTED_FINELY = 2048
_BATCH = 32  # view cells at a time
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
    records = np.zeros((*shape, view.record_bytes), np.uint8)
    hidden_boxes = np.zeros((*shape, -(-len(is_bounded) // 8)), np.uint8)
    plan = _Plan(relief, stack, layout, settings, view)
    windows = plan.windows()
    if not (windows and baked.any()):
        return BakedPvs(view, stack, records, hidden_boxes, baked)
    finer = dict(zip(windows, [None, *windows], strict=False))
    stages = map_threads(
        lambda window: plan.stage(window, finer[window]),
        windows,
        settings.threads,
        part_of(progress, 0, 0.05),
    )
    eyes = plan.eyes(stages[0])

    def bake(numbers: Ints) -> None:
        rows, columns = np.divmod(numbers, shape[1])
        cells = np.stack([columns, rows], axis=1)
        horizon, swept = Horizon(eyes.take(numbers), stages), []
        for stage, window in zip(stages, windows, strict=True):
            middles = window.middles(cells) * plan.fineness(window)
            swept.append(horizon.sweep(stage, middles, plan.limits(stage, cells, middles)))
        records[rows, columns] = pack_records(view, cells, swept)
        if is_bounded.any():
            parts = np.array_split(box_posts, -(-len(is_bounded) // _BOXES), axis=1)
            hidden = np.concatenate([horizon.hides(part) for part in parts], axis=1) & is_bounded
            hidden_boxes[rows, columns] = np.packbits(hidden, axis=1, bitorder="little")

    numbers = np.flatnonzero(baked)
    batches = np.split(numbers, range(_BATCH, len(numbers), _BATCH))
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

    @property
    def aside(self) -> Floats:
        """The camera's reach, in columns and in rows."""
        return self.settings.camera_reach / np.array(self.layout.grid.spacing)

    @property
    def near(self) -> int:
        """Cells from a view cell's middle within which the ground must be upright."""
        node = self.view.windows[-1].node_cells
        return max(2 * node, 3 * self.view.size // 2) + node // 2 + math.ceil(2 * self.aside.max())

    def fineness(self, window: Window) -> int:
        """Quads along the side of a node. Two find a quarter more than one, in thrice the time."""
        if math.prod(self.view.counts) <= _MOST_CELLS_TESTED_FINELY:
            return 2
        # Nearer, the view cell's own width matters more. Farther, there are few nodes.
        is_between = 2 * window.node_cells >= self.view.size and window in self.view.windows[-5:]
        return 2 if is_between else 1

    def windows(self) -> list[Window]:
        """From the finest, until one holds the whole map or its quads outgrow the warp's detail."""
        found = []
        for window in reversed(self.view.windows):
            step = window.node_cells // self.fineness(window)
            if sag_samples(self.layout.grid, self.stack, step) > MOST_SAG_SAMPLES:
                break
            found.append(window)
            if window.spans.all():
                break
        return found

    def stage(self, window: Window, finer: Window | None) -> Stage:
        fineness = self.fineness(window)
        step, outer = window.node_cells // fineness, window.radius * fineness
        # The last view cell's middle may lie half a view cell past the map.
        margin = outer + math.ceil(self.view.size / step) + fineness
        lattice = build_lattice(self.relief, self.stack, step, margin)
        # The middles of two windows are up to one of the finer nodes apart.
        inner = (finer.radius - 1) * fineness // 2 if finer else 0
        near = (self.near - window.node_cells // 2) // step

        tolerance, coarsest = self.layout.tolerances[0], max(self.layout.tolerances)
        lods = zip(self.layout.tolerances[1:], self.layout.distances[1:], strict=True)
        growth = max((bound / max(distance, 1e-9) for bound, distance in lods), default=0.0)
        # Either bound is safe. Take the one that is tighter in the middle of the stage.
        if growth * 0.75 * outer * step * min(self.layout.grid.spacing) > coarsest:
            tolerance, growth = coarsest, 0.0
        return Stage(lattice, inner, outer, fineness, near, tolerance, growth)

    def eyes(self, finest: Stage) -> Eyes:
        step, reach = min(finest.lattice.step, self.view.size), self.settings.camera_reach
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
