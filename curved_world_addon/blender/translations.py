"""Gives Blender the catalogues in locale/: one JSON file a language, from English to it."""

import json
from pathlib import Path

import bpy

CATALOGUES = Path(__file__).with_name("locale")
#: Blender looks up an operator's buttons in the second, and all other text in the first.
_CONTEXTS = ("*", "Operator")


def register() -> None:
    languages = {
        path.stem: {
            (context, english): text
            for english, text in json.loads(path.read_bytes()).items()
            for context in _CONTEXTS
        }
        for path in CATALOGUES.glob("*.json")
    }
    bpy.app.translations.register(__name__, languages)


def unregister() -> None:
    bpy.app.translations.unregister(__name__)
