"""The stage that writes a zone's props."""

from ..parallel import Progress
from .job import ZoneJob


def write_props(job: ZoneJob, progress: Progress) -> None:
    job.record["props"] = None
