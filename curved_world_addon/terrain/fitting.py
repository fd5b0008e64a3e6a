"""Checks a terrain against its warp: closes loops, trims a planet's far pole, refuses folds."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import product

import numpy as np

from ..arrays import Bools, Floats
from ..errors import InputError
from ..level import Following, Terrain, ZoneSource
from ..warp.evaluation import evaluate
from ..warp.expression import POSITION, Program
from ..warp.folds import folded_by, past_pole, unfolded
from ..warp.kernels import Bend, Kernel, Spherify
from ..warp.stack import WarpStack
from .closing import close, with_dome_images
from .freeform import fitting as mesh_fitting
from .freeform.source import MeshTerrain
from .freeform.surfaces import highest
from .heightfield import MAX_SAMPLES_A_SIDE, Heightfield, cells_touching
from .roaming import local_part, places_in_view, tightest_part

_PROBES_A_SIDE = 128
_SEAM_STEP = 0.005  # metres: what rounding heights does anyway
_WIDEST_TRIMMED_CELL = 1 / 16  # of the planet's radius
_MOST_CELLS_TO_HALVE = 1 << 18


def fit_zone(zone: ZoneSource) -> tuple[ZoneSource, list[str]]:
    """The zone as it will be built, and notes on what that changed or found."""
    if zone.following:
        return _fit_following(zone, zone.following)
    closure = close(zone.stack, zone.terrain.grid)
    stack, terrain = closure.stack, replace(zone.terrain, wraps=closure.wraps)
    notes = [*closure.notes, *_seam_notes(terrain)]
    if stack.kernels:
        terrain, trimmed = _trim_pole(terrain, stack)
        probes = probe_points(terrain, stack)
        refuse_folds(stack, probes)
        notes += trimmed + _overlap_notes(terrain, stack, probes)
    return replace(zone, stack=stack, terrain=terrain), notes


def _fit_following(zone: ZoneSource, following: Following) -> tuple[ZoneSource, list[str]]:
    if not (0 < following.draw_distance < math.inf and 0 < following.tightest_radius < math.inf):
        raise InputError("A following zone needs a draw distance and a tightest radius above 0.")
    terrain = replace(zone.terrain, wraps=following.wraps)
    stack = with_dome_images(zone.stack, terrain.grid, terrain.wraps)
    fixed, moving = local_part(stack), tightest_part(stack, following)
    probes = probe_points(terrain, fixed)
    refuse_folds(fixed, probes)
    places = places_in_view(terrain.grid, following, fixed.warp(probes)[:, 2])
    for kernel, local in zip(moving.kernels, moving.in_kernel_frames(places), strict=True):
        if past_pole(kernel, local).any():
            radius = abs(kernel.radii[0])
            raise InputError(
                f"The draw distance reaches past the far pole of {kernel.label}. Make it at most "
                f"{math.floor(math.pi * radius)} m, or raise the tightest radius."
            )
    refuse_folds(moving, places, " from the player, at its tightest radius")
    return replace(zone, stack=stack, terrain=terrain), _seam_notes(terrain)


def _seam_step(terrain: Terrain, axis: int) -> float:
    """The greatest difference in height between the two edges that meet along an axis."""
    if isinstance(terrain, Heightfield):
        return float(np.abs(terrain.seam_steps(axis)).max())
    cells = np.zeros((2, terrain.grid.cells[1 - axis] + 1, 2))
    cells[1, :, axis], cells[:, :, 1 - axis] = terrain.grid.cells[axis], np.arange(cells.shape[1])
    edges = highest(
        terrain.positions, terrain.triangles, terrain.grid.to_logic(cells).reshape(-1, 2)
    )
    return float(np.nanmax(np.abs(np.subtract(*edges.reshape(2, -1))), initial=0))


def _seam_notes(terrain: Terrain) -> list[str]:
    notes = []
    for axis in np.flatnonzero(terrain.wraps).tolist():
        text = f"The level closes: its {'south and north' if axis else 'west and east'} edges meet"
        if (step := _seam_step(terrain, axis)) > _SEAM_STEP:
            covered = isinstance(terrain, Heightfield)
            text += f", with a step of up to {step:.2f} m that "
            text += "skirts cover" if covered else "stays open. Make the two edges match"
        notes.append(f"{text}.")
    return notes


def _trim_pole(terrain: Terrain, stack: WarpStack) -> tuple[Terrain, list[str]]:
    if isinstance(terrain, MeshTerrain):
        return mesh_fitting.trim_pole(terrain, stack)
    planets = [k for k in stack.kernels if isinstance(k, Spherify) and not k.is_local]
    if not planets:
        return terrain, []
    rough = zip(stack.kernels, stack.in_kernel_frames(probe_points(terrain, stack)), strict=True)
    if not any(past_pole(kernel, local * 1.1).any() for kernel, local in rough):
        return terrain, []

    given = terrain
    terrain = _fine_enough_to_trim(terrain, min(abs(planet.radius) for planet in planets))
    beyond = np.zeros(terrain.heights.shape, bool)
    columns = np.arange(beyond.shape[1])
    for rows in np.array_split(np.arange(len(beyond)), -(-beyond.size // 2**20)):
        cells = np.stack(np.meshgrid(columns, rows), axis=-1)
        points = terrain.grid.points(cells, terrain.heights[rows])
        for kernel, local in zip(stack.kernels, stack.in_kernel_frames(points), strict=True):
            beyond[rows] |= past_pole(kernel, local)
    lost = cells_touching(beyond) & ~terrain.holes
    holes = terrain.holes | lost
    if holes.all():
        raise InputError(
            f"Every cell of the terrain reaches past the far pole of {planets[0].label}. Centre it "
            f"on the terrain, with a radius of at least {np.hypot(*terrain.grid.size) / 6:.0f} m."
        )
    if not lost.any():
        return given, []
    share = lost.sum() / (~terrain.holes).sum()
    note = f"Trimmed {lost.sum():,} cells ({share:.1%} of the ground) past the planet's far pole."
    if terrain is not given:
        note += f" Cells were cut to {max(terrain.grid.spacing):.4g} m to follow it closely."
    return replace(terrain, holes=holes), [note]


def _fine_enough_to_trim(terrain: Heightfield, radius: float) -> Heightfield:
    """Cells are trimmed whole, so coarse ones would take much of the planet with them."""
    while (
        max(terrain.grid.spacing) > _WIDEST_TRIMMED_CELL * radius
        and terrain.holes.size <= _MOST_CELLS_TO_HALVE
        and 2 * max(terrain.grid.cells) < MAX_SAMPLES_A_SIDE
    ):
        terrain = terrain.halved()
    return terrain


def probe_points(terrain: Terrain, stack: WarpStack) -> Floats:
    """(n, 3) points of the ground at which a fold would show first.

    They are an even lattice, the highest and lowest samples along it, and a finer lattice under
    each local kernel.
    """
    if isinstance(terrain, MeshTerrain):
        return mesh_fitting.probe_points(terrain, stack)
    grid = terrain.grid
    lines = [np.linspace(0, cells, _PROBES_A_SIDE + 1) for cells in grid.cells]
    places = [np.stack(np.meshgrid(*lines), axis=-1).reshape(-1, 2)]
    has_holes = terrain.holes.any()
    for rows in np.array_split(np.arange(grid.cells[1] + 1), min(_PROBES_A_SIDE, grid.cells[1])):
        band = slice(rows[0], rows[-1] + 1)
        for sign in (1, -1):
            heights = terrain.heights[band] * sign
            if has_holes:
                heights[~terrain.has_ground_at_samples[band]] = -np.inf
            width = -(-heights.shape[1] // _PROBES_A_SIDE)
            tops = np.pad(heights.max(axis=0), (0, -heights.shape[1] % width), "edge")
            columns = tops.reshape(-1, width).argmax(axis=1) + np.arange(0, len(tops), width)
            places.append(np.stack([columns, rows[heights[:, columns].argmax(axis=0)]], axis=1))
    xy = [grid.to_logic(np.concatenate(places))]
    xy += [_footprint(kernel, max(grid.size)) for kernel in stack.kernels if kernel.is_local]
    everywhere = np.concatenate(xy)
    points = np.column_stack([everywhere, terrain.height_at(everywhere)])
    return points[np.isfinite(points[:, 2])]


def _footprint(kernel: Kernel, level_size: float) -> Floats:
    """(n, 2) logic positions over the part of the level that a local kernel curves."""
    span = np.linspace(-1, 1, 65)
    if isinstance(kernel, Bend):
        ahead = np.linspace(kernel.start, kernel.end or 0, 18)[1:-1]
        x, y = np.linspace(-level_size, level_size, 257), np.append(ahead, -ahead)
    else:
        x = y = span * vars(kernel)["range"]
    local = np.stack(np.meshgrid(x, y, [0.0]), axis=-1).reshape(-1, 3)
    return evaluate(Program(kernel.from_frame(POSITION)), local)[:, :2]


def refuse_folds(stack: WarpStack, points: Floats, where: str = "") -> None:
    """Raises an `InputError` if the warp folds any of the logic points (n, 3)."""
    for kernel, local in zip(stack.kernels, stack.in_kernel_frames(points), strict=True):
        folds = np.flatnonzero(folded_by(kernel, local))
        if len(folds):
            x, y, z = points[folds[np.abs(local[folds, 2]).argmax()]]
            radii = zip(kernel.radius_names, unfolded(kernel, local).radii, strict=True)
            cure = " and ".join(f"{name.replace('_', ' ')} of {r:.10g} m" for name, r in radii)
            raise InputError(
                f"{kernel.label} folds the level inside out at ({x:.0f}, {y:.0f}, {z:.0f}){where}. "
                f"A {cure} would work."
            )


def other_preimages(
    terrain: Terrain, stack: WarpStack, points: Floats, height: float, apart: float
) -> Iterator[tuple[Floats, Bools]]:
    """The logic points that are drawn where `points` (n, 3) are, nearest each corner of the map.

    Each (n, 3) comes with which of them are over ground and more than `apart` from their own point.
    """
    grid, warped = terrain.grid, stack.warp(points)
    for corner in product((0, 1), repeat=2):
        other = stack.unwarp(warped, grid.points(np.multiply(corner, grid.cells), height))
        cells = grid.to_cells(other[:, :2])
        # The edges are left out, since those of a closed level meet without overlapping.
        found = ((cells > 0.01) & (cells < np.subtract(grid.cells, 0.01))).all(axis=1)
        found &= np.linalg.norm(other - points, axis=1) > apart
        if isinstance(terrain, Heightfield):
            found[found] = np.isfinite(terrain.height_at(other[found, :2]))
        yield other, found


def _overlap_notes(terrain: Terrain, stack: WarpStack, probes: Floats) -> list[str]:
    """Looks for ground that is drawn within the height range of another part of the level."""
    points, heights = probes[:: max(len(probes) // 2000, 1) | 1], probes[:, 2]
    apart = 2 * max(terrain.grid.spacing)
    for other, overlaps in other_preimages(terrain, stack, points, heights.mean(), apart):
        overlaps &= np.abs(other[:, 2] - np.clip(other[:, 2], heights.min(), heights.max())) < 0.01
        if overlaps.sum() > 1:
            (x, y, _), (u, v, _) = points[overlaps][0], other[overlaps][0]
            return [
                f"The level passes through itself: ({x:.0f}, {y:.0f}) is drawn where ({u:.0f}, "
                f"{v:.0f}) is. Use a larger radius, or a following zone for a runner's track."
            ]
    return []
