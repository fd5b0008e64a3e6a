"""Gives Blender the catalogues in locale/: for each language, JSON files from English to it."""

import json
from pathlib import Path

import bpy

CATALOGUES = Path(__file__).with_name("locale")
#: Blender's own translation of a word wins, except in this context: to it, "Build" is a modifier.
OWN_CONTEXT = "Curved World"
#: Blender looks up an operator's buttons in the second, and other text in the first.
_CONTEXTS = ("*", "Operator", OWN_CONTEXT)


def catalogue(language: str) -> dict[str, str]:
    topics = sorted((CATALOGUES / language).glob("*.json"))
    return {key: text for path in topics for key, text in json.loads(path.read_bytes()).items()}


def register() -> None:
    languages = {
        folder.name: {
            (context, english): text
            for english, text in catalogue(folder.name).items()
            for context in _CONTEXTS
        }
        for folder in CATALOGUES.iterdir()
    }
    bpy.app.translations.register(__name__, languages)


def unregister() -> None:
    bpy.app.translations.unregister(__name__)
