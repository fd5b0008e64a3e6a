"""The stage that bakes a zone's PVS."""

import zlib

from ..arrays import Floats
from ..formats.manifest import fingerprint
from ..formats.pvs import write_pvs
from ..parallel import Progress, part_of
from ..terrain.heightfield import Heightfield
from ..visibility.parts import Parts
from ..visibility.sets import bake_sets
from ..visibility.solids.reliefs import relief_of
from .job import ZoneJob

_SETTINGS = ("view_cell", "eye_height", "camera_reach", "prop_occluders")


def _walkable(job: ZoneJob) -> Floats | None:
    return job.zone.sight.walkable if job.zone.sight else None


def _pvs_inputs(job: ZoneJob) -> int:
    """A fingerprint of all that the bake reads, since a stale PVS culls wrongly."""
    props, walkable = job.zone.props, _walkable(job)
    return fingerprint(
        [
            job.shape(),
            [job.record[key] for key in ("far", "props")],
            # What decides whether a prop occludes, beyond what its files hold.
            [prop.occludes for prop in props.props] if props else None,
            sorted(props.materials.doubtful) if props and props.materials else None,
            None if walkable is None else zlib.crc32(walkable.tobytes()),
            [getattr(job.settings, name) for name in _SETTINGS],
        ]
    )


def write_visibility(job: ZoneJob, progress: Progress) -> None:
    zone, settings = job.zone, job.settings
    job.record["pvs"] = None
    if zone.following:
        return
    relief = relief_of(zone, job.layout, settings, job.chunks)
    has_holes = isinstance(zone.terrain, Heightfield) and bool(zone.terrain.holes.any())
    props = job.lit_props.props if job.lit_props and job.lit_props.props.props else None
    parts = Parts(zone.stack, job.layout, job.chunks, has_holes, props, job.far)
    sets = bake_sets(relief, parts, _walkable(job), settings, part_of(progress, 0.05, 0.95))
    if _walkable(job) is not None and not any(storey.baked.any() for storey in sets.storeys):
        job.note(
            "The walkable area is over no ground, so the PVS culls nothing. Move or unmark it."
        )
    written = job.add_container("visibility.pvs", write_pvs(sets, settings.threads))
    job.record["pvs"] = written | {"inputs": _pvs_inputs(job)}


def keep_visibility(job: ZoneJob, progress: Progress) -> None:
    job.keep("pvs", lambda: _pvs_inputs(job))
