"""Props from plain data to files and back, against closed forms and dense sampling."""

import numpy as np
import pytest
from support.exports import contents
from support.props import at, counts, cube, drawn_points, export, gap, volumes

from curved_world_addon import api
from curved_world_addon.api import Bend, Following, Spherify, Torus
from curved_world_addon.pipeline import prop_stage
from curved_world_addon.props import model
from curved_world_addon.props.model import Collider, Prop
from curved_world_addon.terrain.roaming import centred_on

MIDDLE = (32, 32, 0)
WARPS = {
    "ring": [Bend(-70, MIDDLE)],
    "eased and rolled": [Bend(90, MIDDLE, start=6, ease=10, heading=0.4, roll=0.3)],
    "planet": [Spherify(60, MIDDLE)],
    "torus with a dome": [Torus(150, 60, MIDDLE), Spherify(40, (20, 30, 0), range=18)],
}


def strewn(count, seed, scale=1.0):
    """Turned, stretched, sheared and mirrored, on the map and off it."""
    rng = np.random.default_rng(seed)
    places = rng.uniform((-10, -10, 0), (74, 74, 5), (count, 3))
    return np.concatenate([rng.normal(size=(count, 3, 3)) * scale, places[..., None]], axis=2)


def worst_sag(stack, batch, near=None):
    mesh = batch.prop.lods[0]
    corners = batch.logic_positions(mesh)[:, mesh.triangles].reshape(-1, 3, 3)
    if near:
        corners = corners[(np.linalg.norm(corners[..., :2] - near[0], axis=-1) < near[1]).all(1)]
    weights = np.vstack([np.random.default_rng(0).dirichlet((1, 1, 1), 4), (1 - np.eye(3)) / 2])
    error = stack.warp(weights @ corners) - weights @ stack.warp(corners)
    return np.linalg.norm(error, axis=-1).max(initial=0)


@pytest.mark.parametrize("count", [3, 40])
@pytest.mark.parametrize("warp", WARPS)
def test_every_deform_instance_bends_within_the_tolerance(tmp_path, warp, count):
    matrices = strewn(count, count, 2.5)
    matrices[0] = at((32, 32, 1), linear=np.diag([50, 50, 1]))
    zone, _ = export(tmp_path, [(Prop("Slab", (cube(),)), matrices)], *WARPS[warp])
    assert count > 3 or zone.props.summary()["meshes"] == 1
    assert 0.01 < max(worst_sag(zone.stack, batch) for batch in zone.props.read_batches()) <= 0.1


@pytest.mark.parametrize("warp", WARPS)
def test_a_crowd_is_subdivided_enough_and_not_much_more(tmp_path, warp):
    zone, _ = export(
        tmp_path, [(Prop("Slab", (cube(),)), strewn(80, 1))], *WARPS[warp], tolerance=0.03
    )
    assert 0.001 < max(worst_sag(zone.stack, batch) for batch in zone.props.read_batches()) <= 0.03


def test_one_huge_instance_does_not_weigh_down_a_crowd(tmp_path):
    surface, crates = cube(), at(*np.random.default_rng(0).uniform(0, 9, (300, 3)))
    matrices = np.concatenate([crates, at(MIDDLE, linear=np.diag([60, 60, 1]))])
    placements = [
        (Prop("Box", (surface,)), matrices),
        (Prop("Up", (surface,), follow="rigid"), crates),
    ]
    zone, _ = export(tmp_path, placements, *WARPS["planet"])
    assert counts(zone) == {"Box": 301, "Up": 300}
    assert zone.props.summary()["meshes"] == 2
    for batch in zone.props.read_batches():
        assert (len(batch.prop.lods[0].triangles) == 12) == (len(batch.matrices) == 300)
        assert worst_sag(zone.stack, batch) <= 0.1


def test_a_wall_along_a_bends_axis_is_left_alone(tmp_path):
    wall = Prop("Wall", (cube((60, 0.2, 3)),))
    zone, _ = export(tmp_path, [(wall, at(MIDDLE))], Bend(300))
    assert len(zone.props.mesh(0).triangles) == 12


@pytest.mark.parametrize("count", [2, 40])
@pytest.mark.parametrize("local", [[], [Spherify(40, (20, 30, 0), range=18)]])
def test_a_following_zone_holds_wherever_the_player_is(tmp_path, count, local):
    placements = [(Prop("Slab", (cube(),)), strewn(count, 2, 2))]
    zone, _ = export(tmp_path, placements, Spherify(400), *local, following=Following(60, 50))
    batches = zone.props.read_batches()
    assert max(batch.distance for batch in batches) <= 60
    for player in ((0, 0), (32, 32), (60, 5)):
        stack = centred_on(zone.stack, *player, 50)
        assert max(worst_sag(stack, batch, (player, 60)) for batch in batches) <= 0.1


def test_each_mode_is_placed_as_the_format_says(tmp_path):
    radius, quarter = 40, 20 * np.pi
    post, where = cube((0.01, 0.01, 4)), at((5, quarter + 3, 0))
    tips = {  # of the post, which hangs from a point a quarter of the way round
        "rigid": (5, radius + 4, -radius - 3),
        "position": (5, radius + 3, 4 - radius),
        "none": (5, quarter + 3, 4),
        "deform": (5, 44 * np.cos(3 / radius), -44 * np.sin(3 / radius) - radius),
    }
    for follow, tip in tips.items():
        placement = Prop("Post", (post,), follow=follow), where, (5, quarter, 0)
        zone, _ = export(tmp_path, [placement], Bend(radius))
        assert np.linalg.norm(drawn_points(zone) - tip, axis=1).min() < 0.01, follow


@pytest.mark.parametrize("warp", WARPS)
def test_bounds_hold_every_instance_and_fit_it(tmp_path, warp):
    far_from_origin = cube(offset=(4, -3, 2))
    placements = [
        (Prop(follow, (far_from_origin,), follow=follow), strewn(40, number))
        for number, follow in enumerate(model.FOLLOW_MODES)
    ]
    zone, _ = export(tmp_path, placements, *WARPS[warp])
    assert counts(zone) == dict.fromkeys(model.FOLLOW_MODES, 40)
    for chunk in zone.props.chunks:
        for batch in chunk.read_batches():
            points = batch.drawn_positions(zone.stack, batch.prop.lods[0])
            low, high = points.min(axis=1), points.max(axis=1)
            for bounds in (batch.instance_bounds, batch.warped_bounds, chunk.warped_bounds):
                assert (low >= bounds[..., 0, :]).all()
                assert (high <= bounds[..., 1, :]).all()
            assert np.ptp(batch.instance_bounds, axis=1).mean() < 4 * (high - low).mean()
    assert api.verify(tmp_path) == []


def test_a_prop_is_listed_where_its_mesh_is_or_nearest(tmp_path):
    placements = [
        (Prop("Far Origin", (cube(offset=(-900, 0, 0)),)), at((950, 5, 0))),
        (Prop("Off the Map", (cube(),)), at((-400, 500, 0))),
    ]
    zone, _ = export(tmp_path, placements)
    listed = {chunk.index: chunk.read_batches()[0].prop.name for chunk in zone.props.chunks}
    assert listed == {(1, 0): "Far Origin", (0, 1): "Off the Map"}


def test_transforms_are_exact_and_all_face_outward(tmp_path):
    matrices = strewn(50, 4).astype(np.float32)
    zone, _ = export(tmp_path, [(Prop("Box", (cube(),)), matrices)])
    batches = zone.props.read_batches()
    assert {m.tobytes() for b in batches for m in b.matrices} == {m.tobytes() for m in matrices}
    assert {batch.mirrored for batch in batches} == {False, True}
    assert all((volumes(batch, batch.prop.lods[0]) > 0).all() for batch in batches)


def test_a_small_mesh_scaled_up_keeps_its_millimetres(tmp_path):
    surface = cube((0.0123457, 0.0314159, 0.01))
    zone, _ = export(tmp_path, [(Prop("Box", (surface,)), at(MIDDLE, linear=np.eye(3) * 9000))])
    assert gap(drawn_points(zone), surface.positions * 9000 + MIDDLE) < 1e-3


def test_draw_distances(tmp_path):
    props = (
        Prop("Pebble", (cube(),)),
        Prop("Tower", (cube((2, 2, 30)),)),
        Prop("Set", (cube(),), distance=7),
    )
    placements = [(prop, at(MIDDLE)) for prop in props]
    pebble, tower, chosen = (
        b.distance for b in export(tmp_path, placements)[0].props.read_batches()
    )
    assert tower > 10 * pebble
    assert chosen == 7
    zone, _ = export(tmp_path, placements, prop_distance=90)
    assert [batch.distance for batch in zone.props.read_batches()] == [90, 90, 7]


@pytest.mark.parametrize("following", [None, Following(50, 30)])
@pytest.mark.parametrize("follow", ["deform", "rigid"])
def test_a_fold_within_a_props_height_is_refused_with_a_cure(tmp_path, follow, following):
    placements = [(Prop("Tower", (cube((1, 1, 41)),), follow=follow), at((10, 20, 0)))]
    place = "tallest prop" if following else r'\((9|10|11), (19|20|21), 41\).*"Tower"'
    with pytest.raises(api.InputError, match=place) as refusal:
        export(tmp_path, placements, Bend(-30), following=following)
    radius = float(str(refusal.value).split("radius of ")[1].split()[0])
    assert -50 < radius < -41
    export(tmp_path, placements, Bend(radius), following=following and Following(50, -radius))


def test_a_fold_under_a_narrow_bowl_is_found_on_a_wide_map(tmp_path):
    bowl, tower = Spherify(-8, (30, 30, 0), range=3), Prop("Tower", (cube((1, 1, 12)),))
    apart = [(-3000, -3000, 0), (3100, 3100, 0)]
    export(tmp_path, [(tower, at(*apart, (40, 40, 0)))], bowl)
    with pytest.raises(api.InputError, match="Tower"):
        export(tmp_path, [(tower, at(*apart, (30, 30, 0)))], bowl)


def test_props_past_the_far_pole_are_trimmed_and_counted(tmp_path):
    pole, places = 15 * np.pi, [(x, 0, 0) for x in range(0, 100, 10)]
    road = cube((90, 2, 0.1), (45, 0, 0))
    placements = [
        (Prop("Tree", (cube(),), follow="rigid"), at(*places)),
        (Prop("Rock", (cube((0.3, 0.3, 0.3)),)), at(*places)),
        (Prop("Sky", (cube(),), follow="none"), at(*places)),
        (Prop("Road", (road,), (Collider("mesh", road),)), at((0, 0, 0))),
    ]
    zone, notes = export(tmp_path, placements, Spherify(15), samples=17)
    assert counts(zone) == {"Tree": 5, "Rock": 5, "Sky": 10, "Road": 1}
    assert any("Trimmed 11 of 31 props" in note for note in notes)
    [cut] = [batch for batch in zone.props.read_batches() if batch.prop.name == "Road"]
    for mesh in (cut.prop.lods[0], cut.prop.colliders[0][1]):
        assert pole - 1 < cut.logic_positions(mesh)[..., 0].max() <= pole
    assert api.verify(tmp_path) == []


@pytest.mark.parametrize("follow", model.FOLLOW_MODES)
def test_merging_draws_the_same_and_keeps_colliders(tmp_path, follow):
    hut = cube(materials=("Wood", "Stone"))
    placements = [
        (Prop("Hut", (hut,), (Collider("convex", hut),), follow), strewn(20, 5)),
        (Prop("Wall", (cube((3, 1, 1), materials=("Stone",)),), (), follow), strewn(10, 6)),
        (Prop("Door", (cube(),), static=False), at(MIDDLE)),
        (Prop("Tree", (cube(), cube())), at(MIDDLE)),
    ]
    apart, _ = export(tmp_path / "apart", placements, *WARPS["planet"], tolerance=0.5)
    zone, _ = export(
        tmp_path / "one", placements, *WARPS["planet"], tolerance=0.5, merge_props=True
    )
    assert gap(drawn_points(zone), drawn_points(apart)) < 1e-3
    assert api.verify(tmp_path / "one") == []
    listed = counts(zone)
    assert listed == {"Hut": 20, "Door": 1, "Tree": 1, "Wood": 4, "Stone": 4}

    def volume(zone):
        return sum(
            volumes(b, b.prop.lods[0]).sum() for b in zone.props.read_batches() if b.prop.lods
        )

    assert volume(zone) == pytest.approx(volume(apart), rel=0.01)
    assert [len(prop.lods) for prop in zone.props.props if prop.colliders] == [0]


def test_bytes_do_not_depend_on_threads(tmp_path):
    placements = [
        (Prop(f, (cube(),), follow=f), strewn(20_000, 7, 0.3)) for f in ("rigid", "deform")
    ]
    for threads in (1, 3):
        export(tmp_path / str(threads), placements, *WARPS["ring"], threads=threads)
    assert contents(tmp_path / "1") == contents(tmp_path / "3")


@pytest.mark.parametrize("value", [np.nan, np.inf, 1e12])
def test_an_instance_that_is_nowhere_is_named(tmp_path, value):
    placements = [
        (Prop("Fine", (cube(),)), at(MIDDLE)),
        (Prop("Lost", (cube(),)), at((value, 0, 0))),
    ]
    with pytest.raises(api.InputError, match='"Lost"'):
        export(tmp_path, placements, *WARPS["ring"])


def test_too_many_instances_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(model, "MAX_INSTANCES", 9)
    with pytest.raises(api.InputError, match="limit for a zone is 9"):
        export(tmp_path, [(Prop("Box", (cube(),)), strewn(10, 0))])


@pytest.mark.parametrize(
    ("step", "fault", "problem"),
    [
        ("bend_props", lambda props, *_: props, "strays"),
        ("warped_boxes", lambda _, b, *__: (b[0] - b[1], b[0] + b[1]), "warped bounds"),
    ],
)
def test_verify_finds_broken_promises(tmp_path, monkeypatch, step, fault, problem):
    monkeypatch.setattr(prop_stage, step, fault)
    export(tmp_path, [(Prop("Slab", (cube((40, 40, 1)),)), at(MIDDLE))], *WARPS["planet"])
    assert any(problem in found and '"Slab"' in found for found in api.verify(tmp_path))


def test_damage_is_found_and_other_chunks_still_read(tmp_path):
    export(tmp_path, [(Prop("Box", (cube(),)), at((5, 5, 0), (60, 60, 0)))])
    [path] = tmp_path.rglob("*.props")
    data = bytearray(path.read_bytes())
    data[-12] ^= 1
    path.write_bytes(data)
    first, last = api.open_world(tmp_path).zones[0].props.chunks
    assert first.read_batches()[0].matrices[0, :, 3].tolist() == [5, 5, 0]
    for read in (last.read_batches, lambda: api.verify(tmp_path)):
        with pytest.raises(api.FormatError, match="checksum"):
            read()
