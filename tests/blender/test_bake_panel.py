"""What the author sees of the bakes: the Build panel, the far map's overlay and the preview."""

import math
from pathlib import Path

import bpy
import numpy as np
import pytest
from support.exports import small_export
from support.lit_exports import give_lightmaps
from support.prop_scenes import add, box
from support.textures import sample

from curved_world_addon import api
from curved_world_addon.blender import snapshot
from curved_world_addon.blender.scene import open_blend, read_level
from curved_world_addon.blender.viewport import watch
from curved_world_addon.cli import main
from curved_world_addon.formats.light import read_lightmap
from curved_world_addon.formats.png import read_png, write_png
from curved_world_addon.guides.exported import ExportView
from curved_world_addon.guides.lit_props import LitProps
from curved_world_addon.guides.pictures import Pictures

ops = bpy.ops.curved_world


def small_level(scene):
    ops.new_terrain(size=(8, 16))
    scene.curved_world.settings.far_map_size = 32
    return bpy.data.collections[0].curved_world_terrain


def paint_the_south_red(image):
    pixels = np.zeros((*image.size[:][::-1], 4), np.float32)
    pixels[: len(pixels) // 2] = 1, 0, 0, 1
    image.pixels.foreach_set(pixels.ravel())
    return pixels


def test_a_build_takes_the_ticked_stages_files_beside_the_level_and_unsaved_strokes(
    scene, tmp_path
):
    terrain, options = small_level(scene), scene.curved_world
    options.stages.pvs, options.settings.probe_spacing = False, 0
    options.settings.use_probe_spacing, options.settings.lightmap_image = True, "//光 = 1.png"
    (tmp_path / "光 = 1.png").write_bytes(write_png(np.full((8, 8, 3), (0, 255, 0), np.uint8)))
    options.output = str(tmp_path / "world")
    with pytest.raises(RuntimeError, match="Existing Lightmap could be anywhere"):
        ops.build()
    ops.paint_far_overlay()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "level.blend"))
    paint_the_south_red(terrain.far_overlay)
    ops.build()

    [zone] = api.open_world(tmp_path / "world").zones
    assert zone.pvs is None
    assert np.abs(read_lightmap(zone.chunks[0].textures["lightmap"]) - (0, 1, 0)).max() < 0.01
    far_map = read_png(zone.surface.far_map)
    assert far_map.shape[1::-1] == terrain.far_overlay.size[:]
    assert far_map[0, 0, :3].tolist() == [255, 0, 0]
    assert far_map[-1, 0, 1] > far_map[-1, 0, 0]  # grass
    assert terrain.far_overlay.is_dirty


def test_a_file_of_settings_names_images_beside_itself(scene, tmp_path):
    (tmp_path / "flat.r16").write_bytes(bytes(2 * 9 * 9))
    (tmp_path / "art").mkdir()
    (tmp_path / "art" / "red.png").write_bytes(write_png(np.full((4, 4, 3), (255, 0, 0), np.uint8)))
    config = tmp_path / "art" / "build.toml"
    config.write_text('lightmap_image = "red.png"\nfar_overlay = "red.png"\nprobe_spacing = 0')
    flags = ["--config", config, "--out", tmp_path / "world", "--only", "lightmaps,surface"]
    assert main(list(map(str, ["build", tmp_path / "flat.r16", *flags]))) == 0
    [zone] = api.open_world(tmp_path / "world").zones
    assert (zone.light.source, zone.surface.has_overlay) == ("image", True)


def test_the_overlay_starts_clear_and_is_saved_with_the_file(scene, tmp_path):
    terrain = small_level(scene)
    for _ in range(2):
        ops.paint_far_overlay()
    [image] = bpy.data.images
    assert (image, image.size[1] / image.size[0]) == (terrain.far_overlay, 2)
    assert not any(image.pixels[:][3::4])
    painted = paint_the_south_red(image)
    scene.curved_world.stages.surface = False
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "level.blend"))
    open_blend(tmp_path / "level.blend")
    assert bpy.data.images[0].pixels[:] == tuple(painted.ravel())
    assert not bpy.context.scene.curved_world.stages.surface


def test_the_kind_of_gpu_and_its_options_are_carried_over(scene):
    cycles = bpy.context.preferences.addons["cycles"].preferences
    try:
        cycles.compute_device_type, cycles.peer_memory = "CUDA", True
    except TypeError:
        pytest.skip("this Blender is built without CUDA")
    carried = snapshot._cycles_devices()
    cycles.compute_device_type, cycles.peer_memory = "NONE", False
    try:
        snapshot._restore_cycles_devices(**carried)
        assert (cycles.compute_device_type, cycles.peer_memory) == ("CUDA", True)
    finally:
        cycles.compute_device_type, cycles.peer_memory = "NONE", False


@pytest.mark.parametrize("lamp", ["startup", "deleted", "the author's"])
def test_a_first_level_has_daylight_unless_the_author_has_lit_it(scene, tmp_path, lamp):
    bpy.ops.wm.read_homefile(use_factory_startup=True)
    if lamp == "deleted":
        bpy.data.objects.remove(bpy.data.objects["Light"])
    elif lamp == "the author's":
        bpy.data.lights["Light"].energy = 50
    ops.new_terrain(size=(8, 8))
    kinds = [obj.data.type for obj in bpy.data.objects if obj.type == "LIGHT"]
    assert kinds == ["POINT" if lamp == "the author's" else "SUN"]
    if lamp == "startup":
        api.build(
            read_level(), tmp_path, only=["lightmaps"], light_quality="draft", probe_spacing=0
        )
        light = read_lightmap(api.open_world(tmp_path).zones[0].chunks[0].textures["lightmap"])
        assert np.abs(light - 1).max() < 0.15


def ramp(x, y):
    return np.stack([x, y, 0 * x + 3], axis=-1)


def preview(scene, shading):
    scene.curved_world_view.export_shading = shading
    export = watch.overlay_of(scene).export
    assert not export.update(scene, np.array([5.0, 5, 20]), seconds=60)
    return export


def test_the_preview_puts_light_where_it_was_baked_and_says_what_is_missing(scene, tmp_path):
    scene.curved_world.output = str(small_export(tmp_path, 49, lod_distance=20))
    scene.curved_world.show_warp = False
    assert "Tick Lightmaps" in preview(scene, "LIGHT").advice[0]
    for gain in (1, 2):
        zone = give_lightmaps(tmp_path, lambda x, y, gain=gain: gain * ramp(x + 9, y + 9))
        export = preview(scene, "LIGHT")
        assert not export.advice
        assert len(export.meshes) == 4
        for mesh in export.meshes:
            positions, _, uv, _ = mesh.arrays
            shown = sample(export.pictures.held[mesh.images["lightmap"]].pixels, uv[:, :2])
            assert shown[:, :2] == pytest.approx(gain * (positions[:, :2] + 9), abs=0.6 * gain)
            assert uv[:, 2:] == pytest.approx(positions[:, :2] / 48, abs=1e-5)
    assert "Shadow Mask" in preview(scene, "SHADOW").advice[0]
    assert not export.pictures.held
    assert not bpy.data.images

    zone.chunks[0].textures["lightmap"].write_bytes(b"torn")
    assert "light_0_0.exr" in preview(scene, "LIGHT").problem
    assert len(preview(scene, "LOD").meshes) == 4


def test_the_preview_lights_a_mesh_terrain_and_each_prop(scene, tmp_path):
    small_level(scene).kind, scene.curved_world.output = "FREEFORM", str(tmp_path)
    for y in (-4, 4):
        box(bpy.data.collections[0], size=(3, 3, 3), at=(0, y, 0))
    add(scene.collection, "Sun", bpy.data.lights.new("Sun", "SUN")).data.energy = math.pi
    api.build(read_level(), tmp_path, only=["lightmaps"], light_quality="draft", probe_spacing=0)
    export, lit = preview(scene, "LIGHT"), {}
    for mesh in export.meshes:
        positions, triangles, uv, _ = mesh.arrays
        pixels = export.pictures.held[mesh.images["lightmap"]].pixels
        light = sample(pixels, uv[triangles, :2].mean(axis=1))[:, 0]
        lit |= dict(zip(map(tuple, positions[triangles].mean(axis=1)), light, strict=True))
    roofs = [light for (_, _, z), light in lit.items() if z > 2.9]
    assert roofs == pytest.approx([1] * 4, abs=0.1)
    assert max(light for (_, _, z), light in lit.items() if 0.5 < z < 2.5) < 0.5
    assert max(light for (_, _, z), light in lit.items() if abs(z) < 0.1) > 0.9

    view = ExportView(export.world.zones[0])
    vertices = sum(len(piece.read().positions) for piece in LitProps(view).pieces(np.zeros(3)))
    fewer = LitProps(view, most_vertices=vertices - 1).pieces(np.zeros(3))
    assert sum(len(piece.read().positions) for piece in fewer) < vertices


@pytest.mark.parametrize("seed", range(3))
def test_pictures_share_their_budget_and_keep_their_brightness(tmp_path, seed):
    rng, weights = np.random.default_rng(seed), {}
    for number in range(8):
        path = Path(tmp_path, f"{number}.png")
        path.write_bytes(write_png(rng.integers(0, 201, (*rng.integers(60, 99, 2), 1), np.uint8)))
        weights[path] = 0.6**number
    pictures = Pictures(most_texels=6000)
    assert pictures.load(weights, deadline=0)
    assert not pictures.load(weights, math.inf)
    held = [pictures.held[path].pixels for path in weights]
    assert 6000 / 5 < sum(pixels.size // 4 for pixels in held) <= 6000
    assert held[0].size > 4 * held[-1].size
    assert [pixels[..., :3].mean() for pixels in held] == pytest.approx([100] * 8, abs=4)
