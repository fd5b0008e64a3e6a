"""The C# readers refuse what is damaged, stale or new, with one exception and little memory.

The harness turns `WorldFormatException` into a result, and fails on any other.
"""

import functools
import json
import struct
import zlib

import numpy as np
import pytest
from support.dotnet import harness
from support.unity_exports import export

from curved_world_addon.formats.container import Container, deflate, table_checksum, write_container
from curved_world_addon.formats.manifest import write_manifest
from curved_world_addon.formats.streams import pack_stream

pytestmark = pytest.mark.once
FRAMED = ".chunk", ".far", ".props", ".splat", ".atlas", ".probes", ".pvs", ".fog"
MOST_ALLOCATED = 64 << 20


def files_of(folder, *suffixes):
    paths = sorted(path for path in folder.rglob("*") if path.suffix in suffixes)
    return [path.relative_to(folder).as_posix() for path in paths]


def zones_of(folder):
    return json.loads((folder / "world.json").read_bytes())["zones"]


def places(value):
    """Each (list or record, key) within JSON data."""
    if isinstance(value, dict | list):
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places(value[key])


@functools.cache
def sections_of(path):
    file = Container(path, path.read_bytes()[:4])
    return {key: file.read(key) for key in file.stored_sizes}


def sealed(folder, name, data):
    """Patches that put a file in place, with its checksum in world.json."""
    zones = zones_of(folder)
    for record, key in places(zones):
        if key == "file" and record[key] == name:
            record["checksum"] = table_checksum(data)
    return {name: data, "world.json": write_manifest(zones)}


def forged(folder, name, key, change):
    """Patches that change a section, and leave every checksum right."""
    sections = dict(sections_of(folder / name))
    sections[key] = change(sections[key])
    packed = {key: deflate([data], 1) for key, data in sections.items()}
    return sealed(folder, name, write_container((folder / name).read_bytes()[:4], packed))


def survive(dotnet, cases):
    """The message, or None, for each (folder, patches)."""
    calls = [
        ("Formats.Survive", {"folder": folder, "patches": patches}) for folder, patches in cases
    ]
    results = harness(dotnet).batch(calls)
    assert max(result["allocated"] for result in results) < MOST_ALLOCATED
    return [result["error"] for result in results]


def flipped(data, at, bits=1):
    return data[:at] + bytes([data[at] ^ bits]) + data[at + 1 :]


def put(layout, at, *values):
    size = struct.calcsize(layout)
    return lambda data: data[:at] + struct.pack(layout, *values) + data[at + size :]


def in_file(suffix, change):
    def patches(folder):
        name = files_of(folder, suffix)[0]
        return {name: change((folder / name).read_bytes())}

    return patches


def in_section(suffix, tag, change):
    return lambda folder: forged(folder, files_of(folder, suffix)[0], (tag, 0), change)


def in_json(suffix, tag, change):
    def edit(data):
        change(value := json.loads(data))
        return json.dumps(value).encode()

    return in_section(suffix, tag, edit)


def in_zone(change):
    def patches(folder):
        change((zones := zones_of(folder))[0])
        return {"world.json": write_manifest(zones)}

    return patches


def in_mesh_entry(change):
    """Changes the 28 bytes of the table that describe MESH 0."""

    def patches(folder):
        name = files_of(folder, ".chunk")[0]
        data = bytearray((folder / name).read_bytes())
        at, end = data.index(b"MESH"), 20 + 28 * data[16]
        data[at : at + 28] = change(data[at : at + 28])
        data[end : end + 4] = struct.pack("<I", zlib.crc32(data[:end]))
        return sealed(folder, name, bytes(data))

    return patches


def triangle(*corners):
    streams = [np.arange(3)] * 5 + [np.array([corner]) for corner in corners]
    parts = [part for values in streams for part in pack_stream(values)]
    return lambda _: b"".join([struct.pack("<4I", 3, 1, 0, 14), *parts])


DAMAGE = {
    "x0_y0.chunk is damaged: it is truncated": in_file(".chunk", lambda data: data[:-9]),
    "it is truncated to 0 bytes": in_file(".far", lambda data: b""),
    "it is padded": in_file(".fog", lambda data: data + b"\0"),
    "it does not start with CWPV": in_file(".pvs", put("4s", 0, b"CWCH")),
    "its table fails its checksum": in_file(".props", lambda data: flipped(data, 30)),
    "its table is longer": in_file(".chunk", put("<I", 16, 2**32 - 1)),
    "section PROB 0 fails its checksum": in_file(".probes", lambda data: flipped(data, 80)),
    "x0_y0.chunk has format version 2, which is newer": in_file(".chunk", put("<I", 4, 2)),
    "x0_y0.chunk is missing": in_file(".chunk", lambda data: None),
    "world.json has format version 7": in_file(
        ".json", lambda _: b'{"format":"curved-world","version":7}'
    ),
    "is not an export": in_file(".json", lambda data: b"[]"),
    "its JSON is cut short": in_file(".json", lambda data: data[:-9]),
    "world.json is damaged: it fails its checksum": in_file(
        ".json", lambda d: d.replace(b"0.01", b"0.02")
    ),
    '"grid" is missing': in_zone(lambda zone: zone.pop("grid")),
    '"chunk_cells" is not a power of two': in_zone(lambda zone: zone.update(chunk_cells=24)),
    '"index" is not a whole number from 0 to 0': in_zone(
        lambda z: z["chunks"][0].update(index=[0, 9])
    ),
    "another build": in_zone(lambda zone: zone["far"].update(checksum=5)),
    '"../x.pvs" is not inside': in_zone(lambda zone: zone["pvs"].update(file="../x.pvs")),
    "a section lies outside": in_mesh_entry(put("<Q", 8, 2**63 - 1)),
    "a section is larger than it can be": in_mesh_entry(put("<I", 20, 2**30)),
    "does not inflate to its stated 20 bytes": in_mesh_entry(put("<I", 20, 20)),
    "does not inflate to its stated 99999 bytes": in_mesh_entry(put("<I", 20, 99999)),
    "vertices that it does not have": in_section(".chunk", b"MESH", triangle(3, 1, 0)),
    "triangles use vertices": in_section(".chunk", b"MESH", triangle(1, -1, 0)),
    "a section ends early": in_section(".chunk", b"MESH", put("<I", 0, 2**24)),
    "header is malformed": in_section(".chunk", b"MESH", put("<I", 12, 15)),
    "left over": in_section(".chunk", b"COLL", lambda data: data + b"x"),
    "section HGHT 0 has over": in_section(".chunk", b"HGHT", lambda data: bytes(1 << 20)),
    "a stream is 5 bytes wide": in_section(".chunk", b"HGHT", put("B", 12, 5)),
    "not on the map": in_section(".far", b"LIST", put("<I", 0, 30)),
    "number that is not finite": in_section(".props", b"XFRM", put("<f", 4, np.nan)),
    "a marker that is not there": in_section(".props", b"LINK", put("<i", 0, 2)),
    "its own ancestor": in_json(".props", b"MARK", lambda marks: marks[0].update(parent="b")),
    "outside its chunk's pages": in_section(".atlas", b"RECT", put("<H", 0, 1)),
    "a stack has no storey": in_section(".probes", b"PROB", put("<I", 12, 0)),
    "a cell has a state": in_section(".fog", b"STAT", put("B", 0, 3)),
    "do not fit together": in_json(
        ".pvs", b"HEAD", lambda head: head["windows"][-1].update(bit=9999)
    ),
    "do not fit its zone": in_json(".pvs", b"HEAD", lambda head: head.update(wraps=[True, True])),
    "section CELL 0 has the wrong size": in_section(".pvs", b"CELL", lambda data: data[1:]),
}


def test_each_fault_is_named_with_its_cure(dotnet):
    folder = export("full")
    reformatted = json.dumps(json.loads((folder / "world.json").read_bytes()), indent=8)
    sound = {}, {"world.json": reformatted.replace("\n", "\r\n").encode("utf-8-sig")}
    cases = [(folder, patches) for patches in (*sound, *(make(folder) for make in DAMAGE.values()))]
    first, second, *messages = survive(dotnet, cases)
    assert first is second is None
    for expected, message in zip(DAMAGE, messages, strict=True):
        assert expected in str(message)
        assert message.startswith("world/")
        assert message.endswith(("again.", "Builder.", "folder."))


@pytest.mark.parametrize("name", ["full", "cave"])
def test_any_changed_byte_or_cut_is_refused(dotnet, name):
    folder, rng, cases = export(name), np.random.default_rng(0), []
    for file in files_of(folder, *FRAMED, ".png"):
        data = (folder / file).read_bytes()
        for at in rng.integers(0, len(data), 6):
            cases += {file: data[:at]}, {file: flipped(data, at, 1 << rng.integers(8))}
    messages = survive(dotnet, [(folder, patches) for patches in cases])
    for (file,), message in zip(cases, messages, strict=True):
        assert file in str(message)


ODD_VALUES = (
    None,
    True,
    "",
    "../x",
    "9",
    [],
    {},
    [[]],
    0,
    1,
    -1,
    3,
    0.5,
    2**31 - 1,
    2**40,
    1e38,
    1e300,
)
ODD_WORDS = 0, 1, 2**16, 2**28, 2**31 - 1, 2**31, 2**32 - 1, 0x7FC00000, 0x7F800000


def spoil_json(value, rng):
    found = list(places(value))
    owner, key = found[rng.integers(len(found))]
    if rng.random() < 0.2:
        del owner[key]
    else:
        owner[key] = ODD_VALUES[rng.integers(len(ODD_VALUES))]
    return value


def spoil_section(data, rng):
    if data[:2] in (b'{"', b"[{"):
        return json.dumps(spoil_json(json.loads(data), rng)).encode()
    # Counts are near the start.
    at, way = int(len(data) * rng.random() ** 3), rng.integers(4)
    if way < 2:
        return put("<I", at // 4 * 4, rng.choice(ODD_WORDS))(data)
    return flipped(data, at, rng.integers(1, 256)) if way == 2 else data[:at]


@pytest.mark.parametrize(("name", "count"), [("full", 200), ("cave", 60)])
def test_nonsense_under_sound_checksums_raises_nothing_else(dotnet, name, count):
    folder, rng = export(name), np.random.default_rng(0)
    sections = [
        (file, key) for file in files_of(folder, *FRAMED) for key in sections_of(folder / file)
    ]
    cases = [
        {"world.json": write_manifest(spoil_json(zones_of(folder), rng))} for _ in range(count // 2)
    ]
    for number in range(count):
        cases.append(
            forged(folder, *sections[number % len(sections)], lambda d: spoil_section(d, rng))
        )
    messages = survive(dotnet, [(folder, patches) for patches in cases])
    assert 0.4 < np.mean([message is not None for message in messages]) < 0.98


def test_paths_that_leave_the_export_are_refused(dotnet, tmp_path):
    (tmp_path / "world/a").mkdir(parents=True)
    for name in ("beside", "world/a/地 图..x"):
        (tmp_path / name).write_bytes(b"123")
    outside = ["../beside", "a/../../beside", str(tmp_path / "beside"), "..\\beside", "C:x", ""]
    outside += [".. /beside", "a/\0", "a//b"]
    paths = ["a/地 图..x", "a", *outside]
    calls = [("Formats.Open", {"folder": tmp_path / "world", "path": path}) for path in paths]
    inside, folder, *refused = harness(dotnet).batch(calls)
    assert inside == {"Length": 3}
    assert "is missing" in folder["error"]
    assert all("is not inside the export" in result["error"] for result in refused)
