"""Heightmaps that are image datablocks."""

import bpy
import numpy as np
import pytest
from support.heightmaps import write_png, write_tiff
from support.terrains import hills

from curved_world_addon.blender.images import read_image
from curved_world_addon.errors import InputError
from curved_world_addon.settings import Settings

LEVELS = (hills(12, 9, relief=30000) + 32000).astype(np.uint16)
IN_LEVELS = Settings(height_range=(0, 65535))


@pytest.fixture(autouse=True)
def _empty_file():
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    yield
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)


def picture(image, settings=IN_LEVELS):
    """The heights, top row first. The reading must change nothing."""

    def state():
        return set(bpy.data.images), image.colorspace_settings.name, image.is_dirty, image.filepath

    before = state()
    heights = read_image(image, settings)[0].heights[::-1]
    assert state() == before
    return heights


def test_a_relative_path(tmp_path):
    (tmp_path / "地形 maps").mkdir()
    image = bpy.data.images.load(str(write_png(tmp_path / "地形 maps" / "a.PNG", LEVELS)))
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "level.blend"))
    image.filepath = "//地形 maps/a.PNG"
    np.testing.assert_allclose(picture(image), LEVELS)


def test_a_linked_image_is_found_from_its_library(tmp_path):
    (tmp_path / "library").mkdir()
    library = str(tmp_path / "library" / "maps.blend")
    image = bpy.data.images.load(str(write_png(tmp_path / "library" / "a.png", LEVELS)))
    image.filepath, image.use_fake_user = "//a.png", True
    bpy.ops.wm.save_as_mainfile(filepath=library, relative_remap=False)
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    with bpy.data.libraries.load(library, link=True) as (_, linked):
        linked.images = ["a.png"]
    np.testing.assert_allclose(picture(linked.images[0]), LEVELS)


@pytest.mark.parametrize(("write", "name"), [(write_png, "a.png"), (write_tiff, "a.tif")])
def test_a_packed_image_needs_no_file(tmp_path, write, name):
    image = bpy.data.images.load(str(write(tmp_path / name, LEVELS)))
    image.pack()
    (tmp_path / name).unlink()
    np.testing.assert_allclose(picture(image), LEVELS)


def test_unsaved_paint_is_read(tmp_path):
    image = bpy.data.images.load(str(write_png(tmp_path / "a.png", LEVELS)))
    image.colorspace_settings.is_data = True
    image.pixels[:4] = (1, 1, 1, 1)
    painted = LEVELS.copy()
    painted[-1, 0] = 65535
    np.testing.assert_allclose(picture(image), painted)


def test_unsaved_paint_in_srgb_is_refused(tmp_path):
    image = bpy.data.images.load(str(write_png(tmp_path / "a.png", LEVELS)))
    image.pixels[:4] = (1, 1, 1, 1)
    with pytest.raises(InputError, match="Non-Color"):
        read_image(image, IN_LEVELS)


@pytest.mark.parametrize("is_float", [False, True])
def test_a_generated_image(is_float):
    image = bpy.data.images.new("painted", 3, 2, float_buffer=is_float, is_data=True)
    image.pixels[:4] = (0.2, 0.2, 0.2, 1)
    heights = picture(image, Settings(height_range=(0, 10)))
    np.testing.assert_allclose(heights, [[0, 0, 0], [2, 0, 0]], atol=1e-6)


def test_a_missing_file_is_named(tmp_path):
    image = bpy.data.images.load(str(write_png(tmp_path / "gone.png", LEVELS)))
    (tmp_path / "gone.png").unlink()
    with pytest.raises(InputError, match="gone.png"):
        read_image(image, IN_LEVELS)
