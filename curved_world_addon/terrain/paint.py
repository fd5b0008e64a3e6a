"""What a terrain is painted with: splat layers, colours, and the masks that cut its holes."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..errors import InputError
from .heightfield import Grid, Heightfield, cells_touching

MAX_LAYERS = 32
#: What a layer's textures can be. Only the first holds sRGB colours.
TEXTURE_KINDS = ("albedo", "normal", "roughness", "height")
CHANNELS = ("grey", "red", "green", "blue", "alpha")
_BAND_POINTS = 1 << 17


def mapped(matrix: Floats, xy: Floats) -> Floats:
    """Points (..., 2) through the (2, 3) affine map `matrix`."""
    return xy[..., :1] * matrix[:, 0] + xy[..., 1:2] * matrix[:, 1] + matrix[:, 2]


def channel_of(values: Floats, channel: str) -> Floats:
    """(..., 1) from 0 to 1: one of `CHANNELS` of RGBA (..., 4). A single value is every channel."""
    if values.shape[-1] > 1:
        index = min(CHANNELS.index(channel), values.shape[-1]) - 1
        values = values[..., index, None] if index >= 0 else values[..., :3].mean(-1, keepdims=True)
    return np.nan_to_num(values.astype(np.float32), copy=False).clip(0, 1)


def look_up(pixels: Floats, uv: Floats) -> Floats:
    """(..., k): `pixels` (rows, columns, k) blended at `uv` (..., 2). Beyond 0 to 1 they repeat."""
    rows, columns, width = pixels.shape
    outside = np.abs(uv - 0.5) > 0.5001
    uv = np.where(outside, uv % 1, uv) if outside.any() else uv
    x = (uv[..., 0] * columns - 0.5).clip(0, columns - 1)
    y = (uv[..., 1] * rows - 0.5).clip(0, rows - 1)
    west, south = x.astype(np.intp), y.astype(np.intp)
    across, up = ((at - low).astype(np.float32)[..., None] for at, low in ((x, west), (y, south)))
    flat, step = pixels.reshape(-1, width), west < columns - 1

    def along(start: Ints) -> Floats:
        first = flat.take(start, axis=0)
        return first + (flat.take(start + step, axis=0) - first) * across

    lower = along(south * columns + west)
    return lower + (along(np.minimum(south + 1, rows - 1) * columns + west) - lower) * up


@dataclass(frozen=True, eq=False)
class Picture:
    """An image laid on the level from above."""

    #: (rows, columns, k), bottom row first.
    pixels: Floats
    #: (2, 3) from logic (x, y, 1) to (u, v), which run from 0 to 1 between the image's edges.
    to_uv: Floats

    @classmethod
    def over(cls, grid: Grid, pixels: Floats) -> Picture:
        """Over the whole grid."""
        linear = grid.axes / (np.square(grid.spacing) * grid.cells)[:, None]
        return cls(pixels, np.column_stack([linear, -linear @ grid.origin])).on_samples_of(grid)

    def on_samples_of(self, grid: Grid) -> Picture:
        """With its pixels centred on the grid's samples, if it has one for each."""
        if not self._fits_samples(grid):
            return self
        size = np.array(self.pixels.shape[1::-1])[:, None]
        return replace(self, to_uv=(self.to_uv * (size - 1) + (0, 0, 0.5)) / size)

    def _fits_samples(self, grid: Grid) -> bool:
        return sorted(self.pixels.shape[:2]) == sorted(cells + 1 for cells in grid.cells)

    def at(self, logic_xy: Floats) -> Floats:
        """(..., k) at logic (..., 2)."""
        return look_up(self.pixels, mapped(self.to_uv, logic_xy))

    def pixels_a_cell(self, grid: Grid) -> float:
        """Along whichever of the grid's axes has more."""
        steps = grid.axes @ self.to_uv[:, :2].T * self.pixels.shape[1::-1]
        return float(np.linalg.norm(steps, axis=1).max())

    def marked_cells(self, grid: Grid) -> Bools:
        """(rows, columns): over half in the middle, or at any corner if pixels are samples."""
        extra = int(self._fits_samples(grid))
        lines = (np.arange(cells + extra) + 0.5 * (not extra) for cells in grid.cells)
        marked = np.concatenate([self.at(xy)[..., 0] > 0.5 for xy in bands(grid, *lines)])
        return cells_touching(marked) if extra else marked


def bands(grid: Grid, columns: Floats, rows: Floats) -> Iterator[Floats]:
    """Logic (some rows, columns, 2) of a lattice of grid positions, south first."""
    step = max(_BAND_POINTS // len(columns), 1)
    for start in range(0, len(rows), step):
        north = rows[start : start + step, None, None] * grid.axes[1]
        yield columns[:, None] * grid.axes[0] + grid.origin + north


def cut_holes(terrain: Heightfield, mask: Picture, name: str) -> tuple[Heightfield, str]:
    """The terrain without the cells that `mask` marks, and a note for its author."""
    holes = terrain.holes | mask.marked_cells(terrain.grid)
    if holes.all():
        raise all_holes(name)
    count = holes.sum() - terrain.holes.sum()
    note = f'The hole mask "{name}" cuts out {count:,} of {holes.size:,} cells.'
    return replace(terrain, holes=holes), note


def all_holes(name: str) -> InputError:
    return InputError(f'The hole mask "{name}" leaves no ground. White is a hole: invert it.')


def second_base(names: Sequence[str]) -> InputError:
    return InputError(
        f'Neither of the layers "{names[0]}" and "{names[1]}" has weights, and only one can take '
        "what the others leave. Give one of them weights."
    )


@dataclass(frozen=True)
class Texture:
    """An image file that engines read."""

    #: ".png" or ".jpg".
    suffix: str
    data: bytes


@dataclass(frozen=True, eq=False)
class Layer:
    """One kind of ground."""

    name: str
    #: Metres after which its textures repeat.
    tiling: float = 4.0
    #: Linear. It multiplies the albedo texture, if there is one.
    colour: tuple[float, ...] = (1.0, 1.0, 1.0)
    #: By `TEXTURE_KINDS`.
    textures: Mapping[str, Texture] = field(default_factory=dict)
    #: None for a base layer, which takes what the others leave, or where a mesh has the weights.
    weights: Picture | None = None


@dataclass(frozen=True, eq=False)
class Paint:
    """Where a `MeshTerrain` has the attribute "splat", that holds the weights of `layers`."""

    layers: tuple[Layer, ...] = ()
    #: The rest is what a heightfield keeps of its mesh. A `MeshTerrain` has its own.
    material: str = ""
    #: (2, 3) from logic (x, y, 1) to (u, v), by name.
    uv_maps: Mapping[str, Floats] = field(default_factory=dict)
    #: Linear RGBA, by name.
    colours: Mapping[str, Picture] = field(default_factory=dict)

    def __post_init__(self) -> None:
        names = [layer.name for layer in self.layers]
        if len(names) > MAX_LAYERS:
            raise InputError(f"The terrain has {len(names)} layers. Keep at most {MAX_LAYERS}.")
        if twice := [name for name in names if names.count(name) > 1]:
            raise InputError(f'Two of the terrain\'s layers are named "{twice[0]}". Rename one.')
