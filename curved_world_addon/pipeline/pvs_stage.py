"""The stage that bakes a zone's PVS."""

from ..formats.manifest import fingerprint
from ..formats.pvs import write_pvs
from ..parallel import Progress
from ..terrain.heightfield import Heightfield
from ..visibility.baking import bake_pvs
from ..visibility.relief import Relief
from .job import ZoneJob


def _pvs_inputs(job: ZoneJob) -> int:
    return fingerprint([job.shape(), job.settings.view_cell, job.settings.eye_height])


def write_visibility(job: ZoneJob, progress: Progress) -> None:
    zone = job.zone
    job.record["pvs"] = None
    if isinstance(zone.terrain, Heightfield) and not zone.following:
        baked = bake_pvs(Relief.of(zone.terrain), zone.stack, job.layout, job.settings, progress)
        written = job.add_container("visibility.pvs", write_pvs(baked, job.settings.threads))
        job.record["pvs"] = written | {"inputs": _pvs_inputs(job)}


def keep_visibility(job: ZoneJob, progress: Progress) -> None:
    job.keep("pvs", _pvs_inputs(job))
