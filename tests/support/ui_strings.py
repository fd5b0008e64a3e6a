"""Finds the text that the add-on shows. Run it to list what a catalogue lacks, ready to paste:

    python tests/support/ui_strings.py

Text is a literal that reads as English, in the source of the interface or as a stage's name.
Text with values in it counts only as a whole literal that is formatted after translation.
"""

import ast
import json
import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PACKAGE = ROOT / "curved_world_addon"

#: These make data, whose names are no part of the interface. Only their errors are shown.
_DATA_MAKERS = {"nodes", "demo.py", "launcher.py", "background.py", "translations.py"}
_DATA_MAKERS |= {
    "baking",
    "demo_ground.py",
    "demo_props.py",
    "ground.py",
    "materials.py",
    "modifiers.py",
    "readers.py",
    "stands.py",
}
#: Calls whose strings name or look up data, or are for programmers.
_SILENT_CALLS = {"new", "get", "find", "print", "type", "_group", "removeprefix", "startswith"}
_SILENT_CALLS |= {"TypeVar", "AssertionError", "ValueError", "TypeError", "getattr", "hasattr"}
_STAGE_CALLS = {"progress", "_Step"}
_MESSAGE_CALLS = {"InputError", "pgettext_rpt", "pgettext_iface", "pgettext_data"}


def _called(node):
    function = getattr(node, "func", None)
    return getattr(function, "attr", None) or getattr(function, "id", "")


def _is_text(node):
    return isinstance(node, ast.Constant) and isinstance(node.value, str)


def _reads_as_english(text):
    is_name = re.fullmatch(r"\S*(_|[a-z][A-Z]|[A-Z]{2}|\.\w)\S*", text)
    return not is_name and re.match(r"[A-Z].*[a-z]|\{\w*(:.*)?\}.* [a-z]+", text)


def _texts(node):
    if isinstance(node, ast.ClassDef) and any("bl_label" in ast.dump(n)[:60] for n in node.body):
        yield from filter(None, [ast.get_docstring(node)])  # its tooltip
    if _called(node).startswith("pgettext") and _is_text(node.args[0]):
        yield node.args[0].value
    if _is_text(node) and _reads_as_english(node.value):
        yield node.value
    is_docstring = isinstance(node, ast.Expr) and _is_text(node.value)
    if is_docstring or isinstance(node, ast.JoinedStr | ast.Assert):
        return
    for child in ast.iter_child_nodes(node):
        is_key = isinstance(node, ast.Subscript) and child is node.slice
        is_type = child is getattr(node, "returns", None)
        if not (is_key or is_type or _is_text(child) and _called(node) in _SILENT_CALLS):
            yield from _texts(child)


def in_source(source, only_calls=None):
    """The text in Python source, or only that given to calls of these names."""
    tree = ast.parse(source)
    if only_calls is None:
        return set(_texts(tree))
    calls = [node for node in ast.walk(tree) if _called(node) in only_calls]
    return {text for call in calls for text in _texts(call)}


def _described(rna):
    for item in rna.properties:
        if item.is_runtime and not item.is_hidden and item.name != item.identifier:
            for part in (item, *getattr(item, "enum_items", ())):
                yield from (part.name, part.description)


def in_registered_types():
    """What Blender has been told, which includes the text made from `settings.SPECS`."""
    import bpy

    operators = [getattr(bpy.ops.curved_world, name) for name in dir(bpy.ops.curved_world)]
    groups = bpy.types.PropertyGroup.__subclasses__()
    types = [group.bl_rna for group in groups if group.is_registered and _is_ours(group)]
    for operator in operators:
        types.append(operator.get_rna_type())
        yield from (types[-1].name, types[-1].description)
    for rna in types:
        yield from _described(rna)


def _is_ours(group):
    return group.__module__.startswith(PACKAGE.name) or group.__name__.startswith("CurvedWorld")


def ui_strings():
    """All of it. The add-on must be enabled."""
    from curved_world_addon.blender.kernel_objects import LENGTHS
    from curved_world_addon.settings import SPECS
    from curved_world_addon.warp.kernels import SIDES

    found = {*in_registered_types(), *(spec.group for spec in SPECS.values())}
    found |= {tooltip for lengths in LENGTHS.values() for _, tooltip in lengths.values()}
    found |= {side.title() for side in SIDES}
    for path in PACKAGE.rglob("*.py"):
        parts = path.relative_to(PACKAGE).parts
        calls = _MESSAGE_CALLS if parts[0] in ("authoring", "blender") else _STAGE_CALLS
        is_interface = parts[0] == "blender" and not _DATA_MAKERS.intersection(parts)
        found |= in_source(path.read_text(encoding="utf-8"), None if is_interface else calls)
    return {text for text in found if re.search("[A-Za-z]{2}", text)}


def untranslated_reasons():
    """Where a disabled button's reason is a bare literal, which Blender shows as it is."""
    return [
        f"{path.name}:{node.lineno}"
        for path in (PACKAGE / "blender").rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if _called(node) == "poll_message_set" and _is_text(node.args[0])
    ]


def catalogue():
    from curved_world_addon.blender import translations

    return translations.catalogue("zh_HANS")


if __name__ == "__main__":
    sys.path.insert(0, str(ROOT))
    from curved_world_addon.blender import addon

    addon.register()
    shown = ui_strings()
    for text in sorted(shown - set(catalogue())):
        print(f'  {json.dumps(text, ensure_ascii=False)}: "",')
    for text in sorted(set(catalogue()) - shown):
        print(f"No longer used: {text}", file=sys.stderr)
