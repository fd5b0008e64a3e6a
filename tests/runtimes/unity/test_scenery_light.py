"""Props' light, probes and materials in the Unity package, against the Python reader and NumPy."""

import shutil
import zlib

import numpy as np
import pytest
from numpy.testing import assert_allclose
from support import unity_exports
from support.dotnet import harness
from support.exports import edit_zone
from support.unity_exports import swapped

from curved_world_addon import api
from curved_world_addon.arrays import unit
from curved_world_addon.formats.png import write_png
from curved_world_addon.formats.probes import FACES, shade

pytestmark = pytest.mark.once
PATH = [[(8, 2, 6), (8, 2, 6)]]


@pytest.fixture(scope="module")
def lit(tmp_path_factory):
    folder = shutil.copytree(unity_exports.export("full"), tmp_path_factory.mktemp("lit") / "world")
    (folder / "page.png").write_bytes(image := write_png(np.zeros((40, 32, 4), np.uint8)))

    def give_page(zone):
        (page,) = zone["lightmaps"]["atlas"]["chunks"][0]["pages"]
        page["textures"] = {"lightmap_rgbm": {"file": "page.png", "checksum": zlib.crc32(image)}}

    edit_zone(folder, give_page)
    return folder, api.open_world(folder).zones[0]


def test_probes_give_what_python_does_on_and_off_the_map(dotnet, lit):
    rng = np.random.default_rng(0)
    points = rng.uniform((-6, -6, -4), (30, 30, 30), (400, 3)).astype(np.float32)
    normals = unit(rng.normal(size=(400, 3)))
    found = harness(dotnet)(
        "Scenery.Probe", folder=lit[0], points=swapped(points), normals=swapped(normals)
    )
    assert_allclose(found, lit[1].light.probe(points, normals), rtol=1e-3, atol=0.01)


def test_each_instance_has_its_rectangle_or_else_the_probes(dotnet, lit):
    folder, zone = lit
    expected = {
        tuple(matrix[:, 3]): (page, [*offset, *scale], placed)
        for one in zone.light.props.read_batches()
        for lod in one.batch.prop.lods[:1]
        for matrix, page, offset, scale, placed in zip(
            one.batch.matrices, one.pages, one.offsets, one.scales,
            one.batch.logic_positions(lod), strict=True,
        )
    }  # fmt: skip
    draws = harness(dotnet)("Scenery.Draw", folder=folder, path=PATH)[0]["draws"]
    assert {one["page"] for one in draws} == {-1, 0}
    for one in draws:
        for n, origin in enumerate(swapped(one["matrices"][:, 3])):
            page, rect, placed = expected.pop(tuple(origin))
            if page:
                assert_allclose(one["rects"][n], rect, atol=1e-6)
            else:
                middle = (placed.min(axis=0) + placed.max(axis=0)) / 2
                light = zone.light.probe(np.tile(middle, (6, 1)), swapped(FACES))
                assert_allclose(np.array(one["faces"])[:, n, :3], light, rtol=1e-2, atol=0.01)
    assert not expected


def test_a_page_with_no_lightmap_is_refused(dotnet):
    found = harness(dotnet)("Scenery.Draw", folder=unity_exports.export("full"), path=PATH)
    assert "world.json is damaged" in found["error"]


def evaluated(nine, normals):
    """As URP's shaders do, from the constants that Unity packs."""
    x, y, z = normals.T
    packed = [nine[3], nine[1], nine[2], nine[0] - nine[6], *nine[4:6], 3 * nine[6], *nine[7:]]
    return np.stack([x, y, z, x**0, x * y, y * z, z * z, z * x, x * x - y * y], 1) @ packed


def test_harmonics_are_the_probes_light_turned_with_the_character(dotnet):
    rng = np.random.default_rng(1)
    faces, turn = rng.uniform(1, 2, (6, 3)), np.array([0.1, -0.5, 0.7, 0.5])
    normals = unit(rng.normal(size=(50, 3)))
    turned = normals + 2 * np.cross(turn[:3], np.cross(turn[:3], normals) + turn[3] * normals)
    nine = harness(dotnet)("Scenery.Harmonics", faces=faces, turn=turn)
    assert_allclose(evaluated(nine, turned), shade(np.tile(faces, (50, 1, 1)), normals), atol=1e-5)


@pytest.mark.parametrize("seen", [0, 0.5, 1])
def test_the_baked_sun_is_taken_out_as_far_as_it_is_seen(dotnet, seen):
    sun, irradiance = np.array([0.48, 0.8, -0.36]), np.array([3, 2.5, 2])
    sky = np.outer([0.2, 0.2, 0.35, 0.05, 0.2, 0.2], [0.8, 1, 1.3])
    faces = sky + seen * np.outer((FACES @ sun).clip(0), irradiance / np.pi)
    nine = harness(dotnet)(
        "Scenery.Harmonics", faces=faces, turn=[0, 0, 0, 1], sun=sun, irradiance=irradiance
    )
    assert_allclose(evaluated(nine, FACES), sky, atol=1e-5)
