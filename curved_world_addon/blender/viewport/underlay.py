"""In the image editor, the last baked far map under the overlay that is being painted."""

import math
from typing import Any

import gpu
from bpy.app.translations import pgettext_iface as translate
from gpu_extras.batch import batch_for_shader

from ...errors import FormatError
from . import drawing, shaders
from .export_preview import ExportPreview
from .shadings import CURES, FAR_MAP

_CORNERS = (0, 0), (1, 0), (0, 1), (1, 1)


def _draw(context: Any, far_map: Any, overlay: Any) -> None:
    to_pixels = context.region.view2d.view_to_region
    content = {
        "pos": [(*to_pixels(u, v, clip=False), 0) for u, v in _CORNERS],
        "uv": [(u, v, 0, 0) for u, v in _CORNERS],
        "tint": [(1, 1, 1)] * 4,
    }
    shader, paint = shaders.overlaid(), gpu.texture.from_image(overlay)
    shader.bind()
    shader.uniform_sampler("colours", far_map)
    shader.uniform_sampler("overlay", paint)
    shader.uniform_int("premultiplied", int(overlay.alpha_mode == "PREMUL"))
    batch_for_shader(shaders.baked(), "TRI_STRIP", content).draw(shader)


def draw(context: Any, export: ExportPreview, zone_name: str, overlay: Any) -> None:
    surface = export.surface_of(context.scene, zone_name)
    problem = export.problem or translate(CURES[FAR_MAP])
    if surface:
        try:
            export.pictures.load({surface.far_map: 1}, math.inf)
            far_map = shaders.texture_of(export.pictures.held[surface.far_map])
            return _draw(context, far_map, overlay)
        except FormatError as error:
            problem = str(error)
    drawing.draw_tag(context, 60, 30, problem)
    gpu.state.blend_set("NONE")
