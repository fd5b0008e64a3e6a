"""The printed warp, as C# under dotnet and as HLSL on the software GPU, against NumPy."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from support.dotnet import PACKAGE, harness, printed
from support.hlsl import compile_hlsl, run_compute
from support.warp_cases import (
    BOXES,
    COUNT,
    DOME,
    RING,
    STACKS,
    allowed,
    check_bounds,
    check_unwarp,
    check_warp,
    images_of,
    inputs,
)

from curved_world_addon.arrays import unit
from curved_world_addon.warp.kernels import Bend, Spherify
from curved_world_addon.warp.stack import WarpStack

pytestmark = pytest.mark.once
LOOP = [RING, *images_of(DOME, (0, -1))]
#: What is built, what the game then does to it, and what it must then be.
PLAYED = {
    "changed": (
        [Bend(900, name="Road")],
        {"set": [["Road", "curvature", -1 / 250], ["bend_1", "start", 30], ["Road", "roll", 0.5]]},
        [Bend(-250, start=30, roll=0.5)],
    ),
    "straightened": ([Bend(90)], {"set": [["bend_1", "curvature", 0]]}, [Bend(1e9)]),
    "off": ([Bend(90)], {"enabled": False}, []),
    "following": (
        [DOME, Spherify(900, (0, 0, 3))],
        {"follow": [40, 9, 70]},
        [DOME, Spherify(900, (40, 70, 3))],
    ),
    "domes-repeat": (
        LOOP,
        {"wraps": True, "set": [["spherify_2", "radius", 90]]},
        [RING, *images_of(replace(DOME, radius=90), range(-2, 3))],
    ),
}
CASES = {
    **STACKS,
    "backward": (WarpStack([Bend(90, start=9, end=99, side="backward", roll=0.3)]), 200),
    **{name: (WarpStack(kernels), 400) for name, (*_, kernels) in PLAYED.items()},
}
FOLLOWED = "bend-and-planet"
TO_ANCHOR = np.array([3.0, -5.0, -4.0])
#: Cells along a chunk, and of a map that goes round LOOP. Its eastern chunks are cut short.
SIDE, COLUMNS, ROWS = 20, 30, 400


def swapped(vectors):
    """Between Blender's axes and Unity's."""
    return np.asarray(vectors)[..., [0, 2, 1]]


def records(kernels):
    return [kernel.to_json() for kernel in WarpStack(kernels).kernels]


@pytest.fixture(scope="module")
def on_cpu(dotnet):
    calls = []
    for name, (stack, reach) in CASES.items():
        built, played, _ = PLAYED.get(name, (stack.kernels, {}, None))
        given = {"kernels": records(built), "inputs": swapped(inputs(reach)), **played}
        calls.append(("Warping.Run", given))
    return dict(zip(CASES, harness(dotnet).batch(calls), strict=True))


def rows_of(*columns):
    rows = np.zeros((len(columns[0]), 6, 4))
    for number, column in enumerate(columns):
        rows[:, number, :3] = column
    return rows


def heights_at(column, row):
    """In steps of 1 cm. They close round the loop, and dip below zero."""
    return np.round(300 * np.sin(row * np.pi / 20) + 9.0 * (column - 9) ** 2).astype(np.int32)


def ramp(size, *channels):
    """An image whose red and green run from 0 to 1 between the middles of its outer texels."""
    u, v = np.meshgrid(*(np.linspace(0, 1, n) for n in size))
    return np.stack([u, v, *(np.full_like(u, value) for value in channels)], -1)


def ground_material(table):
    """Lit in full by one sun straight above. The second layer is painted in from the west."""
    light = np.zeros((1, 12, 4))
    light[0, [0, 1, 4, 8]] = (1, 1, 1, 0), (0.25, 0.25, 0.25, 1), (0, 1, 0, 0), (0.75,) * 4
    mask = ramp((SIDE + 1, SIDE + 1), 0, 0)[..., [0, 0, 2, 3]] * (-1, 1, 0, 0) + (1, 0, 0, 0)
    layer = np.array([(1, 0, 0, 1), (1, 0, 0, 0), (0, 1, 0, 0), (-1,) * 4], float)
    flat = np.ones((1, 1, 4))
    return {
        **{"_CurvedWarp": table, "_CurvedLight": light, "_GridCells": (COLUMNS, ROWS, 0, 1)},
        **{"_CellsU": (1, 0, 0, 15), "_CellsV": (0, 0, 1, 200), "_ChunkCells": SIDE},
        **{"_DetailDistance": 96, "_FarMap": flat * (0, 0, 0.5, 1), "_BaseMap": flat},
        **{"_LayerTable": [layer, [(0, 1, 0, 1), *layer[1:]]], "_LayerImages": [flat]},
        **{"_AlbedoTile": ramp((9, 9), 0, 1), "_PaintTile": mask, "_LightTile": flat / 4},
        **{"_NormalTile": flat * (0.5, 0.8, 0.9, 1), "_ShadowTile": flat, "_OcclusionTile": flat},
        "_PaintTile_TexelSize": (1 / (SIDE + 1), 1 / (SIDE + 1), SIDE + 1, SIDE + 1),
    }


def patch_material(table):
    """Sample (5, 5) is in a hole, and cell (8, 8) is flipped."""
    made = ground_material(table)
    tiles, pool = np.zeros((ROWS // SIDE, 2, 4)), []
    for row, column in np.ndindex(tiles.shape[:2]):
        x, y = np.meshgrid(*(np.arange(SIDE + 1) + n * SIDE for n in (column, row)))
        flags = (x == 5) * (y == 5) + 2 * (x == 8) * (y == 8)
        tiles[row, column] = 0, 0, len(pool), 255
        pool.append((heights_at(x, y) * 4 + flags).astype("<i4")[..., None].view(np.uint8))
    entries = np.zeros((ROWS // SIDE, 4, 4))
    entries[:, 0] = 1, 1, 0, 0
    made |= {name: [0 * made[name], made[name]] for name in made if name.endswith("Tile")}
    made |= {"_PatchHeights": np.array(pool) / 255, "_PatchTiles": tiles / 255}
    made |= {
        "_PatchOrigin": (-15, 0, -200, 0.01),
        "_PatchEast": (1, 0, 0),
        "_PatchNorth": (0, 0, 1),
    }
    return made | {"_TileTable": entries, "_PatchCloses": 1}


SAMPLES = np.stack(np.meshgrid(np.arange(7, COLUMNS + 1), [0, 1, 19, 20, 21, 399, 400, 420]), -1)
SAMPLES = SAMPLES.reshape(-1, 2)
#: In a hole, on its rim, and in the middle of a plain cell and of a flipped one.
SPECIAL = np.array([(5, 5), (4, 5), (10.5, 8.5), (8.5, 8.5)])
SHARES = np.random.default_rng(1).uniform(0, 1, (32, 2))


@pytest.fixture(scope="module")
def on_gpu(on_cpu, glslang, godot, xvfb, tmp_path_factory):
    folder, source = tmp_path_factory.mktemp("hlsl"), Path(__file__).with_name("on_gpu.hlsl")
    paths = [f"-I{root / 'Shaders'}" for root in (PACKAGE, printed())]
    warp, ground, patches = (
        compile_hlsl(glslang, source, folder / f"{name}.spv", "comp", "Run", f"-D{name}", *paths)
        for name in ("WARP", "GROUND", "PATCHES")
    )
    tables = {
        n: found["numbers"].reshape(len(found["numbers"]), -1, 4) for n, found in on_cpu.items()
    }
    jobs = {
        name: (warp, {"_CurvedWarp": tables[name], "Rows": rows_of(*swapped(inputs(reach)))})
        for name, (_, reach) in CASES.items()
    }
    given = swapped(inputs(CASES[FOLLOWED][1]))
    for mode in (1, 2, 3):
        rows = rows_of(*given, mode, given[0] + swapped(TO_ANCHOR))
        jobs[mode] = warp, {"_CurvedWarp": tables[FOLLOWED], "Rows": rows}
    table = tables["domes-repeat"]
    places = np.insert(np.vstack([SAMPLES, SPECIAL]).astype(float), 1, 0, axis=1)
    jobs["patches"] = patches, patch_material(table) | {"Rows": rows_of(places, 0, 999)}
    # The last chunk of the first column, seen across the seam.
    logic = np.insert(SHARES * SIDE - (15, 220), 1, 0, axis=1)
    chunk = ground_material(table) | {"_ChunkRect": (0, ROWS - SIDE, SIDE, SIDE)}
    for name, present, distance in [("near", 37, 1), ("tiles", 39, 999), ("far", 0, 999)]:
        more = {"_TilesPresent": present, "_ChunkLayers": (0, 1, -1, -1) if present else [-1] * 4}
        jobs[name] = ground, chunk | more | {"Rows": rows_of(logic, (0, 1, 0), distance)}
    found = run_compute([*xvfb, godot], folder, list(jobs.values()))
    return {name: rows[..., :3].swapaxes(0, 1) for name, rows in zip(jobs, found, strict=True)}


@pytest.mark.parametrize("name", CASES)
def test_c_sharp_warps_unwarps_and_bounds_as_numpy_does(on_cpu, name):
    (stack, reach), found = CASES[name], on_cpu[name]
    check_warp(stack, reach, *(swapped(found[key]) for key in ("warp", "normal", "tangent")))
    check_unwarp(stack, reach, swapped(found["unwarp"]))
    check_bounds(stack, reach, swapped(found["low"][:BOXES]), swapped(found["high"][:BOXES]))
    frames = swapped(found["frame"].reshape(COUNT, 4, 4))
    np.testing.assert_allclose(
        frames[:, :3], upright(stack, inputs(reach)[0])[:, [0, 2, 1]], atol=1e-5
    )
    np.testing.assert_array_equal(frames[:, 3], swapped(found["warp"]))
    np.testing.assert_array_equal(frames[:, 1], swapped(found["up"]))
    assert found["baked"] == (name not in PLAYED)


@pytest.mark.parametrize("name", CASES)
def test_hlsl_warps_and_unwarps_as_numpy_does(on_gpu, name):
    found = swapped(on_gpu[name])
    check_warp(*CASES[name], *found[:3])
    # Only the fog reads this. Floats lose a step of the radius, which is eightfold in an ease.
    radius = max((abs(r) for kernel in CASES[name][0].kernels for r in kernel.radii), default=0)
    check_unwarp(*CASES[name], found[3], slack=0.005 + 1e-6 * radius)


def upright(stack, logic):
    """The images of Blender's three axes under the rigid turn at each point."""
    up = stack.up(logic)
    east = unit(np.cross(stack.jacobian(logic)[..., 1], up))
    return np.stack([east, np.cross(up, east), up], axis=1)


@pytest.mark.parametrize("mode", [1, 2, 3], ids=["rigid", "position", "none"])
def test_props_follow_their_anchors(on_gpu, mode):
    stack, reach = CASES[FOLLOWED]
    logic, normals, *_ = inputs(reach)
    anchors = logic + TO_ANCHOR
    turn = upright(stack, anchors) if mode == 1 else np.eye(3)[None]
    expected = (anchors if mode == 3 else stack.warp(anchors)) - TO_ANCHOR @ turn
    np.testing.assert_allclose(swapped(on_gpu[mode][0]), expected, atol=1e-3)
    np.testing.assert_allclose(swapped(on_gpu[mode][1]), (normals[:, None] @ turn)[:, 0], atol=1e-4)


def on_ground(places, steps):
    return np.column_stack([places - (15, 200), steps / 100])


def test_patches_stand_on_the_heights_across_chunks_and_the_seam(on_gpu):
    stack, (x, y) = CASES["domes-repeat"][0], SAMPLES.T
    positions, normals = swapped(on_gpu["patches"][:2, : len(SAMPLES)])
    logic = on_ground(SAMPLES, heights_at(x, y))
    expected = stack.warp(logic)
    assert (np.linalg.norm(positions - expected, axis=1) <= allowed(logic, expected)).all()
    np.testing.assert_array_equal(positions[y == 0], positions[y == ROWS])
    east = np.minimum(x + 1, COLUMNS)
    rises = [
        (heights_at(east, y) - heights_at(x - 1, y)) / (east - x + 1),
        (heights_at(x, y + 1) - heights_at(x, y - 1)) / 2,
    ]
    flat = np.column_stack([*rises, np.full(len(x), -100)]) * -1
    np.testing.assert_allclose(normals, stack.normals(logic, flat), atol=1e-4)


def test_patches_drop_holes_and_keep_to_each_cells_diagonal(on_gpu):
    hole, *others = swapped(on_gpu["patches"][0, len(SAMPLES) :])
    assert np.isnan(hole).all()
    ends = np.array([[(4, 5), (4, 5)], [(10, 8), (11, 9)], [(9, 8), (8, 9)]])
    logic = on_ground(SPECIAL[1:], heights_at(ends[..., 0], ends[..., 1]).mean(axis=1))
    np.testing.assert_allclose(others, CASES["domes-repeat"][0].warp(logic), atol=1e-3)


def test_patches_find_their_chunks_tiles(on_gpu):
    albedo, (x, y) = on_gpu["patches"][2, : len(SAMPLES)], SAMPLES.T
    expected = np.column_stack([x / SIDE, y % SIDE / SIDE, 0 * x])
    expected[x >= SIDE] = 0, 0, 0.5
    np.testing.assert_allclose(albedo, expected, atol=0.005)


def test_the_ground_shows_layers_then_tiles_then_the_far_map(on_gpu):
    east = SHARES[:, 0]
    near, tiles, far = (on_gpu[name][2] for name in ("near", "tiles", "far"))
    np.testing.assert_allclose(near, np.column_stack([1 - east, east, 0 * east]), atol=0.005)
    np.testing.assert_allclose(tiles[:, :2], SHARES, atol=0.005)
    np.testing.assert_allclose(far, [(0, 0, 0.5)] * len(far), atol=1e-6)
    logic = on_ground(SHARES * SIDE - (0, SIDE), 0 * east)
    tilted = CASES["domes-repeat"][0].normals(logic, np.tile([0, 0.6, 0.8], (len(east), 1)))
    np.testing.assert_allclose(swapped(on_gpu["tiles"][5]), tilted, atol=1e-3)


@pytest.mark.parametrize("name", ["near", "far"], ids=["lightmap", "guessed"])
def test_the_scenes_sun_adds_nothing_to_a_full_bake_and_its_shadow_leaves_the_sky(on_gpu, name):
    np.testing.assert_allclose(on_gpu[name][3], 1, atol=1e-4)
    np.testing.assert_allclose(on_gpu[name][4], 0.25, atol=1e-4)


def test_play_allocates_nothing_tells_once_a_frame_and_refuses_bad_numbers(dotnet):
    found = harness(dotnet)("Warping.Play", kernels=records(LOOP))
    causes = ["one of: spherify_1", "no end to change", "cannot be 0", "be NaN", "cannot be -1"]
    assert all(c in message for c, message in zip(causes, found.pop("refusals"), strict=True))
    assert found.pop("radius") == pytest.approx(500)
    assert found == {"told": 2, "allocated": 0, "centre": [2, 1, 190], "baked": [False, True]}


def test_damaged_kernels_are_refused(dotnet):
    changes = [{"radius": 0}, {"heading": "north"}, {"kind": "twist"}, {"side": "up"}, {"ease": -1}]
    calls = [("Warping.Play", {"kernels": [Bend(9).to_json() | change]}) for change in changes]
    assert all("damaged" in found["error"] for found in harness(dotnet).batch(calls))


def test_rigid_things_are_placed_lifted_and_carried_over_seams(dotnet):
    # A quarter of the way round a cylinder, facing east.
    given = {"kernels": records([Bend(100)]), "at": [0, 2, 50 * np.pi], "yaw": np.pi / 2}
    leaning, level, aiming, lifts, crossing = harness(dotnet).batch(
        [
            ("Warping.Place", given | {"upright": True}),
            ("Warping.Place", given | {"upright": False}),
            ("Warping.Place", given | {"upright": True, "aim": [-3, 6, 50 * np.pi]}),
            ("Warping.Lifts", {"heights": [10, 12, 13, 14, 5]}),
            ("Warping.Cross", {"body": [1, 2, 610], "player": [0, 0, 190]}),
        ]
    )
    at = (0, -100, 102)
    np.testing.assert_allclose(leaning, [at, (1, 0, 0), (0, 0, 1)], atol=1e-4)
    np.testing.assert_allclose(level, [at, (1, 0, 0), (0, 1, 0)], atol=1e-4)
    np.testing.assert_allclose(aiming, [at, (-0.6, 0, 0.8), (0.8, 0, 0.6)], atol=1e-4)
    assert lifts == [0.5, 0.5, 0.25, 0, 0, 0]
    assert crossing == [[0, 0, -800], [0, 0, -400], [1, 2, 20], [0, 0, 0]]
