import gzip
import struct
from dataclasses import replace

import numpy as np
import pytest
from support.rays import BakedLevel
from support.terrains import hills

from curved_world_addon.errors import FormatError
from curved_world_addon.formats.container import Container, deflate, table_checksum, write_container
from curved_world_addon.formats.pvs import MAGIC, read_pvs
from curved_world_addon.terrain.heightfield import Heightfield
from curved_world_addon.warp.kernels import Bend
from curved_world_addon.warp.stack import WarpStack


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    path = tmp_path_factory.mktemp("pvs") / "level.pvs"
    terrain = Heightfield.from_samples(hills(300, 90, relief=50))
    return BakedLevel(terrain, WarpStack([Bend(300, (150, 45, 0), name="arc")]), path), path


def test_every_record_comes_back(source):
    level, path = source
    pvs = read_pvs(path, level.terrain, level.stack, table_checksum(path.read_bytes()))
    assert pvs.view == level.baked.view
    assert level.baked.records.any()
    for row, column in np.ndindex(level.baked.records.shape[:2]):
        assert np.array_equal(pvs.record(column, row), level.baked.records[row, column])


def hidden_by_the_specification(data, eye_cell, point_cell):
    """docs/format-pvs.md, with nothing but the standard library."""
    table = data[20 : 20 + 28 * struct.unpack_from("<I", data, 16)[0]]
    spans = {
        (tag, n): slice(at, at + size)
        for tag, n, at, size, *_ in struct.iter_unpack("<4sIQIII", table)
    }
    head = struct.unpack("<7Idd", gzip.decompress(data[spans[b"HEAD", 0]]))
    cells, wraps, (size, reach) = head[:2], head[2:4], head[4:6]
    view_cell, columns = [at // size for at in eye_cell], -(-cells[0] // size)
    group = gzip.decompress(
        data[spans[b"CELL", view_cell[1] * -(-columns // 16) + view_cell[0] // 16]]
    )
    record = group[view_cell[0] % 16 :: min(16, columns - view_cell[0] // 16 * 16)]
    side, bit = 4, 0
    while side < max(cells):
        side *= 2
    while side >= max(4, size // 4):
        radius, widths, places = reach + max(1, size // (2 * side)), [], []
        for axis in range(2):
            count = -(-cells[axis] // side)
            whole = count <= radius * (2 if wraps[axis] else 1)
            start = 0 if whole else ((2 * view_cell[axis] + 1) * size + side) // (2 * side) - radius
            place = point_cell[axis] // side - start
            places.append(place % count if wraps[axis] else place)
            widths.append(count if whole else 2 * radius)
        if all(0 <= place < width for place, width in zip(places, widths, strict=True)):
            at = bit + places[1] * widths[0] + places[0]
            if record[at // 8] >> at % 8 & 1:
                return True
        side, bit = side // 2, bit + widths[0] * widths[1]
    return False


def test_the_specification_reads_the_same(source):
    level, path = source
    data, answers = path.read_bytes(), []
    for eye, point in np.random.default_rng(0).integers((299, 89), size=(400, 2, 2)).tolist():
        above = [*eye, level.terrain.heights[eye[1], eye[0]] + 1]
        answers.append(hidden_by_the_specification(data, eye, point))
        assert level.pvs.is_visible(above, [point])[0] != answers[-1]
    assert 20 < sum(answers) < 380


def test_a_damaged_section_spoils_only_its_own_cells(source, tmp_path):
    level, path = source
    data = bytearray(path.read_bytes())
    data[-12] ^= 1
    (tmp_path / "bad.pvs").write_bytes(data)
    pvs = read_pvs(tmp_path / "bad.pvs", level.terrain, level.stack)
    assert np.array_equal(pvs.record(0, 0), level.baked.records[0, 0])
    with pytest.raises(FormatError, match="checksum"):
        pvs.check()


@pytest.mark.parametrize(
    ("key", "content"),
    [
        ((b"HEAD", 0), b"short"),
        ((b"HEAD", 0), struct.pack("<7Idd", 299, 89, 0, 0, 0, 16, 5, 4, 0)),
        ((b"HEAD", 0), struct.pack("<7Idd", 299, 89, 0, 0, 16, 16, 5, 4, 0)),
        ((b"WARP", 0), b"[{}]"),
        ((b"WARP", 0), b'[{"kind": "bend", "radius": 0}]'),
        ((b"CELL", 3), b"short"),
        ((b"CELL", 3), None),
    ],
)
def test_a_section_that_makes_no_sense_is_an_error(source, tmp_path, key, content):
    level, path = source
    file = Container(path, MAGIC)
    sections = {name: file.read(name) for name in file.stored_sizes} | {key: content}
    packed = {name: deflate([data]) for name, data in sections.items() if data}
    (tmp_path / "bad.pvs").write_bytes(write_container(MAGIC, packed))
    with pytest.raises(FormatError, match="damaged"):
        read_pvs(tmp_path / "bad.pvs", level.terrain, level.stack).check()


def test_a_file_for_another_level_is_refused(source):
    level, path = source
    for terrain, stack in [
        (level.terrain, WarpStack([Bend(301, (150, 45, 0))])),
        (replace(level.terrain, wraps=(True, False)), level.stack),
    ]:
        with pytest.raises(FormatError, match="another terrain or warp"):
            read_pvs(path, terrain, stack)
    with pytest.raises(FormatError, match="another build"):
        read_pvs(path, level.terrain, level.stack, checksum=1)
