"""One .glb file in the making: its JSON, its buffer and the limits on both."""

import json
import struct
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from .. import __version__
from ..errors import InputError
from ..formats.manifest import Record

T = TypeVar("T")

GENERATOR = f"Curved World Builder {__version__}"
VERTICES, INDICES = 34962, 34963
MAX_BYTES = 2**32 - 1  # the header holds the length in 32 bits
MAX_NODES = 2_000_000
_COMPONENTS = {"<u2": 5123, "<u4": 5125, "<f4": 5126}
_TYPES = "SCALAR", "VEC2", "VEC3", "VEC4"
_SMALLER = (
    "Write a file for each chunk, a coarser LOD or smaller chunks. For crowds, use --instancing, "
    "--colliders none, and Rigid or a larger --crowd-error."
)


def extras(own: Record, properties: Mapping[str, Any] | None = None) -> Record:
    """A node's `extras`: the author's properties, and ours under one key.

    That is not `curved_world`, under which Blender keeps this add-on's settings for an object.
    """
    kept = {key: value for key, value in own.items() if value is not None}
    whole = {**(properties or {}), **({"curvedWorld": kept} if kept else {})}
    return {"extras": whole} if whole else {}


class Document:
    def __init__(self, name: str) -> None:
        self.name = name
        #: The top-level arrays, by their names in glTF.
        self._lists: dict[str, list[Record]] = {}
        #: Those used, and whether each is required.
        self.extensions: dict[str, bool] = {}
        self._parts: list[bytes] = []
        self._size = 0
        self._made: dict[Hashable, Any] = {}

    def add(self, kind: str, record: Record) -> int:
        """Appends to a top-level array, or to "lights", and gives the index."""
        records = self._lists.setdefault(kind, [])
        records.append(record)
        return len(records) - 1

    def once(self, key: Hashable, make: Callable[[], T]) -> T:
        """What `make` gave when `key` was first asked for."""
        if key not in self._made:
            self._made[key] = make()
        return self._made[key]

    def extension(self, name: str, value: Record) -> Record:
        """The `extensions` of something that uses one."""
        self.extensions.setdefault(name, False)
        return {"extensions": {name: value}}

    def require_room(self, size: int = 0, nodes: int = 0) -> None:
        """Refuses before the work of making this many more bytes or nodes."""
        if self._size + size > MAX_BYTES:
            raise InputError(f"{self.name} would pass 4 GB, the limit of a .glb file. {_SMALLER}")
        if len(self._lists.get("nodes", ())) + nodes > MAX_NODES:
            raise InputError(f"{self.name} would have over {MAX_NODES:,} nodes. {_SMALLER}")

    def view(self, data: bytes, target: int | None = None) -> int:
        self.require_room(len(data))
        record = {"buffer": 0, "byteOffset": self._size, "byteLength": len(data)}
        padding = bytes(-len(data) % 4)
        self._parts += data, padding
        self._size += len(data) + len(padding)
        return self.add("bufferViews", record | ({"target": target} if target else {}))

    def accessor(
        self,
        values: NDArray[Any],
        target: int | None = VERTICES,
        kind: str = "<f4",
        bounded: bool = False,
    ) -> int:
        """Stores (n, 1 to 4) values as `kind`."""
        stored = np.asarray(values, kind)
        record = {
            "bufferView": self.view(stored.tobytes(), target),
            "componentType": _COMPONENTS[kind],
            "count": len(stored),
            "type": _TYPES[stored.shape[1] - 1],
        }
        if bounded:
            axes = np.ascontiguousarray(stored.T)
            record |= {"min": axes.min(axis=1).tolist(), "max": axes.max(axis=1).tolist()}
        return self.add("accessors", record)

    def lod_chain(self, nodes: Sequence[Record]) -> int:
        """Adds nodes, finest first, and gives the first. The others stay out of the scene."""
        coarser = [self.add("nodes", node) for node in nodes[1:]]
        chain = self.extension("MSFT_lod", {"ids": coarser}) if coarser else {}
        return self.add("nodes", nodes[0] | chain)

    def glb(self, root: Record) -> bytes:
        """The file, whose scene is the one node `root`."""
        scene = {"name": root["name"], "nodes": [self.add("nodes", root)]}
        top: Record = {"asset": {"version": "2.0", "generator": GENERATOR}, "scene": 0}
        top |= {"scenes": [scene], **self._lists}
        if lights := top.pop("lights", None):
            top |= self.extension("KHR_lights_punctual", {"lights": lights})
        optional = {
            "buffers": [{"byteLength": self._size}] * bool(self._size),
            "extensionsUsed": sorted(self.extensions),
            "extensionsRequired": sorted(name for name, must in self.extensions.items() if must),
        }
        top |= {key: value for key, value in optional.items() if value}
        text = json.dumps(top, separators=(",", ":"), allow_nan=False).encode()
        text += b" " * (-len(text) % 4)
        frame = 20 + len(text) + 8 * bool(self._size)
        self.require_room(frame)
        head = struct.pack("<4sIII4s", b"glTF", 2, frame + self._size, len(text), b"JSON")
        binary = struct.pack("<I4s", self._size, b"BIN") * bool(self._size)
        return b"".join([head, text, binary, *self._parts])
