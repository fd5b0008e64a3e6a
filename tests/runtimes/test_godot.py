"""Exports as the real Godot reads and draws them. Pictures are left in the tests' folders."""

import json
import shutil
import struct
import subprocess
from itertools import product

import numpy as np
import pytest
from support.godot import from_godot, run_probe, to_godot, unpacked
from support.heightmaps import letter_f, write_png
from support.stacks import named_stacks
from support.terrains import hills

from curved_world_addon import api
from curved_world_addon.runtimes import install_godot

SIDE, MIDDLE = 128, (64.0, 64.0, 0.0)
STACKS = named_stacks(MIDDLE, 170)
CRACK_STACKS = ["flat", "bend-concave", "planet", "planet-concave", "sideways", "torus"]
PIXELS = 256


def rough_ground(columns=SIDE + 1, rows=None):
    return hills(columns, rows, relief=9, wavelength=30)


def level(stack, heights=None, name="Ground", **placement):
    terrain = api.Heightfield.from_samples(
        rough_ground() if heights is None else heights, **placement
    )
    return api.Level((api.ZoneSource(name, stack, terrain),))


class Stage:
    """One Godot project that holds any number of exports."""

    def __init__(self, command, project):
        self._command, self.project = command, project

    def add(self, name, source, **settings):
        """Builds an export, and gives its zone and how a job refers to it."""
        folder = self.project / name
        api.build(source, folder / "world", only=["chunks"], **{"chunk_size": 16, **settings})
        install_godot(self.project, folder / "world")
        shutil.copytree(self.project / "addons" / "curved_world", folder / "addon")
        zone = api.open_world(folder / "world").zones[0]
        return zone, {"printed": f"res://{name}/addon/printed"}

    def run(self, jobs):
        return run_probe(self._command, self.project, jobs)

    def draw(self, jobs):
        """For each job, which pixels show ground, with the top row first."""
        common = {"job": "draw", "size": PIXELS}
        jobs = {n: common | {"save": f"res://{n}.png"} | job for n, job in jobs.items()}
        pictures = {n: unpacked(p, np.uint8, PIXELS, PIXELS, 3) for n, p in self.run(jobs).items()}
        return {n: (picture != (255, 0, 255)).any(axis=2) for n, picture in pictures.items()}


@pytest.fixture
def stage(godot, xvfb, tmp_path):
    return Stage([*xvfb, godot], tmp_path)


def camera(eye, target, up=(0, 0, 1), **lens):
    return {"eye": to_godot(eye), "target": to_godot(target), "up": to_godot(up), **lens}


def test_meshes_equal_the_python_readers(stage):
    holed = rough_ground(45, 38)
    holed[9:12, 20:23] = np.nan
    placed = {"spacing": (2.0, 3.0), "origin": (-500.25, 80.5), "heading": 0.6}
    noise = np.random.default_rng(0).uniform(0, 900, (260, 260))
    worlds = {
        "placed": stage.add("placed", level(STACKS["flat"], holed, "山/a:b", **placed)),
        "divided": stage.add("divided", level(STACKS["planet"], holed[:3, :4], spacing=(30, 30))),
        "large": stage.add("large", level(STACKS["flat"], noise), chunk_size=512, lod_count=1),
    }
    jobs = {
        name: {"job": "decode", "lod_count": len(zone.layout.tolerances), **job}
        for name, (zone, job) in worlds.items()
    }
    for name, meshes in stage.run(jobs).items():
        lods = [lod for chunk in worlds[name][0].chunks for lod in chunk.lods]
        for lod, (positions, normals, uvs, indices) in zip(lods, meshes, strict=True):
            np.testing.assert_allclose(
                from_godot(unpacked(positions, "<f4", -1, 3)), lod.positions, rtol=1e-7, atol=1e-9
            )
            np.testing.assert_allclose(
                from_godot(unpacked(normals, "<f4", -1, 3)), lod.normals, atol=1e-6
            )
            top_left_uvs = lod.places * (1, -1) + (0, 1)
            np.testing.assert_allclose(unpacked(uvs, "<f4", -1, 2), top_left_uvs, atol=1e-6)
            clockwise = np.vstack([lod.triangles, lod.skirt_triangles])[:, [0, 2, 1]]
            np.testing.assert_array_equal(unpacked(indices, "<i4", -1, 3), clockwise)
    assert len(worlds["large"][0].chunks[0].lods[0].positions) > 65_535
    assert (worlds["divided"][0].chunks[0].lods[0].cells % 1).any()


def test_the_letter_f_is_neither_mirrored_nor_turned(stage):
    letter = letter_f(65, 65)
    path = write_png(stage.project / "f.png", letter.astype(np.uint8) * 255)
    zone, job = stage.add("f", path, height_range=(0, 10))
    # From above, with Godot's forward (-Z) up the screen, and too short a sight for the floor.
    above = {"eye": [32, 20, -32], "target": [32, 0, -32], "up": [0, 0, -1], "width": 64, "far": 15}
    seen = stage.draw({"f": job | above | {"lods": [0] * len(zone.chunks)}})["f"]
    nearest = np.rint((np.arange(PIXELS) + 0.5) * 64 / PIXELS).astype(int)
    assert (seen != letter[np.ix_(nearest, nearest)]).mean() < 0.005


def test_faces_point_outward_and_bounds_follow_the_warp(stage):
    # The far end hangs straight down, a long way from the flat level.
    stack = api.WarpStack([api.Bend(2 * SIDE / np.pi)])
    zone, job = stage.add("arc", level(stack, rough_ground() / 9))
    job["lods"] = [0] * len(zone.chunks)
    logic = (64, 112, 0)
    ground, up = stack.warp(logic), stack.up(logic)
    outside = job | camera(ground + up * 25, ground)
    inside = job | camera(ground - up * 25, ground)
    seen = stage.draw({"out": outside, "in": inside, "flat": outside | {"flat_bounds": True}})
    assert seen["out"].all()
    assert seen["in"].mean() < 0.05  # only skirts
    assert not seen["flat"].any()


def test_no_background_shows_between_chunks_at_mixed_lods(stage):
    jobs, bare = {}, {}
    for name in CRACK_STACKS:
        stack = STACKS[name]
        zone, job = stage.add(name, level(stack))
        rng = np.random.default_rng(0)
        mixes = {
            "chessboard": [sum(chunk.index) % 2 * 4 for chunk in zone.chunks],
            "random": rng.integers(5, size=len(zone.chunks)).tolist(),
        }
        for side, (east, north) in enumerate(product((-1, 1), repeat=2)):
            mix = list(mixes)[east != north]
            eye = stack.warp(np.add(MIDDLE, (east * 27, north * 22, 58)))
            view = job | camera(eye, stack.warp(MIDDLE), fov=24) | {"lods": mixes[mix]}
            jobs[f"{name}-{side}"] = view
        surfaces = [
            len(c.lods[n].triangles) for c, n in zip(zone.chunks, view["lods"], strict=True)
        ]
        bare[f"{name}-without-skirts"] = view | {"triangles": surfaces}
    gaps = {name: int((~seen).sum()) for name, seen in stage.draw(jobs | bare).items()}
    assert {name: gaps[name] for name in jobs} == dict.fromkeys(jobs, 0)
    assert min(gaps[name] for name in bare) > 20


def test_lods_are_chosen_by_the_stated_distances(stage):
    zone, job = stage.add("planet", level(STACKS["planet"]), lod_distance=11.0)
    eye = np.array([20.3, 10.7, -15.1])
    chosen = stage.run({"lods": job | camera(eye, MIDDLE) | {"job": "choose_lods"}})["lods"]["lods"]
    distances = [np.linalg.norm(eye - eye.clip(*chunk.warped_bounds)) for chunk in zone.chunks]
    assert chosen == [sum(d >= start for start in zone.layout.distances[1:]) for d in distances]
    assert set(chosen) == {0, 1, 2, 3, 4}


def edit_manifest(change):
    def edit(data):
        manifest = json.loads(data)
        change(manifest)
        return json.dumps(manifest).encode()

    return edit


def edit_chunk_record(**values):
    return edit_manifest(lambda manifest: manifest["zones"][0]["chunks"][0].update(values))


def flip_mesh(data):
    entry = data.index(b"MESH")
    return flip(struct.unpack_from("<Q", data, entry + 8)[0] + 30)(data)


def flip(at):
    return lambda data: data[:at] + bytes([data[at] ^ 1]) + data[at:][1:]


DAMAGE = {
    "short": ("*.chunk", lambda data: data[:-9], "should have"),
    "empty": ("*.chunk", lambda data: b"", "does not start as a chunk"),
    "table": ("*.chunk", flip(30), "table fails its checksum"),
    "mesh": ("*.chunk", flip_mesh, "LOD 0 is missing or fails its checksum"),
    "newer": ("*.chunk", lambda data: data[:4] + struct.pack("<I", 2) + data[8:], "version 2"),
    "short-json": ("world.json", lambda data: data[:-99], "not the JSON"),
    "newer-json": ("world.json", edit_manifest(lambda m: m.update(version=7)), "version 7"),
    "no-grid": ("world.json", edit_manifest(lambda m: m["zones"][0].pop("grid")), "is missing"),
    "flat": ("world.json", edit_manifest(lambda m: m["zones"][0].update(kernels=[])), "kernels"),
    "missing": ("world.json", edit_chunk_record(file="gone.chunk"), "gone.chunk is missing"),
    "outside": ("world.json", edit_chunk_record(file="../a.chunk"), "outside"),
    "no-meshes": ("world.json", edit_chunk_record(triangles=[]), "not a heightfield with meshes"),
    "stale": ("world.json", edit_chunk_record(checksum=5), "another build"),
}


def test_damaged_and_newer_files_are_refused(stage):
    jobs = {}
    for name, (pattern, damage, _) in DAMAGE.items():
        _, job = stage.add(name, level(STACKS["bend"], rough_ground(17)), lod_count=1)
        (path,) = (stage.project / name / "world").rglob(pattern)
        path.write_bytes(damage(path.read_bytes()))
        jobs[name] = job | camera((0, 0, 9), MIDDLE) | {"job": "choose_lods"}
    for name, result in stage.run(jobs).items():
        assert DAMAGE[name][2] in result["error"]
        assert not result["visible"]


def test_the_project_runs_as_installed_and_frames_the_level(godot, xvfb, tmp_path):
    image = pytest.importorskip("PIL.Image")
    project = tmp_path / "my game 山"
    api.build(level(STACKS["bend"]), project / "world", only=["chunks"], chunk_size=32)
    install_godot(project, project / "world")
    project = project.rename(tmp_path / "moved")
    film = ["--write-movie", tmp_path / "frame.png", "--quit-after", "2"]
    command = [*xvfb, godot, "--audio-driver", "Dummy", "--path", project, *film]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert (done.returncode, "ERROR" in done.stderr) == (0, False), done.stderr
    picture = np.array(image.open(tmp_path / "frame00000001.png").convert("RGB"), int)
    ground = picture[..., 1] > picture[..., 2] + 8
    assert ground.mean() > 0.15
    assert not ground[[0, -1]].any()
    assert not ground[:, [0, -1]].any()


def test_installing_keeps_a_games_own_files(tmp_path):
    game, world = tmp_path / "game", tmp_path / "world"
    api.build(level(STACKS["bend"], rough_ground(9)), world, only=["chunks"])
    game.mkdir()
    (game / "project.godot").write_text("mine")
    install_godot(game, world)
    assert (game / "project.godot").read_text() == "mine"
    addon = game / "addons" / "curved_world"
    assert (addon / "LICENSE").read_text().startswith("MIT License")
    assert json.loads((addon / "printed" / "index.json").read_bytes())["world"] == world.as_posix()
