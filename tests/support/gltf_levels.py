"""A level with something of every kind for glTF, and what its .glb files should show."""

from dataclasses import replace

import numpy as np

from curved_world_addon import api
from curved_world_addon.arrays import unit
from curved_world_addon.formats.png import write_png
from curved_world_addon.props.model import (
    FOLLOW_MODES,
    Collider,
    Instances,
    Marker,
    Materials,
    Prop,
    Props,
    Surface,
)

from .props import at, cube
from .sculpts import sheet
from .terrains import hills

ODD_NAME = 'a "名"/..\\%s'
TURN = np.array([[0.6, -0.8, 0], [0.8, 0.6, 0], [0, 0, 1]])
LINEAR = (
    np.eye(3),
    TURN * (1, 2, 3),
    TURN * (-1, 1, 1),
    TURN @ [[1, 0, 0.5], [0.3, 1, 0], [0, 0, 1]],
)
LINEAR += (LINEAR[3] * (1, -1, 1),)


def letter_f():
    """It stands on its origin and reads from -Y. Its UVs are its x and z over 5."""
    strokes = [(0, 0, 1, 5), (1, 4, 3, 5), (1, 2, 2, 3)]
    quads = [[(a, 0, b), (c, 0, b), (c, 0, d), (a, 0, d)] for a, b, c, d in strokes]
    positions = np.reshape(quads, (-1, 3)).astype(float)
    triangles = (np.arange(0, 12, 4)[:, None, None] + [(0, 1, 2), (0, 2, 3)]).reshape(-1, 3)
    uv = positions[triangles][..., ::2] / 5
    attributes = {"uv:": uv, "uv:Glow": uv / 2, "colour:Tint": np.full((6, 3, 4), 1.5)}
    normals = np.tile([0.0, -1, 0], (6, 3, 1))
    return Surface(positions, triangles, normals, np.zeros(6, int), (ODD_NAME,), attributes)


def _materials():
    material = {
        "name": ODD_NAME,
        "pbrMetallicRoughness": {"baseColorTexture": {"index": 1}},
        "emissiveTexture": {"index": 1, "texCoord": 1},
        "extensions": {"KHR_materials_specular": {"specularFactor": 0.2}},
        "extras": {"uv_maps": ["", "Glow"], "colour": "Tint"},
    }
    gltf = {
        "materials": [material],
        "textures": [{}, {"source": 0, "sampler": 0}],
        "samplers": [{"magFilter": 9728}],
        "images": [{"uri": "textures/名.png", "mimeType": "image/png"}],
    }
    return Materials(gltf, {"textures/名.png": write_png(np.full((4, 4, 3), 200, np.uint8))})


def _markers(offset):
    def marker(name, kind, follow, linear, data, **more):
        matrix = at(offset + (5, 20, 3), linear=linear)[0]
        return Marker(name, name, kind, matrix, follow, matrix[:, 3], data=data, **more)

    lens = {"type": "perspective", "vertical_fov": 0.7, "clip": [0.1, 90]}
    lamp = {"type": "spot", "colour": [2, 1, 0], "energy": 10, "cone": 1, "blend": 0, "range": None}
    return (
        marker("Camera", "camera", "rigid", LINEAR[1], lens),
        marker("Lamp", "light", "rigid", np.eye(3), lamp, parent="Camera"),
        marker("Trigger", "empty", "deform", LINEAR[4], {}, properties={"says": ODD_NAME}),
    )


def varied_level(offset=(0, 0, 0)):
    """A turned heightfield with props, and a mesh terrain. All lies round `offset`."""
    offset, letter = np.array(offset, float), letter_f()
    stack = api.WarpStack([api.Bend(70, offset + (0, 9, 0)), api.Spherify(150, offset)])
    placed = [
        (
            Prop(follow, (letter, cube()), (Collider("convex", cube()),), follow),
            np.concatenate(
                [at(offset + (4 + n, 9 + 2 * row, 2), linear=m) for n, m in enumerate(LINEAR)]
            ),
        )
        for row, follow in enumerate(FOLLOW_MODES)
    ]
    field = offset + np.random.default_rng(0).uniform(3, 12, (40, 3))
    placed += [(Prop("Grass", (cube((0.2, 0.2, 0.2)),)), at(*field, linear=TURN))]
    parts = [Instances.of(number, matrices) for number, (_, matrices) in enumerate(placed)]
    kinds = tuple(prop for prop, _ in placed)
    props = Props(kinds, Instances.joined(parts), _markers(offset), _materials())
    ground = api.Heightfield.from_samples(hills(29, seed=1) / 4)
    ground = replace(ground, grid=replace(ground.grid, origin=tuple(offset[:2]), heading=0.2))
    cave = sheet(6, 6, lambda u, v: (offset[0] + 20 * u, offset[1] + 12 * v, np.sin(5 * u)))
    tint = {"colour:Tint": np.full((72, 3, 4), 0.25)}
    cave = replace(cave, materials=("", ODD_NAME), material_indices=np.arange(72) // 36)
    cave = replace(cave, attributes={**cave.attributes, **tint})
    bare = Props((), Instances.joined([]), (), _materials())
    zones = ("Hills", stack, ground, None, None, props), ("Cave", stack, cave, None, None, bare)
    return api.Level(tuple(api.ZoneSource(*zone) for zone in zones))


def build_varied(folder, offset=(0, 0, 0), **settings):
    settings = {
        "only": ["surface"],
        "chunk_size": 16,
        "lod_count": 2,
        "far_triangles": 0,
    } | settings
    api.build(varied_level(offset), folder, **settings)
    return api.open_world(folder)


def _drawn_normals(stack, batch, mesh):
    """From the format's own table, with matrix inverses."""
    normals = unit(mesh.normals @ np.linalg.inv(batch.matrices[:, :, :3].astype(float)))
    if batch.prop.follow == "deform":
        inverses = np.linalg.inv(stack.jacobian(batch.logic_positions(mesh)))
        return unit(np.einsum("knj,knji->kni", normals, inverses))
    if batch.prop.follow == "rigid":
        _, ahead, up = stack.jacobian(batch.anchors).transpose(2, 0, 1)
        right = unit(np.cross(ahead, up))
        return normals @ np.stack([right, np.cross(unit(up), right), unit(up)], axis=1)
    return normals


def expected_corners(zone, warped, level=0):
    """By node name, (m, 3, up to 10): each corner's position, normal and first two UVs.

    They are in Blender's axes and anticlockwise.
    """
    stack, found = zone.stack if warped else api.WarpStack(), {}
    for chunk in zone.chunks:
        lod = chunk.lods[level]
        first = lod.attributes["uv:map"] if zone.is_freeform else lod.uv @ zone.layout.grid.axes.T
        shape = stack.warp(lod.positions), stack.normals(lod.positions, lod.normals)
        triangles = np.concatenate([lod.triangles, lod.skirt_triangles])
        corners = np.hstack([*shape, first, lod.tile_uv])[triangles]
        if zone.is_freeform:
            baked = np.array(lod.materials)[lod.material_indices] == ""
            corners[baked, :, 6:8] = corners[baked, :, 8:]
        found["x{}_y{}_LOD{}".format(*chunk.index, level)] = corners
    for chunk in zone.props.chunks if zone.props else ():
        number = 0
        for batch in chunk.read_batches():
            own = min(level, len(batch.prop.lods) - 1)
            mesh = batch.prop.lods[own]
            uv = mesh.attributes.get("uv:", np.zeros((len(mesh.vertices), 0)))
            shapes = batch.drawn_positions(stack, mesh), _drawn_normals(stack, batch, mesh)
            for shape in zip(*shapes, strict=True):
                name = "{}_x{}_y{}_{}_LOD{}".format(batch.prop.name, *chunk.index, number, own)
                found[name], number = np.hstack([*shape, uv])[batch.triangles(mesh)], number + 1
    return found


def assert_shows(found, expected, normal_error=3e-3, position_error=1e-3):
    """Each triangle may start at any corner, but must run the same way round."""
    assert {name for name in found if "colonly" not in name} == set(expected)
    for name, corners in expected.items():
        width = corners.shape[2]
        allowed = np.repeat([position_error, normal_error, 1e-4], (3, 3, 4))[:width]
        errors = [
            abs(np.roll(found[name][..., :width], n, 1) - corners) / allowed for n in range(3)
        ]
        assert np.max(errors, axis=(2, 3)).min(axis=0).max() <= 1, name
