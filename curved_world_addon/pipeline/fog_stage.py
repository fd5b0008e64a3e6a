"""The stage that writes a zone's fog masks."""

from ..parallel import Progress
from .job import ZoneJob


def write_fog(job: ZoneJob, progress: Progress) -> None:
    job.record["fog"] = None


def keep_fog(job: ZoneJob, progress: Progress) -> None:
    job.keep("fog", job.shape())
