import gzip
import struct
from dataclasses import replace

import numpy as np
import pytest
from support.sculpts import built, painted, sculpt

from curved_world_addon.errors import FormatError
from curved_world_addon.formats.container import Container, deflate, write_container
from curved_world_addon.formats.mesh import (
    pack_mesh,
    read_freeform_lod,
    read_mesh,
    write_freeform_chunk,
)
from curved_world_addon.terrain.freeform.subdivision import quantise
from curved_world_addon.warp.stack import WarpStack

KEY = b"PROP", 0


def stored(tmp_path, sections):
    (tmp_path / "file").write_bytes(write_container(b"TEST", sections))
    return Container(tmp_path / "file", b"TEST")


def test_a_mesh_of_over_65535_vertices_comes_back_as_its_source(tmp_path):
    source = sculpt(260, 3)
    rng = np.random.default_rng(0)
    attributes = {
        "uv:地图": source.attributes["uv:map"] * -1e5,
        "colour:paint": rng.random((len(source.positions), 4))[source.triangles],
    }
    source = painted(replace(source, attributes=attributes), rng.random(135_200) < 0.01)
    mesh = read_mesh(stored(tmp_path, {KEY: pack_mesh(quantise(source, 1e-4))}), KEY)
    order = np.argsort(source.material_indices, kind="stable")
    assert len(mesh.positions) == 261**2
    assert mesh.materials == source.materials
    assert (mesh.material_indices == source.material_indices[order]).all()
    for ours, theirs, bound in (
        (mesh.positions, source.positions[source.triangles], 0.51e-4),
        (mesh.normals, source.normals, 2e-3),
        (mesh.attributes["uv:地图"], attributes["uv:地图"], 1e-4),
        (mesh.attributes["colour:paint"], attributes["colour:paint"], 1.3e-4),
    ):
        assert np.abs(ours[mesh.triangles] - theirs[order]).max() <= bound


def test_a_chunks_lods_come_back_exactly(tmp_path):
    chunk = built(sculpt(20, 50), WarpStack(), chunk_size=32)[-1]
    container = stored(tmp_path, write_freeform_chunk(chunk))
    for lod in chunk.lods:
        read = read_freeform_lod(container, lod.layout, chunk.index, lod.level)
        assert (read.error, read.tolerance, read.coding) == (lod.error, lod.tolerance, lod.coding)
        for name in ("positions", "normals", "triangles", "skirt_triangles", "tile_uv"):
            assert np.array_equal(getattr(read, name), getattr(lod, name))


def triangle(backs=(0, 0, 0), step=0.5, used=1):
    """A section laid out by hand, as docs/format-mesh.md has it."""
    head = struct.pack("<4I7d", 3, 1, 0, 1, 10, 20, 30, step, 0.5, 0.5, 0)
    head += struct.pack("<I4sI", 4, b"rock", used)
    streams = [(0, 4, 3), (0, 0, 8), (0, 0, 0), (0, 0, 0), (0, 0, 0), (2, 0, 0), backs]
    return head + b"".join(bytes([1, *stream]) for stream in streams)


def test_the_documented_bytes(tmp_path):
    mesh = read_mesh(stored(tmp_path, {KEY: deflate([triangle()])}), KEY)
    assert mesh.positions[mesh.triangles].tolist() == [[[10, 20, 30], [11, 20, 30], [10, 22, 30]]]
    assert gzip.decompress(pack_mesh(mesh)) == triangle()


@pytest.mark.parametrize(
    "data",
    [
        b"",
        triangle()[:-1],
        triangle() + b"\0",
        triangle(backs=(0, 0, 1)),
        triangle(backs=(2, 0, 0)),
        triangle(step=float("nan")),
        triangle(step=0),
        triangle(used=2),
        triangle().replace(b"\4\0\0\0rock", b"\xff\xff\xff\xffrock"),
        triangle().replace(b"rock", b"\xff\xff\xff\xff"),
    ],
    ids=range(10),
)
def test_a_malformed_section_is_named(tmp_path, data):
    with pytest.raises(FormatError, match="is damaged"):
        read_mesh(stored(tmp_path, {KEY: deflate([data])}), KEY)
