"""Props as Godot draws them, against silhouettes and light worked out in NumPy."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from support.godot import picture, run_checks, to_godot
from support.godot_worlds import UNBENT
from support.props import at, cube, export
from support.sculpts import from_faces
from support.textures import sample

from curved_world_addon import api
from curved_world_addon.formats.light import read_lightmap
from curved_world_addon.formats.png import write_png
from curved_world_addon.props.model import Materials, Prop

SCRIPT = Path(__file__).with_name("prop_frames.gd")
RED, GREEN, BLUE, YELLOW, CYAN, MAGENTA, WHITE, BLACK = (
    (1, 0, 0), (0, 1, 0), (0, 0, 1), (1, 1, 0), (0, 1, 1), (1, 0, 1), (1, 1, 1), (0, 0, 0),
)  # fmt: skip
COLOURS = {"deform": RED, "rigid": GREEN, "position": BLUE, "none": YELLOW, "merged": CYAN}
BEND, CHANGED = (api.Bend(radius, (32, 0, 0)) for radius in (30, -30))
SHEAR = np.array([[1, 0, 0], [0, 1.2, 0.4], [0, 0, 1]])
TILTED = np.array([0.36, 0.48, 0.8])
SUNS = np.array([[0.6, 0, 0.8], [0, 0.6, 0.8], [-0.6, 0, 0.8]])
ALBEDOS = {"Warm": (0.6, 0.3, 0.2), "Cold": (0.2, 0.3, 0.6)}


def material(name, colour, unlit=True, pbr=(), **more):
    base = {"baseColorFactor": [*colour, 1][:4], "metallicFactor": 0, **dict(pbr)}
    extensions = {"KHR_materials_unlit": {}} if unlit else {}
    return {"name": name, "pbrMetallicRoughness": base, "extensions": extensions} | more


def card(material, **attributes):
    """A level square of 2 m round its origin."""
    corners = np.array([(-1.0, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)])
    plain = from_faces(corners, np.array([(0, 1, 2), (0, 2, 3)]))
    uv = (corners[plain.triangles, :2] + 1) / 2
    return replace(plain, materials=(material,), attributes={"uv:": uv} | attributes)


def view(centre, size, along="x", distance=40, **changes):
    """An orthographic camera that looks back along Blender's X or Z."""
    return {
        "centre": to_godot(centre),
        "size": size,
        "along": along,
        "distance": distance,
    } | changes


def linear(frame):
    shown = picture(frame) / 255
    return np.where(shown < 0.04045, shown / 12.92, ((shown + 0.055) / 1.055) ** 2.4)


def middle(frame, right=0, up=0):
    return linear(frame)[120 - up, 160 + right]


def silhouette(triangles, centre, size):
    """The pixels of a view along X that hold the (m, 3, 3) triangles."""
    row, column = np.ogrid[:240, :320]
    y, z = centre[1] + (column - 159.5) * size / 240, centre[2] - (row - 119.5) * size / 240
    covered = np.zeros((240, 320), bool)
    for corners in triangles[..., 1:]:
        edges = zip(corners, np.roll(corners, 1, 0), strict=True)
        sides = np.array(
            [(b[0] - a[0]) * (z - a[1]) - (b[1] - a[1]) * (y - a[0]) for a, b in edges]
        )
        covered |= (sides > 0).all(axis=0) | (sides < 0).all(axis=0)
    return covered


def draw(project, command, views):
    frames = run_checks(command, project, SCRIPT, views=list(views.values()))
    return dict(zip(views, frames, strict=True))


def warped(kernel, point):
    return api.WarpStack([kernel]).warp([point])[0]


@pytest.fixture(scope="module")
def shapes(tmp_path_factory, godot, xvfb):
    project = tmp_path_factory.mktemp("prop_shapes")
    placements = []
    for follow, y in {"deform": 12, "rigid": 22, "position": 30, "none": 26}.items():
        prop = Prop(follow, (cube((2, 5, 3), materials=(follow,)),), follow=follow, static=False)
        placements.append((prop, at((8, y, 1), linear=SHEAR), [(8, y - 2, 0)]))
    posts = Prop("Post", (cube((1, 1, 4), materials=("merged",)),), follow="rigid")
    placements.append((posts, at((8, 36, 0), (8, 40, 0))))
    # Its top alone is white, so it is magenta from above if it is inside out.
    lidded = cube(materials=("Magenta", "White"))
    lidded = replace(lidded, material_indices=(lidded.normals[:, 0, 2] > 0).astype(int))
    others = {
        40: (lidded,),
        44: (card("Leaf"),),
        48: (card("Glass"),),
        52: (card("White"), card("Magenta")),
        56: (card("Painted", **{"colour:": np.tile([0.25, 0.5, 1, 1], (2, 3, 1))}),),
        60: (card("Mapped"),),
        36: (card("Shaded"),),
        32: (card("Bumpy"),),
    }
    for x, lods in others.items():
        prop = Prop(f"At {x}", lods, follow="none", static=False, distance=200)
        placements.append((prop, at((x, 2, 1), linear=np.diag([-1 if x == 40 else 1, 1, 1]))))
    road = Prop("Road", (card("Magenta"),), decal=True)
    placements.append((road, at((24, 3, -0.05))))
    # The image's bottom left quarter is opaque, and it is shifted half way along u.
    leaf = np.full((8, 8, 4), 255, np.uint8)
    leaf[4:, :, 3] = leaf[:, 4:, 3] = 0
    shifted = {"index": 0, "extensions": {"KHR_texture_transform": {"offset": [0.5, 0]}}}
    listed = [material(name, colour) for name, colour in COLOURS.items()] + [
        *(material(name, WHITE) for name in ("White", "Mapped", "Shaded")),
        material("Magenta", MAGENTA),
        material("Leaf", WHITE, pbr={"baseColorTexture": shifted}, alphaMode="MASK"),
        material("Bumpy", RED, False, normalTexture={"index": 1}, emissiveFactor=[0, 0, 0.25]),
        material("Glass", (*WHITE, 0.5), alphaMode="BLEND"),
        material("Painted", WHITE, extras={"uv_maps": [""], "colour": ""}),
    ]
    bumps = np.tile(np.round((TILTED + 1) * 127.5), (4, 4, 1)).astype(np.uint8)
    images = {"textures/leaf.png": write_png(leaf), "textures/bumps.png": write_png(bumps)}
    gltf = {"materials": listed, "textures": [{"source": 0}, {"source": 1}]}
    beside = (), Materials(gltf | {"images": [{"uri": uri} for uri in images]}, images)
    zone, _ = export(project / "world", placements, BEND, beside=beside, merge_props=True)
    views = {x: view((x, 2, 1), 3, "z", 10) for x in others} | {
        "built": view((8, 22, -6), 36, distance=20),
        "changed": view((8, 22, 12), 36, distance=20, radius=-30),
        # Neither the flat box of this prop nor its built one is on screen.
        "close": view(warped(CHANGED, (8, 22, 2)), 3, distance=20, radius=-30, settle=True),
        "coarse": view((52, 2, 1), 3, "z", 100),
        "gone": view((52, 2, 1), 3, "z", 400),
        "away": view((52, 2, 1), 3, "z", 20000),
        "road": view(warped(BEND, (24, 3, 0)), 3, "z", 10, ground=True),
        "slanted road": view(warped(BEND, (24, 3, 0)), 0, "slant", 8, ground=True),
    }
    for number, sun in enumerate(SUNS):
        views["sun", number] = view((32, 2, 1), 3, "z", 10, sun=to_godot(sun))
    return zone, draw(project, [*xvfb, godot], views)


@pytest.mark.parametrize("name", COLOURS)
@pytest.mark.parametrize(("state", "kernel", "z"), [("built", BEND, -6), ("changed", CHANGED, 12)])
def test_each_follow_mode_is_drawn_where_numpy_puts_it(shapes, name, state, kernel, z):
    zone, frames = shapes
    batches = [b for b in zone.props.read_batches() if b.prop.lods[0].materials == (name,)]
    expected = np.zeros((240, 320), bool)
    for batch in batches:
        mesh = batch.prop.lods[0]
        assert batch.prop.merged == ("anchor" in mesh.attributes) == (name == "merged")
        points = batch.drawn_positions(api.WarpStack([kernel]), mesh)[0]
        expected |= silhouette(points[mesh.triangles], (8, 22, z), 36)
    seen = np.abs(linear(frames[state]) - COLOURS[name]).max(axis=2) < 0.1
    assert expected.sum() > 200
    assert (seen ^ expected).sum() <= 4


def test_bounds_follow_a_changed_warp(shapes):
    assert_allclose(middle(shapes[1]["close"]), GREEN, atol=0.02)


def test_a_mirrored_instance_faces_outward(shapes):
    assert_allclose(middle(shapes[1][40]), WHITE, atol=0.02)


def test_a_cut_out_follows_its_texture_transform(shapes):
    quarters = [middle(shapes[1][44], right, up) for up in (40, -40) for right in (-40, 40)]
    assert_allclose(quarters, [BLACK, BLACK, BLACK, WHITE], atol=0.02)


def test_blending_and_vertex_colours(shapes):
    assert_allclose(picture(shapes[1][48])[120, 160], 128, atol=3)  # this renderer blends in sRGB
    assert_allclose(middle(shapes[1][56]), (0.25, 0.5, 1), atol=0.02)


def test_a_normal_map_and_emission(shapes):
    seen = np.array([middle(shapes[1]["sun", number]) for number in range(len(SUNS))])
    assert_allclose(seen[:, 0], SUNS @ TILTED, atol=0.03)
    assert_allclose(seen[:, 2], 0.25, atol=0.02)


def test_lods_and_draw_distance(shapes):
    seen = [middle(shapes[1][key]) for key in (52, "coarse", "gone")]
    assert_allclose(seen, [WHITE, MAGENTA, BLACK], atol=0.02)
    assert shapes[1]["away"]["nodes"] == 0 < shapes[1][52]["nodes"]


@pytest.mark.parametrize("key", ["road", "slanted road"])
def test_a_decal_shows_through_ground_that_is_within_tolerance_above_it(shapes, key):
    assert_allclose(middle(shapes[1][key]), MAGENTA, atol=0.02)


def test_the_maps_materials_replace_ours_and_are_bound_to_the_warp(shapes):
    assert_allclose([middle(shapes[1][x]) for x in (60, 36)], [CYAN, GREEN], atol=0.02)


@pytest.fixture(scope="module")
def lit(tmp_path_factory, godot, xvfb):
    """Three linked cubes, of which the second is in the shade and the third is mirrored."""
    project = tmp_path_factory.mktemp("prop_light")
    crate = cube((2, 2, 2), materials=tuple(ALBEDOS))
    crate = replace(crate, material_indices=(crate.normals[:, 0, 2] > 0).astype(int))
    places = np.concatenate([at((4, 8, 0), (16, 8, 0)), at((28, 8, 0), linear=np.diag([-1, 1, 1]))])
    roof = Prop("Roof", (cube((12, 12, 0.2), materials=("Warm",)),)), at((17, 7, 4))
    loose = Prop("Loose", (crate,), static=False), at((16, 4, 0), (4, 24, 0))
    listed = [material(name, colour, unlit=False) for name, colour in ALBEDOS.items()]
    zone, _ = export(
        project / "world",
        [(Prop("Crate", (crate,)), places), roof, loose],
        UNBENT,
        samples=33,
        beside=((), Materials({"materials": listed})),
        only=["chunks", "lightmaps"],
        light_quality="draft",
        light_density=1,
        probe_spacing=4,
    )
    views = {}
    for x, y in [(4, 8), (16, 8), (28, 8), (16, 4), (4, 24)]:
        views[x, y, "top"] = view((x, y, 2), 3, "z", 1)
        views[x, y, "side"] = view((x + 1, y, 1), 3, "x", 1)
    for key, place in {"open": (26, 26, 0), "shade": (19, 10, 0)}.items():
        views[key] = view(place, 3, "z", 2, walker=True, ground=True)
    rng = np.random.default_rng(0)
    points, normals = rng.uniform((-4, -4, -1), (36, 36, 7), (200, 3)), rng.normal(size=(200, 3))
    views["probes"] = view((0, 0, 0), 1, points=to_godot(points), normals=to_godot(normals))
    return zone, draw(project, [*xvfb, godot], views), (points, normals)


def baked_light(zone, point):
    """The lightmap's value at a point of a static prop."""
    for batch in zone.light.props.read_batches():
        mesh = batch.batch.prop.lods[0]
        instances = zip(batch.pages, batch.batch.logic_positions(mesh), batch.uv(mesh), strict=True)
        for page, positions, uv in instances:
            for corners in mesh.triangles if page else ():
                system = np.r_[positions[corners].T, np.ones((1, 3))]
                weights = np.linalg.lstsq(system, [*point, 1], rcond=None)[0]
                if weights.min() > -1e-4 and np.allclose(system @ weights, [*point, 1], atol=0.01):
                    image = read_lightmap(page.textures["lightmap"])
                    return sample(image, (weights @ uv[corners])[None])[0]
    raise AssertionError(f"{point} is on no prop")


def test_three_linked_cubes_with_two_materials_are_each_lit_for_their_place(lit):
    zone, frames, _ = lit
    for x in (4, 16, 28):
        for face, name, point in (("top", "Cold", (x, 8, 2)), ("side", "Warm", (x + 1, 8, 1))):
            expected = baked_light(zone, point) * ALBEDOS[name]
            assert_allclose(middle(frames[x, 8, face]), expected, rtol=0.06, atol=0.006)
    assert middle(frames[16, 8, "top"])[2] < 0.4 * middle(frames[4, 8, "top"])[2]


def test_what_is_not_static_is_lit_by_the_probes(lit):
    zone, frames, _ = lit
    for x, y in (16, 4), (4, 24):
        for face, name, normal in ("top", "Cold", (0, 0, 1)), ("side", "Warm", (1, 0, 0)):
            expected = zone.light.probe([(x, y, 1)], normal)[0] * ALBEDOS[name]
            assert_allclose(middle(frames[x, y, face]), expected, rtol=0.04, atol=0.006)


def test_a_character_with_a_standard_material_is_lit_for_its_place(lit):
    zone, frames, _ = lit
    light = zone.light.probe([(26, 26, 0.5), (19, 10, 0.5)], (0, 0, 1))
    seen = [middle(frames[key]) for key in ("open", "shade")]
    assert_allclose(seen, light * 0.5, rtol=0.04, atol=0.006)
    assert seen[1][0] < 0.5 * seen[0][0]


def test_probes_equal_pythons(lit):
    zone, frames, (points, normals) = lit
    assert_allclose(frames["probes"]["light"], zone.light.probe(points, normals), atol=1e-4)
