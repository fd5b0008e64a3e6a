"""A spot check of a PVS, which shares no reasoning with the bake.

It casts segments from random cameras to points on what they are said not to see, against the
export's own triangles as an engine may draw them. A report is therefore certain, while something
that is barely in sight may be missed.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..terrain.freeform.meshes import FreeformChunk
from ..terrain.meshes import ChunkMeshes
from .casting import Segments
from .drawn import CHUNK, FAR, PROPS, Drawing
from .pvs import Pvs

if TYPE_CHECKING:
    from ..formats.world import Zone

_CAMERAS = 128
_MOST_HOME_CHUNKS = 32  # that cameras stand in
_TRIES = 24  # places tried for a camera
_DRAWS = 16  # parts of each kind that a camera looks at
_POINTS = 96  # on each of those, of which it keeps the culled ones that face it
_LINES = 64  # for each camera and each kind of bit
_MOST_REPORTS = 5
_NAMES = ("the ground", "the chunk", "the props of chunk", "the far-field node")
_NODE = -1


@dataclass(frozen=True, eq=False)
class _Camera:
    logic: Floats
    warped: Floats
    player: Floats
    view_cell: Ints


@dataclass(frozen=True, eq=False)
class _Lines:
    """From one camera to points of parts that one kind of bit culls."""

    camera: _Camera
    kind: int
    #: (n,) rows of the drawing's table, and (n, 3) points.
    parts: Ints
    logic: Floats
    warped: Floats


def find_wrong_culls(
    zone: Zone, pvs: Pvs, chunks: Sequence[ChunkMeshes | FreeformChunk], seed: int = 0
) -> list[str]:
    """A sentence for each of the first few places where the PVS culls what is in sight."""
    rng = np.random.default_rng(seed)
    drawing = Drawing(zone, chunks, rng)
    cameras = list(_cameras(drawing, pvs, rng))
    bundles = [lines for camera in cameras for lines in _culled(drawing, pvs, camera, rng)]
    if not bundles:
        return []
    counts = [len(lines.parts) for lines in bundles]
    starts = np.repeat([lines.camera.warped for lines in bundles], counts, axis=0)
    ends = np.concatenate([lines.warped for lines in bundles])
    # Chunks are judged among all chunks. Props and far nodes must also bear the far field.
    shown = np.array([drawing.shown(b.camera.player, b.kind > CHUNK) for b in bundles])
    owners = np.repeat(np.arange(len(bundles)), counts)
    clear = drawing.clear(Segments(starts.T.copy(), (ends - starts).T.copy()), shown, owners)

    reports: dict[int, list[str]] = {}
    firsts = np.cumsum(counts) - counts
    for bundle, place in zip(*np.unique(owners[clear], return_index=True), strict=True):
        lines = bundles[bundle]
        text = _report(drawing, lines, clear[place] - firsts[bundle])
        reports.setdefault(lines.kind, []).append(text)
    return [text for texts in reports.values() for text in texts[:_MOST_REPORTS]]


def _report(drawing: Drawing, lines: _Lines, number: int) -> str:
    def text(point: Floats) -> str:
        return f"({', '.join(f'{value:.2f}' for value in point)})"

    camera, name = lines.camera, _NAMES[lines.kind + 1]
    depth, column, row = drawing.keys[lines.parts[number]].tolist()
    if lines.kind != _NODE:
        name += f" {column}, {row}" + f" of depth {depth}" * (lines.kind == FAR)
    seen = f"The PVS culls {name} at {text(lines.logic[number])}, in sight of {text(camera.logic)}"
    is_aside = (camera.player[:2] != camera.logic[:2]).any()
    return seen + (f" with the player at {text(camera.player)}." if is_aside else ".")


def _cameras(drawing: Drawing, pvs: Pvs, rng: np.random.Generator) -> Iterator[_Camera]:
    """Over any floor, mostly as high and as far from the player as the PVS allows."""
    view, stack = pvs.view, drawing.zone.stack
    grid, is_baked = drawing.zone.layout.grid, pvs.baked
    floors: list[Floats] = []
    for home in rng.permutation(np.flatnonzero(drawing.kinds == CHUNK)):
        cells = drawing.zone.layout.chunk_slices(tuple(drawing.keys[home, 1:]))[0]
        own = tuple(slice(at.start // view.size, -(-at.stop // view.size)) for at in cells)
        if is_baked[own].any() and len(floors) < _MOST_HOME_CHUNKS:
            points = drawing.floor_points(home)
            under = grid.to_cells(points[:, :2]).clip(0, np.subtract(grid.cells, 1)) // view.size
            points = points[is_baked[tuple(under.astype(int).T[::-1])]]
            floors += [points] * bool(len(points))
    for number in range(_CAMERAS if floors else 0):
        floor = floors[number * len(floors) // _CAMERAS]
        for player in floor[rng.integers(len(floor), size=_TRIES)]:
            angle, aside = rng.uniform(0, 2 * np.pi), view.camera_reach * 0.999 * (number % 4 > 0)
            eye = player + aside * np.array([np.cos(angle), np.sin(angle), 0])
            if aside and pvs.follows_ground:
                eye[2] = drawing.zone.height_at(eye[:2])
            eye[2] += view.eye_height * (rng.uniform(0.3, 1) if number % 3 == 0 else 1)
            for drop in (2 * view.eye_depth, 2 * drawing.zone.layout.tolerances[0]):
                eye[2] -= drop
                if (view_cell := pvs.view_cell_at(eye, player)) is not None:
                    break
            if view_cell is not None and not drawing.is_buried(eye):
                yield _Camera(eye, stack.warp(eye), player, view_cell)
                break


def _culled(
    drawing: Drawing, pvs: Pvs, camera: _Camera, rng: np.random.Generator
) -> Iterator[_Lines]:
    """Some of the points that face a camera but are culled, with more of those nearby."""
    cell, kinds, (_, columns, rows) = camera.view_cell, drawing.kinds, drawing.keys.T
    hidden_far = pvs.hidden_far_nodes(cell)
    far = np.flatnonzero(drawing.shown(camera.player, True) & (kinds == FAR))
    culled_far = np.zeros(len(kinds), bool)
    culled_far[far] = [tuple(key) in hidden_far for key in drawing.keys[far].tolist()]
    chunks = (kinds == CHUNK) & pvs.hidden_chunks(cell)[rows, columns]
    choices: dict[int, Bools] = {
        _NODE: kinds == CHUNK,
        CHUNK: chunks,
        PROPS: (kinds == PROPS) & pvs.hidden_props(cell)[rows, columns],
        FAR: culled_far,
    }
    gaps = camera.warped.clip(drawing.bounds[:, 0], drawing.bounds[:, 1]) - camera.warped
    nearness = 1 / ((gaps**2).sum(axis=1) + drawing.chunk_size**2)
    for kind, chosen in choices.items():
        if not chosen.any():
            continue
        parts = rng.choice(len(kinds), _DRAWS, p=chosen * nearness / nearness[chosen].sum())
        points = np.stack([drawing.points(part, _POINTS, kind != _NODE) for part in parts])
        logic, warped, normals = points.reshape(-1, 3, 3).swapaxes(0, 1)
        kept = ((camera.warped - warped) * normals).sum(axis=1) > 0
        if kind == _NODE:
            kept &= pvs.hidden_ground(cell, logic[:, :2])
        taken = rng.permutation(np.flatnonzero(kept))[: _LINES * (2 if kind == _NODE else 1)]
        if len(taken):
            yield _Lines(camera, kind, parts[taken // _POINTS], logic[taken], warped[taken])
