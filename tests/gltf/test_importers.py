"""Other people's programs judge the files: Khronos's validator, Blender and Godot."""

import json
from pathlib import Path

import bpy
import numpy as np
import pytest
from support.glb import all_corners, files_of, findings, placed_corners
from support.gltf_levels import ODD_NAME, assert_shows, expected_corners
from support.godot import run_godot, unpacked
from support.props import gap

from curved_world_addon import api
from curved_world_addon.arrays import unit


def assert_f_reads(corners):
    """From the south, with east to the right: a stem on the left, and the longer arm on top."""
    x, _, z = (corners[..., :3] - corners[..., :3].min(axis=(0, 1))).round(2).T
    assert (x[z == 0].max(), x[z == 3].max(), x[z == 5].max()) == (1, 2, 3)
    assert np.allclose(corners[..., 6:8].T, [x / 5, z / 5], atol=1e-3)
    a, b, c = corners[..., :3].swapaxes(0, 1)
    assert np.allclose(unit(np.cross(b - a, c - a)), (0, -1, 0), atol=1e-3)
    assert np.allclose(corners[..., 3:6], (0, -1, 0), atol=1e-2)


def upright_f(found):
    return next(found[name] for name in sorted(found) if name.startswith("none_") and "LOD" in name)


def test_the_validator_finds_nothing(node, world, written, dense, tmp_path):
    options = {"single": True, "instancing": True, "warped": True, "colliders": "unreal"}
    single = api.export_gltf(world.folder, tmp_path / "single", **options)
    assert findings(node, [*written[False].files, *written[True].files, *single.files]) == []
    broken = tmp_path / "broken.glb"
    broken.write_bytes(written[True].files[0].read_bytes().replace(b'"VEC3"', b'"VEC2"', 1))
    assert {finding["file"] for finding in findings(node, [dense[1], broken])} == {str(broken)}


def read_array(items, name, width, kind=np.float32):
    values = np.empty(len(items) * width, kind)
    items.foreach_get(name, values)
    return values.reshape(-1, width)


def in_blender(files):
    """The corners of what a plain import shows."""
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    for path in files:
        bpy.ops.import_scene.gltf(filepath=str(path), loglevel=40)
    bpy.context.view_layer.update()
    found = {}
    for obj in bpy.context.view_layer.objects:
        if obj.type == "MESH" and obj.visible_get():
            mesh, matrix = obj.data, np.array(obj.matrix_world, float)
            corners = read_array(mesh.loops, "vertex_index", 1, np.int32)[:, 0]
            positions = read_array(mesh.vertices, "co", 3)[corners] @ matrix[:3, :3].T
            normals = read_array(mesh.corner_normals, "vector", 3) @ np.linalg.inv(matrix[:3, :3])
            uv_maps = (read_array(layer.uv, "vector", 2) for layer in mesh.uv_layers)
            whole = np.hstack([positions + matrix[:3, 3], unit(normals), *uv_maps])
            found[obj.name] = whole.reshape(len(mesh.polygons), 3, -1)
    return found


@pytest.mark.parametrize("warped", [False, True])
def test_blender_shows_what_the_export_holds(world, written, warped):
    for zone in world.zones[::-1]:
        found = in_blender(files_of(written[warped], zone))
        assert_shows(found, expected_corners(zone, warped), normal_error=0.02)
    assert_f_reads(upright_f(found))
    objects = bpy.data.objects
    assert objects["Trigger"]["says"] == ODD_NAME
    assert objects["Lamp"].data.energy == pytest.approx(20)
    assert objects["Camera"].data.angle_y == pytest.approx(0.7)
    up = zone.stack.up((5, 20, 3)) if warped else (0, 0, 1)
    for name in ("Lamp", "Camera"):
        assert np.allclose(np.array(objects[name].matrix_world)[:3, 2], up, atol=1e-5)
    nodes = bpy.data.materials[ODD_NAME].node_tree.nodes
    assert {tuple(node.image.size) for node in nodes if node.type == "TEX_IMAGE"} == {(4, 4)}


def test_blender_unpacks_instances(world, tmp_path):
    files = files_of(api.export_gltf(world.folder, tmp_path, instancing=True), world.zones[0])
    sides = in_blender(files), all_corners(files)
    assert len(sides[0]) == len(sides[1])
    assert gap(*(np.vstack([c[:, 0, :3] for c in side.values()]) for side in sides)) < 1e-3


@pytest.mark.once
def test_blender_shows_over_65535_vertices(dense):
    assert_shows(in_blender([dense[1]]), expected_corners(dense[0], True), normal_error=0.02)


def godot_corners(nodes):
    found = {}
    for node in (node for node in nodes if node["surfaces"]):
        matrix, parts = unpacked(node["columns"], "<f4", 4, 3).T.astype(float), []
        for indices, *streams in node["surfaces"]:
            pairs = zip(streams, (3, 3, 2, 2), strict=True)
            arrays = (unpacked(stream, "<f4", -1, width) for stream, width in pairs if stream)
            clockwise = unpacked(indices, "<i4", -1, 3)
            parts.append(placed_corners(matrix, *arrays)[clockwise[:, ::-1]])
        found[node["name"]] = np.concatenate(parts)
    return found


def test_godot_shows_what_the_export_holds(godot, world, written, dense, tmp_path):
    (tmp_path / "project.godot").write_text("config_version=5\n")
    files = [*written[False].files, *written[True].files, dense[1]]
    script, results = Path(__file__).with_name("imported.gd"), tmp_path / "results.json"
    output = run_godot([godot, "--headless"], tmp_path, "--script", script, "--", results, *files)
    assert "ERROR" not in output
    scenes = json.loads(results.read_bytes())
    for warped, result in written.items():
        for zone in world.zones[::-1]:
            nodes = [node for path in files_of(result, zone) for node in scenes[str(path)]]
            assert_shows(godot_corners(nodes), expected_corners(zone, warped))
        assert_f_reads(upright_f(godot_corners(nodes)))
        named = {node["name"]: node for node in nodes}
        assert (named["Lamp"]["class"], named["Camera"]["class"]) == ("SpotLight3D", "Camera3D")
        assert named["Trigger"]["extras"]["says"] == ODD_NAME
    assert_shows(godot_corners(scenes[str(dense[1])]), expected_corners(dense[0], True))
