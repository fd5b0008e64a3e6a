"""Props, through a real build, against what Blender itself draws."""

import bpy
import numpy as np
import pytest
from support.exports import contents
from support.prop_scenes import add, box, built, instance_of, material, scatter, viewport_points
from support.props import counts, drawn_points, gap, volumes
from support.scenes import mesh_object, zone_with

from curved_world_addon import api
from curved_world_addon.blender import sync, zones
from curved_world_addon.blender.props import options

PLANET = api.Spherify(40, (8, 6, 0))


def points(collection, name="Points", count=5):
    places = np.random.default_rng(count).uniform((0, 0, 0), (16, 12, 2), (count, 3))
    return mesh_object(collection, places, name=name)


def kit(name="Kit"):
    """A collection in no scene, of two small boxes that are off its origin."""
    collection = bpy.data.collections.new(name)
    box(collection, "Post", (0.2, 0.2, 1.5), (1.5, 1, 0))
    box(collection, "Sign", (0.6, 0.1, 0.4), (1.5, 1.2, 1)).rotation_euler.z = 0.5
    collection.instance_offset = (1, 1, 0)
    return collection


def by_name(zone):
    return {prop.name: prop for prop in zone.props.props}


@pytest.mark.parametrize("follow", ["AUTO", "DEFORM", "RIGID", "POSITION", "NONE"])
def test_the_export_draws_what_the_viewport_does(scene, tmp_path, follow):
    zone, _, ground = zone_with(PLANET)
    parent = box(zone, "Cart", (1, 0.5, 0.5), (14, 2, 1))
    parent.rotation_euler = 0.2, 0, 1
    parent.scale = 1.5, 1, 0.5
    child = box(zone, "Load", (0.4, 0.4, 0.4), (1, 1, 1))
    child.parent, child.rotation_euler.x = parent, 0.7  # which shears it
    shown = kit()
    nested = bpy.data.collections.new("Nested")
    instance_of(nested, shown, at=(0.5, 0, 0), scale=(-1, 1, 1))
    placers = [
        parent,
        instance_of(zone, nested, at=(2, 10, 1), rotation_euler=(0, 0, 2)),
        scatter(points(zone), child),
        scatter(points(zone, count=3), shown),
        scatter(points(zone, count=4), shown, pick=True),
    ]
    placers[-1].location, placers[-1].rotation_euler.z = (1, -2, 0), 0.3
    for obj in placers:
        obj.curved_world.follow = follow
    exported, _ = built(tmp_path)
    assert gap(drawn_points(exported), viewport_points(without=[ground])) < 2e-3
    assert sum(counts(exported).values()) == 2 + 2 + 5 + 6 + 4
    assert exported.props.summary()["meshes"] == 4
    assert all((volumes(b, b.prop.lods[0]) > 0).all() for b in exported.props.read_batches())


def test_a_centimetre_scene_is_exported_in_metres(scene, tmp_path):
    scene.unit_settings.scale_length = 0.01
    zone, _, ground = zone_with(api.Bend(3))
    box(zone, "Crate", (4, 4, 4), (5, 5, 0)).curved_world_export.distance = 500
    scatter(points(zone), kit())
    add(zone, "Spawn", at=(10, 0, 0))
    exported, _ = built(tmp_path)
    assert gap(drawn_points(exported), viewport_points(without=[ground])) < 1e-4
    assert exported.props.markers[0].matrix[0, 3] == pytest.approx(0.1)
    [crate] = [b for b in exported.props.read_batches() if b.prop.name == "Crate"]
    assert crate.distance == pytest.approx(5)


def test_linked_duplicates_share_a_mesh_and_a_mirrored_one_faces_outward(scene, tmp_path):
    zone, *_ = zone_with(PLANET)
    rock = box(zone, "Rock", (1, 2, 0.5), (3, 3, 0))
    add(zone, "Rock.001", rock.data, (4, 3, 0), scale=(-1, 1, 1))
    add(zone, "Rock 2", rock.data, (5, 3, 0), scale=(-1, -1, -1))
    exported, _ = built(tmp_path)
    assert counts(exported) == {"Rock": 3}
    assert exported.props.summary()["meshes"] == 1
    batches = exported.props.read_batches()
    assert np.concatenate([volumes(b, b.prop.lods[0]) for b in batches]) == pytest.approx([1] * 3)


def test_a_shrinkwrapped_road_and_scattered_trees_rest_on_the_flat_ground(scene, tmp_path):
    zone, _, ground = zone_with(api.Bend(12))
    places = [(x, y, 30) for y in range(1, 12) for x in (7, 8)]
    road = mesh_object(zone, places, [(n, n + 1, n + 3, n + 2) for n in range(0, 20, 2)], "Road")
    wrap = road.modifiers.new("Wrap", "SHRINKWRAP")
    wrap.target, wrap.wrap_method = ground, "PROJECT"
    wrap.use_project_z = wrap.use_negative_direction = True
    tree = box(zone, "Tree", (0.3, 0.3, 2))
    tree.hide_render = tree.hide_viewport = True
    scatter(points(zone, "Forest"), tree, ground)
    exported, _ = built(tmp_path)
    assert counts(exported) == {"Road": 1, "Tree": 17 * 13}
    for batch in exported.props.read_batches():
        feet = batch.matrices[:, :, 3]
        if batch.prop.name == "Road":
            feet = batch.logic_positions(batch.prop.colliders[0][1])[0]
            assert np.ptp(feet[:, 1]) == pytest.approx(10, abs=1e-3)
        assert batch.prop.follow == {"Road": "deform", "Tree": "rigid"}[batch.prop.name]
        assert np.abs(exported.height_at(feet[:, :2].round(3)) - feet[:, 2]).max() < 0.011


def test_the_terrains_own_scatter_is_props_and_its_faces_are_not(scene, tmp_path):
    _, _, ground = zone_with()
    scatter(ground, kit(), keep=True)
    assert counts(built(tmp_path)[0]) == {"Post": 17 * 13, "Sign": 17 * 13}


def test_curves_text_metaballs_and_older_instancing(scene, tmp_path):
    zone, _, ground = zone_with()
    text, pipe = bpy.data.curves.new("Text", "FONT"), bpy.data.curves.new("Pipe", "CURVE")
    text.body, pipe.bevel_depth, pipe.dimensions = "F", 0.1, "3D"
    line = pipe.splines.new("POLY").points
    line.add(1)
    line[1].co = 3, 0, 1, 1
    for number in range(2):
        add(zone, "Text", text, (number, 2, 3))
        add(zone, "Pipe", pipe, (number, 5, 3))
    ball = bpy.data.metaballs.new("Ball")
    ball.elements.new()
    add(zone, "Ball", ball, (9, 9, 4))
    holder = points(zone, "Holder")
    holder.instance_type = "VERTS"
    copy = box(zone, "Copy")
    copy.parent, holder.location = holder, (1, 2, 3)
    emitter = box(zone, "Emitter", at=(12, 3, 0))
    hair = emitter.modifiers.new("Hair", "PARTICLE_SYSTEM").particle_system.settings
    hair.type, hair.count, hair.render_type = "HAIR", 7, "OBJECT"
    hair.instance_object = box(bpy.data.collections.new("Away"), "Tuft", (1, 2, 3))
    exported, _ = built(tmp_path)
    expected = {"Text": 2, "Pipe": 2, "Ball": 1, "Copy": 5, "Emitter": 1, "Tuft": 7}
    assert counts(exported) == expected
    assert exported.props.summary()["meshes"] == 5  # a copy and the emitter are the same box
    assert gap(drawn_points(exported), viewport_points(without=[ground, copy])) < 1e-3


def test_what_a_render_leaves_out_is_left_out(scene, tmp_path):
    zone, *_ = zone_with(PLANET)
    box(zone, "No Render").hide_render = True
    box(zone, "Note-noimp")
    box(scene.collection, "Outside")
    disabled = box(zone, "Disabled", at=(3, 4, 5))
    disabled.hide_viewport = True
    box(zone, "Hidden")
    for name in ("Unrendered", "Excluded", "Unseen"):
        zone.children.link(part := bpy.data.collections.new(name))
        box(part, name)
    zone.children["Unrendered"].hide_render = zone.children["Unseen"].hide_viewport = True
    bpy.context.view_layer.layer_collection.children[0].children["Excluded"].exclude = True
    bpy.data.objects["Hidden"].hide_set(True)
    shown = kit()
    shown.objects["Sign"].hide_render = shown.objects["Post"].hide_viewport = True
    instance_of(zone, shown).curved_world.follow = "DEFORM"
    exported, _ = built(tmp_path)
    assert counts(exported) == {"Disabled": 1, "Hidden": 1, "Unseen": 1, "Post": 1}
    assert exported.props.markers == []
    [batch] = [b for b in exported.props.read_batches() if b.prop.name == "Disabled"]
    assert batch.matrices[0, :, 3].tolist() == [3, 4, 5]
    assert disabled.hide_viewport
    assert list(scene.collection.objects) == [bpy.data.objects["Outside"]]


def test_a_zone_that_is_switched_off_keeps_its_props(scene, tmp_path):
    zone, *_ = zone_with(PLANET)
    zone.children.link(part := bpy.data.collections.new("Part"))
    box(part)
    bpy.context.view_layer.layer_collection.children[0].exclude = True
    assert counts(built(tmp_path)[0]) == {"Box": 1}


def test_each_zone_has_its_own_props(scene, tmp_path):
    outer, inner = zone_with()[0], zone_with()[0]
    scene.collection.children.unlink(inner)
    outer.children.link(inner)
    box(outer, "Outer")
    box(inner, "Inner")
    built(tmp_path)
    assert [counts(zone) for zone in api.open_world(tmp_path).zones] == [{"Outer": 1}, {"Inner": 1}]


def heights(meshes):
    return [round(float(mesh.positions[:, 2].max()), 3) for mesh in meshes]


def test_lods_follow_their_prop_wherever_it_is_used(scene, tmp_path):
    zone, *_ = zone_with()
    library = bpy.data.collections.new("Library")
    fine = box(library, "Tree_LOD0", (1, 1, 5), (3, 3, 0))
    box(
        library, "Tree_lod2", (1, 1, 3), (9, 3, 0)
    ).hide_viewport = True  # set aside, to be looked at
    box(library, "Tree_LOD1", (1, 1, 3), (3, 3, 1)).hide_render = True
    box(library, "UCX_Tree_01", (0.3, 0.3, 2), (3, 3, 0))
    add(zone, "Oak", fine.data, (5, 5, 0))
    instance_of(zone, library)
    scatter(points(zone), fine)
    scatter(points(zone, count=4), fine, as_instance=True)
    exported, _ = built(tmp_path)
    assert counts(exported) == {"Oak": 1, "Tree": 10}
    for batch in exported.props.read_batches():
        assert heights(batch.prop.lods) == [5, 4, 3]
        assert heights(mesh for _, mesh in batch.prop.colliders) == [2]
        assert 0 < 2 * batch.lod_distance < batch.distance
    assert exported.props.summary()["meshes"] == 4


def test_duplicated_families_pair_up_by_place(scene, tmp_path):
    zone, *_ = zone_with()
    for name, height, x in (
        ("Hut_LOD0", 4, 2),
        ("Hut_LOD0.001", 6, 9),
        ("Hut_LOD1", 5, 9),
        ("Hut_LOD1.007", 3, 2),
    ):
        box(zone, name, (1, 1, height), (x, 3, 0))
    exported, _ = built(tmp_path)
    assert sorted(heights(prop.lods) for prop in exported.props.props) == [[4, 3], [6, 5]]


def test_collision_by_name_and_by_choice(scene, tmp_path):
    zone, *_ = zone_with()
    names = "Plain Wall-col Rock-convcol Gate-colonly Fog-convcolonly House Shed Pillar Bush Barrel"
    for number, name in enumerate(names.split()):
        box(zone, name, at=(3 * number, 0, 0))
    objects = bpy.data.objects
    objects["Gate-colonly"].hide_render = True
    box(zone, "House-col", (1, 1, 2), objects["House"].location)
    for number in range(2):
        box(zone, f"UCX_Shed_0{number}", (1, 1, 3 + number), objects["Shed"].location)
    box(zone, "Pillar_col", at=(0, 9, 0))  # a column, and nowhere near the pillar
    options.of(objects["Bush"]).collision = "NONE"
    options.of(objects["Barrel"]).collision = "CONVEX"
    exported, _ = built(tmp_path)
    found = {
        prop.name: (len(prop.lods), [(shape, *heights([mesh])) for shape, mesh in prop.colliders])
        for prop in exported.props.props
    }
    assert counts(exported)["Pillar"] == 2
    assert found == {
        **dict.fromkeys(["Plain", "Wall", "Pillar"], (1, [("mesh", 1)])),
        **dict.fromkeys(["Rock", "Barrel"], (1, [("convex", 1)])),
        "Gate": (0, [("mesh", 1)]),
        "Fog": (0, [("convex", 1)]),
        "House": (1, [("mesh", 2)]),
        "Shed": (1, [("convex", 3), ("convex", 4)]),
        "Bush": (1, []),
    }


def test_scattered_leaves_do_not_collide_but_a_placed_fence_does(scene, tmp_path):
    zone, *_ = zone_with()
    leaves, surface = material("Leaves")
    surface.inputs["Alpha"].default_value = 0.5
    tree = box(zone, "Tree")
    tree.data.materials.append(material("Bark")[0])
    tree.data.materials.append(leaves)
    tree.data.polygons[0].material_index = 1
    scatter(points(zone), tree)
    props = built(tmp_path)[0].props.props
    solid = {prop.follow: len(prop.colliders[0][1].triangles) for prop in props}
    assert solid == {"deform": 12, "rigid": 10}


def test_only_what_stays_put_is_merged(scene, tmp_path):
    zone, *_ = zone_with(PLANET)
    for name in ("A", "B", "Lift", "Door", "Chest"):
        box(zone, name, at=(2, 2, 0)).data.materials.append(
            bpy.data.materials.get("Wood") or material("Wood")[0]
        )
    objects = bpy.data.objects
    objects["Lift"].keyframe_insert("location")
    options.of(objects["Door"]).static = False
    objects["Chest"]["gold"] = 5
    props = built(tmp_path, merge_props=True)[0].props.props
    drawn = {prop.name: len(prop.lods[0].triangles) for prop in props if prop.lods}
    assert drawn == {"Wood": 24, "Lift": 12, "Door": 12, "Chest": 12}


def test_a_saved_file_builds_the_same_bytes_as_the_open_scene(scene, tmp_path):
    zone, *_ = zone_with(PLANET)
    shown = kit()
    shown.objects["Post"].data.materials.append(material("Paint", (1, 0, 0))[0])
    scatter(points(zone), shown)
    add(zone, "Lamp", bpy.data.lights.new("Lamp", "SPOT"), (3, 3, 3))
    built(tmp_path / "open")
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "level.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "level.blend"))
    built(tmp_path / "saved")
    assert contents(tmp_path / "open") == contents(tmp_path / "saved")


def test_a_scene_with_no_zone_and_one_with_no_props(scene, tmp_path):
    zone, _, ground = zone_with()
    assert built(tmp_path)[0].props is None
    ground.data.materials.append(material("Soil")[0])
    assert built(tmp_path, merge_props=True, bend=50)[0].props.summary()["materials"] == 1
    box(zone)
    zone.curved_world.is_zone = False
    sync.sync_scene(scene)
    assert not zones.scene_zones(scene)
    assert counts(built(tmp_path)[0]) == {"Box": 1}


def test_options_are_copied_to_the_selection(scene):
    zone, *_ = zone_with()
    first, second = box(zone), box(zone)
    assert not bpy.ops.curved_world.copy_export_options.poll()
    for obj in (first, second):
        obj.select_set(True)
    bpy.context.view_layer.objects.active = first
    options.of(first).collision, options.of(first).distance = "CONVEX", 30
    bpy.ops.curved_world.copy_export_options()
    assert (options.of(second).collision, options.of(second).distance) == ("CONVEX", 30)
