"""`verify` passes sound exports, and catches each broken promise in files with right checksums."""

from dataclasses import replace

import numpy as np
import pytest
from support.exports import edit_zone, level_of, small_export
from support.stacks import STACK_NAMES, named_stacks
from support.terrains import hills
from support.visible import few_cameras  # noqa: F401

from curved_world_addon import api
from curved_world_addon.formats.chunk import MAGIC, MESH, pack_lod
from curved_world_addon.formats.container import deflate, table_checksum, write_container


@pytest.mark.parametrize("name", STACK_NAMES)
@pytest.mark.once
def test_sound_exports_pass(tmp_path, name):
    heights = hills(70, 50)
    heights[[32, 10, 30], [20, 32, 31]] = np.nan
    level = level_of(heights, *named_stacks((35, 25, 0), 70)[name].kernels)
    stage = "chunks" if STACK_NAMES.index(name) % 2 else "pvs"
    api.build(level, tmp_path, only=[stage], chunk_size=16)
    assert api.verify(tmp_path) == []


def test_a_closed_level_with_a_step_at_its_seam_passes(tmp_path):
    small_export(tmp_path, samples=201, bend=-100 / np.pi)
    assert api.open_world(tmp_path).zones[0].wraps == (False, True)
    assert api.verify(tmp_path) == []


def lifted_inside(lod):
    inside = (lod.places % 1 > 0).all(axis=1)
    return replace(lod, lattice=lod.lattice + np.outer((0, 0, 20), inside))


@pytest.mark.parametrize(
    ("spoil", "finding"),
    [
        (lifted_inside, "past its tolerance"),
        (lambda lod: replace(lod, triangles=lod.triangles[1:]), "does not cover"),
        (lambda lod: replace(lod, triangles=lod.triangles[:, ::-1]), "facing up"),
        (lambda lod: replace(lod, skirt_triangles=lod.skirt_triangles[:0]), "crack"),
        (lambda lod: replace(lod, packed_normals=lod.packed_normals + 1), "other normals"),
    ],
)
def test_spoiled_meshes_are_caught(tmp_path, spoil, finding):
    [zone] = api.open_world(small_export(tmp_path)).zones
    container = zone.chunks[0].file.container
    sections = {key: deflate([container.read(key)]) for key in container.stored_sizes}
    sections[MESH, 0] = pack_lod(spoil(zone.chunks[0].lods[0]))
    data = write_container(MAGIC, sections)
    zone.chunks[0].file.path.write_bytes(data)
    edit_zone(tmp_path, lambda record: record["chunks"][0].update(checksum=table_checksum(data)))
    assert any(finding in problem and "chunk 0, 0" in problem for problem in api.verify(tmp_path))


def test_files_built_for_another_warp_are_caught(tmp_path):
    edit_zone(small_export(tmp_path), lambda zone: zone["kernels"][0].update(radius=30))
    problems = "\n".join(api.verify(tmp_path))
    assert "leaves its warped bounds" in problems
    assert "past its tolerance" in problems
