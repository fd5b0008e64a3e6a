"""Copies engine code into a game. The folders here, and all that this writes, are MIT-licensed."""

import json
import shutil
from pathlib import Path

from ..errors import CurvedWorldError
from ..formats.manifest import read_manifest
from ..formats.world import read_world
from ..warp.printing import GODOT_SHADER, print_stack

_HERE = Path(__file__).parent
_ADDON = Path("addons", "curved_world")
_ZONE_SHADER = """\
shader_type spatial;
render_mode {culling};

#include "zone_{number}.gdshaderinc"
#include "../ground.gdshaderinc"
"""


def install_godot(project: Path, world: Path) -> None:
    """Makes `project` a Godot project that draws the export in the folder `world`.

    It writes addons/curved_world, and project.godot unless there is one.
    """
    zones = read_world(world).zones
    project, world = project.resolve(), world.resolve()
    inside = world.is_relative_to(project)
    index = {
        "world": f"res://{world.relative_to(project).as_posix()}" if inside else world.as_posix(),
        "kernels": [zone["kernels"] for zone in read_manifest(world)],
    }
    printed = {"index.json": json.dumps(index, indent=1, ensure_ascii=False) + "\n"}
    for number, zone in enumerate(zones):
        printed[f"zone_{number}.gdshaderinc"] = print_stack(zone.stack, GODOT_SHADER)
        for variant, culling in (("", "cull_back"), ("_two_sided", "cull_disabled")):
            shader = _ZONE_SHADER.format(number=number, culling=culling)
            printed[f"zone_{number}{variant}.gdshader"] = shader

    addon = project / _ADDON
    try:
        (addon / "printed").mkdir(parents=True, exist_ok=True)
        # Contents alone are copied, since an installed add-on's files may be read-only.
        for source in (_HERE / "LICENSE", *(_HERE / "godot" / _ADDON).iterdir()):
            shutil.copyfile(source, addon / source.name)
        for name, text in printed.items():
            (addon / "printed" / name).write_text(text, encoding="utf-8", newline="\n")
        if not (project / "project.godot").exists():
            shutil.copyfile(_HERE / "godot" / "project.godot", project / "project.godot")
    except OSError as error:
        raise CurvedWorldError(f"Cannot write {error.filename}: {error.strerror}.") from None
