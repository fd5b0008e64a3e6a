"""Reads the open scene into a plain `Level`, and leaves the scene as it was."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import bpy

from ..errors import InputError
from ..level import Following, Level, ZoneSource
from ..warp.stack import WarpStack
from . import properties, setting_properties, sync, zones
from .kernel_objects import is_kernel, read_kernel
from .terrain_objects import logic_space, obvious_terrain, read_terrain


def open_blend(path: Path, run_scripts: bool | None = None) -> None:
    """Replaces the open file. Scripts in it run as Blender is set to, or as `run_scripts` says."""
    properties.register()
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


def read_level() -> Level:
    """The current scene at the current frame, in metres and world axes."""
    properties.register()
    scene = bpy.context.scene
    _check_libraries()
    notes: list[str] = []
    with logic_space(sources(scene)) as depsgraph:
        found = [_read_zone(zone, depsgraph, notes) for zone in zones.scene_zones(scene)]
        found = found or [_read_bare_scene(scene, depsgraph, notes)]
    return Level(tuple(found), tuple(notes))


def _read_bare_scene(scene: Any, depsgraph: Any, notes: list[str]) -> ZoneSource:
    ground = obvious_terrain(sources(scene), depsgraph)
    if not ground:
        raise InputError(
            f'The scene "{scene.name}" has no zone, and no mesh that is clearly its terrain. In '
            "the sidebar's Curved World tab, import a heightmap, or select a grid and add a zone."
        )
    _check_inputs([ground])
    terrain, remarks = read_terrain(ground.evaluated_get(depsgraph), zones.metres_per_unit(scene))
    notes += [f'The scene has no zone, so "{ground.name}" is built as its terrain.', *remarks]
    return ZoneSource(ground.name, WarpStack(), terrain)


def _terrain_object(zone: Any, meshes: Sequence[Any], depsgraph: Any) -> Any:
    if not meshes:
        raise InputError(
            f'The zone "{zone.name}" has no terrain. Import a heightmap, move a grid mesh into '
            "its collection, or remove the zone."
        )
    marked = zones.marked_terrains(zone)
    ground = marked[0] if marked else obvious_terrain(meshes, depsgraph)
    if not ground or len(marked) > 1:
        names = ", ".join(f'"{obj.name}"' for obj in (marked or meshes)[:4])
        raise InputError(
            f'The zone "{zone.name}" has several meshes that could be its terrain ({names}). '
            "Select one and press Use as Terrain in the sidebar's Curved World tab."
        )
    return ground


def _read_zone(zone: Any, depsgraph: Any, notes: list[str]) -> ZoneSource:
    scale = zones.metres_per_unit(depsgraph.scene)
    members = zones.members(zone)
    meshes = [obj for obj in members if obj.type == "MESH"]
    empties = list(filter(is_kernel, members))
    ground = _terrain_object(zone, meshes, depsgraph)
    _check_inputs([ground, *empties])
    stack = WarpStack(read_kernel(empty.evaluated_get(depsgraph), scale) for empty in empties)
    terrain, remarks = read_terrain(ground.evaluated_get(depsgraph), scale)
    notes += remarks
    if len(meshes) > 1:
        notes.append(f'Of the meshes in "{zone.name}", only the terrain "{ground.name}" is built.')
    return ZoneSource(zone.name, stack, terrain, read_following(zone.curved_world, stack, scale))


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
