"""Cuts an existing lightmap of the whole heightfield into tiles."""

from ..formats.manifest import Record
from ..parallel import Progress
from .job import ZoneJob
from .tile_files import TileFiles


def cut_existing(job: ZoneJob, files: TileFiles, progress: Progress) -> tuple[float, Record | None]:
    """Gives the tiles' density, and the record of probes made from the image. Needs no studio."""
    raise NotImplementedError
