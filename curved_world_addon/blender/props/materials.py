"""Materials and their textures, as Blender's glTF exporter sees them.

The exporter is given a scene of its own, with one triangle for each material, so it neither
evaluates nor changes the author's.
"""

import base64
import io
import json
import logging
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, redirect_stdout
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import unquote

import addon_utils  # type: ignore[import-not-found]
import bpy

from ...errors import CurvedWorldError
from ...formats.manifest import folder_names
from ...props.model import Materials
from . import shading

_EXPORTER = "io_scene_gltf2"
_NAME = "Curved World Materials"


def _swatch(material: Any) -> Any:
    mesh = bpy.data.meshes.new(_NAME)
    mesh.from_pydata([(0, 0, 0), (1, 0, 0), (0, 1, 0)], [], [(0, 1, 2)])
    for name in shading.uv_maps(material):
        mesh.uv_layers.new(name=name or _NAME)
    mesh.color_attributes.new(shading.colour_attribute(material) or "Color", "FLOAT_COLOR", "POINT")
    mesh.color_attributes.active_color_index = mesh.color_attributes.render_color_index = 0
    mesh.materials.append(material)
    return mesh


@contextmanager
def _swatch_scene(materials: Sequence[Any]) -> Iterator[list[str]]:
    """Makes it the current scene, and gives the name of each material's object."""
    with ExitStack() as undo:
        if not addon_utils.check(_EXPORTER)[1]:
            if not addon_utils.enable(_EXPORTER, default_set=True):
                raise CurvedWorldError(
                    "Materials need Blender's glTF 2.0 add-on, which is missing or damaged. "
                    "Install Blender again."
                )
            undo.callback(addon_utils.disable, _EXPORTER, default_set=True)
        scene = bpy.data.scenes.new(_NAME)
        made = [scene]
        undo.callback(bpy.data.batch_remove, made)
        for number, material in enumerate(materials):
            made.append(_swatch(material))
            made.append(bpy.data.objects.new(f"{_NAME} {number:05}", made[-1]))
            scene.collection.objects.link(made[-1])
        # The exporter's chatter is about the swatches, and would only puzzle the author.
        undo.callback(logging.disable, logging.root.manager.disable)
        logging.disable(logging.WARNING)
        undo.enter_context(redirect_stdout(io.StringIO()))
        window = bpy.context.window or bpy.context.window_manager.windows[0]
        # A command's context has no window, and keeps for good the scene of one that it is lent.
        undo.enter_context(bpy.context.temp_override(window=window))
        undo.callback(setattr, window, "view_layer", window.view_layer)
        undo.callback(setattr, window, "scene", window.scene)
        window.scene = scene
        layer = scene.view_layers[0]
        with bpy.context.temp_override(scene=scene, view_layer=layer):
            yield [obj.name for obj in made[2::2]]


def _export(folder: Path) -> dict[str, Any]:
    path = folder / "materials.gltf"
    try:
        bpy.ops.export_scene.gltf(
            filepath=str(path),
            export_format="GLTF_SEPARATE",
            use_active_scene=True,
            export_animations=False,
            export_current_frame=True,
            export_all_vertex_colors=False,
        )
    except RuntimeError as error:
        reason = [line for line in str(error).splitlines() if line.strip()][-2:]
        raise CurvedWorldError(
            f"Blender's glTF exporter failed on the materials ({' '.join(reason)}). Try File > "
            "Export > glTF 2.0 on the same objects to find which one."
        ) from error
    return dict(json.loads(path.read_bytes()))


def _complete(record: dict[str, Any], material: Any, has_colours: bool) -> bool:
    """Adds what an engine needs to know, and says whether the material came through whole."""
    record["name"] = material.name_full
    record["extras"] = {
        "uv_maps": shading.uv_maps(material),
        "colour": shading.colour_attribute(material) if has_colours else None,
    }
    pbr = record.setdefault("pbrMetallicRoughness", {})
    is_textured, factor = "baseColorTexture" in pbr, pbr.get("baseColorFactor", [1, 1, 1, 1])
    # Blender's default draws a leaf's alpha as a cut-out would, where glTF would sort and blend it.
    is_dithered = material.surface_render_method == "DITHERED"
    if record.get("alphaMode") == "BLEND" and is_textured and factor[3] == 1 and is_dithered:
        record["alphaMode"] = "MASK"
    kinds = {node.type for node in shading.used_nodes(material)}
    is_plain = "BSDF_PRINCIPLED" in kinds or not kinds
    glows = "emissiveFactor" in record and not is_plain
    if not (is_textured or has_colours or glows):
        pbr["baseColorFactor"] = [*shading.typical_colour(material), factor[3]]
    if not is_plain:
        pbr.setdefault("metallicFactor", 0)  # glTF's default is all metal
    lost_images = "TEX_IMAGE" in kinds and '"index"' not in json.dumps(record)
    return not (lost_images or shading.is_procedural(material))


def read_materials(materials: Sequence[Any], notes: list[str]) -> Materials | None:
    ordered = sorted(set(materials), key=lambda material: material.name_full)
    if not ordered:
        return None
    shading.require_images(ordered)
    with tempfile.TemporaryDirectory(prefix="curved_world_") as scratch:
        folder = Path(scratch)
        with _swatch_scene(ordered) as names:
            gltf = _export(folder)
        for buffer in gltf["buffers"]:
            encoded = base64.b64encode((folder / unquote(buffer["uri"])).read_bytes()).decode()
            buffer["uri"] = f"data:application/octet-stream;base64,{encoded}"
        files = [PurePosixPath(unquote(image["uri"])) for image in gltf.get("images", ())]
        stems = folder_names([file.name for file in files])
        images = {}
        for image, file, stem in zip(gltf.get("images", ()), files, stems, strict=True):
            image["uri"] = f"textures/{stem.removesuffix('_' + file.suffix[1:])}{file.suffix}"
            images[image["uri"]] = (folder / file).read_bytes()

    nodes, simplified = {node["name"]: node for node in gltf["nodes"]}, []
    for name, material in zip(names, ordered, strict=True):
        mesh = gltf["meshes"][nodes[name]["mesh"]]
        nodes[name]["name"] = mesh["name"] = material.name_full
        swatch = mesh["primitives"][0]
        record = gltf["materials"][swatch["material"]]
        if not _complete(record, material, "COLOR_0" in swatch["attributes"]):
            simplified.append(f'"{material.name}"')
    if simplified:
        notes.append(
            f"glTF cannot carry the procedural nodes or the shaders of {', '.join(simplified)}, so "
            "plain values stand in for them. To keep their look, bake them to images on a "
            "Principled BSDF."
        )
    doubtful = frozenset(m.name_full for m in ordered if not shading.is_opaque(m))
    return Materials(gltf, images, doubtful)
