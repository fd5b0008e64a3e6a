"""What a Blender user expects of any add-on."""

import os
import runpy
import subprocess
from pathlib import Path

import bpy
import pytest
from support.scenes import logic_positions

from curved_world_addon import api
from curved_world_addon.blender.scene import read_level
from curved_world_addon.blender.ui.base import wrapped

ROOT = Path(__file__).parents[2]
ops = bpy.ops.curved_world


def operators():
    return [getattr(ops, name) for name in dir(ops)]


def test_every_operator_and_option_has_a_tooltip(scene):
    for rna in (operator.get_rna_type() for operator in operators()):
        assert rna.description not in ("", "(undocumented operator)"), rna.identifier
        for option in rna.properties:
            if option.is_runtime and not option.is_hidden:
                assert option.description, (rna.identifier, option.identifier)


def test_a_disabled_button_says_why(scene):
    disabled = [operator for operator in operators() if not operator.poll()]
    assert len(disabled) > 8
    for operator in disabled:
        with pytest.raises(RuntimeError) as refusal:
            operator()
        assert "context is incorrect" not in str(refusal.value)


def test_each_step_can_be_undone_and_redone(scene):
    def state():
        zones = read_level().zones if bpy.data.objects else ()
        meshes = [obj for obj in bpy.data.objects if obj.type == "MESH"]
        return [z.stack for z in zones], [logic_positions(obj).tolist() for obj in meshes]

    bpy.ops.ed.undo_push()
    states = [state()]
    for operator, options in (
        (ops.new_terrain, {"size": (16, 60), "relief": 2}),
        (ops.close_loop, {}),
        (ops.blend_edges, {}),
        (ops.preset, {"preset": "dome"}),
    ):
        assert "UNDO" in operator.bl_options
        operator(**options)
        bpy.ops.ed.undo_push()
        assert state() != states[-1]
        states.append(state())
    for step, expected in ((bpy.ops.ed.undo, states[-2::-1]), (bpy.ops.ed.redo, states[1:])):
        for then in expected:
            step()
            assert state() == then


@pytest.mark.parametrize("preset", ["blender_default", "industry_compatible_data"])
def test_the_shortcut_is_free(scene, preset):
    keymap = bpy.context.window_manager.keyconfigs.addon.keymaps["3D View"]
    [ours] = [item for item in keymap.keymap_items if item.idname == "wm.context_toggle"]
    assert bpy.context.path_resolve(ours.properties.data_path) is True
    folder = bpy.utils.system_resource("SCRIPTS", path="presets/keyconfig/keymap_data")
    stock = runpy.run_path(f"{folder}/{preset}.py")
    held = [bool(getattr(ours, key)) for key in ("ctrl", "shift", "alt")]
    same_key = [
        event
        for _, options, keys in stock["generate_keymaps"](stock["Params"]())
        for _, event, _ in keys["items"]
        if event["type"] == ours.type and not options.get("modal")
    ]
    assert same_key
    for event in same_key:
        assert not event.get("any")
        assert [bool(event.get(key)) for key in ("ctrl", "shift", "alt")] != held


def test_export_builds_into_the_chosen_folder(scene, tmp_path):
    ops.new_terrain(size=(8, 8))
    ops.export(filepath=str(tmp_path / "我的 level"))
    assert api.verify(scene.curved_world.output) == []
    assert (tmp_path / "我的 level" / "world.json").is_file()


def test_paragraphs_wrap_in_both_languages():
    assert wrapped("one two three\nfour", 7) == ["one two", "three", "four"]
    assert wrapped("南北边缘，没有 seam", 8) == ["南北边", "缘，没有", "seam"]
    assert wrapped("/a/long/path", 5) == ["/a/lo", "ng/pa", "th"]


def test_enable_reload_translate_and_disable(blender, tmp_path):
    addon = tmp_path / "scripts" / "addons" / "curved_world"
    addon.mkdir(parents=True)
    (addon / "curved_world_addon").symlink_to(ROOT / "curved_world_addon")
    (addon / "__init__.py").symlink_to(ROOT / "__init__.py")
    script = ROOT / "tests" / "support" / "reloading.py"
    result = subprocess.run(
        [blender, "--background", "--python-exit-code", "1", "--python", script],
        env=os.environ | {"BLENDER_USER_RESOURCES": str(tmp_path)},
        capture_output=True,
        text=True,
        timeout=120,
    )
    output = result.stdout + result.stderr
    assert "all is well" in output, output
    assert "Traceback" not in output, output
