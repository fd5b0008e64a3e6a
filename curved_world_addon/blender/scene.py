"""Reads the open scene into a plain `Level`, and leaves the scene as it was."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import bpy

from ..errors import InputError
from ..level import Following, Level, Origin, ZoneSource
from ..settings import Settings
from ..warp.stack import WarpStack
from . import properties, setting_properties, sync, terrain_options, zones
from .kernel_objects import is_kernel, read_kernel
from .props.reading import placed_objects, read_props
from .sight import options as sight_options
from .sight.reading import marked_objects, read_sight
from .terrain.choosing import candidates, guess_ground
from .terrain.reading import named, read_terrain
from .terrain_objects import logic_space


def open_blend(path: Path, run_scripts: bool | None = None) -> None:
    """Replaces the open file. Scripts in it run as Blender is set to, or as `run_scripts` says."""
    properties.register()
    terrain_options.register()
    sight_options.register()
    if not path.is_file():
        raise InputError(f"There is no file {path}. Check the path.")
    trust = {} if run_scripts is None else {"use_scripts": run_scripts}
    try:
        with sync.paused():
            bpy.ops.wm.open_mainfile(filepath=str(path.absolute()), load_ui=False, **trust)
    except RuntimeError as error:
        reason = str(error).removeprefix("Error: ").strip().rstrip(".")
        raise InputError(
            f"Blender {bpy.app.version_string} cannot open {path} ({reason}). "
            "Check that it is a whole .blend file, from this version or an older one."
        ) from error


def scene_settings() -> dict[str, Any]:
    """What the author changed in the panel, as values for `Settings.updated`."""
    properties.register()
    owner = bpy.context.scene.curved_world.settings
    return setting_properties.chosen_values(owner, setting_properties.BUILD_SPECS)


def sources(scene: Any) -> list[Any]:
    """The objects that a build may read."""
    found = zones.scene_zones(scene)
    if not found:
        return [obj for obj in scene.objects if obj.type == "MESH" and obj.visible_get()]
    members = [obj for zone in found for obj in zones.members(zone)]
    return [obj for obj in members if obj.type == "MESH" or is_kernel(obj)]


def read_level(tolerance: float = Settings.tolerance) -> Level:
    """The current scene at the current frame, in metres and world axes.

    A terrain is a heightfield only if its textures then slip by well under `tolerance` metres.
    """
    properties.register()
    terrain_options.register()
    sight_options.register()
    scene = bpy.context.scene
    _check_libraries()
    notes: list[str] = []
    members = {zone: zones.members(zone) for zone in zones.scene_zones(scene)}
    members = members or {None: sources(scene)}
    grounds = {zone: _marked(found) or candidates(found) for zone, found in members.items()}
    kernels = {zone: list(filter(is_kernel, found)) for zone, found in members.items()}
    with logic_space([obj for z in members for obj in (*grounds[z], *kernels[z])]):
        read = []
        for zone in members:
            ground = _marked(grounds[zone]) or _guessed(zone, grounds[zone], notes)
            if not zone and _marked(ground):
                notes.append("The scene has no zone, so it is built flat.")
            read.append(_read_zone(zone, ground, kernels[zone], tolerance, notes))
    return Level(tuple(read), tuple(notes))


def _marked(objects: Sequence[Any]) -> list[Any]:
    return [obj for obj in objects if obj.type == "MESH" and obj.curved_world.is_terrain]


def _guessed(zone: Any, meshes: Sequence[Any], notes: list[str]) -> list[Any]:
    depsgraph = bpy.context.evaluated_depsgraph_get()
    ground, is_blockout = guess_ground(meshes, depsgraph)
    if not zone and not ground:
        raise InputError(
            f'The scene "{depsgraph.scene.name}" has no zone, and no mesh that looks like ground. '
            "In the sidebar's Curved World tab, import a heightmap, or select one and add a zone."
        )
    if not ground:
        raise InputError(
            f'The zone "{zone.name}" has no terrain. Import a heightmap, select a mesh and press '
            "Use as Terrain in the sidebar's Curved World tab, or remove the zone."
        )
    ground.sort(key=lambda obj: obj.name_full)
    lack = f'The zone "{zone.name}" has no marked terrain' if zone else "The scene has no zone"
    found = f"its plain blocks, {named(ground)}" if is_blockout else named(ground)
    rest = ", and all else is a prop" * (len(ground) < len(meshes))
    notes.append(f"{lack}, so the ground is {found}{rest}. Use as Terrain overrules that.")
    return ground


def _read_zone(
    zone: Any, ground: Sequence[Any], empties: Sequence[Any], tolerance: float, notes: list[str]
) -> ZoneSource:
    """Within `logic_space`. `zone` is None for a scene that has none."""
    depsgraph = bpy.context.evaluated_depsgraph_get()
    scale = zones.metres_per_unit(depsgraph.scene)
    ground = sorted(ground, key=lambda obj: obj.name_full)
    layer = depsgraph.view_layer
    _check_inputs([*ground, *empties, *placed_objects(zone, layer), *marked_objects(zone, layer)])
    stack = WarpStack(read_kernel(empty.evaluated_get(depsgraph), scale) for empty in empties)
    options = (zone or bpy.context.scene.collection).curved_world_terrain
    terrain, paint = read_terrain(ground, options, depsgraph, tolerance, notes)
    props = read_props(zone, ground, depsgraph, notes)
    sight = read_sight(zone, ground, depsgraph, notes)
    following = read_following(zone.curved_world, stack, scale) if zone else None
    name = zone.name if zone else ground[0].name if len(ground) == 1 else depsgraph.scene.name
    names = tuple(obj.name_full for obj in ground)
    origin = Origin(depsgraph.scene.name, zone.name_full if zone else None, names)
    return ZoneSource(name, stack, terrain, following, paint, props, origin, sight)


def read_following(options: Any, stack: WarpStack, scale: float) -> Following | None:
    if options.mode != "FOLLOWING":
        return None
    radii = [abs(r) for kernel in stack.kernels if not kernel.is_local for r in kernel.radii]
    if options.tightest_radius:
        radii.append(options.tightest_radius * scale)
    distance = options.draw_distance * scale
    return Following(distance, min(radii, default=distance), tuple(options.wraps))


def _check_libraries() -> None:
    """What a missing library held is unknown: it could be a zone, a terrain or a kernel."""
    for library in bpy.data.libraries:
        if any(block.is_missing and block.users for block in library.users_id):
            raise InputError(
                f"Data linked from {library.filepath} is missing. Restore that file, or use "
                "File > External Data > Find Missing Files."
            )


def _dependencies(objects: Sequence[Any]) -> Iterator[Any]:
    """The objects and all the data that shapes them. Materials and our own groups do not."""
    uses: dict[Any, list[Any]] = {}
    for block, users in bpy.data.user_map().items():
        for user in users:
            uses.setdefault(user, []).append(block)
    found = list(objects)
    seen = set(found)
    for block in found:
        yield block
        for used in uses.get(block, ()):
            ignored = used.id_type in ("MATERIAL", "SCENE") or zones.GROUP_MARK in used
            # Heightmaps, masks and layers' textures are checked as they are read.
            ignored |= used.id_type == "IMAGE" and block.id_type in ("MESH", "COLLECTION")
            if used not in seen and not ignored:
                seen.add(used)
                found.append(used)


def _check_inputs(objects: Sequence[Any]) -> None:
    """Blender carries on in silence past a failed driver or a lost image. A build must not."""
    for block in _dependencies(objects):
        if block.id_type == "IMAGE" and block.source == "FILE" and not block.size[0]:
            raise InputError(
                f'The image "{block.name}" shapes the level, but {block.filepath} cannot be read. '
                "Restore it, or use File > External Data > Find Missing Files."
            )
        animation = getattr(block, "animation_data", None)
        for curve in animation.drivers if animation else ():
            if curve.mute or curve.driver.is_valid:
                continue
            cure = "Repair or remove it in the Drivers editor"
            if bpy.app.autoexec_fail and not curve.driver.is_simple_expression:
                cure = "It needs Python: if you trust the file, allow scripts (blender -y)"
            raise InputError(f'The driver on {curve.data_path} of "{block.name}" failed. {cure}.')
