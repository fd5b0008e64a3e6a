"""What differs between the engines that a runtime is installed in. It is quick to import."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from . import godot_project, unity_project


@dataclass(frozen=True)
class Engine:
    title: str
    #: The file that makes a folder a project.
    marker: str
    #: Where the runtime is in the engine's folder here, the rest of which is the demo's project.
    source: str
    #: Where the runtime goes in a project.
    runtime: str
    #: What the engine adds to a file's name for its own notes on that file.
    sidecars: tuple[str, ...]
    #: Given a project and an export in it: the files printed from that export's kernels, and
    #: the project's own files that must change. Their paths start at the runtime and the project.
    printed: Callable[[Path, str], Mapping[str, str]]
    adapted: Callable[[Path, str], Mapping[str, bytes]]
    #: The first sidecars of files in a project, where the engine must not make up its own.
    first_sidecars: Callable[[Iterable[str]], Mapping[str, bytes]] = lambda _: {}


#: By the name of their folders here.
ENGINES = {
    "godot": Engine(
        "Godot",
        godot_project.SETTINGS,
        godot_project.ADDON,
        godot_project.ADDON,
        (".uid", ".import"),
        godot_project.printed,
        godot_project.adapted,
    ),
    "unity": Engine(
        "Unity",
        unity_project.VERSION,
        unity_project.NAME,
        unity_project.PACKAGE,
        (".meta",),
        unity_project.printed,
        unity_project.adapted,
        unity_project.meta_files,
    ),
}


def project_round(folder: Path, engine: str | None = None) -> tuple[Path, str] | None:
    """The nearest project that is or holds an absolute `folder`, and its engine."""
    for parent in (folder, *folder.parents):
        for name in [engine] if engine else ENGINES:
            if (parent / ENGINES[name].marker).is_file():
                return parent, name
    return None
