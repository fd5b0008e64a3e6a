"""Questions to a PVS."""

import json

import numpy as np
import pytest
from support.visible import export, source_of

from curved_world_addon.errors import InputError
from curved_world_addon.terrain.heightfield import Heightfield
from curved_world_addon.visibility.windows import PartWindows, ViewCells

BEHIND = [[140, 80]]


@pytest.fixture(scope="module")
def zone(tmp_path_factory):
    """Ground at 0.303 m, which is stored as 0.3, with a wall from x = 70 to 90 and one hole."""
    heights, holes = np.full((161, 161), 0.303), np.zeros((160, 160), bool)
    heights[:, 70:91], holes[20, 20] = 30, True
    terrain = Heightfield.from_samples(heights, holes=holes)
    return export(tmp_path_factory.mktemp("pvs"), source_of(terrain))


@pytest.fixture(scope="module")
def pvs(zone):
    return zone.pvs


def test_it_never_reads_the_whole_heightfield(zone):
    assert not zone.pvs.is_visible([20, 80, 2], BEHIND)[0]
    assert "terrain" not in vars(zone)


@pytest.mark.parametrize("xy", [(20, 80), (32, 80), (16, 96), (0, 80)])
@pytest.mark.parametrize("z", [0.3, 0.303, 2, 4.3, 4.303])
def test_eyes_on_the_limits_of_a_cell_belong_to_it(pvs, xy, z):
    assert pvs.is_visible([*xy, z], [[50, 80], *BEHIND]).tolist() == [True, False]


@pytest.mark.parametrize(
    "eye",
    [(20, 80, 4.4), (20, 80, 0), (-0.1, 80, 2), (20, 161, 2), (20.5, 20.5, 1), (np.nan, 0, 0)],
)
def test_an_eye_in_no_cell_sees_everything(pvs, eye):
    assert pvs.view_cell_at(eye) is None
    assert pvs.is_visible(eye, BEHIND).all()


def test_points_on_edges_and_off_the_map(pvs):
    points = [[160, 80, 0], [128, 64, 99], [160.1, 80, 0], [np.nan, 80, 0], [np.inf, 80, 0]]
    assert pvs.is_visible([20, 80, 2], points).tolist() == [False, False, True, True, True]
    assert not pvs.is_visible([160, 80, 2], [[0, 80]])[0]
    assert pvs.is_visible([20, 80, 2], []).shape == (0,)


@pytest.mark.parametrize(("eye", "points"), [([1, 2], BEHIND), ([1, 2, 3], [[1, 2, 3, 4]])])
def test_wrong_shapes_are_refused(pvs, eye, points):
    with pytest.raises(InputError, match="shape"):
        pvs.is_visible(eye, points)


def test_summary(pvs):
    summary = json.loads(json.dumps(pvs.summary()))
    assert summary["view_cells"] == [10, 10]
    assert summary["view_cell_size"] == [16, 16]
    assert summary["eye_height"] == 4


def test_a_view_cell_off_the_map_is_refused(pvs):
    with pytest.raises(InputError, match="no view cell"):
        pvs.hidden_chunks([10, 0])


def test_the_bits_of_parts_grow_only_by_a_window_as_the_world_doubles():
    def size(cells):
        view = ViewCells((cells, cells), (False, False), 16, 4, 0)
        return PartWindows(view, 128, True, (16, 16)).record_bytes

    assert size(32768) - size(16384) <= 10 * 10 / 8 + 1
