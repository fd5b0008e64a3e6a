"""Runs the stages, from a `Level` to an export."""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from ..bakes.surface.decals import mark_decals
from ..errors import InputError
from ..formats.manifest import MANIFEST, files_in, folder_names, path_in
from ..formats.world import zone_record
from ..level import Level
from ..parallel import part_of
from ..runtimes.installing import refresh
from ..settings import Settings
from ..terrain.chunking import plan_layout
from ..terrain.fitting import fit_zone
from . import (
    fog_stage,
    light_stage,
    paint_stage,
    prop_stage,
    pvs_stage,
    surface_stage,
    terrain_stages,
)
from .job import Stage, ZoneJob
from .output import replacing
from .reporting import Reporter
from .sources import has_blender, require_blender
from .stages import STAGES


@dataclass(frozen=True)
class _Step:
    stage: str
    label: str
    #: Its usual time, relative to the others'.
    weight: float
    run: Stage
    #: What is done instead when its stage is left out.
    keep: Stage | None = None


_STEPS = (
    _Step("chunks", "Building chunks", 4, terrain_stages.write_chunks),
    _Step("chunks", "Building the far field", 1, terrain_stages.write_far),
    _Step("chunks", "Writing terrain paint", 1, paint_stage.write_paint),
    _Step("chunks", "Writing props", 2, prop_stage.write_props),
    _Step("lightmaps", "Baking light", 30, light_stage.write_lightmaps, light_stage.keep_lightmaps),
    _Step("surface", "Baking surfaces", 4, surface_stage.write_surface, surface_stage.keep_surface),
    _Step("fog", "Baking fog", 1, fog_stage.write_fog, fog_stage.keep_fog),
    _Step("pvs", "Baking visibility", 20, pvs_stage.write_visibility, pvs_stage.keep_visibility),
)


@dataclass(frozen=True)
class BuildResult:
    folder: Path
    chunks: int
    #: Of LOD 0, skirts included.
    triangles: int
    size: int
    seconds: float
    notes: tuple[str, ...]

    def __str__(self) -> str:
        return (
            f"Built {self.chunks:,} chunk{'s' * (self.chunks != 1)} ({self.triangles:,} triangles "
            f"at LOD 0, {self.size / 1e6:,.1f} MB) in {self.seconds:.1f} s: {self.folder}"
        )


def checked_stages(names: Iterable[str] | None) -> frozenset[str]:
    """The stages to run. Chunks always are, since the others are made from them."""
    if names is None:
        return frozenset(stage for stage in STAGES if stage != "lightmaps" or has_blender())
    wanted = {name.strip().lower() for name in names}
    if unknown := sorted(wanted - set(STAGES)):
        raise InputError(f'There is no stage "{unknown[0]}". The stages are {", ".join(STAGES)}.')
    if "lightmaps" in wanted:
        require_blender("Baking light")
    return frozenset({"chunks", *wanted})


@contextmanager
def _prefixing_errors(prefix: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{prefix}{error}") from None


def _run_steps(jobs: dict[str, ZoneJob], stages: frozenset[str], reporter: Reporter) -> None:
    """`jobs` are listed under the prefix of their messages."""
    total = len(jobs) * sum(step.weight for step in _STEPS if step.stage in stages)
    done = 0.0
    for prefix, job in jobs.items():
        for step in _STEPS:
            weight = step.weight * (step.stage in stages)
            report = partial(reporter.progress, step.label)
            progress = part_of(report, done / total, (done + weight) / total)
            with _prefixing_errors(prefix):
                if weight:
                    progress(0)
                    step.run(job, progress)
                    progress(1)
                elif step.keep:
                    step.keep(job, progress)
            done += weight


def build_level(
    level: Level,
    folder: Path,
    settings: Settings,
    stages: Iterable[str] | None = None,
    reporter: Reporter | None = None,
) -> BuildResult:
    """Writes the export. Whatever stops it, the folder keeps either the old export or the new."""
    started, wanted, listener = time.perf_counter(), checked_stages(stages), reporter or Reporter()
    names = [zone.name for zone in level.zones]
    if not names or len(set(names)) < len(names):
        raise InputError("A level needs at least one zone, and each zone a name of its own.")
    notes: list[str] = []

    def note(prefix: str, text: str) -> None:
        notes.append(prefix + text)
        listener.message("note", prefix + text)

    with replacing(folder) as output:
        for text in level.notes:
            note("", text)
        if stages is None and "lightmaps" not in wanted:
            note("", "No light is baked without Blender. The package's `blender` extra brings it.")
        jobs = {}
        for source, subfolder in zip(level.zones, folder_names(names), strict=True):
            prefix = f"{source.name}: " * (len(names) > 1)
            with _prefixing_errors(prefix):
                zone, findings = fit_zone(source)
            if zone.props:
                zone = replace(zone, props=mark_decals(zone.props, zone.terrain))
            for text in findings:
                note(prefix, text)
            layout = plan_layout(zone.terrain.grid, settings)
            tell, record = partial(note, prefix), zone_record(zone, layout)
            jobs[prefix] = ZoneJob(zone, layout, settings, output, subfolder, tell, record)
        _run_steps(jobs, wanted, listener)
        records = [job.record for job in jobs.values()]
        output.commit(records)
    for text in refresh(folder):
        note("", text)

    chunks = [chunk for record in records for chunk in record["chunks"]]
    size = sum(path_in(folder, name).stat().st_size for name in {MANIFEST, *files_in(records)})
    triangles = sum(sum(chunk["triangles"][:1]) for chunk in chunks)
    seconds = time.perf_counter() - started
    return BuildResult(folder, len(chunks), triangles, size, seconds, tuple(notes))
