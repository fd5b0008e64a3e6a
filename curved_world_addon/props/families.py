"""Finds the prop that each LOD and each collision mesh belongs to, from names and places."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Floats
from .model import Collider, Surface, placed, transformed
from .naming import Name


@dataclass(frozen=True, eq=False)
class Member:
    """An object with faces."""

    key: Hashable
    name: Name
    #: The `key` of its parent, or None.
    parent: Hashable
    #: (4, 4) to logic space.
    matrix: Floats
    surface: Surface

    @cached_property
    def box(self) -> Floats:
        logic = transformed(self.matrix[None, :3], self.surface.used_positions)[0]
        return np.stack([logic.min(axis=0), logic.max(axis=0)])


@dataclass(frozen=True)
class Family:
    """What a prop's companions add to it, in its own space."""

    coarser_lods: tuple[Surface, ...] = ()
    colliders: tuple[Collider, ...] = ()


def _overlap(a: Member, b: Member) -> bool:
    (low, high), (other_low, other_high) = a.box, b.box
    slack = 0.01 * max((high - low).max(), (other_high - other_low).max())
    return bool((low <= other_high + slack).all() and (other_low <= high + slack).all())


def _ties(member: Member, is_head: bool) -> Iterator[Hashable]:
    """What a companion can have in common with its prop, the surest first."""
    yield member.key if is_head else member.parent
    yield member.parent and (member.parent, member.name.copy)
    yield tuple(member.matrix[:3, 3].round(2).tolist())
    yield member.parent
    yield member.name.copy
    yield True


def _belongs(companion: Member, head: Member, joined: Sequence[Member]) -> bool:
    if companion.name.collides:  # one that stands elsewhere is an obstacle in its own right
        return companion.parent == head.key or _overlap(companion, head)
    return all(other.name.lod != companion.name.lod for other in joined)


def find_companions(members: Sequence[Member]) -> dict[Member, list[Member]]:
    """Each prop that has companions, with them. Ties go to whichever member is listed first."""
    first_lod: dict[str, int] = {}
    for member in members:
        if not member.name.collides:
            lod, stem = member.name.lod or 0, member.name.stem
            first_lod[stem] = min(first_lod.get(stem, lod), lod)
    heads: dict[tuple[str, int, Hashable], list[Member]] = {}
    loose = []
    for member in members:
        if member.name.collides or (member.name.lod or 0) > first_lod[member.name.stem]:
            loose.append((member, list(_ties(member, False))))
        else:
            for rank, tie in enumerate(_ties(member, True)):
                heads.setdefault((member.name.stem, rank, tie), []).append(member)

    found: dict[Member, list[Member]] = {}
    for rank in range(len(loose[0][1]) if loose else 0):
        waiting, loose = loose, []
        for companion, ties in waiting:
            stems = companion.name.owners if ties[rank] is not None else ()
            tied = (head for stem in stems for head in heads.get((stem, rank, ties[rank]), ()))
            if head := next((h for h in tied if _belongs(companion, h, found.get(h, ()))), None):
                found.setdefault(head, []).append(companion)
            else:
                loose.append((companion, ties))
    return found


class Families:
    """Brings companions into their prop's space, once for all duplicates that are set up alike."""

    def __init__(self) -> None:
        self._moved: dict[tuple[Surface, bytes], Surface] = {}

    def _in_space_of(self, head: Member, companion: Member) -> Surface:
        if (head.matrix == companion.matrix).all():
            return companion.surface
        relative = np.linalg.pinv(head.matrix) @ companion.matrix
        if not companion.name.collides and not _overlap(companion, head):
            return companion.surface  # a LOD that was put beside its prop, to be looked at
        if np.allclose(relative, np.eye(4), atol=1e-5):
            return companion.surface
        key = companion.surface, (relative.round(4) + 0.0).tobytes()
        if key not in self._moved:
            self._moved[key] = placed(companion.surface, relative[None, :3])
        return self._moved[key]

    def of(self, head: Member, companions: Sequence[Member]) -> Family:
        lods = sorted((c for c in companions if c.name.lod), key=lambda c: c.name.lod or 0)
        return Family(
            tuple(self._in_space_of(head, lod) for lod in lods),
            tuple(
                Collider(c.name.collides, self._in_space_of(head, c))
                for c in companions
                if c.name.collides
            ),
        )
