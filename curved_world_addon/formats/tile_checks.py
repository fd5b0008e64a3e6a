"""Checks that every kind of baked tile shares, for `verify`."""

from __future__ import annotations

import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ..bakes.tiles import Image, Index
from .container import damaged, decoding

if TYPE_CHECKING:
    from .world import Zone


def read_checked(path: Path, checksum: int) -> bytes:
    """The bytes of a file whose CRC-32 must be `checksum`."""
    with decoding(path):
        data = path.read_bytes()
    if zlib.crc32(data) != checksum:
        raise damaged(path, "it fails its checksum")
    return data


def tile_problems(zone: Zone, name: str, read: Callable[[Path], Image]) -> Iterator[str]:
    """Reads each chunk's texture `name`, and checks its checksum and that it is finite.

    On a heightfield, all tiles must also have one size of texel, and neighbours the same texels
    where they overlap, round loops too. Only the tiles' rims are held.
    """
    rims: dict[tuple[Index, int], list[Image]] = {}
    part_sizes = None
    for chunk in zone.chunks:
        subject = f"The {name} of chunk {chunk.index[0]}, {chunk.index[1]}"
        if name not in chunk.textures:
            yield f"{subject} is not listed."
            continue
        read_checked(chunk.textures[name], chunk.texture_checksums[name])
        image = read(chunk.textures[name])
        if not np.isfinite(image).all():
            yield f"{subject} holds NaN or infinity."
        elif not zone.is_freeform:
            parts = np.add(zone.layout.tile_parts(chunk.index), 1)
            sizes, spare = np.divmod(image.shape[1::-1], parts)
            if not spare.any():
                part_sizes = part_sizes or sizes.tolist()
            if spare.any() or sizes.tolist() != part_sizes:
                yield f"{subject} has the wrong size, {image.shape[1]} × {image.shape[0]}."
                continue
            for axis, size in enumerate(sizes):
                ends = np.arange(size), np.arange(-size, 0)
                rims[chunk.index, axis] = [image.take(end, axis=1 - axis) for end in ends]
    for (index, axis), (_, far_rim) in rims.items():
        other, _ = zone.layout.next_chunk(index, axis, zone.wraps)
        if (other, axis) in rims and not np.array_equal(far_rim, rims[other, axis][0]):
            yield (
                f"The {name} tiles of chunks {index[0]}, {index[1]} and {other[0]}, {other[1]} "
                "differ on their border."
            )
