"""Baked probes against closed forms, under the default sun and sky."""

import json
import math
import re
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from support.exports import level_of
from support.props import at, cube
from support.sculpts import box, sheet

from curved_world_addon import api
from curved_world_addon.arrays import unit
from curved_world_addon.bakes.light import DEFAULT_SKY, DEFAULT_SUN
from curved_world_addon.formats.container import Container
from curved_world_addon.formats.light import read_lightmap
from curved_world_addon.formats.probes import FACES, MAGIC, SECTION, shade
from curved_world_addon.pipeline import probe_files
from curved_world_addon.props.model import Instances, Prop, Props
from curved_world_addon.terrain.freeform.source import join

UP, SKY = np.array([0, 0, 1.0]), np.array(DEFAULT_SKY)
SUNLIT = SKY + DEFAULT_SUN.colour * DEFAULT_SUN.direction[2]


def baked(folder, zone, shapes=(), **settings):
    """With each (surface, place) of `shapes` as a prop."""
    if shapes:
        props = tuple(Prop(f"Prop {n}", (surface,)) for n, (surface, _) in enumerate(shapes))
        placed = [Instances.of(n, at(place)) for n, (_, place) in enumerate(shapes)]
        zone = replace(zone, props=Props(props, Instances.joined(placed)))
    fixed = {"chunk_size": 32, "far_triangles": 0, "lod_count": 1, "light_density": 0.25}
    api.build(api.Level((zone,)), folder, only=["lightmaps"], **fixed | settings)
    return api.open_world(folder).zones[0]


def flat(columns, rows, *kernels):
    return level_of(np.zeros((rows + 1, columns + 1)), *kernels).zones[0]


def roof(side):
    return sheet(1, 1, lambda u, v: ((u - 0.5) * side, (v - 0.5) * side, 0))


@pytest.fixture(scope="module")
def ring(tmp_path_factory):
    """A loop of 80 m, with a one-sided roof, a thin post, a block, and a block over the seam."""
    shapes = [
        (roof(12), (52, 20, 2)),
        (cube((0.4, 0.4, 2)), (8, 24, -0.1)),
        (cube((10, 10, 3)), (32, 48, -0.2)),
        (cube((6, 3, 4)), (52, 79, 0)),
    ]
    zone = flat(64, 80, api.Bend(80 / math.tau, centre=(32, 40, 0)))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(probe_files, "_REGION_STEPS", 16)
        return baked(tmp_path_factory.mktemp("ring"), zone, shapes, probe_spacing=4)


def test_shading_is_exact_for_a_sky_over_ground_and_on_the_axes():
    normals = unit(np.random.default_rng(0).normal(size=(50, 3)))
    faces = np.tile((0.6 + 0.4 * FACES[:, 2:]), (50, 1, 3))
    np.testing.assert_allclose(shade(faces, normals)[:, 0], 0.6 + 0.4 * normals[:, 2])
    faces = np.random.default_rng(1).uniform(0, 1, (6, 3))
    np.testing.assert_allclose(shade(np.tile(faces, (6, 1, 1)), FACES), faces)


def test_open_ground_has_the_closed_form_light(ring):
    points = [(9, 62, height) for height in (0, 1.7, 10, 500)]
    np.testing.assert_allclose(ring.light.probe(points, UP), [SUNLIT] * 4, rtol=0.02)
    tile = read_lightmap(ring.chunks[2].textures["lightmap"])
    np.testing.assert_allclose(ring.light.probe(points[0], UP), tile[-3, 5], rtol=0.02)
    # Opposite faces see as much sky and ground, so they differ by the sun alone.
    points = [(x, y, 0.5) for x in range(12, 20, 4) for y in range(4, 80, 4)]
    for axis in np.eye(3)[:2]:
        difference = ring.light.probe(points, axis) - ring.light.probe(points, -axis)
        expected = DEFAULT_SUN.colour * (DEFAULT_SUN.direction @ axis)
        np.testing.assert_allclose(np.median(difference, axis=0), expected, rtol=0.1)
    np.testing.assert_allclose(ring.light.suns[0].irradiance, DEFAULT_SUN.colour * math.pi)


def test_a_shadow_is_dark_below_its_roof_and_not_above(ring):
    below, above = ring.light.probe([(52, 20, 0.5), (52, 20, 2.5)], UP)
    assert (below > 0.002).all()
    assert (below < 0.35 * SUNLIT).all()
    np.testing.assert_allclose(above, SUNLIT, rtol=0.02)


def test_buried_probes_do_not_darken_their_neighbours(ring):
    beside_post, beside_block, on_block = ring.light.probe(
        [(7.5, 23.5, 0.5), (26.8, 48, 0.5), (32, 48, 3)], UP
    )
    assert (beside_post > 0.9 * SUNLIT).all()
    assert (beside_block > 0.9 * SUNLIT).all()
    np.testing.assert_allclose(on_block, SUNLIT, rtol=0.02)


def test_probes_join_across_chunks_regions_and_the_seam(ring):
    assert ring.light.problems() == []
    x = np.linspace(0, 64, 50)
    for before, after in (
        (80 - 1e-6, 1e-6),
        (32 - 1e-6, 32 + 1e-6),
        (64 - 1e-6, 64 + 1e-6),
        (-70, 90),
    ):
        sides = (
            ring.light.probe(np.c_[x, x * 0 + y, x / 20], (0.6, 0, 0.8)) for y in (before, after)
        )
        np.testing.assert_allclose(*sides, atol=1e-4)
    # The block at the far end shades the start, and the probe that it covers there has stepped out.
    start, clear = ring.light.probe([(52, 0, 0.5), (12, 0, 0.5)], UP)
    assert 0.1 < start[0] < 0.6 * clear[0]


def test_the_documented_look_up_agrees_in_godot(ring, tmp_path, godot):
    page = (Path(__file__).parents[3] / "docs" / "format-light.md").read_text(encoding="utf-8")
    (function,) = re.findall(r"```gdscript\n(.*?)```", page, re.DOTALL)
    rng = np.random.default_rng(0)
    places, normals = rng.uniform(0, (1, 1, 6), (200, 3)), unit(rng.normal(size=(200, 3)))
    path = ring.chunks[1].file.container.path.parents[1] / "probes" / "x1_y0.probes"
    (tmp_path / "section").write_bytes(Container(path, MAGIC).read(SECTION))
    (tmp_path / "project.godot").touch()
    (tmp_path / "run.gd").write_text(f"""extends SceneTree
{function}
func _init():
\tvar data := FileAccess.get_file_as_bytes("res://section")
\tfor q in {np.c_[places, normals].tolist()}:
\t\tvar light := probe(data, {ring.light.probes.heights.tolist()}, Vector2(32, 32),
\t\t\tVector2(q[0], q[1]), q[2], Vector3(q[3], q[4], q[5]))
\t\tprint([light.x, light.y, light.z])
\tquit()
""")
    arguments = ["--headless", "--path", tmp_path, "--script", "run.gd", "--quit-after", "5"]
    done = subprocess.run([godot, *arguments], capture_output=True, text=True, timeout=60)
    found = [json.loads(line) for line in done.stdout.splitlines() if line.startswith("[")]
    expected = ring.light.probe(places * (32, 32, 1) + (32, 0, 0), normals)
    np.testing.assert_allclose(found, expected, atol=1e-4, err_msg=done.stderr)


def test_indirect_probes_follow_a_slope_and_cross_a_hole(tmp_path):
    heights = np.tile(np.arange(33) * 0.2, (33, 1))
    heights[14:19, 14:19] = np.nan
    zone = baked(tmp_path, level_of(heights).zones[0], probe_spacing=8, light_mode="indirect")
    light = zone.light.probe([(3, 4, 0.6), (29, 27, 5.8), (16, 16, 4)], UP)
    np.testing.assert_allclose(light, [SKY] * 3, rtol=0.15)


def test_warped_probes_go_by_logic_places_and_normals(tmp_path):
    radius = 64 / math.tau
    zone = flat(16, 64, api.Bend(radius, centre=(8, 32, 0)))
    light = baked(tmp_path, zone, probe_spacing=8, light_space="warped").light
    y = np.arange(0, 64, 8)
    ups = np.c_[y * 0, np.sin((y - 32) / radius), np.cos((y - 32) / radius)]
    expected = SKY + np.maximum(ups @ DEFAULT_SUN.direction, 0)[:, None] * DEFAULT_SUN.colour
    np.testing.assert_allclose(light.probe(np.c_[y * 0 + 8, y, y * 0], UP), expected, rtol=0.02)


def test_a_tunnel_between_the_nodes_has_its_own_dark_storey(tmp_path):
    tunnel = box((2, 9.5, -9), (30, 12.5, -6))
    inward = replace(tunnel, triangles=tunnel.triangles[:, ::-1], normals=-tunnel.normals)
    rock = join([box((0, 0, -12), (32, 32, 0)), inward])
    zone = api.ZoneSource("Rock", api.WarpStack(), rock)
    light = baked(tmp_path, zone, probe_spacing=8, light_quality="draft").light
    inside, above = light.probe([(13, 11, -8), (13, 11, 1)], UP)
    assert (inside < 0.02 * SUNLIT).all()
    np.testing.assert_allclose(above, SUNLIT, rtol=0.02)
    assert light.problems() == []
