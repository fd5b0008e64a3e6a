"""The demo level: a closed ring world with a valley to run along, ridges, a dome and props."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from mathutils import Vector

from ..arrays import Floats
from ..authoring.landscapes import ramp
from ..errors import CurvedWorldError
from ..terrain.heightfield import Heightfield
from ..warp.kernels import Bend, Spherify
from . import properties, sync, terrain_options, zones
from .background import Job
from .demo_ground import add_layers, add_road
from .demo_props import add_props
from .ground import matt_material, node_tree
from .kernel_objects import add_kernel
from .props import options as export_options
from .sight import options as sight_options
from .terrain_objects import new_terrain_object
from .ui import view

WIDTH, LENGTH = 256, 1024  # metres, with a sample at each
RADIUS = LENGTH / math.tau
_DOME_Y = 130.0
#: For a quick build, and for the demo game's camera, which trails the player.
_SETTINGS = {
    "light_quality": "draft",
    "use_probe_spacing": True,
    "probe_spacing": 16,
    "use_view_cell": True,
    "view_cell": 64,
    "eye_height": 6,
    "camera_reach": 6,
}


def write_demo_blend(path: Path) -> None:
    """Writes the level from a second Blender, so that whatever is open in this one stays."""
    job = Job()
    try:
        job.start("demo", path=str(path.absolute()))
        if job.exit_status(wait=True):
            last_words = " ".join(job.output().strip().splitlines()[-4:])
            raise CurvedWorldError(f"Blender could not write {path}: {last_words}")
    finally:
        job.close()


def _waves(x: Floats, y: Floats, wavelength: float, seed: int) -> Floats:
    """Smooth noise from about -1 to 1, which repeats along the ring."""
    rng = np.random.default_rng(seed)
    total = np.zeros(np.broadcast_shapes(x.shape, y.shape))
    for bearing in np.linspace(0, np.pi, 7, endpoint=False) + rng.uniform(0, 0.4, 7):
        frequency = rng.uniform(0.7, 1.3) / wavelength
        turns = round(np.sin(bearing) * frequency * LENGTH)
        across = math.tau * np.cos(bearing) * frequency * x + rng.uniform(0, math.tau)
        along = math.tau * turns * y / LENGTH
        total += np.sin(across) * np.cos(along) + np.cos(across) * np.sin(along)
    return total / 4


def _path_x(y: Floats) -> Floats:
    turn = math.tau * y / LENGTH
    return 8 * np.sin(3 * turn) ** 3 + 4 * np.sin(5 * turn) ** 3


def _landscape() -> tuple[Floats, dict[str, Floats]]:
    """Heights (rows, columns), and how much of the ground each layer covers."""
    x = np.linspace(-WIDTH / 2, WIDTH / 2, WIDTH + 1)[None, :]
    y = np.linspace(-LENGTH / 2, LENGTH / 2, LENGTH + 1)[:, None]
    from_path = np.abs(x - _path_x(y))
    flank = ramp(from_path, 12, 85) * (1 - 0.8 * ramp(np.abs(x), 96, WIDTH / 2))
    ridges = sum(
        (1 - np.hypot(_waves(x, y, 150 / 2**octave, octave), 0.06)) * 0.42**octave
        for octave in range(4)
    )
    heights = flank * (3 + 20 * np.square(ridges) / 1.5)
    heights += ramp(from_path, 3, 16) * (1 + _waves(x, y, 45, 9))
    heights[-1] = heights[0]

    slope = np.hypot(*np.gradient(np.pad(heights[:-1], ((1, 2), (0, 0)), "wrap")))[1:-1]
    patches = _waves(x, y, 22, 11)
    return heights, {
        "Forest": ramp(heights + 3 * patches, 3, 10),
        "Rock": ramp(slope + heights / 30, 1.0, 1.6),
        "Snow": ramp(heights + 2 * patches, 25, 29),
    }


def _matt(name: str, colour: Sequence[float]) -> Any:
    material, surface = matt_material(name)
    material.diffuse_color = surface.inputs["Base Color"].default_value = (*colour, 1)
    return material


def _aimed(scene: Any, data: Any, location: tuple[float, ...], target: tuple[float, ...]) -> Any:
    obj = bpy.data.objects.new(data.name, data)
    obj.location = location
    obj.rotation_euler = (Vector(target) - obj.location).to_track_quat("-Z", "Y").to_euler()
    scene.collection.objects.link(obj)
    return obj


def _light_and_view(scene: Any) -> None:
    sun = bpy.data.lights.new("Sun", "SUN")
    sun.energy, sun.color = 4.0, (1.0, 0.95, 0.86)
    # From the side, through the ring's opening: from above, the ring would shade its own floor.
    _aimed(scene, sun, (200, -60, 190), (0, 0, 0))
    scene.world = bpy.data.worlds.new("Sky")
    sky = next(node for node in node_tree(scene.world).nodes if node.type == "BACKGROUND")
    sky.inputs["Color"].default_value = (0.30, 0.45, 0.75, 1)
    scene.view_settings.view_transform = "Standard"  # as Godot shows light by default
    camera = bpy.data.cameras.new("Camera")
    camera.lens, camera.clip_end = 16, 5000
    scene.camera = _aimed(scene, camera, (-20, -70, 45), (5, 130, 85))

    spaces = view.view_spaces(bpy.data.screens)
    view.frame(spaces, (0, 40, RADIUS), 2.5 * RADIUS)
    for space in spaces:
        space.region_3d.view_rotation = Vector((-1, 0.5, -0.3)).to_track_quat("-Z", "Y")
        space.shading.color_type = "VERTEX"
        space.show_region_ui = True


def run_task(path: str) -> int:
    """The background half of `write_demo_blend`. It replaces the open file."""
    bpy.ops.wm.read_factory_settings(use_empty=True)
    for module in (properties, terrain_options, export_options, sight_options):
        module.register()
    scene = bpy.context.scene
    for name, value in _SETTINGS.items():
        setattr(scene.curved_world.settings, name, value)
    heights, covers = _landscape()
    terrain = Heightfield.from_samples(heights, origin=(-WIDTH / 2, -LENGTH / 2))
    ground = new_terrain_object("Valley", terrain)
    zone = zones.new_zone(scene, "Ring")
    zone.objects.link(ground)
    add_kernel(zone, Bend(-RADIUS, name="Ring Bend"))
    add_kernel(zone, Spherify(90, (10, _DOME_Y, 0), range=56, name="Dome"))
    add_layers(zone, ground.data, covers)
    add_road(zone, LENGTH, _path_x)
    add_props(zone, terrain, _path_x, _matt)
    _light_and_view(scene)
    sync.sync_scene(scene)
    zones.activate(bpy.context, zone)
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    bpy.context.preferences.filepaths.save_version = 0
    bpy.ops.wm.save_as_mainfile(filepath=path, compress=True)
    return 0
