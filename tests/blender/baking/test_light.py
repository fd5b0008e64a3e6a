"""The light bake, against closed forms. A sun of strength pi gives 1 on ground that faces it."""

import math
from dataclasses import replace
from itertools import count
from types import SimpleNamespace

import bpy
import numpy as np
import pytest
from support.exports import contents, level_of
from support.heightmaps import write_exr
from support.lighting import add_sun, diffuse, light_at, set_sky
from support.prop_scenes import add, box
from support.props import at, cube
from support.scenes import add_terrain, zone_with
from support.terrains import hills

from curved_world_addon import api
from curved_world_addon.bakes.light import DEFAULT_SKY, DEFAULT_SUN
from curved_world_addon.bakes.tiles import TileGrid
from curved_world_addon.blender import zones
from curved_world_addon.blender.scene import read_level
from curved_world_addon.errors import InputError
from curved_world_addon.level import Following
from curved_world_addon.pipeline import light_stage
from curved_world_addon.pipeline.reporting import Reporter
from curved_world_addon.pipeline.tile_files import automatic_density
from curved_world_addon.props import lighting
from curved_world_addon.props.model import Instances, Prop, Props
from curved_world_addon.terrain.heightfield import Grid, Heightfield
from curved_world_addon.terrain.meshes import Layout
from curved_world_addon.terrain.paint import Layer, Paint

SMALL = {"light_density": 1, "chunk_size": 16, "probe_spacing": 0, "far_triangles": 0}
IN_THE_OPEN = DEFAULT_SUN.colour * DEFAULT_SUN.direction[2] + DEFAULT_SKY
EVERYWHERE = np.stack(np.mgrid[0:33, 0:33][::-1], axis=-1)


@pytest.fixture
def bake(tmp_path, monkeypatch):
    """The huge props that shade these grounds get few texels of their own."""
    monkeypatch.setattr(lighting, "_LEAST_BUDGET", 2000)

    def bake(level=None, only=("lightmaps",), **settings):
        result = api.build(level or read_level(), tmp_path / "out", only=only, **SMALL | settings)
        bake.notes = " ".join(result.notes)
        return api.open_world(result.folder).zones[0]

    return bake


@pytest.fixture
def flat(scene):
    """The collection of a zone with 32 m of black ground."""
    zone = zone_with(terrain=False)[0]
    add_terrain(zone, np.zeros((33, 33))).data.materials.append(diffuse((0, 0, 0)))
    return zone


@pytest.fixture
def in_regions(monkeypatch):
    """Each chunk is baked apart from its neighbours."""
    monkeypatch.setattr(light_stage, "_REGION_SIDE", 16)


def black_box(collection, size, at):
    obj = box(collection, size=size, at=at)
    obj.data.materials.append(diffuse((0, 0, 0)))
    return obj


def changed(level, **fields):
    return replace(level, zones=(replace(level.zones[0], **fields),))


def test_a_bare_heightmap_gets_the_default_sun_and_sky(tmp_path, capfd):
    np.zeros((17, 17), "<u2").tofile(tmp_path / "flat.r16")
    api.build(tmp_path / "flat.r16", tmp_path / "out")
    light = light_at(api.open_world(tmp_path / "out").zones[0], EVERYWHERE[:17, :17])
    assert np.allclose(light, IN_THE_OPEN, rtol=0.02)
    assert capfd.readouterr().out == ""


@pytest.mark.parametrize("quality", ["final", "draft"])
def test_sun_and_sky_give_the_closed_form(scene, flat, bake, quality):
    add_sun(scene.collection, elevation=30, strength=2).data.color = 1, 0.5, 0.25
    set_sky((0.1, 0.2, 0.3))
    wanted = 2 / math.pi * 0.5 * np.array([1, 0.5, 0.25]) + (0.1, 0.2, 0.3)
    assert np.allclose(light_at(bake(light_quality=quality), EVERYWHERE), wanted, rtol=0.02)


def test_a_plain_plane_bakes_with_the_default_settings(scene, tmp_path):
    bpy.ops.mesh.primitive_plane_add(size=20)
    api.build(read_level(), tmp_path, only=["lightmaps", "surface"])
    light = light_at(api.open_world(tmp_path).zones[0], EVERYWHERE[:21, :21] - 10)
    assert np.allclose(light, IN_THE_OPEN, rtol=0.02)


def test_the_default_density_suits_coarse_spacing():
    layout = Layout(Grid((512, 512), (30, 30)), 512, 0.01, (0.1,), (0,))
    job = SimpleNamespace(layout=layout)
    grid = TileGrid.at_density(layout, (False, False), automatic_density(job, 8192**2))
    assert 2048 < grid.size[0] <= 4096


def test_fog_and_what_moves_leave_the_light_alone(flat, bake):
    tree = set_sky((0.5, 0.5, 0.5)).node_tree
    fog = tree.nodes.new("ShaderNodeVolumeScatter")
    tree.links.new(fog.outputs[0], tree.nodes["World Output"].inputs["Volume"])
    black_box(flat, (8, 8, 8), (16, 16, 1)).curved_world_export.static = False
    assert np.allclose(light_at(bake(light_quality="draft"), EVERYWHERE), 0.5, rtol=0.02)
    assert fog.outputs[0].is_linked


@pytest.mark.once
def test_a_sun_in_an_hdri_casts_a_sharp_shadow(flat, bake):
    pixels = np.full((64, 128, 4), 0.2, np.float32)
    pixels[48, 64, :3] = 600  # 46° up, in the east
    tree = set_sky((1, 1, 1)).node_tree
    sky = tree.nodes.new("ShaderNodeTexEnvironment")
    sky.image = bpy.data.images.new("Sky", 128, 64, float_buffer=True)
    sky.image.pixels.foreach_set(pixels.ravel())
    tree.links.new(sky.outputs[0], tree.nodes["Background"].inputs["Color"])
    black_box(flat, (4, 4, 0.1), (14, 8, 6))
    up = (48.5 / 64 - 0.5) * math.pi
    wanted = 0.2 + 600 * math.cos(up) * math.sin(up) * (math.pi / 64) ** 2 / math.pi
    light = light_at(bake(), EVERYWHERE[:32, :32] + 0.5)[..., 0]
    assert light[20:].mean() == pytest.approx(wanted, rel=0.02)
    assert light.max() < 1.1 * wanted
    assert light[7:9, 8].max() < 0.22
    assert light[[4, 11], 8].min() > 0.9 * wanted


def test_holes_and_edges_do_not_darken_the_ground(bake, in_regions):
    holes = np.zeros((27, 30), bool)
    holes[1:26, 1:24] = True
    terrain = Heightfield.from_samples(np.zeros((28, 31)), holes=holes)
    zone = bake(changed(level_of(terrain.heights), terrain=terrain), light_density=2)
    light = light_at(zone, EVERYWHERE[:28, :31])[terrain.has_ground_at_samples]
    assert np.allclose(light, IN_THE_OPEN, rtol=0.02)


@pytest.mark.parametrize("metres", [1, 0.01])
def test_a_lamp_falls_off_as_it_should_in_any_unit(scene, flat, bake, metres):
    scene.unit_settings.scale_length = metres
    flat.objects[0].scale = [1 / metres] * 3
    lamp = bpy.data.lights.new("Lamp", "POINT")
    lamp.energy = 1000 / metres**2
    add(flat, "Lamp", lamp, np.divide((10, 20, 6), metres))
    add_sun(flat).hide_render = True
    add_sun(zones.new_zone(scene, "Other"))
    add_terrain(bpy.data.collections["Other"])
    places = np.array([(10.5, 20.5), (14.5, 20.5), (25.5, 5.5)])
    distance = np.hypot(np.linalg.norm(places - (10, 20), axis=1), 6)
    wanted = 1000 / (4 * math.pi**2) * 6 / distance**3
    assert np.allclose(light_at(bake(light_density=4), places)[:, 0], wanted, rtol=0.03)


def test_a_shadow_is_in_its_corner_and_its_mask_and_occlusion_too(flat, bake):
    add_sun(flat, elevation=45, bearing=0)
    set_sky((0.1, 0.1, 0.1))
    black_box(flat, (4, 8, 8), (12, 27, 0))
    black_box(flat, (4, 8, 8), (12, 5, 0)).curved_world_export.static = False
    corners, foot = [(5, 27), (5, 5), (27, 27), (27, 5)], (9.5, 27.5)
    zone = bake(shadow_mask=True, ambient_occlusion=3)
    assert np.allclose(light_at(zone, corners)[:, 0], [0.09, 0.807, 0.807, 0.807], atol=0.012)
    assert np.allclose(light_at(zone, corners, "shadow_mask")[:, 0], [0, 1, 1, 1])
    assert np.allclose(light_at(zone, corners, "occlusion"), 1, atol=0.01)
    assert 0.5 < light_at(zone, foot, "occlusion")[0] < 0.7


def test_indirect_light_keeps_the_sky_and_the_suns_bounce(flat, bake):
    add_sun(flat, elevation=30, bearing=0)
    set_sky((0, 0, 0.2))
    box(flat, size=(2, 400, 200), at=(15, 16, 0)).data.materials.append(diffuse((0.5, 0, 0)))
    # The wall fills half the sky of the ground at its foot.
    light = light_at(bake(light_mode="indirect"), EVERYWHERE[4:28, 18]).mean(axis=0)
    assert np.allclose(light, [0.5 * math.cos(math.pi / 6) / 2, 0, 0.1], atol=0.008)


def test_bounce_takes_the_colour_of_the_layers(bake):
    valley = level_of(np.abs(np.arange(33.0) - 16) * np.ones((33, 1)))

    def lit(colour):
        painted = changed(valley, paint=Paint((Layer("Clay", colour=colour),)))
        return light_at(bake(painted), EVERYWHERE[8:24, 16]).mean(axis=0)

    red, green, blue = lit((0.8, 0, 0)) - lit((0, 0, 0))
    assert red > 0.1
    assert max(abs(green), abs(blue)) < 0.01


def test_a_material_reads_the_grounds_own_uv_map(flat, bake):
    """A glowing ground lights a roof, which lights the ground."""
    mesh = flat.objects[0].data
    mesh.uv_layers.new(name="Other")
    mesh.uv_layers.new(name="Glow").active_render = True
    for layer, uv in zip(mesh.uv_layers, [(1, 0), (0, 1)], strict=True):
        layer.uv.foreach_set("vector", uv * len(mesh.loops))
    mesh.materials[0] = diffuse((1, 1, 1), "ShaderNodeEmission")
    tree = mesh.materials[0].node_tree
    tree.links.new(
        tree.nodes.new("ShaderNodeTexCoord").outputs["UV"], tree.nodes["Emission"].inputs[0]
    )
    box(flat, size=(32, 32, 1), at=(16, 16, 0.5)).data.materials.append(diffuse((0.5, 0.5, 0.5)))
    light = light_at(bake(light_quality="draft"), EVERYWHERE[12:20, 12:20]).mean(axis=(0, 1))
    assert np.allclose(light, (0, 0.5, 0), atol=0.02)


def test_a_soft_shadow_crosses_regions_with_no_seam(flat, bake, in_regions):
    add_sun(flat, angle=0.5)
    black_box(flat, (100, 100, 0.01), (-34, 16, 20))
    zone = bake()
    places = EVERYWHERE[:32, :32] + 0.5
    # The share of a disc that lies past a straight edge.
    past = ((places[..., 0] - 16) / (20 * math.tan(0.25))).clip(-1, 1)
    wanted = 0.5 + (np.arcsin(past) + past * np.sqrt(1 - past**2)) / math.pi
    error = light_at(zone, places)[..., 0] - wanted
    assert np.abs(error.mean(axis=0)).max() < 0.03
    assert error.std() < 0.025
    west, east = (SimpleNamespace(chunks=zone.chunks[x::2]) for x in (0, 1))
    assert np.allclose(light_at(west, EVERYWHERE[:, 16]), light_at(east, EVERYWHERE[:, 16]), 1e-3)


def test_black_beside_white_does_not_bleed(flat, bake):
    set_sky((1, 1, 1))
    black_box(flat, (116, 200, 0.001), (-42, 16, 0.003))
    light = light_at(bake(), EVERYWHERE[:32, :32] + 0.5)
    assert light[:, :16].max() < 0.005
    assert light[:, 16:].min() > 0.97


@pytest.mark.parametrize("has_sun", [False, True])
def test_emission_lights_and_a_cut_out_lets_light_through(flat, bake, has_sun):
    if has_sun:
        add_sun(flat)
    box(flat, size=(900, 900, 1), at=(16, 16, 9)).data.materials.append(
        diffuse((0, 0.5, 0), "ShaderNodeEmission")
    )
    box(flat, size=(900, 900, 1), at=(16, 16, 3)).data.materials.append(
        diffuse((1, 1, 1), "ShaderNodeBsdfTransparent")
    )
    light = light_at(bake(), EVERYWHERE)
    assert np.allclose(light.mean(axis=(0, 1)), (0, 0.5, 0), atol=0.01)
    assert "default sun" not in bake.notes


def test_a_low_sun_leaves_no_facets_on_smooth_ground(scene, bake):
    heights = hills(33, relief=0.5)
    add_terrain(scene.collection, heights).data.materials.append(diffuse((0, 0, 0)))
    add_sun(scene.collection, elevation=8, bearing=0)
    north, east = np.gradient(heights)
    low = math.radians(8)
    wanted = (math.sin(low) - east * math.cos(low)) / np.sqrt(1 + east**2 + north**2)
    assert np.allclose(light_at(bake(light_density=4), EVERYWHERE)[..., 0], wanted, atol=0.006)


@pytest.mark.parametrize("is_following", [False, True])
def test_a_shadow_comes_round_a_loop(bake, is_following):
    level = level_of(np.zeros((65, 33)), api.Bend(64 / (2 * math.pi), (16, 32, 0)))
    if is_following:
        level = changed(level_of(np.zeros((65, 33))), following=Following(30, 99, (False, True)))
    wall = Props((Prop("Wall", (cube((30, 1, 8)),)),), Instances.of(0, at((16, 62, 0))))
    zone = bake(changed(level, props=wall))
    shaded, lit = light_at(zone, [(20, 2), (20, 25)])[:, 0]
    assert shaded < 0.35
    assert lit == pytest.approx(IN_THE_OPEN[0], rel=0.05)
    first, last = (light_at(zone, EVERYWHERE[0] + (0, y)) for y in (0, 64))
    assert np.allclose(first, last, rtol=1e-3)


def test_a_warped_ring_has_a_night_side(bake):
    ring = api.Bend(64 / (2 * math.pi), (8, 32, 0))
    level, places = level_of(np.zeros((65, 17)), ring), np.c_[np.full(64, 8), np.arange(64) + 0.5]
    up = level.zones[0].stack.up(np.c_[places, np.zeros(64)])
    wanted = np.outer((up @ DEFAULT_SUN.direction).clip(0), DEFAULT_SUN.colour) + DEFAULT_SKY
    assert np.allclose(light_at(bake(level, light_space="warped"), places), wanted, atol=0.03)
    assert np.allclose(light_at(bake(level), places), IN_THE_OPEN, rtol=0.02)


@pytest.mark.parametrize(
    ("follow", "merged"), [("rigid", False), ("rigid", True), ("deform", False)]
)
def test_props_shade_a_warped_level_where_they_are_drawn(bake, follow, merged):
    level = level_of(np.zeros((65, 33)), api.Bend(30, (16, 32, 0)))
    roof = Prop("Roof", (cube((8, 8, 0.2), (0, 0, 1)),), follow=follow)
    level = changed(level, props=Props((roof,), Instances.of(0, at((10, 10, 0), (10, 3, 0)))))
    under, beside = light_at(
        bake(level, light_space="warped", merge_props=merged), [(10, 10), (26, 10)]
    )[:, 0]
    assert under < 0.2 < 1 < beside


def test_baking_twice_gives_the_same_files_and_a_change_drops_them(flat, bake, tmp_path):
    tower = box(flat, size=(3, 3, 6), at=(9, 9, 0))
    bake()
    assert "default sun" in bake.notes
    first = contents(tmp_path / "out")
    bake()
    assert contents(tmp_path / "out") == first
    assert "lightmap" in bake(only=["chunks"]).chunks[0].textures
    tower.location.x += 1
    assert "lightmap" not in bake(only=["chunks"]).chunks[0].textures


def _state():
    scene, blocks = bpy.context.scene, bpy.data.user_map()
    return (
        sorted(map(repr, blocks)),
        [(len(m.node_tree.nodes), m.node_tree.nodes.active) for m in bpy.data.materials],
        [list(mesh.uv_layers.keys()) for mesh in bpy.data.meshes],
        [(o.select_get(), o.mode, o.light_linking.receiver_collection) for o in scene.objects],
        (bpy.context.active_object, scene.render.engine, scene.cycles.samples, scene.world),
    )


@pytest.mark.parametrize("calls", [3, math.inf])
def test_the_scene_is_untouched_also_after_a_cancel(flat, tmp_path, calls):
    add_sun(flat, elevation=20)
    set_sky((1, 1, 1))
    tower = bpy.context.view_layer.objects.active = black_box(flat, (3, 3, 6), (9, 9, 0))
    tower.select_set(True)
    level = read_level()
    bpy.ops.object.mode_set(mode="EDIT")
    before, counter, is_cancelled = _state(), count(), False

    class Cancelling(Reporter):
        def progress(self, stage, share):
            if stage == "Baking light" and next(counter) >= calls:
                raise KeyboardInterrupt

    try:
        api.build(level, tmp_path / "out", only=["lightmaps"], reporter=Cancelling(), **SMALL)
    except KeyboardInterrupt:
        is_cancelled = True
    assert is_cancelled == (calls == 3)
    assert _state() == before


def test_an_existing_lightmap_needs_no_cycles(flat, bake, tmp_path):
    image = write_exr(tmp_path / "light.exr", np.full((32, 32), 0.25, np.float32))
    addons = bpy.context.preferences.addons
    addons.remove(addons["cycles"])
    try:
        assert np.allclose(light_at(bake(lightmap_image=image), EVERYWHERE), 0.25)
        with pytest.raises(InputError, match="needs Cycles"):
            bake()
    finally:
        addons.new().module = "cycles"


def test_what_cannot_be_baked_is_refused(flat, bake):
    with pytest.raises(InputError, match="no GPU"):
        bake(device="gpu")
    with pytest.raises(InputError, match="Lower light_density"):
        bake(level_of(np.zeros((161, 161))), light_density=256)
    tree = set_sky((1, 1, 1)).node_tree
    sky = tree.nodes.new("ShaderNodeTexEnvironment")
    sky.image = bpy.data.images.new("Lost", 1, 1)
    sky.image.source, sky.image.filepath = "FILE", "//lost.hdr"
    tree.links.new(sky.outputs[0], tree.nodes["Background"].inputs["Color"])
    with pytest.raises(InputError, match=r"lost\.hdr"):
        bake()


def test_the_dark_inside_a_prop_does_not_creep_round_its_foot(flat, bake):
    add_sun(flat)
    black_box(flat, (8, 8, 1), (16, 16, 0))
    foot = [(11.95, 16), (20.05, 14), (16, 11.95), (18, 20.05)]
    assert light_at(bake(), foot) == pytest.approx(1, abs=0.03)


def test_a_prop_with_its_shadow_off_casts_none(flat, bake):
    add_sun(flat)
    black_box(flat, (6, 6, 1), (8, 16, 5))
    black_box(flat, (6, 6, 1), (24, 16, 5)).visible_shadow = False
    zone = bake()
    assert light_at(zone, [(8, 16), (24, 16)])[:, 0] == pytest.approx([0, 1], abs=0.02)
    assert sorted(prop.shadows for prop in zone.props.props) == [False, True]
