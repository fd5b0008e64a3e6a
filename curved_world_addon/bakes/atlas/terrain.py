"""The tiles of a mesh terrain, painted a region at a time and stitched to their neighbours.

A tile's `scale` is its resolution over its atlas's: a power of two, from a half up.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import product

import numpy as np

from ...arrays import Bools, Floats, Ints
from ...errors import InputError
from ...parallel import Progress, no_progress, part_of
from ...props.model import Surface
from ...terrain.freeform.meshes import NORMAL, POSITION, TEXEL, FreeformChunk, steps_per_cell
from ..light import Receiver
from ..tiles import MOST_TEXELS_A_SIDE, Index
from .packing import label_rectangles
from .seams import Rim, find_rim, stitch
from .texels import padded, seeded, values_at

#: An image (rows, columns, channels), and the texels of it that hold a value.
Painted = tuple[Floats, Bools]
REGION_SIDE = 768  # texels
_PADDING = 8  # texels at scale 1, which is as far as a coarse LOD's rim usually strays


def tile_labels(chunk: FreeformChunk, scale: float = 1) -> Ints:
    """(rows, columns): the chart whose rectangle holds each texel of the tile, or -1."""
    atlas = chunk.lods[0].atlas
    columns, rows = (int(side * scale) for side in atlas.size)
    if max(columns, rows) > MOST_TEXELS_A_SIDE:
        raise InputError(
            f"The tile of chunk {chunk.index[0]}, {chunk.index[1]} needs {max(columns, rows):,} "
            f"texels a side, and the limit is {MOST_TEXELS_A_SIDE:,}. Lower the density, or use "
            "smaller chunks."
        )
    return label_rectangles((atlas.rectangles * scale).astype(int), (columns, rows))


def terrain_receiver(chunk: FreeformChunk, scale: float = 1) -> Receiver:
    """LOD 0 over its `tile_uv`, with its `look`. Each chart reaches at least one texel."""
    lod, labels = chunk.lods[0], tile_labels(chunk, scale)
    rows, columns = labels.shape
    corners = lod.attributes[TEXEL.name][lod.triangles] * scale
    moved = seeded(corners, labels)
    # A triangle that was moved gets vertices of its own.
    own, triangles = np.flatnonzero((moved != corners).any(axis=(1, 2))), lod.triangles.copy()
    vertices = np.append(np.arange(len(lod.positions)), triangles[own])
    triangles[own] = np.arange(len(lod.positions), len(vertices)).reshape(-1, 3)
    uv = np.concatenate([lod.tile_uv, moved[own].reshape(-1, 2) / (columns, rows)])
    positions, normals = lod.positions[vertices], lod.normals[vertices]
    values = {name: at[lod.triangles] for name, at in lod.attributes.items() if name != TEXEL.name}
    look = Surface(
        positions, triangles, normals[triangles], lod.material_indices, lod.materials, values
    )
    return Receiver(positions, normals, triangles, uv, (columns, rows), look=look)


def terrain_rim(chunk: FreeformChunk, wraps: tuple[bool, bool], labels: Ints) -> Rim:
    """Of the tile that has these `tile_labels`."""
    lod, (rows, columns) = chunk.lods[0], labels.shape
    vertices = lod.vertices[lod.triangles]
    for axis in np.flatnonzero(wraps).tolist():
        period = lod.layout.grid.cells[axis] * steps_per_cell(lod.coding, lod.layout)
        vertices[..., axis] = vertices[..., axis] % period
    corners = lod.attributes[TEXEL.name][lod.triangles] * (columns / lod.atlas.size[0])
    directions = lod.atlas.directions[values_at(labels, corners[:, 0])]
    places, normals = vertices[..., POSITION], vertices[..., NORMAL]
    return find_rim(places, normals, corners, directions, (columns, rows))


def group_regions(indices: Sequence[Index], texels: Sequence[float]) -> list[list[int]]:
    """The numbers of chunks with these counts of `texels`, in blocks of about a region's size."""
    side = max(int(REGION_SIDE / math.sqrt(np.mean(texels))), 1)
    blocks: dict[Index, list[int]] = {}
    for number, (column, row) in enumerate(indices):
        blocks.setdefault((row // side, column // side), []).append(number)
    return [blocks[key] for key in sorted(blocks)]


def stitch_tiles(
    chunks: Sequence[FreeformChunk],
    wraps: tuple[bool, bool],
    paint: Callable[[list[FreeformChunk], Progress], Sequence[Painted]],
    scale: float = 1,
    progress: Progress = no_progress,
) -> Iterator[list[tuple[Index, Floats]]]:
    """After each region, the tiles that it completes, padded and stitched.

    `paint` gives an image over each chunk's `terrain_receiver`. Only the tiles round the unpainted
    part are held.
    """
    counts, indices = chunks[0].lods[0].layout.chunk_counts, [chunk.index for chunk in chunks]
    present = set(indices)

    def around(index: Index) -> set[Index]:
        columns, rows = (
            {(at + step) % count if loops else at + step for step in (-1, 0, 1)}
            for at, count, loops in zip(index, counts, wraps, strict=True)
        )
        return present.intersection(product(columns, rows))

    texels = [math.prod(chunk.lods[0].atlas.size) * scale**2 for chunk in chunks]
    tile_labels(max(chunks, key=lambda chunk: max(chunk.lods[0].atlas.size)), scale)  # refuses
    held: dict[Index, tuple[Rim, Floats, Bools]] = {}
    unfinished, done = set(indices), 0.0
    for numbers in group_regions(indices, texels):
        start, done = done, min(done + sum(texels[n] for n in numbers) / sum(texels), 1)
        region = [chunks[number] for number in numbers]
        painted = paint(region, part_of(progress, start, done))
        for chunk, (image, known) in zip(region, painted, strict=True):
            labels = tile_labels(chunk, scale)
            grown = padded(image, known, labels, int(_PADDING * scale))
            held[chunk.index] = terrain_rim(chunk, wraps, labels), grown, known
        ready = {index for index in unfinished.intersection(held) if around(index) <= held.keys()}
        if group := sorted(set().union(*map(around, ready))):
            tiles = stitch(*zip(*(held[index] for index in group), strict=True))
            yield [pair for pair in zip(group, tiles, strict=True) if pair[0] in ready]
        unfinished -= ready
        held = {index: tile for index, tile in held.items() if around(index) & unfinished}
        progress(done)
