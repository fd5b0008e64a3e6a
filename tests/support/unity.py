"""Compiles the Unity package's assemblies against hand-written declarations of Unity's members.

This catches slips of our own, and is no test of Unity. Declarations whose file's name ends in
"Editor.cs" are UnityEditor's, which Runtime/ cannot see. `python -m tests.support.unity` runs it.
"""

import shutil
import tempfile
from pathlib import Path

from .dotnet import CORE, HARNESS, PACKAGE, compile_csharp, sources_in

DECLARATIONS = HARNESS.with_name("declarations")
DEMO = PACKAGE.parent / "Assets/CurvedWorldDemo"
#: Members with no body, and operators with no Equals.
_BODILESS = "-nowarn:626,660,661,824,67"
#: Unity sets serialised fields, and turns these warnings off too.
_SERIALISED = "-nowarn:169,649"


def compile_package(dotnet, folder):
    """Each assembly in turn, seeing only those that it sees in Unity."""

    def build(name, paths, references, *options):
        seen = [f"-r:{path}" for path in references]
        return compile_csharp(dotnet, folder / f"{name}.dll", paths, "-optimize-", *seen, *options)

    declared = sources_in(DECLARATIONS)
    of_editor = [path for path in declared if path.name.endswith("Editor.cs")]
    engine = build("UnityEngine", sorted({*declared} - {*of_editor}), [], _BODILESS)
    core = build("CurvedWorld.Core", [CORE], [], "-refonly")  # the harness compiles its bodies
    runtime = build("CurvedWorld.Runtime", [PACKAGE / "Runtime"], [engine, core], _SERIALISED)
    editor = build("UnityEditor", of_editor, [engine], _BODILESS)
    build("CurvedWorld.Editor", [PACKAGE / "Editor"], [engine, core, runtime, editor])
    game = build("Game", sorted(DEMO.glob("*.cs")), [engine, core, runtime])
    build("Game.Editor", [DEMO / "Editor"], [engine, core, runtime, editor, game])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        compile_package(shutil.which("dotnet"), Path(scratch))
