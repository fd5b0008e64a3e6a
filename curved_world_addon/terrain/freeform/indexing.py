"""Index arithmetic on ragged runs and on equal rows."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from ...arrays import Bools, Ints


def runs(counts: Ints) -> tuple[Ints, Ints]:
    """For runs of these lengths laid end to end: each item's run, and its place in that run."""
    run = np.repeat(np.arange(len(counts)), counts)
    return run, np.arange(len(run)) - (np.cumsum(counts) - counts)[run]


def runs_in_blocks(counts: Ints, size: int = 1 << 17) -> Iterator[tuple[Ints, Ints]]:
    """`runs(counts)`, about `size` items at a time."""
    totals = np.cumsum(counts)
    stops = np.searchsorted(totals, np.arange(size, totals.max(initial=0), size))
    for start, stop in zip([0, *stops], [*stops, len(counts)], strict=True):
        run, place = runs(counts[start:stop])
        yield run + start, place


def run_starts(values: Ints) -> Bools:
    """Which values differ from the one before."""
    starts = np.ones(len(values), bool)
    starts[1:] = values[1:] != values[:-1]
    return starts


def stable_order(keys: Ints) -> Ints:
    """`argsort` for keys from 0 to 2³², through the radix sort that NumPy has for 16 bits."""
    order = np.argsort(keys.astype(np.uint16), kind="stable")
    if keys.max(initial=0) < 1 << 16:
        return order
    return order[np.argsort((keys >> 16).astype(np.uint16)[order], kind="stable")]


def digest(*columns: Ints) -> NDArray[np.uint64]:
    """64 well-mixed bits for each row of the integer `columns`."""
    mixed = np.zeros(columns[0].shape, np.uint64)
    for column in columns:
        mixed += column.astype(np.uint64)
        mixed *= np.uint64(0x9E3779B97F4A7C15)
        mixed ^= mixed >> np.uint64(29)
    return mixed


def distinct(*columns: Ints) -> tuple[Ints, Ints]:
    """The first of each set of equal rows, in order, and each row's number among those.

    Rows that differ never get one number. Sorting by digest is what brings equal ones together.
    """
    order = np.argsort(digest(*columns))
    starts = np.zeros(len(order), bool)
    for column in columns:
        starts |= run_starts(column[order])
    leaders = np.empty(len(order), np.intp)
    leaders[order] = np.minimum.reduceat(order, np.flatnonzero(starts))[np.cumsum(starts) - 1]
    leads = leaders == np.arange(len(order))
    return np.flatnonzero(leads), (np.cumsum(leads) - 1)[leaders]


def find(keys: Ints, wanted: Ints) -> Ints:
    """Where each of `wanted` is in the sorted `keys`, or -1."""
    if not len(keys):
        return np.full(len(wanted), -1)
    at = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
    return np.where(keys[at] == wanted, at, -1)


def components(count: int, a: Ints, b: Ints) -> Ints:
    """For `count` items with links from `a` to `b`: each one's set, in the order of their first."""
    roots = np.arange(count)
    while len(a):
        np.minimum.at(roots, np.maximum(a, b), np.minimum(a, b))
        while not np.array_equal(onward := roots[roots], roots):
            roots = onward
        a, b = roots[a], roots[b]
        apart = np.flatnonzero(a != b)
        a, b = a[apart], b[apart]
    return (np.cumsum(roots == np.arange(count)) - 1)[roots]
