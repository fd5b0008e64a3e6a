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
from ..nodes.graph import Graph
from ..props import shading
from .lamps import plain_world, require_images
from .meshes import new_mesh, scatter
from .workshop import NAME, Workshop

_SAMPLES = 16
_COLOURS = ("Base Color", "Color")


def _feed(tree: Any, given: Any, socket: Any) -> None:
    """Gives `socket` what the input `given` has."""
    if given.is_linked and not given.links[0].is_muted:
        tree.links.new(given.links[0].from_socket, socket)
    else:
        socket.default_value = given.default_value


class DecalStudio:
    def __init__(self, shop: Workshop, projection: Projection, metres: float, real: bool) -> None:
        """`real` says that the decals' materials are those of the open file."""
        self._shop, self._projection, self._metres = shop, projection, metres
        self._to_metres = np.diag([metres, metres, metres, 1.0])
        names = {name for prop in projection.decals.props for name in prop.lods[0].materials}
        found = {m.name_full: m for m in bpy.data.materials if real and m.name_full in names}
        require_images(found.values())
        self._groups: dict[Any, Any] = {}
        self._materials = {name: self._unlit(found.get(name)) for name in names}
        self._mirror, graph = shop.material()
        polished = graph.value("ShaderNodeBsdfAnisotropic", (1, 1, 1, 1), 0.0)
        graph.node("ShaderNodeOutputMaterial", polished)
        self._backgrounds = [plain_world(shop, (level,) * 3) for level in (0, 1)]
        cycles = shop.scene.cycles
        # Rays that end by chance would make a half-clear decal grainy.
        cycles.min_light_bounces, cycles.min_transparent_bounces = 2, cycles.transparent_max_bounces

    def _unlit(self, material: Any) -> Any:
        if material and any(shading.used_nodes(material)):
            made = self._shop.adopt(material.copy())
            self._make_unlit(made.node_tree)
        else:
            made, graph = self._shop.material()
            colour = material.diffuse_color[:] if material else (0.8, 0.8, 0.8, 1)
            graph.node("ShaderNodeOutputMaterial", graph.value("ShaderNodeEmission", colour))
        made.cycles.emission_sampling = "NONE"
        return made

    def _make_unlit(self, tree: Any) -> None:
        """Each shader gives way to one that emits its colour, and keeps its alpha."""
        graph = Graph(tree)
        for node in list(tree.nodes):
            if node.type == "GROUP" and (group := node.node_tree):
                if group not in self._groups:
                    self._groups[group] = self._shop.adopt(group.copy())
                    self._make_unlit(self._groups[group])
                node.node_tree = self._groups[group]
                continue
            colour = next((node.inputs[name] for name in _COLOURS if name in node.inputs), None)
            is_shader = node.outputs and node.outputs[0].type == "SHADER"
            if not (is_shader and colour) or node.mute or node.type == "BSDF_TRANSPARENT":
                continue
            glow, clear = graph.node("ShaderNodeEmission"), graph.value("ShaderNodeBsdfTransparent")
            mix = graph.node("ShaderNodeMixShader", 1.0, clear, glow.outputs[0])
            _feed(tree, colour, glow.inputs["Color"])
            if "Alpha" in node.inputs:
                _feed(tree, node.inputs["Alpha"], mix.inputs[0])
            for socket in [link.to_socket for link in node.outputs[0].links]:
                tree.links.new(mix.outputs[0], socket)

    def _place(self, surface: Surface, matrices: Floats) -> None:
        shop, materials = self._shop, [self._materials[name] for name in surface.materials]
        mesh = new_mesh(shop, Shape.of(surface), materials, self._to_metres)
        square = np.tile(np.eye(4), (len(matrices), 1, 1))
        square[:, :3] = matrices / (1, 1, 1, self._metres)
        scatter(shop, shop.new("objects", mesh), square)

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
