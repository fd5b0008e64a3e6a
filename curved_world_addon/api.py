"""The public names. Importing this does not need Blender. docs/api.md describes them."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Any

from .errors import CurvedWorldError, FormatError, InputError
from .formats.manifest import MANIFEST
from .formats.world import Chunk, World, Zone, read_world
from .gltf.export import GltfResult, write_gltf
from .gltf.options import GltfOptions
from .level import Following, Level, ZoneSource
from .pipeline.build import BuildResult, build_level
from .pipeline.output import finish_interrupted_commit
from .pipeline.reporting import Reporter
from .pipeline.sources import Request, load
from .pipeline.verification import verify_world
from .runtimes import installing
from .settings import Settings
from .terrain.freeform.source import MeshTerrain
from .terrain.heightfield import Heightfield
from .terrain.meshes import Lod
from .visibility.fog.marks import Obstacle, Sight, trail
from .visibility.fog.sight import field_of_view
from .visibility.fog.viewers import Viewer
from .warp.kernels import Bend, Spherify, Torus
from .warp.stack import WarpStack

__all__ = [
    "Bend",
    "BuildResult",
    "Chunk",
    "CurvedWorldError",
    "Following",
    "FormatError",
    "GltfOptions",
    "GltfResult",
    "Heightfield",
    "InputError",
    "Level",
    "Lod",
    "MeshTerrain",
    "Obstacle",
    "Reporter",
    "Sight",
    "trail",
    "Settings",
    "Spherify",
    "Torus",
    "Viewer",
    "WarpStack",
    "World",
    "Zone",
    "ZoneSource",
    "build",
    "export_gltf",
    "field_of_view",
    "install",
    "open_world",
    "verify",
]


def build(
    source: str | PathLike[str] | Level,
    out: str | PathLike[str],
    *,
    only: Iterable[str] | None = None,
    reporter: Reporter | None = None,
    **settings: Any,
) -> BuildResult:
    """Builds a heightmap, a .blend file or a `Level` into the folder `out`.

    `settings` are those of `Settings`, and `bend=R`, `spherify=R` and `torus=(R, r)`. Building a
    .blend file opens it in this process's Blender.
    """
    level, chosen = load(
        source if isinstance(source, Level) else Path(source), Request.of(settings)
    )
    return build_level(level, Path(out), chosen, only, reporter)


def open_world(folder: str | PathLike[str]) -> World:
    """The export in `folder`. Chunks and the PVS are read when first used."""
    path = Path(folder)
    path = path.parent if path.name == MANIFEST else path
    finish_interrupted_commit(path)
    if not (path / MANIFEST).exists():
        raise InputError(f"There is no {MANIFEST} in {path}. Give the folder that a build wrote.")
    return read_world(path)


def install(
    world: str | PathLike[str],
    project: str | PathLike[str] | None = None,
    engine: str | None = None,
) -> installing.Installation:
    """Puts an engine's runtime for the export `world` into a game's project, or updates it.

    The project and its engine are by default the ones that hold the export.
    """
    return installing.install(open_world(world).folder, Path(project) if project else None, engine)


def export_gltf(
    world: str | PathLike[str],
    out: str | PathLike[str],
    *,
    reporter: Reporter | None = None,
    threads: int = 0,
    **options: Any,
) -> GltfResult:
    """Writes the export `world` as .glb files in the folder `out`, with any `GltfOptions`."""
    return write_gltf(open_world(world), Path(out), GltfOptions(**options), reporter, threads)


def verify(folder: str | PathLike[str]) -> list[str]:
    """How the export in `folder` breaks its promises: nothing, if it is sound."""
    return verify_world(open_world(folder))
