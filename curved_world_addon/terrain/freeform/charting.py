"""Gives whole chunks their `tile_uv`: charts on one lattice of texels, shifted into an atlas."""

from dataclasses import dataclass

import numpy as np

from ...arrays import Floats, Ints
from ...bakes.atlas.charts import find_charts, project
from ...bakes.atlas.packing import ALIGNMENT, Atlas, extents, pack
from .meshes import POSITION, TEXEL
from .reference import Job, Triangles
from .topology import Links


@dataclass(frozen=True, eq=False)
class Charts:
    #: The chart of each loose triangle.
    numbers: Ints
    #: Of each chart.
    directions: Ints
    chunks: Ints


def _in_texels(job: Job, lattice: Ints) -> Floats:
    return lattice * np.array(job.texels_a_step)


def chart_chunks(job: Job, triangles: Triangles, links: Links) -> Charts:
    """A chart that reaches a border keeps its direction, which the next chunk has too."""
    lattice = triangles.corners[..., POSITION].take(links.sources, axis=0)
    held = job.borders.holds(lattice, 0) | job.borders.holds(lattice, 1)
    pinned = held[:, 0] | held[:, 1] | held[:, 2]
    corners, seen_from = _in_texels(job, lattice), triangles.directions[links.sources]
    charts, directions = find_charts(corners, links.twins, seen_from, pinned)
    numbers, chunks = np.zeros(len(triangles.chunks), int), np.empty_like(directions)
    numbers[links.sources], chunks[charts] = charts, triangles.chunks[links.sources]
    return Charts(numbers, directions, chunks)


def lay_out(job: Job, lattice: Ints, numbers: Ints, charts: Charts) -> tuple[Ints, list[Atlas]]:
    """The `TEXEL` integers of positions (n, 3) in the charts `numbers`, and each chunk's atlas."""
    # Whole laps are rounded apart from the rest, so that a loop's two ends round alike.
    period = np.array([*job.borders.period, 2**31])
    laps = np.trunc(lattice / period) * period
    whole = sum(np.rint(_in_texels(job, part) / TEXEL.step) for part in (laps, lattice - laps))
    seen = project(np.asarray(whole)[:, None], charts.directions[numbers])[:, 0, :2]
    low, high = (ends * TEXEL.step / ALIGNMENT for ends in extents(seen, numbers))
    starts = np.floor(low - 0.5).astype(int) * ALIGNMENT
    sizes = np.ceil(high + 0.5).astype(int) * ALIGNMENT - starts
    places, atlases = np.empty_like(sizes), []
    for chunk in np.unique(charts.chunks):
        own = np.flatnonzero(charts.chunks == chunk)
        places[own], size = pack(sizes[own])
        atlases.append(Atlas(size, np.c_[places[own], sizes[own]], charts.directions[own]))
    return (seen + (places - starts)[numbers] / TEXEL.step).astype(np.int32), atlases
