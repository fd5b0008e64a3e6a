import gzip
import struct
import zlib
from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support.exports import level_of, small_export
from support.meshes import meshed
from support.terrains import hills

from curved_world_addon import api
from curved_world_addon.formats.streams import Cursor, pack_stream


@pytest.mark.parametrize("values", [[], [0], [-1, 127, -128, 128], [2**31 - 1, -(2**31), 70_000]])
def test_streams_keep_every_int32(values):
    cursor = Cursor(b"".join(pack_stream(np.array(values, np.int32))))
    assert cursor.stream(len(values)).tolist() == values
    cursor.finish()


def awkward_terrain():
    holes, flipped = np.random.default_rng(0).random((2, 20, 36)) < [[[0.05]], [[0.5]]]
    heights = hills(37, 21) - 500
    return api.Heightfield.from_samples(heights, (9.0, 7.0), (100.0, -50.0), 0.3, holes, flipped)


@pytest.mark.parametrize(
    ("terrain", "size"),
    [
        (awkward_terrain(), 16),
        (api.Heightfield.from_samples(np.random.default_rng(0).uniform(0, 30, (257, 257))), 256),
    ],
    ids=["subdivided", "over 65,535 vertices"],
)
def test_what_is_read_is_what_was_built(tmp_path, terrain, size):
    stack = api.WarpStack([api.Spherify(400, (200, 0, terrain.heights.mean()))])
    level = api.Level((api.ZoneSource("a", stack, terrain),))
    api.build(level, tmp_path, only=["chunks"], chunk_size=size, lod_count=2)
    [zone] = api.open_world(tmp_path).zones
    assert zone.stack == stack
    for read, built in zip(
        zone.chunks, meshed(terrain, stack, chunk_size=size, lod_count=2)[1], strict=True
    ):
        assert read.index == built.index
        assert ((built.warped_bounds - read.warped_bounds) * [[1], [-1]] > 0).all()
        names = "positions", "normals", "triangles", "skirt_triangles", "tile_uv", "tolerance"
        for level, name in product(range(2), names):
            assert_array_equal(getattr(read.lods[level], name), getattr(built.lods[level], name))
    xy = np.random.default_rng(1).uniform(-100, 450, (9000, 2))
    assert_allclose(zone.height_at(xy), terrain.height_at(xy), atol=0.005001)


def test_a_reader_written_from_the_specification(tmp_path):
    heights = hills(9, 6)
    api.build(level_of(heights), tmp_path, only=["chunks"])
    data = (tmp_path / "terrain/chunks/x0_y0.chunk").read_bytes()
    magic, version, size, count = struct.unpack_from("<4sIQI", data)
    assert (magic, version, size) == (b"CWCH", 1, len(data))
    assert struct.unpack_from("<I", data, 20 + 28 * count)[0] == zlib.crc32(data[: 20 + 28 * count])
    sections = {}
    for entry in struct.iter_unpack("<4sIQIII", data[20 : 20 + 28 * count]):
        stored = data[entry[2] : entry[2] + entry[3]]
        sections[entry[:2]] = gzip.decompress(stored)
        assert (len(sections[entry[:2]]), zlib.crc32(stored)) == entry[4:]

    def streams(body, counts):
        for n in counts:
            joined = [int.from_bytes(body[1 + i : 1 + body[0] * n : n], "little") for i in range(n)]
            yield np.array([(u >> 1) ^ -(u & 1) for u in joined])
            body = body[1 + body[0] * n :]
        assert not body

    columns, rows, first = struct.unpack_from("<IIi", sections[b"HGHT", 0])
    [residuals] = streams(sections[b"HGHT", 0][12:], [columns * rows])
    steps = residuals.reshape(rows, columns).cumsum(axis=0).cumsum(axis=1) + first
    assert_allclose(steps / 100, heights, atol=0.005001)

    v, t, s, shift = struct.unpack_from("<IIII", sections[b"MESH", 0])
    *vertex, a, b, c = streams(sections[b"MESH", 0][16:], [v] * 5 + [t + s] * 3)
    x, y, z, p, q = np.cumsum(vertex, axis=1)
    lod = api.open_world(tmp_path).zones[0].chunks[0].lods[0]
    assert_allclose(np.c_[x * 2**shift / 16384, y * 2**shift / 16384, z / 100], lod.positions)
    assert_allclose(np.cross(np.c_[p, q, 511 - abs(p) - abs(q)], lod.normals), 0, atol=1e-9)
    assert_array_equal((np.c_[a, b, 0 * c] + c.cumsum()[:, None])[:t], lod.triangles)


@pytest.fixture
def chunk(tmp_path):
    return small_export(tmp_path, samples=9) / "terrain/chunks/x0_y0.chunk"


def test_any_damaged_byte_is_noticed(chunk, tmp_path):
    data = chunk.read_bytes()
    for at in [*range(40), *range(40, len(data), 7)]:
        chunk.write_bytes(data[:at] + bytes([data[at] ^ 1 << at % 8]) + data[at + 1 :])
        with pytest.raises(api.FormatError, match=r"x0_y0\.chunk"):
            api.verify(tmp_path)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda data: b"", "truncated"),
        (lambda data: data[:10], "truncated"),
        (lambda data: data[:-1], "truncated"),
        (lambda data: data + b"\n", "padded"),
        (lambda data: b"version https://git-lfs", "starts with"),
        (lambda data: data[:4] + b"\2" + data[5:], "version 2, which is newer"),
    ],
)
def test_each_kind_of_damage_is_named(chunk, tmp_path, change, cause):
    chunk.write_bytes(change(chunk.read_bytes()))
    with pytest.raises(api.FormatError, match=cause):
        api.verify(tmp_path)


def test_a_missing_chunk_or_one_from_another_build_is_named(chunk, tmp_path):
    chunk.unlink()
    with pytest.raises(api.FormatError, match="is missing"):
        api.verify(tmp_path)
    other = small_export(tmp_path / "other", samples=9, seed=1)
    (other / chunk.relative_to(tmp_path)).rename(chunk)
    with pytest.raises(api.FormatError, match="another build"):
        api.verify(tmp_path)
