"""A zone's lightmaps in an export. docs/format-light.md specifies them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Floats
from ..bakes.light import Sun
from ..errors import InputError
from ..settings import Settings
from .atlas import PropLight, terrain_tile_problems
from .container import decoding
from .exr import read_exr
from .light_coding import RGBM_POWER, RGBM_RANGE, from_rgbm
from .manifest import Record
from .png import read_png
from .probes import ZoneProbes
from .tile_checks import tile_problems

if TYPE_CHECKING:
    from .world import Zone

LIGHTMAP, RGBM, OCCLUSION, SHADOW_MASK = "lightmap", "lightmap_rgbm", "occlusion", "shadow_mask"


def _sun_record(sun: Sun) -> Record:
    vectors = {"direction": sun.direction.tolist(), "irradiance": sun.irradiance.tolist()}
    return vectors | {"angle": sun.angle}


def _read_sun(record: Record) -> Sun:
    direction, irradiance = (np.array(record[key], float) for key in ("direction", "irradiance"))
    return Sun(direction, irradiance / np.pi, float(record["angle"]))


def light_record(
    settings: Settings,
    inputs: int,
    tiles: Sequence[str],
    density: float,
    suns: Sequence[Sun] = (),
    atlas: Record | None = None,
    probes: Record | None = None,
) -> Record:
    """The zone's "lightmaps". `inputs` and `tiles` are what `ZoneJob.keep` reads."""
    return {
        "inputs": inputs,
        "tiles": list(tiles),
        "source": "image" if settings.lightmap_image else "bake",
        "space": settings.light_space,
        "mode": settings.light_mode,
        "density": density,
        "rgbm": {"range": RGBM_RANGE, "power": RGBM_POWER},
        "occlusion_distance": settings.ambient_occlusion,
        "suns": [_sun_record(sun) for sun in suns],
        "atlas": atlas or None,
        "probes": probes,
    }


def read_lightmap(path: Path) -> Floats:
    """(rows, columns, 3) linear light, south row first, from a tile in either encoding."""
    if path.suffix == ".exr":
        return read_exr(path)
    texels = read_png(path)
    with decoding(path):
        if texels.shape[2:] != (4,):
            raise ValueError("it is not a lightmap")
    return from_rgbm(texels)


def _reader(name: str) -> Callable[[Path], Any]:
    return read_png if name in (OCCLUSION, SHADOW_MASK) else read_lightmap


class ZoneLight:
    """The record "lightmaps". The tiles are in each chunk's `textures`."""

    def __init__(self, folder: Path, record: Record, zone: Zone) -> None:
        self._zone = zone
        #: The names of the chunks' textures that hold light.
        self.tiles = [str(name) for name in record["tiles"]]
        self.source, self.space, self.mode = (str(record[k]) for k in ("source", "space", "mode"))
        #: Texels a metre.
        self.density = float(record["density"])
        self.suns = [_read_sun(sun) for sun in record["suns"]]
        #: Where each static prop instance's light is, or None if none has texels.
        self.props = PropLight(folder, record["atlas"], zone) if record["atlas"] else None
        self.probes = ZoneProbes(folder, record["probes"], zone) if record["probes"] else None

    def probe(self, points: ArrayLike, normals: ArrayLike) -> Floats:
        """The light (n, 3) at logic `points` (n, 3) on logic `normals`, in the lightmap's units.

        Off the map it is that of the nearest edge, or of the place round the loop.
        """
        if not self.probes:
            raise InputError(
                f'The zone "{self._zone.name}" has no probes. Build it with probe_spacing above 0.'
            )
        return self.probes.light(points, normals)

    def summary(self) -> dict[str, Any]:
        """A few flat facts, for `inspect`."""
        textures = (chunk.textures for chunk in self._zone.chunks)
        return {
            "source": self.source,
            "space": self.space,
            "mode": self.mode,
            "density": round(self.density, 4),
            "images": sum(name in own for own in textures for name in self.tiles),
            "suns": len(self.suns),
            "probe_spacing": round(self.probes.spacing, 3) if self.probes else 0,
        }

    def problems(self) -> list[str]:
        """Reads all its files, and says how they break the promises, for `verify`."""
        found = list(self.probes.problems()) if self.probes else []
        for name in self.tiles:
            found += tile_problems(self._zone, name, _reader(name))
            if self._zone.is_freeform:
                found += terrain_tile_problems(self._zone, name, _reader(name))
        return found + list(self.props.problems(_reader) if self.props else ())
