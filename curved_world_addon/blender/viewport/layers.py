"""Each thing that the overlay can show: its shapes, its labels and its rows in the legend."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import bpy
import numpy as np
from bpy.app.translations import pgettext_iface as translate

from ...arrays import Floats, unit
from ...errors import InputError
from ...guides import faults, walking, warp_grid
from ...guides.faults import GridZone
from ...guides.shapes import GREY, RED, Colour, Label, Shape, arrows, faded, quads, segments
from ...terrain.fitting import fit_zone, refuse_folds
from ...terrain.heightfield import Heightfield
from ...warp.stack import WarpStack
from .. import zones
from .reading import Warps

GAP_COLOUR: Colour = (1.0, 0.25, 0.85, 1.0)
_CURVED_PATH: Colour = (1.0, 0.55, 0.1, 1.0)
_FLAT_PATH: Colour = (0.55, 0.85, 1.0, 1.0)
ORIGIN_COLOUR: Colour = (1.0, 0.63, 0.16, 1.0)


@dataclass(frozen=True)
class Row:
    """A line of the legend. With no colour it is a heading."""

    text: str
    colour: Colour | None = None
    #: Whether the scale of stretches goes under it.
    has_scale: bool = False


@dataclass(eq=False)
class Layer:
    shapes: list[Shape] = field(default_factory=list)
    #: A label with no text is a dot.
    labels: list[Label] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)
    #: The shapes on the graphics card, once they have been drawn.
    batches: list[Any] | None = None


def length_text(metres: float) -> str:
    """In the scene's units, as Blender writes lengths."""
    scene = bpy.context.scene
    system = scene.unit_settings.system
    if system == "NONE":
        return f"{metres / zones.metres_per_unit(scene):.4g}"
    return bpy.utils.units.to_string(system, "LENGTH", metres, precision=4)


def grid(zone: GridZone, warps: Warps, spacing: float) -> Layer:
    found = warp_grid.warp_grid(zone, warps.shown, spacing, warps.player)
    text = translate("{zone}: stretch ×{least:.2f} to ×{most:.2f}, lines every {spacing}")
    least, most = found.extremes
    values = {"zone": zone.name, "least": least, "most": most, "spacing": length_text(spacing)}
    rows = [Row(text.format(**values), has_scale=True)]
    if found.has_overlap:
        rows.append(Row(translate("Overlap: the level passes through itself"), RED))
    if found.has_trim:
        rows.append(Row(translate("Past the far pole: a build trims this"), GREY))
    # A dark edge keeps the lines legible on ground of their own colour.
    edge = Shape(found.lines.corners, (0.0, 0.0, 0.0, 0.4), found.lines.width + 1.5)
    return Layer([edge, found.lines], rows=rows)


def up_arrows(zone: GridZone, warps: Warps, spacing: float) -> Layer:
    shape = warp_grid.up_arrows(zone, warps.shown, spacing, warps.player)
    return Layer([shape], rows=[Row(translate("Up"), warp_grid.UP_COLOUR)])


def borders(zone: GridZone, warps: Warps, chunk: tuple[float, float]) -> Layer:
    shape = warp_grid.chunk_borders(zone, warps.shown, chunk, warps.player)
    return Layer([shape], rows=[Row(translate("Chunk Borders"), warp_grid.BORDER_COLOUR)])


def bounds(terrain: Heightfield, shown: WarpStack, chunk: tuple[float, float]) -> Layer:
    shape = warp_grid.warped_bounds(terrain, shown, chunk)
    return Layer([shape], rows=[Row(translate("Warped Bounds"), warp_grid.BOUNDS_COLOUR)])


def refusal(zone: GridZone, points: Floats) -> str:
    """What Build would say of the zone and its folded `points`, with a radius that would work."""
    try:
        fit_zone(zone)
        if not zone.following:
            refuse_folds(zone.stack, points)
    except InputError as error:
        return str(error)
    return ""


def folds(zone: GridZone, shown: WarpStack, points: Floats, reason: str) -> Layer:
    reason = reason or translate("The warp folds it inside out. Use a larger radius.")
    text = translate("Build will refuse {zone}.").format(zone=zone.name)
    layer = Layer(rows=[Row(f"{text} {reason}", RED)])
    triangles = faults.patches(zone.terrain, points)
    if len(triangles):
        layer.shapes.append(Shape(shown.warp(triangles), faded(RED, 0.6), on_top=True))
    nearest_middle = np.linalg.norm(points - points.mean(axis=0), axis=1).argmin()
    layer.labels.append(Label(shown.warp(points[nearest_middle]), translate("Fold"), RED))
    return layer


def gaps(first: GridZone, second: GridZone, *shown: WarpStack) -> Layer:
    """Seen from the edges of `first`, or else of `second`, which may be an island in it."""
    found = faults.gaps(first, second)
    if not found:
        found, shown = faults.gaps(second, first), shown[::-1]
    layer = Layer()
    for gap in found:
        here, there = (stack.warp(gap.pairs[:, side]) for side, stack in enumerate(shown))
        is_open = np.isfinite(gap.widths)
        near, far = segments(here, is_open), segments(there, is_open)
        rungs = np.stack([here, there], axis=1)[is_open][::8]
        layer.shapes += [
            Shape(quads(np.hstack([near, far[:, ::-1]])), faded(GAP_COLOUR, 0.25), on_top=True),
            Shape(rungs, faded(GAP_COLOUR, 0.6), 1.0, on_top=True),
            Shape(np.concatenate([near, far]), GAP_COLOUR, 2.5, on_top=True),
        ]
        widest = np.flatnonzero(gap.widths >= np.nanmax(gap.widths) - 1e-3)
        at = widest[len(widest) // 2]
        size = length_text(gap.widths[at])
        label = translate("Gap {size}").format(size=size)
        layer.labels.append(Label((here[at] + there[at]) / 2, label, GAP_COLOUR))
        text = translate("Gap of up to {size} between {first} and {second}")
        layer.rows.append(
            Row(text.format(size=size, first=first.name, second=second.name), GAP_COLOUR)
        )
    return layer


def _path_shapes(logic: Floats, stack: WarpStack, colour: Colour) -> list[Shape]:
    """The line, faint where it is hidden, with arrowheads along it."""
    line = stack.warp(logic)
    along = walking.distances_along(logic)
    at = np.searchsorted(along, np.linspace(0, along[-1], 14)[1:-1]).clip(1)
    forward = unit(line[at] - line[at - 1])
    side = np.cross(forward, stack.up(logic[at]))
    offsets = forward * along[-1] / 40
    heads = arrows(line[at] - offsets, offsets, side * 1.5)[len(at) :]
    pieces = np.concatenate([segments(line), heads])
    return [Shape(pieces, faded(colour, 0.35), 1.5, on_top=True), Shape(pieces, colour, 3.5)]


def path(lines: Sequence[Floats], terrain: Heightfield | None, stack: WarpStack) -> Layer:
    layer = Layer()
    lengths = np.zeros(2)
    for logic in (walking.draped(line, terrain) for line in lines):
        if len(logic) < 2:
            continue
        warped = stack.warp(logic)
        lengths += [walking.distances_along(points)[-1] for points in (logic, warped)]
        ties = np.stack([logic, warped], axis=1)[np.linspace(0, len(logic) - 1, 25).astype(int)]
        layer.shapes += [
            Shape(ties, faded(_FLAT_PATH, 0.35), 1.0),
            *_path_shapes(logic, WarpStack(), _FLAT_PATH),
            *_path_shapes(logic, stack, _CURVED_PATH),
        ]
    flat, curved = map(length_text, lengths)
    layer.rows = [
        Row(translate("Path in the flat level: {length}").format(length=flat), _FLAT_PATH),
        Row(translate("Path as the player sees it: {length}").format(length=curved), _CURVED_PATH),
    ]
    return layer


def origins(places: Sequence[Sequence[float]], shown: WarpStack) -> Layer:
    """A dot where each logic origin is drawn, tied to where it is in the flat level."""
    logic = np.array(places)
    warped = shown.warp(logic)
    ties = Shape(np.stack([logic, warped], axis=1), faded(ORIGIN_COLOUR, 0.5), 1.0, on_top=True)
    return Layer([ties], [Label(point, "", ORIGIN_COLOUR) for point in warped])
