from dataclasses import replace

import bpy
import numpy as np
import pytest
from numpy.testing import assert_allclose
from support import sculpts
from support.atlases import on_faces, seam_values
from support.exports import contents, edit_zone
from support.lighting import add_sun, diffuse, set_sky
from support.prop_scenes import add, box
from support.props import at, cube
from support.scenes import add_terrain, zone_with
from support.textures import sample

from curved_world_addon import api
from curved_world_addon.bakes.light import DEFAULT_SKY, DEFAULT_SUN
from curved_world_addon.blender import sync
from curved_world_addon.blender.scene import read_level
from curved_world_addon.formats.light import read_lightmap
from curved_world_addon.props import lighting
from curved_world_addon.props.model import Instances, Prop, Props
from curved_world_addon.terrain.freeform.source import join

QUICK = {"light_quality": "draft", "probe_spacing": 0, "far_triangles": 0, "chunk_size": 16}
OPEN_GROUND = DEFAULT_SUN.colour * DEFAULT_SUN.direction[2] + DEFAULT_SKY
FLOOR = sculpts.sheet(2, 2, lambda u, v: (32 * u, 24 * v, 0))


def baked(folder, terrain, placements=(), kernels=(), only=("lightmaps",), **settings):
    """Under the default sun and sky."""
    parts = [Instances.of(number, where) for number, (_, where) in enumerate(placements)]
    props = Props(tuple(prop for prop, _ in placements), Instances.joined(parts)) if parts else None
    zone = api.ZoneSource("Zone", api.WarpStack(kernels), terrain, props=props)
    api.build(api.Level((zone,)), folder, only=only, **QUICK | {"light_density": 1} | settings)
    assert api.verify(folder) == []
    return api.open_world(folder).zones[0]


def ground_light(zone, level=0):
    """Places, normals and light at random points of the terrain."""
    parts = []
    for chunk in zone.chunks:
        lod, tile = chunk.lods[level], read_lightmap(chunk.textures["lightmap"])
        *where, uv = on_faces(lod.triangles, lod.positions, lod.normals, lod.tile_uv, count=200)
        parts.append((*where, sample(tile, uv)))
    return map(np.concatenate, zip(*parts, strict=True))


def prop_light(zone, level=0):
    """Places and light at random points of every instance that has texels."""
    parts = []
    for lit in zone.light.props.read_batches():
        mesh = lit.batch.prop.lods[level]
        listed = zip(lit.pages, lit.batch.logic_positions(mesh), lit.uv(mesh), strict=True)
        for page, *values in (instance for instance in listed if instance[0]):
            places, uv = on_faces(mesh.triangles, *values, count=20)
            parts.append((places, sample(read_lightmap(page.textures["lightmap"]), uv)))
    return map(np.concatenate, zip(*parts, strict=True))


def on_top(places, x, height, reach=1.5):
    return (np.abs(places[:, 0] - x) < reach) & np.isclose(places[:, 2], height, atol=1e-3)


def test_a_flat_mesh_gets_the_closed_form_and_the_same_meshes_as_without_light(tmp_path):
    zone = baked(tmp_path / "lit", FLOOR, ambient_occlusion=2, shadow_mask=True)
    for level in (0, -1):
        *_, light = ground_light(zone, level)
        assert_allclose(light, np.broadcast_to(OPEN_GROUND, light.shape), rtol=0.03)
        assert_allclose(light.mean(axis=0), OPEN_GROUND, rtol=0.01)
    assert {"occlusion", "shadow_mask"} < set(zone.chunks[0].textures)
    baked(tmp_path / "bare", FLOOR, only=["chunks"])
    bare = contents(tmp_path / "bare")
    assert [
        name for name, data in contents(tmp_path / "lit").items() if bare.get(name) == data
    ] == [name for name in bare if name.endswith(".chunk")]


def test_a_cave_is_dark_inside_and_tiles_agree_on_their_borders(tmp_path):
    def vault(u, v, radius):
        return 16 - radius * np.cos(np.pi * u), 40 * v, radius * np.sin(np.pi * u)

    ground = sculpts.sheet(4, 4, lambda u, v: (32 * u, 40 * v, 0))
    outside = sculpts.sheet(12, 4, lambda u, v: vault(u, v, 6))
    inside = sculpts.sheet(12, 4, lambda u, v: vault(1 - u, v, 3))
    zone = baked(tmp_path, join([ground, outside, inside]))
    places, _, light = ground_light(zone)
    radii, deep = np.hypot(places[:, 0] - 16, places[:, 2]), np.abs(places[:, 1] - 20) < 5
    assert light[deep & (radii < 3.01)].max() < 0.05
    assert light[deep & (places[:, 2] > 5.8)].min() > 0.5
    lods = [chunk.lods[0] for chunk in zone.chunks]
    tiles = [read_lightmap(chunk.textures["lightmap"]) for chunk in zone.chunks]
    alike, values = map(np.array, zip(*seam_values(lods, tiles), strict=True))
    assert_allclose(values[alike, 0], values[alike, 1], rtol=2e-3, atol=1e-5)
    assert_allclose(values[~alike, 0], values[~alike, 1], atol=0.03)

    def swap(record):
        first, second = (record["chunks"][n]["textures"] for n in (0, 1))
        first["lightmap"] = second["lightmap"]

    edit_zone(tmp_path, swap)
    assert "lightmap" in api.verify(tmp_path)[0]


def test_what_is_buried_in_a_block_or_in_the_ground_leaks_no_black(tmp_path):
    zone = baked(tmp_path, join([FLOOR, sculpts.box((4.2, 4.2, -1), (12, 12, 2))]))
    places, normals, light = ground_light(zone)
    x, y, z = places.T
    sunny_side = (z == 0) & (normals[:, 2] > 0.9) & (abs(x - 3.9) < 0.3) & (abs(y - 8) < 3)
    assert sunny_side.any()
    assert light[sunny_side].min() > 0.85 * OPEN_GROUND.min()
    wall = (normals[:, 0] < -0.9) & (z > 0) & (abs(y - 8) < 3)
    assert light[wall].min() > 0.85 * light[wall].max(axis=0).min()


def test_three_linked_cubes_with_two_materials_are_each_lit_for_their_place(tmp_path, scene):
    zone = zone_with(terrain=False)[0]
    add_terrain(zone, np.zeros((17, 33)))
    add_sun(zone), set_sky((0, 0, 0))
    mesh = box(zone, "Crate", (2, 2, 2), at=(4, 8, 0)).data
    for colour in ((0.1, 0, 0), (0, 0.1, 0)):
        mesh.materials.append(diffuse(colour))
    mesh.polygons[1].material_index = 1
    mesh.uv_layers.new().uv.foreach_set("vector", np.full(48, 0.25))
    add(zone, "Crate", mesh, (14, 8, 0))
    add(zone, "Crate", mesh, (24, 8, 0), scale=(-1, 1, 1))
    # One roof shades all of the second, and the other the east half of the third.
    for x in (14, 27):
        box(zone, "Roof", (6, 6, 0.2), at=(x, 8, 9)).data.materials.append(diffuse((0, 0, 0)))
    sync.sync_scene(bpy.context.scene)
    api.build(read_level(), tmp_path, only=["lightmaps"], **QUICK)
    assert api.verify(tmp_path) == []
    exported = api.open_world(tmp_path).zones[0]
    places, light = prop_light(exported)
    for x, reach, expected in ((4, 1.5, 1), (14, 1.5, 0), (23.2, 0.4, 1), (24.8, 0.4, 0)):
        assert_allclose(light[on_top(places, x, 2, reach)].max(axis=1), expected, atol=0.03)
    (crate,) = (prop.lods[0] for prop in exported.props.props if prop.name == "Crate")
    assert (crate.attributes["uv:"] == 0.25).all()


@pytest.mark.parametrize(("follow", "merge"), [("deform", False), ("rigid", True)])
def test_props_are_lit_where_the_warp_draws_them(tmp_path, follow, merge):
    ground = api.Heightfield.from_samples(np.zeros((33, 9)))
    crates = Prop("Crate", (cube(),), follow=follow), at((4, 2, 0), (4, 30, 0))
    bend = api.Bend(20, (4, 2, 0))
    zone = baked(tmp_path, ground, [crates], [bend], light_space="warped", merge_props=merge)
    places, light = prop_light(zone)
    for y in (2, 30):
        facing = max(zone.stack.up([(4, y, 1)])[0] @ DEFAULT_SUN.direction, 0)
        top = on_top(places, 4, 1) & (np.abs(places[:, 1] - y) < 1)
        assert_allclose(
            light[top].mean(axis=0), DEFAULT_SUN.colour * facing + DEFAULT_SKY, atol=0.05
        )


def test_past_the_budget_instances_get_one_value_or_none(tmp_path, monkeypatch):
    monkeypatch.setattr(lighting, "_LEAST_BUDGET", 2000)
    monkeypatch.setattr(lighting, "MOST_PLAIN", 20)
    pebble = Prop("Pebble", (cube((0.3, 0.3, 0.3)),))
    placements = [
        (Prop("Roof", (cube((14, 20, 0.2)),)), at((8, 12, 1))),
        (pebble, at(*((x, y, 0) for x in (8, 26) for y in range(9, 17)))),
        (replace(pebble, name="Grit"), at(*((x, 2, 0) for x in range(30)))),
        (replace(pebble, name="Ball", static=False), at((20, 20, 0))),
    ]
    zone = baked(tmp_path, FLOOR, placements)
    states = {
        (lit.batch.prop.name, all(lit.pages), bool(lit.scales.any()))
        for lit in zone.light.props.read_batches()
    }
    assert states == {
        ("Roof", True, True),
        ("Pebble", True, False),
        ("Grit", False, False),
        ("Ball", False, False),
    }
    places, light = prop_light(zone)
    shaded, sunny = (light[on_top(places, x, 0.3)] for x in (8, 26))
    assert shaded.max() < 0.3 * sunny.min()
