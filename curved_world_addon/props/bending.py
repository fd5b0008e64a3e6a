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
from ..terrain.roaming import Roaming
from ..warp.intervals import may_crease
from ..warp.stack import WarpStack
from .model import Prop, Props, Surface, sorted_runs
from .placing import CORNERS, blocks

_CROWD = 32  # instances
#: Past this many, drawn only since a mesh is shared, each size of instance gets its own copy.
#: Otherwise one cube scaled into a floor would subdivide every crate.
_MOST_SPARE_TRIANGLES = 200_000
_SAFETY = 1.5  # since derivatives are sampled, at most a `detail_length` from where they count


def _crowd_bound(
    fixed: WarpStack, roaming: Roaming | None, matrices: Floats, middles: Floats, reach: float
) -> Roaming:
    """For instances that lie within `reach` of their logic `middles` (k, 3), in their own space."""
    stretch, curvature, crease = 1.0, np.zeros((3, 3)), 0.0
    if fixed.kernels:
        cells = np.floor(middles.T * (2 / fixed.detail_length)).astype(np.int64)
        around = np.vstack([CORNERS, [0, 0, 0]]) * min(reach, fixed.detail_length)
        places = (middles[distinct(*cells)[0], None] + around).reshape(-1, 3)
        curvature = fixed.curvature(places) * _SAFETY
        if roaming:
            stretch = max(np.linalg.norm(fixed.jacobian(places), 2, axis=(1, 2)).max(), 1) * _SAFETY
    if roaming:  # the fixed kernels may have turned an edge any way before these meet it
        any_way = np.eye(3) * np.linalg.norm(roaming.curvature, 2) * stretch**2
        curvature = curvature * roaming.stretch + (any_way if fixed.kernels else roaming.curvature)
        crease = roaming.crease * stretch
    columns = np.abs(np.ascontiguousarray(matrices[:, :, :3].T))
    own = np.einsum("ipk,jpk->ijk", columns, curvature @ columns).max(axis=2)
    return Roaming(1.0, own, crease and crease * float(greatest_scale(matrices).max()))


def greatest_scale(matrices: Floats) -> Floats:
    """(k,) no less than the most that each of `matrices` (k, 3, 4) lengthens a line."""
    linear = matrices[:, :, :3]
    return np.sqrt(np.einsum("kij,kij->k", linear, linear))


def _bent(
    surface: Surface,
    rows: Ints,
    props: Props,
    boxes: tuple[Floats, Floats],
    fixed: WarpStack,
    roaming: Roaming | None,
    tolerance: float,
) -> Surface:
    """The surface, subdivided for the instances in `rows`."""
    matrices = props.instances.matrices.take(rows, axis=0)
    if len(rows) > _CROWD:
        middles, halves = (part.take(rows, axis=1).T for part in boxes)
        reach = np.sqrt(np.einsum("ij,ij->i", halves, halves))
        smooth = reach <= fixed.detail_length
        smooth[~smooth] = reach[~smooth] <= fixed.detail_near(middles[~smooth], reach[~smooth])
        has_creases = any(step.name in ("min", "max") for step in fixed.program.steps)
        for part in blocks(len(rows)) if has_creases else ():
            ends = middles[part] - halves[part], middles[part] + halves[part]
            smooth[part] &= ~may_crease(fixed.program, *ends)
        if smooth.any():
            some = slice(None) if smooth.all() else smooth
            crowd = matrices[some], middles[some], reach[some].max()
            bound = _crowd_bound(fixed, roaming, *crowd)
            surface = subdivide(surface, WarpStack(), tolerance, roaming=bound)
        matrices = matrices[~smooth]
    return subdivide(surface, fixed, tolerance, matrices, roaming) if len(matrices) else surface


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
    instances, sizes = props.instances, boxes[1].max(axis=0)
    listed = [(props.props[number], rows) for number, rows in instances.by_prop()]
    users: dict[Surface, list[tuple[Prop, Ints]]] = {}
    for prop, rows in listed:
        for surface in prop.lods:
            users.setdefault(surface, []).append((prop, rows))

    def size_classes(rows: Ints) -> Ints:
        return (np.log2(np.maximum(sizes[rows], 1e-3)) // 2).astype(int)

    shared: dict[Surface, Surface] = {}
    by_size: dict[tuple[Surface, int], Surface] = {}
    for surface, uses in users.items():
        if not (bending := [(prop, rows) for prop, rows in uses if prop.follow == "deform"]):
            continue
        rows = np.concatenate([rows for _, rows in bending])
        try:
            whole = _bent(surface, rows, props, boxes, fixed, roaming, tolerance)
            added = len(whole.triangles) - len(surface.triangles)
            are_alike = len(bending) == len(uses) and sizes[rows].max() < 4 * sizes[rows].min()
            spare = 0 if are_alike else added * (sum(len(rows) for _, rows in uses) - 1)
            if spare <= _MOST_SPARE_TRIANGLES:
                shared[surface] = whole
                continue
            for size, some in sorted_runs(size_classes(rows)):
                by_size[surface, size] = (
                    whole
                    if len(some) == len(rows)
                    else _bent(surface, rows[some], props, boxes, fixed, roaming, tolerance)
                )
        except InputError as error:
            name = bending[0][0].name
            raise InputError(f'The prop "{name}": {error} Or set its Follow to None.') from None

    kinds, numbers = list[Prop](), np.empty_like(instances.props)
    for prop, rows in listed:
        is_split = prop.follow == "deform" and not all(lod in shared for lod in prop.lods)
        for size, some in sorted_runs(size_classes(rows) if is_split else np.zeros_like(rows)):
            own = [by_size.get((lod, size), lod) if is_split else lod for lod in prop.lods]
            numbers[rows[some]] = len(kinds)
            kinds.append(replace(prop, lods=tuple(shared.get(lod, lod) for lod in own)))
    return replace(props, props=tuple(kinds), instances=replace(instances, props=numbers))
