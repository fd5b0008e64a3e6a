"""The stages, from a `Level` to an export."""

import time
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from ..errors import InputError
from ..formats.chunk import write_chunk
from ..formats.manifest import MANIFEST, Record, files_in, fingerprint, folder_names, path_in
from ..formats.world import chunk_record, file_record, zone_record
from ..level import Level, ZoneSource
from ..parallel import Progress, map_threads, part_of
from ..settings import Settings
from ..terrain.chunking import mesh_terrain, plan_layout
from ..terrain.fitting import fit_zone
from ..terrain.meshes import ChunkMeshes
from .output import Output, replacing
from .reporting import Reporter

STAGES = ("chunks", "pvs")
_CHUNKS_SHARE = 0.2  # of a zone's time, when its PVS is baked too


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
    wanted = {name.strip().lower() for name in (STAGES if names is None else names)}
    if unknown := sorted(wanted - set(STAGES)):
        raise InputError(f'There is no stage "{unknown[0]}". The stages are {", ".join(STAGES)}.')
    return frozenset({"chunks", *wanted})


class _Build:
    def __init__(
        self, output: Output, settings: Settings, stages: frozenset[str], reporter: Reporter
    ) -> None:
        self._output, self._settings, self._stages = output, settings, stages
        self._reporter = reporter
        self.notes: list[str] = []

    def note(self, text: str) -> None:
        self.notes.append(text)
        self._reporter.message("note", text)

    def zone(self, zone: ZoneSource, folder: str, start: float, stop: float) -> Record:
        """Stages one zone's files. `start` and `stop` are its part of the build's progress."""

        def progress(stage: str, first: float, last: float) -> Progress:
            def report(share: float) -> None:
                self._reporter.progress(stage, start + (stop - start) * share)

            report(first)
            return part_of(report, first, last)

        settings = self._settings
        bakes_pvs = "pvs" in self._stages and not zone.following
        share = _CHUNKS_SHARE if bakes_pvs else 1
        layout = plan_layout(zone.terrain.grid, settings)
        meshing = progress("Meshing chunks", 0, share / 2)
        chunks = mesh_terrain(
            zone.terrain, zone.stack, layout, settings.threads, meshing, zone.following
        )

        def write(chunk: ChunkMeshes) -> Record:
            name = f"{folder}/chunks/x{chunk.index[0]}_y{chunk.index[1]}.chunk"
            return chunk_record(chunk) | self._add(name, write_chunk(zone.terrain, chunk))

        writing = progress("Writing chunks", share / 2, share)
        record = zone_record(zone, layout, map_threads(write, chunks, settings.threads, writing))

        pvs_inputs = fingerprint([record, settings.view_cell, settings.eye_height])
        if bakes_pvs:
            from ..formats.pvs import write_pvs
            from ..visibility.baking import bake_pvs

            baking = progress("Baking visibility", share, 1)
            data = write_pvs(bake_pvs(zone.terrain, zone.stack, layout, chunks, settings, baking))
            pvs = self._add(f"{folder}/visibility.pvs", data) | {"inputs": pvs_inputs}
            return record | {"pvs": pvs}
        return record | {"pvs": self._still_valid(zone.name, "pvs", pvs_inputs)}

    def _add(self, name: str, data: bytes) -> Record:
        self._output.add(name, data)
        return file_record(name, data)

    def _still_valid(self, zone_name: str, stage: str, inputs: int) -> Record | None:
        """The last build's result of a stage that was left out, if it was made from `inputs`."""
        kept = next((z.get(stage) for z in self._output.previous if z["name"] == zone_name), None)
        if not kept:
            return None
        present = all(path_in(self._output.folder, name).is_file() for name in files_in(kept))
        if present and kept["inputs"] == inputs:
            return dict(kept)
        self.note(f"Removed the {stage} of {zone_name}, which no longer fits the level.")
        return None


def build_level(
    level: Level,
    folder: Path,
    settings: Settings,
    stages: Iterable[str] | None = None,
    reporter: Reporter | None = None,
) -> BuildResult:
    """Writes the export. Whatever stops it, the folder keeps either the old export or the new."""
    started, wanted = time.perf_counter(), checked_stages(stages)
    names = [zone.name for zone in level.zones]
    if not names or len(set(names)) < len(names):
        raise InputError("A level needs at least one zone, and each zone a name of its own.")

    with replacing(folder) as output:
        build = _Build(output, settings, wanted, reporter or Reporter())
        for text in level.notes:
            build.note(text)
        zones = []
        for source in level.zones:
            prefix = f"{source.name}: " * (len(names) > 1)
            try:
                zone, notes = fit_zone(source)
            except InputError as error:
                raise InputError(f"{prefix}{error}") from None
            zones.append(zone)
            for text in notes:
                build.note(prefix + text)
        records = [
            build.zone(zone, subfolder, number / len(zones), (number + 1) / len(zones))
            for number, (zone, subfolder) in enumerate(zip(zones, folder_names(names), strict=True))
        ]
        output.commit(records)

    chunks = [chunk for record in records for chunk in record["chunks"]]
    size = sum(path_in(folder, name).stat().st_size for name in [MANIFEST, *files_in(records)])
    triangles = sum(chunk["triangles"][0] for chunk in chunks)
    seconds = time.perf_counter() - started
    return BuildResult(folder, len(chunks), triangles, size, seconds, tuple(build.notes))
