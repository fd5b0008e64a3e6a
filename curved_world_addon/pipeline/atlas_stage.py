"""Bakes the light of mesh terrain and of static props into their chunks' atlases."""

from __future__ import annotations

from typing import Any

from ..formats.manifest import Record
from ..parallel import Progress
from .job import ZoneJob
from .tile_files import TileFiles


def bake_atlases(job: ZoneJob, studio: Any, files: TileFiles, progress: Progress) -> Record:
    return {}
