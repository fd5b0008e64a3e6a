"""The package compiles as Unity would split it, and keeps to .NET Standard 2.1."""

from pathlib import Path

import pytest
from support.dotnet import PACKAGE, harness, sdk
from support.unity import compile_package

pytestmark = pytest.mark.once


@pytest.fixture(scope="module")
def assemblies(dotnet, tmp_path_factory):
    return compile_package(dotnet, tmp_path_factory.mktemp("assemblies"))


def test_the_assemblies_compile_apart_against_the_declarations(assemblies):
    assert len(assemblies) == 5
    for path in (PACKAGE / "Runtime").rglob("*.cs"):  # also under an #if, which is not compiled
        assert "UnityEditor" not in path.read_text(encoding="utf-8"), path


def test_they_use_only_what_net_standard_has(dotnet, assemblies):
    """The SDK has the reference assembly of 2.0. What we use of 2.1's additions is listed."""
    reference = sdk(dotnet) / "ref/netstandard.dll"
    beyond = harness(dotnet)("Assemblies.Beyond", paths=assemblies, reference=reference)
    listed = Path(__file__).with_name("netstandard21.txt").read_text().splitlines()
    assert "System.IO.Stream Read(Span`1<Byte>)" in beyond  # an overload that 2.0 lacks
    assert [name for name in beyond if name not in listed] == []
