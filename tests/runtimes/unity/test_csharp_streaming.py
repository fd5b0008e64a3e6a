"""What the C# streamer shows and collides, frame by frame, against the Python reader."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support.dotnet import harness
from support.godot_worlds import zone_of
from support.meshes import first_hits
from support.terrains import hills, looped
from support.unity_exports import export, swapped

from curved_world_addon import api

pytestmark = pytest.mark.once
SETTINGS = {"only": ["chunks"], "chunk_size": 16, "lod_count": 3}
SETTINGS |= {"lod_distance": 6.0, "near_window": 64.0}
#: With no threads and no time, one job is done a frame, so the player outruns the loading.
FLIGHTS = {
    "starved": ("land", {"FrameMilliseconds": 0}, {"threads": 0}),
    "threads": ("land", {}, {"threads": 2}),
    "switched": ("land", {"FrameMilliseconds": 0}, {"threads": 0, "switchAt": 60}),
    "patches": ("loop", {"UsePatches": True}, {"threads": 2, "switchAt": 150}),
    "loop": ("loop", {"FrameMilliseconds": 0}, {"threads": 0}),
}


@pytest.fixture(scope="module")
def worlds(tmp_path_factory):
    land = hills(171, 107, relief=6)
    land[30:52, 46:67] = np.nan  # a whole chunk
    ring = looped(hills(41, 203, relief=3), (False, True))
    sources = {
        "land": [
            zone_of(land, api.Spherify(900), origin=(-40, 9), heading=0.3),
            zone_of(hills(9), name="Isle", origin=(900, 0)),
        ],
        "loop": [zone_of(ring, api.Bend(-101 / np.pi, (0, 101, 0)))],
    }
    folders = {name: tmp_path_factory.mktemp(name) for name in sources}
    for name, zones in sources.items():
        api.build(api.Level(tuple(zones)), folders[name], **SETTINGS)
    return {name: (folder, api.open_world(folder).zones[0]) for name, folder in folders.items()}


def route(zone):
    """Wandering, with two teleports, and across any seam both ways."""
    steps = np.random.default_rng(1).normal((0.3, 0.9), 1.0, (200, 2))
    steps[100:] *= (1, -1.5)
    steps[70], steps[140] = (60 * (not zone.wraps[1]), -30), (-20, 45)
    cells = (20, 170 if zone.wraps[1] else 10) + steps.cumsum(0)
    cells = np.where(zone.wraps, cells % zone.layout.grid.cells, cells)
    return zone.layout.grid.points(cells, np.full(len(cells), 3.0))


@pytest.mark.parametrize("name", FLIGHTS)
def test_every_frame_covers_the_ground_once_at_allowed_lods(dotnet, worlds, name):
    world, options, how = FLIGHTS[name]
    folder, zone = worlds[world]
    players, layout = route(zone), zone.layout
    options = options | {"UseColliders": False}
    frames = harness(dotnet)(
        "Streaming.Fly", folder=folder, players=swapped(players), options=options, **how
    )
    indices = tuple(np.array([chunk.index for chunk in zone.chunks]).T)
    low, high = np.array([chunk.warped_bounds for chunk in zone.chunks]).transpose(1, 0, 2)
    numbers = {chunk.index: number for number, chunk in enumerate(zone.chunks)}
    levels, patched = set(), 0
    for player, frame in zip(players, frames, strict=True):
        eye = zone.stack.warp(player)
        distances = np.linalg.norm(eye.clip(low, high) - eye, axis=1)
        allowed = np.searchsorted(layout.distances, distances + 1e-3, side="right") - 1
        cover = np.zeros(layout.chunk_counts, int)
        is_patches = np.isfinite(frame["tolerances"])
        cover[indices] += is_patches
        bounds = np.array(layout.tolerances, np.float32)[allowed]
        assert (frame["tolerances"] <= bounds)[is_patches].all()
        patched += is_patches.any()
        for depth, x, y, level, triangles, _ in frame["pieces"].tolist():
            side = 1 << max(depth, 0)
            cover[x * side : (x + 1) * side, y * side : (y + 1) * side] += triangles >= 0
            if depth < 0 <= triangles:
                assert 0 <= level <= allowed[numbers[x, y]]
                levels.add(level)
        assert (cover[indices] == 1).all()
    assert len(levels) > 1
    assert (0 < patched < len(frames)) == ("switchAt" in how)
    assert len({str(frame["window"]) for frame in frames}) > 10
    drawn = zone.far.tree.drawn(*map(tuple, frames[-1]["window"]))
    far = {tuple(piece[:3]) for piece in frames[-1]["pieces"].tolist() if piece[0] >= 0}
    assert far == set(drawn) & set(zone.far.keys)


@pytest.mark.parametrize("wraps", [(False, False), (True, False), (True, True)])
def test_far_nodes_are_pythons(dotnet, worlds, wraps):
    rng, tree = np.random.default_rng(2), worlds["land"][1].far.tree
    grid = replace(tree.layout.grid, cells=(37 * 16, 21 * 16))
    tree = replace(tree, layout=replace(tree.layout, grid=grid), wraps=wraps)
    windows = np.stack([rng.integers(-9, 45, (60, 2)), rng.integers(1, 24, (60, 2))], axis=1)
    cuts = harness(dotnet)("Streaming.Cuts", chunks=[37, 21], wraps=wraps, depth=6, windows=windows)
    for (start, size), cut in zip(windows.tolist(), cuts, strict=True):
        assert sorted(map(tuple, cut)) == sorted(tree.drawn(tuple(start), tuple(size)))


def test_pacing_over_a_border_moves_no_window_and_an_open_loop_repeats(dotnet, worlds):
    folder, zone = worlds["loop"]
    players = [[20, 3, 72 + (-1) ** step] for step in range(9)]  # the window moves at 72
    fly = {"folder": folder, "players": players, "threads": 0}
    paced, flat = harness(dotnet).batch(
        [
            ("Streaming.Fly", fly | {"options": {"Window": 4}}),
            ("Streaming.Fly", fly | {"options": {"Window": 13}, "isWarped": False}),
        ]
    )
    assert paced[0]["window"] != paced[1]["window"]
    assert all(frame["window"] == paced[1]["window"] for frame in paced[1:])
    assert flat[-1]["pieces"][:, 5].sum() == len(zone.chunks)


def test_a_following_zone_repeats_to_its_draw_distance_and_bends_round_the_player(dotnet, tmp_path):
    heights, following = looped(hills(17, 41), (False, True)), api.Following(50, 80, (False, True))
    source = zone_of(heights, api.Bend(90), following=following)
    api.build(api.Level((source,)), tmp_path, only=["chunks"], chunk_size=16, lod_count=2)
    players = np.array([(8, 3, 0), (8, 39, 0), (8, 1, 0), (5, 333, 0), (5, -70, 0)], float)
    frames = harness(dotnet)("Streaming.Follow", folder=tmp_path, players=swapped(players))
    zone = api.open_world(tmp_path).zones[0]
    for player, frame in zip(players, frames, strict=True):
        assert_allclose(swapped(frame["drawn"]), player, atol=1e-4)
        assert frame["height"] == pytest.approx(zone.height_at([player[:2] % 40])[0], abs=1e-3)
        copies = swapped(sorted(frame["copies"], key=lambda copy: copy[0][2]))
        low, high, drawn_low, drawn_high = copies.swapaxes(0, 1)
        assert_allclose(low[1:, 1], high[:-1, 1], atol=0.05)
        assert low[0, 1] <= player[1] - 50
        assert high[-1, 1] >= player[1] + 50
        assert frame["side"][1] <= len(copies) <= frame["side"][1] + 1
        middles = api.WarpStack([api.Bend(90, tuple(player))]).warp((low + high) / 2)
        assert_allclose(middles.clip(drawn_low, drawn_high), middles)
        assert (drawn_high - drawn_low < 40).all()


def heights_on(corners, points):
    """Of the top triangle, from corners in Unity's axes."""
    corners = swapped(corners)
    starts = np.c_[points[:, :2], np.full(len(points), 100.0)]
    down = np.broadcast_to([0.0, 0, -1], starts.shape)
    hit, distances = first_hits(corners, np.arange(len(corners)).reshape(-1, 3), starts, down)
    return np.where(hit >= 0, 100 - distances, np.nan)


def stand(dotnet, folder, zone, player, cells, reach=200, bodies=()):
    grid = zone.layout.grid
    points = grid.points(cells, np.full(len(cells), 50.0))
    player = swapped(grid.points(np.array(player, float), 5.0))
    found = harness(dotnet)(
        "Streaming.Stand",
        **{"folder": folder, "player": player, "points": swapped(points)},
        **{"reach": reach, "bodies": bodies},
    )
    return points, found


@pytest.mark.parametrize("name", ["placed", "cave"])
def test_colliders_and_heights_are_the_files(dotnet, name):
    zone = api.open_world(export(name)).zones[0]
    cells = np.random.default_rng(0).uniform(-0.05, 1.05, (300, 2)) * zone.layout.grid.cells
    points, found = stand(dotnet, export(name), zone, (9, 9), cells)
    expected = zone.height_at(points[:, :2])
    assert 20 < np.isnan(expected).sum() < 200
    assert_allclose(found["stored"], expected, atol=2e-3)
    assert_allclose(heights_on(found["all"], points), expected, atol=2e-3)
    a, b, c = found["all"].reshape(-1, 3, 3).transpose(1, 0, 2)
    assert (np.cross(b - a, c - a)[:, 1] > 0).mean() > (0.5 if zone.is_freeform else 0.9999)


def test_ground_is_at_once_under_each_body_and_on_both_sides_of_a_seam(dotnet, worlds):
    folder, zone = worlds["loop"]
    rows = [-2, -0.5, 0.5, 1.5, 200, 201.5, 202.5, 203.5, 100.2, 50.5]
    cells = np.c_[np.full(len(rows), 20.3), rows]
    points, found = stand(dotnet, folder, zone, (20, 201), cells, 3, [[20, 0, 100]])
    expected = zone.height_at(cells % zone.layout.grid.cells)
    assert_allclose(found["stored"], expected, atol=1e-3)
    expected[-1] = np.nan  # no body is near
    assert_allclose(heights_on(found["first"], points), expected, atol=1e-3)


def test_drawn_heights_are_on_the_warped_lod(dotnet, worlds):
    folder, zone = worlds["loop"]
    cells = np.random.default_rng(0).uniform((1, 85), (39, 120), (200, 2))
    points, found = stand(dotnet, folder, zone, (20, 100), cells, 3)
    feet = np.c_[points[:, :2], found["drawn"]]
    shown = zip(zone.chunks, found["levels"], strict=True)
    meshes = [chunk.lods[level] for chunk, level in shown if level is not None]
    corners = zone.stack.warp(np.concatenate([mesh.positions[mesh.triangles] for mesh in meshes]))
    up, triangles = zone.stack.up(feet), np.arange(3 * len(corners)).reshape(-1, 3)
    hit, gaps = first_hits(corners.reshape(-1, 3), triangles, zone.stack.warp(feet) + up, -up)
    assert (hit >= 0).all()
    assert np.abs(gaps - 1).mean() < np.abs(found["drawn"] - found["stored"]).mean() / 5


@pytest.mark.parametrize("name", ["full", "planet"])
def test_the_warped_collider_is_there_only_under_the_baked_warp(dotnet, name):
    zone = api.open_world(export(name)).zones[0]
    found = stand(dotnet, export(name), zone, (9, 9), np.ones((1, 2)))[1]
    assert found["proxies"] == [len(zone.chunks) if name == "full" else 1, 0]


@pytest.mark.parametrize("patches", [False, True])
def test_a_frame_in_which_nothing_changes_allocates_nothing(dotnet, patches):
    height = api.open_world(export("full")).zones[0].height_at([[15, 4]])[0]
    rest = {"player": [15, height + 1, 4], "options": {"UsePatches": patches}}
    found = harness(dotnet)("Streaming.Rest", folder=export("full"), **rest)
    assert (found["cost"]["bytes"], found["off"]) == (0, None)


@pytest.mark.parametrize("threads", [0, 2])
def test_damaged_chunks_give_one_error(dotnet, tmp_path, threads):
    folder = shutil.copytree(export("ring"), tmp_path / "ring")
    for path in sorted(folder.rglob("x[12]*.chunk")):
        path.write_bytes(path.read_bytes()[:-1])
    found = harness(dotnet)("Streaming.Failures", folder=folder, threads=threads)
    assert found["messages"] == [found["Error"]]
    assert ".chunk is damaged" in found["Error"]
    assert found["IsIdle"]


def test_zones_stream_together(dotnet, worlds):
    points = [[0, 0, 30], [903, 0, 3], [800, 0, 0]]
    found = harness(dotnet)("Streaming.ZonesAt", folder=worlds["land"][0], points=points)
    assert found["names"] == ["Ground", "Isle", "Isle"]
    assert found["shown"][0] > found["shown"][1] == 1


@pytest.mark.parametrize("threads", [0, 1])
def test_jobs_arrive_by_urgency_within_the_budget_unless_cancelled(dotnet, threads):
    urgencies = np.random.default_rng(0).permutation(100) - 10
    found = harness(dotnet)("Streaming.Order", urgencies=urgencies, threads=threads)
    assert_array_equal(found["arrived"], np.arange(90))
    assert found["first"] <= 1
