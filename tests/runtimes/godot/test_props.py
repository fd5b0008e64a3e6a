"""Props' colliders, markers, mapped scenes and refusals, in Godot with no screen."""

import re
import shutil
import zlib
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from support.exports import edit_zone
from support.godot import from_godot, run_checks, to_godot
from support.props import at, cube, export

from curved_world_addon import api
from curved_world_addon.formats.container import Container, deflate, write_container
from curved_world_addon.props.model import Collider, Marker, Materials, Prop

RING = api.Bend(-128 / np.pi, (128, 128, 0))  # 256 m round
TURN = np.array([[0.8, -0.6, 0], [0.6, 0.8, 0], [0, 0, 1]])
LINEARS = [
    np.eye(3),
    TURN * 2.5,
    np.diag([-1, 1, 1]),
    TURN @ np.diag([3, 0.5, 2]),
    TURN @ [[-1, 0.7, 0.3], [0, 2, 0.5], [0.2, 0, 1]],
]
BOX = cube()
SHAPES = ("mesh", "convex")
FAULTS = {
    "LIST": (b"LIST", lambda data: data.replace(b'"follow"', b'"fellow"'), "a value missing"),
    "short": (b"XFRM", lambda data: data[:-4], "wrong size"),
    "nan": (b"XFRM", lambda data: np.float32("nan").tobytes() + data[4:], "not finite"),
    "prop": (b"BTCH", lambda data: b"\xff" * 4 + data[4:], "do not add up"),
    "mesh": (b"FREE", lambda data: data[:-9], "damaged"),
}


def marker(name, kind, place, follow="none", **more):
    return Marker(name.lower(), name, kind, at(place)[0], follow, np.array(place, float), **more)


def build(folder, coin):
    placements = [
        (Prop(shape, (BOX,), (Collider(shape, BOX),)), at((10 + 7 * n, y, 3), linear=linear))
        for shape, y in zip(SHAPES, (100, 110), strict=True)
        for n, linear in enumerate(LINEARS)
    ]
    wall = cube((8, 1, 3))
    placements += [
        (Prop("Wall", (wall,), (Collider("mesh", wall),), shadows=False), at((20, 2, 0))),
        (Prop("Coin", (BOX,), (Collider("mesh", BOX),), "rigid", 50), at(coin), None, 0),
    ]
    lamp = {"type": "spot", "colour": [1, 1, 1], "energy": 100.0, "cone": 1.0, "range": None}
    markers = (
        marker("Coin.001", "object", coin, "rigid", properties={"worth": 7, "aim": [1, 2, 3]}),
        marker("Lamp", "light", (30, 104, 5), "rigid", data=lamp),
        marker("Start", "empty", (5, 6, 7), properties={"role": "spawn", "team": 2}),
        marker("Torch.004", "empty", (25, 104, 1)),
    )
    beside = markers, Materials({"materials": [{"name": "Stone"}]})
    return export(folder, placements, RING, samples=257, beside=beside, chunk_size=64)[0]


def spoil(project, name, tag, change):
    folder = shutil.copytree(project / "rebuilt", project / name)
    (path,) = folder.rglob("*.props")
    file = Container(path, b"CWPR")
    sections = {key: bytes(file.read(key)) for key in file.stored_sizes}
    spoilt = {k: deflate([change(data) if k[0] == tag else data]) for k, data in sections.items()}
    path.write_bytes(data := write_container(b"CWPR", spoilt))
    checksum = zlib.crc32(data[: 20 + 28 * len(spoilt)])
    edit_zone(folder, lambda zone: zone["props"].update(checksum=checksum))


def rays():
    """At each face of each box, along its normal, from 5 cm away: (from, to, hit, owner)."""
    for shape, y in zip(SHAPES, (100, 110), strict=True):
        for n, linear in enumerate(LINEARS):
            for face in np.r_[np.eye(3), -np.eye(3)]:
                origin = np.array([10 + 7 * n, y, 3])
                hit = origin + linear @ (face / 2 + (0.03, 0.07, 0.5) * (1 - abs(face) * (1, 1, 0)))
                normal = np.linalg.inv(linear).T @ face
                normal /= np.linalg.norm(normal)
                yield hit + normal * 0.2, hit - normal * 0.2, hit, normal, shape, origin


@pytest.fixture(scope="module")
def stage(tmp_path_factory):
    project = tmp_path_factory.mktemp("props")
    zone = build(project / "world", (22, 105, 1))
    shutil.copytree(project / "world", project / "rebuilt")
    build(project / "rebuilt", (26, 107, 2))
    for name, (tag, change, _) in FAULTS.items():
        spoil(project, name, tag, change)
    shutil.copytree(project / "rebuilt", project / "gltf")
    next((project / "gltf").rglob("materials.gltf")).write_text("{}")
    return project, zone


@pytest.fixture(scope="module", params=["GodotPhysics3D", "Jolt Physics"])
def results(request, stage, godot):
    project, _ = stage
    (project / "override.cfg").write_text(f'[physics]\n3d/physics_engine="{request.param}"\n')
    ends = to_godot([ray[:2] for ray in rays()])
    script = Path(__file__).with_name("props.gd")
    return run_checks([godot, "--headless"], project, script, rays=ends, faults=[*FAULTS, "gltf"])


def test_colliders_keep_any_scale_mirror_or_shear_and_say_whose_they_are(results):
    for found, (_, _, hit, normal, shape, origin) in zip(results["hits"], rays(), strict=True):
        assert_allclose(from_godot(found["position"]), hit, atol=0.002)
        assert_allclose(from_godot(found["normal"]), normal, atol=0.002)
        assert_allclose(from_godot(found["origin"]), origin)
        assert found["prop"] == shape


def test_a_body_bumps_into_a_prop_across_the_seam(results):
    # The wall's near face is 1.5 m past the seam, and the body is 0.4 m in radius.
    assert results["ghost"] == pytest.approx(257.5, abs=0.002)
    assert results["stopped"] == pytest.approx(1.1, abs=0.02)
    assert results["bumped"] == "Wall"
    assert results["left behind"] == {}


def test_markers_are_found_by_field_or_custom_property(results):
    assert results["spawns"] == [["Start", [5, 7, -6]]]
    assert results["no spawns"] == []


def test_a_mapped_scene_stands_for_its_prop_and_survives_a_rebuild(results, stage):
    for key, place in ("coin", (22, 105, 1)), ("rebuilt coin", (26, 107, 2)):
        (coin,) = results[key]
        assert_allclose(from_godot(coin["logic"]), place)
        assert (coin["worth"], coin["aim"], coin["name"]) == (7, [1, 2, 3], "Coin.001")
        glow = stage[1].stack.warp([np.add(place, (0, 0, 1))])[0]
        assert_allclose(from_godot(coin["glow"]), glow, atol=0.002)
        assert not coin["collides"]
    assert results["far coin"] == []


def test_scenes_and_lamps_come_at_markers(results, stage):
    assert_allclose(from_godot(results["torch"]), (25, 104, 1))
    stack, place = stage[1].stack, [(30, 104, 5)]
    assert_allclose(from_godot(results["lamp"]["at"]), stack.warp(place)[0], atol=0.002)
    assert_allclose(from_godot(results["lamp"]["back"]), stack.up(place)[0], atol=0.002)
    assert results["lamp when baked"] == 0


def test_culled_props_still_cast_shadows_unless_they_have_none(results):
    off, on, only = 0, 1, 3
    assert results["casting"] == [[True, on], [True, off], [True, only], [False, off]]


def test_copies_round_a_loop_are_drawn_only_where_they_differ(results):
    assert results["copies"] == [[0], [256]]


def test_unknown_names_in_the_map_get_the_nearest(results):
    material, scene = results["warnings"]
    assert re.search('"stones".*The nearest is "Stone"', material)
    assert re.search('"Wal".*The nearest is "Wall"', scene)


def test_damaged_files_are_refused(results):
    expected = [problem for *_, problem in FAULTS.values()] + ["materials.gltf is damaged"]
    for message, problem in zip(results["refusals"], expected, strict=True):
        assert re.search(f"{problem}.*Build the world again", message)
