"""What the surface stage needs of the open file: materials, textures and the far map's overlay."""

import tempfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ...arrays import Floats
from ...bakes.surface.projection import Projection
from ...errors import InputError
from ...formats import png
from ...level import Origin
from ...settings import Settings
from ...terrain.paint import Layer
from .. import images, sync, zones
from ..props import shading
from .surface_decals import DecalStudio
from .workshop import Workshop

_COLOUR_INPUTS = {"BSDF_PRINCIPLED": "Base Color", "BSDF_DIFFUSE": "Color"}


def layer_texture(layer: Layer) -> Floats:
    """(rows, columns, 3): its linear albedo."""
    texture = layer.textures["albedo"]
    with tempfile.TemporaryDirectory(prefix="curved_world_") as folder:
        path = Path(folder, f"albedo{texture.suffix}")
        path.write_bytes(texture.data)
        pixels = images.decode(path)
    if pixels is None:
        raise InputError(f'The albedo of the layer "{layer.name}" is damaged. Export it again.')
    return png.linear(pixels[..., :3])


def _premultiplied(image: Any) -> Floats:
    pixels = np.nan_to_num(images.read_buffer(image), copy=False).clip(0, 1)
    if not image.is_float and image.colorspace_settings.name != "Linear Rec.709":
        pixels = png.linear(pixels)
    if image.alpha_mode == "NONE":
        pixels[..., 3] = 1
    elif not image.is_float or image.alpha_mode == "CHANNEL_PACKED":
        pixels[..., :3] *= pixels[..., 3:]
    return pixels


def read_overlay(path: Path | None, origin: Origin | None) -> Floats | None:
    """(rows, columns, 4), linear and premultiplied: the file, or else the zone's own image."""
    if path:
        try:
            image = bpy.data.images.load(str(path.resolve()))
        except RuntimeError:
            raise InputError(f'The overlay "{path}" cannot be read. Save it as a PNG.') from None
        try:
            return _premultiplied(image)
        finally:
            bpy.data.images.remove(image)
    image = origin and _zone_overlay(origin)
    return _premultiplied(image) if image else None


def _zone_overlay(origin: Origin) -> Any:
    owner = bpy.data.scenes[origin.scene].collection
    if origin.collection:
        owner = next(c for c in bpy.data.collections if c.name_full == origin.collection)
    return owner.curved_world_terrain.far_overlay


def overlay_path(origin: Origin) -> Path | None:
    """The file of the zone's own overlay, if it has one."""
    image = _zone_overlay(origin)
    return images.path_of(image) if image and image.filepath and not image.packed_file else None


def _named(names: Iterable[str]) -> list[Any]:
    wanted = set(names)
    return [material for material in bpy.data.materials if material.name_full in wanted]


def simple_colour(name: str, origin: Origin) -> tuple[float, ...] | str | None:
    """A material's one colour, or the colour attribute that it shows. None if it does more."""
    (material,) = _named([name])
    shader = next(shading.used_nodes(material), None)
    if not shader:
        return tuple(material.diffuse_color)
    if shader.type not in _COLOUR_INPUTS:
        return None
    socket = shader.inputs[_COLOUR_INPUTS[shader.type]]
    if not socket.is_linked:
        return tuple(socket.default_value)
    link = socket.links[0]
    node = link.from_node
    if (
        node.type != "VERTEX_COLOR"
        or link.from_socket.name != "Color"
        or node.mute
        or link.is_muted
    ):
        return None
    ground = next(obj for obj in bpy.data.objects if obj.name_full == origin.ground[0])
    return str(node.layer_name or ground.data.color_attributes.default_color_name)


def _node_facts(node: Any) -> Iterator[Any]:
    yield node.bl_idname
    for socket in node.inputs:
        value = getattr(socket, "default_value", None)
        yield [link.from_socket.identifier for link in socket.links] or np.array(value).tolist()
    own = set(node.bl_rna.properties.keys()) - set(bpy.types.Node.bl_rna.properties.keys())
    for value in (getattr(node, name) for name in sorted(own)):
        if isinstance(value, str | float | int):
            yield value
        elif isinstance(value, bpy.types.ColorRamp):
            yield [(stop.position, *stop.color) for stop in value.elements]
        elif isinstance(value, bpy.types.Image) and value.source in ("FILE", "GENERATED"):
            yield zlib.crc32(images.read_texture(value).data)
    if node.type in ("RGB", "VALUE"):
        yield np.array(node.outputs[0].default_value).tolist()


def material_facts(names: Iterable[str]) -> list[Any]:
    """JSON data that changes with their nodes, values and images."""
    return [[*_node_facts(node)] for found in _named(names) for node in shading.used_nodes(found)]


@contextmanager
def open_decals(
    projection: Projection, origin: Origin | None, settings: Settings
) -> Iterator[DecalStudio]:
    source = bpy.data.scenes[origin.scene] if origin else None
    with sync.paused(), closing(Workshop(settings, source)) as shop:
        metres = zones.metres_per_unit(source) if source else 1.0
        yield DecalStudio(shop, projection, metres, bool(source))
