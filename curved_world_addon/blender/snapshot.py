"""Hands the open scene to a background build: a copy of the file, and what a copy loses.

That is unsaved paint, `//` paths, the scene and frame in view, the Cycles device, and whether
scripts may run.
"""

import json
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.app.translations import pgettext_rpt

from ..errors import CurvedWorldError, InputError
from ..pipeline.stages import STAGES
from . import setting_properties, sync
from .background import Job
from .scene import open_blend, scene_settings, sources
from .terrain_objects import revealed

_COPY = "level.blend"


def output_folder(scene: Any) -> Path:
    """The panel's output folder, made absolute while `//` still means the author's folder."""
    typed = scene.curved_world.output
    if not typed.strip():
        raise InputError("Choose an output folder.")
    if typed.startswith("//") and not bpy.data.filepath:
        raise InputError(
            pgettext_rpt(
                "The output folder {typed} is beside the .blend file, which has not been saved "
                "yet. Save it, or choose another folder."
            ).format(typed=typed)
        )
    folder = Path(bpy.path.abspath(typed)).expanduser()
    if not folder.is_absolute():
        raise InputError(
            pgettext_rpt(
                "The output folder {typed} could be anywhere. Give its whole path, or start it "
                "with // to put it beside the .blend file."
            ).format(typed=typed)
        )
    return folder


def _flags(scene: Any) -> list[str]:
    """The stages, and the settings that name files, which the copy would look for beside itself."""
    stages = [name for name in STAGES if getattr(scene.curved_world.stages, name, True)]
    flags = ["--out", str(output_folder(scene)), "--only", ",".join(stages)]
    for name, value in scene_settings().items():
        if not isinstance(value, Path):
            continue
        if not value.expanduser().is_absolute():
            problem = pgettext_rpt(
                "{setting} could be anywhere. Give its whole path, or save the .blend file and "
                "start the path with //."
            )
            label = pgettext_rpt(setting_properties.BUILD_SPECS[name].label)
            raise InputError(problem.format(setting=label))
        flags += ["--set", f"{name}={value.expanduser()}"]
    return flags


def _scripts_may_run(context: Any) -> bool:
    """Blender tells only whether it has blocked a script, so evaluate all that a build will."""
    with revealed(sources(context.scene)) as depsgraph:
        animations = [getattr(block.original, "animation_data", None) for block in depsgraph.ids]
    drivers = [curve.driver for data in animations if data for curve in data.drivers]
    needed = any(d.type == "SCRIPTED" and not d.is_simple_expression for d in drivers)
    return needed and not bpy.app.autoexec_fail


def _save_paint(folder: Path) -> list[dict[str, Any]]:
    saved: list[dict[str, Any]] = []
    for image in bpy.data.images:
        if not image.is_dirty or image.type not in ("IMAGE", "UV_TEST") or image.library:
            continue
        if len(image.tiles) > 1:
            problem = pgettext_rpt('The tiled image "{name}" has unsaved paint. Save it first.')
            raise InputError(problem.format(name=image.name))
        pixels = np.empty(len(image.pixels), np.float32)
        image.pixels.foreach_get(pixels)
        file = folder / f"paint_{len(saved)}.npy"
        np.save(file, pixels)
        saved.append({"name": image.name, "size": list(image.size), "file": str(file)})
    return saved


def _restore_paint(name: str, size: list[int], file: str) -> None:
    image = bpy.data.images.get((name, None))
    if image:  # one that nothing uses is not saved
        if list(image.size) != size:
            image.scale(*size)
        image.pixels.foreach_set(np.load(file))
        image.update_tag()


def _cycles_preferences() -> Any:
    addon = bpy.context.preferences.addons.get("cycles")
    return addon and addon.preferences


def _cycles_devices() -> dict[str, Any] | None:
    cycles = _cycles_preferences()
    if not cycles or cycles.compute_device_type == "NONE":
        return None
    # Beside the kind of device, these say how it is used: hardware ray tracing, shared memory.
    switches = [p for p in cycles.bl_rna.properties if p.type in ("BOOLEAN", "ENUM")]
    options = {p.identifier: getattr(cycles, p.identifier) for p in switches if p.is_runtime}
    return {"options": options, "used": [device.id for device in cycles.devices if device.use]}


def _restore_cycles_devices(options: dict[str, Any], used: list[str]) -> None:
    cycles = _cycles_preferences()
    for name, value in options.items():
        setattr(cycles, name, value)
    cycles.refresh_devices()
    for device in cycles.devices:
        device.use = device.id in used


def start_build(context: Any) -> Job:
    """Starts the command line on the scene as it stands. None of the author's files is written."""
    scene = context.scene
    flags = _flags(scene)
    job = Job()
    try:
        state = {
            "run_scripts": _scripts_may_run(context),
            "scene": scene.name,
            "view_layer": context.view_layer.name,
            "frame": (scene.frame_current, scene.frame_subframe),
            "paint": _save_paint(job.folder),
            "cycles": _cycles_devices(),
        }
        copy = job.folder / _COPY
        with sync.paused():
            bpy.ops.wm.save_as_mainfile(filepath=str(copy), copy=True, compress=False)
        job.start("snapshot", copy=str(copy), flags=flags, state=state)
    except (OSError, RuntimeError) as error:
        job.close()
        raise CurvedWorldError(f"The build could not start: {str(error).strip()}") from error
    except BaseException:
        job.close()
        raise
    return job


def run_task(copy: str, flags: list[str], state: dict[str, Any]) -> int:
    """The background half of `start_build`."""
    from ..cli import main

    try:
        open_blend(Path(copy), state["run_scripts"])
    except InputError as error:
        print(json.dumps({"event": "error", "text": str(error)}), flush=True)
        return error.exit_status
    for image in state["paint"]:
        _restore_paint(**image)
    if state["cycles"]:
        _restore_cycles_devices(**state["cycles"])
    scene = bpy.data.scenes[state["scene"]]
    with bpy.context.temp_override(scene=scene, view_layer=scene.view_layers[state["view_layer"]]):
        frame, subframe = state["frame"]
        scene.frame_set(frame, subframe=subframe)
        return main(["build", copy, *flags, "--progress", "json"], Path(copy))
