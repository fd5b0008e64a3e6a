"""The stage that writes a zone's paint."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..arrays import Floats, Ints
from ..bakes.surface.looks import fitted_tiling
from ..formats import png
from ..formats.manifest import Record, folder_names
from ..formats.paint import SPLAT, write_vertex_weights
from ..parallel import Progress, map_threads, part_of
from ..terrain.freeform.indexing import distinct
from ..terrain.freeform.meshes import steps_per_cell
from ..terrain.freeform.source import MeshTerrain
from ..terrain.heightfield import Heightfield, samples_touching
from ..terrain.paint import Layer, Picture, bands
from ..terrain.splat import FULL, LAYERS_A_CHUNK, Bytes, limit_layers, shares, to_bytes
from .job import ZoneJob

_MOST_TEXELS_A_SIDE = 2048  # of a chunk
_MOST_TEXELS = 1 << 26  # of a zone, unless it has more cells than that
_MOST_CHUNKS_NAMED = 12


def write_paint(job: ZoneJob, progress: Progress) -> None:
    paint = job.zone.paint
    job.record["paint"] = None
    if not paint or not (paint.layers or paint.material or paint.uv_maps or paint.colours):
        return
    for (name, picture), slug in zip(
        paint.colours.items(), folder_names(list(paint.colours)), strict=True
    ):
        _write_colours(job, f"colour:{name}", f"colour_{slug}", picture)
    vertex_weights = []
    terrain = job.zone.terrain
    if paint.layers and isinstance(terrain, MeshTerrain) and SPLAT in terrain.attributes:
        vertex_weights = _write_vertex_weights(job, paint.layers)
    elif paint.layers:
        _write_splat_images(job, paint.layers, part_of(progress, 0.2, 1))
    slugs = folder_names([layer.name for layer in paint.layers])
    job.record["paint"] = {
        "material": paint.material,
        "uv_maps": {name: _listed(matrix) for name, matrix in paint.uv_maps.items()},
        "colours": list(paint.colours),
        "layers": [_layer_record(job, *pair) for pair in zip(paint.layers, slugs, strict=True)],
        "vertex_weights": vertex_weights,
    }


def _listed(matrix: Floats) -> list[list[float]]:
    return [[float(f"{value:.12g}") + 0.0 for value in row] for row in matrix.round(15)]


def _layer_record(job: ZoneJob, layer: Layer, slug: str) -> Record:
    grid = job.layout.grid
    tiling = fitted_tiling(grid, job.zone.terrain.wraps, layer.tiling)
    if fitted := {f"{length:.5g} m" for length in tiling if abs(length / layer.tiling - 1) > 1e-4}:
        job.note(
            f'The layer "{layer.name}" repeats every {" and ".join(sorted(fitted))} along the '
            f"loop, not {layer.tiling:g} m, so that it meets itself."
        )
    linear = grid.axes / np.multiply(grid.spacing, tiling)[:, None]
    return {
        "name": layer.name,
        "colour": [round(float(value), 6) for value in layer.colour],
        "tiling": tiling,
        "uv": _listed(np.column_stack([linear, (0, 0)])),
        "textures": {
            kind: job.add_checked(f"layers/{slug}.{kind}{texture.suffix}", texture.data)
            for kind, texture in layer.textures.items()
        },
    }


class _Texels:
    """A lattice over the zone, with texels on the chunks' borders, which neighbours both store."""

    def __init__(self, job: ZoneJob, name: str, pictures: Sequence[Picture]) -> None:
        self._job, self._name, grid = job, name, job.layout.grid
        wanted = math.ceil(max((p.pixels_a_cell(grid) for p in pictures), default=1) - 0.02)
        room = min(
            _MOST_TEXELS_A_SIDE // max(job.layout.chunk_extent((0, 0))),
            math.isqrt(_MOST_TEXELS // math.prod(grid.cells)),
        )
        #: Texels along a cell.
        self.density = max(min(wanted, room), 1)
        if self.density < wanted:
            job.note(
                f"The {name} images keep {self.density} of the {wanted} pixels along each cell. "
                f"A chunk holds {_MOST_TEXELS_A_SIDE:,} a side, and a zone {_MOST_TEXELS:,} in all."
            )
        self.columns, self.rows = (np.arange(n * self.density + 1) for n in grid.cells)

    def fill(self, values: Callable[[Floats], Floats], encode: Callable[[Floats], Bytes]) -> Bytes:
        """(rows, columns, k) of `values(logic_xy)`. The two edges of a seam get their mean."""
        grid, (wraps_x, wraps_y) = self._job.layout.grid, self._job.zone.terrain.wraps

        def joined(rows: Ints) -> Floats:
            xy = np.concatenate([*bands(grid, self.columns / self.density, rows / self.density)])
            band = values(xy)
            if wraps_x:
                band[:, [0, -1]] = band[:, [0, -1]].mean(axis=1, keepdims=True)
            return band

        groups = np.array_split(
            self.rows, min(len(self.rows), self.rows.size * self.columns.size // 2**16 + 1)
        )
        texels = np.concatenate(
            map_threads(lambda rows: encode(joined(rows)), groups, self._job.settings.threads)
        )
        if wraps_y:
            texels[[0, -1]] = encode(joined(self.rows[[0, -1]]).mean(axis=0))
        return texels

    def of_chunk(self, record: Record) -> tuple[slice, ...]:
        cells = self._job.layout.chunk_slices(tuple(record["index"]))[0]
        return tuple(slice(s.start * self.density, s.stop * self.density + 1) for s in cells)

    def write(self, record: Record, slug: str, pixels: Bytes) -> None:
        name = "paint/x{}_y{}.{}.png".format(*record["index"], slug)
        record["masks"][self._name] = self._job.add_file(name, png.write_png(pixels))


def _write_colours(job: ZoneJob, name: str, slug: str, picture: Picture) -> None:
    texels = _Texels(job, name, [picture])
    image = texels.fill(picture.at, lambda linear: png.as_bytes(png.srgb(linear)))
    map_threads(
        lambda record: texels.write(record, slug, image[texels.of_chunk(record)]),
        job.record["chunks"],
        job.settings.threads,
    )


def _write_splat_images(job: ZoneJob, layers: Sequence[Layer], progress: Progress) -> None:
    terrain, records = job.zone.terrain, job.record["chunks"]
    pictures = [layer.weights for layer in layers]
    texels = _Texels(job, SPLAT, [picture for picture in pictures if picture])
    image = texels.fill(
        lambda xy: shares([p.at(xy) if p else None for p in pictures], xy.shape[:-1]),
        to_bytes,
    )
    weights = image.reshape(-1, len(layers))
    # The far edge of a seam stands for the near one.
    columns, rows = (
        line % line[-1] if wraps else line
        for line, wraps in zip((texels.columns, texels.rows), terrain.wraps, strict=True)
    )

    def indices(record: Record) -> Ints:
        north, east = texels.of_chunk(record)
        return rows[north, None] * len(columns) + columns[east]

    def points_of(chunk: int) -> Ints:
        """Those on the chunk's ground or its border."""
        points, cells = indices(records[chunk]), job.layout.chunk_slices(records[chunk]["index"])[0]
        if not (isinstance(terrain, Heightfield) and terrain.holes[cells].any()):
            return points.ravel()
        ground = ~terrain.holes[cells].repeat(texels.density, 0).repeat(texels.density, 1)
        return points[np.pad(samples_touching(ground)[1:-1, 1:-1], 1, constant_values=True)]

    def write(record: Record) -> None:
        texels.write(record, SPLAT, _channels(weights.take(indices(record), axis=0), record))

    _record_layers(job, layers, limit_layers(weights, len(records), points_of))
    map_threads(write, records, job.settings.threads, part_of(progress, 0.5, 1))


def _write_vertex_weights(job: ZoneJob, layers: Sequence[Layer]) -> list[Record]:
    chunks: Sequence[Any] = job.chunks
    lods = [lod for chunk in chunks for lod in chunk.lods]
    weights = np.concatenate([to_bytes(shares(_planes(lod), (len(lod.vertices),))) for lod in lods])
    lattice = np.concatenate([lod.vertices[:, :3] for lod in lods]).T.copy()
    on_seam = np.zeros(len(weights), bool)
    for axis in np.flatnonzero(job.zone.terrain.wraps):
        lattice[axis] %= job.layout.grid.cells[axis] * steps_per_cell(lods[0].coding, job.layout)
        on_seam |= lattice[axis] == 0
    sites = distinct(*lattice)[1]
    if on_seam.any():
        _, same = np.unique(sites[on_seam], return_inverse=True)
        sums = np.zeros((same.max() + 1, len(layers)))
        np.add.at(sums, same, weights[on_seam])
        weights[on_seam] = to_bytes(sums)[same]
    starts = np.cumsum([0, *(len(lod.vertices) for lod in lods)])
    count = len(job.layout.tolerances)
    chosen = limit_layers(
        weights,
        len(chunks),
        lambda chunk: np.arange(starts[chunk * count], starts[(chunk + 1) * count]),
        sites,
    )
    _record_layers(job, layers, chosen)
    by_lod, files = np.split(weights, starts[1:-1]), []
    for number, record in enumerate(job.record["chunks"]):
        own = by_lod[number * count : (number + 1) * count]
        data = write_vertex_weights([_channels(lod, record) for lod in own])
        name = "paint/x{}_y{}.splat".format(*record["index"])
        files.append({"index": record["index"]} | job.add_container(name, data))
    return files


def _planes(lod: Any) -> list[Floats | None]:
    return list(lod.attributes[SPLAT].T[..., None].clip(0))


def _channels(weights: Bytes, record: Record) -> Bytes:
    """(..., 4) of the chunk's own layers. The first also takes what is painted only in a hole."""
    channels = np.zeros((*weights.shape[:-1], LAYERS_A_CHUNK), np.uint8)
    channels[..., 0] = FULL
    for channel, layer in enumerate(record["layers"][1:], 1):
        channels[..., channel] = weights[..., layer]
        channels[..., 0] -= weights[..., layer]
    return channels


def _record_layers(
    job: ZoneJob, layers: Sequence[Layer], chosen: Sequence[tuple[list[int], list[int]]]
) -> None:
    losses = []
    for record, (kept, dropped) in zip(job.record["chunks"], chosen, strict=True):
        record["layers"] = kept
        if dropped:
            record["dropped_layers"] = [layers[layer].name for layer in dropped]
            names = " and ".join(f'"{name}"' for name in record["dropped_layers"])
            losses.append("chunk {}, {} loses {}".format(*record["index"], names))
    if losses:
        rest = len(losses) - _MOST_CHUNKS_NAMED
        job.note(
            "A chunk holds four layers and more are painted, so "
            + "; ".join(losses[:_MOST_CHUNKS_NAMED])
            + f"; and {rest:,} more chunks, which world.json lists, lose some" * (rest > 0)
            + ". Paint fewer layers there, or use smaller chunks."
        )
    used = {layer for pair in chosen for part in pair for layer in part}
    if unused := [f'"{layer.name}"' for n, layer in enumerate(layers) if n not in used]:
        job.note(f"No ground is painted with {' or '.join(unused)}.")
