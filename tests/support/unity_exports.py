"""Small exports that have every kind of file between them, for the C# readers."""

import functools
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from curved_world_addon import api
from curved_world_addon.formats.atlas import write_rectangles
from curved_world_addon.formats.container import table_checksum
from curved_world_addon.formats.probes import Stacks, write_probes
from curved_world_addon.props.model import Collider, Instances, Marker, Prop, Props, Surface
from curved_world_addon.terrain.paint import Layer, Paint, Picture

from .exports import edit_zone
from .godot_worlds import zone_of
from .heightmaps import letter_f
from .props import at, cube
from .sculpts import painted, sculpt
from .terrains import hills, looped
from .visible import source_of

_SCRATCH = functools.cache(lambda: tempfile.TemporaryDirectory(prefix="exports-"))


def swapped(points):
    """From Blender's axes to Unity's, or back."""
    return np.asarray(points, float)[..., [0, 2, 1]]


def _props(rng):
    values = {"uv:": rng.random((12, 3, 2)), "colour:": rng.random((12, 3, 4))}
    crate = replace(cube(materials=("wood", "铁")), attributes=values)
    sheared = [[1, 0.3, 0], [0, 2, 0.1], [0.2, 0, 3]]
    props = (
        Prop("Crate", (crate, cube()), (Collider("convex", cube((2, 1, 1))),), static=False),
        Prop("Tree", (cube((1, 2, 5)),), follow="rigid", properties={"hp": [3, 0.5, None]}),
        Prop("Fence", (), (Collider("mesh", cube((4, 1, 1))),), shadows=False),
    )
    instances = [
        Instances.of(0, at((3, 4, 1), (20, 9, 2), linear=sheared), marker=1),
        Instances.of(0, at((5, 6, 1), linear=np.diag([-1, 1, 1]))),
        Instances.of(1, at((8, 3, 0), (9, 7, 1)), anchors=(7, 2, 0.5)),
        Instances.of(2, at((12, 12, 0))),
    ]
    place = at((1, 2, 3), linear=sheared)[0]
    markers = (
        Marker("a", "Spawn", "empty", place, "none", place[:, 3], data={"size": 2}),
        Marker("b", "箱 😀", "object", place, "rigid", np.array([4.0, 5, 6]), "a", {}, {"k": "v"}),
    )
    return Props(props, Instances.joined(instances), markers)


def _give_light(folder, rng):
    """Probes with several storeys, and an atlas, with no bake."""
    zone = api.open_world(folder).zones[0]

    def written(name, data):
        (folder / name).write_bytes(data)
        return {"file": name, "checksum": table_checksum(data)}

    def probes(number):
        counts = rng.integers(1, 4, 6)
        floors = np.arange(counts.sum()) * 3.0
        light = 10 ** rng.uniform(-8, 4, (counts.sum(), 3, 6, 3))
        stacks = Stacks.of(counts, floors, floors + 2, light)
        return written(f"{number}.probes", write_probes(stacks, 3, 2))

    chunk = zone.props.chunks[0]
    rects = rng.integers(0, 16, (chunk.count, 5))
    rects[:, 0] = np.arange(chunk.count) % 2 * 65535
    pages = [{"index": list(chunk.index), "pages": [{"size": [32, 40], "textures": {}}]}]
    atlas = written("props.atlas", write_rectangles({chunk.section: rects}))
    files = [probes(number) for number in range(len(zone.chunks))]
    record = {
        "inputs": 0, "tiles": [], "source": "bake", "space": "warped", "mode": "indirect",
        "density": 1.0, "rgbm": {"range": 256.0, "power": 2}, "occlusion_distance": 0.0,
        "suns": [{"direction": [0.6, 0.0, 0.8], "irradiance": [3.0, 2.0, 1.0], "angle": 0.01}],
        "atlas": atlas | {"density": 1.0, "chunks": pages},
        "probes": {"spacing": 8.0, "heights": [0.5, 8.0, 24.0], "chunks": files},
    }  # fmt: skip
    edit_zone(folder, lambda zone: zone.update(lightmaps=record))


def _full(rng):
    heights = hills(25, 14, relief=4, wavelength=12)
    heights[9:11, 5:8] = np.nan
    zone = zone_of(heights, api.Bend(90), name='山/"a"\\\x7f')
    layers = (
        Layer("Grass"),
        Layer("Rock", weights=Picture.over(zone.terrain.grid, rng.random((9, 9, 1)))),
    )
    sight = api.Sight(
        viewers=(api.Viewer((4, 6), radius=9, shape="cone", heading=0.8),),
        obstacles=(api.Obstacle.wall([(10, 2), (12, 11)]),),
    )
    zone = replace(zone, props=_props(rng), paint=Paint(layers), sight=sight)
    return zone, {"only": ["chunks", "surface", "fog", "pvs"], "warped_collider": "mesh"}


def _cave(rng):
    mesh = painted(sculpt(6, 24), np.arange(72) % 3 == 0)
    corners = mesh.positions[mesh.triangles]
    share = (corners[..., :1] / 24).clip(0, 1)
    values = {
        "uv:Map": corners[..., :2] / 7,
        "splat": np.dstack([share, 1 - share] + [0 * share] * 2),
    }
    zone = zone_of(replace(mesh, attributes=values))
    return replace(zone, paint=Paint((Layer("A"), Layer("B")))), {"only": ["chunks", "pvs"]}


def _placed(rng):
    holed = hills(45, 38, relief=9, wavelength=30)
    holed[9:12, 20:23] = np.nan
    ground = api.Heightfield.from_samples(holed, (2, 3), origin=(-500.25, 80.5), heading=0.6)
    return zone_of(replace(ground, flipped=rng.random(ground.holes.shape) < 0.3)), {}


def _ring(rng):
    heights = looped(hills(21, 75, relief=2), (False, True))
    return zone_of(heights, api.Bend(-37 / np.pi, (0, 37, 0))), {"chunk_size": 8, "lod_count": 1}


def _letter(rng):
    zone = zone_of(3.0 * letter_f()[::-1])
    mask = Picture.over(zone.terrain.grid, letter_f()[::-1, :, None].astype(float))
    layers = Layer("Dark", colour=(0, 0, 0)), Layer("Light", weights=mask)
    return replace(zone, paint=Paint(layers)), {"only": ["chunks", "surface"], "chunk_size": 32}


def _merged(rng):
    corners = np.arange(66_000).reshape(-1, 3)
    normals = np.broadcast_to([0, 0.6, 0.8], (*corners.shape, 3))
    heap = Surface(
        rng.random((corners.size, 3)), corners, normals, np.zeros(len(corners), int), ("",)
    )
    posts = [Prop(f"Post {size}", (cube((1, 1, size)),), follow="rigid") for size in (1, 2, 3)]
    placements = [
        (prop, at((n, 5 - n, 0.5))) for n, prop in enumerate([*posts, Prop("Heap", (heap,))])
    ]
    return source_of(np.zeros((9, 9)), placements=placements), {"merge_props": True}


_LEVELS = {
    "merged": _merged,
    "full": _full,
    "cave": _cave,
    "placed": _placed,
    "ring": _ring,
    "letter": _letter,
    "divided": lambda rng: (zone_of(hills(4, 3), api.Spherify(170), spacing=(30, 30)), {}),
    "planet": lambda rng: (
        zone_of(np.zeros((33, 33)), api.Spherify(16 / np.pi, (16, 16, 0))),
        {"warped_collider": "simplest"},
    ),
    "large": lambda rng: (
        zone_of(rng.uniform(0, 900, (260, 260))),
        {"chunk_size": 512, "lod_count": 1, "far_triangles": 0},
    ),
    "runner": lambda rng: (
        zone_of(hills(9), api.Bend(90), following=api.Following(50, 80)),
        {"only": ["fog"]},
    ),
}
NAMES = list(_LEVELS)


@functools.cache
def export(name):
    """Its folder, which a whole run shares."""
    rng, folder = np.random.default_rng(0), Path(_SCRATCH().name, name)
    zone, settings = _LEVELS[name](rng)
    defaults = {"only": ["chunks"], "chunk_size": 16, "lod_count": 2}
    api.build(api.Level((zone,)), folder, **defaults | settings)
    if name == "full":
        _give_light(folder, rng)
    return folder
