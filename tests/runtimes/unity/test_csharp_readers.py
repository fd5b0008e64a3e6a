"""The C# readers against Python's, value for value, and their axes against closed forms."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support.dotnet import harness
from support.heightmaps import letter_f
from support.unity_exports import NAMES, export, swapped

from curved_world_addon import api
from curved_world_addon.formats.chunk import FLIPPED, HOLES
from curved_world_addon.formats.container import Container
from curved_world_addon.formats.png import read_png
from curved_world_addon.formats.probes import read_probes
from curved_world_addon.warp.kernels import kernel_from_json

pytestmark = pytest.mark.once


@pytest.fixture(scope="module")
def read(dotnet):
    """By name: the folder, the zone as Python reads it, and all that C# read."""
    found = harness(dotnet).batch(("Formats.Read", {"folder": export(name)}) for name in NAMES)
    assert [result.get("error") for result in found] == [None] * len(NAMES)
    return {
        name: (export(name), api.open_world(export(name)).zones[0], result)
        for name, result in zip(NAMES, found, strict=True)
    }


def close(found, expected):
    assert_allclose(found, expected, rtol=2e-7, atol=1e-6)


def same_box(found, bounds):
    assert_allclose([found["Min"], found["Max"]], swapped(bounds), rtol=2e-7, atol=1e-5)


def same_matrices(found, matrices):
    """Row vectors in Unity's axes go where column vectors do in Blender's."""
    points = np.random.default_rng(0).normal(size=(5, 3))
    expected = np.c_[points, np.ones(5)] @ np.swapaxes(matrices, -1, -2)
    moved = np.c_[swapped(points), np.ones(5)] @ np.reshape(found, (-1, 4, 4))
    assert_allclose(moved[..., :3], swapped(expected), atol=1e-4)
    assert (moved[..., 3] == 1).all()


def columns(mesh):
    parts = mesh["Attributes"]
    return {a["Name"]: mesh["Vertices"][:, a["Offset"] : a["Offset"] + a["Width"]] for a in parts}


def same_mesh(found, positions, triangles, **others):
    expected = {"position": swapped(positions), **others}
    assert list(columns(found)) == list(expected)
    for name, values in columns(found).items():
        close(values, expected[name])
    assert_array_equal(found["Indices"], triangles[:, [0, 2, 1]])
    assert found["Indices"].itemsize == (4 if len(positions) > 65535 else 2)
    same_box(found["Bounds"], [positions.min(axis=0), positions.max(axis=0)])


def same_lod(found, lod, **uv):
    triangles = np.vstack([lod.triangles, lod.skirt_triangles])
    same_mesh(found, lod.positions, triangles, normal=swapped(lod.normals), **uv)
    assert found["SurfaceIndexCount"] == lod.triangles.size


def same_stored(found, mesh, **more):
    values = {k: swapped(v) if k == "anchor" else v for k, v in mesh.attributes.items()}
    values.pop("texel", None)
    same_mesh(found, mesh.positions, mesh.triangles, normal=swapped(mesh.normals), **values, **more)
    names = np.concatenate([[part["Material"]] * part["Count"] for part in found["Parts"]])
    assert_array_equal(names[::3], np.array(mesh.materials)[mesh.material_indices])
    assert [p["Start"] for p in found["Parts"][1:]] == [
        p["Start"] + p["Count"] for p in found["Parts"][:-1]
    ]


def check_chunks(folder, zone, found):
    for chunk, record, own in zip(
        zone.chunks, found["zone"]["Chunks"], found["chunks"], strict=True
    ):
        assert (tuple(record["Index"]), record["Layers"]) == (chunk.index, chunk.layers)
        same_box(record["LogicBounds"], chunk.logic_bounds)
        same_box(record["WarpedBounds"], chunk.warped_bounds)
        if found["zone"]["WarpedCollider"]["Kind"] == "Mesh":
            same_mesh(own["collider"], *chunk.warped_collider())
        if found["zone"]["IsMesh"]:
            for level, (lod, mesh) in enumerate(zip(chunk.lods, own["lods"], strict=True)):
                weights = np.zeros((len(lod.positions), 4))
                weights[:, : len(chunk.layers)] = zone.paint.weights(chunk, level)[:, chunk.layers]
                same_stored(mesh, lod, tile_uv=lod.tile_uv, weights=weights)
                close(mesh["Error"], lod.error)
            continue
        for lod, mesh in zip(chunk.lods, own["lods"], strict=True):
            same_lod(mesh, lod, tile_uv=lod.tile_uv)
        steps, holes, rising = own["samples"]
        assert_array_equal(steps, chunk.file.steps())
        assert_array_equal(holes, chunk.file.mask(HOLES))
        assert_array_equal(
            rising, (np.indices(holes.shape).sum(0) % 2 == 0) ^ chunk.file.mask(FLIPPED)
        )
        table, nodes = chunk.file.node_table(), own["nodes"]
        assert [nodes["Low"], nodes["High"], nodes["Error"]] == table.stored.tolist()
        assert (nodes["LeafError"], nodes["AddedError"]) == (table.leaf_error, table.added_error)


def check_far_field(folder, zone, found):
    assert (found["far"] is None) == (zone.far is None)
    for key, own in zip(zone.far.keys if zone.far else (), found["far"] or (), strict=True):
        node, grid = zone.far.node(key), zone.layout.grid
        assert (own["node"]["Depth"], *own["node"]["Index"]) == key
        same_box(own["node"]["WarpedBounds"], node.warped_bounds)
        same_lod(own["mesh"], node.mesh, map_uv=node.mesh.cells / grid.cells)


def check_images(folder, zone, found):
    for image in found["images"]:
        pixels, (level,) = read_png(folder / image["Path"]), image["levels"]
        assert_array_equal(level[..., : pixels.shape[2]], pixels)
        assert (level[..., pixels.shape[2] :] == 255).all()


def check_props(folder, zone, found):
    props, own = zone.props, found["props"]
    for prop, record in zip(props.props, own["Props"], strict=True):
        colliders = [(("mesh", "convex")[c["Item2"]], c["Item1"]) for c in record["Colliders"]]
        assert (record["Lods"], colliders) == ([*prop.lod_numbers], [*prop.collider_numbers])
        assert (record["Name"], record["Follow"].lower()) == (prop.name, prop.follow)
        assert (record["IsStatic"], record["Properties"]) == (prop.static, prop.properties)
    for number, mesh in own["Meshes"].items():
        same_stored(mesh, props.mesh(int(number)))
    for marker, record in zip(props.markers, own["Markers"], strict=True):
        for key in ("id", "name", "parent", "properties", "data"):
            assert record[key.title()] == getattr(marker, key)
        assert (record["Kind"].lower(), record["Follow"].lower()) == (marker.kind, marker.follow)
        same_matrices(record["Matrix"], marker.matrix[None])
        close(record["Anchor"], swapped(marker.anchor))
    for chunk, placed, rects in zip(props.chunks, own["Instances"], own["Rects"], strict=True):
        for batch, record in zip(chunk.read_batches(), placed["Batches"], strict=True):
            rows = slice(record["Start"], record["Start"] + record["Count"])
            assert (props.props[record["Prop"]], record["IsMirrored"]) == (
                batch.prop,
                batch.mirrored,
            )
            close(
                [float(record["Distance"]), float(record["LodDistance"])],
                [batch.distance, batch.lod_distance],
            )
            same_box(record["LogicBounds"], batch.logic_bounds)
            same_matrices(placed["Matrices"][rows], batch.matrices)
            close(placed["Anchors"][rows], swapped(batch.anchors))
            assert placed["Markers"][rows] == batch.markers.tolist()
            for box, bounds in zip(
                placed["WarpedBounds"][rows], batch.instance_bounds, strict=True
            ):
                assert_allclose([box["Min"], box["Max"]], swapped(bounds), atol=1e-4)
        is_lit = zone.light and chunk.index in zone.light.props.pages
        table = zone.light.props.rectangles(chunk).tolist() if is_lit else None
        assert (rects and [[*rect.values()] for rect in rects]) == table


def check_probes(folder, zone, found):
    for record, own in zip(
        found["zone"]["Lightmaps"]["Probes"]["Chunks"], found["chunks"], strict=True
    ):
        (stacks, numbers), probes = read_probes(folder / record["Path"]), own["probes"]
        assert probes["Counts"] == list(numbers.shape[::-1])
        assert probes["FirstStoreys"] == stacks.starts.tolist()
        assert_array_equal(probes["Floors"], stacks.storeys["floor"])
        assert_array_equal(probes["Ceilings"], stacks.storeys["ceiling"])
        assert_array_equal(probes["Light"], stacks.storeys["light"][:, :, [0, 1, 4, 5, 2, 3]])


def check_fog(folder, zone, found):
    fog = zone.fog
    for own, mask in zip(
        found["fog"], (fog.states, fog.alpha, fog.blocked, fog.heights), strict=True
    ):
        assert_array_equal(own, mask.ravel())


def check_pvs(folder, zone, found):
    file, own = Container(folder / found["zone"]["Pvs"]["Path"], b"CWPV"), found["pvs"]
    head = json.loads(file.read((b"HEAD", 0)))
    for key in ("size", "view_cells", "storeys", "baked_cells", "follows_ground", "eye_height",
                "eye_depth", "camera_reach", "near_window", "record_bytes"):  # fmt: skip
        assert own["head"][key.title().replace("_", "")] == pytest.approx(head[key])
    for window, record in zip(head["windows"], own["head"]["Windows"], strict=True):
        record = record | {
            "Whole": [record["WholeX"], record["WholeY"]],
            "Kind": record["Kind"].lower(),
        }
        assert {key: record[key.title()] for key in window} == window
    stored = {n: file.read((tag, n)) for tag, n in file.stored_sizes if tag == b"CELL"}
    assert {n: c.tobytes() for n, c in enumerate(own["cells"]) if c is not None} == stored
    for chunk, floors in zip(zone.chunks, own["floors"], strict=True):
        if (b"FLOR", chunk.index[1] * zone.layout.chunk_counts[0] + chunk.index[0]) not in file:
            assert floors is None
            continue
        columns, rows = zone.layout.chunk_extent(chunk.index)
        x, y = np.multiply(chunk.index, zone.layout.chunk_cells)
        cells = np.arange(0, rows * columns, 1 + rows * columns // 500)
        close(
            floors[cells], [zone.pvs.store.floor(x + n % columns, y + n // columns) for n in cells]
        )


EVERYWHERE = check_chunks, check_far_field, check_images
CHECKS = [(name, check) for name in NAMES for check in EVERYWHERE] + [
    *(("full", check) for check in (check_props, check_probes, check_fog, check_pvs)),
    ("cave", check_pvs),
    ("merged", check_props),
    ("runner", check_fog),
]


@pytest.mark.parametrize(("name", "check"), CHECKS)
def test_what_is_read_equals_pythons(read, name, check):
    check(*read[name])


def test_the_demo_with_its_real_bakes_equals_pythons(dotnet, demo):
    folder = demo / "world"
    found = harness(dotnet)("Formats.Read", folder=folder)
    for check in (*EVERYWHERE, check_props, check_probes, check_fog, check_pvs):
        check(folder, api.open_world(folder).zones[0], found)


def test_the_exports_reach_the_rare_cases(read):
    assert len(read["large"][2]["chunks"][0]["lods"][0]["Vertices"]) > 65535
    meshes = read["merged"][2]["props"]["Meshes"].values()
    assert any(len(mesh["Vertices"]) > 65535 for mesh in meshes)
    assert any("anchor" in columns(mesh) for mesh in meshes)
    assert (read["divided"][1].chunks[0].lods[0].cells % 1).any()
    assert any(floors is not None for floors in read["cave"][2]["pvs"]["floors"])
    assert {image["levels"][0].shape[2] for image in read["full"][2]["images"]} == {1, 4}


def test_the_records_are_in_unitys_axes(read):
    zone, planet, runner = (read[name][2]["zone"] for name in ("full", "planet", "runner"))
    assert zone["Name"] == read["full"][1].name
    assert kernel_from_json(zone["Kernels"][0]["Fields"]) == read["full"][1].stack.kernels[0]
    light, (viewer,) = zone["Lightmaps"], zone["Fog"]["Viewers"]
    assert (light["IsWarped"], light["IsIndirect"], light["IsFromImage"]) == (True, True, False)
    assert light["Suns"] == [{"Direction": [0.6, 0.8, 0], "Irradiance": [3, 2, 1], "Angle": 0.01}]
    assert (viewer["Position"], viewer["Shape"], viewer["Radius"]) == ([4, 0, 6], "Cone", 9)
    assert [layer["Name"] for layer in zone["Paint"]["Layers"]] == ["Grass", "Rock"]
    close([*zone["Surface"]["FarMapUv"].values()], [[1 / 24, 0, 0], [0, 1 / 13, 0]])
    sphere = planet["WarpedCollider"]
    assert sphere["Kind"] == "Sphere"
    assert_allclose(
        [sphere["Radius"], *sphere["Points"][0]], [16 / np.pi, 16, -16 / np.pi, 16], atol=0.02
    )
    assert runner["Following"] == {"DrawDistance": 50, "TightestRadius": 80}


def test_the_letter_f_reads_correctly_from_above(read):
    """A Unity camera that looks down, with +z at the top of its picture, has +x on the right."""
    found = read["letter"][2]
    lod = found["chunks"][0]["lods"][0]
    mesh, letter = columns(lod), letter_f()
    ground = np.unique(lod["Indices"].ravel()[: lod["SurfaceIndexCount"]])
    x, y, z = mesh["position"][ground].T
    is_on = letter[(31 - z).round().astype(int), x.round().astype(int)]
    assert is_on.sum() > 20
    assert_array_equal(y > 1.5, is_on)
    (albedo,) = next(i["levels"] for i in found["images"] if i["Path"].endswith("albedo.png"))
    column, row = (mesh["tile_uv"][ground] * albedo.shape[1::-1]).astype(int).T
    assert ((albedo[row, column, 0] > 188) == is_on).mean() > 0.9


def outward(mesh):
    """Unity's front faces run clockwise in left-handed axes, so this cross product faces out."""
    a, b, c = columns(mesh)["position"][mesh["Indices"].T].astype(float)
    return (a + b + c) / 3, np.cross(b - a, c - a)


def test_faces_point_outward(read):
    found = read["full"][2]
    for mesh in [*found["chunks"][0]["lods"], found["far"][0]["mesh"]]:
        (_, normals), count = outward(mesh), mesh["SurfaceIndexCount"] // 3
        assert (normals[:count, 1] > 0).all()
        assert (columns(mesh)["normal"][:, 1] > 0).all()
    assert (outward(found["chunks"][0]["collider"])[1][:, 1] > 0).all()
    mesh = read["placed"][2]["chunks"][0]["lods"][1]
    middles, normals = (part[mesh["SurfaceIndexCount"] // 3 :] for part in outward(mesh))
    assert len(middles)
    assert (((middles - mesh["Bounds"]["Centre"]) * normals).sum(axis=1) > 0).all()
    for cube in found["props"]["Meshes"].values():
        middles, normals = outward(cube)
        assert (((middles - cube["Bounds"]["Centre"]) * normals).sum(axis=1) > 0).all()
        assert ((columns(cube)["normal"][cube["Indices"][:, 0]] * normals).sum(axis=1) > 0).all()


def test_neighbours_give_a_shared_vertex_the_same_bits(read):
    _, zone, found = read["placed"]
    seen, shared = {}, 0
    for chunk, own in zip(zone.chunks, found["chunks"], strict=True):
        keys = np.c_[chunk.lods[0].cells, chunk.lods[0].lattice[2]]
        for key, position in zip(keys, columns(own["lods"][0])["position"], strict=True):
            shared += key.tobytes() in seen
            assert seen.setdefault(key.tobytes(), position.tobytes()) == position.tobytes()
    assert shared > 50


def test_a_mesh_is_arranged_as_asked(dotnet, read):
    folder, _, found = read["full"]
    number = found["props"]["Props"][0]["Lods"][0]
    stored = found["props"]["Meshes"][str(number)]
    wanted = {"names": ["colour:", "absent", "uv:"], "widths": [3, 1, 4]}
    mesh = harness(dotnet)("Formats.Arranged", folder=folder, mesh=number, **wanted)
    old, fill = columns(stored), np.full((len(stored["Vertices"]), 1), 7)
    expected = [old["position"], old["normal"], old["colour:"][:, :3], fill, old["uv:"], fill, fill]
    assert_array_equal(mesh["Vertices"], np.hstack(expected))
    assert_array_equal(mesh["Indices"], stored["Indices"])
    assert mesh["Parts"] == stored["Parts"]


def test_threads_and_sources_read_the_same(dotnet):
    assert harness(dotnet)("Formats.DistinctReadings", folder=export("full"), times=200) == 1


@pytest.mark.parametrize("name", ["placed", "ring"])
def test_the_grid_places_points(dotnet, read, name):
    folder, zone, _ = read[name]
    grid, side, window = zone.layout.grid, zone.layout.chunk_cells, np.array([3, 4])
    size, counts, wraps = (
        np.array(grid.cells),
        np.array(zone.layout.chunk_counts),
        np.array(zone.wraps),
    )
    cells = np.random.default_rng(1).uniform(-0.1 - 2 * wraps, 1.1 + 2 * wraps, (1500, 2)) * size
    points = swapped(grid.points(cells, np.zeros(len(cells))))
    found = harness(dotnet)("Formats.Locate", folder=folder, points=points, window=window)
    laps = cells // size * wraps
    home = cells - laps * size
    assert_allclose(found["cells"], cells, atol=1e-4)
    assert_array_equal(found["laps"], laps)
    assert_array_equal(found["index"], home // side)
    assert_allclose(swapped(found["wrapped"])[:, :2], grid.to_logic(home), atol=1e-4)
    assert_allclose(found["wrapped"] + found["shift"], points, atol=1e-4)
    assert_allclose(found["heights"], zone.height_at(grid.to_logic(home)), atol=2e-4)
    assert 0.02 < np.isnan(found["heights"]).mean() < 0.5
    near = cells + np.round((cells[0] - cells) / size) * size * wraps
    assert_allclose(swapped(points + found["towards"])[:, :2], grid.to_logic(near), atol=1e-4)
    # The loop's last chunk is short, and still counts as one.
    inside = np.where(wraps, np.minimum(size - home // side * side, side), side)
    slots = laps * counts + home // side + home % side / inside
    assert_allclose(found["slots"], slots, atol=1e-4)
    for key, edge in (("start", 0), ("end", window)):
        expected = np.floor(slots - window / 2 + 0.5) + edge
        assert_array_equal(found[key], np.where(wraps, expected, expected.clip(0, counts)))
