import math

import bpy
import numpy as np
import pytest
from support.prop_scenes import add, box, built, instance_of, scatter
from support.scenes import evaluated, mesh_object, zone_with

from curved_world_addon import api
from curved_world_addon.blender import addon
from curved_world_addon.blender.props import options
from curved_world_addon.blender.scene import read_level
from curved_world_addon.props.placing import drawn


def ids():
    return {marker.name: marker.id for marker in read_level().zones[0].props.markers}


def test_each_kind_comes_with_its_data(scene, tmp_path):
    zone, *_ = zone_with(api.Spherify(30))
    spawn = add(zone, "出生点", at=(3, 4, 5))
    chest = box(zone, "Chest")
    values = {"file": "../a", "team": 2, "armed": True, "route": [1.5, 2.5], "deep": {"a": "b"}}
    for key, value in (values | {"odd": math.inf, "goal": chest}).items():
        spawn[key] = value
    chest["gold"] = 9
    lamp = add(zone, "Lamp", bpy.data.lights.new("Lamp", "SPOT"), (9, 9, 3), parent=spawn)
    lamp.data.energy, lamp.data.color, lamp.data.spot_size = 40, (1, 0.5, 0), 1
    scene.camera = add(zone, "Eye", bpy.data.cameras.new("Eye"), (5, 0, 2))
    scene.camera.data.lens, scene.render.resolution_x, scene.render.resolution_y = 18, 200, 100
    add(zone, "Radio", bpy.data.speakers.new("Radio")).data.volume = 0.5
    exported, _ = built(tmp_path)

    found = {marker.name: marker for marker in exported.props.markers}
    kinds = {
        "出生点": "empty",
        "Chest": "object",
        "Lamp": "light",
        "Eye": "camera",
        "Radio": "speaker",
    }
    assert {name: marker.kind for name, marker in found.items()} == kinds
    assert found["出生点"].properties == values | {"odd": None, "goal": "Chest"}
    light = found["Lamp"]
    assert light.parent == found["出生点"].id
    assert light.matrix[:, 3] == pytest.approx([12, 13, 8], abs=1e-4)
    assert [light.data[key] for key in ("type", "energy", "colour", "cone")] == [
        "spot",
        40,
        [1, 0.5, 0],
        1,
    ]
    assert found["Eye"].data["vertical_fov"] == pytest.approx(2 * math.atan(0.5))
    assert found["Eye"].data["active"]
    assert found["Radio"].data["volume"] == 0.5
    [batch] = exported.props.read_batches()
    assert exported.props.markers[batch.markers[0]].properties == {"gold": 9}

    ends = np.array([[0, 0, 0, 1], [0, 0, -2, 1], [1, 0, 0, 1]])
    beam = drawn(exported.stack, light.follow, (ends @ light.matrix.T)[None], light.anchor[None])
    assert np.allclose(beam[0], ends @ np.array(evaluated(lamp).matrix_world)[:3].T, atol=1e-3)


def test_markers_inside_instances_are_each_their_own(scene, tmp_path):
    zone, *_ = zone_with()
    post = bpy.data.collections.new("Lamp Post")
    box(post, "Post")["health"] = 3
    add(post, "Bulb", bpy.data.lights.new("Bulb", "POINT"), (0, 0, 3))
    for x in (1, 2):
        instance_of(zone, post, at=(x, 0, 0))
    scatter(mesh_object(zone, [(5, 5, 0), (9, 5, 0), (9, 9, 0)], name="Row"), post)
    props = built(tmp_path)[0].props
    assert sorted(marker.name for marker in props.markers) == ["Bulb"] * 5 + ["Post"] * 2
    for batch in props.read_batches():
        for matrix, number in zip(batch.matrices, batch.markers, strict=True):
            assert (props.markers[number] if number >= 0 else batch.prop).properties == {
                "health": 3
            }
            assert number < 0 or np.allclose(props.markers[number].matrix, matrix)


def test_ids_outlive_moves_additions_renames_and_duplicates(scene):
    zone, *_ = zone_with()
    spawn, chest = add(zone, "Spawn"), box(zone, "Chest")
    bpy.context.view_layer.update()
    bpy.context.view_layer.objects.active = chest
    chest["gold"] = 1
    chest.update_tag()
    bpy.context.view_layer.update()
    first = ids()
    spawn.name, spawn.location, chest.name = "Start", (5, 5, 0), "Box"
    zone.objects.link(copy := spawn.copy())
    copy.name = "A Copy"
    bpy.context.view_layer.update()
    add(zone, "Spawn")
    bpy.context.view_layer.update()
    later = ids()
    assert (later["Start"], later["Box"]) == (first["Spawn"], first["Chest"])
    assert len(set(later.values())) == 4


def test_without_the_add_on_ids_come_from_names_and_nothing_is_written(scene):
    zone, *_ = zone_with()
    addon.unregister()
    spawn = add(zone, "Spawn")
    first = ids()
    add(zone, "Another")
    assert ids()["Spawn"] == first["Spawn"]
    assert options.of(spawn).marker_id == ""
    addon.register()
    add(zone, "Third")
    bpy.context.view_layer.update()
    assert options.of(spawn).marker_id == first["Spawn"]
