"""Sets up all that a job needs in .venv-VERSION, then does the job. It needs only Python.

demo [ARGUMENTS]   build the demo in build/demo
test [ARGUMENTS]   run pytest; with --in-blender, inside the `blender` on PATH
zip [FOLDER]       build the extension in dist, and validate it
lint               run ruff and mypy
run ARGUMENTS      run curved-world
setup              only set up
"""

from __future__ import annotations

import argparse
import hashlib
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent
#: The Pythons that Blender publishes bpy for: 4.5 LTS and 5.2 LTS.
PYTHONS = ("3.11", "3.13")
RUNNING = "{}.{}".format(*sys.version_info)
#: What bpy links to on Linux, even with no screen, by Debian's names.
SYSTEM_LIBRARIES = (
    *("libgl1", "libegl1", "libopengl0", "libsm6", "libx11-6", "libxext6", "libxfixes3"),
    *("libxi6", "libxkbcommon0", "libxrender1", "libxt6", "libxxf86vm1"),
)
EXTRAS = {"test": "blender,test", "lint": "blender,lint", "setup": "blender,test,lint"}


def call(*command: str | Path, cwd: Path = ROOT) -> int:
    return subprocess.call([str(part) for part in command], cwd=cwd)


def probe(*command: str | Path) -> tuple[bool, str]:
    """Whether a command succeeds, and its output, or its complaint if it does not."""
    try:
        done = subprocess.run([str(part) for part in command], capture_output=True, text=True)
    except OSError as error:
        return False, str(error)
    failed = done.returncode != 0
    return not failed, (done.stdout + done.stderr if failed else done.stdout).strip()


def say(message: str) -> None:
    print(f"dev.py: {message}", file=sys.stderr, flush=True)


def script(venv: Path, name: str) -> Path:
    return venv / "Scripts" / f"{name}.exe" if os.name == "nt" else venv / "bin" / name


def apt_install(*packages: str) -> bool:
    """Installs Debian packages where that needs no password, as in a container."""
    if sys.platform != "linux" or os.geteuid() != 0 or not shutil.which("apt-get"):
        return False
    say(f"installing {' '.join(packages)}")
    call("apt-get", "update", "-qq")
    return call("apt-get", "install", "-y", "-qq", "--no-install-recommends", *packages) == 0


def candidates(version: str) -> Iterator[tuple[str, ...]]:
    """Commands that might start Python `version`."""
    yield (sys.executable,)
    yield (f"python{version}",)
    yield "py", f"-{version}"
    pyenv = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"))
    for python in sorted(pyenv.glob(f"versions/{version}.*/bin/python")):
        yield (str(python),)


def find_python(versions: tuple[str, ...]) -> tuple[str, tuple[str, ...] | None]:
    """The first of `versions` that is installed and its command, or else the first and None."""
    for version in versions:
        for command in candidates(version):
            asked = probe(*command, "-c", "import sys; print('%d.%d' % sys.version_info[:2])")
            if asked == (True, version):
                return version, command
    return versions[0], None


def make_venv(python: tuple[str, ...], version: str, venv: Path) -> None:
    command = (*python, "-m", "venv", "--clear", str(venv))
    made, complaint = probe(*command)
    if not made and not (apt_install(f"python{version}-venv") and probe(*command)[0]):
        shutil.rmtree(venv, ignore_errors=True)
        sys.exit(
            f"{complaint}\ndev.py: Python could not make {venv.name}. On Debian or Ubuntu, run "
            f"`sudo apt-get install python{version}-venv` and try again."
        )


def fetch_python(version: str, venv: Path) -> None:
    """Makes `venv` with a private copy of Python, which uv downloads."""
    say(f"bpy has no build for this Python, {RUNNING}. Fetching Python {version} with uv")
    helper = ROOT / ".venv-uv"
    if not script(helper, "uv").exists():
        make_venv((sys.executable,), RUNNING, helper)
        pip_install(helper, "uv")
    os.environ["UV_PYTHON_INSTALL_DIR"] = str(helper / "pythons")
    if call(script(helper, "uv"), "venv", "--clear", "--seed", "--python", version, venv):
        sys.exit(
            f"dev.py: could not fetch Python {version}. Install Python {' or '.join(PYTHONS)}, "
            "the versions that bpy is built for, and try again."
        )


def pip_install(venv: Path, *arguments: str | Path) -> None:
    pip = (script(venv, "python"), "-m", "pip", "--disable-pip-version-check")
    if call(*pip, "install", "--quiet", *arguments):
        sys.exit(
            "dev.py: pip failed, for the reason above. It needs the network, and bpy is built only "
            "for 64-bit Windows, x86-64 Linux with glibc 2.28 or later, and recent macOS."
        )


def require_bpy(venv: Path) -> None:
    command = (script(venv, "python"), "-c", "import bpy")
    loads, complaint = probe(*command)
    if loads:
        return
    cure = f"Delete {venv.name} and try again."
    if "cannot open shared object file" in complaint:
        if apt_install(*SYSTEM_LIBRARIES) and probe(*command)[0]:
            return
        cure = (
            "It needs the system's X11 and OpenGL libraries. On Debian or Ubuntu, run\n"
            f"  sudo apt-get install {' '.join(SYSTEM_LIBRARIES)}"
        )
    elif "DLL load failed" in complaint:
        cure = "Install the latest Microsoft Visual C++ Redistributable and try again."
    sys.exit(f"{complaint}\ndev.py: bpy does not load. {cure}")


def set_up(wanted: str | None, extras: str) -> Path:
    """A virtual environment that has this checkout with `extras`."""
    preferred = tuple(sorted(PYTHONS, key=lambda version: version != RUNNING))
    version, python = find_python((wanted,) if wanted else preferred)
    venv = ROOT / f".venv-{version}"
    # One stamp an extra, which lapses when the requirements change or the checkout moves.
    digest = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)).hexdigest()[:16]
    stamps = [venv / f"ready-{extra}-{digest}" for extra in extras.split(",")]
    if all(stamp.exists() for stamp in stamps):
        return venv
    if not probe(script(venv, "python"), "-m", "pip", "--version")[0]:
        if python:
            make_venv(python, version, venv)
        else:
            fetch_python(version, venv)
    say(f"installing into {venv.name}. The first time, bpy is a download of about 400 MB")
    pip_install(venv, "--editable", f".[{extras}]")
    require_bpy(venv)
    for stamp in stamps:
        stamp.touch()
    return venv


def test(venv: Path, arguments: list[str]) -> int:
    if "--in-blender" not in arguments:
        return call(script(venv, "python"), "-m", "pytest", *arguments)
    arguments.remove("--in-blender")
    blender = shutil.which("blender") or sys.exit("dev.py: there is no `blender` on PATH.")
    folder = venv / "for-blender"
    if not (folder / "pytest").exists():
        pip_install(venv, "--target", folder, "pytest")
    start = (blender, "--background", "--factory-startup", "--python-exit-code", "1")
    return call(*start, "--python", ROOT / "tests" / "in_blender.py", "--", folder, *arguments)


def lint(venv: Path) -> int:
    ruff = script(venv, "ruff")
    return max(call(ruff, "check"), call(ruff, "format", "--check"), call(script(venv, "mypy")))


def build_zip(python: Path, source: Path, folder: Path) -> int:
    """Builds and validates the extension with Blender's own tool, which comes with bpy."""
    locate = "import importlib.util as u; print(u.find_spec('bpy').origin)"
    bpy = Path(probe(python, "-c", locate)[1]).parent
    tool = next(bpy.glob("*/scripts/addons_core/bl_pkg/cli/blender_ext.py"))
    manifest = (source / "blender_manifest.toml").read_text(encoding="utf-8")
    version = re.findall(r'^version = "(.+)"', manifest, re.MULTILINE)[0]
    archive = folder.resolve() / f"curved_world-{version}.zip"
    folder.mkdir(parents=True, exist_ok=True)
    built = call(python, tool, "build", "--source-dir", source, "--output-filepath", archive)
    return built or call(python, tool, "validate", archive)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--python", choices=PYTHONS, help="3.11 has bpy 4.5, and 3.13 has bpy 5.2")
    parser.add_argument("job", choices=("demo", "test", "zip", "lint", "run", "setup"))
    parser.add_argument("arguments", nargs=argparse.REMAINDER, help="passed on to the job")
    options = parser.parse_args()
    job, arguments = options.job, options.arguments
    venv = set_up(options.python, EXTRAS.get(job, "blender"))
    if job == "test":
        return test(venv, arguments)
    if job == "lint":
        return lint(venv)
    if job == "zip":
        folder = Path(arguments[0]) if arguments else ROOT / "dist"
        return build_zip(script(venv, "python"), ROOT, folder)
    if job == "demo":
        arguments = ["demo", "--out", str(ROOT / "build" / "demo"), *arguments]
    return 0 if job == "setup" else call(script(venv, "curved-world"), *arguments, cwd=Path.cwd())


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
