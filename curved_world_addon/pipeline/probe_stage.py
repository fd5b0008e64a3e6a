"""Bakes a zone's light probes."""

from typing import Any

from ..formats.manifest import Record
from ..parallel import Progress
from .job import ZoneJob


def bake_probes(job: ZoneJob, studio: Any, progress: Progress) -> Record | None:
    return None
