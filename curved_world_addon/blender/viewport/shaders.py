"""The shaders and textures that show an export. They give linear colours, as Blender expects."""

from functools import cache
from typing import Any

import gpu
import numpy as np

from ...guides.pictures import Picture

# Blender 4.5 cannot set the filter of a texture that Python made.
_BILINEAR = """
vec3 bilinear(sampler2D picture, vec2 uv) {
  vec2 last = vec2(textureSize(picture, 0) - 1);
  vec2 at = clamp(uv * (last + 1.0) - 0.5, vec2(0.0), last);
  ivec2 low = ivec2(floor(at)), high = ivec2(ceil(at));
  vec4 south = mix(texelFetch(picture, low, 0), texelFetch(picture, ivec2(high.x, low.y), 0), fract(at.x));
  vec4 north = mix(texelFetch(picture, ivec2(low.x, high.y), 0), texelFetch(picture, high, 0), fract(at.x));
  return mix(south, north, fract(at.y)).rgb;
}
vec3 from_srgb(vec3 c) {
  return mix(c / 12.92, pow((c + 0.055) / 1.055, vec3(2.4)), step(0.04045, c));
}
"""  # noqa: E501

_FACETS = """
void main() {
  float facing = abs(dot(normalize(cross(dFdx(seen), dFdy(seen))), light));
  result = vec4(from_srgb(colour.rgb) * (0.2 + 0.8 * facing * facing), 1.0);
}
"""

# Light of any strength eases towards white, and is never clipped.
_BAKED = """
void main() {
  vec3 colour = from_srgb(bilinear(colours, on_map != 0 ? place.zw : place.xy));
  colour = tinted != 0 ? own_colour : colour;
  vec3 lit = 1.0 - exp(-exposure * colour * bilinear(light, place.xy));
  result = vec4(exposure > 0.0 ? lit : colour, 1.0);
}
"""

_OVERLAID = """
void main() {
  ivec2 size = textureSize(overlay, 0);
  vec4 paint = texelFetch(overlay, clamp(ivec2(place.xy * vec2(size)), ivec2(0), size - 1), 0);
  vec3 under = from_srgb(bilinear(colours, place.xy)) * (1.0 - paint.a);
  result = vec4(under + paint.rgb * (premultiplied != 0 ? 1.0 : paint.a), 1.0);
}
"""


def _shader(main: str, samplers: tuple[str, ...] = (), **constants: str) -> Any:
    """Its vertices have `pos`, a `uv` of four numbers and a `tint`."""
    passed = gpu.types.GPUStageInterfaceInfo("curved_world_surface")
    passed.smooth("VEC3", "seen")
    passed.smooth("VEC4", "place")
    passed.smooth("VEC3", "own_colour")
    info = gpu.types.GPUShaderCreateInfo()
    info.push_constant("MAT4", "ModelViewProjectionMatrix")
    for name, kind in constants.items():
        info.push_constant(kind, name)
    for slot, name in enumerate(samplers):
        info.sampler(slot, "FLOAT_2D", name)
    info.vertex_in(0, "VEC3", "pos")
    info.vertex_in(1, "VEC4", "uv")
    info.vertex_in(2, "VEC3", "tint")
    info.vertex_out(passed)
    info.fragment_out(0, "VEC4", "result")
    info.vertex_source(
        "void main() {"
        "  seen = pos; place = uv; own_colour = tint;"
        "  gl_Position = ModelViewProjectionMatrix * vec4(pos, 1.0);"
        "}"
    )
    info.fragment_source(_BILINEAR + main)
    return gpu.shader.create_from_info(info)


@cache
def facets() -> Any:
    """Flat facets of one `colour`, lit from the direction `light`."""
    return _shader(_FACETS, colour="VEC4", light="VEC3")


@cache
def baked() -> Any:
    """`colours`, or the vertices' if `tinted`, times `light` unless `exposure` is 0.

    `colours` is read at the second pair of `uv` if it is `on_map`.
    """
    return _shader(_BAKED, ("colours", "light"), exposure="FLOAT", on_map="INT", tinted="INT")


@cache
def overlaid() -> Any:
    """One of Blender's images, `overlay`, laid over `colours`."""
    return _shader(_OVERLAID, ("colours", "overlay"), premultiplied="INT")


def texture_of(picture: Picture) -> Any:
    if picture.pixels is not None:
        is_light = picture.pixels.dtype == np.float16
        values = picture.pixels.astype(np.float32).ravel() / np.float32(1 if is_light else 255)
        picture.texture = gpu.types.GPUTexture(
            picture.pixels.shape[1::-1],
            format="RGBA16F" if is_light else "RGBA8",
            data=gpu.types.Buffer("FLOAT", len(values), values),
        )
        picture.pixels = None
    return picture.texture


@cache
def grey() -> Any:
    """A texture that reflects half of the light."""
    return texture_of(Picture(1, 1, np.full((1, 1, 4), 188, np.uint8)))
