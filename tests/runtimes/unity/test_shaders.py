"""The shaders' passes compile against hand-written declarations of URP. This is no test of URP."""

import re
import shutil
from pathlib import Path

import pytest
from support.dotnet import PACKAGE, printed
from support.hlsl import compile_hlsl

pytestmark = pytest.mark.once
SHADERS = sorted((PACKAGE / "Shaders/Resources").glob("*.shader"))
LIBRARY = "Packages/com.unity.render-pipelines.universal/ShaderLibrary"
KEYWORDS = (
    "UNITY_INSTANCING_ENABLED UNITY_REVERSED_Z _CLUSTER_LIGHT_LOOP _MAIN_LIGHT_SHADOWS_SCREEN "
    "_CASTING_PUNCTUAL_LIGHT_SHADOW _GBUFFER_NORMALS_OCT CURVED_SHADOW_PASS"
)


@pytest.fixture(scope="module")
def urp(tmp_path_factory):
    """A folder with the includes that are not in the package as it is kept."""
    folder = shutil.copytree(printed() / "Shaders", tmp_path_factory.mktemp("urp") / "includes")
    (folder / LIBRARY).mkdir(parents=True)
    declared = Path(__file__).with_name("declarations").joinpath("Urp.hlsl").read_text()
    for name in ("Core", "Lighting", "DeclareDepthTexture"):
        (folder / LIBRARY / f"{name}.hlsl").write_text(declared)
    return folder


def source_of(shader):
    """The one file that all its passes include, which is why they draw and batch alike."""
    (included,) = set(re.findall(r'#include "(.*)"', shader.read_text()))
    return shader.parent / included


def flattened(path):
    def replacement(found):
        is_foreign = found[1].startswith((LIBRARY, "Printed"))
        return "" if is_foreign else flattened(path.parent / found[1])

    return re.sub(r'#include "(.*)"', replacement, path.read_text())


@pytest.mark.parametrize("shader", SHADERS, ids=lambda path: path.stem)
def test_every_pass_compiles_with_and_without_keywords(glslang, urp, shader):
    text = shader.read_text()
    keywords = [f"-D{name}=1" for name in (*KEYWORDS.split(), *re.findall("_ALPHATEST_ON", text))]
    for stage, entry in set(re.findall(r"#pragma (vert|frag)\w+ (\w+)", text)):
        for options in ([], keywords):
            options = [f"-I{urp}", *options]
            compile_hlsl(glslang, source_of(shader), urp / "pass.spv", stage, entry, *options)


@pytest.mark.parametrize("shader", SHADERS, ids=lambda path: path.stem)
def test_the_material_buffer_holds_just_the_properties_as_the_srp_batcher_needs(shader):
    text = shader.read_text()
    code = re.sub("//.*", "", flattened(source_of(shader)))
    branch = r"\1" if "#define CURVED_PATCHES\n" in code else r"\2"
    (buffer,) = set(re.findall(r"START\(UnityPerMaterial\)(.*?)CBUFFER_END", code, re.DOTALL))
    buffer = re.sub("#ifdef CURVED_PATCHES(.*)#else(.*)#endif", branch, buffer, flags=re.DOTALL)
    kinds = dict(re.findall(r'(_\w+)\(".*", (\w+)\) =', text))
    textures = {name for name, kind in kinds.items() if kind.startswith("2D")}
    implied = {name + suffix for name in textures for suffix in ("_ST", "_TexelSize")}
    states = set(re.findall(r"\[(_\w+)\]", text))
    assert set(re.findall(r"\b_\w+", buffer)) - implied == kinds.keys() - textures - states
    declared = set(re.findall(r"(?:<float4>|TILE_TEXTURE) (_\w+);", code))
    assert textures == declared - ({"_TileTable"} if branch == r"\2" else set())


@pytest.mark.parametrize("precision", ["float", "half"])
def test_shader_graph_can_call_each_node(glslang, urp, precision):
    nodes = "".join(
        f"Curved{name}_{precision}(p, n, t, p, n, t);"
        for name in ("BendObject", "RigidObject", "BendWorld")
    )
    source = urp / "graph.hlsl"
    source.write_text(
        f'#include "{LIBRARY}/Core.hlsl"\nTexture2D<float4> _CurvedWarp;\n'
        '#include "CurvedWorldProperty.hlsl"\n'
        f"float4 Graph({precision}3 p : POSITION) : SV_POSITION {{ {precision}3 n = p, t = p;"
        f"{nodes} CurvedUnwarp_{precision}(p, n + t, p); return p.xyzz; }}\n"
    )
    options = [f"-I{urp}", f"-I{PACKAGE / 'Shaders'}"]
    compile_hlsl(glslang, source, urp / "graph.spv", "vert", "Graph", *options)
