"""Subdivides each surface until it bends within the tolerance for all of its Deform instances.

A few instances are each measured, as are large ones and those across the start of a bend. For a
crowd of others, the warp's greatest curvature over all of them is carried into the surface's own
space, which costs the same however many triangles it has.
"""

from dataclasses import replace

import numpy as np

from ..arrays import Floats, Ints
from ..errors import InputError
from ..terrain.freeform.indexing import distinct
from ..terrain.freeform.subdivision import subdivide
from ..terrain.roaming import Roaming, bound_roaming
from ..warp.intervals import may_crease
from ..warp.stack import WarpStack
from .model import Props, Surface
from .placing import CORNERS, blocks

_CROWD = 32  # instances
_CURVATURE_SAFETY = 1.4  # since it is sampled, at most a `detail_length` from where it counts


def _crowd_bound(
    fixed: WarpStack, roaming: Roaming | None, matrices: Floats, middles: Floats, reach: float
) -> Roaming:
    """For instances that lie within `reach` of their logic `middles` (k, 3), in their own space."""
    stretch, curvature, crease = 1.0, np.zeros((3, 3)), 0.0
    if fixed.kernels:
        cells = (middles.T // (fixed.detail_length / 2)).astype(np.int64)
        around = np.vstack([CORNERS, [0, 0, 0]]) * min(reach, fixed.detail_length)
        bound = bound_roaming(fixed, (middles[distinct(*cells)[0], None] + around).reshape(-1, 3))
        stretch, curvature = bound.stretch, bound.curvature * _CURVATURE_SAFETY
    if roaming:  # the fixed kernels may have turned an edge any way before these meet it
        any_way = np.eye(3) * np.linalg.norm(roaming.curvature, 2) * stretch**2
        curvature = curvature * roaming.stretch + (any_way if fixed.kernels else roaming.curvature)
        crease = roaming.crease * stretch
    sizes = np.abs(matrices[:, :, :3])
    own = (sizes.swapaxes(1, 2) @ (curvature.astype(sizes.dtype) @ sizes)).max(axis=0)
    return Roaming(1.0, own, crease * float(greatest_scale(matrices).max()))


def greatest_scale(matrices: Floats) -> Floats:
    """(k,) no less than the most that each of `matrices` (k, 3, 4) lengthens a line."""
    linear = matrices[:, :, :3]
    return np.sqrt(np.einsum("kij,kij->k", linear, linear))


def bend_props(
    props: Props,
    boxes: tuple[Floats, Floats],
    fixed: WarpStack,
    roaming: Roaming | None,
    tolerance: float,
) -> Props:
    """`boxes` are the `logic_boxes`. Colliders stay as they are, since physics is flat."""
    if not (fixed.kernels or roaming) or all(prop.follow != "deform" for prop in props.props):
        return props
    users: dict[Surface, list[Ints]] = {}
    for number, rows in props.instances.by_prop():
        prop = props.props[number]
        for surface in prop.lods if prop.follow == "deform" else ():
            users.setdefault(surface, []).append(rows)

    has_creases = any(step.name in ("min", "max") for step in fixed.program.steps)

    def bent(surface: Surface, rows: Ints) -> Surface:
        matrices = props.instances.matrices.take(rows, axis=0)
        if len(rows) > _CROWD:
            middles, halves = (part.take(rows, axis=1).T for part in boxes)
            reach = np.linalg.norm(halves, axis=1)
            smooth = reach <= fixed.detail_near(middles, reach)
            for part in blocks(len(rows)) if has_creases else ():
                ends = middles[part] - halves[part], middles[part] + halves[part]
                smooth[part] &= ~may_crease(fixed.program, *ends)
            if smooth.any():
                crowd = matrices[smooth], middles[smooth], reach[smooth].max()
                bound = _crowd_bound(fixed, roaming, *crowd)
                surface = subdivide(surface, WarpStack(), tolerance, roaming=bound)
            matrices = matrices[~smooth]
        return subdivide(surface, fixed, tolerance, matrices, roaming) if len(matrices) else surface

    made = {}
    for surface, parts in users.items():
        try:
            made[surface] = bent(surface, np.concatenate(parts))
        except InputError as error:
            name = props.props[props.instances.props[parts[0][0]]].name
            raise InputError(f'The prop "{name}": {error} Or set its Follow to None.') from None
    changed = [replace(p, lods=tuple(made.get(s, s) for s in p.lods)) for p in props.props]
    return replace(props, props=tuple(changed))
