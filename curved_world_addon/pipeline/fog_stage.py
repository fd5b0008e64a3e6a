"""The stage that writes a zone's fog masks."""

import zlib
from dataclasses import asdict

import numpy as np

from ..formats.fog import chunk_rectangles, fog_record, viewer_records, write_masks
from ..formats.manifest import fingerprint
from ..formats.png import write_png
from ..level import ZoneSource
from ..parallel import Progress, part_of
from ..terrain.heightfield import Heightfield
from ..visibility.fog.marks import Sight
from ..visibility.fog.masks import FogMasks, fog_alpha, fog_masks, fog_states
from .job import ZoneJob


def _inputs(zone: ZoneSource) -> int:
    """A fingerprint of the flat ground and the marks. Warps, LODs and other props do not count."""
    terrain, sight = zone.terrain, zone.sight or Sight()
    ground = (
        (terrain.heights, terrain.holes, terrain.flipped)
        if isinstance(terrain, Heightfield)
        else (terrain.positions, terrain.triangles)
    )
    obstacles = (array for obstacle in sight.obstacles for array in vars(obstacle).values())
    arrays = [
        None if array is None else zlib.crc32(np.ascontiguousarray(array).ravel().data)
        for array in (*ground, sight.explored, *obstacles)
    ]
    return fingerprint([asdict(terrain.grid), terrain.wraps, arrays, viewer_records(sight.viewers)])


def _map_chunks(job: ZoneJob) -> None:
    if record := job.record["fog"]:
        size = np.multiply(record["grid"]["cells"], record["grid"]["spacing"])
        indices = [chunk["index"] for chunk in job.record["chunks"]]
        record["chunks"] = chunk_rectangles(size.tolist(), job.layout, indices)


def _note_stranded(job: ZoneJob, masks: FogMasks, sight: Sight) -> None:
    cells = masks.grid.to_cells([viewer.position for viewer in sight.viewers])
    on_map = (((cells >= 0) & (cells <= masks.grid.cells)) | masks.wraps).all(axis=1)
    if count := np.count_nonzero(~on_map):
        x, y = sight.viewers[on_map.argmin()].position
        job.note(f"Viewers off the map: {count:,}, the first at ({x:.0f}, {y:.0f}).")


def write_fog(job: ZoneJob, progress: Progress) -> None:
    sight, settings = job.zone.sight or Sight(), job.settings
    masks = fog_masks(job.zone, settings, part_of(progress, 0, 0.7))
    _note_stranded(job, masks, sight)
    states = fog_states(masks, sight.viewers)
    progress(0.8)
    alpha = fog_alpha(states, settings.fog_blurs, masks.wraps)
    job.record["fog"] = {
        **job.add_container("masks.fog", write_masks(masks, states, alpha, settings.threads)),
        "inputs": _inputs(job.zone),
        "alpha": job.add_checked("fog.png", write_png(alpha[..., None])),
        **fog_record(masks, sight.viewers, settings.fog_blurs),
    }
    _map_chunks(job)


def keep_fog(job: ZoneJob, progress: Progress) -> None:
    job.keep("fog", lambda: _inputs(job.zone))
    _map_chunks(job)
