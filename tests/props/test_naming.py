import pytest

from curved_world_addon.props.naming import Name, parse


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("Melody1", Name("Melody1")),
        ("Protocol.002", Name("Protocol", ".002")),
        ("树_LOD2.001", Name("树", ".001", lod=2)),
        ("Tree.001 lod 1", Name("Tree", ".001", lod=1)),
        ("Wall$COL", Name("Wall", collides="mesh")),
        ("Wall-convcolonly", Name("Wall", collides="convex", only_collides=True)),
        ("UBX_Wall_02", Name("Wall_02", collides="convex", only_collides=True)),
        ("Note-noimp.003", Name("Note-noimp", ".003", unwanted=True)),
        ("-col", Name("-col")),
        ("", Name("")),
    ],
)
def test_names(text, meaning):
    assert parse(text) == meaning


def test_a_hull_may_be_numbered_or_named_after_a_lod():
    assert parse("UCX_Wall_02").owners == ("Wall_02", "Wall")
    assert parse("UCX_Tree_LOD0_01").owners[-1] == "Tree"
    assert parse("Wall_02").owners == ("Wall_02",)
