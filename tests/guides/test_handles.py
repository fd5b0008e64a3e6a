import math
from dataclasses import replace

import numpy as np
import pytest

from curved_world_addon.api import Bend, Spherify, Torus, WarpStack
from curved_world_addon.guides.handles import Drag, handle_names, handle_of

#: Two axes of a screen that looks down on the level from the south-east.
OBLIQUE = np.array([[0.8, 0.6, 0], [-0.36, 0.48, 0.8]])


def dragger(handle, axes=OBLIQUE):
    pixel = handle.reach / 170
    return Drag(handle, lambda point: axes @ point / pixel, pixel), pixel


def test_a_dome_s_handles_ride_on_the_ring_that_carries_it():
    dome = Spherify(50, (0, 100 * math.pi / 2, 0), range=20, name="Dome")
    shown = WarpStack([dome, Bend(100, name="Ring")])
    rise = 50 * (1 - math.cos(20 / 50))
    assert handle_of(dome, shown, "centre", 9).position() == pytest.approx((0, 100 + rise, -100))
    assert handle_of(dome, shown, "range", 9).position() == pytest.approx((20, 100, -100))
    assert handle_of(dome, WarpStack(), "centre", 9).position() == pytest.approx(dome.centre)


def test_a_bend_s_end_is_on_its_arc():
    bend = Bend(40, start=10, end=10 + 20 * math.pi, side="backward")
    [line] = handle_of(bend, WarpStack([bend]), "end", 8).guide()
    assert np.allclose(line[:, 1:], (-50, -40))


@pytest.mark.parametrize("size", [0.05, 1, 3000])
def test_each_handle_finds_the_value_that_puts_it_under_the_cursor(size):
    centre = (3 * size, -2 * size, size)
    ring = Bend(-90 * size, heading=0.2, name="Ring")
    for kernel, others in (
        (Bend(30 * size, centre, heading=0.3, start=4 * size, ease=size, end=20 * size), [ring]),
        (Spherify(-30 * size, centre, range=15 * size), [ring]),
        (Spherify(30 * size, centre), []),
        (Torus(40 * size, -15 * size, centre, heading=1), []),
    ):
        for name in handle_names(kernel):
            handle = handle_of(kernel, WarpStack([kernel, *others]), name, 10 * size)
            value = np.multiply(getattr(kernel, name), (1.4, 1.4, 1) if name == "centre" else 1.3)
            target = handle.position(replace(kernel, **{name: value}))
            drag, pixel = dragger(handle)
            found = drag.to(OBLIQUE @ (target - handle.position()) / pixel)
            assert getattr(found, name) == pytest.approx(value, rel=0.01), (kernel, name)


@pytest.mark.parametrize("radius", [0.5, 200, 1e5, 1e9])
def test_a_radius_stays_in_reach_and_is_pulled_through_flat(radius):
    bend = Bend(radius)
    handle = handle_of(bend, WarpStack([bend]), "radius", min(4 * radius, 20))
    assert np.linalg.norm(handle.position()) <= handle.reach + 1e-9
    drag, _ = dragger(handle, np.array([[0, 1.0, 0], [0, 0, 1]]))
    assert drag.to(np.zeros(2)) == bend
    assert [drag.to(np.array([0, up])).radius > 0 for up in (-20, 90)] == [True, False]


def test_no_drag_leaves_a_kernel_that_cannot_be_used():
    rng = np.random.default_rng(0)
    for kernel in (Bend(30, start=4, end=9), Spherify(30, range=10)):
        for name in handle_names(kernel):
            for axes in (OBLIQUE, np.eye(3)[:2], np.eye(3)[::2]):  # some look along the motion
                drag, _ = dragger(handle_of(kernel, WarpStack([kernel]), name, 10), axes)
                pulled = drag.to(rng.normal(0, 2000, 2))
                assert np.abs(pulled.centre).max() < 100
                assert abs(pulled.radius) > 1
