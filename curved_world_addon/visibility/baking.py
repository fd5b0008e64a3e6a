"""Bakes a zone's potentially visible sets. `horizon` says why no visible node is ever culled."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from ..arrays import Ints
from ..parallel import Progress, map_threads, no_progress, part_of
from ..settings import Settings
from ..terrain.heightfield import Heightfield
from ..terrain.meshes import Layout
from ..warp.stack import WarpStack
from .eyes import Eyes, place_eyes
from .horizon import Horizon
from .hulls import MOST_SAG_SAMPLES, bound_heights, build_lattice, sag_samples
from .records import pack_records
from .stages import Stage
from .windows import ViewCells, Window, plan_view_cells

#: Up to this many view cells, every node is tested finely.
_MOST_CELLS_TESTED_FINELY = 2048
_BATCH = 128  # view cells at a time, at one quad a node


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
    settings: Settings,
    progress: Progress = no_progress,
) -> BakedPvs:
    """The sets, which hold for any meshes that keep the layout's tolerances and distances."""
    view = plan_view_cells(terrain, stack, settings, layout.height_step)
    columns, rows = view.counts
    plan = _Plan(terrain, stack, layout, view)
    windows = plan.windows()
    if not windows:
        return BakedPvs(view, stack, np.zeros((rows, columns, view.record_bytes), np.uint8))
    finer = dict(zip(windows, [None, *windows], strict=False))
    stages = map_threads(
        lambda window: plan.stage(window, finer[window]),
        windows,
        settings.threads,
        part_of(progress, 0, 0.05),
    )
    eyes, batch = plan.eyes(stages[0]), _BATCH // max(map(plan.fineness, windows))

    def bake(start: int) -> Ints:
        numbers = np.arange(start, min(start + batch, columns * rows))
        cells = np.stack([numbers % columns, numbers // columns], axis=1)
        horizon = Horizon(eyes.take(numbers), stages)
        swept = [
            horizon.sweep(stage, window.middles(cells) * plan.fineness(window))
            for stage, window in zip(stages, windows, strict=True)
        ]
        return pack_records(view, cells, swept)

    batches = range(0, columns * rows, batch)
    records = map_threads(bake, batches, settings.threads, part_of(progress, 0.05, 1))
    return BakedPvs(view, stack, np.concatenate(records).reshape(rows, columns, -1))


@dataclass(frozen=True, eq=False)
class _Plan:
    terrain: Heightfield
    stack: WarpStack
    layout: Layout
    view: ViewCells

    def fineness(self, window: Window) -> int:
        """Quads along the side of a node. Two find a fifth more than one, in thrice the time."""
        if math.prod(self.view.counts) <= _MOST_CELLS_TESTED_FINELY:
            return 2
        # Ground that rises is only just hidden, and mostly in the middle distance.
        rises = any(min(k.radii) < 0 and not k.is_local for k in self.stack.kernels)
        return 2 if rises and window in self.view.windows[-3:-1] else 1

    def windows(self) -> list[Window]:
        """From the finest, until one holds the whole map or its quads outgrow the warp's detail."""
        found = []
        for window in reversed(self.view.windows):
            step = window.node_cells // self.fineness(window)
            if sag_samples(self.terrain.grid, self.stack, step) > MOST_SAG_SAMPLES:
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
        lattice = build_lattice(self.terrain, self.stack, step, margin)
        # The middles of two windows are up to one of the finer nodes apart.
        inner = (finer.radius - 1) * fineness // 2 if finer else 0
        near = 0 if finer else max(2 * fineness, 3 * self.view.size // (2 * step))

        tolerance, coarsest = self.layout.tolerances[0], max(self.layout.tolerances)
        lods = zip(self.layout.tolerances[1:], self.layout.distances[1:], strict=True)
        growth = max((bound / max(distance, 1e-9) for bound, distance in lods), default=0.0)
        # Either bound is safe. Take the one that is tighter in the middle of the stage.
        if growth * 0.75 * outer * step * min(self.terrain.grid.spacing) > coarsest:
            tolerance, growth = coarsest, 0.0
        return Stage(lattice, inner, outer, near, tolerance, growth)

    def eyes(self, finest: Stage) -> Eyes:
        slab = bound_heights(self.terrain, min(finest.lattice.step, self.view.size))
        near = finest.near * finest.lattice.step + self.view.windows[-1].node_cells
        return place_eyes(self.terrain, self.stack, self.view, slab, near)
