"""Compiles the Unity package's engine-free C# with a harness, and calls the harness's commands.

The compiler is run directly, which needs no project file and leaves no server behind. To build only
some folders of Core, set CURVED_WORLD_CSHARP to their names, such as `Warp,Fog`. Formats is always
built, and a folder's commands are the harness's files whose names start with the folder's.
"""

import base64
import functools
import json
import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np

_ROOT = Path(__file__).parents[2]
PACKAGE = _ROOT / "curved_world_addon/runtimes/unity/com.curvedworld.runtime"
CORE = PACKAGE / "Core"
HARNESS = _ROOT / "tests/runtimes/unity/harness"
_QUIET = {"DOTNET_CLI_TELEMETRY_OPTOUT": "1", "DOTNET_NOLOGO": "1", "DOTNET_EnableDiagnostics": "0"}


def _run(command, text=None, timeout=180, **environment):
    done = subprocess.run(
        [str(part) for part in command],
        input=text,
        capture_output=True,
        encoding="utf-8",
        timeout=timeout,
        env=os.environ | _QUIET | environment,
    )
    assert done.returncode == 0, done.stdout[-6000:] + done.stderr[-6000:]
    return done.stdout


@functools.cache
def _sdk(dotnet):
    """The newest compiler, the framework's reference assemblies, and the framework's version."""
    version, folder = _run([dotnet, "--list-sdks"]).splitlines()[-1].rstrip("]").split(" [")
    major = version.split(".")[0]
    pack = max(Path(folder).parent.glob(f"packs/Microsoft.NETCore.App.Ref/{major}.*"))
    compiler = Path(folder, version, "Roslyn/bincore/csc.dll")
    return compiler, sorted(pack.glob("ref/*/*.dll")), f"{major}.0.0"


def sources_in(*paths):
    """The C# files among `paths`, and under those that are folders."""
    return [file for p in paths for file in (sorted(p.rglob("*.cs")) if p.is_dir() else [p])]


def compile_csharp(dotnet, output, paths, *options):
    """Compiles files and folders as C# 9, with warnings as errors, into the library `output`.

    `options` go to the compiler, such as `-define:UNITY_EDITOR` or `-target:exe`.
    """
    compiler, references, version = _sdk(dotnet)
    fixed = [
        "-nologo",
        "-noconfig",
        "-langversion:9",
        "-warnaserror",
        "-optimize",
        "-debug:embedded",
    ]
    listed = [*(f'-r:"{path}"' for path in references), *(f'"{p}"' for p in sources_in(*paths))]
    response = output.with_suffix(".rsp")
    response.write_text("\n".join(listed), encoding="utf-8")
    command = [dotnet, compiler, *fixed, "-target:library", *options, f"-out:{output}"]
    _run([*command, f"@{response}"], DOTNET_TieredPGO="0", DOTNET_gcServer="0")
    framework = {"name": "Microsoft.NETCore.App", "version": version}
    settings = {
        "framework": framework,
        "configProperties": {"System.Globalization.Invariant": True},
    }
    output.with_suffix(".runtimeconfig.json").write_text(json.dumps({"runtimeOptions": settings}))
    return output


def core_sources(folders=None):
    """All of Core, or its own files with Formats and `folders`."""
    if folders is None:
        return [CORE]
    return [*CORE.glob("*.cs"), *(CORE / name for name in sorted({"Formats", *folders}))]


class Harness:
    """One build of Core and its commands. `folders` limits it, and `extra` adds files."""

    def __init__(self, dotnet, folders=None, extra=()):
        self._dotnet, self._folder = dotnet, tempfile.TemporaryDirectory(prefix="csharp-")
        starts = ("",) if folders is None else ("Program", "Formats", *folders)
        commands = [path for path in sources_in(HARNESS) if path.name.startswith(starts)]
        paths = [*core_sources(folders), *commands, *extra]
        output = Path(self._folder.name, "Harness.dll")
        self._program = compile_csharp(dotnet, output, paths, "-target:exe")

    def batch(self, calls, **environment):
        """The results of (command, arguments) pairs, which one process runs in turn.

        A command that throws a `WorldFormatException` gives `{"error": its message}`.
        """
        text = json.dumps(list(calls), default=_plain)
        output = _run([self._dotnet, self._program], text, **environment)
        return json.loads(output, object_hook=_unpacked)

    def __call__(self, command, /, **arguments):
        """The result of the static method `Class.Method`, whose parameters are given by name."""
        return self.batch([(command, arguments)])[0]


@functools.cache
def harness(dotnet):
    """The build that the whole test run shares."""
    folders = os.environ.get("CURVED_WORLD_CSHARP")
    return Harness(dotnet, folders.split(",") if folders else None)


def _plain(value):
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    return str(value) if isinstance(value, Path) else value.tolist()


def _unpacked(record):
    if record.keys() != {"dtype", "shape", "base64"}:
        return record
    data = base64.b64decode(record["base64"])
    return np.frombuffer(data, record["dtype"]).reshape(record["shape"])
