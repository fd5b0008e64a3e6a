"""From the hidden quads and boxes round each view cell to its records of bits."""

from functools import reduce

import numpy as np

from ..arrays import Bools, Ints
from .windows import PartWindows, ViewCells, Window, split_bits


def pack_records(view: ViewCells, cells: Ints, swept: list[Bools]) -> Ints:
    """The records (cells, bytes) of view `cells` (n, 2).

    `swept` has the hidden nodes (cells, rows, columns) round the middle of each of the finest
    windows. A node is also hidden when all of its children are.
    """
    parts: list[Bools] = []
    child = None
    for number, window in enumerate(reversed(view.windows)):
        nodes = window.nodes(cells)
        hidden = np.zeros((len(cells), *window.shape[::-1]), bool)
        if number < len(swept):
            corners = window.middles(cells) - window.radius
            hidden |= _all_at(swept[number], window, corners, [[at] for at in nodes])
        if child:
            halves = [
                [np.minimum(2 * at + half, count - 1) for half in range(2)]
                for at, count in zip(nodes, child.counts, strict=True)
            ]
            hidden |= _all_at(parts[-1], child, child.starts(cells), halves)
        on_map = [(at >= 0) & (at < count) for at, count in zip(nodes, window.counts, strict=True)]
        parts.append(hidden & on_map[0][:, None, :] & on_map[1][:, :, None])
        child = window
    return _packed(parts[::-1])


def pack_parts(
    parts: PartWindows, cells: Ints, nodes: Ints, boxes: list[Bools], skirts: Bools
) -> Ints:
    """The records (cells, bytes) of chunks, props and far nodes, for view `cells` (n, 2).

    `nodes` are their `pack_records`. For each of the parts' windows, `boxes` says which squares
    (cells, rows, columns) of the whole map have their boxes hidden. So does `skirts` for chunks.
    """
    corner, ground = np.zeros_like(cells), np.zeros((), bool)

    def cut(marks: Bools, window: Window) -> Bools:
        return _all_at(marks, window, corner, [[at] for at in window.nodes(cells)])

    chunks, windows = parts.chunks.nodes(cells), parts.view.windows
    for window, hidden in zip(windows, split_bits(nodes, windows), strict=True):
        if scale := window.node_cells // parts.chunk_cells:
            above: list[list[Ints]] = [[at // scale] for at in chunks]
            ground = ground | _all_at(hidden, window, window.starts(cells), above)
    found = list(map(cut, boxes, parts.windows))
    found[0] = found[0] | ground & cut(skirts, parts.chunks)
    return _packed(found)


def _packed(windows: list[Bools]) -> Ints:
    bits = np.concatenate([window.reshape(len(window), -1) for window in windows], axis=1)
    return np.packbits(bits, axis=1, bitorder="little")


def _all_at(marks: Bools, window: Window, corners: Ints, nodes: list[list[Ints]]) -> Bools:
    """Whether squares (n, rows, columns) that begin at `corners` have all the given nodes marked.

    `nodes` has a list of (n, k) columns, then one of rows. Outside its square, no node is marked.
    """
    for axis in (1, 0):
        count, lines, length = marks.shape
        source = np.zeros((count, lines + 1, length), bool)
        source[:, :-1] = marks
        picked = []
        for wanted in nodes[axis]:
            at = window.round_loop(axis, wanted - corners[:, axis, None])
            at = np.where((at >= 0) & (at < lines), at, lines)
            at = at + np.arange(count)[:, None] * (lines + 1)
            picked.append(source.reshape(-1, length).take(at, axis=0))
        marks = reduce(np.logical_and, picked).swapaxes(1, 2)
    return marks
