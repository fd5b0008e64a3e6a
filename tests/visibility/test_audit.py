"""`verify` catches wrong bits of each kind, and its rays agree with Embree's."""

import json
import shutil

import numpy as np
import pytest
from support.props import at, cube
from support.rays import RayScene
from support.sculpts import box, sculpt
from support.terrains import hills
from support.visible import export, few_cameras, rewrite, set_bits, source_of  # noqa: F401

from curved_world_addon import api
from curved_world_addon.props.model import Prop
from curved_world_addon.terrain.freeform.source import join
from curved_world_addon.visibility.casting import Segments
from curved_world_addon.visibility.drawn import Drawing


def test_segments_are_blocked_as_in_embree():
    rng, mesh = np.random.default_rng(0), sculpt(24, 60)
    starts, ends = rng.uniform((0, 0, -10), (60, 60, 20), (2, 3000, 3))
    ends[:100, :2] = starts[:100, :2]
    blocked = Segments(starts.T, (ends - starts).T).blocked(
        np.arange(3000), mesh.positions, mesh.triangles
    )
    sees = RayScene(mesh.positions, mesh.triangles).sees(starts, ends, slack=0)
    assert 300 < len(blocked) < 2700
    assert np.array_equal(blocked, np.flatnonzero(~sees))


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    folder, heights = tmp_path_factory.mktemp("sound"), hills(129, relief=25, wavelength=90)
    posts = at(*[(x, y, heights[y, x]) for x in range(8, 128, 20) for y in range(8, 128, 20)])
    placements = [(Prop("post", (cube((1, 1, 4)),), follow="rigid"), posts)]
    source = source_of(heights, api.Bend(200, (64, 64, 0)), placements=placements)
    export(folder, source, near_window=96, far_triangles=3000, camera_reach=2, tolerance=0.2)
    return folder


def test_a_sound_export_passes(sound):
    assert api.verify(sound) == []


@pytest.mark.parametrize(
    ("kind", "share", "finding"),
    [
        ("nodes", 0.005, "culls the ground at ("),
        ("chunks", 0.1, "culls the chunk "),
        ("props", 0.1, "culls the props of chunk "),
        ("far", 0.2, "culls the far-field node "),
    ],
)
def test_wrong_bits_are_caught_with_their_place(sound, tmp_path, kind, share, finding):
    [zone] = api.open_world(shutil.copytree(sound, tmp_path / "copy")).zones
    rewrite(zone, set_bits(kind, share))
    problems = api.verify(tmp_path / "copy")
    assert all(finding in problem and "in sight of (" in problem for problem in problems)
    assert any("with the player at" in problem for problem in problems)


@pytest.mark.parametrize("claim", [{"eye_height": 12}, {"camera_reach": 20}], ids=["high", "far"])
@pytest.mark.once
def test_a_promise_to_cameras_that_were_not_baked_is_caught(tmp_path, claim):
    def change(sections):
        sections[b"HEAD", 0] = json.dumps(json.loads(sections[b"HEAD", 0]) | claim).encode()

    source = source_of(hills(97, relief=25, wavelength=90))
    rewrite(export(tmp_path, source, view_cell=8, eye_height=2), change)
    assert "culls the" in api.verify(tmp_path)[0]


@pytest.mark.once
def test_wrong_bits_are_caught_on_a_mesh_terrain(tmp_path):
    zone = export(tmp_path, source_of(sculpt(16, 64)), lod_count=1)
    assert api.verify(tmp_path) == []
    rewrite(zone, set_bits("nodes", 0.02))
    assert "culls the ground" in api.verify(tmp_path)[0]


def test_a_camera_inside_a_roof_is_no_witness(tmp_path):
    slabs = [box((0, 0, -1), (20, 20, 0)), box((2, 2, 2), (18, 18, 6)), box((4, 4, 5), (9, 9, 8))]
    zone = export(tmp_path, source_of(join(slabs)), only=["chunks"], lod_count=1)
    drawing = Drawing(zone, [chunk.read_freeform() for chunk in zone.chunks], None)
    buried = [drawing.is_buried(np.array([6.1, 7.3, z])) for z in (-0.5, 1, 3, 5.5, 7, 9)]
    assert buried == [True, False, True, True, True, False]
