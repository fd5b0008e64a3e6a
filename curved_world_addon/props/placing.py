"""Where each follow mode draws a prop, and boxes that hold it there."""

import math
from functools import lru_cache
from itertools import product

import numpy as np

from ..arrays import Floats
from ..parallel import map_threads
from ..terrain.freeform.vectors import cross, direction
from ..warp.derivatives import jacobian_columns
from ..warp.evaluation import evaluate_axes
from ..warp.expression import Program
from ..warp.intervals import output_ranges
from ..warp.stack import WarpStack
from .model import FOLLOW_MODES, Prop, Props, transformed

DEFORM, RIGID, POSITION, NONE = range(len(FOLLOW_MODES))
#: (8, 3): the corners of the box from -1 to 1.
CORNERS = np.array(list(product((-1.0, 1.0), repeat=3)))
_BLOCK = 1 << 13  # instances at a time, so that temporaries stay in the processor's cache
_MOST_CUTS = 16


def blocks(count: int, size: int = _BLOCK) -> list[slice]:
    return [slice(start, start + size) for start in range(0, count, size)]


@lru_cache(maxsize=8)
def _standing(stack: WarpStack) -> Program:
    warped = stack.trace()
    _, ahead, up = jacobian_columns(warped)
    return Program([*warped, *ahead, *up])


def stand(stack: WarpStack, anchors: Floats) -> tuple[Floats, Floats]:
    """Where logic `anchors` (3, n) are drawn, and the axes (3, 3, n) of what stands there.

    Z is up, and Y is as near as it can be to where logic Y is bent.
    """
    outputs = evaluate_axes(_standing(stack), dict(zip("xyz", anchors, strict=True)))
    place, ahead, up = np.array(np.broadcast_arrays(*outputs)).reshape(3, 3, -1)
    up = direction(up)
    right = direction(cross(ahead, up))
    return place, np.array([right, cross(up, right), up])


def drawn(stack: WarpStack, follow: str, logic: Floats, anchors: Floats) -> Floats:
    """Where the logic points (k, n, 3) of k instances with `anchors` (k, 3) are drawn."""
    if follow in ("deform", "none"):
        return stack.warp(logic) if follow == "deform" else logic
    offsets, (place, axes) = logic - anchors[:, None], stand(stack, anchors.T)
    return place.T[:, None] + (offsets @ axes.transpose(2, 0, 1) if follow == "rigid" else offsets)


def logic_boxes(props: Props, threads: int = 0) -> tuple[Floats, Floats]:
    """Each instance's logic box, as its middle (3, n) and half its size (3, n)."""
    boxes = np.array([prop.box for prop in props.props]).reshape(-1, 2, 3)
    own = np.concatenate([boxes.mean(axis=1), np.ptp(boxes, axis=1) / 2], axis=1).T
    middles, halves = np.empty((2, 3, len(props.instances)))

    def measure(rows: slice) -> None:
        columns = np.ascontiguousarray(props.instances.matrices[rows].T, np.float64)
        middle, half = np.split(own.take(props.instances.props[rows], axis=1), 2)
        middles[:, rows] = columns[3] + sum(columns[i] * middle[i] for i in range(3))
        halves[:, rows] = sum(np.abs(columns[i]) * half[i] for i in range(3))

    map_threads(measure, blocks(len(props.instances)), threads)
    return middles, halves


def _bent_boxes(stack: WarpStack, low: Floats, high: Floats) -> tuple[Floats, Floats]:
    """A range's excess grows with its box, so boxes are cut up where they are few or large."""
    cuts = min(max(math.isqrt(_BLOCK // low.shape[1]), 1), _MOST_CUTS)
    if cuts > 1:
        least, most = stack.bounds(low.T, high.T, cuts).swapaxes(0, 1)
    else:
        least, most = output_ranges(stack.program, low.T, high.T)
    is_large = (high - low)[:2].max(axis=0) > stack.detail_length * cuts / 2
    large = np.flatnonzero(is_large & (cuts < _MOST_CUTS))
    for part in blocks(len(large), _BLOCK // _MOST_CUTS**2):
        rows = large[part]
        least[rows], most[rows] = stack.bounds(low.T[rows], high.T[rows], _MOST_CUTS).swapaxes(0, 1)
    return least.T, most.T


def _merged_box(stack: WarpStack, prop: Prop, matrix: Floats) -> tuple[Floats, Floats]:
    """For a prop whose corners each have an anchor of their own."""
    surface = prop.lods[0]
    used, corners = np.unique(surface.triangles, return_index=True)
    own = surface.positions[used], surface.attributes["anchor"].reshape(-1, 3)[corners]
    logic, anchors = (transformed(matrix[None], points)[0] for points in own)
    points = drawn(stack, prop.follow, logic[:, None], anchors)[:, 0]
    return points.min(axis=0), points.max(axis=0)


def warped_boxes(
    props: Props, boxes: tuple[Floats, Floats], stack: WarpStack, threads: int = 0
) -> tuple[Floats, Floats]:
    """The least (3, n) and greatest (3, n) drawn point of each of the `logic_boxes`."""
    least, most = boxes[0] - boxes[1], boxes[0] + boxes[1]
    modes, anchors = props.modes(), props.instances.anchors

    def measure(block: slice) -> None:
        present = np.flatnonzero(np.bincount(modes[block])[:NONE])
        for mode in present:
            chosen = modes[block] == mode
            rows = block if chosen.all() else np.flatnonzero(chosen) + block.start
            if mode == DEFORM:
                least[:, rows], most[:, rows] = _bent_boxes(stack, least[:, rows], most[:, rows])
                continue
            held = np.ascontiguousarray(anchors[rows].T, np.float64)
            offset, half = boxes[0][:, rows] - held, boxes[1][:, rows]
            place, axes = stand(stack, held)
            if mode == RIGID:
                offset = np.einsum("ijn,in->jn", axes, offset)
                half = np.einsum("ijn,in->jn", np.abs(axes), half)
            middle = place + offset
            least[:, rows], most[:, rows] = middle - half, middle + half

    if stack.kernels:
        map_threads(measure, blocks(len(modes)), threads)
    anchored = np.array([p.merged and "anchor" in p.lods[0].attributes for p in props.props], bool)
    for row in np.flatnonzero(anchored[props.instances.props]):
        prop, matrix = props.props[props.instances.props[row]], props.instances.matrices[row]
        least[:, row], most[:, row] = _merged_box(stack, prop, matrix)
    return least, most
