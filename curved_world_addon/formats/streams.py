"""Runs of integers, laid out so that deflate packs them well.

A stream is a byte that gives a width, then that many planes: the lowest byte of every value, then
the next. Values are zigzagged (0, −1, 1, −2 become 0, 1, 2, 3), so small ones fill one plane.
"""

import struct

import numpy as np

from ..arrays import Ints


def pack_stream(values: Ints) -> list[bytes]:
    """The stream of int32 `values`, in parts that differ in their statistics."""
    signed = values.astype(np.int32, copy=False).ravel()
    zigzag = ((signed << 1) ^ (signed >> 31)).view(np.uint32)
    width = max((int(np.maximum.reduce(zigzag, initial=0)).bit_length() + 7) // 8, 1)
    higher = [(zigzag >> 8 * plane).astype(np.uint8).tobytes() for plane in range(1, width)]
    return [bytes([width]) + zigzag.astype(np.uint8).tobytes(), *higher]


def differences(values: Ints) -> Ints:
    """Each value less the one before it along the last axis. The first is kept."""
    result = values.astype(np.int32)
    result[..., 1:] -= values[..., :-1]
    return result


class Cursor:
    """Reads a section from front to back. Raises ValueError where it does not fit."""

    def __init__(self, data: bytes) -> None:
        self._data, self._offset = memoryview(data), 0

    def _take(self, size: int) -> memoryview:
        self._offset += size
        if self._offset > len(self._data):
            raise ValueError("a section ends early")
        return self._data[self._offset - size : self._offset]

    def numbers(self, layout: struct.Struct) -> tuple[int, ...]:
        return layout.unpack(self._take(layout.size))

    def stream(self, count: int) -> Ints:
        width = self._take(1)[0]
        if not 1 <= width <= 4:
            raise ValueError(f"a stream is {width} bytes wide")
        planes = np.frombuffer(self._take(width * count), np.uint8).reshape(width, count)
        zigzag = planes[0].astype(np.uint32)
        for plane in range(1, width):
            zigzag |= planes[plane].astype(np.uint32) << 8 * plane
        return (zigzag >> 1).view(np.int32) ^ -(zigzag & 1).view(np.int32)

    def finish(self) -> None:
        if self._offset != len(self._data):
            raise ValueError("a section has bytes left over")
