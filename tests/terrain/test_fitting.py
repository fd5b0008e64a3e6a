import re

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support.meshes import meshed, worst_error
from support.terrains import hills

from curved_world_addon.errors import InputError
from curved_world_addon.level import ZoneSource
from curved_world_addon.terrain.fitting import fit_zone
from curved_world_addon.terrain.heightfield import Heightfield
from curved_world_addon.warp.kernels import Bend, Spherify, Torus
from curved_world_addon.warp.stack import WarpStack


def fit(heights, *kernels, spacing=1.0):
    terrain = Heightfield.from_samples(heights, (spacing, spacing))
    return fit_zone(ZoneSource("test", WarpStack(kernels), terrain))


def with_one_sample(height):
    heights = np.zeros((300, 400))
    heights[211, 57] = height
    return heights


@pytest.mark.parametrize(
    ("make", "height"),
    [
        (Bend, -130),
        (Spherify, -130),
        (lambda r, c: Bend(-r, c), 130),
        (lambda r, c: Torus(900, r, c), -130),
    ],
)
def test_a_fold_at_one_sample_is_refused_with_its_place_and_a_radius_that_works(make, height):
    heights, centre = with_one_sample(height), (200, 150, 0)
    with pytest.raises(InputError, match=rf"folds .* at \(57, 211, {height}\)") as refusal:
        fit(heights, make(100, centre))
    radius = abs(float(re.findall(r"radius of (-?[\d.]+) m", str(refusal.value))[-1]))
    assert 130 < radius <= 150
    fit(heights, make(radius, centre))


@pytest.mark.parametrize(
    "kernels",
    [
        [Spherify(50, (20, 20, 200))],
        [Bend(100, (200, 0, 0), roll=np.pi / 2)],
        [Torus(40, 60, (200, 0, 0))],
        [Bend(1, (0, 100.2, 5), start=3, end=3.5, side="forward")],
    ],
)
def test_other_folds_are_refused(kernels):
    with pytest.raises(InputError, match="folds the level"):
        fit(np.zeros((300, 400)), *kernels)


def test_a_square_map_over_a_whole_planet_is_trimmed_at_the_far_pole():
    kernel = Spherify(64 / np.pi, (64, 64, 0))
    zone, notes = fit(hills(129, relief=5), kernel)
    y, x = np.abs(np.mgrid[:128, :128] + 0.5 - 64) + 0.5
    assert_array_equal(zone.terrain.holes, np.hypot(x, y) > 64)
    assert notes == [
        f"Trimmed {zone.terrain.holes.sum():,} cells ({zone.terrain.holes.mean():.1%} of the "
        "ground) past the planet's far pole."
    ]
    zone, chunks = meshed(hills(129, relief=5), [kernel], chunk_size=64)
    assert all(worst_error(zone, lod) <= lod.tolerance for c in chunks for lod in c.lods)


def test_a_runners_track_builds_and_is_reported_to_pass_through_itself():
    heights, bend = hills(17, 2001, relief=3), Bend(100, (8, 1000, 0))
    [note] = fit(heights, bend)[1]
    assert "passes through itself" in note
    zone, chunks = meshed(heights, [bend])
    assert all(worst_error(zone, chunk.lods[0], 1) <= 0.1 for chunk in chunks)


@pytest.mark.parametrize("kernel", [Bend(40, (8, 0, 0)), Spherify(90, (8, 100, 0)), Torus(50, 9)])
def test_a_level_that_does_not_meet_itself_gets_no_note(kernel):
    assert fit(hills(17, 201, relief=3), kernel)[1] == []


@pytest.mark.parametrize(("heading", "wraps"), [(0, (False, True)), (np.pi / 2, (True, False))])
def test_a_level_as_long_as_the_circumference_closes(heading, wraps):
    bend = Bend(float(np.float32(-1000 / np.pi)), heading=float(np.float32(heading)))
    zone, notes = fit(np.zeros((21, 21)), bend, spacing=100)
    assert zone.terrain.wraps == wraps
    assert len(notes) == 1
    assert "closes" in notes[0]


def test_a_near_miss_names_the_radius_that_closes():
    zone, notes = fit(np.zeros((1001, 3)), Bend(159.2))
    assert zone.terrain.wraps == (False, False)
    radius = float(re.search(r"radius of ([\d.]+) m", notes[0])[1])
    assert fit(np.zeros((1001, 3)), Bend(radius))[0].terrain.wraps == (False, True)


def test_a_dome_reaches_across_the_seam():
    ring = Bend(200 / np.pi, (0, 200, 0))
    zone, _ = fit(np.zeros((401, 61)), ring, Spherify(40, (30, 5, 0), range=25))
    assert zone.terrain.wraps == (False, True)
    unwrapped = WarpStack([ring, Spherify(40, (30, 5, 0), range=25)])
    assert_allclose(zone.stack.warp([(33, 394, 1)]), unwrapped.warp([(33, -6, 1)]), atol=1e-9)


@pytest.mark.parametrize("samples", [2, 9])
def test_a_coarse_map_keeps_its_ground_nearly_up_to_the_far_pole(samples):
    generator = np.random.default_rng(samples)
    heights = generator.uniform(0, 5, (samples, samples))
    flipped = generator.random((samples - 1, samples - 1)) < 0.5
    source = Heightfield.from_samples(heights, (240 / (samples - 1),) * 2, flipped=flipped)
    stack = WarpStack([Spherify(120 / np.pi, (120, 120, 0))])
    zone, [note] = fit_zone(ZoneSource("test", stack, source))
    assert "Cells were cut to 1.875 m" in note
    xy = generator.uniform(0, 240, (5000, 2))
    distance, kept = np.linalg.norm(xy - 120, axis=1), zone.terrain.height_at(xy)
    assert_allclose(kept[distance < 117], source.height_at(xy[distance < 117]), atol=1e-9)
    assert np.isnan(kept[distance > 120]).all()
