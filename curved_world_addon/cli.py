"""The command line, for the console script and for `blender --command curved_world`."""

import argparse
import io
import json
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from . import __version__
from .errors import CurvedWorldError, InputError
from .gltf.options import OPTIONS, flag
from .pipeline.reporting import JsonReporter, Reporter, TextReporter
from .pipeline.stopping import stopping_promptly
from .runtimes.engines import ENGINES
from .settings import SPECS, default_text, setting_name

_KERNEL_FLAGS = {
    "bend": (("R",), "roll the level along Y; a negative radius rises like the inside of a ring"),
    "spherify": (("R",), "wrap the level round a planet"),
    "torus": (("R", "r"), "wrap the level round a torus: the major, then the minor radius"),
}
_MOST_PROBLEMS_SHOWN = 20
_CANCELLED = "Cancelled. No export was lost."


def _add_build_arguments(build: argparse.ArgumentParser) -> None:
    # Before Python 3.14, argparse takes -1e3 for a flag.
    build._negative_number_matcher = re.compile(r"-\.?\d")
    build.add_argument(
        "source", nargs="?", type=Path, metavar="LEVEL.blend|HEIGHTMAP",
        help="also a tile or a folder of tiles; inside Blender, the open file by default",
    )  # fmt: skip
    build.add_argument("--config", type=Path, metavar="FILE.toml", help="a file of settings")
    build.add_argument(
        "--set", action="append", default=[], metavar="KEY=VALUE", help="any one setting"
    )
    build.add_argument("--only", metavar="STAGE,...", help="run only these stages")
    warp = build.add_argument_group("warp (centred on the terrain; radii in metres)")
    for kind, (radii, text) in _KERNEL_FLAGS.items():
        warp.add_argument(f"--{kind}", nargs=len(radii), metavar=radii, help=text)
    titles = dict.fromkeys(spec.group for spec in SPECS.values())
    groups = {title: build.add_argument_group(title.lower()) for title in titles}
    for name, spec in SPECS.items():
        words: dict[type, str] = {Path: "FILE", bool: "true|false"}
        choices = "|".join(spec.choices) if spec.kind is str else words.get(spec.kind)
        groups[spec.group].add_argument(
            f"--{name.replace('_', '-')}",
            nargs=spec.count if spec.count > 1 else None,
            metavar=choices or spec.unit.upper() or "N",
            help=f"{spec.help} (default: {default_text(name)})".replace("%", "%%"),
        )


def _add_gltf_arguments(gltf: argparse.ArgumentParser) -> None:
    for option in OPTIONS:
        kind = type(option.default)
        text, choices = option.metadata["help"], option.metadata["choices"]
        if kind is bool:
            gltf.add_argument(flag(option), action="store_true", help=text)
        else:
            gltf.add_argument(
                flag(option), type=kind, default=option.default, choices=choices or None,
                metavar=None if choices else "N", help=f"{text} (default: {option.default})",
            )  # fmt: skip
    gltf.add_argument("--threads", type=int, default=0, metavar="N", help="0 uses all cores")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="curved-world",
        description="Builds a curved world's chunks and visibility for a game engine to stream.",
        epilog="Exit status: 0 done, 1 failed, 2 bad arguments or input.",
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", required=True)
    build = commands.add_parser("build", help="build a .blend file or a heightmap")
    demo = commands.add_parser("demo", help="make DIR/demo.blend and build it into DIR/world")
    gltf = commands.add_parser("gltf", help="write an export as .glb files, for any engine")
    for command in (build, demo, gltf):
        command.add_argument("--out", type=Path, required=True, metavar="DIR", help="the folder")
        command.add_argument(
            "--progress", choices=("text", "json", "none"), default="text", help="how to report"
        )
    _add_build_arguments(build)
    _add_gltf_arguments(gltf)
    demo.add_argument("--engine", choices=ENGINES, help="also make DIR a project that plays it")
    install = commands.add_parser("install", help="put an engine's runtime into a game's project")
    install.add_argument(
        "--world", type=Path, required=True, metavar="EXPORT", help="an export inside the project"
    )
    install.add_argument(
        "--project", type=Path, metavar="DIR", help="the project (default: the one round EXPORT)"
    )
    install.add_argument("--engine", choices=ENGINES, help="its engine (default: the project's)")
    inspect = commands.add_parser("inspect", help="list what an export holds")
    verify = commands.add_parser("verify", help="check an export against the promises")
    for command in (gltf, inspect, verify):
        command.add_argument("folder", type=Path, metavar="DIR", help="the folder of an export")
    inspect.add_argument("--json", action="store_true", help="print JSON")
    return parser


def _given_values(arguments: argparse.Namespace) -> dict[str, Any]:
    """Settings and kernels by name: flags over --set, over the file."""
    from .formats.config import read_config
    from .pipeline.paint_files import LAYERS, with_paths_from

    others = (*_KERNEL_FLAGS, LAYERS)
    given = []
    for key, value in read_config(arguments.config).items() if arguments.config else ():
        given.append(
            (key, with_paths_from(arguments.config.parent, setting_name(key, others), value))
        )
    for assignment in arguments.set:
        key, equals, value = assignment.partition("=")
        if not equals:
            raise InputError(f'--set takes KEY=VALUE, such as tolerance=0.2, not "{assignment}".')
        given.append((key, value))
    flags = {name: getattr(arguments, name) for name in (*SPECS, *_KERNEL_FLAGS)}
    given += [(name, value) for name, value in flags.items() if value is not None]
    return {setting_name(key, others): value for key, value in given}


def _build(arguments: argparse.Namespace, open_file: Path | None, reporter: Reporter) -> None:
    from .pipeline.build import build_level, checked_stages
    from .pipeline.sources import Request, load

    source = arguments.source or open_file
    if source is None:
        raise InputError("Give a .blend file or a heightmap to build.")
    stages = None if arguments.only is None else checked_stages(arguments.only.split(","))
    request = Request.of(_given_values(arguments))
    reporter.progress("Reading the level", 0)
    is_open = open_file is not None and source.resolve() == open_file.resolve()
    level, settings = load(source, request, is_open)
    reporter.message("done", str(build_level(level, arguments.out, settings, stages, reporter)))


def _verify(folder: Path, reporter: Reporter) -> int:
    from .api import verify

    problems = verify(folder)
    for problem in problems[:_MOST_PROBLEMS_SHOWN]:
        reporter.message("error", problem)
    if problems:
        reporter.message("done", f"Problems found: {len(problems):,}. Build the world again.")
        return 1
    reporter.message("done", f"{folder} is sound.")
    return 0


def _run(arguments: argparse.Namespace, open_file: Path | None, reporter: Reporter) -> int:
    # Imports wait until here so that --help and a mistyped flag answer at once.
    if arguments.command == "verify":
        return _verify(arguments.folder, reporter)
    if arguments.command == "build":
        _build(arguments, open_file, reporter)
    elif arguments.command == "demo":
        from .pipeline.demo import make_demo

        reporter.message("done", str(make_demo(arguments.out, arguments.engine, reporter)))
    elif arguments.command == "gltf":
        from .api import export_gltf

        given = {name: getattr(arguments, name) for name in ("threads", *(o.name for o in OPTIONS))}
        result = export_gltf(arguments.folder, arguments.out, reporter=reporter, **given)
        reporter.message("done", str(result))
    elif arguments.command == "install":
        from .api import install

        reporter.message("done", str(install(arguments.world, arguments.project, arguments.engine)))
    else:
        from .api import open_world
        from .pipeline.inspection import describe, summarise

        summary = summarise(open_world(arguments.folder))
        print(json.dumps(summary, indent=2) if arguments.json else describe(summary))
    return 0


def _give_up(reporter: Reporter) -> None:
    from .pipeline.output import abandon

    abandon()
    reporter.message("error", _CANCELLED)


def main(argv: Sequence[str] | None = None, open_file: Path | None = None) -> int:
    """Runs one command and returns its exit status. `open_file` is what Blender has loaded."""
    for stream in (sys.stdout, sys.stderr):  # a console that cannot show a name must not stop us
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        arguments = _parser().parse_args(argv)
    except SystemExit as stop:
        return int(stop.code or 0)
    style = getattr(arguments, "progress", "none")
    reporter = JsonReporter() if style == "json" else TextReporter(style == "text")
    try:
        with stopping_promptly(lambda: _give_up(reporter)):
            return _run(arguments, open_file, reporter)
    except CurvedWorldError as error:
        reporter.message("error", str(error))
        return error.exit_status
    except MemoryError:
        reporter.message("error", "Out of memory. Use a smaller terrain or a larger tolerance.")
    except KeyboardInterrupt:
        reporter.message("error", _CANCELLED)
    except OSError as error:
        reporter.message("error", f"{error.filename or 'Output'}: {error.strerror}.")
    return 1
