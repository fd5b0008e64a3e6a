import numpy as np
import pytest
from support.exports import level_of
from support.gltf_levels import build_varied

from curved_world_addon import api


@pytest.fixture(scope="package")
def world(tmp_path_factory):
    return build_varied(tmp_path_factory.mktemp("world"))


@pytest.fixture(scope="package")
def written(world, tmp_path_factory):
    """The files for each chunk, by whether they are warped."""
    return {
        warped: api.export_gltf(world.folder, tmp_path_factory.mktemp("gltf"), warped=warped)
        for warped in (False, True)
    }


@pytest.fixture(scope="package")
def dense(tmp_path_factory):
    """A zone whose one chunk needs 32-bit indices, and its warped file."""
    folder = tmp_path_factory.mktemp("dense")
    level = level_of(np.random.default_rng(0).uniform(0, 1, (257, 257)))
    settings = {"chunk_size": 256, "lod_count": 1, "tolerance": 0.02, "far_triangles": 0}
    api.build(level, folder / "world", only=["chunks"], bend=900, **settings)
    zone = api.open_world(folder / "world").zones[0]
    assert len(zone.chunks[0].lods[0].positions) > 65_535
    return zone, api.export_gltf(folder / "world", folder / "gltf", warped=True).files[0]
