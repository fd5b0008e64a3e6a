"""Paints coats of masks on the warped ground. A mask that changes costs only its own texture."""

from functools import cache
from typing import Any

import gpu
import numpy as np

from ...formats.png import linear
from ...guides.drapes import Coat, Drape, Mask
from ...warp.stack import WarpStack
from ..viewport import drawing

_MASKS = "first", "second", "third"
_FRAGMENT = """
bool holds(sampler2D mask, ivec2 cell) {
  return ((int(texelFetch(mask, ivec2(cell.x >> 3, cell.y), 0).r) >> (cell.x & 7)) & 1) != 0;
}
void main() {
  vec2 size = vec2(to_column.w, to_row.w);
  vec2 at = vec2(dot(to_column.xyz, vec3(place, 1.0)), dot(to_row.xyz, vec3(place, 1.0)));
  if (any(greaterThan(abs(at - 0.5 * size), 0.5 * size + 0.5))) {
    discard;
  }
  ivec2 cell = ivec2(clamp(at, vec2(0.0), size - 0.5));
  int choice = holds(first, cell) ? 0 : holds(second, cell) ? 1 : holds(third, cell) ? 2 : 3;
  result = texelFetch(colours, ivec2(choice, 0), 0);
}
"""


@cache
def _shader() -> Any:
    passed = gpu.types.GPUStageInterfaceInfo("curved_world_coat")
    passed.smooth("VEC2", "place")
    info = gpu.types.GPUShaderCreateInfo()
    info.push_constant("MAT4", "ModelViewProjectionMatrix")
    info.push_constant("VEC4", "to_column")
    info.push_constant("VEC4", "to_row")
    for slot, name in enumerate((*_MASKS, "colours")):
        info.sampler(slot, "FLOAT_2D", name)
    info.vertex_in(0, "VEC3", "pos")
    info.vertex_in(1, "VEC2", "logic")
    info.vertex_out(passed)
    info.fragment_out(0, "VEC4", "result")
    info.vertex_source(
        "void main() { place = logic; gl_Position = ModelViewProjectionMatrix * vec4(pos, 1.0); }"
    )
    info.fragment_source(_FRAGMENT)
    return gpu.shader.create_from_info(info)


def _texture(values: Any, kind: str) -> Any:
    flat = np.ascontiguousarray(values, np.float32).ravel()  # Blender takes only floats
    data = gpu.types.Buffer("FLOAT", len(flat), flat)
    return gpu.types.GPUTexture(values.shape[1::-1], format=kind, data=data)


def _texture_of(mask: Mask) -> Any:
    if mask.texture is None:
        mask.texture = _texture(mask.bits, "R16F")
    return mask.texture


@cache
def _palette(colours: Any) -> Any:
    row = np.array([colours])
    row[..., :3] = linear(row[..., :3])
    return _texture(row, "RGBA16F")


def _vertices(name: str, values: Any) -> Any:
    layout = gpu.types.GPUVertFormat()
    layout.attr_add(id=name, comp_type="F32", len=values.shape[1], fetch_mode="FLOAT")
    buffer = gpu.types.GPUVertBuf(layout, len(values))
    buffer.attr_fill(name, np.ascontiguousarray(values, np.float32))
    return buffer


class Canvas:
    """A drape on the graphics card. A new warp replaces only its positions."""

    def __init__(self, drape: Drape) -> None:
        self._drape = drape
        self._fixed: tuple[Any, Any] | None = None
        self._warped: tuple[WarpStack, Any] | None = None

    def _batch(self, shown: WarpStack) -> Any:
        positions = self._drape.positions
        if not self._fixed:
            indices = np.ascontiguousarray(self._drape.triangles, np.int32)
            logic = _vertices("logic", positions[:, :2] - positions[0, :2])
            self._fixed = logic, gpu.types.GPUIndexBuf(type="TRIS", seq=indices)
        if not self._warped or self._warped[0] != shown:
            batch = gpu.types.GPUBatch(type="TRIS", buf=self._fixed[0], elem=self._fixed[1])
            batch.vertbuf_add(_vertices("pos", shown.warp(positions)))
            self._warped = shown, batch
        return self._warped[1]

    def paint(self, context: Any, coat: Coat, shown: WarpStack) -> None:
        shader, batch = _shader(), self._batch(shown)
        start, *steps = coat.grid.to_cells(self._drape.positions[0, :2] + [(0, 0), (1, 0), (0, 1)])
        spare = len(_MASKS) - len(coat.masks)  # filled with repeats of the first
        masks, colours = (
            coat.masks[:1] * spare + coat.masks,
            coat.colours[:1] * spare + coat.colours,
        )
        textures = [*map(_texture_of, masks), _palette(colours)]
        with drawing.in_metres(context, lift=0.009):
            gpu.state.depth_test_set("LESS_EQUAL")
            gpu.state.blend_set("ALPHA")
            shader.bind()
            for axis, name in enumerate(("to_column", "to_row")):
                slopes = (step[axis] - start[axis] for step in steps)
                shader.uniform_float(name, (*slopes, start[axis], coat.grid.cells[axis]))
            for name, texture in zip((*_MASKS, "colours"), textures, strict=True):
                shader.uniform_sampler(name, texture)
            batch.draw(shader)
