"""RAW heightmaps: bare samples, row by row from the top.

Such a file does not say how to read it. What the settings leave open is settled by trying each
layout that fits the file's size. Terrain is predictable from its neighbours and misread terrain is
not, so the right layout is the one whose second differences take the fewest bits to write down.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from statistics import mode

import numpy as np

from ..arrays import Ints
from ..errors import InputError
from ..settings import Settings
from ..terrain.heightfield import Grid
from .samples import HUGE, Samples, Stored

_ORDERS = {"little": "<", "big": ">"}
_ANY = ("uint16", "float32", "uint8")
#: The sample types that each extension may hold.
RAW_TYPES = {
    ".raw": _ANY,
    ".r16": ("uint16",),
    ".r8": ("uint8",),
    ".r32": ("float32",),
    ".f32": ("float32",),
    ".hgt": ("int16",),
}
#: How many samples a layout is judged by.
PROBES = 100_000
#: With fewer samples a side than this, terrain cannot be told from noise.
SMALLEST_JUDGED = 8
#: The share of its bits past which a layout is noise.
NOISE = 0.85


@dataclass(frozen=True, eq=False)
class _Layout:
    """One way to read the file."""

    #: (rows, columns), top row first, mapped rather than loaded.
    samples: Samples
    order: str

    def __str__(self) -> str:
        rows, columns = self.samples.shape
        order = f" {self.order}-endian" if self.samples.itemsize > 1 else ""
        return f"{columns:,} × {rows:,}{order} {self.samples.dtype.name}"

    @property
    def judged(self) -> bool:
        return min(self.samples.shape) >= SMALLEST_JUDGED

    @cached_property
    def probes(self) -> Ints:
        """Flat indices of samples that have all four neighbours."""
        rows, columns = (side - 2 for side in self.samples.shape)
        picks = np.arange(rows * columns if rows * columns <= PROBES else 0)
        if rows * columns > PROBES:
            picks = np.sort(np.random.default_rng(0).integers(rows * columns, size=PROBES))
        row, column = np.divmod(picks, max(columns, 1))
        return (row + 1) * (columns + 2) + column + 1

    def levels(self, shift: int = 0) -> Ints:
        """The samples `shift` places on from the probes. Floats count by their bits."""
        flat = self.samples.reshape(-1)
        whole = flat.view(flat.dtype.str.replace("f", "i"))
        return whole[np.clip(self.probes + shift, 0, flat.size - 1)].astype(np.int64)

    def step(self, shift: int) -> float:
        """The mean difference between samples `shift` places apart."""
        return float(np.abs(self.levels(shift) - self.levels()).mean())

    @cached_property
    def cost(self) -> float:
        """The share of its bits that a sample needs once its neighbours are known."""
        if not self.probes.size:
            return 0.0
        shifts = (1, self.samples.shape[1])
        bends = np.abs([self.levels(-s) - 2 * self.levels() + self.levels(s) for s in shifts])
        if not (bends % 256).any():  # 8-bit data is as likely in either byte of 16
            bends //= 256
        return float(np.log2(1 + bends).mean()) / (8 * self.samples.itemsize)

    @property
    def possible(self) -> bool:
        """False for floats of sizes that no height has."""
        if self.samples.dtype.kind != "f":
            return True
        flat = self.samples.reshape(-1)
        with np.errstate(invalid="ignore"):
            size = np.abs(flat[self.probes] if self.judged else flat)
            odd = ((size > 0) & (size < 1e-30)) | ((size > 1e7) & (size < HUGE))
            return bool(odd.sum() <= 0.25 * np.count_nonzero((size > 0) & (size < HUGE)))

    def beats(self, other: _Layout) -> bool:
        """Whether this is clearly more like terrain."""
        # A few flat terraces cost about the same whichever way they are read.
        margin = 0.85 if len(np.unique(self.levels())) > 16 else 0.4
        return self.judged and self.cost < margin * other.cost


def read_raw_set(files: Sequence[Path], settings: Settings) -> tuple[list[Stored], tuple[str, ...]]:
    """The samples of files that are all laid out alike, and notes."""
    sizes = [file.stat().st_size for file in files]
    usual = mode(sizes)
    for file, size in zip(files, sizes, strict=True):
        if size != usual:
            like = files[sizes.index(usual)]
            raise InputError(
                f'The tile "{file.name}" has {size:,} bytes, but "{like.name}" '
                f"has {usual:,}. Export all the tiles again at one size."
            )
    # A tile of flat sea would fit any layout.
    layout, notes = _find_layout(max(files, key=_variety), settings)
    dtype, shape = layout.samples.dtype, layout.samples.shape
    # Copies, so that the files are closed and their author can save over them.
    mapped = (np.memmap(file, dtype, "r", shape=shape)[::-1] for file in files)
    return [Stored(np.array(samples, dtype.newbyteorder("="))) for samples in mapped], notes


def _variety(path: Path) -> int:
    data = np.memmap(path, np.uint8, "r")
    return len(np.unique(data[:: len(data) // 4096 | 1]))


def _find_layout(path: Path, settings: Settings) -> tuple[_Layout, tuple[str, ...]]:
    name, suffix = path.name, path.suffix.lower()
    data = np.memmap(path, np.uint8, "r")
    if bytes(data[:8]) == b"\x89PNG\r\n\x1a\n":
        raise InputError(f'"{name}" is a PNG image, not RAW samples. Rename it to end in .png.')
    shapes = _shapes(path, settings)
    usual = "big" if suffix == ".hgt" else "little"
    first = settings.raw_byte_order or usual
    orders = (first, "big" if first == "little" else "little")

    choices = []
    for sample_type, shape in shapes.items():
        code = np.dtype(sample_type).str[1:]
        pair = [_Layout(data.view(_ORDERS[o] + code).reshape(shape), o) for o in orders]
        choices.append(_better_order(*pair))
    layout, sure = _best_type(name, choices)

    if settings.raw_byte_order and layout.order != settings.raw_byte_order:
        raise InputError(
            f'"{name}" is noise when read as {first}-endian, and terrain as {layout.order}-endian. '
            "Change raw_byte_order, or leave it unset."
        )
    if layout.judged:
        # Wider samples read as bytes are only partly noise, since their high bytes are smooth.
        maybe_wider = layout.samples.itemsize == 1 and len(RAW_TYPES.get(suffix, ())) > 1
        stated = settings.raw_type if layout.samples.itemsize == 1 else settings.raw_byte_order
        if layout.cost > (NOISE / 2 if maybe_wider else NOISE) and not stated:
            raise InputError(
                f'"{name}" is noise when read as {layout}. Set raw_size, raw_type and '
                "raw_byte_order to what it was exported with."
            )
        _check_width(name, layout, stated=settings.raw_size is not None)
        if not settings.raw_type and layout.samples.dtype.name == "uint16":
            _check_unsigned(name, layout)

    notes = []
    if not sure and not settings.raw_byte_order:
        levels = np.unique(layout.levels())
        if len(levels) > 4 and 128 <= levels[-1] < 256:  # swapped, it would fill the range
            raise InputError(f'"{name}" could be in either byte order. Set raw_byte_order.')
        notes.append(
            f'"{name}" could be in either byte order, and is read as {layout}. '
            "Set raw_byte_order if that is wrong."
        )
    elif len(shapes) > 1 or layout.order != first:
        notes.append(f'"{name}" is read as {layout}.')
    return layout, tuple(notes)


def _shapes(path: Path, settings: Settings) -> dict[str, tuple[int, int]]:
    """(rows, columns) for each sample type that fills the file exactly."""
    size = path.stat().st_size
    types = (settings.raw_type,) if settings.raw_type else RAW_TYPES[path.suffix.lower()]
    shapes = {}
    for sample_type in types:
        width = np.dtype(sample_type).itemsize
        columns, rows = settings.raw_size or (math.isqrt(size // width),) * 2
        if columns * rows * width == size:
            Grid((columns - 1, rows - 1))  # refuses a side that is too short or too long
            shapes[sample_type] = (rows, columns)
    if not shapes:
        wanted = "{:,} × {:,}".format(*settings.raw_size) if settings.raw_size else "a square of"
        raise InputError(
            f'"{path.name}" has {size:,} bytes, which is not {wanted} {" or ".join(types)} '
            "samples. Set raw_size and raw_type to what it was exported with, or copy it again "
            "if it was cut short."
        )
    return shapes


def _better_order(expected: _Layout, other: _Layout) -> tuple[_Layout, bool]:
    """The layout to use, and whether the data bears it out."""
    if expected.possible != other.possible:
        return (expected if expected.possible else other), True
    if other.beats(expected):
        return other, True
    alike = expected.samples.itemsize == 1 or (
        expected.judged and np.array_equal(expected.levels(), other.levels())
    )
    return expected, alike or expected.beats(other)


def _best_type(name: str, choices: list[tuple[_Layout, bool]]) -> tuple[_Layout, bool]:
    ranked = sorted((c for c in choices if c[0].possible), key=lambda choice: choice[0].cost)
    if not ranked:
        raise InputError(
            f'"{name}" does not hold heights when read as {choices[0][0]}. '
            "Set raw_type to what it was exported with."
        )
    if len(ranked) > 1 and not ranked[0][0].beats(ranked[1][0]):
        raise InputError(
            f'"{name}" could be {ranked[0][0]} or {ranked[1][0]} samples. Set raw_type to choose.'
        )
    return ranked[0]


def _check_width(name: str, layout: _Layout, stated: bool) -> None:
    """Refuse a layout whose rows join up far better at another length."""
    rows, columns = layout.samples.shape
    count = rows * columns
    widths = (
        [rows] if stated else [w for w in range(columns // 4, 4 * columns + 1) if count % w == 0]
    )
    best = min(widths, key=layout.step)
    if layout.step(best) >= 0.65 * layout.step(columns):
        return
    if best < columns:
        # Ground that changes only from north to south also favours short rows, but has no seam.
        seams = np.arange(1, count // best) * best
        seams = seams[seams % columns != 0]
        flat = layout.samples.reshape(-1)
        jumps = np.abs(flat[seams].astype(np.float64) - flat[seams - 1])
        beside = np.abs(flat[seams + 1].astype(np.float64) - flat[seams])
        if not np.median(jumps) > 3 * np.median(beside):
            return
    raise InputError(
        f'The rows of "{name}" do not join up as {layout}, but would as {best:,} × '
        f"{count // best:,}. Set raw_size to its columns and rows."
    )


def _check_unsigned(name: str, layout: _Layout) -> None:
    """Refuse signed samples, whose depths and voids would stand up as towers."""
    levels = np.unique(layout.levels())
    low, high = levels[levels < 12_000], levels[levels > 65_536 - 12_000]
    middle = levels[len(low) : len(levels) - len(high)].tolist()
    wrapped = len(high) > 2 and len(low) > 2 and low[0] + 65_536 - high[-1] < 500
    voids = len(low) > 16 and middle + high.tolist() in ([32_768], [65_536 - 9_999])
    if voids or (wrapped and middle in ([], [32_768])):
        raise InputError(
            f'"{name}" seems to hold negative heights or voids. Set raw_type to int16 if it '
            "does, or else to uint16."
        )
