"""The catalogue. That Blender shows it is tested in test_habits.py, as the bpy module cannot."""

from string import Formatter

from support.ui_strings import catalogue, in_source, ui_strings, untranslated_reasons


def test_the_extractor_tells_text_from_names():
    source = '''
class Tool(Operator):
    """Its tooltip"""
    bl_idname = "curved_world.tool"
    bl_label = "Tool"
    def draw(self):
        """Not shown"""
        layout.prop(data["Key"], "radius", text="Radius", icon="MESH_GRID")
        tree.nodes.new("ShaderNodeMath").name = f"Node {number}"
        report(pgettext_rpt("{count} left").format(count=1))
'''
    assert in_source(source) == {"Its tooltip", "Tool", "Radius", "{count} left"}


def test_all_text_has_a_translation(scene):
    shown = ui_strings()
    assert {"Close the Loop", "Tolerance (m)", "Baking visibility", "Add a zone first"} <= shown
    missing = sorted(text for text in shown if not catalogue().get(text))
    assert not missing, "`python tests/support/ui_strings.py` lists these, ready to paste"


def test_reasons_for_disabled_buttons_are_translated():
    assert not untranslated_reasons(), "pass these through pgettext_rpt"


def test_translations_keep_their_values():
    def fields(text):
        return sorted(parts[1:3] for parts in Formatter().parse(text) if parts[1] is not None)

    for english, chinese in catalogue().items():
        assert fields(chinese) == fields(english), english
