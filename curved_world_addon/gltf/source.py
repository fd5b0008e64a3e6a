"""What all the files of one zone are made from."""

import json
from collections.abc import Mapping
from pathlib import Path, PurePosixPath

from ..arrays import Floats
from ..formats.container import decoding
from ..formats.manifest import Record, path_in
from ..formats.props import PropChunk
from ..formats.tile_checks import read_checked
from ..formats.world import Chunk, Zone
from ..warp.stack import WarpStack
from .options import GltfOptions


class Source:
    """Several threads may use it at once."""

    def __init__(self, folder: Path, zone: Zone, record: Record, options: GltfOptions) -> None:
        self._folder, self.zone, self.options = folder, zone, options
        #: The warp to bake in, which is empty for a flat export.
        self.stack = zone.stack if options.warped else WarpStack()
        #: The export's files that the .glb files refer to, and their checksums, by their new names.
        self.copies: dict[str, tuple[Path, int]] = {}
        #: The glTF document of the zone's materials, and its images' checksums.
        self.library: Record = {}
        self.checksums: dict[Path, int] = {}
        #: Where that document is, or would be.
        self.library_path = folder
        if listed := record["props"] and record["props"]["materials"]:
            self.library_path = path_in(folder, listed["file"])
            self.checksums = {path_in(folder, t["file"]): t["checksum"] for t in listed["textures"]}
            with decoding(self.library_path):
                self.library = json.loads(read_checked(self.library_path, listed["checksum"]))

    def bounds(self, chunk: Chunk | PropChunk) -> Floats:
        """(2, 3) in the space that is written, and Blender's axes."""
        return chunk.warped_bounds if self.stack.kernels else chunk.logic_bounds

    def beside(self, path: Path, checksum: int) -> str:
        """Has a file of the export copied, and gives its path from the .glb files."""
        parts = path.relative_to(self._folder).parts
        name = str(PurePosixPath(*parts[1:] or parts))
        self.copies[name] = path, checksum
        return name

    def all_beside(self, paths: Mapping[str, Path], checksums: Mapping[str, int]) -> dict[str, str]:
        return {name: self.beside(path, checksums[name]) for name, path in paths.items()}
