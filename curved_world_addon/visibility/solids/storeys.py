"""The heights at which each view cell has eyes, on a terrain with floors over each other."""

from dataclasses import replace

import numpy as np

from ...arrays import Floats
from ...terrain.freeform.indexing import run_starts, runs
from ..windows import ViewCells
from .columns import Ranges, per_key
from .footing import Site

MOST_STOREYS = 4


def _spread(ranges: Ranges, view: ViewCells, axis: int, reach: float, others: int) -> Ranges:
    """From keys that count `others` by cells along `axis`, to view cells along it by `others`."""
    other, line = np.divmod(ranges.keys, view.cells[axis])
    count, cells, wraps = view.counts[axis], view.cells[axis], view.wraps[axis]
    reach = min(reach, cells) + (-cells % view.size if wraps and reach else 0)
    first, last = np.floor((line - reach) / view.size), np.ceil((line + 1 + reach) / view.size)
    if not wraps:
        first, last = first.clip(0), last.clip(None, count)
    rows, place = runs((last - first).astype(np.int64))
    lines = (first.astype(np.int64)[rows] + place) % count
    return replace(ranges[rows], keys=lines * others + other[rows]).merged()


def find_storeys(site: Site, view: ViewCells, floors: Ranges) -> Floats:
    """(storeys, 2, rows, columns) of view cells: the lowest and the highest eye on each, from the
    top down, or NaN. `floors` are by terrain cell. The last storey takes all that are left."""
    slack, (columns, rows) = site.layout.tolerances[0] + view.eye_depth, view.counts
    reach = site.settings.camera_reach / np.array(site.layout.grid.spacing)
    eyes = Ranges(floors.keys, floors.low - slack, floors.high + slack + view.eye_height)
    eyes = _spread(_spread(eyes, view, 0, reach[0], view.cells[1]), view, 1, reach[1], columns)

    falling = eyes[np.arange(len(eyes.keys))[::-1]]
    places = runs(np.diff(np.flatnonzero(run_starts(falling.keys)), append=len(falling.keys)))[1]
    storeys = np.minimum(places, MOST_STOREYS - 1)
    keys, count = storeys * rows * columns + falling.keys, storeys.max(initial=0) + 1
    ends = np.stack(
        [
            per_key(reduce, count * rows * columns, keys, heights).reshape(count, rows, columns)
            for reduce, heights in ((np.minimum, falling.low), (np.maximum, falling.high))
        ],
        axis=1,
    )
    return np.where(np.isfinite(ends), ends, np.nan)
