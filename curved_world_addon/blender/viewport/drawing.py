"""Puts layers on screen. Nothing here depends on the size of the level."""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import blf
import gpu
import numpy as np
from bpy_extras.view3d_utils import location_3d_to_region_2d
from gpu_extras.batch import batch_for_shader
from mathutils import Matrix, Vector

from ...guides.shapes import WHITE, Colour, Label, Shape, quads
from ...guides.warp_grid import STRETCH_COLOURS
from .. import zones
from ..ui.base import wrapped
from .layers import Layer, Row

_BACKDROP: Colour = (0.06, 0.06, 0.07, 0.85)
_TEXT: Colour = (0.92, 0.92, 0.92, 1.0)
#: In points, which are pixels at a resolution scale of 1.
_FONT, _LINE, _PAD, _SCALE_WIDTH = 12, 18, 10, 260


@contextmanager
def in_metres(context: Any, lift: float = 0.0) -> Iterator[None]:
    """Draws metres, brought nearer the eye by a share `lift`, so that the ground does not hide
    what lies on it. That moves nothing on screen."""
    view = context.region_data
    if view.is_perspective:
        nearer = Matrix.Scale(1 - lift, 4)
    else:
        nearer = Matrix.Translation((0, 0, lift * view.view_distance))
    in_units = Matrix.Scale(1 / zones.metres_per_unit(context.scene), 4)
    with gpu.matrix.push_pop():
        gpu.matrix.load_matrix(nearer @ gpu.matrix.get_model_view_matrix() @ in_units)
        try:
            yield
        finally:
            gpu.state.blend_set("NONE")
            gpu.state.depth_test_set("NONE")
            gpu.state.depth_mask_set(False)


def _shader(shape: Shape) -> Any:
    is_line = shape.corners.shape[1] == 2
    return gpu.shader.from_builtin("POLYLINE_SMOOTH_COLOR" if is_line else "SMOOTH_COLOR")


def _batch(shape: Shape) -> Any:
    colours = np.broadcast_to(shape.colours, (*shape.corners.shape[:2], 4))
    content = {
        "pos": np.ascontiguousarray(shape.corners.reshape(-1, 3), np.float32),
        "color": np.ascontiguousarray(colours.reshape(-1, 4), np.float32),
    }
    kind = "LINES" if shape.corners.shape[1] == 2 else "TRIS"
    return batch_for_shader(_shader(shape), kind, content)


def draw_shape(context: Any, shape: Shape, batch: Any = None) -> None:
    shader = _shader(shape)
    shader.bind()
    if shape.corners.shape[1] == 2:
        shader.uniform_float("viewportSize", gpu.state.viewport_get()[2:])
        shader.uniform_float("lineWidth", shape.width * context.preferences.system.ui_scale)
    gpu.state.blend_set("ALPHA")
    (batch or _batch(shape)).draw(shader)


def draw_shapes(context: Any, layers: Iterable[Layer]) -> None:
    with in_metres(context, lift=0.012):
        for layer in layers:
            if layer.batches is None:
                layer.batches = [(s, _batch(s)) for s in layer.shapes if len(s.corners)]
            for shape, batch in layer.batches:
                gpu.state.depth_test_set("NONE" if shape.on_top else "LESS_EQUAL")
                draw_shape(context, shape, batch)


def _box(context: Any, x: float, y: float, width: float, height: float, *colours: Colour) -> None:
    """Shaded from the first colour on the left to the last on the right."""
    corners = np.array([[(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)]]) * (width, height, 0)
    shades = np.array(colours)[[[0, -1, -1], [0, -1, 0]]]
    draw_shape(context, Shape(quads(corners + (x, y, 0)), shades))


def disc(centre: Sequence[float], radius: float, colour: Colour) -> Shape:
    """In the XY plane."""
    turns = np.linspace(0, math.tau, 25)
    rim = np.column_stack([np.cos(turns), np.sin(turns), 0 * turns]) * radius
    return Shape(np.stack([0 * rim[1:], rim[:-1], rim[1:]], axis=1) + (*centre, 0), colour)


def _write(text: str, x: float, y: float, colour: Colour = _TEXT) -> None:
    blf.color(0, *colour)
    blf.position(0, round(x), round(y), 0)
    blf.draw(0, text)


def draw_tag(context: Any, x: float, y: float, text: str, colour: Colour = _TEXT) -> None:
    """Text on a dark plate, to the right of a pixel."""
    point = context.preferences.system.ui_scale
    blf.size(0, _FONT * point)
    width = blf.dimensions(0, text)[0]
    _box(context, x + 10 * point, y - 9 * point, width + 10 * point, 18 * point, _BACKDROP)
    _write(text, x + 15 * point, y - 4 * point, colour)


def _draw_label(context: Any, label: Label, scale: float) -> None:
    at = location_3d_to_region_2d(
        context.region, context.region_data, Vector(label.position / scale)
    )
    if at is None:
        return
    point = context.preferences.system.ui_scale
    for radius, colour in ((5.5, _BACKDROP), (4, label.colour)):
        draw_shape(context, disc(at, radius * point, colour))
    if label.text:
        draw_tag(context, at.x, at.y, label.text, WHITE)


def _draw_scale(context: Any, x: float, y: float, point: float) -> None:
    """The stretches' colours, with their numbers on the line below."""
    stops = list(STRETCH_COLOURS.items())
    step = _SCALE_WIDTH * point / (len(stops) - 1)
    for number, (ratio, colour) in enumerate(stops):
        if number:
            _box(
                context, x + (number - 1) * step, y, step, 10 * point, stops[number - 1][1], colour
            )
        text = f"×{ratio:g}"
        left = number * (step - blf.dimensions(0, text)[0] / (len(stops) - 1))
        _write(text, x + left, y - (_LINE - 3) * point)


def _draw_legend(context: Any, rows: list[Row]) -> None:
    """At the bottom right, clear of the sidebar."""
    point = context.preferences.system.ui_scale
    blf.size(0, _FONT * point)
    lines = [(row, n, part) for row in rows for n, part in enumerate(wrapped(row.text, 60))]
    last_scale = next((line for line in reversed(lines) if line[0].has_scale), None)
    widths = [blf.dimensions(0, text)[0] / point + 18 * bool(row.colour) for row, _, text in lines]
    width = (max(*widths, _SCALE_WIDTH * bool(last_scale)) + 2 * _PAD) * point
    height = ((len(lines) + 2 * bool(last_scale)) * _LINE + 2 * _PAD - 4) * point
    sidebar = next(region for region in context.area.regions if region.type == "UI")
    covered = sidebar.width * (
        sidebar.alignment == "RIGHT" and sidebar.x < context.region.x + context.region.width - 1
    )
    left = max(context.region.width - covered - width - _PAD * point, 0)
    _box(context, left, _PAD * point, width, height, _BACKDROP)
    x, y = left + _PAD * point, height + 6 * point
    for line in lines:
        row, number, text = line
        y -= _LINE * point
        if row.colour and not number:
            _box(context, x, y - point, 11 * point, 11 * point, row.colour)
        _write(text, x + 18 * point * bool(row.colour), y)
        if line is last_scale:
            _draw_scale(context, x, y - _LINE * point, point)
            y -= 2 * _LINE * point


def draw_text(context: Any, layers: Sequence[Layer]) -> None:
    scale = zones.metres_per_unit(context.scene)
    for layer in layers:
        for label in layer.labels:
            _draw_label(context, label, scale)
    rows = list(dict.fromkeys(row for layer in layers for row in layer.rows))
    if rows:
        _draw_legend(context, sorted(rows, key=lambda row: not row.has_scale))
    gpu.state.blend_set("NONE")
