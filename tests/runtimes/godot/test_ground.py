"""A heightfield's paint, tiles and light on Godot's screen, as meshes and as GPU patches."""

import gzip
import shutil
import zlib

import bpy
import numpy as np
import pytest

from curved_world_addon import api
from curved_world_addon.blender import addon, sync
from curved_world_addon.blender.scene import read_level
from curved_world_addon.formats.light import light_record, read_lightmap
from curved_world_addon.formats.light_coding import to_rgbm
from curved_world_addon.formats.png import linear, write_png
from curved_world_addon.settings import Settings
from tests.support.exports import edit_zone
from tests.support.ground_shots import DAYLIGHT, HIGH, LETTER, assert_shows, letter, shot, take
from tests.support.grounds import add_layer, grey_image, set_colours, vertices
from tests.support.lit_exports import give_lightmaps
from tests.support.prop_scenes import material
from tests.support.scenes import add_terrain, mesh_object, zone_with

#: The loop is not a whole number of chunks, and is longer than the run-time texture.
WIDTH, LENGTH, CHUNK, TILING = 64, 608, 64, 32
INK, PAPER = linear(np.array([[51 / 255], [204 / 255]]))[:, 0]
RED, BLUE, TAR = np.array([(0.8, 0.1, 0.05), (0.1, 0.2, 0.7), (0.05, 0.1, 0.15)])
SUN, SUN_LIGHT = np.array([0.6, 0.0, 0.8]), 0.3
TILTED = np.array([64 / 127, 32 / 127, np.sqrt(1 - 5120 / 127**2)])
EVEN = np.array([0.5, 0.55, 0.7])
MODES = {"meshes": 0, "patches": 1}
#: The borders fall inside the GPU's blocks of 2 × 2 pixels.
BORDER, SEAM, RAMP, BUMPS, ROAD = (32, 65), (32, 1), (32, 132), (32, 232), (32, 300)


def light(x, y):
    return (0.6 + 0.25 * np.sin(2 * np.pi * y / 76 + 1) + x / 300)[..., None] * (1, 0.9, 0.8)


def lettered(result):
    on, is_clear = letter(result["x"], result["y"], TILING, 1.6)
    return np.where(on, INK, PAPER)[..., None], is_clear


def light_of(result):
    return light(result["x"], result["y"])


def build_level(folder):
    zone, _, _ = zone_with(api.Bend(LENGTH / 2 / np.pi, (32, LENGTH / 2, 0)), terrain=False)
    ground = add_terrain(zone, np.zeros((LENGTH + 1, WIDTH + 1)))
    ground.curved_world.is_terrain = True
    y = vertices(ground)[:, 1]
    set_colours(ground, "Red", np.where(abs(y - 132) <= 32, (y - 100) / 64, 0))
    set_colours(ground, "Blue", np.where(abs(y - 232) < 30, np.where(y < 232, 0.25, 1), 0))
    paper = add_layer(ground, "Paper")
    paper.tiling = TILING
    paper.albedo = grey_image(np.kron(np.where(LETTER, 0.2, 0.8), np.ones((8, 8))), "F")
    paper.albedo.pack()
    paper.albedo.colorspace_settings.name = "sRGB"
    add_layer(ground, "Red", "Red").colour = RED
    blue = add_layer(ground, "Blue", "Blue")
    blue.colour, blue.height = BLUE, grey_image(np.full((4, 4), 0.6), "Height")
    blue.normal = bpy.data.images.new("Normal", 4, 4, is_data=True)
    blue.normal.pixels = [192 / 255, 160 / 255, 1, 1] * 16
    corners = [(4, 296, 0.05), (60, 296, 0.05), (60, 302, 0.05), (4, 302, 0.05)]
    road = mesh_object(zone, corners, [(0, 1, 2, 3)], "Road")
    road.data.materials.append(material("Tar", TAR)[0])
    sync.sync_scene(bpy.context.scene)
    settings = {"chunk_size": CHUNK, "lod_count": 1, "surface_density": 1, "surface_tiling": 1}
    api.build(read_level(), folder, only=["chunks", "surface"], **settings)


def give_light(folder, light, has_mask=True, **settings):
    tiles = {
        chunk.index: chunk.textures["lightmap"] for chunk in give_lightmaps(folder, light).chunks
    }

    def change(record):
        sun = {"direction": SUN.tolist(), "irradiance": [SUN_LIGHT * np.pi] * 3, "angle": 0}
        record["lightmaps"] = light_record(Settings(**settings), 0, [], 1) | {"suns": [sun]}
        for chunk in record["chunks"]:
            rgbm = to_rgbm(read_lightmap(tiles[tuple(chunk["index"])]))
            images = {"lightmap_rgbm": rgbm, "shadow_mask": np.full_like(rgbm[..., :1], 255)}
            for name in list(images)[: 1 + has_mask]:
                file, data = "{}_{}_{}.png".format(name, *chunk["index"]), write_png(images[name])
                (folder / file).write_bytes(data)
                chunk["textures"][name] = {"file": file, "checksum": zlib.crc32(data)}

    edit_zone(folder, change)


def strip(record):
    record["paint"] = record["surface"] = None
    for chunk in record["chunks"]:
        chunk.update(textures={}, masks={}, layers=[])


def make_exports(project):
    build_level(project / "unlit")
    for name in ("world", "even", "indirect", "night", "bare"):
        shutil.copytree(project / "unlit", project / name)
    give_light(project / "world", light)
    give_light(project / "even", lambda x, y: EVEN + 0 * x[..., None], has_mask=False)
    give_light(project / "indirect", light, light_mode="indirect")
    give_light(project / "night", light, light_mode="indirect", light_space="warped")
    edit_zone(project / "bare", strip)
    edit_zone(
        shutil.copytree(project / "world", project / "odd"),
        lambda zone: zone["lightmaps"].pop("suns"),
    )
    for name, file in {"stale": "lightmap_rgbm_0_1.png", "cut": "*/paint/x0_y1.splat.png"}.items():
        (path,) = shutil.copytree(project / "world", project / name).glob(file)
        path.write_bytes(path.read_bytes()[:-30])
    next(
        shutil.copytree(project / "world", project / "lost").glob("*/surface/far_map.png")
    ).unlink()


def all_shots():
    caster = {"sun": SUN, "caster": (*BORDER, 0) + 5 * SUN}
    for mode, number in MODES.items():
        yield shot(f"{mode} close", BORDER, world={"terrain_mode": number, "window": 3})
        yield shot(f"{mode} high", BORDER, HIGH, 40)
        yield shot(f"{mode} sun", BORDER, **caster)
        yield shot(f"{mode} seam close", SEAM)
        yield shot(f"{mode} seam high", SEAM, HIGH, 40)
        yield shot(f"{mode} ramp", RAMP)
        yield shot(f"{mode} bumps", BUMPS)
    yield shot("lamp", BORDER, lamp=(*BORDER, 6), world={"window": 3})
    yield shot("warped", (32, 150), size=8, world={"window": 3, "warp_enabled": True})
    yield shot("rim", (32, 520), HIGH, 60, (32, 440), world={"folder": "res://even", "window": 3})
    yield shot("far", (32, 340), HIGH, 60, (32, 530))
    yield shot("indirect", BORDER, world={"folder": "res://indirect", "window": 3})
    yield shot("indirect sun", BORDER, **caster)
    night = {"folder": "res://night", "window": 3, "warp_enabled": True}
    yield shot("dusk", (32, 400), size=8, world=night)
    yield shot(
        "unlit", BORDER, sun=SUN, shadows=False, world={"folder": "res://unlit", "window": 3}
    )
    yield shot("bare", BORDER, world={"folder": "res://bare", "window": 3})
    own = {"kind": "layers", "name": "Paper", "colour": BLUE}
    yield shot("mapped", BORDER, world={"window": 3, "map": own})
    patches = {"terrain_mode": 1, "window": 3}
    yield shot("start", (32, 140), world=patches)
    yield shot("step", (32, 172))
    yield shot("scrolled", ROAD, composite=True)
    yield shot("afresh", ROAD, composite=True, world=patches)
    yield shot("end", (32, LENGTH - 1))
    yield shot("over", (32, 1), player=(32, LENGTH + 1))
    yield shot("back", (32, 1))
    for name in ("stale", "cut", "lost", "odd"):
        yield shot(name, BORDER, world={"folder": f"res://{name}", "window": 3})


@pytest.fixture(scope="module")
def shots(godot, xvfb, tmp_path_factory):
    project = tmp_path_factory.mktemp("ground")
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    addon.register()
    try:
        make_exports(project)
    finally:
        addon.unregister()
    return take([*xvfb, godot], project, list(all_shots()))


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("view", ["close", "high", "seam close", "seam high"])
def test_the_letter_reads_correctly_under_its_light_across_borders(shots, mode, view):
    result = shots[f"{mode} {view}"]
    albedo, is_clear = lettered(result)
    assert_shows(result, albedo * light_of(result), is_clear & (albedo[..., 0] == PAPER))
    # A tile's blur reaches the middle of a stroke.
    assert_shows(result, albedo * light_of(result), is_clear, 12 if "high" in view else 2.5)


def test_the_warp_carries_paint_and_light_along(shots):
    result = shots["warped"]
    albedo, is_clear = lettered(result)
    share = (result["y"][..., None] - 100) / 64
    assert_shows(result, (albedo + share * (RED - albedo)) * light_of(result), is_clear)


@pytest.mark.parametrize("mode", MODES)
def test_layers_blend_in_linear_light(shots, mode):
    result = shots[f"{mode} ramp"]
    albedo, is_clear = lettered(result)
    share = (result["y"][..., None] - 100) / 64
    assert_shows(result, (albedo + share * (RED - albedo)) * light_of(result), is_clear)


@pytest.mark.parametrize("mode", MODES)
def test_a_normal_map_turns_the_baked_sun(shots, mode):
    result = shots[f"{mode} bumps"]
    gain = SUN_LIGHT * (TILTED @ SUN - SUN[2])
    assert_shows(result, BLUE * (light_of(result) + gain), result["y"] > 233, levels=1.6)


def test_a_higher_layer_gains_weight(shots):
    result = shots["meshes bumps"]
    albedo, is_clear = lettered(result)
    share = 0.25 * 2 / (0.25 * 2 + 0.75)
    tilt = share * TILTED[:2]
    gain = SUN_LIGHT * (np.append(tilt, np.sqrt(1 - tilt @ tilt)) @ SUN - SUN[2])
    expected = (albedo + share * (BLUE - albedo)) * (light_of(result) + gain)
    assert_shows(result, expected, is_clear & (result["y"] < 230))


def shadow_of(result):
    """Whether each pixel is under the caster, and whether it is clear of the shadow's edge."""
    reach = np.maximum(abs(result["x"] - BORDER[0]), abs(result["y"] - BORDER[1]))
    return (reach < 4)[..., None], abs(reach - 4) > 1


@pytest.mark.parametrize("mode", MODES)
def test_the_scene_sun_and_sky_add_nothing_but_a_shadow(shots, mode):
    result = shots[f"{mode} sun"]
    (albedo, is_clear), (shaded, is_sharp) = lettered(result), shadow_of(result)
    lit = light_of(result) - shaded * SUN_LIGHT * SUN[2]
    assert_shows(result, albedo * lit, is_clear & is_sharp)


def test_a_lamp_adds_to_the_baked_light(shots):
    result = shots["lamp"]
    albedo, is_clear = lettered(result)
    squared = (result["x"] - BORDER[0]) ** 2 + (result["y"] - BORDER[1]) ** 2 + 36
    lamp = 8 * 6 / squared**1.5
    assert_shows(result, albedo * (light_of(result) + lamp[..., None]), is_clear)


def test_an_indirect_bake_gets_the_scene_sun_or_else_the_recorded_one(shots):
    result = shots["indirect"]
    (albedo, is_clear), (shaded, is_sharp) = lettered(result), shadow_of(result)
    assert_shows(result, albedo * (light_of(result) + SUN_LIGHT * SUN[2]), is_clear)
    lit = light_of(result) + ~shaded * 0.25 * SUN[2]
    assert_shows(shots["indirect sun"], albedo * lit, is_clear & is_sharp)


def test_a_sun_in_warped_space_meets_the_ground_as_it_is_bent(shots):
    result = shots["dusk"]
    albedo, is_clear = lettered(result)
    facing = SUN[2] * np.cos(2 * np.pi * (result["y"] / LENGTH - 0.5))
    assert_shows(
        result, albedo * (light_of(result) + SUN_LIGHT * facing.clip(0)[..., None]), is_clear
    )


@pytest.mark.parametrize("view", ["rim", "far"])
def test_the_far_field_matches_the_tiles(shots, view):
    albedo, is_clear = lettered(shots[view])
    assert_shows(shots[view], albedo * EVEN, is_clear)


def test_an_export_with_no_light_takes_the_scene_light(shots):
    albedo, is_clear = lettered(shots["unlit"])
    assert_shows(shots["unlit"], albedo * (0.4 + 0.25 * SUN[2]), is_clear)


def test_an_export_with_only_chunks_is_grass_in_daylight(shots):
    assert_shows(shots["bare"], DAYLIGHT * (0.13, 0.2, 0.06))


def test_the_map_replaces_a_layer(shots):
    assert_shows(shots["mapped"], BLUE * light_of(shots["mapped"]))


def test_only_the_chunks_in_the_window_keep_images(shots):
    assert shots["meshes close"]["chunks"] == shots["meshes bumps"]["chunks"] == 3


def test_a_scrolled_texture_is_as_a_fresh_one_and_has_the_road(shots):
    scrolled, afresh = (
        np.frombuffer(gzip.decompress(bytes.fromhex(shots[name]["composite"])), np.uint8).reshape(
            2048, 2048, 4
        )
        for name in ("scrolled", "afresh")
    )
    assert np.abs(scrolled.astype(int) - afresh)[:, : 4 * WIDTH].max() <= 1
    is_road = scrolled[:, : 4 * WIDTH, 3] == 255
    assert is_road[4 * 296 : 4 * 302, 4 * 4 : 4 * 60].all()
    assert is_road.sum() == 16 * 6 * 56
    assert linear(scrolled[4 * 299, 128, :3] / 255) == pytest.approx(TAR, abs=0.003)
    result = shots["scrolled"]
    assert_shows(result, TAR * light_of(result), abs(result["y"] - 299) < 2.5, levels=4)


def test_a_move_refills_only_the_new_edge_and_a_lap_nothing(shots):
    start, step, moved = (
        np.array(shots[name]["refilled"]) for name in ("start", "step", "scrolled")
    )
    tiles = 4 * 72**2
    assert start.tolist() == [2048**2, 3 * tiles]
    assert (step - start).tolist() == [2048 * 128, 0]
    assert (moved - step).tolist() == [2048 * 512, 2 * tiles]
    assert shots["end"]["refilled"][0] == shots["over"]["refilled"][0]
    assert shots["over"]["refilled"] == shots["back"]["refilled"]
    albedo, is_clear = lettered(shots["back"])
    assert_shows(shots["back"], albedo * light_of(shots["back"]), is_clear)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("stale", "lightmap_rgbm_0_1.png is damaged: it fails its checksum"),
        ("cut", "x0_y1.splat.png is damaged: it is not a whole PNG image"),
        ("odd", "world.json is damaged"),
        ("lost", "far_map.png is missing"),
    ],
)
def test_a_damaged_image_is_refused(shots, name, message):
    assert message in shots[name]["error"]
