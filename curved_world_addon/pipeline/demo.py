"""The `demo` command: a generated level, its export, and a project that shows it."""

import tempfile
from pathlib import Path

from ..runtimes.installing import add_demo_game, install
from .build import BuildResult, build_level
from .reporting import Reporter
from .sources import Request, load, require_blender


def make_demo(folder: Path, engine: str | None, reporter: Reporter) -> BuildResult:
    require_blender("The demo")
    from ..blender.demo import write_demo_blend

    reporter.progress("Making the demo level", 0)
    folder.mkdir(parents=True, exist_ok=True)
    blend = folder / "demo.blend"
    with tempfile.TemporaryDirectory(dir=folder, prefix=".") as scratch:
        fresh = Path(scratch) / blend.name
        write_demo_blend(fresh)
        if blend.exists():  # its author may have worked on it, so keep it as Blender would
            blend.replace(blend.with_suffix(".blend1"))
        fresh.replace(blend)
    level, settings = load(blend, Request({}))
    result = build_level(level, folder / "world", settings, reporter=reporter)
    if engine:
        add_demo_game(folder, engine)
        install(result.folder, folder, engine)
    return result
