"""On Godot's screen: a mesh terrain under light that Cycles baked, and a terrain's own material."""

import bpy
import numpy as np
import pytest

from curved_world_addon import api
from curved_world_addon.blender import addon, sync
from curved_world_addon.blender.scene import read_level
from curved_world_addon.formats.light import read_lightmap
from curved_world_addon.formats.png import linear
from tests.support.godot_worlds import UNBENT
from tests.support.ground_shots import DAYLIGHT, LETTER, assert_shows, letter, shot, take
from tests.support.grounds import add_layer, corners, grey_image, set_colours, set_uv, vertices
from tests.support.lighting import add_sun, set_sky
from tests.support.prop_scenes import box, material
from tests.support.scenes import add_terrain, zone_with
from tests.support.surfaces import tile_at

SIDE, MIDDLE, UNDER_THE_ROOF = 32, (16, 16), 3
COLOURS = np.random.default_rng(0).uniform(0.1, 0.9, (6, 3))
SAMPLED = (slice(1, None, 3),) * 2


def build(folder, stage="lightmaps"):
    sync.sync_scene(bpy.context.scene)
    settings = {"chunk_size": 16, "lod_count": 1, "light_quality": "draft", "light_density": 1}
    api.build(read_level(), folder, only=["chunks", stage], probe_spacing=0, **settings)
    return api.open_world(folder).zones[0]


def make_exports(project):
    """The zones of a terrain with a textured material, and with layers, by their folders."""
    zone, _, _ = zone_with(UNBENT, terrain=False)
    ground = add_terrain(zone, np.zeros((9, 9)), spacing=(4, 4))
    ground.curved_world.is_terrain = True
    set_colours(ground, "Tint", 0.1 + vertices(ground)[:, 1] / 40)
    build(project / "tinted", "chunks")
    set_uv(ground, corners(ground)[:, [1, 0]] * (1, -1) / SIDE + (0, 1))
    made, surface = material("Paper")
    texture = made.node_tree.nodes.new("ShaderNodeTexImage")
    texture.image = grey_image(np.kron(np.where(LETTER, 0.2, 0.8), np.ones((8, 8))), "F")
    texture.image.pack()
    texture.image.colorspace_settings.name = "sRGB"
    made.node_tree.links.new(texture.outputs[0], surface.inputs["Base Color"])
    surface.inputs["Roughness"].default_value = 1
    surface.inputs["Specular IOR Level"].default_value = 0
    ground.data.materials.append(made)
    build(project / "textured", "chunks")
    zone.curved_world_terrain.kind = "FREEFORM"
    box(zone, "Roof", (10, 10, 1), (27, 5, 4))
    add_sun(zone, strength=0.7 * np.pi)
    set_sky((0.3, 0.3, 0.3))
    zones = {"world": build(project / "world")}
    for number, colour in enumerate(COLOURS):
        set_colours(ground, f"Weight {number}", weights(*vertices(ground)[:, :2].T)[:, number])
        add_layer(ground, f"Layer {number}", f"Weight {number}").colour = colour
    zones["layers"] = build(project / "layers")
    return zones


def weights(x, y):
    """West, middle and east, and in the north the same with later layers."""
    west, east = (1 - x / 16).clip(0), (x / 16 - 1).clip(0)
    middle, north = 1 - west - east, np.asarray(y >= 16, float)
    return np.stack(
        [part * side for side in (1 - north, north) for part in (west, middle, east)], -1
    )


@pytest.fixture(scope="module")
def shots(godot, xvfb, tmp_path_factory):
    project = tmp_path_factory.mktemp("mesh_ground")
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    addon.register()
    try:
        zones = make_exports(project)
    finally:
        addon.unregister()
    wanted = []
    for name in zones:
        wanted.append(shot(name, MIDDLE, UNDER_THE_ROOF, world={"folder": f"res://{name}"}))
    wanted.append(shot("layers sun", MIDDLE, UNDER_THE_ROOF, sun=(0, 0, 1)))
    own = {"kind": "materials", "name": "Paper", "colour": COLOURS[0]}
    wanted.append(
        shot("mapped", MIDDLE, UNDER_THE_ROOF, world={"folder": "res://textured", "map": own})
    )
    for name in ("tinted", "textured"):
        wanted.append(shot(name, MIDDLE, UNDER_THE_ROOF, world={"folder": f"res://{name}"}))
    results = take([*xvfb, godot], project, wanted)
    for name in zones:
        xy = np.stack([results[name][axis][SAMPLED] for axis in "xy"], axis=-1)
        light = tile_at(zones[name], "lightmap", read_lightmap, xy.reshape(-1, 2))
        results[name]["light"] = light.reshape(*xy.shape[:2], 3).repeat(3, axis=0).repeat(3, axis=1)
    return results


def comparable(result):
    """The pixels whose light is known, away from the edge of the roof's shadow."""
    is_sampled = np.zeros(result["x"].shape, bool)
    is_sampled[SAMPLED] = True
    return is_sampled & (abs(np.maximum(abs(result["x"] - 27), abs(result["y"] - 5)) - 5) > 1.5)


def test_the_shadow_is_in_its_corner_though_the_texture_is_turned(shots):
    result = shots["world"]
    x, y, light = result["x"], result["y"], result["light"]
    assert light[(abs(x - 27) < 3) & (abs(y - 5) < 3)].max() < 0.4
    assert light[(x < 18) | (y > 14)].min() > 0.9
    on, is_clear = letter(y, SIDE - x, SIDE, 0.6)
    albedo = linear(np.where(on, 0.2, 0.8)[..., None])
    assert_shows(result, albedo * light, is_clear & comparable(result))


@pytest.mark.parametrize("view", ["layers", "layers sun"])
def test_layers_follow_the_vertices_and_no_shadow_falls_twice(shots, view):
    result = shots["layers"]
    albedo = weights(result["x"], result["y"]) @ COLOURS
    where = comparable(result) & ((result["y"] < 12) | (result["y"] > 16))
    assert_shows(shots[view], albedo * result["light"], where)


def test_a_heightfield_with_no_layers_shows_its_colours_or_its_material(shots):
    x, y = shots["tinted"]["x"], shots["tinted"]["y"]
    assert_shows(shots["tinted"], (0.1 + y[..., None] / 40) * DAYLIGHT)
    on, is_clear = letter(y, SIDE - x, SIDE, 0.8)
    assert_shows(shots["textured"], linear(np.where(on, 0.2, 0.8)[..., None]) * DAYLIGHT, is_clear)
    assert_shows(shots["mapped"], COLOURS[0] * DAYLIGHT)
