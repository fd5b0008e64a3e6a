"""The logic grid as warped, and what can be drawn along with it.

`zone.stack` is the warp that a build would use, and decides the colours. `shown` is the warp on
screen, which may be flatter, and decides where things are drawn.
"""

import math
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise, product

import numpy as np

from ..arrays import Bools, Floats, unit
from ..terrain.heightfield import Grid, Heightfield, samples_touching
from ..warp.folds import folded
from ..warp.stack import WarpStack
from .faults import GridZone, overlapping, trimmed
from .shapes import GREY, RED, Colour, Shape, arrows, box_edges, segments

#: Warped length over logic length, and its colour. None is near red.
STRETCH_COLOURS: dict[float, Colour] = {
    0.5: (0.45, 0.2, 1.0, 1.0),
    0.8: (0.05, 0.5, 1.0, 1.0),
    1.0: (0.1, 0.8, 0.5, 1.0),
    1.25: (0.95, 0.9, 0.1, 1.0),
    2.0: (1.0, 0.62, 0.1, 1.0),
}
UP_COLOUR: Colour = (0.55, 0.8, 1.0, 1.0)
BORDER_COLOUR: Colour = (1.0, 1.0, 1.0, 1.0)
BOUNDS_COLOUR: Colour = (0.95, 0.6, 0.95, 0.8)

_LINES = 40  # at most, across the longer side, when the spacing is automatic
_MOST_LINES = 200
_STEPS = 256  # along a line

Place = tuple[float, float]
#: Metres along the grid's columns and rows.
Size = tuple[float, float]


def line_spacing(grid: Grid, wanted: float = 0.0) -> float:
    """Metres between lines: `wanted`, unless that is 0 or too fine to draw, or a round figure."""
    least = max(grid.size) / (_MOST_LINES if wanted else _LINES)
    if wanted >= least:
        return wanted
    decade = 10.0 ** math.floor(math.log10(least))
    return next(decade * step for step in (1, 2, 5, 10) if decade * step >= least)


def stretch(stack: WarpStack, points: Floats) -> Floats:
    """How much level ground is lengthened at logic points, in the direction that changes most."""
    dx, dy, _ = np.moveaxis(stack.jacobian(points), -1, 0)
    xx, xy, yy = ((a * b).sum(axis=-1) for a, b in ((dx, dx), (dx, dy), (dy, dy)))
    mean, spread = (xx + yy) / 2, np.hypot((xx - yy) / 2, xy)
    longest, shortest = np.sqrt(mean + spread), np.sqrt(np.maximum(mean - spread, 0))
    return np.where(longest * shortest >= 1, longest, shortest)


def stretch_colours(ratios: Floats) -> Floats:
    stops, colours = np.log(list(STRETCH_COLOURS)), np.array(list(STRETCH_COLOURS.values()))
    at = np.log(np.maximum(ratios, 1e-9))
    return np.stack([np.interp(at, stops, channel) for channel in colours.T], axis=-1)


def _drape(zone: GridZone, cells: Floats, player: Place) -> tuple[Floats, Bools]:
    """Logic points of the ground at grid positions, and which of them the game would draw."""
    points = zone.terrain.grid.points(cells, zone.terrain.surface(cells))
    drawn = np.isfinite(zone.terrain.height_at(points[..., :2]))
    if zone.following:
        drawn &= np.linalg.norm(points[..., :2] - player, axis=-1) <= zone.following.draw_distance
    return points, drawn


def _lines(grid: Grid, step: Floats) -> Floats:
    """(lines, points, 2) grid positions, with a line every `step` cells and one on each edge."""
    families = []
    for axis, count in enumerate(grid.cells):
        stops = np.append(np.arange(0, count - step[axis] * 1e-3, step[axis]), count)
        along = np.linspace(0, grid.cells[1 - axis], _STEPS + 1)
        pair = np.broadcast_arrays(stops[:, None], along)
        families.append(np.stack(pair[::-1] if axis else pair, axis=-1))
    return np.concatenate(families)


@dataclass(frozen=True, eq=False)
class WarpGrid:
    lines: Shape
    #: The least and the most `stretch` along the lines.
    extremes: tuple[float, float]
    has_overlap: bool
    has_trim: bool


def warp_grid(zone: GridZone, shown: WarpStack, spacing: float, player: Place = (0, 0)) -> WarpGrid:
    """Lines `spacing` metres apart: red at folds and overlaps, and grey past a far pole."""
    grid = zone.terrain.grid
    points, drawn = _drape(zone, _lines(grid, spacing / np.array(grid.spacing)), player)
    ratios = stretch(zone.stack, points)
    folds, lost = folded(zone.stack, points), trimmed(zone.stack, points) & drawn
    overlaps = np.zeros_like(drawn)
    is_sound = drawn & ~folds & ~lost
    if is_sound.any() and not zone.following:
        overlaps[is_sound] = overlapping(zone.terrain, zone.stack, points[is_sound])
    colours = stretch_colours(ratios)
    colours[folds | overlaps], colours[lost] = RED, GREY
    sound = ratios[is_sound]
    return WarpGrid(
        Shape(segments(shown.warp(points), drawn), segments(colours, drawn)),
        (float(sound.min()), float(sound.max())) if len(sound) else (1.0, 1.0),
        bool(overlaps.any()),
        bool(lost.any()),
    )


def up_arrows(zone: GridZone, shown: WarpStack, spacing: float, player: Place = (0, 0)) -> Shape:
    """An arrow `spacing` long at every other crossing of the grid's lines."""
    grid = zone.terrain.grid
    steps = 2 * spacing / np.array(grid.spacing)
    stops = [np.arange(0, n + 1e-6, step) for n, step in zip(grid.cells, steps, strict=True)]
    points, drawn = _drape(zone, np.stack(np.meshgrid(*stops), axis=-1), player)
    feet = points[drawn]
    dx, dy, up = unit(np.moveaxis(shown.jacobian(feet), -1, 0))
    return Shape(arrows(shown.warp(feet), up * spacing, dx, dy), UP_COLOUR, 1.5)


def chunk_borders(zone: GridZone, shown: WarpStack, chunk: Size, player: Place = (0, 0)) -> Shape:
    grid = zone.terrain.grid
    points, drawn = _drape(zone, _lines(grid, np.divide(chunk, grid.spacing)), player)
    return Shape(segments(shown.warp(points), drawn), BORDER_COLOUR, 3.5)


@lru_cache(maxsize=4)
def _chunk_boxes(terrain: Heightfield, chunk: Size) -> Floats:
    """(n, 2, 3) logic minima and maxima of the chunks that have ground."""
    grid, boxes = terrain.grid, []
    steps = np.maximum(np.divide(chunk, grid.spacing), 1)
    stops = [
        np.append(np.arange(0, n - 1e-6, s), n) for n, s in zip(grid.cells, steps, strict=True)
    ]
    for xs, ys in product(*(pairwise(np.round(axis, 6)) for axis in stops)):
        west, south, east, north = int(xs[0]), int(ys[0]), math.ceil(xs[1]), math.ceil(ys[1])
        ground = samples_touching(~terrain.holes[south:north, west:east])
        heights = terrain.heights[south : north + 1, west : east + 1][ground]
        if len(heights):
            xy = grid.to_logic(list(product(xs, ys)))
            boxes.append([[*xy.min(axis=0), heights.min()], [*xy.max(axis=0), heights.max()]])
    return np.array(boxes)


forget_terrains = _chunk_boxes.cache_clear


def warped_bounds(terrain: Heightfield, shown: WarpStack, chunk: Size) -> Shape:
    """A box round each chunk's warped ground."""
    boxes = _chunk_boxes(terrain, chunk)
    cuts = min(max(math.isqrt(16384 // len(boxes)), 1), 16)
    return Shape(box_edges(shown.bounds(boxes[:, 0], boxes[:, 1], cuts)), BOUNDS_COLOUR, 1.0)
