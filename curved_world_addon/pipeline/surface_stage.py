"""The stage that bakes a zone's surface."""

from ..parallel import Progress
from .job import ZoneJob


def write_surface(job: ZoneJob, progress: Progress) -> None:
    job.record["surface"] = None


def keep_surface(job: ZoneJob, progress: Progress) -> None:
    job.keep("surface", job.shape())
