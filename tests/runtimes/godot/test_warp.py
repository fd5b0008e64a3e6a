"""The printed warp in the real Godot, on the GPU and on the CPU, against NumPy."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from support.exports import small_export
from support.godot import from_godot, picture, run_checks, to_godot, unpacked
from support.warp_cases import (
    BOXES,
    COUNT,
    DOME,
    LAP,
    RING,
    STACKS,
    check_bounds,
    check_unwarp,
    check_warp,
    images_of,
    inputs,
)

from curved_world_addon.arrays import unit
from curved_world_addon.runtimes.godot_warp import print_stack
from curved_world_addon.warp.kernels import Bend, Spherify
from curved_world_addon.warp.stack import WarpStack

#: What is built, what the game then does to it, and what it must then be.
PLAYED = {
    "changed": (
        [Bend(900, name="Road")],
        {"set": [["Road", "curvature", -1 / 250], ["bend_1", "centre", [0, 0, -30]]]}
        | {"properties": {"bend_1_heading": 0.5}},
        [Bend(-250, (0, 30, 0), heading=0.5)],
    ),
    "straightened": ([Bend(90)], {"set": [["bend_1", "curvature", 0]]}, [Bend(1e9)]),
    "off": ([Bend(90)], {"properties": {"enabled": False}}, []),
    "following": (
        [DOME, Spherify(900, (0, 0, 3))],
        {"follow": [40, 9, -70]},
        [DOME, Spherify(900, (40, 70, 3))],
    ),
    "domes-repeat": (
        [RING, *images_of(DOME, (0, -1))],
        {"wraps": True, "set": [["spherify_2", "radius", 90]]},
        [RING, *images_of(replace(DOME, radius=90), range(-2, 3))],
    ),
}
#: Each random stack is a shader of its own to compile, so three must do.
CASES = {
    name: case for name, case in STACKS.items() if not re.fullmatch(r"random-([3-9]|\d\d)", name)
}
CASES |= {name: (WarpStack(kernels), 400) for name, (*_, kernels) in PLAYED.items()}
#: What is printed, and what a later world.json says.
REFUSED = {
    "kind": ([Bend(9)], [Spherify(9).to_json()]),
    "count": ([Bend(9)], []),
    "start": ([Bend(9)], [Bend(9, start=2).to_json()]),
    "side": ([Bend(9, start=2)], [Bend(9, start=2, side="forward").to_json()]),
    "end": ([Bend(9, end=5)], [Bend(9).to_json()]),
    "zero": ([Bend(9)], [Bend(9).to_json() | {"radius": 0}]),
    "text": ([Bend(9)], [Bend(9).to_json() | {"heading": "north"}]),
}


def job(project, name, printed, kernels, reach=1, **more):
    folder = project / "printed" / name
    folder.mkdir(parents=True)
    for suffix, text in print_stack(WarpStack(printed)).items():
        (folder / f"zone_0.{suffix}").write_text(text)
    grid = {"cells": [LAP, LAP], "spacing": [1, 1], "origin": [-200, -200], "heading": 0}
    zone = {"name": name, "kernels": kernels, "grid": grid, "chunk_cells": 32, "height_step": 0.01}
    zone |= {"wraps": [False, "wraps" in more], "following": {} if "follow" in more else None}
    return {"zone": zone, "inputs": to_godot(inputs(reach)).astype("<f4").tobytes().hex(), **more}


@pytest.fixture(scope="module")
def results(godot, xvfb, tmp_path_factory):
    project = tmp_path_factory.mktemp("warp")
    small_export(project / "world", samples=9, bend=-40)
    jobs = {}
    for name, (stack, reach) in CASES.items():
        built, played, _ = PLAYED.get(name, (stack.kernels, {}, None))
        records = [kernel.to_json() for kernel in WarpStack(built).kernels]
        jobs[name] = job(project, name, built, records, reach, **played)
    refused = {name: job(project, name, *case) for name, case in REFUSED.items()}
    script = Path(__file__).with_name("warp.gd")
    return run_checks([*xvfb, godot], project, script, jobs=jobs, refused=refused, boxes=BOXES)


def on_gpu(results, name):
    halves = unpacked(results["jobs"][name]["gpu"], "<u2", 3, 3, 2, COUNT).transpose(0, 3, 1, 2)
    return from_godot(halves.copy().view("<f4")[..., 0])


def on_cpu(results, name, key):
    return from_godot(unpacked(results["jobs"][name][key], "<f4", -1, 3))


@pytest.mark.parametrize("name", CASES)
def test_shaders_and_scripts_warp_as_numpy_does(results, name):
    cpu = [on_cpu(results, name, key) for key in ("warp", "normal", "tangent")]
    for found in (on_gpu(results, name), cpu):
        check_warp(*CASES[name], *found)
    stack, reach = CASES[name]
    np.testing.assert_allclose(on_cpu(results, name, "up"), stack.up(inputs(reach)[0]), atol=1e-4)


@pytest.mark.parametrize("name", CASES)
def test_frames_are_rigid_and_upright(results, name):
    x, y, z, origin = on_cpu(results, name, "frame").reshape(-1, 4, 3).swapaxes(0, 1)
    np.testing.assert_array_equal(origin, on_cpu(results, name, "warp"))
    np.testing.assert_array_equal(y, on_cpu(results, name, "up"))
    np.testing.assert_allclose(np.cross(y, z), x, atol=1e-5)
    stack, reach = CASES[name]
    assert (np.sum(-z * unit(stack.jacobian(inputs(reach)[0])[..., 1]), axis=1) > 0.5).all()


@pytest.mark.parametrize("name", CASES)
def test_unwarp_finds_the_point_again_from_forty_metres_off(results, name):
    check_unwarp(*CASES[name], on_cpu(results, name, "unwarp"))


@pytest.mark.parametrize("name", CASES)
def test_bounds_hold_dense_samples_and_are_not_huge(results, name):
    low, high = np.sort(on_cpu(results, name, "bounds").reshape(-1, 2, 3), axis=1).swapaxes(0, 1)
    check_bounds(*CASES[name], low, high)


def test_only_an_untouched_fixed_warp_is_baked(results):
    assert {name for name, found in results["jobs"].items() if not found["baked"]} == set(PLAYED)


def test_changes_are_told_once_and_can_be_undone(results):
    assert results["parameters"] == {
        "told": [0, 1, 1],
        "baked": [False, True],
        "bad": [False] * 6,
        "tweened": -55,
        "animated": [-80, 7],
    }


@pytest.mark.parametrize("name", REFUSED)
def test_other_kernels_than_were_printed_are_refused(results, name):
    cure = "damaged" if name in ("zero", "text") else "Install the runtime into this project again"
    assert cure in results["refused"][name]


@pytest.mark.parametrize("kind", ["mesh", "multimesh", "particles", "billboard"])
def test_a_games_own_shader_bends_where_flat_bounds_are_off_screen(results, kind):
    frames = results["own"][kind]
    assert not (picture(frames["unhelped"])[..., 0] > 128).any()
    rows, columns = np.nonzero(picture(frames["bent"])[..., 0] > 128)
    np.testing.assert_allclose([columns.mean() + 0.5, rows.mean() + 0.5], [160, 120], atol=1)


def test_a_bent_mesh_casts_its_shadow_where_it_is_drawn(results):
    lit, shaded = (picture(frame)[120, 160, 1] for frame in results["shadow"])
    assert shaded < lit / 2


def test_a_chasing_camera_a_warpable_and_a_bent_mesh_never_lag_each_other(results):
    for frame in map(picture, results["chase"]):
        for channel in (0, 1):
            rows, _ = np.nonzero(frame[..., channel] > 200)
            assert rows.mean() + 0.5 == pytest.approx(120, abs=0.5)
