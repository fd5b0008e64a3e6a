"""A zone's fog, kept up to date as viewers move."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..level import ZoneSource
from ..settings import Settings
from ..visibility.fog.ground import fog_grid
from ..visibility.fog.masks import VISIBLE, fog_masks, fog_states
from ..visibility.fog.viewers import Viewer
from .drapes import Coat, Mask
from .shapes import Colour

MOST_CELLS = 1 << 22
#: Of obstacles, and of visible, explored and hidden cells.
COLOURS: tuple[Colour, ...] = (
    (1.0, 0.45, 0.1, 0.75),
    (1.0, 0.95, 0.6, 0.2),
    (0.1, 0.25, 0.6, 0.65),
    (0.0, 0.0, 0.06, 0.95),
)

Viewers = tuple[Viewer, ...]


class LiveFog:
    """`zone.terrain.wraps` must say whether it is a loop."""

    def __init__(self, zone: ZoneSource, settings: Settings, most_cells: int = MOST_CELLS) -> None:
        grid = fog_grid(zone.terrain.grid, zone.terrain.wraps, settings.fog_cell)
        excess = math.prod(grid.cells) / most_cells
        #: Whether its cells are larger than a build's.
        self.is_coarse = excess > 1
        if self.is_coarse:
            settings = replace(settings, fog_cell=grid.spacing[0] * math.ceil(math.sqrt(excess)))
        self.masks = fog_masks(zone, settings)
        self._blocked, self._explored = Mask.of(self.masks.blocked), Mask.of(self.masks.explored)
        self._seen: list[tuple[Viewers, Mask]] = []
        self._visible = Mask(np.zeros_like(self._blocked.bits))

    def _sight_of(self, group: Viewers) -> Mask:
        known = next((mask for viewers, mask in self._seen if viewers == group), None)
        return known or Mask.of(fog_states(self.masks, group) == VISIBLE)

    def coat(self, groups: Sequence[Viewers]) -> Coat:
        """Only a group that has changed since the last call looks again."""
        seen = [(group, self._sight_of(group)) for group in groups if group]
        if seen != self._seen:
            self._seen, self._visible = seen, Mask(np.zeros_like(self._blocked.bits))
            for _, mask in seen:
                self._visible.bits |= mask.bits
        masks = self._blocked, self._visible, self._explored
        return Coat(self.masks.grid, masks, COLOURS)
