"""The stage that bakes a zone's lightmaps."""

from ..parallel import Progress
from .job import ZoneJob


def write_lightmaps(job: ZoneJob, progress: Progress) -> None:
    job.record["lightmaps"] = None


def keep_lightmaps(job: ZoneJob, progress: Progress) -> None:
    job.keep("lightmaps", job.shape())
