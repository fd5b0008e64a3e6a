"""What the ground's materials are given in Unity."""

import re
import zlib

import numpy as np
import pytest
from support.dotnet import PACKAGE, harness

from curved_world_addon import api
from curved_world_addon.formats.manifest import MANIFEST, read_manifest, write_manifest
from curved_world_addon.formats.png import write_png

pytestmark = pytest.mark.once
LIT, SHADED = (256 * (code / 255) ** 2 for code in (16, 8))
RANDOM = np.random.default_rng(0).integers(0, 256, (36, 36, 4), np.uint8)


@pytest.fixture(scope="module")
def ground(dotnet, tmp_path_factory):
    """Level ground of a chunk and a half, under a sun overhead, with a third in shadow."""
    folder = tmp_path_factory.mktemp("ground")
    terrain = api.Heightfield.from_samples(np.zeros((33, 49)))
    level = api.Level((api.ZoneSource("Flat", api.WarpStack([]), terrain),))
    api.build(level, folder, only=["chunks"], chunk_size=32)
    [zone] = read_manifest(folder)
    light = np.full((36, 36, 4), (16, 16, 16, 255), np.uint8)
    light[:12, :, :3] = 8
    for chunk, width in zip(zone["chunks"], (36, 20), strict=True):
        for name, pixels in (("lightmap_rgbm", light), ("occlusion", RANDOM)):
            data, file = write_png(pixels[:, :width].copy()), f"{name}{width}.png"
            (folder / file).write_bytes(data)
            chunk["textures"][name] = {"file": file, "checksum": zlib.crc32(data)}
    sun = {"direction": [0, 0, 1], "irradiance": [np.pi * (LIT - SHADED)] * 3, "angle": 0}
    zone["lightmaps"] = {
        "tiles": [], "source": "bake", "space": "logic", "mode": "full", "density": 1,
        "rgbm": {"range": 256, "power": 2}, "occlusion_distance": 0, "suns": [sun],
    }  # fmt: skip
    (folder / MANIFEST).write_bytes(write_manifest([zone]))
    return harness(dotnet)("GroundCommands.Read", folder=folder, tile=4)


def test_a_short_chunks_tile_is_in_the_bottom_left_of_a_whole_one(ground):
    reds = RANDOM[..., 0]
    assert ground["present"] == [4 + 16] * 2
    assert np.array_equal(ground["reds"], [reds, np.pad(reds[:, :20], [(0, 0), (0, 16)], "edge")])


def test_the_far_fields_light_is_the_shades_and_the_suns_share(ground):
    assert ground["sky"] == pytest.approx([SHADED] * 3 + [2 / 3], abs=1e-4)


def test_each_property_that_the_ground_sets_is_a_shaders():
    def names(pattern, *folders):
        paths = [path for folder in folders for path in (PACKAGE / folder).iterdir()]
        return {name for p in paths for name in re.findall(pattern, p.read_text(encoding="utf-8"))}

    used = names(r'"(_\w+)"', "Runtime/Ground", "Core/Ground")
    assert len(used) > 20
    assert used - names(r'(_\w+)\("', "Shaders/Resources") == set()
