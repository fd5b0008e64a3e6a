"""What covers the demo's ground: splat layers with generated textures, and a road."""

from collections.abc import Callable, Mapping
from typing import Any

import bpy
import numpy as np

from ..arrays import Floats
from ..authoring.landscapes import ramp
from ..formats import png
from .ground import matt_material, paint

_TEXELS = 256
#: A mean linear colour, the hue that its patches lean to, its contrast, and metres a repeat.
_LAYERS = {
    "Grass": ((0.13, 0.27, 0.05), (1.0, 0.55, 0.4), 0.20, 4),
    "Forest": ((0.045, 0.12, 0.035), (1.3, 0.4, 0.5), 0.28, 4),
    "Rock": ((0.22, 0.19, 0.16), (0.9, 1.0, 1.1), 0.26, 8),
    "Snow": ((0.80, 0.83, 0.88), (1.0, 0.8, 0.5), 0.04, 8),
}
_ROAD_WIDTH, _STRETCH = 4.0, 128  # metres


def _noise(seed: int, roughness: float) -> Floats:
    """A square that tiles, of deviation 1. At `roughness` 1 each octave is as strong."""
    frequency = np.hypot(*np.meshgrid(*[np.fft.fftfreq(_TEXELS, 1 / _TEXELS)] * 2))
    spectrum = np.fft.fft2(np.random.default_rng(seed).normal(size=frequency.shape))
    noise = np.fft.ifft2(spectrum * (frequency > 2) * (frequency + 1) ** (roughness - 2)).real
    return noise / noise.std()


def _packed_image(name: str, pixels: Floats, is_data: bool = False) -> Any:
    """From values (rows, columns, 3) with the top row first, which are linear if a colour."""
    data = png.write_png(png.as_bytes(pixels if is_data else png.srgb(pixels.clip(0, 1))))
    image = bpy.data.images.new(name, 1, 1, is_data=is_data)
    image.pack(data=data, data_len=len(data))
    image.source, image.filepath_raw = "FILE", f"//{name}.png"
    return image


def _normal_map(heights: Floats) -> Floats:
    down, right = (np.roll(heights, -1, axis) - np.roll(heights, 1, axis) for axis in (0, 1))
    normals = np.stack([-right, down, np.ones_like(heights)], axis=-1)
    return 0.5 + 0.5 * normals / np.linalg.norm(normals, axis=-1, keepdims=True)


def add_layers(zone: Any, mesh: Any, covers: Mapping[str, Floats]) -> None:
    """Each of `covers` (rows, columns) is painted over the grass and those before it."""
    weights: dict[str, Floats] = {}
    bare: Any = 1.0
    for name, cover in reversed(list(covers.items())):
        weights[name], bare = cover * bare, (1 - cover) * bare
    colours: Any = 0.0
    for seed, (name, (colour, hue, contrast, tiling)) in enumerate(_LAYERS.items()):
        layer = zone.curved_world_terrain.layers.add()
        layer.name, layer.tiling = name, tiling
        grain, patches = _noise(seed, 1.45)[..., None], _noise(seed + 10, 0.7)[..., None]
        shade = 1 + contrast * (grain + 0.6 * patches * hue)
        layer.albedo = _packed_image(name, shade * colour)
        bumps = _normal_map(contrast * (patches + 0.4 * grain)[..., 0])
        layer.normal = _packed_image(f"{name} Normal", bumps, is_data=True)
        if name in weights:
            mask = mesh.attributes.new(name, "FLOAT", "POINT")
            mask.data.foreach_set("value", weights[name].astype(np.float32).ravel())
            layer.mask.source, layer.mask.attribute = "ATTRIBUTE", name
        colours = colours + weights.get(name, bare)[..., None] * colour
    paint(mesh, colours)  # for the viewport's solid shading


def _cobbles() -> Floats:
    """Rows of stones, each half a stone on from the last."""
    count = 8
    y, x = np.mgrid[:_TEXELS, :_TEXELS] * count / _TEXELS + 0.03 * _noise(20, 0.3)
    x = x + np.floor(y) / 2
    from_middle = ((x % 1 - 0.5) ** 4 + (y % 1 - 0.5) ** 4) ** 0.25
    tones = np.random.default_rng(21).uniform(0.75, 1.15, (count, count))
    stone = tones[np.floor(y).astype(int) % count, np.floor(x).astype(int) % count]
    shade = stone * (1 - 0.6 * ramp(from_middle, 0.38, 0.5)) * (1 + 0.07 * _noise(22, 1.4))
    return shade[..., None] * (0.40, 0.33, 0.25)


def _stretch(path_x: Callable[[Any], Any], start: float, material: Any) -> Any:
    y = np.repeat(np.linspace(start, start + _STRETCH, _STRETCH // 2 + 1), 2)
    across = np.arange(len(y)) % 2
    points = np.c_[path_x(y) + (across - 0.5) * _ROAD_WIDTH, y, np.full(len(y), 0.05)]
    faces = np.arange(0, len(y) - 2, 2)[:, None] + (0, 1, 3, 2)
    mesh = bpy.data.meshes.new("Road")
    mesh.from_pydata(points.tolist(), [], faces.tolist())
    uv = np.c_[across, (y - start) / _ROAD_WIDTH][faces.ravel()]
    mesh.uv_layers.new().uv.foreach_set("vector", uv.astype(np.float32).ravel())
    mesh.materials.append(material)
    tint = mesh.color_attributes.new("Tint", "BYTE_COLOR", "POINT")  # for solid shading
    tint.data.foreach_set("color", [*material.diffuse_color] * len(y))
    mesh.color_attributes.active_color_index = mesh.color_attributes.render_color_index = 0
    return mesh


def add_road(zone: Any, length: int, path_x: Callable[[Any], Any]) -> None:
    """Decals along the level strip in the middle of the valley, which stream with its chunks."""
    cobbles = _cobbles()
    material, surface = matt_material("Cobbles")
    material.diffuse_color = (*cobbles.mean(axis=(0, 1)), 1)
    texture = material.node_tree.nodes.new("ShaderNodeTexImage")
    texture.image, texture.location.x = _packed_image("Cobbles", cobbles), -500
    material.node_tree.links.new(texture.outputs["Color"], surface.inputs["Base Color"])
    for start in range(-length // 2, length // 2, _STRETCH):
        road = bpy.data.objects.new("Road", _stretch(path_x, start, material))
        road.curved_world_export.collision, road.curved_world_export.decal = "NONE", "YES"
        zone.objects.link(road)
