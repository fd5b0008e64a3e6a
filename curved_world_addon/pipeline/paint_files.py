"""A heightmap's hole mask and splat layers, from the files that its settings name."""

from collections.abc import Mapping, Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from ..arrays import Floats
from ..errors import InputError
from ..formats.heightmap import read_pixels
from ..formats.paint import plain_texture
from ..settings import SPECS, Settings, Spec, checked, known_name
from ..terrain.heightfield import Heightfield
from ..terrain.paint import (
    CHANNELS,
    TEXTURE_KINDS,
    Layer,
    Paint,
    Picture,
    Texture,
    channel_of,
    cut_holes,
    second_base,
)

LAYERS = "layers"
#: A layer's keys, besides its "name".
LAYER_SPECS = {
    **dict.fromkeys(("weights", *TEXTURE_KINDS), Spec("", "", "", Path)),
    "channel": Spec("", "", "", str, choices=CHANNELS),
    "tiling": Spec("", "", "", float, limits=(1e-3, 1e6)),
    "colour": Spec("", "", "", float, limits=(0, 1), count=3),
}


def checked_layers(given: Any) -> tuple[dict[str, Any], ...]:
    if not isinstance(given, list | tuple) or not all(isinstance(g, Mapping) for g in given):
        raise InputError("layers must be a list of tables. In a TOML file, start each [[layers]].")
    layers = []
    for number, table in enumerate(given, 1):
        named = {known_name(k, ["name", *LAYER_SPECS], "layer key"): v for k, v in table.items()}
        name = str(named.pop("name", f"Layer {number}"))
        values = {k: checked(f'{k} of "{name}"', LAYER_SPECS[k], v) for k, v in named.items()}
        layers.append({"name": name, **values})
    if len(bases := [layer["name"] for layer in layers if "weights" not in layer]) > 1:
        raise second_base(bases)
    return tuple(layers)


def with_paths_from(folder: Path, name: str, value: Any) -> Any:
    """The value of the setting `name` in a file, with relative paths starting at its `folder`."""
    if name == LAYERS:
        return [
            {key: folder / v if isinstance(v, Path) else v for key, v in layer.items()}
            for layer in checked_layers(value)
        ]
    path = checked(name, SPECS[name], value) if name in SPECS and SPECS[name].kind is Path else None
    return folder / path if path else value


def _existing(path: Path) -> Path:
    if not path.is_file():
        raise InputError(f'There is no image at "{path}". Check the path.')
    return path


def _texture(path: Path, kind: str) -> Texture:
    if texture := plain_texture(_existing(path).read_bytes()):
        return texture
    if find_spec("bpy") is None:
        raise InputError(f'Reading "{path.name}" needs Blender. Convert it to PNG or JPEG.')
    from ..blender.images import convert_texture

    return convert_texture(path, kind == "albedo")


def painted(
    terrain: Heightfield, settings: Settings, layers: Sequence[Mapping[str, Any]]
) -> tuple[Heightfield, Paint | None, tuple[str, ...]]:
    """The terrain with its holes cut, its paint, and notes."""

    @cache
    def pixels(path: Path) -> Floats:
        return read_pixels(_existing(path), path.name)[0]

    def layer(values: Mapping[str, Any]) -> Layer:
        plain = {key: values[key] for key in ("name", "tiling", "colour") if key in values}
        plain["textures"] = {
            kind: _texture(values[kind], kind) for kind in TEXTURE_KINDS if kind in values
        }
        if "weights" in values:
            weights = channel_of(pixels(values["weights"]), values.get("channel", "grey"))
            plain["weights"] = Picture.over(terrain.grid, weights)
        return Layer(**plain)

    notes: tuple[str, ...] = ()
    if settings.holes:
        marks = channel_of(pixels(settings.holes), "grey")
        mask = Picture.over(terrain.grid, 1 - marks if settings.invert_holes else marks)
        terrain, note = cut_holes(terrain, mask, settings.holes.name)
        notes = (note,)
    return terrain, Paint(tuple(map(layer, layers))) if layers else None, notes
