"""The PVS of whole builds: what it must keep, what it may cull, and when it goes stale."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
from support.props import at, cube
from support.sculpts import box, sheet
from support.terrains import hills
from support.visible import cameras_over, export, few_cameras, judge, source_of  # noqa: F401

from curved_world_addon import api
from curved_world_addon.props.model import Materials, Prop
from curved_world_addon.terrain.freeform.source import join
from curved_world_addon.visibility import parts
from curved_world_addon.visibility.fog.marks import Sight, disc

EYE = np.array([20, 40, 2.0])


def ridge(columns=193, rows=97):
    heights = np.zeros((rows, columns))
    heights[:, 44:61] = 12
    return heights


def prop(surface, place, **more):
    return Prop("thing", (surface,), **more), at(place)


def test_props_are_culled_by_their_own_bounds(tmp_path):
    heights = ridge()
    heights[64:, 160:] = np.nan
    placements = [
        prop(cube(), (110, 40, 0)),
        prop(cube((4, 4, 120)), (140, 40, 0)),  # a tower behind the ridge
        prop(cube(offset=(-140, 0, 0)), (170, 40, 0)),  # in sight, though its origin is not
        prop(cube(offset=(80, -30, 0)), (30, 40, 0)),  # the other way round
        prop(cube((170, 1, 1)), (105, 80, 0)),  # its middle is hidden, and its end is not
        prop(cube(), (180, 85, 0)),  # over no ground
    ]
    zone = export(tmp_path, source_of(heights, placements=placements))
    cell = zone.pvs.view_cell_at(EYE)
    hidden = {(column, row) for row, column in np.argwhere(zone.pvs.hidden_props(cell))}
    assert hidden == {(3, 1), (3, 0), (5, 2)}
    assert not zone.pvs.is_visible(EYE, [[140, 40], [170, 40], [105, 80]]).any()
    assert zone.pvs.hidden_chunks(cell)[1, [0, 1, 4, 5]].tolist() == [False, False, True, True]
    assert judge(zone, [(EYE, EYE)])["props"] == 3


def test_what_is_behind_a_hole_of_one_cell_is_kept(tmp_path):
    heights, holes = np.zeros((65, 161)), np.zeros((64, 160), bool)
    heights[:, 50], holes[40, 49:51] = 30, True
    source = source_of(
        api.Heightfield.from_samples(heights, holes=holes), placements=[prop(cube(), (140, 40, 0))]
    )
    zone = export(tmp_path, source)
    eye = np.array([20, 40.5, 2])
    cell = zone.pvs.view_cell_at(eye)
    assert zone.pvs.is_visible(eye, [[140, 40.5]])[0]
    assert not zone.pvs.hidden_chunks(cell)[1, 4]
    assert not zone.pvs.hidden_props(cell)[1, 4]


WALL = cube((8, 200, 30), (0, 0, -1))
SLABS = [((40, -50, -1), (48, 39.5, 30)), ((40, 40.5, -1), (48, 150, 30))]
SLABS += [((40, 39.5, -1), (48, 40.5, 1.5)), ((40, 39.5, 2.5), (48, 40.5, 30))]
CUT_OUT = Materials({"materials": [{"name": "fence", "alphaMode": "MASK"}]})


@pytest.mark.parametrize(
    ("wall", "materials", "hides"),
    [
        (prop(WALL, (44, 50, 0)), None, True),
        (prop(join([box(*slab) for slab in SLABS]), (0, 0, 0)), None, False),
        (prop(replace(WALL, materials=("fence",)), (44, 50, 0)), CUT_OUT, False),
    ],
    ids=["solid", "window", "cut-out"],
)
def test_only_a_solid_wall_hides_what_is_behind_it(tmp_path, wall, materials, hides):
    placements = [wall, prop(cube((2, 2, 3)), (110, 40, 0))]
    zone = export(
        tmp_path, source_of(np.zeros((97, 129)), placements=placements, materials=materials)
    )
    cell = zone.pvs.view_cell_at(EYE)
    assert zone.pvs.is_visible(EYE, [[110, 40]])[0] != hides
    assert zone.pvs.hidden_props(cell)[1, 3] == zone.pvs.hidden_chunks(cell)[1, 3] == hides
    if hides:
        assert judge(zone, [(EYE, EYE)])["chunks"]
        assert [zone.pvs.view_cell_at([x, 40, 2]) for x in (40.1, 44, 47.9)] == [None] * 3
        assert api.verify(tmp_path) == []


def scattered(heights, count=60):
    x, y = np.random.default_rng(0).integers(heights.shape[::-1], size=(count, 2)).T
    places = np.c_[x, y, heights[y, x]]
    shapes = zip(("deform", "rigid", "position", "rigid"), (2, 2, 2, 9), strict=True)
    return [
        (Prop(mode, (cube((1, 1, height)),), follow=mode), at(*places[n::4]))
        for n, (mode, height) in enumerate(shapes)
    ]


LEVELS = {
    "ring": [api.Bend(-900, (48, 128, 0))],
    "loop": [api.Bend(128 / np.pi, (48, 128, 0))],
    "planet": [api.Spherify(200, (48, 128, 0))],
}


@pytest.mark.parametrize(
    "name", ["ring", *(pytest.param(name, marks=pytest.mark.once) for name in list(LEVELS)[1:])]
)
def test_no_chunk_prop_or_far_node_in_sight_is_culled(tmp_path, name):
    heights = hills(97, 257, relief=3) + 10 * np.cos(np.arange(257) * np.pi / 32)[:, None]
    heights[-1] = heights[0]
    source = source_of(heights, *LEVELS[name], placements=scattered(heights))
    settings = {"near_window": 160, "far_triangles": 8000, "tolerance": 0.2, "chunk_size": 16}
    zone = export(
        tmp_path,
        source,
        camera_reach=2,
        eye_height=2,
        view_cell=8 if name == "loop" else 16,
        **settings,
    )
    assert zone.wraps == (False, name == "loop")
    assert all(judge(zone, cameras_over(zone, 10, reach=2, height=1.99)).values())
    assert zone.pvs.summary()["near_window"] == [10, 10]


def test_few_boxes_cull_less_but_never_wrongly(tmp_path, monkeypatch):
    heights = ridge()
    source = source_of(heights, placements=scattered(heights, 200))
    many = export(tmp_path / "many", source)
    monkeypatch.setattr(parts, "_BOX_LIMITS", (6, 6))
    few = export(tmp_path / "few", source)
    assert 0 < judge(few, [(EYE, EYE)])["props"] < judge(many, [(EYE, EYE)])["props"]


def test_a_mesh_terrain_culls_from_each_floor(tmp_path):
    def place(u, v):
        return 128 * u, 64 * v, np.interp(128 * u, [40, 48, 56, 64], [0, 16, 16, 0])

    bridge = box((8, 24, 40), (32, 56, 41))
    zone = export(tmp_path, source_of(join([sheet(16, 4, place), bridge])), lod_count=1)
    pvs, behind = zone.pvs, [[100, 40]]
    assert not pvs.is_visible(EYE, behind)[0]
    assert pvs.is_visible([20, 40, 43], [[126, 40]])[0]
    assert judge(zone, [(EYE, EYE)])["chunks"]
    assert pvs.view_cell_at([20, 40, 43]) is not None
    assert pvs.view_cell_at([20, 40, 50]) is None
    assert pvs.view_cell_at([46, 40, 3]) is None, "inside the ridge"
    assert api.verify(tmp_path) == []


def test_only_the_walkable_area_is_baked(tmp_path):
    zone = export(tmp_path, source_of(ridge(), sight=Sight(walkable=disc(3) + EYE)))
    assert np.argwhere(zone.pvs.baked).tolist() == [[2, 1]]
    assert zone.pvs.summary()["baked_cells"] == 1
    assert not zone.pvs.is_visible(EYE, [[140, 40]])[0]
    assert zone.pvs.is_visible([20, 60, 2], [[140, 40]])[0]
    assert api.verify(tmp_path) == []

    away = api.Level((source_of(ridge(65, 33), sight=Sight(walkable=disc(3) - 50)),))
    assert "over no ground" in api.build(away, tmp_path, only=["pvs"]).notes[0]
    assert api.verify(tmp_path) == []


def test_the_player_picks_the_cell_while_the_camera_is_within_reach(tmp_path):
    pvs = export(tmp_path, source_of(ridge(129, 97) * 2), camera_reach=6).pvs
    assert pvs.view_cell_at([12, 40, 3], player=[17, 40, 0]).tolist() == [1, 2, 0]
    assert pvs.view_cell_at([10, 40, 3], player=[17, 40, 0]).tolist() == [0, 2, 0]
    assert pvs.view_cell_at([12, 40, 5], player=[17, 40, 0]) is None
    assert pvs.view_cell_at([-1, 40, 3], player=[2, 40, 0]) is None
    assert not pvs.is_visible([12, 40, 3], [[120, 40]], player=[17, 40, 0])[0]
    assert pvs.is_visible([45, 40, 27.9], [[120, 40]], player=[40, 40, 0])[0]


def test_a_pvs_is_kept_only_while_all_its_inputs_stand(tmp_path):
    def source(x=9, walkable=None, **more):
        placements = [prop(cube(), (x, 9, 0), **more)]
        return source_of(np.zeros((17, 17)), placements=placements, sight=Sight(walkable=walkable))

    changes = [
        (source(x=10), {}),
        (source(occludes=False), {}),
        (source(walkable=disc(5)), {}),
        (source(), {"camera_reach": 1}),
        (source(), {"eye_height": 5}),
        (source(), {"prop_occluders": False}),
        (source(), {"far_triangles": 1000}),
    ]
    export(tmp_path / "first", source())
    assert export(tmp_path / "first", source(), only=["chunks"]).pvs
    for number, (changed, settings) in enumerate(changes):
        folder = shutil.copytree(tmp_path / "first", tmp_path / str(number))
        assert export(folder, changed, only=["chunks"], **settings).pvs is None
