"""What a Godot project needs besides the runtime's own files."""

import re
from pathlib import Path

from ..errors import InputError

SETTINGS = "project.godot"
ADDON = "addons/curved_world"

_PLUGIN = f'"res://{ADDON}/plugin.cfg"'.encode()
_SECTION = re.compile(rb"^\[editor_plugins\][ \t]*(?=\r?$)", re.MULTILINE)
_NEXT_SECTION = re.compile(rb"^\[\w+\]|\Z", re.MULTILINE)
_ENABLED = re.compile(
    rb'^enabled\s*=\s*(?:PackedStringArray\(|\[)((?:\s*"(?:[^"\\]|\\.)*"\s*,?)*)', re.MULTILINE
)
_GAME_FILES = {".gd", ".cs", ".tscn", ".scn", ".tres", ".res", ".gdshader"}


def with_plugin(settings: bytes) -> bytes:
    """The text of a project.godot with our plugin enabled. Every other byte stays."""
    newline = b"\r\n" if b"\r\n" in settings else b"\n"
    line = newline * 2 + b"enabled=PackedStringArray(" + _PLUGIN + b")"
    if not (section := _SECTION.search(settings)):
        return settings + newline + b"[editor_plugins]" + line + newline
    following = _NEXT_SECTION.search(settings, section.end())
    assert following
    if not (enabled := _ENABLED.search(settings, section.end(), following.start())):
        return settings[: section.end()] + line + settings[section.end() :]
    if _PLUGIN in enabled[1]:
        return settings
    others = enabled[1].rstrip(b", \t\r\n")
    end = enabled.start(1) + len(others)
    return settings[:end] + b", " * bool(others) + _PLUGIN + settings[end:]


def printed(project: Path, export: str) -> dict[str, str]:
    """Each export but the default has a folder of its own, where world.gd looks for it."""
    from .godot_warp import printed_files

    folder = "printed" if export == "world" else f"printed/{export}"
    return {f"{folder}/{name}": text for name, text in printed_files(project / export).items()}


def adapted(project: Path, export: str) -> dict[str, bytes]:
    """Enables the plugin, and keeps the importer out of the export, which is read as it is."""
    for path in (project / export).rglob("*"):
        if path.suffix in _GAME_FILES:
            raise InputError(
                f"Godot must ignore the export's folder, which would hide {path}. "
                "Move that file, or build into a folder of its own."
            )
    return {SETTINGS: with_plugin((project / SETTINGS).read_bytes()), f"{export}/.gdignore": b""}
