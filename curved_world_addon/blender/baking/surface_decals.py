"""Roads and decals seen from above, unlit, with their real materials.

A mirror over them is baked. Its rays go straight down, as an orthographic camera's would, but only
where there is something to see, and no render result or handler of the author's is touched. What
a white background adds to a black one gives the alpha.
"""

from typing import Any

import bpy
import numpy as np

from ...arrays import Floats, Ints
from ...bakes.scenery import Shape
from ...bakes.surface.filtering import planes_of
from ...bakes.surface.projection import Projection, View
from ...props.model import Surface
from ..props.shading import require_images
from .lamps import plain_world
from .meshes import new_mesh, scatter
from .unlit import unlit
from .workshop import NAME, Workshop

_SAMPLES = 16


class DecalStudio:
    def __init__(self, shop: Workshop, projection: Projection, metres: float, real: bool) -> None:
        """`real` says that the decals' materials are those of the open file."""
        self._shop, self._projection, self._metres = shop, projection, metres
        self._to_metres = np.diag([metres, metres, metres, 1.0])
        names = {name for prop in projection.decals.props for name in prop.lods[0].materials}
        found = {m.name_full: m for m in bpy.data.materials if real and m.name_full in names}
        require_images(found.values())
        self._materials = {name: unlit(shop, found.get(name), True) for name in names}
        self._mirror, graph = shop.material()
        polished = graph.value("ShaderNodeBsdfAnisotropic", (1, 1, 1, 1), 0.0)
        graph.node("ShaderNodeOutputMaterial", polished)
        self._backgrounds = [plain_world(shop, (level,) * 3) for level in (0, 1)]
        cycles = shop.scene.cycles
        # Rays that end by chance would make a half-clear decal grainy.
        cycles.min_light_bounces, cycles.min_transparent_bounces = 2, cycles.transparent_max_bounces

    def _place(self, surface: Surface, matrices: Floats) -> None:
        shop, materials = self._shop, [self._materials[name] for name in surface.materials]
        mesh = new_mesh(shop, Shape.of(surface), materials, self._to_metres)
        scatter(shop, shop.new("objects", mesh), matrices / (1, 1, 1, self._metres))

    def _sheet(self, positions: Floats, triangles: Ints, uv: Floats) -> Any:
        down = np.broadcast_to((0.0, 0.0, -1.0), positions.shape)
        shape = Shape(positions, triangles[:, ::-1], down, attributes={f"uv:{NAME}": uv})
        return self._shop.place(new_mesh(self._shop, shape, [self._mirror], self._to_metres))

    def paint(self, columns: range, rows: range) -> tuple[View, Floats] | None:
        """Four linear, premultiplied planes of these texels, or None where no decal reaches."""
        view = self._projection.view(columns, rows)
        if not view:
            return None
        with self._shop.briefly():
            for surface, matrices in view.placed:
                self._place(surface, matrices)
            sheet, size, seen = self._sheet(*view.sheet()), (len(columns), len(rows)), []
            for background in self._backgrounds:
                self._shop.scene.world = background
                seen.append(self._shop.bake(sheet, size, "GLOSSY", _SAMPLES, "DIRECT"))
        black, white = seen
        black[..., 3] *= 1 - (white[..., :3] - black[..., :3]).mean(axis=2)
        return view, planes_of(black.clip(0, 1))
