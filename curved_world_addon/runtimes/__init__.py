"""Copies engine code into a game. The folders here, and all that this writes, are MIT-licensed."""

import shutil
from pathlib import Path

from ..errors import CurvedWorldError
from .godot_warp import printed_files

_HERE = Path(__file__).parent
_ADDON = Path("addons", "curved_world")


def install_godot(project: Path, world: Path) -> None:
    """Makes `project` a Godot project that draws the export in the folder `world`.

    It writes addons/curved_world, and project.godot unless there is one.
    """
    printed = printed_files(world)
    addon = project / _ADDON
    try:
        (addon / "printed").mkdir(parents=True, exist_ok=True)
        # Contents alone are copied, since an installed add-on's files may be read-only.
        shutil.copyfile(_HERE / "LICENSE", addon / "LICENSE")
        source = _HERE / "godot" / _ADDON
        shutil.copytree(source, addon, copy_function=shutil.copyfile, dirs_exist_ok=True)
        for name, text in printed.items():
            (addon / "printed" / name).write_text(text, encoding="utf-8", newline="\n")
        if not (project / "project.godot").exists():
            shutil.copyfile(_HERE / "godot" / "project.godot", project / "project.godot")
    except OSError as error:
        raise CurvedWorldError(f"Cannot write {error.filename}: {error.strerror}.") from None
