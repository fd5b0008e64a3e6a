"""Operators that start a level: New Terrain, the presets, and the way into sculpting."""

# mypy: allow-subclassing-any

import math
from contextlib import suppress
from typing import Any

import bpy
from bpy.app.translations import pgettext_data, pgettext_tip
from bpy.props import EnumProperty, FloatProperty, FloatVectorProperty
from mathutils import Matrix, Vector

from ...errors import InputError
from .. import sync, zones
from . import seam_report, view
from .base import Edit, GroundEdit, select_only, to_object_mode
from .zone_operators import remove_kernel


def length(name: str, description: str, **options: Any) -> Any:
    return FloatProperty(name=name, description=description, subtype="DISTANCE", **options)


def _place_ground(context: Any, zone: Any, ground: Any, name: str) -> Any:
    """Puts a new terrain in `zone` if that has room for one, or else in a new zone."""
    if not zone or not zone.is_editable or zones.marked_terrains(zone):
        zone = zones.new_zone(context.scene, pgettext_data(name))
    zone.objects.link(ground)
    ground.location = context.scene.cursor.location
    select_only(context, ground)
    zones.activate(context, zone)
    _lock_sculpting(context)
    return zone


def _lock_sculpting(context: Any) -> None:
    """A terrain stays a grid only while its vertices move along Z."""
    if sculpt := context.scene.tool_settings.sculpt:
        sculpt.lock_x = sculpt.lock_y = True


def _centre_camera(scene: Any, centre: Vector, size: float) -> bool:
    """A following zone is shown round the scene's camera. Adds one if that is far off centre."""
    if not scene.camera or (scene.camera.matrix_world.translation - centre).xy.length < size / 8:
        return False
    name = pgettext_data("Player")
    scene.camera = bpy.data.objects.new(name, bpy.data.cameras.new(name))
    scene.camera.location = centre + Vector((0, 0, size / 8))
    scene.camera.rotation_euler.x = math.radians(55)
    scene.camera.data.clip_end = 20 * size
    scene.collection.objects.link(scene.camera)
    return True


class CURVED_WORLD_OT_new_terrain(Edit):
    """Add a grid that is ready to sculpt and paint, in a new zone if this one has a terrain"""

    bl_idname = "curved_world.new_terrain"
    bl_label = "New Terrain"
    needs_zone = False
    __annotations__ = {
        "size": FloatVectorProperty(
            name="Size",
            description="The terrain's width and length. A loop runs along the longer",
            size=2,
            default=(128, 512),
            min=1e-3,
            subtype="XYZ_LENGTH",
        ),
        "spacing": length("Spacing", "Distance between neighbouring vertices", default=1, min=1e-5),
        "relief": length("Hills", "The height of generated hills, or 0 for flat ground", min=0),
    }

    def edit(self, context: Any, zone: Any) -> None:
        import numpy as np

        from ..ground import new_ground

        scale = zones.metres_per_unit(context.scene)
        for name in ("size", "spacing"):  # their defaults are metres
            if not self.properties.is_property_set(name):
                setattr(self, name, (np.array(getattr(self, name)) / scale).tolist())
        width, depth = (value * scale for value in self.size)
        to_object_mode(context)
        ground = new_ground(
            context.scene, (width, depth), self.spacing * scale, self.relief * scale
        )
        _place_ground(context, zone, ground, "Zone")
        view.show_ground(context, [ground])


class CURVED_WORLD_OT_preset(Edit):
    """Replace this zone's kernels with a ready-made world, with a terrain if it has none"""

    bl_idname = "curved_world.preset"
    bl_label = "Apply Preset"
    needs_zone = False
    # fmt: off
    PRESETS = (
        ("planet", "Small Planet", "A planet that rolls underfoot, and can be circled any way",
         "WORLD", 0),
        ("ring", "Ring World", "A closed ring, with the ground on its inside", "MESH_CIRCLE", 1),
        ("runner", "Endless Runner", "A repeating track that falls away ahead of the player",
         "CON_FOLLOWPATH", 2),
        ("tunnel", "Tunnel", "A closed tube, with the ground all round its inside",
         "MESH_CYLINDER", 3),
        ("dome", "Dome on an Arc", "A gentle arc, with a dome in its middle", "SPHERECURVE", 4),
    )
    # fmt: on
    __annotations__ = {
        "preset": EnumProperty(name="Preset", description="The kind of world", items=PRESETS)
    }

    @classmethod
    def description(cls, _context: Any, properties: Any) -> str:
        what = next(item[2] for item in cls.PRESETS if item[0] == properties.preset)
        return f"{pgettext_tip(what)}\n{pgettext_tip(cls.__doc__)}"

    def edit(self, context: Any, zone: Any) -> None:
        from ...authoring.presets import PRESETS
        from ..ground import new_ground, read_ground
        from ..kernel_objects import add_kernel, kernel_objects
        from ..terrain_objects import chosen_terrain

        to_object_mode(context)
        preset, scale = PRESETS[self.preset], zones.metres_per_unit(context.scene)
        grounds = chosen_terrain(zone, blockouts=False) if zone and zone.is_editable else []
        if not grounds:
            grounds = [new_ground(context.scene, preset.size, 1, preset.relief, preset.road)]
            name = next(item[1] for item in self.PRESETS if item[0] == self.preset)
            zone = _place_ground(context, zone, grounds[0], name)
        terrain = read_ground(zone, grounds)
        kernels, following = preset.warp(terrain)
        for empty in kernel_objects(zone):
            remove_kernel(zone, empty)
        for kernel in kernels:
            add_kernel(zone, kernel, scale)
        options = zone.curved_world
        options.mode = "FOLLOWING" if following else "FIXED"
        if following:
            options.draw_distance, options.wraps = following.draw_distance / scale, following.wraps
            options.tightest_radius = 0
            centre = Vector(vars(kernels[0])["centre"]) / scale
            if _centre_camera(context.scene, centre, min(terrain.grid.size) / scale):
                self.report({"INFO"}, "The zone is shown round the camera, so there is a new one")
        context.scene.curved_world.blend = 1
        context.scene.curved_world.show_warp = True

        sync.sync_scene(context.scene)
        turn = terrain.grid.heading - math.pi / 2 * (terrain.grid.size[0] > terrain.grid.size[1])
        gaze = Matrix.Rotation(turn, 3, "Z") @ Vector(preset.gaze)
        view.show_ground(context, grounds, gaze)
        with suppress(InputError):  # only a grid has edges to compare
            seam_report.check(context, zone, grounds)


class CURVED_WORLD_OT_work_on_terrain(GroundEdit):
    """Select the terrain and sculpt or paint it"""

    bl_idname = "curved_world.work_on_terrain"
    bl_label = "Work on Terrain"
    bl_options = {"UNDO"}
    MODES = (
        ("SCULPT", "Sculpt", "Sculpt the terrain, up and down only", "SCULPTMODE_HLT", 0),
        ("VERTEX_PAINT", "Paint", "Paint the terrain's colours", "VPAINT_HLT", 1),
        ("OBJECT", "Done", "Return to Object Mode", "CHECKMARK", 2),
    )
    __annotations__ = {"mode": EnumProperty(name="Mode", description="What to do", items=MODES)}

    @classmethod
    def description(cls, _context: Any, properties: Any) -> str:
        return pgettext_tip(next(item[2] for item in cls.MODES if item[0] == properties.mode))

    def edit_ground(self, context: Any, _zone: Any, grounds: list[Any]) -> None:
        if self.mode == "OBJECT":
            return
        ground = context.object if context.object in grounds else grounds[0]
        if not (ground.visible_get() and ground.data.is_editable):
            raise InputError("The terrain is hidden or linked. Show it, or make it local.")
        select_only(context, ground)
        bpy.ops.object.mode_set(mode=self.mode)
        _lock_sculpting(context)


CLASSES = (CURVED_WORLD_OT_new_terrain, CURVED_WORLD_OT_preset, CURVED_WORLD_OT_work_on_terrain)
