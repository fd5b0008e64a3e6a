"""A zone's lightmaps in an export. docs/format-light.md specifies them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..arrays import Floats
from ..settings import Settings
from .container import decoding
from .exr import read_exr
from .light_coding import RGBM_POWER, RGBM_RANGE, from_rgbm
from .manifest import Record
from .png import read_png
from .tile_checks import tile_problems

if TYPE_CHECKING:
    from .world import Zone

LIGHTMAP, RGBM, OCCLUSION, SHADOW_MASK = "lightmap", "lightmap_rgbm", "occlusion", "shadow_mask"


@dataclass(frozen=True)
class Sun:
    """A sun lamp of the bake, which a game needs if it draws the direct light itself."""

    #: The unit vector towards it, in the space of the bake.
    direction: tuple[float, ...]
    #: Linear RGB on a surface that faces it: the lamp's colour × its strength.
    irradiance: tuple[float, ...]
    #: The angle across its disc, in radians.
    angle: float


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
        "suns": [asdict(sun) for sun in suns],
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


class ZoneLight:
    def __init__(self, folder: Path, record: Record, zone: Zone) -> None:
        self._zone = zone
        self.tiles = [str(name) for name in record["tiles"]]

    def summary(self) -> dict[str, Any]:
        """A few flat facts, for `inspect`."""
        return {}

    def problems(self) -> list[str]:
        """Reads all its files, and says how they break the promises, for `verify`."""
        return [p for name in self.tiles for p in tile_problems(self._zone, name, read_lightmap)]
