"""What the Unity package draws and collides with for props, against the Python reader and NumPy."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose
from support.dotnet import harness
from support.props import at, cube, export, gap
from support.sculpts import from_faces
from support.unity_exports import swapped

from curved_world_addon import api
from curved_world_addon.props.model import Collider, Marker, Prop
from curved_world_addon.props.placing import drawn

pytestmark = pytest.mark.once
RADIUS = -128 / np.pi  # 256 m round
TURN = np.array([[0.8, -0.6, 0], [0.6, 0.8, 0], [0, 0, 1]])
LINEARS = [
    np.eye(3),
    TURN @ np.diag([3, 0.5, 2]),
    np.diag([-1, 1, 1]),
    TURN @ np.diag([2, -1, 3]),
    TURN @ [[-1, 0.7, 0.3], [0, 2, 0.5], [0.2, 0, 1]],
]
BOX = cube((1, 2, 3), (0.4, 0.2, 0), ("a", "b"))
CARD = from_faces(np.array([(0.0, 0, 0), (1, 0, 0), (0, 0, 1)]), np.array([(0, 1, 2)]))
FOLLOWS = ("deform", "rigid", "position", "none")
MIDDLE = (24, 128, 2)


def ring(radius=RADIUS):
    return api.Bend(radius, (24, 128, 0))


def marker(name, kind, **properties):
    return Marker(name, name, kind, at(MIDDLE)[0], "none", np.zeros(3), properties=properties)


@pytest.fixture(scope="module")
def level(tmp_path_factory):
    def row(y):
        return np.concatenate([at((6 + 8 * n, y, 1), linear=m) for n, m in enumerate(LINEARS)])

    def loose(name, *more, **others):
        return Prop(name, *more, **{"static": False, "distance": 300} | others)

    placements = [
        (loose(follow, (BOX,), follow=follow), row(y), row(y - 9)[:, :, 3])
        for follow, y in zip(FOLLOWS, (100, 110, 140, 150), strict=True)
    ]
    trees = np.random.default_rng(0).uniform((0, 30, 0), (60, 62, 1), (1500, 3))
    lods = cube(), cube((0.9, 0.9, 1)), cube((0.8, 0.8, 1))
    placements += [
        (loose("Tree", lods, (Collider("convex", lods[0]),), "rigid", distance=40), at(*trees)),
        (loose("mesh", (), (Collider("mesh", BOX),)), row(200)),
        (loose("convex", (), (Collider("convex", BOX),)), row(208)),
        (loose("Card", (), (Collider("mesh", CARD),)), at((20, 204, 0))),
        (loose("Wall", (BOX,), (Collider("mesh", BOX),)), at((20, 2, 0))),
        (loose("Coin", (BOX,), (Collider("mesh", BOX),), distance=20), at(MIDDLE), None, 0),
        (
            Prop("Post", (cube((1, 1, 9)),), follow="rigid", distance=300),
            at((8, 170, 0), (9, 180, 0)),
        ),
    ]
    markers = (
        marker("Coin.001", "object", team=3),
        marker("Start", "empty", role="spawn", team=2, share=0.1),
    )
    folder = tmp_path_factory.mktemp("scenery")
    settings = {"samples": 257, "beside": (markers,), "chunk_size": 64, "merge_props": True}
    return folder, export(folder, placements, ring(), **settings)[0]


def draw(dotnet, level, places, stack=None, **options):
    """What is drawn for a camera at each logic place in turn."""
    eyes = (stack or level[1].stack).warp(places)
    path = swapped(np.stack([eyes, places], axis=1))
    return harness(dotnet)("Scenery.Draw", folder=level[0], path=path, **options)


def logic(one, vectors):
    """(k, n, 3) in Unity's axes, as its shader finds them."""
    return np.c_[vectors, np.ones(len(vectors))] @ one["matrices"][:, :, :3].astype(float)


def shown(one, stack):
    """(n, 3) in Blender's axes: where a draw's vertices are seen."""
    vertices = one["surfaces"][0]["vertices"]
    points = logic(one, vertices[:, :3])
    anchors = (one["matrices"][:, 3, :3] + one["anchors"][:, :3])[:, None] + 0 * points
    if vertices.shape[1] > 16:
        anchors = logic(one, vertices[:, 16:])
    points, anchors = swapped(points).reshape(-1, 1, 3), swapped(anchors).reshape(-1, 3)
    return drawn(stack, one["follow"].lower(), points, anchors).reshape(-1, 3)


def named(step, name, kind="draws"):
    return [one for one in step[kind] if one["name"] == name]


def batches(zone, name):
    return [batch for batch in zone.props.read_batches() if batch.prop.name == name]


def volume(corners):
    """Positive for triangles (..., m, 3, 3) that face outward in Unity."""
    return np.linalg.det(corners - corners.mean(axis=(-3, -2), keepdims=True)).sum(axis=-1) / 6


@pytest.fixture(scope="module")
def built(dotnet, level):
    return draw(dotnet, level, [MIDDLE])[0]


def test_each_follow_mode_and_merged_anchors_draw_where_python_does(built, level):
    zone = level[1]
    (merged,) = [prop.name for prop in zone.props.props if prop.merged]
    for name in (*FOLLOWS, merged):
        found = [shown(one, zone.stack) for one in named(built, name)]
        expected = [b.drawn_positions(zone.stack, b.prop.lods[0]) for b in batches(zone, name)]
        assert gap(np.concatenate(found), np.concatenate(expected).reshape(-1, 3)) < 1e-3


def test_mirrored_instances_face_outward_with_no_mirroring_matrix(built):
    volumes = []
    for one in named(built, "deform"):
        linear = one["matrices"][:, :3, :3]
        assert (np.linalg.det(linear) > 0).all()
        assert [surface["material"] for surface in one["surfaces"]] == ["a", "b"]
        vertices = one["surfaces"][0]["vertices"]
        triangles = np.concatenate([surface["triangles"] for surface in one["surfaces"]])
        volumes += list(volume(logic(one, vertices[:, :3])[:, triangles]))
        a, b, c = vertices[triangles.T, :3]
        assert ((np.cross(b - a, c - a) * vertices[triangles[:, 0], 3:6]).sum(axis=1) > 0).all()
    assert_allclose(sorted(volumes), sorted(6 * abs(np.linalg.det(LINEARS))), rtol=1e-3)


@pytest.mark.parametrize(
    "options",
    [{}, {"radius": 70}, {"radius": 70, "hurried": True}],
    ids=["built", "new", "hurried"],
)
def test_bounds_hold_what_is_drawn_under_any_warp(dotnet, level, options):
    before = api.WarpStack([ring(options.get("radius", RADIUS))])
    stack = api.WarpStack([ring(-70)]) if "hurried" in options else before
    (step,) = draw(dotnet, level, [(24, 70, 2)], before, **options)
    assert {one["name"] for one in step["draws"]} >= {*FOLLOWS, "Wall"}
    for one in step["draws"]:
        points, (low, high) = shown(one, stack), swapped(one["bounds"])
        assert (points >= low - 1e-3).all()
        assert (points <= high + 1e-3).all()
        if "hurried" not in options:
            assert (high - low < np.ptp(points, axis=0) + 60).all()
    assert step["allocated"] == 0


def test_lods_and_distances_never_show_less_than_an_instance_is_owed(dotnet, level):
    zone, places = level[1], [(30, 46, 2), (2, 70, 2), (30, 90, 2), (200, 46, 2)]
    (batch,) = batches(zone, "Tree")
    steps, used = draw(dotnet, level, places), set()
    for step, eye in zip(steps, zone.stack.warp(places), strict=True):
        lods = {}
        for one in named(step, "Tree"):
            assert len(one["matrices"]) <= 511
            away = np.linalg.norm(eye - eye.clip(*swapped(one["bounds"])))
            assert away <= 40
            assert one["lod"] == np.searchsorted(batch.lod_distance * np.array([1, 2]), away)
            lods |= dict.fromkeys(map(tuple, swapped(one["matrices"][:, 3])), one["lod"])
        low, high = batch.instance_bounds.swapaxes(0, 1)
        gaps = np.linalg.norm(eye - np.clip(eye, low, high), axis=1)
        for origin, away in zip(batch.matrices[gaps < 40, :, 3], gaps[gaps < 40], strict=True):
            assert lods[tuple(origin)] <= np.searchsorted(
                batch.lod_distance * np.array([1, 2]), away
            )
        used |= set(lods.values())
    assert used == {0, 1, 2}
    assert not named(steps[-1], "Tree")


def test_chunks_are_let_go_far_away(dotnet, level):
    near, far = draw(dotnet, level, [MIDDLE, (900, 128, 2)])
    assert near["loaded"] > 0
    assert (far["loaded"], far["draws"]) == (0, [])


def test_copies_round_a_loop_are_drawn_only_where_they_differ(dotnet, level):
    place, opened = [(20, 250, 2)], api.WarpStack([ring(400)])
    for options, laps in [
        ({"slots": 11}, [0]),
        ({"stack": opened, "radius": 400}, [256]),
        ({"stack": opened, "radius": 400, "slots": 11}, [0, 256, 512]),
    ]:
        walls = named(draw(dotnet, level, place, **options)[0], "Wall")
        assert sorted(one["matrices"][0, 3, 2] - 2 for one in walls) == laps


def test_a_prefab_takes_a_props_place_and_outstays_its_distance(dotnet, level):
    places = [np.add(MIDDLE, (x, 0, 0)) for x in (30, 10, 30, 45)]
    coins = [named(step, "Coin") for step in draw(dotnet, level, places, replaced="Coin")]
    assert [len(found) for found in coins] == [0, 1, 1, 0]
    assert (coins[1][0]["places"], coins[1][0]["surfaces"]) == (["Coin.001"], None)


def collide(dotnet, level, places, reach, **options):
    path = swapped(places)
    return harness(dotnet)("Scenery.Collide", folder=level[0], path=path, reach=reach, **options)


def test_colliders_keep_any_scale_mirror_or_shear_and_share_their_meshes(dotnet, level):
    (step,) = collide(dotnet, level, [(22, 204, 0)], 30)
    for name in ("mesh", "convex"):
        solids = named(step, name, "solids")
        expected = [b.logic_positions(b.prop.colliders[0][1]) for b in batches(level[1], name)]
        points = swapped(np.concatenate([solid["points"] for solid in solids]))
        assert gap(points, np.concatenate(expected).reshape(-1, 3)) < 1e-3
        volumes = sorted(volume(solid["points"][solid["triangles"]]) for solid in solids)
        assert_allclose(volumes, sorted(6 * abs(np.linalg.det(LINEARS))), rtol=1e-3)
        assert all(min(s["scale"]) > 0 and s["convex"] == (name == "convex") for s in solids)
        assert len({solid["shape"] for solid in solids}) == 3  # plain, mirrored and sheared
    (card,) = named(step, "Card", "solids")
    assert sorted(card["triangles"][0]) == sorted(card["triangles"][1])
    a, b, c = card["points"][card["triangles"].T]
    assert_allclose(np.cross(b - a, c - a).sum(axis=0), 0)


def test_a_forest_collides_only_round_the_body_with_one_mesh(dotnet, level):
    place, (batch,) = np.array([30, 46, 0]), batches(level[1], "Tree")
    step, left = collide(dotnet, level, [place, (200, 46, 0)], 6)
    found = np.array([solid["points"].mean(axis=0)[[0, 2]] for solid in step["solids"]])
    origins = batch.matrices[:, :2, 3]
    owed = origins[np.linalg.norm(origins - place[:2], axis=1) < 6]
    assert np.linalg.norm(owed[:, None] - found, axis=2).min(axis=1).max() < 1e-3
    assert len(found) < 0.6 * len(origins)
    assert len({solid["shape"] for solid in step["solids"]}) == 1
    assert (step["allocated"], left["solids"]) == (0, [])


def test_ghosts_stand_across_a_seam_and_crossing_it_needs_nothing_new(dotnet, level):
    early, close, crossed = collide(dotnet, level, [(20, 244, 0), (20, 255, 0), (20, 0.5, 0)], 16)
    for step, laps in (early, [256]), (close, [0, 256]), (crossed, [0, 256]):
        near_faces = sorted(solid["points"][:, 2].min() for solid in named(step, "Wall", "solids"))
        assert_allclose(near_faces, np.add(laps, 1.2), atol=1e-3)
    assert crossed["entered"] == 0


def test_a_prefab_with_colliders_takes_the_place_of_the_exports(dotnet, level):
    assert named(collide(dotnet, level, [MIDDLE], 4)[0], "Coin.001", "solids")
    assert not collide(dotnet, level, [MIDDLE], 4, replaced="Coin")[0]["solids"]


def test_markers_are_found_by_field_or_custom_property(dotnet, level):
    start, coin = ["Start"], ["Coin.001"]
    found = harness(dotnet)("Scenery.Markers", folder=level[0])
    assert found == [start, start, [], start, coin + start, coin, coin]


def test_unknown_names_in_the_map_get_the_nearest(dotnet):
    known = ["Stone", "Wall", "Tower"]
    (warning,) = harness(dotnet)("Scenery.Unknown", names=["Wall", "stones"], known=known)
    assert '"stones"' in warning
    assert warning.endswith('The nearest is "Stone".')


def test_custom_properties_set_the_exposed_fields_that_they_suit(dotnet):
    fitting = {"worth": 7, "spin": 0.5, "shiny": True, "owner": "王", "aim": [1, 2, 3]}
    others = {"follow": "rigid", "hidden": 2, "huge": 1e12, "wrong": "two", "absent": 3}
    found = harness(dotnet)("Scenery.Fields", json=json.dumps(fitting | others))
    assert found == fitting | {"follow": "Rigid", "hidden": 1, "huge": 1, "wrong": 1}
