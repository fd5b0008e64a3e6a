"""Puts an export's meshes on screen, with their baked images or in their LODs' colours."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gpu
from gpu_extras.batch import batch_for_shader
from mathutils import Vector

from ...guides.exported import PROPS, Arrays, lod_colour
from ...guides.pictures import Picture
from ...guides.shapes import Colour
from . import drawing, shaders
from .shadings import FAR_MAP, SHADINGS

_UNBAKED: Colour = (0.6, 0.6, 0.6, 1.0)


@dataclass(eq=False)
class Mesh:
    level: int
    #: Neighbours differ a little in shade, which shows the chunks.
    shade: float
    triangle_count: int
    size: int
    #: By name, those that the export has.
    images: Mapping[str, Path]
    #: Given up once they are on the graphics card.
    arrays: Arrays | None
    batch: Any = None

    def draw(self, shader: Any) -> None:
        if self.arrays:
            positions, triangles, uv, tints = self.arrays
            content = {"pos": positions, "uv": uv, "tint": tints}
            self.batch = batch_for_shader(shaders.baked(), "TRIS", content, indices=triangles)
            self.arrays = None
        self.batch.draw(shader)


def draw_meshes(context: Any, meshes: Iterable[Mesh], pictures: Mapping[Path, Picture]) -> None:
    """A mesh is plain grey until it has an image that the shading asks for."""
    options = context.scene.curved_world_view
    shading = SHADINGS[options.export_shading]
    exposure = 2 ** (options.export_exposure + context.scene.view_settings.exposure)
    from_eye = context.region_data.view_matrix.inverted_safe().to_3x3() @ Vector((-0.3, 0.6, 1))
    with drawing.in_metres(context, lift=0.006):
        gpu.state.depth_test_set("LESS_EQUAL")
        gpu.state.depth_mask_set(True)
        for mesh in meshes:
            paths = mesh.images.get(shading.colour), mesh.images.get(shading.light)
            colours, light = (
                shaders.texture_of(pictures[p]) if p and p in pictures else None for p in paths
            )
            shader = shaders.baked() if colours or light else shaders.facets()
            shader.bind()
            if colours or light:
                shader.uniform_sampler("colours", colours or shaders.grey())
                shader.uniform_sampler("light", light or shaders.grey())
                shader.uniform_float("exposure", exposure if light else 0)
                shader.uniform_int("on_map", int(paths[0] == mesh.images.get(FAR_MAP)))
                shader.uniform_int(
                    "tinted", int(mesh.level == PROPS and bool(shading.colour and light))
                )
            else:
                colour = lod_colour(mesh.level) if options.export_shading == "LOD" else _UNBAKED
                shader.uniform_float("colour", [channel * mesh.shade for channel in colour])
                shader.uniform_float("light", from_eye.normalized())
            mesh.draw(shader)
