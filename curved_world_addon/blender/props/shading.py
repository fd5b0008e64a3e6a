"""What a material's nodes do, as far as an export needs to know."""

from collections.abc import Iterable, Iterator
from typing import Any

import bpy
import numpy as np

from ...arrays import Floats
from ...errors import InputError

#: Texture nodes that compute nothing which glTF would lose.
_CARRIED = {"TEX_IMAGE", "TEX_COORD"}
#: Shaders that stop every sight line, or only combine others.
_OPAQUE = {
    *("BSDF_PRINCIPLED", "BSDF_DIFFUSE", "BSDF_GLOSSY", "BSDF_METALLIC", "BSDF_TOON", "EMISSION"),
    *("BSDF_SHEEN", "SUBSURFACE_SCATTERING", "MIX_SHADER", "ADD_SHADER", "REROUTE"),
}
_MOST_UV_MAPS = 8  # that a mesh can hold
#: The group nodes that lead to a tree, outermost first.
_Path = tuple[Any, ...]


def _source(socket: Any, path: _Path) -> tuple[Any, _Path]:
    """The output that feeds an input, through groups. Else the input whose own value counts."""
    while link := next((k for k in socket.links if k.is_valid and not k.is_muted), None):
        node, output = link.from_node, link.from_socket
        if node.mute:
            onward = [k.from_socket for k in node.internal_links if k.to_socket == output]
        elif node.type == "GROUP" and node.node_tree:
            ends = [
                n for n in node.node_tree.nodes if n.type == "GROUP_OUTPUT" and n.is_active_output
            ]
            onward = [s for end in ends for s in end.inputs if s.identifier == output.identifier]
            path = (*path, node)
        elif node.type == "GROUP_INPUT" and path:
            onward = [s for s in path[-1].inputs if s.identifier == output.identifier]
            path = path[:-1]
        else:
            return output, path
        if not onward:
            break
        socket = onward[0]
    return socket, path


def _surface(material: Any) -> Any:
    tree = material.node_tree
    output = tree and (tree.get_output_node("EEVEE") or tree.get_output_node("CYCLES"))
    return output.inputs["Surface"] if output else None


def used_nodes(material: Any) -> Iterator[Any]:
    """The nodes that its surface depends on."""
    return (node for node, _ in _used(material))


def _used(material: Any) -> Iterator[tuple[Any, _Path]]:
    pending = [(_surface(material), ())] if _surface(material) else []
    seen: set[tuple[Any, _Path]] = set()
    while pending:
        socket, path = _source(*pending.pop())
        if socket.is_output and (socket.node, path) not in seen:
            seen.add((socket.node, path))
            yield socket.node, path
            pending += [(before, path) for before in socket.node.inputs if before.enabled]


def has_nodes(owner: Any) -> bool:
    return bool(owner.node_tree and (bpy.app.version >= (5, 1) or owner.use_nodes))


def require_images(owners: Iterable[Any]) -> None:
    """Of materials, lamps or worlds. Blender would show a lost one in magenta."""
    for owner in filter(has_nodes, owners):
        for node in used_nodes(owner):
            if (image := getattr(node, "image", None)) and not image.size[0]:
                raise InputError(
                    f'The {owner.id_type.lower()} "{owner.name}" uses the image '
                    f"{image.filepath or image.name}, which cannot be read. Restore it, use File > "
                    "External Data > Find Missing Files, or disconnect its node."
                )


def uv_maps(material: Any) -> list[str]:
    """The names that it reads. The first is empty, and stands for the mesh's render map."""
    nodes = used_nodes(material)
    return list(dict.fromkeys(["", *(n.uv_map for n in nodes if n.type == "UVMAP")]))[
        :_MOST_UV_MAPS
    ]


def colour_attribute(material: Any) -> str:
    nodes = used_nodes(material)
    names = (getattr(n, "layer_name", None) or getattr(n, "attribute_name", "") for n in nodes)
    return next(filter(None, names), "")


def is_procedural(material: Any) -> bool:
    kinds = {node.type for node in used_nodes(material)} - _CARRIED
    return any(kind.startswith("TEX_") or kind == "VALTORGB" for kind in kinds)


def is_opaque(material: Any) -> bool:
    """Whether it is certain that nothing shows through it, in Blender's renderers."""
    if not material.node_tree or (bpy.app.version < (5, 0) and not material.use_nodes):
        return bool(material.diffuse_color[3] == 1)
    surface = _surface(material)
    if not surface or not _source(surface, ())[0].is_output:
        return False  # a volume, or nothing

    def is_fixed(socket: Any, path: _Path, value: float) -> bool:
        source = _source(socket, path)[0]
        is_constant = not source.is_output or source.node.type == "VALUE"
        return is_constant and getattr(source, "default_value", None) == value

    for node, path in _used(material):
        if node.type not in _OPAQUE and any(out.type == "SHADER" for out in node.outputs):
            return False
        if node.type == "BSDF_PRINCIPLED" and not (
            is_fixed(node.inputs["Alpha"], path, 1)
            and is_fixed(node.inputs["Transmission Weight"], path, 0)
        ):
            return False
    return True


def typical_colour(material: Any) -> list[float]:
    """A linear colour that stands for the whole surface."""
    known: dict[tuple[Any, _Path], Floats | None] = {}

    def colour_at(start: Any, outer: _Path) -> Floats | None:
        socket, path = _source(start, outer)
        if (socket, path) not in known:
            known[socket, path] = None
            known[socket, path] = colour_of(socket, path)
        return known[socket, path]

    def colour_of(socket: Any, path: _Path) -> Floats | None:
        node = socket.node
        if not socket.is_output or node.type == "RGB":
            return np.array(socket.default_value)[:3] if socket.type == "RGBA" else None
        if node.type == "VALTORGB":
            return np.mean([node.color_ramp.evaluate(at)[:3] for at in (0.35, 0.5, 0.65)], axis=0)
        if node.type == "BSDF_TRANSPARENT":
            return None
        inputs = [s for s in node.inputs if s.enabled and s.type in ("RGBA", "SHADER", "REROUTE")]
        if socket.type == "SHADER" and inputs and inputs[0].type == "RGBA":
            inputs = inputs[:1]  # a shader's other colours are tints
        found = [colour for s in inputs if (colour := colour_at(s, path)) is not None]
        if found and getattr(node, "blend_type", "") == "MULTIPLY":
            return np.prod(found, axis=0)
        return np.mean(found, axis=0) if found else None

    colour = colour_at(_surface(material), ()) if _surface(material) else None
    shown = material.diffuse_color[:3] if colour is None else colour
    return np.clip(np.array(shown, float), 0, 1).round(4).tolist()
