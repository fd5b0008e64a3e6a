"""Compiles the Unity package's assemblies against hand-written declarations of Unity's members.

This catches slips of our own, and is no test of Unity. Declarations whose file's name ends in
"Editor.cs" are UnityEditor's, which Runtime/ cannot see. `python -m tests.support.unity` runs it.
"""

import shutil
import tempfile
from pathlib import Path

from .dotnet import (
    CORE,
    HARNESS,
    PACKAGE,
    compiler,
    compiler_arguments,
    harness,
    printed,
    sources_in,
)

DECLARATIONS = HARNESS.with_name("declarations")
DEMO = PACKAGE.parent / "Assets/CurvedWorldDemo"
#: Members with no body, and operators with no Equals.
_BODILESS = "-nowarn:626,660,661,824,67"
#: Unity sets serialised fields, and turns these warnings off too.
_SERIALISED = "-nowarn:169,649"


def compile_package(dotnet, folder):
    """Each assembly in turn, seeing only those that it sees in Unity. Returns ours."""
    runs = []

    def build(name, paths, references, *options):
        output, seen = folder / f"{name}.dll", [f"-r:{path}" for path in references]
        runs.append(compiler_arguments(dotnet, output, paths, *seen, *options))
        return output

    declared = sources_in(DECLARATIONS)
    of_editor = [path for path in declared if path.name.endswith("Editor.cs")]
    engine = build("UnityEngine", sorted({*declared} - {*of_editor}), [], _BODILESS)
    core = build("CurvedWorld.Core", [CORE, printed()], [])
    runtime = build("CurvedWorld.Runtime", [PACKAGE / "Runtime"], [engine, core], _SERIALISED)
    editor = build("UnityEditor", of_editor, [engine], _BODILESS)
    build("CurvedWorld.Editor", [PACKAGE / "Editor"], [engine, core, runtime, editor])
    game = build("Game", sorted(DEMO.glob("*.cs")), [engine, core, runtime])
    build("Game.Editor", [DEMO / "Editor"], [engine, core, runtime, editor, game])
    harness(dotnet)("Assemblies.Compile", compiler=compiler(dotnet), runs=runs)
    return sorted(path for path in folder.glob("*.dll") if path not in (engine, editor))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        compile_package(shutil.which("dotnet"), Path(scratch))
