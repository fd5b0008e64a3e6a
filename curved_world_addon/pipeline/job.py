"""What the stages of one zone's build share."""

from __future__ import annotations

import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from ..formats.container import table_checksum
from ..formats.manifest import Record, files_in, fingerprint, path_in
from ..level import ZoneSource
from ..parallel import Progress
from ..props.lighting import LitProps
from ..settings import Settings
from ..terrain.far.meshing import FarField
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
    #: From the far field's stage on, in a zone that has one.
    far: FarField | None = None
    #: From the props stage on, in a zone that has any.
    lit_props: LitProps | None = None

    def add_file(self, name: str, data: bytes) -> Record:
        """Stages a file of the zone, and gives its record. Safe on several threads."""
        self.output.add(f"{self.folder}/{name}", data)
        return {"file": f"{self.folder}/{name}"}

    def add_container(self, name: str, data: bytes) -> Record:
        return self.add_file(name, data) | {"checksum": table_checksum(data)}

    def add_checked(self, name: str, data: bytes) -> Record:
        """For a file that has no checksum of its own."""
        return self.add_file(name, data) | {"checksum": zlib.crc32(data)}

    def shape(self) -> int:
        """A fingerprint of the terrain's files and their warp."""
        warp = [self.record[key] for key in ("kernels", "following", "grid", "wraps", "lods")]
        return fingerprint([warp, [chunk["checksum"] for chunk in self.record["chunks"]]])

    def keep(self, key: str, inputs: Callable[[], int]) -> None:
        """Takes over the last build's `record[key]`, if it is whole and was made from `inputs`.

        So it does the chunks' textures that the record lists by name under "tiles". The
        fingerprint is worked out only if there is a record, since it can read the whole level.
        """
        last = next((zone for zone in self.output.previous if zone["name"] == self.zone.name), {})
        self.record[key], kept = None, last.get(key)
        if not kept:
            return
        names = kept.get("tiles", ())
        tiles = [{n: t for n, t in c["textures"].items() if n in names} for c in last["chunks"]]
        files = (path_in(self.output.folder, file) for file in files_in([kept, tiles]))
        if kept["inputs"] != inputs() or not all(file.is_file() for file in files):
            self.note(f"Removed the {key} that an earlier build made for a different level.")
            return
        self.record[key] = kept
        for chunk, textures in zip(self.record["chunks"], tiles, strict=bool(names)):
            chunk["textures"] |= textures


Stage = Callable[[ZoneJob, Progress], None]
