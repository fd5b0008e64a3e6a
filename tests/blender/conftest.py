import bpy
import pytest

from curved_world_addon.blender import addon


@pytest.fixture
def scene():
    """An empty file, with the add-on enabled."""
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    addon.register()
    yield bpy.context.scene
    if hasattr(bpy.types, "CURVED_WORLD_OT_build"):
        addon.unregister()
