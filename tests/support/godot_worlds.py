"""Several small exports in one Godot project, so that one launch can check them all."""

from curved_world_addon import api
from curved_world_addon.runtimes.godot_warp import printed_files

#: For a flat world. Worlds with the same kinds of kernel share shaders, which compile slowly.
UNBENT = api.Bend(1e7)


def add_export(project, name, *zones, **settings):
    """Builds `project`/`name`. Gives its first zone, and the properties that open it."""
    folder, printed = project / name, project / f"{name}-printed"
    api.build(api.Level(zones), folder, **{"only": ["chunks"], "chunk_size": 16, **settings})
    printed.mkdir()
    for file, text in printed_files(folder).items():
        (printed / file).write_text(text, encoding="utf-8")
    properties = {"folder": f"res://{name}", "printed": f"res://{printed.name}"}
    return api.open_world(folder).zones[0], properties


def zone_of(terrain, *kernels, following=None, name="Ground", **placement):
    """Takes heights, which `placement` places, or a terrain."""
    if not hasattr(terrain, "grid"):
        terrain = api.Heightfield.from_samples(terrain, **placement)
    return api.ZoneSource(name, api.WarpStack(kernels), terrain, following)
