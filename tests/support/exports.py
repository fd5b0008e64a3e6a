"""Small exports, and ways to look at and tamper with them."""

import json

from curved_world_addon import api
from curved_world_addon.formats.manifest import write_manifest

from .terrains import hills


def level_of(heights, *kernels, name="Terrain"):
    terrain = api.Heightfield.from_samples(heights)
    return api.Level((api.ZoneSource(name, api.WarpStack(kernels), terrain),))


def small_export(folder, samples=65, seed=0, **settings):
    settings = {"chunk_size": 32, "bend": 90, "only": ["chunks"]} | settings
    return api.build(level_of(hills(samples, seed=seed)), folder, **settings).folder


def contents(folder):
    """Every file's bytes, by relative path."""
    files = (path for path in sorted(folder.rglob("*")) if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def edit_zone(folder, change):
    """Changes the first zone's record, and keeps world.json's checksum right."""
    zones = json.loads((folder / "world.json").read_bytes())["zones"]
    change(zones[0])
    (folder / "world.json").write_bytes(write_manifest(zones))
