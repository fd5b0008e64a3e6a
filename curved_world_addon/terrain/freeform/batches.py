"""Sets the simplifier up on some loose triangles, and turns its faces back into such."""

import numpy as np

from ...arrays import Floats, Ints
from ...bakes.atlas.packing import Atlas, extents
from .charting import chart_chunks, lay_out
from .indexing import digest
from .meshes import (
    NORMAL,
    POSITION,
    pack_normals,
)
from .reference import Job, Triangles
from .simplifier import Simplifier, Surface
from .topology import Sheets, find_places, join_sheets, link_faces
from .vectors import TINY, length

_COLOUR_LEEWAY = 1 / 32


class Batch:
    """Of whole chunks, whose borders stay; or, with `border_axis`, of the triangles that touch
    the borders across that axis, where only those borders change, on both sides at once.
    """

    def __init__(self, job: Job, triangles: Triangles, border_axis: int | None = None) -> None:
        self._job, self._triangles = job, triangles
        period = None if border_axis is None else job.borders.period
        corners = triangles.corners.reshape(-1, triangles.corners.shape[2])
        rows = np.ascontiguousarray(corners.T)
        links = link_faces(find_places(rows, triangles.chunks, period), triangles.materials)
        charts = None if period else chart_chunks(job, triangles, links)
        if charts:
            kinds = digest(triangles.materials, charts.numbers).repeat(3)
        else:
            kinds = digest(triangles.materials, triangles.directions, triangles.chunks).repeat(3)
            kinds = digest(kinds, *rows[:2])
        self._sheets = sheets = join_sheets(rows, kinds, links)
        self._vertices = vertices = corners.take(sheets.corners, axis=0)
        directions = triangles.directions[sheets.corners // 3]
        #: Of whole chunks, whose vertices then end in their `TEXEL` integers.
        self.atlases: list[Atlas] = []
        if charts:
            numbers = charts.numbers[sheets.corners // 3]
            texels, self.atlases = lay_out(job, vertices[:, POSITION], numbers, charts)
            self._vertices, directions = np.c_[vertices, texels], charts.directions[numbers]
        #: The chunks that it has.
        self.chunks = np.flatnonzero(np.bincount(triangles.chunks))
        self._owners = np.searchsorted(self.chunks, triangles.chunks[sheets.corners // 3])

        logic = job.coding.to_metres(vertices[:, POSITION])
        warped = job.fixed.warp(logic)
        #: (chunks, 2, 3) round the vertices.
        self.logic_boxes, self.warped_boxes = self._boxes(logic), self._boxes(warped)
        # Single precision is twice as fast, and serves unless a chunk is huge beside the tolerance.
        noise = 1e-6 * float(np.ptp(self.warped_boxes, axis=1).max())
        real = np.float32 if noise < job.layout.tolerances[0] / 50 else np.float64
        errors = triangles.errors[sheets.sources] + noise * (1 if real is np.float32 else 1e-8)

        def centred(points: Floats, boxes: Floats) -> Floats:
            return np.ascontiguousarray((points - boxes.mean(axis=1)[self._owners]).T, real)

        near_logic = centred(logic, self.logic_boxes)
        near_warped = centred(warped, self.warped_boxes) if job.fixed.kernels else near_logic
        sides = job.borders.sides(vertices)
        locked = sides > 0
        if border_axis is not None:
            locked &= (sheets.mates >= 0) & (
                sides == sides & sides[sheets.after] & sides[sheets.before]
            )
            locked = ~(locked & locked[sheets.mates])
        watched = _watched_values(job, sheets, vertices, near_logic)
        surface = Surface(near_logic, near_warped, locked, sides, directions, *watched)
        self._simplifier = Simplifier(sheets, surface, errors, job.roaming)

    def _boxes(self, points: Floats) -> Floats:
        return np.stack(extents(points, self._owners), axis=1)

    def reduce(self, tolerance: float) -> tuple[Triangles, Floats]:
        """What is left, in its first order, and its errors with any moving kernels' share."""
        simplifier, sheets, old = self._simplifier, self._sheets, self._triangles
        simplifier.reduce(tolerance, tolerance / self._job.layout.tolerances[0])
        faces, numbers = simplifier.faces, simplifier.numbers
        corners, sources = self._vertices.take(faces, axis=0), sheets.sources[numbers]

        # Flat-shaded faces stay flat-shaded.
        flat = np.flatnonzero(sheets.faceted[faces.T].any(axis=0))
        a, b, c = corners[flat, :, POSITION].swapaxes(0, 1) * np.array(self._job.coding.step)
        corners[flat, :, NORMAL] = pack_normals(np.cross(b - a, c - a))[:, None]
        intact = flat[(faces[flat] == sheets.faces[numbers[flat]]).all(axis=1)]
        corners[intact, :, : old.corners.shape[2]] = old.corners[sources[intact]]

        errors = simplifier.errors[numbers]
        materials, directions, chunks = (
            values[sources] for values in (old.materials, old.directions, old.chunks)
        )
        left = Triangles(corners, materials, directions, chunks, errors)
        return left, simplifier.with_roaming(errors, faces.T)


def _watched_values(
    job: Job, sheets: Sheets, vertices: Ints, logic: Floats
) -> tuple[Floats, Floats, Floats]:
    """A `Surface`'s values, slopes and leeway.

    An attribute may slide over the surface by the tolerance. The logic position is watched too,
    since ground that a warp makes flat is not flat to the game's physics.
    """
    watched = [(axis, np.ones_like(axis), 0.0) for axis in logic if job.fixed.kernels]
    a, b = sheets.edges
    spans = length(logic.take(a, axis=1) - logic.take(b, axis=1)) + TINY
    for channel, columns in job.coding.columns():
        leeway = 2 if channel.name.startswith("uv:") else _COLOUR_LEEWAY / channel.step
        for column in vertices[:, columns].T:
            if np.ptp(column) > leeway:
                values = (column - column.min()).astype(logic.dtype)
                rates, slopes = np.abs(values[a] - values[b]) / spans, np.zeros_like(values)
                for end in (a, b):
                    np.maximum.at(slopes, end, rates)
                watched.append((values, slopes, leeway))
    values, slopes, leeways = (
        np.array([entry[part] for entry in watched], logic.dtype).reshape(len(watched), width)
        for part, width in enumerate((len(vertices), len(vertices), 1))
    )
    return values, slopes, leeways
