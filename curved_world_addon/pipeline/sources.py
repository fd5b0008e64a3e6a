"""From a .blend file or a heightmap, and the caller's settings, to a `Level`."""

import importlib.util
import math
import sys
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError
from ..formats.heightmap import read_heightmap
from ..level import Level, ZoneSource
from ..settings import SPECS, Settings, setting_name
from ..terrain.freeform.source import MeshTerrain
from ..terrain.heightfield import Heightfield
from ..warp.kernels import KINDS, Kernel, Point
from ..warp.stack import WarpStack
from .paint_files import LAYERS, checked_layers, painted


@dataclass(frozen=True)
class Request:
    """What a caller asks for on top of what a level stores."""

    #: Values for `Settings.updated`.
    settings: Mapping[str, Any]
    #: Whole-level kernels about the origin. Each is moved to the middle of the terrain.
    kernels: tuple[Kernel, ...] = ()
    #: A heightmap's splat layers, each with the keys of `paint_files.LAYER_SPECS`.
    layers: tuple[Mapping[str, Any], ...] = ()

    @classmethod
    def of(cls, values: Mapping[str, Any]) -> "Request":
        """From settings by name. "bend", "spherify" and "torus" give radii, and "layers" a list."""
        named = {setting_name(key, others=(*KINDS, LAYERS)): value for key, value in values.items()}
        kernels = tuple(_kernel(kind, named.pop(kind)) for kind in KINDS if kind in named)
        layers = checked_layers(named.pop(LAYERS, ()))
        return cls(named, kernels, layers)


def _kernel(kind: str, given: Any) -> Kernel:
    radii = (
        given
        if isinstance(given, list | tuple)
        else str(given).strip("[]() ").replace(",", " ").split()
    )
    if len(radii) != (2 if kind == "torus" else 1):
        wanted = "two radii, major then minor" if kind == "torus" else "one radius"
        raise InputError(f"{kind} takes {wanted}, not {given!r}.")
    return KINDS[kind](*radii)


def middle_of(terrain: Heightfield | MeshTerrain) -> Point:
    """The terrain's middle, at its mean height rounded so that a small edit does not move it."""
    x, y = terrain.grid.to_logic(np.divide(terrain.grid.cells, 2))
    if isinstance(terrain, MeshTerrain):
        height = terrain.used_positions[:, 2].mean()
    else:
        ground = terrain.has_ground_at_samples if terrain.holes.any() else True
        height = np.mean(terrain.heights, where=ground)
    digits = max(1 - math.floor(math.log10(max(terrain.grid.size))), 0)
    return float(x), float(y), round(float(height), digits)


def _with_kernels(zone: ZoneSource, kernels: tuple[Kernel, ...]) -> ZoneSource:
    """The zone with `kernels` in place of its own whole-level ones of the same kinds."""
    if not kernels:
        return zone
    kinds = tuple(map(type, kernels))
    centre: dict[str, Any] = {"centre": middle_of(zone.terrain)}
    kept = [k for k in zone.stack.kernels if k.is_local or not isinstance(k, kinds)]
    return replace(zone, stack=WarpStack([*kept, *(replace(k, **centre) for k in kernels)]))


def has_blender() -> bool:
    return bool(sys.modules["bpy"] if "bpy" in sys.modules else importlib.util.find_spec("bpy"))


def require_blender(job: str) -> None:
    if not has_blender():
        raise InputError(
            f"{job} needs Blender. Install this package with its `blender` extra, or run "
            "`blender --background --command curved_world` with the same arguments."
        )


def _load_blend(path: Path, request: Request, is_open: bool) -> tuple[Level, Settings]:
    require_blender("Reading a .blend file")
    from ..blender import scene

    if not is_open:
        scene.open_blend(path)
    settings = Settings().updated({**scene.scene_settings(), **request.settings})
    level = scene.read_level(settings.tolerance)
    unused = [name for name in request.settings if SPECS[name].group == "Heightmap"]
    if unused := unused + [LAYERS] * bool(request.layers):
        note = f"A .blend file keeps its own terrain, so {' and '.join(unused)} had no effect."
        level = replace(level, notes=(*level.notes, note))
    return level, settings


def load(source: Path | Level, request: Request, is_open: bool = False) -> tuple[Level, Settings]:
    """`is_open` says that `source` is the .blend file that Blender has loaded already."""
    settings = Settings().updated(request.settings)
    if isinstance(source, Level):
        level = source
    elif not source.exists():
        raise InputError(f"{source} does not exist. Give a .blend file or a heightmap.")
    elif source.suffix.lower().startswith(".blend"):
        level, settings = _load_blend(source, request, is_open)
    else:
        terrain, notes = read_heightmap(source, settings)
        terrain, paint, remarks = painted(terrain, settings, request.layers)
        level = Level((ZoneSource("Terrain", WarpStack(), terrain, paint=paint),), notes + remarks)
    zones = tuple(_with_kernels(zone, request.kernels) for zone in level.zones)
    return replace(level, zones=zones), settings
