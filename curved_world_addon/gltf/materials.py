"""The materials of one file: the author's, a chunk's baked albedo, and the colliders'."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

from ..arrays import Floats
from ..formats.manifest import Record, path_in
from ..formats.tile_checks import read_checked
from .document import Document
from .source import Source

_LINEAR, _MIPMAPS, _CLAMP = 9729, 9987, 33071
_TILE_SAMPLER = {"magFilter": _LINEAR, "minFilter": _MIPMAPS, "wrapS": _CLAMP, "wrapT": _CLAMP}
_MEDIA_TYPES = {".jpg": "image/jpeg", ".jpeg": "image/jpeg", ".webp": "image/webp"}


@dataclass(frozen=True)
class Look:
    """A material, and the attributes of a mesh that it reads."""

    index: int
    #: For TEXCOORD_0, then from TEXCOORD_2 on. "uv:" and "colour:" stand for the render layers.
    uv_maps: tuple[str, ...] = ()
    colour: str | None = None


def _matte(name: str, **base: Any) -> Record:
    return {"name": name, "pbrMetallicRoughness": {"metallicFactor": 0, **base}}


class Materials:
    """Adds each to the document when it is first asked for."""

    def __init__(self, document: Document, source: Source) -> None:
        self._document, self._source = document, source
        self._records = {m["name"]: m for m in source.library.get("materials", ())}

    def has_pattern(self, name: str) -> bool:
        """Whether the author's material shows an image or colours, and not one plain colour."""
        record = self._records.get(name, {})
        return record.get("extras", {}).get("colour") is not None or any(
            key.endswith("Texture") for key in (*record, *record.get("pbrMetallicRoughness", ()))
        )

    def named(self, name: str) -> Look:
        """The author's. With none, a mesh is matte, since glTF's own default is all metal."""

        def make() -> Look:
            if name not in self._records:
                plain = _matte(name or "Plain", baseColorFactor=[0.8, 0.8, 0.8, 1])
                return Look(self._document.add("materials", plain), colour="colour:")
            record = self._copied(self._records[name])
            ties = record.pop("extras", {})
            uv_maps = tuple(f"uv:{uv_map}" for uv_map in ties.get("uv_maps", ()))
            colour = None if ties.get("colour") is None else f"colour:{ties['colour']}"
            return Look(self._document.add("materials", record), uv_maps, colour)

        return self._document.once(("material", name), make)

    def unseen(self) -> Look:
        """For colliders, so that an importer which does not know their names draws nothing."""
        record = _matte("Collider", baseColorFactor=[0, 0, 0, 0]) | {"alphaMode": "MASK"}
        return Look(self._document.once("unseen", lambda: self._document.add("materials", record)))

    def baked(
        self, name: str, path: Path, checksum: int, uv_map: str, rectangle: Floats | None
    ) -> Look:
        """A chunk's albedo. `rectangle` is the scale and offset from `uv_map` to the tile."""
        document = self._document

        def make() -> Look:
            sampler = document.once("tiles", lambda: document.add("samplers", _TILE_SAMPLER))
            image = document.add("images", {"name": name} | self._embedded(path, checksum))
            use: Record = {"index": document.add("textures", {"sampler": sampler, "source": image})}
            if rectangle is not None:
                transform = {"scale": rectangle[:2].tolist(), "offset": rectangle[2:].tolist()}
                use |= document.extension("KHR_texture_transform", transform)
            return Look(document.add("materials", _matte(name, baseColorTexture=use)), (uv_map,))

        return document.once(path, make)

    def _embedded(self, path: Path, checksum: int) -> Record:
        view = self._document.view(read_checked(path, checksum))
        return {"bufferView": view, "mimeType": _MEDIA_TYPES.get(path.suffix.lower(), "image/png")}

    def _copied(self, record: Record) -> Record:
        """A part of the library, with all that it refers to brought into the document."""
        references = {"index": "textures", "source": "images", "sampler": "samplers"}
        copy: Record = {}
        for key, value in record.items():
            if key in references:
                value = self._entry(references[key], value)
            elif key == "texCoord" and value:
                value += 1  # since TEXCOORD_1 is the lightmap's
            elif key == "extensions":
                required = self._source.library.get("extensionsRequired", ())
                self._document.extensions |= {name: name in required for name in value}
            copy[key] = self._copied(value) if isinstance(value, dict) else value
        return copy

    def _entry(self, kind: str, number: int) -> int:
        source = self._source

        def make() -> int:
            record = self._copied(source.library[kind][number])
            if kind == "images":
                path = path_in(source.library_path.parent, record.pop("uri"))
                file = path, source.checksums[path]
                # Chunks share one copy, so that an engine loads it once.
                is_inside = source.options.single
                record |= (
                    self._embedded(*file) if is_inside else {"uri": quote(source.beside(*file))}
                )
            return self._document.add(kind, record)

        return self._document.once((kind, number), make)
