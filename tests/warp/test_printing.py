"""The printers, with Python itself as the language. Godot's output is run in tests/runtimes."""

import math
from dataclasses import replace

import numpy as np
import pytest
from support.stacks import random_kernel

from curved_world_addon.runtimes.godot_warp import GDSCRIPT, SHADER, print_stack
from curved_world_addon.warp.expression import OPERATIONS
from curved_world_addon.warp.kernels import Bend, Spherify
from curved_world_addon.warp.printing import Constants, print_body, print_function
from curved_world_addon.warp.printing_traces import KernelTrace
from curved_world_addon.warp.stack import WarpStack

PYTHON = replace(GDSCRIPT, axes=("+x", "+z", "+y"), local="{name} = {value}\n")
MEANINGS = {**vars(math), "minf": min, "maxf": max, "floorf": math.floor}


def run_printed(vector, kernel, point):
    constants = Constants()
    code = print_function("{body}result = {0}", [vector], PYTHON, constants)
    setup, values = print_body(constants.values, PYTHON)
    assert "values" not in code
    p = np.rec.fromrecords([tuple(point[[0, 2, 1]])], names="x,y,z")[0]
    names = {**MEANINGS, "values": kernel.parameters(), "p": p}
    exec(setup + "".join(f"c{n} = {value}\n" for n, value in enumerate(values)) + code, names)
    return np.array(names["result"])[[0, 2, 1]]


@pytest.mark.parametrize("seed", range(20))
def test_printed_code_moves_a_point_as_numpy_does_in_any_axes(seed):
    rng = np.random.default_rng(seed)
    kernel, point = random_kernel(rng), rng.uniform(-100, 100, 3)
    moved = KernelTrace(kernel).displacement_in_zone(PYTHON.argument("p"))
    expected = WarpStack([kernel]).warp(point)
    np.testing.assert_allclose(point + run_printed(moved, kernel, point), expected, atol=1e-9)


@pytest.mark.parametrize("language", [SHADER, GDSCRIPT])
def test_each_language_spells_every_operation(language):
    assert language.operations.keys() >= OPERATIONS.keys()


def test_the_text_depends_on_structure_alone():
    first = [Bend(600, name="*/ oops"), Spherify(50, range=20)]
    second = [Bend(-7, (1, 2, 3), heading=1, roll=2), Spherify(9, range=3, shift=(0, 80, 0))]
    assert print_stack(WarpStack(first)) == print_stack(WarpStack(second))
    assert print_stack(WarpStack([Bend(600)])) != print_stack(WarpStack([Bend(600, start=1)]))
