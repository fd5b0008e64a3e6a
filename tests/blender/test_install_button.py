import bpy
import pytest
from support.scenes import zone_with

from curved_world_addon import api
from curved_world_addon.blender.scene import read_level


def test_the_button_says_why_it_is_disabled_and_then_installs(scene, tmp_path):
    zone_with()
    scene.curved_world.output = str(tmp_path / "world")
    with pytest.raises(RuntimeError, match="inside your game's project"):
        bpy.ops.curved_world.install_runtime()
    (tmp_path / "project.godot").write_text("config_version=5\n")
    with pytest.raises(RuntimeError, match="Build the level first"):
        bpy.ops.curved_world.install_runtime()
    api.build(read_level(), tmp_path / "world", only=["chunks"])
    assert bpy.ops.curved_world.install_runtime() == {"FINISHED"}
    assert (tmp_path / "addons/curved_world/plugin.cfg").is_file()

    (tmp_path / "project.godot").unlink()
    (tmp_path / "ProjectSettings").mkdir()
    (tmp_path / "ProjectSettings/ProjectVersion.txt").touch()
    assert bpy.ops.curved_world.install_runtime() == {"FINISHED"}
    assert (tmp_path / "Packages/com.curvedworld.runtime/package.json").is_file()
