"""What a Unity project needs besides the package's own files."""

from collections.abc import Iterable, Mapping
from pathlib import Path, PurePosixPath

from ..errors import InputError

VERSION = "ProjectSettings/ProjectVersion.txt"
NAME = "com.curvedworld.runtime"
PACKAGE = f"Packages/{NAME}"

_STREAMED = "Assets/StreamingAssets/"


def meta_files(names: Iterable[str]) -> dict[str, bytes]:
    """The .meta files of those paths in a project that are assets, and of the folders they are in.

    A GUID comes from its path alone, so a scene finds its scripts in any project, after any update.
    """
    from hashlib import sha256

    assets = {
        str(path)
        for name in map(PurePosixPath, names)
        for path in (name, *name.parents)
        if str(path).startswith(("Assets/", f"{PACKAGE}/"))
    }
    guids = {path: sha256(f"{NAME}:{path}".encode()).hexdigest()[:32] for path in sorted(assets)}
    return {f"{p}.meta": f"fileFormatVersion: 2\nguid: {g}\n".encode() for p, g in guids.items()}


def printed(project: Path, export: str) -> Mapping[str, str]:
    """Every kernel's code, which is the same for any export. It refuses what is no export."""
    from ..formats.world import read_world
    from .unity_warp import printed_files

    read_world(project / export)
    return printed_files()


def adapted(project: Path, export: str) -> dict[str, bytes]:
    """No file of the project's changes, but the export must be where Unity leaves it alone."""
    top = export.split("/")[0].lower()
    if top in ("library", "temp"):
        problem = "delete"
    elif top in ("assets", "packages") and not export.startswith(_STREAMED):
        problem = "import"
    else:
        return {}
    raise InputError(
        f"Unity would {problem} the export in {project / export}. "
        f"Build into {project / 'world'}, or into a folder inside {_STREAMED[:-1]}."
    )
