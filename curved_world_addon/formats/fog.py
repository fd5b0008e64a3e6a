"""A zone's fog in an export. docs/fog.md gives the format."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Bools, Floats
from ..parallel import map_threads
from ..terrain.heightfield import Grid
from ..terrain.meshes import Layout
from ..terrain.splat import Bytes
from ..visibility.fog.masks import EXPLORED, HIDDEN, VISIBLE, FogMasks, fog_alpha, fog_states
from ..visibility.fog.viewers import Viewer
from . import png
from .container import Container, decoding, deflate, write_container
from .manifest import Record, path_in
from .tile_checks import read_checked

if TYPE_CHECKING:
    from .world import Zone

MAGIC = b"CWFG"
_STATES, _ALPHA, _BLOCKED, _HEIGHTS = b"STAT", b"ALPH", b"WALL", b"HGHT"


def write_masks(masks: FogMasks, states: Bytes, alpha: Bytes, threads: int = 0) -> bytes:
    arrays = {
        (_HEIGHTS, 0): masks.heights.astype("<f4"),
        (_STATES, 0): states,
        (_ALPHA, 0): alpha,
        (_BLOCKED, 0): masks.blocked.astype(np.uint8),
    }
    packed = map_threads(lambda array: deflate([array.tobytes()], 1), [*arrays.values()], threads)
    return write_container(MAGIC, dict(zip(arrays, packed, strict=True)))


def chunk_rectangles(
    size: Sequence[float], layout: Layout, indices: Sequence[tuple[int, int]]
) -> list[list[float]]:
    """Each chunk's least u and v, and then its greatest, on a fog grid of `size` metres."""
    starts = np.array(indices).reshape(-1, 2) * layout.chunk_cells
    stops = np.minimum(starts + layout.chunk_cells, layout.grid.cells)
    return list(
        (np.hstack([starts, stops]) * np.tile(np.divide(layout.grid.spacing, size), 2)).tolist()
    )


def fog_record(masks: FogMasks, viewers: Sequence[Viewer], blurs: int) -> Record:
    """All but its files, its chunks and its inputs."""
    return {
        "grid": asdict(masks.grid),
        "uv": masks.grid.uv_matrix.tolist(),
        "hills": masks.hills,
        "blurs": blurs,
        "viewers": viewer_records(viewers),
    }


def viewer_records(viewers: Sequence[Viewer]) -> list[Record]:
    def plain(value: Any) -> Any:  # JSON has no infinity, and no NumPy numbers
        return value if isinstance(value, str) else np.clip(np.float64(value), -1e30, 1e30).tolist()

    return [{key: plain(value) for key, value in vars(viewer).items()} for viewer in viewers]


class ZoneFog:
    """Arrays are (rows, columns) with row 0 in the south, and are read when first used."""

    def __init__(self, folder: Path, record: Record, zone: Zone) -> None:
        self._zone, grid = zone, record["grid"]
        columns, rows = map(int, grid["cells"])
        (across, along), (x, y) = map(float, grid["spacing"]), map(float, grid["origin"])
        self.grid = Grid((columns, rows), (across, along), (x, y), float(grid["heading"]))
        #: (2, 3) from logic (x, y, 1) to (u, v), whose origin is at the bottom left.
        self.uv = np.array(record["uv"], float).reshape(2, 3)
        #: (chunks, 2, 2): the least and the greatest (u, v) of each of the zone's chunks.
        self.chunk_uv = np.array(record["chunks"], float).reshape(len(zone.chunks), 2, 2)
        self.hills, self.blurs = bool(record["hills"]), int(record["blurs"])
        self.viewers = tuple(
            Viewer(**viewer | {"position": tuple(viewer["position"])})
            for viewer in record["viewers"]
        )
        self.path, self.alpha_path = (path_in(folder, r["file"]) for r in (record, record["alpha"]))
        self._checksum, self._alpha_checksum = record["checksum"], record["alpha"]["checksum"]

    def _read(self, tag: bytes, kind: str = "u1") -> Any:
        data = Container(self.path, MAGIC, self._checksum).read((tag, 0))
        with decoding(self.path):
            return np.frombuffer(data, kind).reshape(self.grid.cells[::-1])

    @cached_property
    def states(self) -> Bytes:
        """Hidden 0, explored 1 and visible 2, as the level starts."""
        return np.array(self._read(_STATES))

    @cached_property
    def alpha(self) -> Bytes:
        return np.array(self._read(_ALPHA))

    @cached_property
    def blocked(self) -> Bools:
        return np.array(self._read(_BLOCKED), bool)

    @cached_property
    def heights(self) -> Floats:
        """Metres at each cell's middle, or NaN where there is no ground."""
        return np.array(self._read(_HEIGHTS, "<f4"))

    def state_at(self, xy: ArrayLike) -> Bytes:
        """The states (...) at logic (..., 2): hidden off the map, and repeating round a loop."""
        cells = np.floor(self.grid.to_cells(xy))
        inside = ((cells >= 0) & (cells < self.grid.cells)) | self._zone.wraps
        on_map = (inside & np.isfinite(cells)).all(axis=-1)
        at = (np.where(on_map[..., None], cells, 0) % self.grid.cells).astype(np.intp)
        return np.where(on_map, self.states[at[..., 1], at[..., 0]], HIDDEN).astype(np.uint8)

    def states_for(self, viewers: Sequence[Viewer]) -> Bytes:
        """The states once `viewers` replace the level's own, whose cells stay explored."""
        grids = self.blocked, self.heights, self.states != HIDDEN
        return fog_states(FogMasks(self.grid, self._zone.wraps, *grids, self.hills), viewers)

    def summary(self) -> dict[str, Any]:
        """A few flat facts, for `inspect`."""
        return {
            "cells": "{} × {}".format(*self.grid.cells),
            "cell_size": round(max(self.grid.spacing), 6),
            "viewers": len(self.viewers),
            "blocked_cells": int(self.blocked.sum()),
            "explored_cells": int((self.states == EXPLORED).sum()),
            "visible_cells": int((self.states == VISIBLE).sum()),
        }

    def problems(self) -> list[str]:
        """Reads all its files, and says how they break the promises, for `verify`."""
        read_checked(self.alpha_path, self._alpha_checksum)
        if self.states.max() > VISIBLE:
            return ["The fog has a state other than hidden, explored and visible."]
        found, zone = [], self._zone
        if not np.array_equal(self.states_for(self.viewers), self.states):
            found.append("The fog's visible cells are not those that its viewers see.")
        alpha = fog_alpha(self.states, self.blurs, zone.wraps)
        images = self.alpha, png.read_png(self.alpha_path)[..., 0]
        if not all(np.array_equal(alpha, image) for image in images):
            found.append("The fog's alpha image does not follow from its states.")
        spare = np.subtract(self.grid.size, zone.layout.grid.size) / self.grid.spacing
        if (np.where(zone.wraps, np.abs(spare), -spare) > 0.01).any():
            found.append("The fog's grid does not fit the terrain.")
        return found
