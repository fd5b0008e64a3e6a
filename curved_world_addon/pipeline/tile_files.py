"""What the stages that bake tiles share: their texel density, and their files."""

import math

import numpy as np

from ..bakes.tiles import MOST_TEXELS_A_SIDE, Index, TileGrid
from .job import ZoneJob

_FEWEST_TEXELS = 512**2  # in a zone, at up to `_FINEST` a metre
_FINEST = 4
_MOST_LIGHT_TEXELS = 4096**2


def automatic_density(job: ZoneJob, most_texels: int) -> float:
    """Texels a metre: 1, or the power of two that suits a very small or a large zone or chunk."""
    area = math.prod(job.layout.grid.size)
    finest = max(_FINEST, 1 / max(job.layout.grid.spacing))
    wanted = min(max(math.sqrt(_FEWEST_TEXELS / area), 1), finest, math.sqrt(most_texels / area))
    chunk = np.multiply(job.layout.chunk_extent((0, 0)), job.layout.grid.spacing).max()
    return 2.0 ** math.floor(math.log2(min(wanted, MOST_TEXELS_A_SIDE / chunk)))


def tile_grid(job: ZoneJob, density: float) -> TileGrid:
    return TileGrid.at_density(job.layout, job.zone.terrain.wraps, density)


class TileFiles:
    """Adds images to the chunks' `textures`, in one folder. Safe on several threads."""

    def __init__(self, job: ZoneJob, folder: str) -> None:
        self._job, self._folder = job, folder
        self._textures = {tuple(c["index"]): c["textures"] for c in job.record["chunks"]}
        self._names: set[str] = set()

    @property
    def chunks(self) -> list[Index]:
        return list(self._textures)

    @property
    def names(self) -> list[str]:
        """Those added so far. A stage records them as "tiles", for `ZoneJob.keep`."""
        return sorted(self._names)

    def add(self, index: Index, name: str, suffix: str, data: bytes) -> None:
        file = f"{self._folder}/x{index[0]}_y{index[1]}.{name}{suffix}"
        self._textures[index][name] = self._job.add_checked(file, data)
        self._names.add(name)


def light_density(job: ZoneJob) -> float:
    """Texels a metre in the zone's lightmaps."""
    return job.settings.light_density or automatic_density(job, _MOST_LIGHT_TEXELS)
