"""What the stages of one zone's build share."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from ..formats.container import table_checksum
from ..formats.manifest import Record, files_in, path_in
from ..level import ZoneSource
from ..parallel import Progress
from ..settings import Settings
from ..terrain.freeform.meshes import FreeformChunk
from ..terrain.meshes import ChunkMeshes, Layout
from .output import Output


@dataclass(eq=False)
class ZoneJob:
    """Each stage reads the zone, adds files, and describes them in `record`."""

    #: As fitted to its warp.
    zone: ZoneSource
    layout: Layout
    settings: Settings
    output: Output
    #: The zone's folder in the export.
    folder: str
    #: Tells the author something.
    note: Callable[[str], None]
    #: The zone's part of world.json. A file is listed under the key "file", at any depth.
    record: Record = field(default_factory=dict)
    #: From the chunks stage on. They are in the order of `record["chunks"]`.
    chunks: Sequence[ChunkMeshes | FreeformChunk] = ()

    def add_file(self, name: str, data: bytes) -> Record:
        """Stages a file of the zone, and gives its record. Safe on several threads."""
        self.output.add(f"{self.folder}/{name}", data)
        return {"file": f"{self.folder}/{name}"}

    def add_container(self, name: str, data: bytes) -> Record:
        return self.add_file(name, data) | {"checksum": table_checksum(data)}

    def still_valid(self, key: str, inputs: int) -> Record | None:
        """The last build's `record[key]`, if its files are there and it was made from `inputs`."""
        name = self.zone.name
        kept = next((zone.get(key) for zone in self.output.previous if zone["name"] == name), None)
        if not kept:
            return None
        present = all(path_in(self.output.folder, file).is_file() for file in files_in(kept))
        if present and kept["inputs"] == inputs:
            return dict(kept)
        self.note(f"Removed the {key}, which no longer fits the level.")
        return None


Stage = Callable[[ZoneJob, Progress], None]
