"""Heightmaps that show as a light preview and build from their files."""

import bmesh
import bpy
import numpy as np
import pytest
from support.grounds import add_layer, built, set_colours, vertices, weights_by_place
from support.heightmaps import write_png, write_raw
from support.scenes import logic_positions
from support.terrains import hills

from curved_world_addon.api import open_world
from curved_world_addon.blender.scene import open_blend, read_level
from curved_world_addon.blender.terrain import previews
from curved_world_addon.errors import InputError

pytestmark = pytest.mark.usefixtures("scene")
ops = bpy.ops.curved_world
#: In centimetres, with the top row first.
LEVELS = (hills(41, 30, relief=900, wavelength=15) + 1000).astype(np.uint16)
HEIGHTS = LEVELS[::-1] / 100
SAMPLES = np.dstack([*np.mgrid[:30, :41][::-1], HEIGHTS])


@pytest.fixture(autouse=True)
def _small_is_large(monkeypatch):
    monkeypatch.setattr(previews, "LARGE", 1000)
    monkeypatch.setattr(previews, "_CELLS_A_SIDE", 8)


def imported(path, **options):
    options |= {"use_height_range": True, "height_range": (0, 655.35)}
    assert ops.import_heightmap(filepath=str(path), **options) == {"FINISHED"}
    return bpy.context.object


@pytest.fixture
def preview(tmp_path):
    return imported(write_png(tmp_path / "地形 a.PNG", LEVELS))


def test_it_is_light_has_the_whole_extent_and_builds_every_sample(preview, tmp_path):
    assert len(preview.data.vertices) == 9 * 7
    assert np.ptp(vertices(preview), axis=0)[:2] == pytest.approx((40, 29))
    zone, notes = built(tmp_path)
    np.testing.assert_allclose(zone.terrain.heights, HEIGHTS, atol=1e-6)
    assert "41 × 30" in notes
    assert "changed" not in notes


@pytest.mark.parametrize("seed", range(6))
def test_it_builds_as_its_editable_mesh_does_under_any_upright_transform(scene, preview, seed):
    rng = np.random.default_rng(seed)
    scene.unit_settings.scale_length = (1, 0.01)[seed % 2]
    preview.scale = rng.uniform(0.5, 3, 3) * (*rng.choice([-1, 1], 2), 0.3)
    preview.location, preview.rotation_euler.z = rng.uniform(-50, 50, 3), rng.uniform(-3, 3)
    bpy.context.view_layer.update()
    matrix = np.array(preview.matrix_world, float)[:3] * scene.unit_settings.scale_length
    if seed > 2:
        bpy.ops.object.transform_apply()
    places = SAMPLES[1:-1, 1:-1] @ matrix[:, :3].T + matrix[:, 3]
    between = places[..., :2] + 0.3 * matrix[:2, 0] + 0.45 * matrix[:2, 1]
    from_file = read_level().zones[0].terrain
    np.testing.assert_allclose(from_file.height_at(places[..., :2]), places[..., 2], atol=1e-3)
    ops.make_editable()
    from_mesh = read_level().zones[0].terrain
    np.testing.assert_allclose(
        from_mesh.height_at(between), from_file.height_at(between), atol=1e-3
    )


def lift(obj):
    obj.data.vertices[30].co.z += 0.02


def delete_a_face(obj):
    mesh = bmesh.new()
    mesh.from_mesh(obj.data)
    mesh.faces.remove(mesh.faces[:][0])
    mesh.to_mesh(obj.data)


CHANGES = {
    "sculpted": lift,
    "edited": delete_a_face,
    "modifier": lambda obj: obj.modifiers.new("", "SMOOTH"),
    "above|tilted": lambda obj: setattr(obj.rotation_euler, "x", 0.2),
    "sharp": lambda obj: obj.data.shade_flat(),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_changed_preview_is_refused(preview, change):
    CHANGES[change](preview)
    with pytest.raises(InputError, match=f"({change}).*Make Editable"):
        read_level()


def test_making_it_editable_keeps_what_was_done_to_it(preview, tmp_path):
    preview.data.materials.append(bpy.data.materials.new("Grass"))
    set_colours(preview, "East", vertices(preview)[:, 0] / 40)
    preview.vertex_groups.new(name="All").add(range(63), 0.6, "REPLACE")
    add_layer(preview, "Grass")
    add_layer(preview, "Rock", "East")
    for _ in ("preview", "mesh"):
        zone, _ = built(tmp_path)
        places, weights = weights_by_place(zone)
        ground = places.max(axis=1) >= 5
        np.testing.assert_allclose(weights[ground, 1], places[ground, 0] / 40, atol=0.004)
        assert (len(places), zone.paint.material) == (41 * 30, "Grass")
        if ops.make_editable.poll():
            preview.data.vertices[62].co.z += 2
            delete_a_face(preview)
            ops.make_editable()
    rises = zone.terrain.heights - HEIGHTS
    assert (rises[-1, -1], rises[15, 20]) == pytest.approx((2, 0), abs=0.01)
    assert np.argwhere(zone.terrain.holes).tolist() == np.argwhere(np.ones((5, 5))).tolist()
    assert preview.vertex_groups["All"].weight(700) == pytest.approx(0.6, abs=0.004)


def test_a_preview_with_two_materials_becomes_a_mesh_with_both(preview):
    for name in ("Grass", "Rock"):
        preview.data.materials.append(bpy.data.materials.new(name))
    preview.data.polygons[1].material_index = 1
    with pytest.raises(InputError, match="several materials.*Make Editable"):
        read_level()
    ops.make_editable()
    terrain = read_level().zones[0].terrain
    rock = terrain.positions[terrain.triangles[terrain.material_indices == 1], :2]
    assert [rock.min(axis=(0, 1)).tolist(), rock.max(axis=(0, 1)).tolist()] == [[5, 0], [10, 5]]


def test_a_changed_file_is_built_and_said_and_a_missing_one_is_named(preview, tmp_path):
    write_png(tmp_path / "地形 a.PNG", LEVELS + 100)
    zone, notes = built(tmp_path)
    np.testing.assert_allclose(zone.terrain.heights, HEIGHTS + 1, atol=1e-6)
    assert "Reload" in notes
    lift(preview)
    ops.reload_heightmap()
    assert logic_positions(preview)[0, 2] == pytest.approx(HEIGHTS[0, 0] + 1)
    assert "Reload" not in " ".join(read_level().notes)
    (tmp_path / "地形 a.PNG").unlink()
    with pytest.raises(InputError, match="地形 a.PNG.*missing"):
        read_level()


def write_tiles(folder):
    for x in (0, 1):
        write_png(folder / f"land_x{x}_y0.png", LEVELS[:, 20 * x : 20 * x + 21])
    return folder / "land_x1_y0.png", {}


SOURCES = [
    lambda folder: (write_png(folder / "a.png", LEVELS), {}),
    lambda f: (write_raw(f / "a.R16", LEVELS), {"use_raw_size": True, "raw_size": (41, 30)}),
    write_tiles,
]


@pytest.mark.parametrize("is_packed", [False, True])
@pytest.mark.parametrize("source", SOURCES)
def test_a_moved_project_builds_from_relative_or_packed_files(tmp_path, source, is_packed):
    (maps := tmp_path / "old" / "maps").mkdir(parents=True)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "old" / "level.blend"))
    path, options = source(maps)
    imported(path, **options)
    if is_packed:
        bpy.ops.file.pack_all()
        for file in maps.iterdir():
            file.unlink()
    bpy.ops.wm.save_mainfile()
    project = (tmp_path / "old").rename(tmp_path / "new")
    open_blend(project / "level.blend")
    if source is SOURCES[1] and not is_packed:  # the panel builds a copy that is somewhere else
        ops.build()
    else:
        built(project)
    np.testing.assert_allclose(open_world(project / "world").zones[0].terrain.heights, HEIGHTS)
