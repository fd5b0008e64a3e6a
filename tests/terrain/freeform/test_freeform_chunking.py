from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from support.distances import farthest, samples
from support.sculpts import box, built, from_faces, painted, sculpt, sheet
from support.stacks import STACK_NAMES, named_stacks, random_stack

from curved_world_addon.errors import InputError
from curved_world_addon.formats.mesh import write_freeform_chunk
from curved_world_addon.level import Following
from curved_world_addon.terrain.closing import close
from curved_world_addon.terrain.freeform import chunking
from curved_world_addon.terrain.freeform.audit import audit_chunks
from curved_world_addon.terrain.freeform.source import join
from curved_world_addon.terrain.roaming import centred_on
from curved_world_addon.warp.kernels import Bend, Spherify, Torus
from curved_world_addon.warp.stack import WarpStack

FLAT = WarpStack()


def corners_of(chunks, level, stack=FLAT):
    lods = [chunk.lods[level] for chunk in chunks]
    return np.concatenate([stack.warp(lod.positions)[lod.triangles] for lod in lods])


def warped_source(terrain, stack, longest):
    """Triangles so small that they are the warped source, and how far they may be from it."""
    corners, done = terrain.positions[terrain.triangles], []
    while len(corners):
        middles = (corners + np.roll(corners, -1, axis=1)) / 2
        warped = stack.warp(corners)
        sags = np.linalg.norm(stack.warp(middles) - (warped + np.roll(warped, -1, 1)) / 2, axis=2)
        spans = np.linalg.norm(corners - middles, axis=2).max(axis=1) * 2
        fine = (sags.max(axis=1) < 0.003) & (spans < longest)
        done.append(warped[fine])
        six = np.concatenate([corners, middles], axis=1)[~fine]
        corners = six[:, [0, 3, 5, 3, 1, 4, 5, 4, 2, 3, 4, 5]].reshape(-1, 3, 3)
    return np.concatenate(done), 0.006 * bool(stack.kernels)


def assert_within_errors(terrain, stack, chunks, longest=8):
    pytest.importorskip("scipy")
    source, slack = warped_source(terrain, stack, longest)
    on_source = samples(source, 1)
    on_source = on_source[:: len(on_source) // 6000 + 1]
    for level, lod in enumerate(chunks[0].lods):
        drawn = corners_of(chunks, level, stack)
        stated = max(chunk.lods[level].error for chunk in chunks)
        assert stated <= lod.tolerance
        assert farthest(on_source, drawn) <= stated + slack
        assert farthest(samples(drawn), source) <= stated + slack
    low, high = np.swapaxes([chunk.warped_bounds for chunk in chunks], 0, 1)
    vertices = source.reshape(-1, 1, 3)[::7]
    assert ((vertices >= low) & (vertices <= high)).all(axis=2).any(axis=1).all()


def open_edges(corners):
    """(n, 2, 3): edges that no edge runs back along, bit for bit."""
    points = [tuple(point) for point in corners.reshape(-1, 3).tolist()]
    edges = Counter((points[n], points[n - 2 if n % 3 == 2 else n + 1]) for n in range(len(points)))
    return np.reshape([e for e, count in edges.items() if edges[e[::-1]] != count], (-1, 2, 3))


def mixed_lods(chunks, seed):
    rng = np.random.default_rng(seed)
    return np.concatenate([corners_of([c], rng.integers(len(c.lods))) for c in chunks])


def area(corners):
    a, b, c = corners.swapaxes(0, 1)
    return np.linalg.norm(np.cross(b - a, c - a), axis=1).sum() / 2


@pytest.mark.parametrize("name", STACK_NAMES)
@pytest.mark.once
def test_a_sculpt_and_a_blockout_stay_within_their_errors(name):
    terrain = join([sculpt(24, 48), box((5, 8, 6), (40, 32, 9))])
    stack = named_stacks((24, 24, 0), 48)[name]
    chunks = built(terrain, stack, chunk_size=32, lod_count=3)
    assert_within_errors(terrain, stack, chunks)
    assert audit_chunks(chunks, stack, terrain.wraps) == []
    assert len(corners_of(chunks, 2)) < 0.75 * len(corners_of(chunks, 0))


@pytest.mark.parametrize("seed", range(6))
def test_crumpled_surfaces_stay_within_their_errors(seed):
    rng = np.random.default_rng(seed)
    smooth = sculpt(22, 20, seed)
    positions = smooth.positions + rng.normal(0, rng.choice([0.05, 0.3]), smooth.positions.shape)
    triangles = smooth.triangles[rng.random(len(smooth.triangles)) > 0.03 * (seed % 3)]
    terrain, stack = from_faces(positions, triangles, smooth=seed % 2), random_stack(rng)
    chunks = built(terrain, stack, chunk_size=16, tolerance=0.2, lod_count=3)
    assert_within_errors(terrain, stack, chunks)
    assert audit_chunks(chunks, stack, terrain.wraps) == []


@pytest.mark.parametrize(
    "kernel", [Bend(12, (30, 30, 0)), Spherify(4, (41, 17, 0), range=3)], ids=["bend", "dome"]
)
def test_one_quad_follows_a_tight_warp(kernel):
    terrain, stack = sheet(1, 1, lambda u, v: (60 * u, 60 * v, 0)), WarpStack([kernel])
    chunks = built(terrain, stack, chunk_size=32, lod_count=2)
    assert_within_errors(terrain, stack, chunks, longest=2)
    assert np.isin(open_edges(mixed_lods(chunks, 0))[..., :2], (0, 60)).any(axis=2).all()


@pytest.mark.parametrize("smooth", [True, False])
def test_a_closed_solid_stays_closed_whichever_lods_meet(smooth):
    def ball(u, v):
        around, ring = 2 * np.pi * (u % 1), np.round(np.sin(np.pi * v), 9) * 20
        return ring * np.cos(around), ring * np.sin(around), -20 * np.cos(np.pi * v)

    terrain, stack = sheet(90, 40, ball, smooth), WarpStack([Torus(200, 90)])
    chunks = built(terrain, stack, chunk_size=16)
    for seed in range(3):
        assert not len(open_edges(mixed_lods(chunks, seed)))
    for level in range(5):
        a, b, c = corners_of(chunks, level).swapaxes(0, 1)
        assert ((np.cross(b - a, c - a) * a).sum(axis=1) > 0).all()
    assert len(corners_of(chunks, 4)) < len(terrain.triangles) / 4
    if not smooth:
        lod = chunks[0].lods[3]
        assert (lod.normals[lod.triangles] == lod.normals[lod.triangles[:, :1]]).all()


def test_borders_have_one_normal_in_every_lod():
    normals = {}
    for chunk in built(sculpt(40, 64), FLAT, chunk_size=16):
        for lod in chunk.lods:
            for position, normal in zip(lod.positions.tolist(), lod.normals.tolist(), strict=True):
                assert normals.setdefault(tuple(position), normal) == normal


def test_a_plane_becomes_a_few_triangles():
    (chunk,) = built(sheet(60, 60, lambda u, v: (60 * u, 60 * v, 9 * u)), FLAT)
    assert len(chunk.lods[0].triangles) <= 4
    assert area(corners_of([chunk], 4)) == pytest.approx(60 * np.hypot(60, 9))


def test_ground_without_overhangs_gets_none_and_keeps_its_logic_shape():
    def chord(u, v):  # which the bend makes flat
        return 40 * u, 40 * v, 50 / np.cos((40 * v - 20) / 50) - 50

    chunks = built(sheet(40, 40, chord), WarpStack([Bend(50, (20, 20, 0))]), chunk_size=32)
    for level in range(5):
        a, b, c = corners_of(chunks, level).swapaxes(0, 1)
        assert np.cross(b - a, c - a)[:, 2].min() > 0
    x, y, z = samples(corners_of(chunks, 0)).T
    assert np.abs(chord(x / 40, y / 40)[2] - z).max() < 0.15


def test_seams_materials_sharp_edges_and_holes_are_kept():
    mesh = sheet(40, 40, lambda u, v: (40 * u, 40 * v, np.abs(40 * u - 10) / 8), smooth=False)
    x, y, _ = mesh.positions[mesh.triangles].mean(axis=1).T
    normals = mesh.normals + (mesh.positions[mesh.triangles] - 20) * (0, 0.01, 0)
    uv = mesh.attributes["uv:map"] + (y > 25)[:, None, None] * 3
    mesh = painted(replace(mesh, normals=normals, attributes={"uv:map": uv}), x > 30)
    (chunk,) = built(mesh.only((np.abs(x - 20) > 3) | (np.abs(y - 10) > 3)), FLAT)
    for lod in chunk.lods:
        corners = lod.positions[lod.triangles]
        x, y = corners[..., 0], corners[..., 1]
        assert len(corners) < 60
        assert np.where(lod.material_indices, x.min(axis=1) >= 30, x.max(axis=1) <= 30).all()
        assert ((x.min(axis=1) >= 10) == (lod.normals[lod.triangles[:, 0], 0] < 0)).all()
        expected = corners[..., :2] / 40 + (y.mean(axis=1) > 25)[:, None, None] * 3
        assert lod.attributes["uv:map"][lod.triangles] == pytest.approx(expected, abs=1e-4)
        assert area(corners * (1, 1, 0)) == pytest.approx(1600 - 36)
        assert lod.materials == ("grass", "rock")


def test_a_painted_spot_on_flat_ground_is_not_smeared():
    def paint(points):
        return np.clip(3 - np.linalg.norm(points[..., :2] - 20, axis=-1) / 3, 0, 1)[..., None]

    mesh = sheet(40, 40, lambda u, v: (40 * u, 40 * v, 0))
    (chunk,) = built(
        replace(mesh, attributes={"splat": paint(mesh.positions[mesh.triangles])}), FLAT
    )
    lod = chunk.lods[0]
    middles = lod.positions[lod.triangles].mean(axis=1)
    assert np.abs(lod.attributes["splat"][lod.triangles].mean(axis=1) - paint(middles)).max() < 0.12
    assert lod.attributes["splat"].max() == 1
    assert len(lod.triangles) < 400


def test_untidy_meshes_export():
    ground = sheet(8, 8, lambda u, v: (32 * u, 32 * v, 0))
    fins = from_faces(
        [(4, 4, 0), (8, 4, 0), (6, 4, 5), (6, 4, -5), (12, 4, 0), (30, 30, 9), (99, 99, 99)],
        [(0, 1, 2), (0, 1, 2), (1, 0, 3), (0, 1, 4), (2, 2, 5), (5, 5, 5)],
    )
    terrain = join([ground, fins, box((16, 16, 1), (32, 32, 4)), box((8, 8, 1), (16, 16, 4))])
    stack = WarpStack([Bend(40)])
    chunks = built(terrain, stack, chunk_size=16, lod_count=2)
    assert [chunk.index for chunk in chunks] == [(0, 0), (1, 0), (0, 1), (1, 1)]
    assert area(corners_of(chunks, 0)) == pytest.approx(1024 + 20 + 704 + 224, rel=1e-3)
    assert [chunk.logic_bounds[1, 2] > 3 for chunk in chunks] == [True, False, False, True]
    assert audit_chunks(chunks, stack, terrain.wraps) == []
    with pytest.raises(InputError, match="no face with an area"):
        built(from_faces([(0, 0, 0), (1, 1, 1)], [(0, 0, 1)]), FLAT)


def test_objects_that_meet_on_a_border_are_stitched():
    west = sheet(3, 5, lambda u, v: (16 * u, 16 * v, 3 * v))
    east = sheet(3, 7, lambda u, v: (16 + 16 * u, 16 * v, 3 * v))
    chunks = built(join([west, east]), WarpStack([Bend(30)]), chunk_size=16)
    assert not (open_edges(mixed_lods(chunks, 0))[..., 0] == 16).all(axis=1).any()


@pytest.mark.parametrize("wraps", [(False, True), (True, True)])
def test_a_closed_level_has_one_seam(wraps):
    def place(u, v):
        u = u + 0.05 * np.sin(2 * np.pi * u) * v * (not wraps[0])
        hills = np.sin(2 * np.pi * v + 1) * (1 + wraps[0] * np.sin(2 * np.pi * u + 2))
        return 50 * u, 150.5 * v, hills

    terrain = sheet(12, 30, place)
    major, minor = 150.5 / (2 * np.pi), 50 / (2 * np.pi)
    kernel = Torus(major, minor, (25, 70, 0)) if wraps[0] else Bend(major, (25, 70, 0))
    closure = close(WarpStack([kernel]), terrain.grid)
    assert closure.wraps == wraps
    chunks = built(replace(terrain, wraps=wraps), closure.stack, chunk_size=32, lod_count=3)
    assert audit_chunks(chunks, closure.stack, wraps) == []
    period = np.array([50 if wraps[0] else 1e3, 150.5, 1e3])
    rim = open_edges(mixed_lods(chunks, 1).round(6) % period)
    assert np.isin(rim[..., 0], () if wraps[0] else (0, 50)).all()
    normals = {}
    for lod in (lod for chunk in chunks for lod in chunk.lods):
        places = (lod.positions.round(6) % period).tolist()
        for position, normal in zip(places, lod.normals.tolist(), strict=True):
            assert normals.setdefault(tuple(position), normal) == normal


@pytest.mark.once
def test_a_following_zone_holds_wherever_the_player_stands():
    terrain = join([sculpt(16, 40), box((2, 2, 5), (38, 20, 7))])
    stack = WarpStack([Spherify(200), Spherify(30, (20, 20, 0), range=10)])
    following = Following(draw_distance=60, tightest_radius=40)
    chunks = built(terrain, stack, following, chunk_size=32, lod_count=2)
    assert audit_chunks(chunks, stack, terrain.wraps, following) == []
    unbounded = [replace(c, warped_bounds=np.array([[-1e9] * 3, [1e9] * 3])) for c in chunks]
    for x, y in ((0, 0), (30, 25)):
        assert_within_errors(terrain, centred_on(stack, x, y, 40), unbounded)


def test_bytes_do_not_depend_on_threads(monkeypatch):
    monkeypatch.setattr(chunking, "_BLOCK", 500)
    monkeypatch.setattr(chunking, "_BATCH", 1000)
    terrain, stack = sculpt(40, 64), WarpStack([Bend(60)])
    one, three = (
        [write_freeform_chunk(c) for c in built(terrain, stack, chunk_size=32, threads=threads)]
        for threads in (1, 3)
    )
    assert one == three


@pytest.mark.parametrize(("size", "tolerance"), [(2, 0.002), (20_000, 20), (20_000, 0.01)])
def test_tiny_and_huge_meshes(size, tolerance):
    terrain = sculpt(20, size)
    terrain = replace(terrain, positions=terrain.positions + (5000.3, -7000.7, 900))
    chunks = built(terrain, FLAT, tolerance=tolerance, lod_count=2)
    assert_within_errors(terrain, FLAT, chunks, longest=np.inf)
    uv = np.concatenate([c.lods[0].tile_uv for c in chunks])
    assert 0 < uv.min() < 0.5 < uv.max() < 1


def voxel_caves(rng):
    """The skin of random 2 m blocks, with non-manifold edges and with walls in chunk borders."""
    solid = np.pad(np.kron(rng.random((4, 4, 2)) < 0.6, np.ones((2, 2, 2), bool)), 1)
    cube, corners = box((0, 0, 0), (2, 2, 2)), []
    for block in np.argwhere(solid):
        bare = ~solid[tuple((block + cube.normals[:, 0].astype(int)).T)]
        corners.append(cube.positions[cube.triangles[bare]] + 2 * (block - 1))
    points = np.concatenate(corners).reshape(-1, 3)
    return from_faces(points, np.arange(len(points)).reshape(-1, 3), smooth=False)


@pytest.mark.parametrize("seed", range(4))
def test_caves_of_loose_faces_stay_closed(seed):
    rng = np.random.default_rng(seed)
    terrain = voxel_caves(rng)
    terrain = painted(terrain, rng.random(len(terrain.triangles)) < 0.05)
    stack = named_stacks((8, 8, 0), 30)[rng.choice(STACK_NAMES)]
    chunks = built(terrain, stack, chunk_size=8, lod_count=3)
    assert not len(open_edges(mixed_lods(chunks, seed)))
    assert audit_chunks(chunks, stack, terrain.wraps) == []
    assert_within_errors(terrain, stack, chunks)
