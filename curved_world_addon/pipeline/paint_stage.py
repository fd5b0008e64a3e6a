"""The stage that writes a zone's paint."""

from ..parallel import Progress
from .job import ZoneJob


def write_paint(job: ZoneJob, progress: Progress) -> None:
    job.record["paint"] = None
