"""Checks props against their warp: trims those past a planet's far pole, and refuses folds."""

from contextlib import suppress
from dataclasses import replace
from itertools import product

import numpy as np

from ..arrays import Bools, Floats
from ..errors import InputError
from ..level import Following
from ..terrain.fitting import refuse_folds
from ..terrain.freeform.fitting import trim_pole
from ..terrain.heightfield import Grid
from ..terrain.roaming import Roaming, bound_roaming, local_part, places_in_view, tightest_part
from ..warp.folds import folded, past_pole
from ..warp.stack import WarpStack
from .model import Instances, Prop, Props, Surface, placed, transformed
from .placing import CORNERS, DEFORM, NONE, blocks

_PROBES_A_SIDE = 48
_DIRECTIONS = np.array(list(product((-1.0, 0.0, 1.0), repeat=3)))


def _outermost(prop: Prop) -> Floats:
    """At most 26 of its vertices, which stand out farthest in as many directions."""
    within = (prop.points - prop.box[0]) / np.maximum(np.ptp(prop.box, axis=0), 1e-9)
    return prop.points[np.unique([(within @ way).argmax() for way in _DIRECTIONS if way.any()])]


def _lattice(props: Props, boxes: tuple[Floats, Floats]) -> Floats:
    """(2, side, side, 3) points on the bottom and the top of the box round all that is warped."""
    warped = props.modes() != NONE
    middles, halves = boxes if warped.all() else (part[:, warped] for part in boxes)
    low, high = (middles - halves).min(axis=1), (middles + halves).max(axis=1)
    x, y = np.linspace(low[:2], high[:2], _PROBES_A_SIDE).T
    return np.stack(np.meshgrid([low[2], high[2]], y, x, indexing="ij")[::-1], axis=-1)


def _any_warped(props: Props) -> bool:
    return bool((props.modes() != NONE).any())


def _beyond(stack: WarpStack, points: Floats) -> Bools:
    frames = zip(stack.kernels, stack.in_kernel_frames(points), strict=True)
    return np.any([past_pole(kernel, local) for kernel, local in frames], axis=0)


def _cut_at_pole(prop: Prop, matrix: Floats, stack: WarpStack) -> Prop | None:
    """One instance's near side as a prop of its own, in logic space. None if nothing is left."""

    def cut(surface: Surface) -> list[Surface]:
        with suppress(InputError):  # all of it is past the pole
            return [trim_pole(placed(surface, matrix[None]), stack)[0]]
        return []

    lods = tuple(kept for surface in prop.lods for kept in cut(surface))
    colliders = tuple(replace(c, surface=kept) for c in prop.colliders for kept in cut(c.surface))
    return replace(prop, lods=lods, colliders=colliders) if lods or colliders else None


def trim_props(
    props: Props, boxes: tuple[Floats, Floats], stack: WarpStack
) -> tuple[Props, list[str]]:
    """Without what lies past a far pole. A large Deform prop is cut there, and others go whole."""
    if not stack.kernels or not _any_warped(props):
        return props, []
    instances, modes = props.instances, props.modes()
    held = np.stack([instances.anchors[:, axis].min() for axis in range(3)] * 2).reshape(2, 3)
    held[1] = [instances.anchors[:, axis].max() for axis in range(3)]
    outline = [_lattice(props, boxes).reshape(-1, 3), np.where(CORNERS > 0, held[1], held[0])]
    if not _beyond(stack, np.concatenate(outline)).any():
        return props, []

    lost, kinds, pieces = np.zeros(len(instances), bool), list(props.props), []
    for number, rows in instances.by_prop():
        prop = props.props[number]
        if prop.follow != "deform":
            lost[rows] = _beyond(stack, instances.anchors[rows]) & (prop.follow != "none")
            continue
        points = _outermost(prop)
        for part in blocks(len(rows)):
            logic = transformed(instances.matrices[rows[part]], points)
            lost[rows[part]] = _beyond(stack, logic).any(axis=1)
    large = (modes == DEFORM) & (boxes[1].max(axis=0) > stack.detail_length / 8)
    for row in np.flatnonzero(lost & large):
        if kept := _cut_at_pole(kinds[instances.props[row]], instances.matrices[row], stack):
            pieces.append(Instances.of(len(kinds), np.eye(4)[None], None, instances.markers[row]))
            kinds.append(kept)
    if not lost.any():
        return props, []
    note = f"Trimmed {lost.sum():,} of {len(lost):,} props past the planet's far pole"
    note += f"; {len(pieces):,} of them keep the part before it." if pieces else "."
    left = Instances.joined([instances[~lost], *pieces])
    return replace(props, props=tuple(kinds), instances=left), [note]


def refuse_prop_folds(props: Props, boxes: tuple[Floats, Floats], stack: WarpStack) -> None:
    """Raises an `InputError` if the warp folds the space that any prop stands in."""
    if not stack.kernels or not _any_warped(props):
        return
    lattice, suspects = _lattice(props, boxes), props.modes() != NONE
    if not folded(stack, lattice).any():
        # Only a local kernel that is narrower than the lattice could still fold some.
        narrow, step = local_part(stack), (lattice[0, 1, 1] - lattice[0, 0, 0]).max()
        if step <= narrow.detail_length:
            return
        suspects &= narrow.detail_near(boxes[0].T, np.linalg.norm(boxes[1], axis=0)) < step

    instances, found, names = props.instances[suspects], [], []
    large = boxes[1][:, suspects].max(axis=0) > stack.detail_length
    for number, rows in instances.by_prop():
        prop = props.props[number]
        for some, points in (
            (rows[large[rows]], prop.points),
            (rows[~large[rows]], _outermost(prop)),
        ):
            for part in blocks(len(some), max(2**16 // len(points), 1)):
                logic = transformed(instances.matrices[some[part]], points)
                if len(folds := logic[folded(stack, logic)]):
                    found.append(folds)
                    names.append(prop.name)
    if found:
        named = ", ".join(f'"{name}"' for name in list(dict.fromkeys(names))[:3])
        refuse_folds(stack, np.concatenate(found), f", within the height of the prop {named}")


def roam_props(
    props: Props, boxes: tuple[Floats, Floats], stack: WarpStack, following: Following, grid: Grid
) -> Roaming | None:
    """Refuses a fold by the kernels that follow the player, and bounds how they bend props."""
    moving = tightest_part(stack, following)
    if not moving.kernels or not _any_warped(props):
        return None
    fixed, warped = local_part(stack), props.modes() != NONE
    middles, halves = (part[:, warped] for part in boxes)
    ends = [middles + halves * np.array([[0], [0], [sign]]) for sign in (-1, 1)]
    heights = fixed.warp(np.concatenate(ends, axis=1).T)[:, 2]
    where = " from the player, at its tightest radius and the height of the tallest prop"
    refuse_folds(moving, places_in_view(grid, following, heights), where)
    # A prop may stand off the map, so it can be seen in any direction.
    return bound_roaming(
        moving, places_in_view(grid, replace(following, wraps=(True, True)), heights)
    )
