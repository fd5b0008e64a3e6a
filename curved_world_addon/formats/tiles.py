"""Heightmaps in tiles, as Gaea and World Machine export them.

The names give each tile's column and row, but not which way the rows count or whether neighbours
repeat a line of samples. The tiles' edges settle both.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from pathlib import Path
from statistics import mode
from typing import NamedTuple

import numpy as np

from ..errors import InputError
from ..settings import Settings
from ..terrain.heightfield import Grid
from .samples import Stored

#: (column, row), as numbered in a name.
Place = tuple[int, int]

_NAME = re.compile(r"(.*)([xy])(-?\d{1,6})([_\-. ]?)(?!\2)([xy])(-?\d{1,6})(.*)", re.IGNORECASE)
#: A step between tiles of this many times the steps beside it is a mismatch.
_CLIFF = 8
_MOST_NAMED = 4


def _parse(path: Path) -> tuple[tuple[str, ...], Place] | None:
    """What the names of a set's tiles have in common, and this tile's place."""
    found = _NAME.fullmatch(path.stem)
    if not found:
        return None
    head, axis, first, _, _, second, tail = found.groups()
    place = (int(first), int(second)) if axis in "xX" else (int(second), int(first))
    return (head.casefold(), tail.casefold(), path.suffix.lower()), place


def set_name(tile: Path) -> str:
    """What its set is called."""
    found = _NAME.fullmatch(tile.stem)
    return found and (found[1] + found[7]).strip("_-. ") or tile.parent.name


def _name_at(place: Place, like: Path) -> str:
    found = _NAME.fullmatch(like.stem)
    assert found
    parts = list(found.groups())
    for at in (2, 5):
        parts[at] = str(place[parts[at - 1] in "yY"]).zfill(len(parts[at]))
    return "".join(parts) + like.suffix


def _quoted(names: Sequence[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED:,} more" * (len(names) > _MOST_NAMED)
    return ", ".join(f'"{name}"' for name in names[:_MOST_NAMED]) + more


def find_tiles(path: Path, settings: Settings, suffixes: Sequence[str]) -> dict[Place, Path]:
    """The whole set, row by row, of a tile or in a folder. Nothing for a file that stands alone."""
    given = _parse(path) if settings.tiles and path.is_file() else None
    if not (given or path.is_dir()):
        return {}
    sets: dict[tuple[str, ...], dict[Place, Path]] = {}
    for file in sorted((path.parent if given else path).iterdir()):
        parsed = _parse(file)
        wanted = file.suffix.lower() in suffixes and not file.name.startswith(".")
        if parsed and (parsed[0] == given[0] if given else wanted):
            other = sets.setdefault(parsed[0], {}).setdefault(parsed[1], file)
            if other != file:
                raise InputError(f'"{other.name}" and "{file.name}" are the same tile. Remove one.')
    if not sets:
        raise InputError(
            f"{path} is a folder, with no tiles named like land_x0_y0.png. Give a .blend file or "
            "a heightmap."
        )
    if len(sets) > 1:
        firsts = _quoted([min(tiles.values()).name for tiles in sets.values()])
        raise InputError(f"{path} has several sets of tiles ({firsts}). Give one of the heights.")
    [tiles] = sets.values()
    if given and len(tiles) == 1:
        return {}
    low, high = np.min(list(tiles), axis=0), np.max(list(tiles), axis=0)
    if set(low) == {0, 1}:  # columns and rows count from the same number
        low[:] = 0
    if np.prod(high - low + 1) > 100 * len(tiles) + 10_000:
        far = tiles[max(tiles, key=lambda place: np.abs(place).sum())]
        raise InputError(f'The tile "{far.name}" is far from the others. Rename or remove it.')
    places = [(x, y) for y, x in product(*(range(low[a], high[a] + 1) for a in (1, 0)))]
    if missing := [_name_at(place, min(tiles.values())) for place in places if place not in tiles]:
        raise InputError(
            f"The set of tiles lacks {_quoted(missing)}. Export the whole set again, or set tiles "
            "to false to read one file alone."
        )
    return {place: tiles[place] for place in places}


class _Seam(NamedTuple):
    """Mean differences in stored units: across the seam, and between the lines beside it."""

    gap: float
    beside: float
    #: What rounding the samples can account for.
    slack: float
    places: tuple[Place, Place]


def _seams(tiles: Mapping[Place, Stored], step: Place) -> list[_Seam]:
    """Between each tile and the one `step` on, taken to be east or north of it."""
    seams = []
    for (x, y), near in tiles.items():
        if far := tiles.get(other := (x + step[0], y + step[1])):
            ends = np.s_[-2:], np.s_[:2]
            lines = np.concatenate(
                [
                    tile.numbers(np.s_[:, end]).T if step[0] else tile.numbers(end)
                    for tile, end in zip((near, far), ends, strict=True)
                ]
            )
            lines = lines[:, np.isfinite(lines).all(axis=0)]
            if lines.size:
                before, gap, after = np.abs(np.diff(lines, axis=0)).mean(axis=1).tolist()
                slack = 1e-4 * np.abs(lines).max() if near.samples.dtype.kind == "f" else 1
                seams.append(_Seam(gap, (before + after) / 2, slack, ((x, y), other)))
    return seams


def _are_shared(seams: Sequence[_Seam], shape: tuple[int, ...]) -> bool:
    votes = [seam.gap < seam.beside / 4 for seam in seams if seam.beside]
    if 2 * sum(votes) == len(votes):  # flat ground: go by the custom of 2ⁿ + 1 samples
        return all(side % 2 for side in shape)
    return 2 * sum(votes) > len(votes)


def _check_alike(files: Mapping[Place, Path], tiles: Mapping[Place, Stored]) -> None:
    kinds = {
        place: "{1:,} × {0:,} {2} samples".format(*tile.samples.shape, tile.samples.dtype.name)
        for place, tile in tiles.items()
    }
    usual = mode(kinds.values())
    for place, kind in kinds.items():
        if kind != usual:
            like = next(files[other] for other in kinds if kinds[other] == usual)
            raise InputError(
                f'The tile "{files[place].name}" has {kind}, but "{like.name}" has {usual}. '
                "Export all the tiles again with the same settings."
            )


def _mismatch(files: Mapping[Place, Path], seams: Sequence[_Seam], shared: bool) -> str:
    """The tile that fits its neighbours worst, in words, if any does not fit."""
    limit = 0.25 if shared else _CLIFF
    bad = [s.places for s in seams if s.gap > limit * s.beside + s.slack * max(limit, 1)]
    if not bad:
        return ""
    worst = mode(place for pair in bad for place in pair)
    others = [files[pair[pair[0] == worst]].name for pair in bad if worst in pair]
    return f'The edges of the tile "{files[worst].name}" do not match {_quoted(others)}.'


def join_tiles(
    files: Mapping[Place, Path], parts: Iterable[Stored], settings: Settings
) -> tuple[Stored, tuple[str, ...]]:
    """One heightmap from the `parts` that `files` hold, and notes on how they were laid out."""
    columns, rows = (sorted({place[axis] for place in files}) for axis in (0, 1))
    tiles = {}
    for place, part in zip(files, parts, strict=True):
        height, width = part.samples.shape
        Grid((len(columns) * (width - 1), len(rows) * (height - 1)))  # refuses too large a set
        tiles[place] = part
    _check_alike(files, tiles)

    ways = {"southward": _seams(tiles, (0, -1)), "northward": _seams(tiles, (0, 1))}
    gaps = {way: sum(seam.gap for seam in seams) for way, seams in ways.items()}
    way = settings.tile_rows or min(gaps, key=gaps.__getitem__)
    seams = _seams(tiles, (1, 0)) + ways[way]
    shared = _are_shared(seams, (height, width))
    shared = settings.tile_edges == "shared" if settings.tile_edges else shared
    notes = [
        f"Read {len(columns)} × {len(rows)} tiles with {'shared' if shared else 'separate'} edges"
        + f", their rows counting {way}" * (len(rows) > 1)
        + "."
    ]
    if len(rows) > 1 and not settings.tile_rows and 2 * gaps[way] >= max(gaps.values()):
        notes.append("The tiles' rows join either way round. Set tile_rows if that is wrong.")
    if mismatch := _mismatch(files, seams, shared):
        if not settings.tile_edges:
            raise InputError(
                f"{mismatch} Export all the tiles again with one height range, or set tile_edges "
                "to use them as they are."
            )
        notes.append(mismatch)

    down, across = height - shared, width - shared
    samples = np.empty(
        (len(rows) * down + shared, len(columns) * across + shared), part.samples.dtype
    )
    voids = np.zeros(samples.shape, bool)
    for (x, y), tile in tiles.items():
        south = (y - rows[0] if way == "northward" else rows[-1] - y) * down
        west = (x - columns[0]) * across
        block = np.s_[south : south + height, west : west + width]
        samples[block], voids[block] = tile.samples, False if tile.voids is None else tile.voids
    return Stored(samples, voids, part.in_metres), tuple(notes)
