"""Printed shader code, run by the real Godot, against NumPy."""

import re

import numpy as np
import pytest
from support.godot import from_godot, run_probe, to_godot, unpacked
from support.stacks import named_stacks, random_stack

from curved_world_addon.arrays import unit
from curved_world_addon.warp.expression import OPERATIONS
from curved_world_addon.warp.kernels import Bend, Spherify, Torus
from curved_world_addon.warp.printing import GODOT_SHADER, print_stack
from curved_world_addon.warp.stack import WarpStack

COUNT = 1024
#: Each stack, and how far from the origin it is tried.
CASES = {
    **{name: (stack, 150) for name, stack in named_stacks((7.3, -11.1, 4.2), 300).items()},
    **{f"random-{seed}": (random_stack(np.random.default_rng(seed)), 100) for seed in range(12)},
    **{
        f"{kernel.label}-100km-{reach}m": (WarpStack([kernel]), reach)
        for kernel in (Bend(1e5), Spherify(-1e5), Torus(1e5, 3e4))
        for reach in (10, 1500, 20_000)
    },
    "eased-100km": (WarpStack([Bend(1e5, start=123.456, ease=777.7, heading=0.7)]), 1500),
    "turned-100km": (WarpStack([Bend(1e5, (1024, 1024, 50), heading=np.pi / 2)]), 20_000),
    "turned-pair": (WarpStack([Bend(2e4, heading=2.3, roll=3), Torus(-9e4, 3e4, roll=0.7)]), 2000),
    "laps": (WarpStack([Bend(50.0)]), 1000),
    "ring": (WarpStack([Bend(-5000 / np.pi, (0, 0, 20))]), 5000),
    "shifted": (WarpStack([Spherify(80, (0, -1200, 0), range=60, shift=(0, 1234.5678, 0))]), 99),
}


def inputs(reach):
    rng = np.random.default_rng(0)
    points = rng.uniform(-1, 1, (COUNT, 3)) * (reach, reach, 20)
    points[0] = 0
    return np.float32([points, unit(rng.normal(size=(COUNT, 3)))])


@pytest.fixture(scope="module")
def evaluated(godot, xvfb, tmp_path_factory):
    """For each case, Godot's warped points and normals."""

    def job(stack, reach, **uniforms):
        data = to_godot(inputs(reach)).astype("<f4").tobytes().hex()
        code = print_stack(stack, GODOT_SHADER)
        return {"job": "evaluate", "code": code, "inputs": data, "uniforms": uniforms}

    def floats(pixels):
        halves = unpacked(pixels, "<u2", 2, 3, 2, COUNT).transpose(0, 3, 1, 2).copy()
        return from_godot(halves.view("<f4")[..., 0])

    jobs = {name: job(*case) for name, case in CASES.items()}
    changed = {"bend_1_radius": -250.0, "bend_1_centre_y": 30.0, "bend_1_heading": 0.5}
    jobs["changed"] = job(WarpStack([Bend(900)]), 150, **changed)
    results = run_probe([*xvfb, godot], tmp_path_factory.mktemp("godot"), jobs)
    return {name: floats(pixels) for name, pixels in results.items()}


def assert_same_warp(stack, reach, warped, normals):
    logic, logic_normals = inputs(reach)
    expected = stack.warp(logic)
    largest = np.abs(np.hstack([logic, expected])).max(axis=1)
    allowed = np.maximum(1e-3, 4 * np.spacing(largest.astype(np.float32)))
    assert (np.linalg.norm(warped - expected, axis=1) / allowed).max() <= 1
    np.testing.assert_allclose(normals, stack.normals(logic, logic_normals), atol=1e-4)


@pytest.mark.parametrize("name", CASES)
def test_godot_puts_points_where_numpy_does(evaluated, name):
    assert_same_warp(*CASES[name], *evaluated[name])


def test_a_game_can_change_the_parameters(evaluated):
    assert_same_warp(WarpStack([Bend(-250, (0, 30, 0), heading=0.5)]), 150, *evaluated["changed"])


def test_the_dialect_spells_every_operation():
    assert GODOT_SHADER.operations.keys() == OPERATIONS.keys()


def test_parameters_have_their_baked_values_and_no_authors_text():
    stack = WarpStack([Bend(600, name="*/ oops"), Bend(-1e-3, end=1e20)])
    code = print_stack(stack, GODOT_SHADER)
    uniforms = dict(re.findall(r"uniform float (\w+) = (.+);", code))
    assert (uniforms["bend_1_radius"], uniforms["bend_1_end"]) == ("-0.001", "1.0e+20")
    assert uniforms["bend_2_radius"] == "600.0"
    assert "bend_2_start" not in uniforms
    assert "oops" not in code
