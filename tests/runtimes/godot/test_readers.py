"""Godot's readers of .chunk and .far files, against Python's."""

import shutil
import struct
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from support.exports import edit_zone
from support.godot import from_godot, run_checks, unpacked
from support.godot_worlds import add_export, zone_of
from support.sculpts import painted, sculpt
from support.terrains import hills, looped

from curved_world_addon import api
from curved_world_addon.formats.chunk import FLIPPED, HOLES, MAGIC
from curved_world_addon.formats.container import deflate, table_checksum, write_container
from curved_world_addon.formats.streams import pack_stream

WINDOWS = np.random.default_rng(0).integers((-6, -14, 1, 1), (8, 24, 6, 6), (60, 4))


def edit_file(pattern, change):
    def damage(folder):
        path = min(folder.rglob(pattern))
        path.write_bytes(change(path.read_bytes()))

    return damage


def edit_record(**values):
    return lambda folder: edit_zone(folder, lambda zone: zone["chunks"][0].update(values))


def flip(data, at):
    return data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :]


def flip_in(tag):
    return lambda data: flip(data, struct.unpack_from("<Q", data, data.index(tag) + 8)[0] + 20)


def forged(header, corners=(1, 2, 0), extra=b""):
    """A mesh of three vertices with sound checksums."""

    def damage(folder):
        path = min(folder.rglob("*.chunk"))
        streams = [np.arange(3)] * 5 + [np.array([corner]) for corner in corners]
        parts = [part for values in streams for part in pack_stream(values)]
        mesh = deflate([struct.pack("<4I", *header), *parts, extra])
        heights = deflate([struct.pack("<IIi", 17, 17, 0), *pack_stream(np.zeros(17 * 17))])
        path.write_bytes(write_container(MAGIC, {(b"MESH", 0): mesh, (b"HGHT", 0): heights}))
        edit_record(checksum=table_checksum(path.read_bytes()))(folder)

    return damage


def newer(data):
    return data[:4] + struct.pack("<I", 2) + data[8:]


DAMAGE = {
    "short": (edit_file("*.chunk", lambda data: data[:-9]), "should have"),
    "empty": (edit_file("*.chunk", lambda data: b""), "does not start"),
    "table": (edit_file("*.chunk", lambda data: flip(data, 30)), "table fails its checksum"),
    "mesh": (edit_file("*.chunk", flip_in(b"MESH")), "MESH 0 is missing or fails"),
    "newer": (edit_file("*.chunk", newer), "version 2"),
    "heights": (edit_file("*.chunk", flip_in(b"HGHT")), "HGHT 0 is missing or fails"),
    "far": (edit_file("*.far", flip_in(b"LIST")), "LIST 0 is missing or fails"),
    "far-newer": (edit_file("*.far", newer), "version 2"),
    "short-json": (edit_file("world.json", lambda data: data[:-99]), "not the JSON"),
    "newer-json": (
        edit_file("world.json", lambda data: b'{"format": "curved-world", "version": 7}'),
        "version 7",
    ),
    "no-grid": (lambda folder: edit_zone(folder, lambda zone: zone.pop("grid")), "is missing"),
    "no-cells": (lambda folder: edit_zone(folder, lambda z: z.update(chunk_cells=0)), "cannot be"),
    "odd-far": (lambda folder: edit_zone(folder, lambda z: z.update(far=[1])), "wrong kind"),
    "off-map": (edit_record(index=[0, 99]), "cannot be"),
    "missing": (edit_record(file="gone.chunk"), "gone.chunk is missing"),
    "outside": (edit_record(file="../sound/ground/chunks/x0_y0.chunk"), "is missing"),
    "stale": (edit_record(checksum=5), "another build"),
    "corner": (forged((3, 1, 0, 14), corners=(3, 1, 0)), "no vertex"),
    "negative": (forged((3, 1, 0, 14), corners=(1, -1, 0)), "no vertex"),
    "huge": (forged((2**32 - 1, 1, 0, 14)), "a stream has"),
    "early": (forged((4000, 1, 0, 14)), "ends early"),
    "shift": (forged((3, 1, 0, 15)), "malformed"),
    "left-over": (forged((3, 1, 0, 14), extra=b"x"), "left over"),
}


@pytest.fixture(scope="module")
def read(godot, tmp_path_factory):
    """Each export's zone as Python reads it, and all that Godot read."""
    project = tmp_path_factory.mktemp("readers")
    rng = np.random.default_rng(0)
    holed = hills(45, 38, relief=9, wavelength=30)
    holed[9:12, 20:23] = np.nan
    placed = api.Heightfield.from_samples(
        holed, spacing=(2, 3), origin=(-500.25, 80.5), heading=0.6
    )
    placed = replace(placed, flipped=rng.random(placed.holes.shape) < 0.3)
    cave = sculpt(12, 40)
    ring = zone_of(
        looped(hills(41, 81, relief=2), (False, True)), api.Bend(-40 / np.pi, (0, 40, 0))
    )
    exports = {
        "placed": add_export(project, "placed", zone_of(placed, name="山/a:b")),
        "divided": add_export(
            project,
            "divided",
            zone_of(holed[:3, :4], api.Spherify(170), spacing=(30, 30)),
            warped_collider="mesh",
        ),
        "large": add_export(
            project, "large", zone_of(rng.uniform(0, 900, (260, 260))), chunk_size=512, lod_count=1
        ),
        "ring": add_export(project, "ring", ring, chunk_size=8, lod_count=1),
        "cave": add_export(project, "cave", zone_of(painted(cave, np.arange(288) % 3 == 0))),
    }
    _, sound = add_export(project, "sound", zone_of(hills(33, 17)), lod_count=1)
    add_export(project, "world", zone_of(hills(5)))
    damaged = {}
    for name, (damage, _) in DAMAGE.items():
        damage(shutil.copytree(project / "sound", project / name))
        damaged[name] = sound | {"folder": f"res://{name}"}
    worlds = {name: properties for name, (_, properties) in exports.items()}
    script = Path(__file__).with_name("readers.gd")
    results = run_checks(
        [godot, "--headless"], project, script, worlds=worlds, damaged=damaged, windows=WINDOWS
    )
    return {name: zone for name, (zone, _) in exports.items()}, results


def points(text):
    return from_godot(unpacked(text, "<f4", -1, 3))


def assert_same_mesh(surface, lod):
    np.testing.assert_allclose(points(surface[0]), lod.positions, rtol=3e-7, atol=2e-5)
    np.testing.assert_allclose(points(surface[1]), lod.normals, atol=2e-4)
    clockwise = np.vstack([lod.triangles, lod.skirt_triangles])[:, ::-1]
    np.testing.assert_array_equal(unpacked(surface[2], "<i4", -1, 3), clockwise)


@pytest.mark.parametrize("name", ["placed", "divided", "large"])
def test_chunks_equal_the_python_readers(read, name):
    zones, results = read
    for chunk, found in zip(zones[name].chunks, results[name]["chunks"], strict=True):
        for lod, surface in zip(chunk.lods, found["lods"], strict=True):
            assert_same_mesh(surface, lod)
        np.testing.assert_array_equal(
            unpacked(found["steps"], "<i4", -1), chunk.file.steps().ravel()
        )
        stored = chunk.file.node_table().stored
        np.testing.assert_array_equal(unpacked(found["nodes"], "<i4", 3, -1), stored)
        for text, tag in zip(found["masks"], (HOLES, FLIPPED), strict=True):
            bits = np.unpackbits(unpacked(text, np.uint8, -1), bitorder="little")
            assert np.flatnonzero(bits).tolist() == np.flatnonzero(chunk.file.mask(tag)).tolist()


def test_large_and_subdivided_meshes_are_among_them(read):
    zones, _ = read
    assert len(zones["large"].chunks[0].lods[0].positions) > 65_535
    assert (zones["divided"].chunks[0].lods[0].cells % 1).any()


def test_the_warped_collider_equals_the_python_readers(read):
    zones, results = read
    positions, triangles = zones["divided"].chunks[0].warped_collider()
    found = points(results["divided"]["chunks"][0]["collider"])
    np.testing.assert_allclose(found, positions[triangles[:, ::-1].ravel()], atol=2e-5)


def test_the_far_field_and_its_cut_equal_pythons(read):
    zones, results = read
    far = zones["ring"].far
    assert far.tree.wraps == (False, True)
    for key, surface in zip(far.keys, results["ring"]["far"], strict=True):
        assert_same_mesh(surface, far.node(key).mesh)
    for window, cut in zip(WINDOWS.tolist(), results["ring"]["cuts"], strict=True):
        assert sorted(map(tuple, cut)) == sorted(far.tree.drawn(window[:2], window[2:]))


def test_a_mesh_terrain_has_a_surface_for_each_material(read):
    zones, results = read
    for chunk, surfaces in zip(zones["cave"].chunks, results["cave"]["chunks"], strict=True):
        lod = chunk.lods[0]
        assert set(surfaces) == {lod.materials[used] for used in lod.material_indices}
        for name, (positions, normals, indices, uvs, texels) in surfaces.items():
            corners = lod.triangles[lod.material_indices == lod.materials.index(name), ::-1].ravel()
            found = unpacked(indices, "<i4", -1)
            np.testing.assert_allclose(points(positions)[found], lod.positions[corners], atol=1e-5)
            np.testing.assert_allclose(points(normals)[found], lod.normals[corners], atol=2e-4)
            uv, texel = (values[corners] for values in lod.attributes.values())
            top_left = uv * (1, -1) + (0, 1)
            np.testing.assert_allclose(unpacked(uvs, "<f4", -1, 2)[found], top_left, atol=1e-6)
            np.testing.assert_allclose(unpacked(texels, "<f4", -1, 2)[found], texel, atol=1e-4)


@pytest.mark.parametrize("name", DAMAGE)
def test_damaged_and_newer_files_are_refused(read, name):
    message, zones_left = read[1]["refusals"][name]
    assert DAMAGE[name][1] in message
    assert zones_left == 0
