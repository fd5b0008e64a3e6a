"""A heightfield laid over any mesh from above."""

from dataclasses import replace

import numpy as np

from ..arrays import Floats
from ..errors import InputError
from .freeform.source import MeshTerrain
from .freeform.surfaces import top_surface
from .heightfield import Grid

_MOST_CELLS_A_SIDE = 4096
_LIFT = 1e-5  # metres


class Draped:
    """On the mesh's own grid, or on a finer one where its triangles are smaller than that."""

    def __init__(self, mesh: MeshTerrain) -> None:
        size = np.array(mesh.grid.size)
        spacing = max(
            np.sqrt(2 * size.prod() / len(mesh.triangles)), size.max() / _MOST_CELLS_A_SIDE
        )
        columns, rows = np.maximum(np.rint(size / spacing), mesh.grid.cells).astype(int).tolist()
        steps = float(size[0] / columns), float(size[1] / rows)
        self._mesh = replace(mesh, fixed_grid=Grid((columns, rows), steps, mesh.grid.origin))
        self.terrain = top_surface(self._mesh)
        if self.terrain.holes.all():
            raise InputError("Seen from above, the terrain has no ground. Export it as free-form.")

    def attribute(self, name: str) -> Floats:
        """(rows + 1, columns + 1, k) from 0 to 1, at the samples.

        Lifting each corner by a trace of its value lifts the top surface by a trace of the blend.
        """
        mesh, planes = self._mesh, []
        corners = mesh.positions[mesh.triangles].reshape(-1, 3)
        apart = np.arange(len(corners)).reshape(-1, 3)
        for values in np.moveaxis(mesh.attributes[name], -1, 0):
            lifted = corners + values.reshape(-1, 1) * np.array([0, 0, _LIFT])
            surface = top_surface(replace(mesh, positions=lifted, triangles=apart))
            planes.append((surface.heights - self.terrain.heights) / _LIFT)
        return np.stack(planes, axis=-1).clip(0, 1).astype(np.float32)
