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
from . import properties, sync, zones
from .background import Job
from .demo_props import add_props
from .ground import matt_material, node_tree, paint
from .kernel_objects import add_kernel
from .terrain_objects import new_terrain_object
from .ui import view

WIDTH, LENGTH = 256, 1024  # metres, with a sample at each
RADIUS = LENGTH / math.tau
_DOME_Y = 130.0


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
    return 20 * np.sin(3 * turn) + 8 * np.sin(7 * turn)


def _landscape() -> tuple[Floats, Floats]:
    """Heights (rows, columns), and their linear colours (rows, columns, 3)."""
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
    colours = np.broadcast_to((0.13, 0.30, 0.05), (*heights.shape, 3))
    for colour, cover in (
        ((0.03, 0.13, 0.04), ramp(heights + 3 * patches, 3, 10)),  # forest
        ((0.22, 0.19, 0.16), ramp(slope + heights / 30, 1.0, 1.6)),  # rock
        ((0.85, 0.88, 0.92), ramp(heights + 2 * patches, 25, 29)),  # snow
        ((0.55, 0.42, 0.22), 1 - ramp(from_path + patches, 2.5, 5)),  # the path
    ):
        colours = colours + (np.array(colour) - colours) * cover[..., None]
    return heights, colours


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
    properties.register()
    scene = bpy.context.scene
    heights, colours = _landscape()
    terrain = Heightfield.from_samples(heights, origin=(-WIDTH / 2, -LENGTH / 2))
    ground = new_terrain_object("Valley", terrain)
    paint(ground.data, colours)
    zone = zones.new_zone(scene, "Ring")
    zone.objects.link(ground)
    add_kernel(zone, Bend(-RADIUS, name="Ring Bend"))
    add_kernel(zone, Spherify(90, (10, _DOME_Y, 0), range=56, name="Dome"))
    add_props(zone, terrain, _path_x, _matt)
    _light_and_view(scene)
    sync.sync_scene(scene)
    zones.activate(bpy.context, zone)
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    bpy.context.preferences.filepaths.save_version = 0
    bpy.ops.wm.save_as_mainfile(filepath=path, compress=True)
    return 0
