"""The `.pvs` file: a record of bits for each view cell. docs/format-pvs.md gives the bytes."""

from __future__ import annotations

import json
import math
import struct
from functools import lru_cache
from itertools import product
from pathlib import Path

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..errors import FormatError
from ..parallel import map_threads
from ..terrain.quadtree import Quadtree
from ..visibility.floors import Floor
from ..visibility.pvs import Ground, Pvs
from ..visibility.sets import VisibleSets
from ..visibility.windows import PartWindows, ViewCells
from ..warp.kernels import kernel_from_json
from ..warp.stack import WarpStack
from .container import Container, damaged, decoding, deflate, write_container
from .manifest import Record
from .prop_sections import pack_json

MAGIC = b"CWPV"
_HEAD, _CELLS, _FLOOR = (b"HEAD", 0), b"CELL", b"FLOR"

_FLOOR_HEAD = struct.Struct("<dd")  # base, step
#: View cells to a section, which runs along a row.
_GROUP = 16
_MOST_STOREYS = 256


def _layout_record(parts: PartWindows) -> Record:
    """The part of the header that says where each bit is."""
    view, listed = parts.view, []
    nodes = [("nodes", window) for window in view.windows]
    for bit, windows in ((0, parts.listed), (8 * parts.record_bytes, nodes)):
        for kind, window in windows:
            sizes = {"side": window.node_cells, "count": list(window.counts)}
            places = {"radius": window.radius, "whole": window.spans.tolist()}
            listed.append({"kind": kind, **sizes, **places, "width": [*window.shape], "bit": bit})
            bit += math.prod(window.shape)
    return {
        "cells": list(view.cells),
        "wraps": list(view.wraps),
        "size": view.size,
        "view_cells": list(view.counts),
        "chunk_cells": parts.chunk_cells,
        "near_window": list(parts.near_window) if parts.near_window else None,
        "eye_height": view.eye_height,
        "eye_depth": view.eye_depth,
        "camera_reach": view.camera_reach,
        "record_bytes": parts.record_bytes + view.record_bytes,
        "windows": listed,
    }


def _read_layout(head: Record) -> PartWindows:
    (columns, rows), (wraps_x, wraps_y) = map(int, head["cells"]), map(bool, head["wraps"])
    size, chunk_cells = int(head["size"]), int(head["chunk_cells"])
    metres = (float(head[key]) for key in ("eye_height", "eye_depth", "camera_reach"))
    view = ViewCells((columns, rows), (wraps_x, wraps_y), size, *metres)
    near = head["near_window"]
    has_props = any(window["kind"] == "props" for window in head["windows"])
    parts = PartWindows(view, chunk_cells, has_props, near and (int(near[0]), int(near[1])))
    fits = all(side > 0 and side.bit_count() == 1 for side in (size, chunk_cells))
    fits = fits and size <= Quadtree(view.cells).node_cells(0)
    if not fits or any(head[key] != value for key, value in _layout_record(parts).items()):
        raise ValueError("its view cells and windows do not fit together")
    return parts


def _pack_floor(floor: Floor) -> bytes:
    planes = floor.steps.astype("<u2").reshape(-1, 1).view(np.uint8).T
    return deflate([_FLOOR_HEAD.pack(floor.base, floor.step), *map(np.ndarray.tobytes, planes)])


def write_pvs(sets: VisibleSets, threads: int = 0) -> bytes:
    columns, rows = sets.windows.view.counts
    is_baked = [storey.baked for storey in sets.storeys]
    head = _layout_record(sets.windows) | {
        # A kernel's name does not change the warp.
        "kernels": [kernel.to_json() | {"name": ""} for kernel in sets.stack.kernels],
        "follows_ground": sets.follows_ground,
        "storeys": len(sets.storeys),
        "baked_cells": int(np.sum(is_baked)),
    }
    groups = [
        (number, sets.storeys[storey], (row, slice(start, start + _GROUP)))
        for number, (storey, row, start) in enumerate(
            product(range(len(is_baked)), range(rows), range(0, columns, _GROUP))
        )
        if is_baked[storey][row, start : start + _GROUP].any()
    ]
    contents = [
        [storey.heights[at].astype("<f4").tobytes(), storey.records[at].T.tobytes()]
        for _, storey, at in groups
    ]
    keys = [(_CELLS, number) for number, *_ in groups] + [(_FLOOR, n) for n in sets.floors]
    packed = map_threads(deflate, contents, threads)
    packed += map_threads(_pack_floor, list(sets.floors.values()), threads)
    return write_container(MAGIC, {_HEAD: pack_json(head)} | dict(zip(keys, packed, strict=True)))


class _PvsFile:
    """Reads view cells and floors when they are first used, and keeps the latest."""

    def __init__(self, file: Container, parts: PartWindows, head: Record) -> None:
        self._file, self._parts = file, parts
        self.storeys, self.baked_cells = int(head["storeys"]), int(head["baked_cells"])
        if not 0 < self.storeys <= _MOST_STOREYS:
            raise ValueError(f"it has {self.storeys} storeys")
        self.stored_bytes = file.path.stat().st_size
        self._groups_a_row = math.ceil(parts.view.counts[0] / _GROUP)
        self._group = lru_cache(maxsize=64)(self._read_group)
        self._floor = lru_cache(maxsize=16)(self._read_floor)

    def heights(self, column: int, row: int, storey: int) -> Floats:
        heights: Floats = self._group(self._number(column, row, storey))[0][column % _GROUP]
        return heights

    def record(self, column: int, row: int, storey: int) -> Ints:
        record: Ints = self._group(self._number(column, row, storey))[1][column % _GROUP]
        return record

    def floor(self, column: int, row: int) -> float:
        (x, across), (y, along) = (divmod(at, self._parts.chunk_cells) for at in (column, row))
        number = y * self._parts.chunks.counts[0] + x
        has_floor = (_FLOOR, number) in self._file
        return self._floor(number).at(across, along) if has_floor else -math.inf

    def read_baked(self) -> Bools:
        columns, rows = self._parts.view.counts
        groups = map(self._read_group, range(self.storeys * rows * self._groups_a_row))
        baked = np.concatenate([heights[:, 0] <= heights[:, 1] for heights, _ in groups])
        for tag, number in self._file.stored_sizes:
            if tag == _FLOOR:
                self._read_floor(number)
        if baked.sum() != self.baked_cells:
            problem = f"it has {baked.sum():,} of its {self.baked_cells:,} view cells"
            raise damaged(self._file.path, problem)
        return np.asarray(baked.reshape(-1, rows, columns).any(axis=0))

    def _number(self, column: int, row: int, storey: int) -> int:
        return (storey * self._parts.view.counts[1] + row) * self._groups_a_row + column // _GROUP

    def _read_group(self, number: int) -> tuple[Floats, Ints]:
        view = self._parts.view
        cells = min(_GROUP, view.counts[0] - number % self._groups_a_row * _GROUP)
        size = self._parts.record_bytes + view.record_bytes
        if (_CELLS, number) not in self._file:
            return np.tile([np.inf, -np.inf], (cells, 1)), np.zeros((cells, size), np.uint8)
        data = self._file.read((_CELLS, number))
        with decoding(self._file.path):
            if len(data) != cells * (8 + size):
                raise ValueError(f"section CELL {number} does not hold {cells} view cells")
        heights = np.frombuffer(data, "<f4", 2 * cells).reshape(cells, 2)
        return heights, np.frombuffer(data, np.uint8, offset=8 * cells).reshape(-1, cells).T

    def _read_floor(self, number: int) -> Floor:
        side, data = self._parts.chunk_cells, self._file.read((_FLOOR, number))
        index = divmod(number, self._parts.chunks.counts[0])
        shape = np.subtract(self._parts.view.cells[::-1], np.multiply(index, side)).clip(0, side)
        with decoding(self._file.path):
            low, high = np.frombuffer(data, np.uint8, offset=_FLOOR_HEAD.size).reshape(2, *shape)
            base, step = _FLOOR_HEAD.unpack_from(data)
        return Floor(base, step, high.astype(np.uint16) << 8 | low)


def read_pvs(path: Path, terrain: Ground, stack: WarpStack, checksum: int | None = None) -> Pvs:
    """The PVS that was baked for `terrain` and `stack`. View cells are read when first used."""
    file = Container(path, MAGIC, checksum)
    with decoding(path):
        head = json.loads(file.read(_HEAD))
        parts, baked_for = _read_layout(head), WarpStack(map(kernel_from_json, head["kernels"]))
        store, follows_ground = _PvsFile(file, parts, head), bool(head["follows_ground"])
    view = parts.view
    if (view.cells, view.wraps, baked_for) != (terrain.grid.cells, terrain.wraps, stack):
        raise FormatError(f"{path} was baked for another terrain or warp. Build the world again.")
    return Pvs(parts, follows_ground, terrain, store)
