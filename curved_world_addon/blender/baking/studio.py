"""A zone in a temporary scene, where Cycles lights whatever it is handed.

The scene is in the author's units, so that lamps and textures mean what they did.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ...arrays import Floats, unit
from ...bakes.light import DEFAULT_SKY, DEFAULT_SUN, Light, Receiver, Sun
from ...bakes.lighting import QUALITIES, Lighting, Shade, Subject, Texels
from ...bakes.scenery import LAYERS, Scenery, Shape
from ...parallel import Progress, no_progress
from ...pipeline.job import ZoneJob
from ...pipeline.tile_files import light_density
from ...terrain.paint import Layer
from ...warp.stack import WarpStack
from .. import sync, zones
from ..props import shading
from . import lamps
from .meshes import new_mesh, scatter
from .surface import layer_texture
from .unlit import unlit
from .workshop import NAME, Workshop

#: Metres by which a receiver clears what it lies on, and the share of its coordinates for rounding.
_LIFT, _ROUNDING = 2e-3, 5e-7


def _mean_colour(layer: Layer) -> Floats:
    if "albedo" not in layer.textures:
        return np.array(layer.colour[:3])
    return np.asarray(layer_texture(layer).mean(axis=(0, 1), dtype=float) * layer.colour[:3])


class Studio:
    """Made by `open_studio`. Call `focus` before `light`."""

    def __init__(self, job: ZoneJob, shop: Workshop, source: Any) -> None:
        zone, self._job, self.shop, self._source = job.zone, job, shop, source
        #: In one of the scene's units.
        self.metres = zones.metres_per_unit(source) if source else 1.0
        self._to_metres = np.diag([*[self.metres] * 3, 1.0])
        self._quality = QUALITIES[job.settings.light_quality]
        shop.scene.cycles.diffuse_bounces = self._quality.bounces
        is_warped = job.settings.light_space == "warped" and not zone.following
        #: The warp of the bake, which is empty in logic space.
        self.stack = zone.stack if is_warped else WarpStack()

        self._materials = {m.name_full: m for m in bpy.data.materials} if source else {}
        self._materials[LAYERS], graph = shop.material()
        colour = graph.value("ShaderNodeVertexColor", layer_name=LAYERS)
        graph.node("ShaderNodeOutputMaterial", graph.value("ShaderNodeBsdfDiffuse", colour))
        names = zone.origin.ground[:1] if zone.origin else ()
        self._ground = next((obj for obj in bpy.data.objects if obj.name_full in names), None)
        self._loaded: list[Any] = []

        #: Whether the default sun and sky stand in for the level's own light.
        self.has_default_light = False
        #: Those whose direct light is baked sharp, strongest first.
        self.suns: list[Sun] = []
        colours = np.array(
            [_mean_colour(layer) for layer in zone.paint.layers] if zone.paint else []
        )
        props, texel = job.lit_props.props if job.lit_props else None, 1 / light_density(job)
        self.scenery = Scenery(
            zone, job.layout, job.chunks, props, self.stack, texel, self.suns, colours
        )
        self._sun_objects: list[Any] = []
        self._night = lamps.plain_world(shop, (0, 0, 0))
        self._sky = self._switch_on()
        self.suns.sort(key=lambda sun: -sun.colour.sum())

    def _used_materials(self) -> list[Any]:
        zone, props = self._job.zone, self._job.zone.props
        names = {zone.paint.material if zone.paint else "", *getattr(zone.terrain, "materials", ())}
        for prop in props.props if props else ():
            names.update(prop.lods[0].materials if prop.static and prop.lods else ())
        return [self._materials[name] for name in sorted(names) if name in self._materials]

    def _switch_on(self) -> Any:
        """Places the lamps, and gives the world."""
        shop, source = self.shop, self._source
        found = lamps.read_lamps(self._job.zone, self.stack, source, self.metres) if source else []
        shaded = [*self._used_materials(), *([source.world] if source and source.world else [])]
        self._shaded = [*shaded, *{lamp.data for lamp in found}]
        if not found and not any(map(lamps.glows, shaded)):
            self.has_default_light = True
            self.suns.append(DEFAULT_SUN)
            self._sun_objects.append(lamps.new_sun(shop, DEFAULT_SUN))
            return lamps.plain_world(shop, DEFAULT_SKY)
        for lamp in found:
            repeats = lamp.repeats and lamp.data.type != "SUN"
            for shift in self.scenery.laps[: None if repeats else 1]:
                obj, matrix = shop.place(lamp.data), np.eye(4)
                matrix[:3] = lamp.matrix
                matrix[:3, 3] = (matrix[:3, 3] + shift) / self.metres
                obj.matrix_world = Matrix(matrix.tolist())
                if lamp.sun:
                    self.suns.append(lamp.sun)
                    self._sun_objects.append(obj)
        return lamps.clear_world(shop, source.world) if source.world else self._night

    def require_images(self) -> None:
        shading.require_images(self._shaded)

    def _mesh(self, shape: Shape, to_metres: Floats) -> Any:
        materials = [self._materials.get(name) for name in shape.materials]
        return new_mesh(self.shop, shape, materials, to_metres)

    def _place_ground(self, shape: Shape) -> Any:
        """In the frame of the author's own, which Object and Generated coordinates go by."""
        if not self._ground or self._ground.matrix_world.determinant() <= 0:
            return self.shop.place(self._mesh(shape, self._to_metres))
        own, matrix = self._ground.data, self._ground.matrix_world
        defaults = [f"uv:{layer.name}" for layer in own.uv_layers if layer.active_render]
        defaults.append(f"colour:{own.color_attributes.default_color_name}")
        ordered = sorted(shape.attributes.items(), key=lambda item: item[0] not in defaults)
        mesh = self._mesh(
            replace(shape, attributes=dict(ordered)), self._to_metres @ np.array(matrix)
        )
        mesh.use_auto_texspace = False
        mesh.texspace_location, mesh.texspace_size = own.texspace_location, own.texspace_size
        obj = self.shop.place(mesh)
        obj.matrix_world, obj.color = matrix, self._ground.color
        return obj

    def focus(self, logic_box: Floats) -> None:
        """Loads full detail round a (2, 3) box, and beyond it only what shades it, coarsely."""
        shop, box = self.shop, np.asarray(logic_box, float)
        shop.remove(self._loaded)
        self._loaded = loaded = []
        for shape in self.scenery.ground_shapes(box):
            if len(shape.triangles):
                obj = self._place_ground(shape)
                loaded += [obj, obj.data]
        for prop, part, matrices in self.scenery.prop_shapes(box):
            mesh = self._mesh(part, self._to_metres)
            if matrices is None:
                made = [shop.place(mesh)]
            else:
                original = shop.new("objects", mesh)
                made = [*scatter(shop, original, matrices / (1, 1, 1, self.metres)), original]
            made[0].visible_shadow = prop.shadows
            loaded += [*made, mesh]

    def place_receiver(self, receiver: Receiver, material: Any) -> Any:
        """An object just over it, which rays pass through. It is in the space of the bake."""
        lift = _LIFT + _ROUNDING * np.abs(receiver.positions).max()
        lifted = receiver.positions + receiver.normals * lift
        atlas = {f"uv:{NAME}": receiver.uv.astype(np.float32)}
        shape = Shape(lifted, receiver.triangles, receiver.normals, attributes=atlas)
        obj = self.shop.place(new_mesh(self.shop, shape, [material], self._to_metres))
        for rays in ("diffuse", "glossy", "transmission", "volume_scatter", "shadow"):
            setattr(obj, f"visible_{rays}", False)
        return obj

    def trace(self, receiver: Receiver, subject: Subject, samples: int) -> Floats:
        """The `Tracer` of this scene."""
        shop, scene = self.shop, self.shop.scene
        with shop.briefly():
            white, graph = shop.material()
            surface = graph.node("ShaderNodeBsdfDiffuse", (1, 1, 1, 1))
            graph.node("ShaderNodeOutputMaterial", surface.outputs[0])
            obj = self.place_receiver(receiver, white)
            scene.world = self._sky if subject is None else self._night
            scene.cycles.use_fast_gi = isinstance(subject, Sun | Shade)
            if isinstance(subject, float):
                self._night.light_settings.distance = subject / self.metres
                return shop.bake(obj, receiver.size, "AO", samples)
            # What is linked to this lights all but the receiver.
            others = shop.new("collections")
            others.objects.link(obj)
            others.collection_objects[0].light_linking.link_state = "EXCLUDE"
            for emitter in scene.objects if subject else self._sun_objects:
                emitter.light_linking.receiver_collection = others
            scene.cycles.max_bounces = 0 if subject else 12
            if not subject:
                return shop.bake(obj, receiver.size, "DIFFUSE", samples, "DIRECT", "INDIRECT")
            sun = subject.sun if isinstance(subject, Shade) else subject
            lamp = lamps.new_sun(shop, replace(sun, colour=np.ones(3)))
            lamp.data.cycles.use_multiple_importance_sampling = False
            # Cycles follows a bounce even where it can find no light. Fast GI cuts that ray short.
            self._night.light_settings.distance = _LIFT / self.metres
            if isinstance(subject, Shade):
                facing = graph.value("ShaderNodeCombineXYZ", *sun.direction.tolist())
                graph.tree.links.new(facing, surface.inputs["Normal"])
                white.cycles.use_bump_map_correction = False
            return shop.bake(obj, receiver.size, "DIFFUSE", samples, "DIRECT")

    @contextmanager
    def _emptied(self) -> Iterator[None]:
        """For a bake that traces no rays, and so need not wait for the scene to load."""
        objects = list(self.shop.scene.objects)
        self.shop.scene.world = self._night
        for obj in objects:
            obj.hide_render = True
        try:
            with self.shop.briefly():
                yield
        finally:
            for obj in objects:
                obj.hide_render = False

    def _texels(self, receiver: Receiver) -> Texels:
        with self._emptied():
            obj = self.place_receiver(receiver, self.shop.material()[0])
            normals = self.shop.bake(obj, receiver.size, "NORMAL", 1, normal_space="OBJECT")
            places = self.shop.bake(obj, receiver.size, "POSITION", 1)[..., :3]
        scale = np.float32(self.metres / max(receiver.texel_size(), 1e-6))
        return Texels(normals[..., 3] > 0, unit(normals[..., :3] - 0.5), places * scale)

    def light(
        self, receiver: Receiver, progress: Progress = no_progress, texels: Texels | None = None
    ) -> Light:
        """What falls on the receiver, denoised. `texels` saves baking them, if they are known."""
        settings, drawn = self._job.settings, self.scenery.drawn(receiver)
        lighting = Lighting(self.trace, drawn, texels or self._texels(drawn), self._quality)
        direct, reach = settings.light_mode == "full", float(settings.ambient_occlusion)
        return lighting.light(self.suns, direct, settings.shadow_mask, reach, progress)

    def albedo(self, receiver: Receiver, samples: int = 4) -> Floats:
        """(rows, columns, 4): the base colour of its materials, and 1 where it has a face."""
        shape = Shape(receiver.positions, receiver.triangles, receiver.normals)
        shape = Shape.of(receiver.look) if receiver.look else shape
        shape = self.scenery.painted(shape, shape.positions[:, :2])
        # A mesh holds eight UV maps, and this one must be among them.
        items = list(shape.attributes.items())
        items.insert(7, (f"uv:{NAME}", receiver.uv[receiver.triangles]))
        with self._emptied():
            obj = self._place_ground(replace(shape, attributes=dict(items)))
            for slot, material in enumerate(obj.data.materials):
                obj.data.materials[slot] = unlit(self.shop, material, False)
            return self.shop.bake(obj, receiver.size, "EMIT", samples).clip(0, 1)


@contextmanager
def open_studio(job: ZoneJob) -> Iterator[Studio]:
    """Whatever ends the block, nothing of the studio is left in the file."""
    origin = job.zone.origin
    source = bpy.data.scenes[origin.scene] if origin else None
    with sync.paused(), closing(Workshop(job.settings, source)) as shop:
        yield Studio(job, shop, source)
