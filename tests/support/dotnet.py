"""Compiles the Unity package's engine-free C# with a harness, and calls the harness's commands.

The compiler is run directly, which needs no project file and leaves no server behind.
"""

import atexit
import base64
import functools
import json
import os
import subprocess
import tempfile
import threading
from pathlib import Path

import numpy as np

from curved_world_addon.runtimes.unity_warp import printed_files

_ROOT = Path(__file__).parents[2]
PACKAGE = _ROOT / "curved_world_addon/runtimes/unity/com.curvedworld.runtime"
CORE = PACKAGE / "Core"
HARNESS = _ROOT / "tests/runtimes/unity/harness"
_QUIET = {"DOTNET_CLI_TELEMETRY_OPTOUT": "1", "DOTNET_NOLOGO": "1", "DOTNET_EnableDiagnostics": "0"}
#: For short runs, where optimising hot code and collecting garbage cost more than they save.
_BRIEF = {"DOTNET_TC_CallCounting": "0", "DOTNET_gcServer": "0", "DOTNET_gcConcurrent": "0"}
_BRIEF |= {"DOTNET_TieredPGO": "0", "DOTNET_GCgen0size": "4000000"}
_SECONDS = 300
_SCRATCH = functools.cache(lambda: tempfile.TemporaryDirectory(prefix="csharp-"))


def _run(command, text=None, **environment):
    done = subprocess.run(
        [str(part) for part in command],
        input=text,
        capture_output=True,
        encoding="utf-8",
        timeout=_SECONDS,
        env=os.environ | _QUIET | environment,
    )
    assert done.returncode == 0, done.stdout[-6000:] + done.stderr[-6000:]
    return done.stdout


@functools.cache
def sdk(dotnet):
    """The newest SDK's folder, whose name is its version."""
    version, folder = _run([dotnet, "--list-sdks"]).splitlines()[-1].rstrip("]").split(" [")
    return Path(folder, version)


def compiler(dotnet):
    return sdk(dotnet) / "Roslyn/bincore/csc.dll"


def _major(dotnet):
    return sdk(dotnet).name.split(".")[0]


@functools.cache
def printed():
    """A folder with the files that the installer prints, at their paths in the package."""
    folder = Path(_SCRATCH().name, "printed")
    for name, text in printed_files().items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return folder


def sources_in(*paths):
    """The C# files among `paths`, and under those that are folders."""
    return [file for p in paths for file in (sorted(p.rglob("*.cs")) if p.is_dir() else [p])]


def compiler_arguments(dotnet, output, paths, *options):
    """Those that compile files and folders as C# 9, with warnings as errors, into `output`."""
    pack = max(sdk(dotnet).parents[1].glob(f"packs/Microsoft.NETCore.App.Ref/{_major(dotnet)}.*"))
    references = [f'-r:"{path}"' for path in sorted(pack.glob("ref/*/*.dll"))]
    response = output.with_suffix(".rsp")
    response.write_text("\n".join(references + [f'"{p}"' for p in sources_in(*paths)]), "utf-8")
    fixed = "-nologo -noconfig -langversion:9 -warnaserror -parallel- -target:library"
    return [*fixed.split(), *options, f"-out:{output}", f"@{response}"]


class Harness:
    """One build of Core and its commands, and one process that serves them."""

    def __init__(self, dotnet):
        program, paths = Path(_SCRATCH().name, "Harness.dll"), [CORE, printed(), HARNESS]
        options = "-target:exe", "-optimize", "-debug:embedded"
        arguments = compiler_arguments(dotnet, program, paths, *options)
        _run([dotnet, compiler(dotnet), *arguments], **_BRIEF)
        settings = {
            "framework": {"name": "Microsoft.NETCore.App", "version": f"{_major(dotnet)}.0.0"},
            "configProperties": {"System.Globalization.Invariant": True},
        }
        text = json.dumps({"runtimeOptions": settings})
        program.with_suffix(".runtimeconfig.json").write_text(text)
        self._command, self._server = [dotnet, program], None
        atexit.register(self._stop)

    def _stop(self):
        server, self._server = self._server, None
        if server:
            with server:
                server.kill()

    def _ask(self, text):
        log = Path(_SCRATCH().name, "errors.txt")
        if not self._server:
            with log.open("wb") as errors:
                self._server = subprocess.Popen(
                    self._command,
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=errors,
                    encoding="utf-8",
                    env=os.environ | _QUIET | _BRIEF,
                )
        watch, answer = threading.Timer(_SECONDS, self._server.kill), ""
        watch.start()
        try:
            print(text, file=self._server.stdin, flush=True)
            answer = self._server.stdout.readline()
        finally:
            watch.cancel()
            if not answer.endswith("\n"):  # the next call starts afresh
                self._stop()
        assert self._server, log.read_text("utf-8")[-6000:] or "The harness gave no answer"
        return answer

    def batch(self, calls, **environment):
        """The results of (command, arguments) pairs. An `environment` takes a process of its own.

        A command that throws a `WorldFormatException` gives `{"error": its message}`.
        """
        text = json.dumps(list(calls), default=_plain)
        output = _run(self._command, text, **environment) if environment else self._ask(text)
        return json.loads(output, object_hook=_unpacked)

    def __call__(self, command, /, **arguments):
        """The result of the static method `Class.Method`, whose parameters are given by name."""
        return self.batch([(command, arguments)])[0]


#: The build that the whole run shares.
harness = functools.cache(Harness)


def _plain(value):
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    return str(value) if isinstance(value, Path) else value.tolist()


def _unpacked(record):
    if record.keys() != {"dtype", "shape", "base64"}:
        return record
    data = base64.b64decode(record["base64"])
    return np.frombuffer(data, record["dtype"]).reshape(record["shape"])
