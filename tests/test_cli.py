import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from support.exports import contents
from support.terrains import hills, shared_file

from curved_world_addon import api
from curved_world_addon.cli import main


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Runs a command in a folder that holds the heightmap "a b.R16"."""
    monkeypatch.chdir(tmp_path)
    np.rint((hills(65) + 30) * 655.35)[::-1].astype("<u2").tofile("a b.R16")

    def call(*arguments):
        status = main([str(argument) for argument in arguments])
        return status, *capsys.readouterr()

    return call


BUILD_ALL = "build", "a b.R16", "--out", "out"
BUILD = *BUILD_ALL, "--only", "chunks,pvs"


def test_build_inspect_and_verify(run):
    status, out, err = run(*BUILD_ALL, "--bend", "-8e1", "--spacing", "2", "--chunk-size", "32")
    assert (status, err) == (0, "")
    assert "0 to 100 m" in out
    assert "Built 4 chunks" in out

    [zone] = api.open_world("out").zones
    assert zone.stack == api.WarpStack([api.Bend(-80, (64, 64, round(hills(65).mean() + 30)))])
    assert_allclose(zone.height_at([(6, 10)]), hills(65)[5, 3] + 30, atol=0.006)
    assert [lod.tolerance for lod in zone.chunks[0].lods] == [0.1, 0.2, 0.4, 0.8, 1.6]
    assert zone.pvs.is_visible((9, 9, 500), [(3, 3, 0), (99, 99, 0)]).tolist() == [True, True]

    assert run("verify", "out") == (0, "out is sound.\n", "")
    assert "bend of -80 m" in run("inspect", "out")[1]
    [summary] = json.loads(run("inspect", "out", "--json")[1])["zones"]
    assert (summary["samples"], summary["size"], summary["chunks"]) == ([65, 65], [128, 128], 4)


def test_flags_beat_set_which_beats_the_file(run):
    Path("a.toml").write_text(
        "torus = [900, 300]\r\n[mine]\r\ntolerance = 9\r\nLOD-count = 7 # many\r\nchunk_size = 16",
        encoding="utf-8-sig",
    )
    settings = "--set", "tolerance=5", "--set", "lod_count = 2", "--set", "height_range=-5, 5"
    assert run(*BUILD, "--config", "a.toml", *settings, "--tolerance", "0.5")[0] == 0
    same = {"tolerance": 0.5, "lod_count": 2, "chunk_size": 16, "height_range": (-5, 5)}
    api.build("a b.R16", "same", only=["pvs"], torus=(900, 300), **same)
    assert contents(Path("out")) == contents(Path("same"))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("--bend", "0"), "radius of 0.0 m"),
        (("--spherify", "big"), "radius must be a finite number"),
        (("--bend", "3"), "folds the level"),
        (("--set", "torus=5"), "two radii"),
        (("--set", "tolerence=1"), 'The nearest is "tolerance"'),
        (("--set", "tolerance"), "KEY=VALUE"),
        (("--tolerance", "0,1"), "tolerance must be a number"),
        (("--tolerance", "nan"), "tolerance must be a number"),
        (("--chunk-size", "100"), "one of 4, 8, 16"),
        (("--height-range", "5", "1"), "lower height first"),
        (("--only", "chunk"), 'no stage "chunk"'),
        (("--config", "none.toml"), "none.toml cannot be read"),
        (("--config", "a b.R16"), "UTF-8"),
    ],
)
def test_bad_input_gets_one_line_and_status_2(run, arguments, cause):
    status, _, err = run(*BUILD, *arguments)
    assert status == 2
    assert err.count("\n") == 1
    assert cause in err
    assert not Path("out").exists()


@pytest.mark.parametrize(
    "arguments",
    [(), ("build",), ("build", "--out", "o"), ("build", "no.png", "--out", "o"), ("verify", ".")],
)
def test_bad_arguments_give_status_2(run, arguments):
    status, _, err = run(*arguments)
    assert status == 2
    assert "error" in err.lower()


@pytest.mark.parametrize(
    "name", ["terrain/chunks/x0_y0.chunk", "terrain/visibility.pvs", "world.json"]
)
def test_a_truncated_file_gets_one_line_and_status_1(run, name):
    run(*BUILD)
    path = Path("out", name)
    path.write_bytes(path.read_bytes()[:-9])
    for command in ("verify", "inspect"):
        status, _, err = run(command, "out")
        assert (status, err.count("\n")) == (1, 1)
        assert f"{path} is damaged" in err


def test_json_progress(run):
    events = [json.loads(line) for line in run(*BUILD, "--progress", "json")[1].splitlines()]
    assert {event["event"] for event in events} == {"progress", "note", "done"}
    assert json.loads(run(*BUILD, "--progress", "json", "--bend", "0")[1])["event"] == "error"


def test_the_api_and_a_raw_build_need_no_blender(run):
    script = (
        "import sys; sys.modules['bpy'] = None; sys.path.insert(0, sys.argv[1]);"
        "from curved_world_addon import api; api.build('a b.R16', 'out'); print(api.verify('out'))"
    )
    root = Path(__file__).parents[1]
    assert subprocess.check_output([sys.executable, "-c", script, root], text=True) == "[]\n"


@pytest.mark.once
def test_a_real_city_under_a_bend(run):
    city = shared_file("heightmaps/city_grey16.png")
    options = "--height-range", 0, 150, "--bend", 600, "--only", "chunks,pvs", "--view-cell", 64
    assert run("build", city, *options, "--out", "city")[0] == 0
    assert run("verify", "city")[0] == 0
