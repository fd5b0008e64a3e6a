"""What an object's name says about it, in the conventions of Godot, Unity and Unreal."""

import re
from dataclasses import dataclass
from functools import lru_cache

_COPY = re.compile(r"(.+?)(\.\d{3,})?", re.DOTALL)
_LOD = re.compile(r"(.+?)[ _.-]lod[ _]?(\d{1,2})", re.DOTALL | re.IGNORECASE)
_GODOT = re.compile(r"(.+?)[-_$](conv)?col(only)?", re.DOTALL | re.IGNORECASE)
_UNREAL = re.compile(r"(?:UCX|UBX|USP|UCP)_(.+)", re.DOTALL)
_UNWANTED = re.compile(r".*[-_$]noimp", re.DOTALL | re.IGNORECASE)


@dataclass(frozen=True)
class Name:
    #: Without any prefix or suffix.
    stem: str
    #: What Blender adds to a duplicate's name, such as ".001".
    copy: str = ""
    lod: int | None = None
    #: The `Collider.shape` that it asks for.
    collides: str | None = None
    #: Whether it is a collider and nothing else.
    only_collides: bool = False
    unwanted: bool = False

    @property
    def owners(self) -> tuple[str, ...]:
        """The stems of the props that it could be part of. Unreal numbers a prop's hulls."""
        unnumbered = re.sub(r"_\d+$", "", self.stem) if self.collides else self.stem
        return tuple(dict.fromkeys(parse(text).stem for text in (self.stem, unnumbered)))


def _without_copy(text: str) -> tuple[str, str]:
    match = _COPY.fullmatch(text)
    return (match[1], match[2] or "") if match else (text, "")


@lru_cache(maxsize=1 << 16)
def parse(text: str) -> Name:
    rest, copy = _without_copy(text)
    lod, collides, only = None, None, False
    if match := _UNREAL.fullmatch(rest):
        rest, collides, only = match[1], "convex", True
    elif match := _GODOT.fullmatch(rest):
        rest, collides, only = match[1], "convex" if match[2] else "mesh", bool(match[3])
    elif match := _LOD.fullmatch(rest):
        rest, lod = match[1], int(match[2])
    stem, inner_copy = _without_copy(rest)  # as in "Rock.001_LOD1"
    return Name(stem, inner_copy + copy, lod, collides, only, bool(_UNWANTED.fullmatch(rest)))
