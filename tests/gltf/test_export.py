"""What the files hold, read back from the specification alone."""

import json
from dataclasses import replace

import numpy as np
import pytest
from support.exports import level_of
from support.glb import Glb, all_corners, files_of
from support.gltf_levels import (
    LINEAR,
    ODD_NAME,
    assert_shows,
    build_varied,
    expected_corners,
)
from support.godot import from_godot
from support.props import at, cube, export, gap
from support.terrains import hills

from curved_world_addon import api
from curved_world_addon.gltf.document import Document
from curved_world_addon.gltf.transforms import Poses
from curved_world_addon.props.model import Collider, Prop


@pytest.mark.parametrize("warped", [False, True])
@pytest.mark.parametrize("level", [0, 1])
def test_each_lod_is_where_the_reader_and_the_warp_put_it(world, written, warped, level):
    for zone in world.zones:
        found = all_corners(files_of(written[warped], zone), level)
        assert_shows(found, expected_corners(zone, warped, level))


@pytest.mark.parametrize("single", [False, True])
def test_one_lod_can_be_chosen(world, tmp_path, single):
    result = api.export_gltf(world.folder, tmp_path, single=single, lod=1, warped=True)
    for zone in world.zones:
        assert_shows(all_corners(files_of(result, zone)), expected_corners(zone, True, 1))
    documents = [Glb(path).json for path in result.files]
    assert not any("MSFT_lod" in document.get("extensionsUsed", ()) for document in documents)
    images = [image for document in documents for image in document.get("images", ())]
    assert (len(documents) == 2) == single == all("uri" not in image for image in images)


def test_nothing_is_lost_far_from_the_origin(tmp_path):
    zone = build_varied(tmp_path / "world", (90_000, -70_000, 0), only=["chunks"]).zones[0]
    result = api.export_gltf(tmp_path / "world", tmp_path / "gltf", warped=True)
    expected = {name: corners[..., :6] for name, corners in expected_corners(zone, True).items()}
    assert_shows(all_corners(files_of(result, zone)), expected, position_error=9e-4)


def test_neighbours_share_their_vertices_exactly_also_round_a_loop(tmp_path):
    heights = hills(33, seed=2) / 9
    heights[-1] = heights[0]
    zone = level_of(heights, api.Bend(32 / (2 * np.pi), (16, 16, -3))).zones[0]
    zone = replace(zone, terrain=replace(zone.terrain, wraps=(False, True)))
    api.build(api.Level((zone,)), tmp_path / "w", only=["chunks"], chunk_size=16, lod_count=1)
    found = all_corners(api.export_gltf(tmp_path / "w", tmp_path / "gltf", warped=True).files)
    places = {name: np.unique(c[..., :3].reshape(-1, 3), axis=0) for name, c in found.items()}
    for other in ("x1_y0_LOD0", "x0_y1_LOD0"):
        gaps = np.abs(places["x0_y0_LOD0"][:, None] - places[other]).max(axis=2)
        assert (gaps == 0).sum() == (gaps < 1e-3).sum() > 4


def test_the_albedo_lies_on_the_tile_uv(world, written):
    for zone in world.zones:
        for chunk in zone.chunks:
            name = "x{}_y{}".format(*chunk.index)
            glb = Glb(written[True].folder / zone.name.lower() / f"{name}.glb")
            primitive = glb.primitives(f"{name}_LOD1")[0]
            material = glb.json["materials"][primitive["material"]]
            use = material["pbrMetallicRoughness"]["baseColorTexture"]
            change = use.get("extensions", {}).get("KHR_texture_transform", {})
            first, tile = (glb.values(primitive["attributes"][f"TEXCOORD_{n}"]) for n in (0, 1))
            assert np.allclose(
                first * change.get("scale", 1) + change.get("offset", 0), tile, 0, 1e-5
            )
            image = glb.json["images"][glb.json["textures"][use["index"]]["source"]]
            assert glb.view(image["bufferView"]) == chunk.textures["albedo"].read_bytes()


def test_a_material_keeps_its_maps_and_colours(written):
    folder = written[False].folder
    for path, name, tint in (("hills", "none_x0_y0_15_LOD0", 1), ("cave", "x0_y0_LOD0", 0.25)):
        glb = Glb(folder / path / "x0_y0.glb")
        primitive = glb.primitives(name)[-1]
        material, used = glb.json["materials"][primitive["material"]], primitive["attributes"]
        assert material["name"] == ODD_NAME
        assert np.allclose(glb.values(used["COLOR_0"]), tint)
        assert material["emissiveTexture"]["texCoord"] == 2
        if path == "hills":
            first, glow = (glb.values(used[f"TEXCOORD_{n}"]) - (0, 1) for n in (0, 2))
            assert np.allclose(glow, first / 2, atol=1e-4)
        assert (folder / path / "props/textures/名.png").is_file()


def meshes_of(result, prop):
    nodes = Glb(result.folder / "hills/x0_y0.glb").json["nodes"]
    return {
        n["mesh"]
        for n in nodes
        if "mesh" in n and n["name"].startswith(prop) and "LOD0" in n["name"]
    }


def test_instances_share_a_mesh_unless_they_bend(world, written, tmp_path):
    counts = {name: len(meshes_of(written[True], name)) for name in ("rigid", "deform", "Grass")}
    assert counts == {"rigid": 2, "deform": len(LINEAR), "Grass": 1}
    assert len(meshes_of(written[False], "deform")) == 2
    exact = api.export_gltf(world.folder, tmp_path, warped=True, crowd_error=0)
    assert len(meshes_of(exact, "Grass")) > 32


def test_packed_instances_are_where_nodes_would_be(world, written, tmp_path):
    packed = api.export_gltf(world.folder, tmp_path, instancing=True)
    ours, plain = (all_corners([r.folder / "hills/x0_y0.glb"]) for r in (packed, written[False]))
    assert len(ours) == len(plain)
    assert sum("packed" in name for name in ours) > 32
    points = (
        np.concatenate([c[..., :3].reshape(-1, 3) for c in f.values()]) for f in (ours, plain)
    )
    assert gap(*points) < 1e-4


@pytest.mark.parametrize("follow", ["rigid", "position"])
def test_merged_props_keep_their_own_anchors(tmp_path, follow):
    crates = Prop("Crate", (cube(),), follow=follow), at((3, 3, 0), (9, 14, 0), linear=LINEAR[1])
    zone, _ = export(tmp_path / "w", [crates], api.Bend(20), samples=17, merge_props=True)
    (batch,) = zone.props.read_batches()
    found = all_corners(api.export_gltf(tmp_path / "w", tmp_path / "g", warped=True).files)
    (corners,), mesh = [c for name, c in found.items() if name != "x0_y0_LOD0"], batch.prop.lods[0]
    assert "anchor" in mesh.attributes
    assert np.allclose(corners[..., :3], batch.drawn_positions(zone.stack, mesh)[0, mesh.triangles])
    a, b, c = corners[..., :3].swapaxes(0, 1)
    faces = np.cross(b - a, c - a)
    assert np.allclose(
        faces / np.linalg.norm(faces, axis=1)[:, None], corners[:, 0, 3:6], atol=0.01
    )


@pytest.mark.parametrize(
    ("style", "names"),
    [
        ("godot", ["Hut_x0_y0_0_00-convcolonly", "Hut_x0_y0_0_01-colonly"]),
        ("unreal", ["UCX_Hut_x0_y0_0_LOD0_00", "Collider_Hut_x0_y0_0_LOD0_01"]),
        ("none", []),
    ],
)
def test_colliders_are_named_placed_and_unseen(tmp_path, style, names):
    hut = Prop("Hut", (cube(),), (Collider("convex", cube()), Collider("mesh", cube())), "rigid")
    export(tmp_path / "w", [(hut, at((5, 5, 0), linear=LINEAR[4]))], api.Bend(30), samples=9)
    glb = Glb(
        api.export_gltf(tmp_path / "w", tmp_path / "g", colliders=style, warped=True).files[0]
    )
    found = glb.corners()
    assert list(found) == ["x0_y0_LOD0", "Hut_x0_y0_0_LOD0", *names]
    for name in names:
        assert np.allclose(found[name], found["Hut_x0_y0_0_LOD0"][..., :6], atol=1e-4)
        material = glb.json["materials"][glb.primitives(name)[0]["material"]]
        assert material["pbrMetallicRoughness"]["baseColorFactor"][3] == 0


def test_markers_follow_the_warp(world, written):
    glb, stack = Glb(written[True].folder / "hills/markers.glb"), world.zones[0].stack
    matrix = next(matrix for node, matrix in glb.walk() if node["name"] == "Trigger")
    assert np.allclose(from_godot(matrix[:3, 3]), stack.warp((5, 20, 3)))
    axes = from_godot(from_godot(matrix[:3, :3]).T).T
    assert np.allclose(axes, stack.jacobian((5, 20, 3)) @ LINEAR[4], atol=1e-6)
    assert glb.nodes["Lamp"]["extras"]["curvedWorld"]["parent"] == "Camera"


def test_any_matrix_survives_as_nodes(tmp_path):
    matrices = np.random.default_rng(0).normal(size=(60, 3, 4))
    matrices[:20, :, :3] = np.linalg.qr(matrices[:20, :, :3])[0] * (1, 2, 3)
    matrices[20, :, :3], matrices[21, :, 1], matrices[22, :, :3] = 0, 0, np.diag([-1, -1, 1])
    document, poses = Document("any"), Poses.of(matrices)
    nodes = list(poses.add_nodes(document, {n: {"name": str(n)} for n in range(60)}))
    (tmp_path / "any.glb").write_bytes(document.glb({"name": "root", "children": nodes}))
    found = np.array(
        [m[:3] for node, m in Glb(tmp_path / "any.glb").walk() if node["name"].isdigit()]
    )
    axes = np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]])
    assert np.allclose(found[:, :, :3], axes @ matrices[:, :, :3] @ axes.T, atol=1e-6)
    assert not poses.sheared[:20].any()


def test_the_index_bounds_each_file(written):
    folder = written[True].folder
    for entry in json.loads((folder / "gltf.json").read_bytes())["zones"][0]["files"][:-1]:
        corners = np.concatenate(
            [c[..., :3] for c in Glb(folder / entry["file"]).corners().values()]
        )
        low, high = np.sort(from_godot(entry["bounds"]), axis=0)
        assert ((low - 0.1 <= corners) & (corners <= high + 0.1)).all()
