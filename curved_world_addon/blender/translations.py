"""Gives Blender the catalogues in locale/: one JSON file a language, from English to it."""

import json
from pathlib import Path

import bpy

CATALOGUES = Path(__file__).with_name("locale")
#: Blender's own translation of a word wins, except in this context: to it, "Build" is a modifier.
OWN_CONTEXT = "Curved World"
#: Blender looks up an operator's buttons in the second, and other text in the first.
_CONTEXTS = ("*", "Operator", OWN_CONTEXT)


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
