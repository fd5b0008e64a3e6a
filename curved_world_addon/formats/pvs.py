"""The `.pvs` file: a record of bits for each view cell. docs/format-pvs.md gives the bytes."""

from __future__ import annotations

import json
import math
import struct
from functools import lru_cache
from pathlib import Path

import numpy as np

from ..arrays import Ints
from ..errors import FormatError
from ..parallel import map_threads
from ..terrain.heightfield import Heightfield
from ..terrain.quadtree import Quadtree
from ..visibility.baking import BakedPvs
from ..visibility.pvs import Pvs
from ..visibility.windows import REACH, ViewCells
from ..warp.kernels import kernel_from_json
from ..warp.stack import WarpStack
from .container import Container, decoding, deflate, write_container

MAGIC = b"CWPV"

# columns, rows, wraps in x and in y, view cell, reach, record size, eye height, eye depth
_HEAD = struct.Struct("<7Idd")
#: View cells to a section, which runs along a row.
_GROUP = 16


def write_pvs(baked: BakedPvs, threads: int = 0) -> bytes:
    view = baked.view
    head = _HEAD.pack(
        *view.cells,
        *view.wraps,
        view.size,
        REACH,
        view.record_bytes,
        view.eye_height,
        view.eye_depth,
    )
    # A kernel's name does not change the warp.
    kernels = [kernel.to_json() | {"name": ""} for kernel in baked.stack.kernels]
    sections = {
        (b"HEAD", 0): deflate([head]),
        (b"WARP", 0): deflate([json.dumps(kernels).encode()]),
    }
    starts = range(0, view.counts[0], _GROUP)
    groups = [row[start : start + _GROUP] for row in baked.records for start in starts]
    packed = map_threads(lambda group: deflate([group.T.tobytes()]), groups, threads)
    sections |= {(b"CELL", number): section for number, section in enumerate(packed)}
    return write_container(MAGIC, sections)


def read_pvs(
    path: Path, terrain: Heightfield, stack: WarpStack, checksum: int | None = None
) -> Pvs:
    """The PVS that was baked for `terrain` and `stack`. View cells are read when first used."""
    file = Container(path, MAGIC, checksum)
    with decoding(path):
        view = _view_cells(file.read((b"HEAD", 0)))
        baked_for = WarpStack(map(kernel_from_json, json.loads(file.read((b"WARP", 0)))))
    if (view.cells, view.wraps, baked_for) != (terrain.grid.cells, terrain.wraps, stack):
        raise FormatError(f"{path} was baked for another terrain or warp. Build the world again.")
    groups_a_row = math.ceil(view.counts[0] / _GROUP)

    @lru_cache(maxsize=64)
    def group(number: int) -> Ints:
        data = file.read((b"CELL", number))
        cells = min(_GROUP, view.counts[0] - number % groups_a_row * _GROUP)
        with decoding(path):
            if len(data) != cells * view.record_bytes:
                raise ValueError(f"section CELL {number} does not hold {cells} view cells")
        return np.frombuffer(data, np.uint8).reshape(-1, cells).T

    def record(column: int, row: int) -> Ints:
        return group(row * groups_a_row + column // _GROUP)[column % _GROUP]

    return Pvs(view, terrain, record, path.stat().st_size)


def _view_cells(head: bytes) -> ViewCells:
    columns, rows, wraps_x, wraps_y, size, reach, record_bytes, *eyes = _HEAD.unpack(head)
    view = ViewCells((columns, rows), (bool(wraps_x), bool(wraps_y)), size, *eyes)
    fits = size.bit_count() == 1 and size <= Quadtree(view.cells).node_cells(0)
    if not (fits and reach == REACH and record_bytes == view.record_bytes):
        raise ValueError("its view cells and windows do not fit together")
    return view
