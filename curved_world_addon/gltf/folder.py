"""The folder of .glb files. It is replaced as an export is, and its index says what is ours."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..errors import InputError
from ..formats.manifest import MANIFEST, Record, files_in, path_in
from ..pipeline.output import Output, replacing
from .document import GENERATOR

INDEX = "gltf.json"
_FORMAT = "curved-world-gltf"


def _written_before(folder: Path) -> set[str]:
    path = folder / INDEX
    if not path.exists():
        return set()
    try:
        index = json.loads(path.read_bytes())
        names = set(files_in(index["zones"]))
        if index["format"] == _FORMAT and all(path_in(folder, name) for name in names):
            return names | {INDEX}
    except (ValueError, KeyError, TypeError):
        pass
    raise InputError(f"{path} is damaged or another program's. Move it, or choose another folder.")


class GltfFolder:
    def __init__(self, output: Output) -> None:
        self._output, self._ours = output, _written_before(output.folder)
        #: The bytes in each file, by its name.
        self.sizes: dict[str, int] = {}

    def add(self, name: str, data: bytes) -> None:
        """Safe on several threads."""
        target = path_in(self._output.folder, name)
        is_foreign = name not in self._ours and target.is_file()
        if is_foreign and target.read_bytes() != data:
            raise InputError(
                f"{target} is in the way, and no glTF export wrote it. Move it, or choose another "
                "folder."
            )
        self._output.add(name, data)
        self.sizes[name] = len(data)

    def commit(self, index: Record) -> None:
        whole = {"format": _FORMAT, "version": 1, "generator": GENERATOR} | index
        self.add(INDEX, (json.dumps(whole, indent=1) + "\n").encode())
        self._output.commit_files(self._ours - set(self.sizes))


@contextmanager
def replacing_gltf(folder: Path) -> Iterator[GltfFolder]:
    if (folder / MANIFEST).exists():
        raise InputError(f"{folder} holds a {MANIFEST}. Give the glTF files a folder of their own.")
    with replacing(folder) as output:
        yield GltfFolder(output)
