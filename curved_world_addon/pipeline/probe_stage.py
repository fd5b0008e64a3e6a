"""Bakes a zone's light probes."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ..arrays import Floats
from ..bakes.probe_light import light_probes
from ..bakes.probes import Crossings, Lattice, Sites, Sounder, find_sites
from ..bakes.tiles import Index
from ..formats.manifest import Record
from ..formats.probes import Stacks
from ..parallel import Progress
from ..props.model import Instances, Props
from ..props.placing import logic_boxes
from ..terrain.freeform.meshes import FreeformChunk
from ..terrain.heightfield import Heightfield
from .job import ZoneJob
from .probe_files import probe_lattice, write_stacks
from .tile_files import light_density

if TYPE_CHECKING:
    from ..blender.baking.studio import Studio


class _Surveyor:
    """Finds the floors of a zone, in logic space."""

    def __init__(self, job: ZoneJob, lattice: Lattice, props: Props | None) -> None:
        self._job, self._lattice = job, lattice
        self._props = props or Props((), Instances.joined([]))
        middles, halves = logic_boxes(self._props, job.settings.threads)
        self._prop_boxes = np.stack([(middles - halves).T, (middles + halves).T], axis=1)
        self._chunks = [chunk for chunk in job.chunks if isinstance(chunk, FreeformChunk)]
        self._bounds = np.array([chunk.logic_bounds for chunk in job.chunks])

    def sites(self, cells: Floats) -> Sites:
        """At nodes (n, 2). The meshes' search trees last only for the call."""
        from ..blender.baking.probes import Solids

        terrain, grid, placed = self._job.zone.terrain, self._job.layout.grid, self._props.instances
        periods = (grid.axes * np.array(grid.cells)[:, None])[list(terrain.wraps)]
        shapes = [prop.lods[0] for prop in self._props.props]
        props = Solids(shapes, placed.props, placed.matrices, self._prop_boxes, periods, True)
        if isinstance(terrain, Heightfield):
            ground, voids = self._heightfield(terrain), terrain.surface(cells)
        else:
            meshes, numbers = [c.lods[0] for c in self._chunks], np.arange(len(self._chunks))
            in_place = np.broadcast_to(np.eye(3, 4), (len(meshes), 3, 4))
            ground = Solids(meshes, numbers, in_place, self._bounds, periods[:0], False).crossings
            voids = np.full(len(cells), np.median(self._bounds[:, 1, 2]))

        def sound(xy: Floats) -> Crossings:
            return Crossings.joined(ground(xy), props.crossings(xy))

        return find_sites(self._lattice, cells, sound, props.hold, voids, bool(self._chunks))

    @staticmethod
    def _heightfield(terrain: Heightfield) -> Sounder:
        def sound(xy: Floats) -> Crossings:
            heights = terrain.height_at(xy)
            lines = np.flatnonzero(np.isfinite(heights))
            return Crossings(lines, heights[lines], *np.tile([[True], [False]], len(lines)))

        return sound


def bake_probes(job: ZoneJob, studio: Studio, progress: Progress) -> Record | None:
    """Writes the probes, and gives their record. None where the settings ask for none."""
    settings, lattice = job.settings, probe_lattice(job, light_density(job))
    if not lattice:
        return None
    surveyor = _Surveyor(job, lattice, studio.scenery.props)
    bounds = {chunk.index: chunk.logic_bounds for chunk in job.chunks}
    quality = settings.light_quality
    suns = studio.suns if settings.light_mode == "full" else []

    def light(chunks: list[Index], cells: Floats) -> Stacks:
        sites, corners = surveyor.sites(cells), np.concatenate([bounds[at] for at in chunks])
        studio.focus(np.array([corners.min(axis=0), corners.max(axis=0)]))
        return sites.lit(light_probes(studio.trace, studio.stack, suns, quality, sites))

    return write_stacks(job, lattice, light, progress)
