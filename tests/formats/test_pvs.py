import gzip
import json
import shutil
import struct
from dataclasses import replace

import numpy as np
import pytest
from support.props import at, cube
from support.sculpts import box, sculpt
from support.terrains import hills
from support.visible import export, rewrite, source_of

from curved_world_addon import api
from curved_world_addon.errors import FormatError
from curved_world_addon.formats.pvs import read_pvs
from curved_world_addon.props.model import Prop
from curved_world_addon.terrain.freeform.source import join

HEAD = b"HEAD", 0


@pytest.fixture(scope="module")
def loop(tmp_path_factory):
    """It is longer than its windows, and its last chunk and group are short."""
    heights = hills(21, 301, relief=8).T
    heights = np.minimum(heights, heights[:, ::-1])
    kernel = api.Bend(150 / np.pi, (150, 10, 0), heading=np.pi / 2, name="ring")
    posts = at(*[(x, 10, heights[10, x]) for x in range(4, 300, 12)])
    source = source_of(heights, kernel, placements=[(Prop("post", (cube(),)), posts)])
    settings = {"chunk_size": 8, "near_window": 80, "far_triangles": 9000, "view_cell": 8}
    return export(tmp_path_factory.mktemp("loop"), source, tolerance=0.2, **settings)


@pytest.fixture
def copy(loop, tmp_path):
    return api.open_world(shutil.copytree(loop.pvs_path.parents[1], tmp_path / "copy")).zones[0]


class Specification:
    """docs/format-pvs.md, with nothing but the standard library."""

    def __init__(self, data):
        table = data[20 : 20 + 28 * struct.unpack_from("<I", data, 16)[0]]
        self.sections = {
            (tag, n): gzip.decompress(data[start : start + size])
            for tag, n, start, size, *_ in struct.iter_unpack("<4sIQIII", table)
        }
        self.head = json.loads(self.sections[HEAD])

    def floor(self, x, y):
        side, columns = self.head["chunk_cells"], self.head["cells"][0]
        data = self.sections.get((b"FLOR", y // side * -(-columns // side) + x // side))
        if data is None:
            return -np.inf
        place = 16 + y % side * min(side, columns - x // side * side) + x % side
        value = data[place] + 256 * data[place + (len(data) - 16) // 2]
        base, step = struct.unpack_from("<dd", data)
        return -np.inf if value == 0 else np.inf if value == 65535 else base + step * value

    def enter(self, cell, z):
        """The view cell and storey, by steps 2, 3 and 5."""
        (columns, rows), (x, y) = self.head["view_cells"], (c // self.head["size"] for c in cell)
        for storey in range(self.head["storeys"]):
            data = self.sections.get((b"CELL", (storey * rows + y) * -(-columns // 16) + x // 16))
            low, high = struct.unpack_from("<ff", data, x % 16 * 8) if data else (1, 0)
            if low <= z <= high and z >= self.floor(*cell):
                self.v, self.data, self.n = (x, y), data, min(16, columns - x // 16 * 16)
                return [x, y, storey]
        return None

    def hides(self, kind, cell):
        """For each window of a kind, whether the square over a terrain cell is hidden."""
        found, size = [], self.head["size"]
        for window in (window for window in self.head["windows"] if window["kind"] == kind):
            side, width, places = window["side"], window["width"], []
            for axis, v in enumerate(self.v):
                start = ((2 * v + 1) * size + side) // (2 * side) - window["radius"]
                place = cell[axis] // side - (0 if window["whole"][axis] else start)
                places.append(place % window["count"][axis] if self.head["wraps"][axis] else place)
            bit = window["bit"] + places[1] * width[0] + places[0]
            inside = all(0 <= place < most for place, most in zip(places, width, strict=True))
            byte = self.data[(8 + bit // 8) * self.n + self.v[0] % 16] if inside else 0
            found.append(bool(byte >> bit % 8 & 1))
        return found


def test_the_specification_reads_the_same_bits(loop):
    pvs, text, answers = loop.pvs, Specification(loop.pvs_path.read_bytes()), []
    assert loop.wraps == (True, False)
    for start, (x, y) in np.random.default_rng(0).integers((300, 20), size=(150, 2, 2)).tolist():
        eye = [*start, float(loop.height_at(start)) + 1]
        cell = pvs.view_cell_at(eye)
        assert cell.tolist() == text.enter(start, eye[2])
        far = text.hides("far", (x, y))
        keys = [(depth, x // 8 >> depth, y // 8 >> depth) for depth in range(len(far))]
        assert far == [key in pvs.hidden_far_nodes(cell) for key in keys]
        answers.append(
            [any(text.hides(kind, (x, y))) for kind in ("nodes", "chunks", "props", "far")]
        )
        assert answers[-1][:3] == [
            not pvs.is_visible(eye, [[x, y]])[0],
            pvs.hidden_chunks(cell)[y // 8, x // 8],
            pvs.hidden_props(cell)[y // 8, x // 8],
        ]
    assert np.any(answers, axis=0).all()
    assert not np.all(answers, axis=0).any()


def test_the_specification_finds_the_same_storeys_and_floors(tmp_path):
    terrain = join([sculpt(12, 44), box((5, 5, 40), (30, 30, 41))])
    zone = export(tmp_path, source_of(terrain), lod_count=1)
    text, grid, rng = (
        Specification(zone.pvs_path.read_bytes()),
        zone.layout.grid,
        np.random.default_rng(0),
    )
    storeys = set()
    for cell in rng.integers(grid.cells, size=(400, 2)):
        eye = grid.points(cell + 0.5, rng.uniform(-15, 48))
        found = zone.pvs.view_cell_at(eye)
        assert text.enter(cell.tolist(), eye[2]) == (None if found is None else found.tolist())
        storeys.add(None if found is None else found[2])
    assert storeys >= {None, 0, 1}


def test_a_damaged_section_spoils_only_its_own_cells(loop, copy):
    data = bytearray(copy.pvs_path.read_bytes())
    data[-12] ^= 1
    copy.pvs_path.write_bytes(data)
    assert np.array_equal(copy.pvs.hidden_chunks([0, 0]), loop.pvs.hidden_chunks([0, 0]))
    with pytest.raises(FormatError, match="checksum"):
        _ = copy.pvs.baked


@pytest.mark.parametrize(
    ("key", "content"),
    [
        (HEAD, b"short"),
        (HEAD, b"[]"),
        (HEAD, {"size": 0}),
        (HEAD, {"chunk_cells": 16}),
        (HEAD, {"record_bytes": 5}),
        (HEAD, {"storeys": 10**9}),
        (HEAD, {"kernels": [{}]}),
        (HEAD, {"kernels": [{"kind": "bend", "radius": 0}]}),
        ((b"CELL", 3), b"short"),
        ((b"CELL", 3), None),
        ((b"FLOR", 0), b"short"),
        ((b"FLOR", 0), bytes(18)),
    ],
)
def test_a_section_that_makes_no_sense_is_an_error(copy, key, content):
    def change(sections):
        is_edit = isinstance(content, dict)
        sections[key] = (
            json.dumps(json.loads(sections[key]) | content).encode() if is_edit else content
        )

    with pytest.raises(FormatError, match="damaged"):
        _ = rewrite(copy, change).pvs.baked


def test_a_newer_file_is_refused(copy):
    data = copy.pvs_path.read_bytes()
    copy.pvs_path.write_bytes(data[:4] + struct.pack("<I", 2) + data[8:])
    with pytest.raises(FormatError, match="newer"):
        _ = copy.pvs


def test_a_file_for_another_level_is_refused(loop):
    [kernel] = loop.stack.kernels
    for terrain, stack in [
        (loop.terrain, api.WarpStack([replace(kernel, radius=48)])),
        (replace(loop.terrain, wraps=(False, False)), loop.stack),
    ]:
        with pytest.raises(FormatError, match="another terrain or warp"):
            read_pvs(loop.pvs_path, terrain, stack)
    with pytest.raises(FormatError, match="another build"):
        read_pvs(loop.pvs_path, loop.terrain, loop.stack, checksum=1)
