"""A zone's surface tiles and far map in an export. docs/surface.md gives the format."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ..arrays import Floats, unit
from ..terrain.heightfield import Grid
from . import png
from .manifest import Record, path_in
from .tile_checks import read_checked, tile_problems

if TYPE_CHECKING:
    from .world import Zone

ALBEDO, NORMAL = "albedo", "normal"


def surface_record(
    inputs: int, density: float, grid: Grid, far_map: Record, size: tuple[int, int], overlaid: bool
) -> Record:
    """`far_map` is its file's record, and `size` its (columns, rows)."""
    uv = grid.uv_matrix
    return {
        "inputs": inputs,
        "tiles": [ALBEDO, NORMAL],
        "density": density,
        "normal_space": "logic",
        "far_map": far_map | {"size": list(size), "uv": uv.tolist(), "overlay": overlaid},
    }


def read_albedo(path: Path) -> Floats:
    """(rows, columns, 3) linear colours of a tile or of the far map, south row first."""
    return png.linear(png.read_png(path) / np.float32(255))


def read_normals(path: Path) -> Floats:
    """(rows, columns, 3) unit vectors in logic space, south row first."""
    return unit(png.read_png(path) / np.float32(127.5) - 1)


class ZoneSurface:
    def __init__(self, folder: Path, record: Record, zone: Zone) -> None:
        self._zone, far_map = zone, record["far_map"]
        #: The texels a metre that the tiles were made for.
        self.density = float(record["density"])
        self.far_map = path_in(folder, far_map["file"])
        columns, rows = map(int, far_map["size"])
        self.far_map_size = columns, rows
        #: (2, 3) from logic (x, y, 1) to the far map's (u, v), whose origin is at the bottom left.
        self.far_map_uv = np.array(far_map["uv"], float).reshape(2, 3)
        self.has_overlay = bool(far_map["overlay"])
        self._checksum = int(far_map["checksum"])

    def summary(self) -> dict[str, Any]:
        """A few flat facts, for `inspect`."""
        return {
            "texels_a_metre": self.density,
            "far_map": "{} × {}".format(*self.far_map_size),
            "overlay": self.has_overlay,
        }

    def problems(self) -> list[str]:
        """Reads all its files, and says how they break the promises, for `verify`."""
        found = [
            problem
            for name in (ALBEDO, NORMAL)
            for problem in tile_problems(self._zone, name, png.read_png)
        ]
        read_checked(self.far_map, self._checksum)
        if png.read_png(self.far_map).shape[1::-1] != self.far_map_size:
            found.append("The far map does not have the size that world.json gives.")
        return found
