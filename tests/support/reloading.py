"""Enables, reloads and disables the add-on as Blender does, and tries it in Chinese.

Run it in a fresh Blender whose user scripts hold the add-on as `curved_world`.
"""

import sys
from pathlib import Path

import addon_utils
import bpy

sys.path += [str(Path(__file__).parent), str(Path(__file__).parents[2])]
from ui_strings import catalogue  # noqa: E402


def traces():
    """How much of each kind of thing that an add-on can leave behind is ours."""

    def ours(functions):
        return sum(function.__module__.startswith("curved_world") for function in functions)

    events = [getattr(bpy.app.handlers, name) for name in dir(bpy.app.handlers)]
    types = [getattr(bpy.types, name) for name in dir(bpy.types)]
    draws = [getattr(getattr(kind, "draw", None), "_draw_funcs", ()) for kind in types]
    keymaps = bpy.context.window_manager.keyconfigs.addon.keymaps
    paths = [getattr(i.properties, "data_path", "") for m in keymaps for i in m.keymap_items]
    return {
        "classes": sum(name.startswith("CURVED_WORLD") for name in dir(bpy.types)),
        "handlers": sum(ours(event) for event in events if isinstance(event, list)),
        "entries": sum(map(ours, draws)),
        "shortcuts": sum("curved_world" in path for path in paths),
        "properties": hasattr(bpy.types.Scene, "curved_world"),
    }


def assert_chinese():
    translations = bpy.app.translations
    view = bpy.context.preferences.view
    view.language = "zh_HANS"
    for english, chinese in catalogue().items():
        for shown in (
            translations.pgettext_iface(english),
            translations.pgettext_iface(english, "Operator"),
            translations.pgettext_tip(english),
            translations.pgettext_rpt(english),
        ):
            # Where Blender has its own word, that wins, and it leaves some as they are.
            assert shown == chinese or not shown.isascii() or " " not in english, english
        assert translations.pgettext_iface(english, "Curved World") == chinese
    try:
        bpy.ops.curved_world.cancel_build()
    except RuntimeError as error:
        reason = str(error)
    assert catalogue()["No build is running"] in reason
    view.language = "en_US"


def enable():
    assert addon_utils.enable("curved_world", default_set=True)


enable()
enabled = traces()
assert all(enabled.values()), enabled
bpy.ops.curved_world.new_terrain(size=(8, 40))
bpy.ops.curved_world.close_loop()
bpy.utils.load_scripts(reload_scripts=True)  # what Reload Scripts calls
assert traces() == enabled, traces()
bpy.ops.curved_world.blend_edges()
assert_chinese()
addon_utils.disable("curved_world", default_set=True)
assert not any(traces().values()), traces()
enable()
assert traces() == enabled, traces()
assert bpy.data.collections["Zone"].curved_world.is_zone
print("all is well")
