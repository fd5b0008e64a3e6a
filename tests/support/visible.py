"""Whole exports with a PVS, and Embree as the judge of every kind of bit in them."""

import json
from dataclasses import replace

import numpy as np
import pytest

from curved_world_addon import api
from curved_world_addon.formats.container import Container, deflate, table_checksum, write_container
from curved_world_addon.formats.pvs import MAGIC
from curved_world_addon.props.model import Instances, Props
from curved_world_addon.visibility import audit

from .exports import edit_zone
from .rays import RayScene


@pytest.fixture(autouse=True)
def few_cameras(monkeypatch):
    """Makes `verify` quicker in the modules that import it."""
    monkeypatch.setattr(audit, "_CAMERAS", 16)


def source_of(terrain, *kernels, placements=(), materials=None, **more):
    """A zone from heights or any terrain, with each (prop, matrices) of `placements`."""
    if isinstance(terrain, np.ndarray):
        terrain = api.Heightfield.from_samples(terrain)
    zone = api.ZoneSource("Terrain", api.WarpStack(kernels), terrain, **more)
    if not placements:
        return zone
    instances = Instances.joined([Instances.of(n, at) for n, (_, at) in enumerate(placements)])
    props = tuple(prop for prop, _ in placements)
    return replace(zone, props=Props(props, instances, materials=materials))


def export(folder, source, **settings):
    """The zone as it is read back."""
    settings = {"only": ["pvs"], "chunk_size": 32, "lod_count": 2, "far_triangles": 0} | settings
    api.build(api.Level((source,)), folder, **settings)
    return api.open_world(folder).zones[0]


def rewrite(zone, change):
    """Edits the dict of inflated sections, keeps all checksums right, and gives the new zone."""
    file, folder = Container(zone.pvs_path, MAGIC), zone.pvs_path.parents[1]
    sections = {key: file.read(key) for key in file.stored_sizes}
    change(sections)
    data = write_container(MAGIC, {key: deflate([part]) for key, part in sections.items() if part})
    zone.pvs_path.write_bytes(data)
    edit_zone(folder, lambda record: record["pvs"].update(checksum=table_checksum(data)))
    return api.open_world(folder).zones[0]


def set_bits(kind, share, seed=0):
    """A change for `rewrite` that hides a share of all that has a bit of one kind."""

    def change(sections):
        head, rng = json.loads(sections[b"HEAD", 0]), np.random.default_rng(seed)
        chosen = np.zeros((8 * head["record_bytes"], 1), bool)
        for window in head["windows"]:
            own = chosen[window["bit"] :][: np.prod(window["width"])]
            own[:] = window["kind"] == kind
        for key in [key for key in sections if key[0] == b"CELL"]:
            data = (
                np.frombuffer(sections[key], np.uint8).reshape(8 + head["record_bytes"], -1).copy()
            )
            marks = chosen & (rng.random((len(chosen), data.shape[1])) < share)
            data[8:] |= np.packbits(marks, axis=0, bitorder="little")
            sections[key] = data.tobytes()

    return change


def _meshes(zone):
    """By kind and key: the warped corners (n, 3, 3) of each part at its finest, skirts included."""
    found = {}
    ground = {("chunks", (0, *chunk.index)): chunk.lods[0] for chunk in zone.chunks}
    ground |= {("far", key): zone.far.node(key).mesh for key in (zone.far.keys if zone.far else ())}
    for name, mesh in ground.items():
        triangles = np.concatenate([mesh.triangles, mesh.skirt_triangles])
        found[name] = zone.stack.warp(mesh.positions)[triangles]
    for chunk in zone.props.chunks if zone.props else ():
        placed = [
            batch.drawn_positions(zone.stack, mesh)[:, mesh.triangles].reshape(-1, 3, 3)
            for batch in chunk.read_batches()
            for mesh in batch.prop.lods[:1]
        ]
        found["props", (0, *chunk.index)] = np.concatenate(placed)
    return found


def judge(zone, cameras):
    """By kind, how many parts are culled from the (eye, player) pairs. None may be in sight."""
    meshes, pvs, rng = _meshes(zone), zone.pvs, np.random.default_rng(0)
    culled = dict.fromkeys(["chunks", "props", "far"], 0)
    for eye, player in cameras:
        if (cell := pvs.view_cell_at(eye, player)) is None:
            continue
        drawn = [name for name in meshes if name[0] != "far"]
        if zone.far:
            far = zone.far.tree.drawn(zone.far.tree.window_at(player[:2]))
            covered = [("chunks", (0, *np.left_shift(k[1:], k[0]) + at)) for k in far
                       for at in np.ndindex(1 << k[0], 1 << k[0])]  # fmt: skip
            drawn = [
                n for n in [*drawn, *(("far", k) for k in far)] if n in meshes.keys() - covered
            ]
        corners = np.concatenate([meshes[name] for name in drawn]).reshape(-1, 3)
        scene = RayScene(corners, np.arange(len(corners)).reshape(-1, 3))
        bits = {"chunks": pvs.hidden_chunks(cell), "props": pvs.hidden_props(cell)}
        hidden_far = pvs.hidden_far_nodes(cell)
        for kind, key in drawn:
            if key in hidden_far if kind == "far" else bits[kind][key[2], key[1]]:
                own = meshes[kind, key]
                own = own[rng.integers(len(own), size=500)]
                points = (rng.dirichlet([0.3] * 3, (len(own), 1)) @ own)[:, 0]
                assert not scene.sees(zone.stack.warp(eye), points).any(), (kind, key, eye)
                culled[kind] += 1
    return culled


def cameras_over(zone, count, reach=0.0, height=3.99):
    """Random pairs of an eye and the player, who is `reach` from it."""
    rng, grid = np.random.default_rng(1), zone.layout.grid
    feet = grid.to_logic(rng.random((count, 2)) * grid.cells)
    angles = rng.uniform(0, 2 * np.pi, count)
    eyes = feet + 0.999 * reach * np.c_[np.cos(angles), np.sin(angles)]
    pairs = np.c_[eyes, zone.height_at(eyes) + height], np.c_[feet, zone.height_at(feet)]
    return list(zip(*pairs, strict=True))
