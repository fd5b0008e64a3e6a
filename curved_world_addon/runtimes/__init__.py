"""Engine code for games. The folders here, and all that is written from them, are MIT-licensed."""

from pathlib import Path


def install_godot(project: Path, world: Path) -> None:
    from .installing import install

    if not (project / "project.godot").exists():
        settings = (Path(__file__).parent / "godot" / "project.godot").read_bytes()
        (project / "project.godot").write_bytes(settings)
    install(world, project)
