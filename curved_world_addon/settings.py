"""Each setting once. The panel, TOML files, flags and the reference page derive from this."""

from __future__ import annotations

import difflib
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from os import PathLike
from pathlib import Path
from typing import Any

from .errors import InputError

_TRUTHS = dict.fromkeys(("true", "yes", "on", "1"), True)
_TRUTHS |= dict.fromkeys(("false", "no", "off", "0"), False)


@dataclass(frozen=True)
class Spec:
    """What a setting accepts, and how it is shown."""

    group: str
    label: str
    help: str
    kind: type
    #: Inclusive, for numbers.
    limits: tuple[float, float] | None = None
    choices: tuple[Any, ...] = ()
    #: How many values it takes.
    count: int = 1
    #: "m" for a length, or empty.
    unit: str = ""
    #: What happens when it is left unset, for a setting whose default is None.
    automatic: str = ""


def _setting(default: Any, *spec: Any, **details: Any) -> Any:
    return field(default=default, metadata={"spec": Spec(*spec, **details)})


@dataclass(frozen=True)
class Settings:
    """The settings of one build, checked when they are made."""

    # fmt: off
    spacing: float = _setting(
        1.0, "Heightmap", "Spacing", "Distance between neighbouring samples of a heightmap",
        float, limits=(1e-3, 1e5), unit="m")
    height_range: tuple[float, float] | None = _setting(
        None, "Heightmap", "Height Range",
        "The heights that 0 and full scale (1.0 in a float file) stand for",
        float, limits=(-1e7, 1e7), count=2, unit="m",
        automatic="float and signed files are in metres, and others span 0 to 100 m")
    encoding: str | None = _setting(
        None, "Heightmap", "Encoding", "How an image's colours stand for heights",
        str, choices=("grey", "terrarium", "terrain-rgb"),
        automatic="grey, and a coloured image is refused")
    raw_size: tuple[int, int] | None = _setting(
        None, "Heightmap", "RAW Size", "Samples in a row of a RAW file, and its number of rows",
        int, limits=(2, 32_769), count=2, automatic="square")
    raw_type: str | None = _setting(
        None, "Heightmap", "RAW Type", "The type of a RAW file's samples",
        str, choices=("uint8", "uint16", "int16", "uint32", "float32"),
        automatic="from the file's extension and size")
    raw_byte_order: str | None = _setting(
        None, "Heightmap", "RAW Byte Order", "The order of the bytes in a RAW file's samples",
        str, choices=("little", "big"), automatic="the one that reads as terrain")
    tiles: bool = _setting(
        True, "Heightmap", "Whole Tile Set",
        "Given one tile, such as land_x0_y0.png, read all the tiles beside it too", bool)
    tile_rows: str | None = _setting(
        None, "Heightmap", "Tile Rows", "The way in which the tiles' row numbers count up",
        str, choices=("southward", "northward"), automatic="the way in which their edges join")
    tile_edges: str | None = _setting(
        None, "Heightmap", "Tile Edges",
        "Whether neighbouring tiles repeat a line of samples. Once set, edges need not match",
        str, choices=("shared", "separate"), automatic="shared if they are alike")
    holes: Path | None = _setting(
        None, "Heightmap", "Hole Mask", "An image over the heightmap, white where it has holes",
        Path, automatic="none")
    invert_holes: bool = _setting(
        False, "Heightmap", "Invert Hole Mask", "Black is a hole, as in Unity", bool)

    chunk_size: int | None = _setting(
        None, "Chunks", "Chunk Size", "Cells along the side of a chunk",
        int, choices=(4, 8, 16, 32, 64, 128, 256, 512, 1024),
        automatic="128, or 512 for a world over 8 km")
    tolerance: float = _setting(
        0.1, "Chunks", "Tolerance",
        "How far LOD 0 may stray from the warped terrain. It doubles with each LOD",
        float, limits=(1e-3, 1e4), unit="m")
    lod_count: int = _setting(
        5, "Chunks", "LODs", "Levels of detail for each chunk", int, limits=(1, 10))
    lod_distance: float = _setting(
        128.0, "Chunks", "LOD Distance",
        "Distance from which LOD 1 is drawn. It doubles with each LOD",
        float, limits=(1e-2, 1e6), unit="m")
    height_step: float | None = _setting(
        None, "Chunks", "Height Step", "Stored heights are whole multiples of this",
        float, limits=(1e-4, 100), unit="m",
        automatic="1 cm, or 1 mm or 0.1 mm where the tolerance needs it")
    borders: str = _setting(
        "skirts", "Chunks", "Borders",
        "How gaps between LODs are closed: by skirts, or by keeping LOD 0's border in every LOD",
        str, choices=("skirts", "stitched"))
    meshes: bool = _setting(
        True, "Chunks", "Meshes",
        "Export a heightfield's LOD meshes. An engine that draws from heights needs none", bool)

    near_window: float = _setting(
        2048.0, "Far Field", "Near Window",
        "Side of the square of chunks round the player, beyond which the far field is drawn",
        float, limits=(1, 1e6), unit="m")
    far_triangles: int = _setting(
        20_000, "Far Field", "Triangles",
        "The most far-field triangles drawn from any position, or 0 for no far field",
        int, limits=(0, 10_000_000))

    warped_collider: str = _setting(
        "simplest", "Colliders", "Warped Collider",
        "For games that roll on the curve: a sphere or capsules where they fit, or always a mesh",
        str, choices=("simplest", "mesh", "none"))
    collider_tolerance: float = _setting(
        1.0, "Colliders", "Collider Tolerance",
        "How far the warped collider may stray from the terrain, but no less than LOD 0 does",
        float, limits=(1e-3, 1e4), unit="m")

    merge_props: bool = _setting(
        False, "Props", "Merge Static Props",
        "Join each chunk's static props into one mesh for each material", bool)
    prop_distance: float | None = _setting(
        None, "Props", "Draw Distance", "How far away props are drawn, unless they set their own",
        float, limits=(1e-2, 1e7), unit="m", automatic="farther for larger props")

    light_quality: str = _setting(
        "final", "Light", "Quality", "A quick draft, or light to ship",
        str, choices=("final", "draft"))
    light_density: float | None = _setting(
        None, "Light", "Texels a Metre", "Texels along a metre of ground in the lightmaps",
        float, limits=(1e-3, 256), automatic="1, more for a small level and less for a large one")
    light_space: str = _setting(
        "logic", "Light", "Space",
        "Light the flat level, so that a ring is lit all round, or the warped one, with its night",
        str, choices=("logic", "warped"))
    light_mode: str = _setting(
        "full", "Light", "Contents",
        "All light, or all but the sun's direct light, for a game with a real-time sun",
        str, choices=("full", "indirect"))
    ambient_occlusion: float = _setting(
        0.0, "Light", "Ambient Occlusion",
        "Also bake ambient occlusion from what is this near, or 0 for none",
        float, limits=(0, 1e4), unit="m")
    shadow_mask: bool = _setting(
        False, "Light", "Shadow Mask", "Also bake how much of the sun each texel sees", bool)
    probe_spacing: float | None = _setting(
        None, "Light", "Probe Spacing",
        "Distance between the light probes that light what moves, or 0 for none",
        float, limits=(0, 1e6), unit="m",
        automatic="8 lightmap texels, at least 2 m, and more for large worlds")
    lightmap_image: Path | None = _setting(
        None, "Light", "Existing Lightmap",
        "An image over the whole heightfield, which is cut into tiles in place of a bake",
        Path, automatic="none")

    surface_density: float | None = _setting(
        None, "Surface", "Texels a Metre", "Texels along a metre of ground in the surface tiles",
        float, limits=(1e-3, 256), automatic="1, more for a small level and less for a large one")
    surface_tiling: float = _setting(
        4.0, "Surface", "Enlarge Layers",
        "How many times larger the layers' textures are in the surface tiles, to hide repeats",
        float, limits=(1, 1000))
    far_map_size: int = _setting(
        2048, "Surface", "Far Map Size",
        "The most texels along the colour map of the whole zone", int, limits=(16, 16384))
    far_overlay: Path | None = _setting(
        None, "Surface", "Far Map Overlay",
        "An image over the whole zone, which each build lays over the fresh far map by its alpha",
        Path, automatic="none")

    view_cell: float | None = _setting(
        None, "Visibility", "View Cell",
        "Side of the square of ground that shares one visible set",
        float, limits=(1e-2, 1e6), unit="m",
        automatic="16 m, less among occluders, more in large worlds")
    eye_height: float = _setting(
        4.0, "Visibility", "Eye Height",
        "Greatest height of the camera over the ground. From higher up nothing is culled",
        float, limits=(0, 1e4), unit="m")
    camera_reach: float = _setting(
        0.0, "Visibility", "Camera Reach",
        "How far a third-person camera can be to the side of the player, who picks the view cell",
        float, limits=(0, 1e4), unit="m")
    prop_occluders: bool = _setting(
        True, "Visibility", "Props Occlude", "Let large solid props hide what is behind them", bool)

    fog_cell: float | None = _setting(
        None, "Fog", "Fog Cell", "Side of the square of ground that has one state of fog",
        float, limits=(1e-2, 1e6), unit="m", automatic="2 m, and more for large worlds")
    fog_slope: float = _setting(
        60.0, "Fog", "Steepest Slope", "Degrees past which ground is an obstacle, or 90 for none",
        float, limits=(0, 90))
    fog_hills: bool = _setting(
        False, "Fog", "Hills Block Sight", "Let the ground's height block sight too", bool)
    fog_blurs: int = _setting(
        3, "Fog", "Blurs", "How many 3 × 3 blurs soften the alpha image", int, limits=(0, 16))

    threads: int = _setting(
        0, "Performance", "Threads", "Threads to build with, or 0 to use the machine's cores",
        int, limits=(0, 256))
    device: str | None = _setting(
        None, "Performance", "Bake Device", "What Cycles bakes on",
        str, choices=("cpu", "gpu"), automatic="the GPU, if Cycles is set up with one")
    # fmt: on

    def __post_init__(self) -> None:
        for name, spec in SPECS.items():
            object.__setattr__(self, name, checked(name, spec, getattr(self, name)))
        if self.height_range and self.height_range[0] >= self.height_range[1]:
            raise InputError(f"height_range is {self.height_range}. Give the lower height first.")
        if self.height_step and self.height_step > self.tolerance / 4:
            raise InputError(
                f"A height_step of {self.height_step} m is too coarse for a tolerance of "
                f"{self.tolerance} m. Make the step at most a quarter of the tolerance."
            )

    def updated(self, values: Mapping[str, Any]) -> Settings:
        """A copy with `values`, which may be text as typed, under names with - or _."""
        return replace(self, **{setting_name(key): value for key, value in values.items()})


SPECS: dict[str, Spec] = {f.name: f.metadata["spec"] for f in fields(Settings)}


def setting_name(key: str, others: Iterable[str] = ()) -> str:
    """The setting, or one of `others`, that a typed key stands for."""
    return known_name(key, [*SPECS, *others], "setting")


def known_name(key: str, known: Sequence[str], noun: str) -> str:
    name = key.strip().lower().replace("-", "_")
    if name not in known:
        nearest = difflib.get_close_matches(name, known, n=1, cutoff=0)[0]
        raise InputError(f'There is no {noun} "{key}". The nearest is "{nearest}".')
    return name


def default_text(name: str) -> str:
    """What a setting is when it is not given, in words."""
    spec, default = SPECS[name], getattr(Settings(), name)
    shown = f"{default:g} {spec.unit}" if spec.limits and not spec.automatic else str(default)
    return spec.automatic or shown.strip().lower()


def expectation(spec: Spec) -> str:
    """What a setting accepts, in words."""
    if spec.choices:
        return "one of " + ", ".join(map(str, spec.choices))
    if spec.kind is bool:
        return "true or false"
    if spec.kind is Path:
        return "the path of a file"
    assert spec.limits
    noun = "whole number" if spec.kind is int else "number"
    low, high = (f"{limit:,.4f}".rstrip("0").rstrip(".") for limit in spec.limits)
    amount = (f"a {noun}", f"two {noun}s", f"three {noun}s")[spec.count - 1]
    return f"{amount} from {low} to {high}"


def checked(name: str, spec: Spec, given: Any) -> Any:
    if spec.automatic and (given is None or given == "auto"):
        return None
    parts = [given]
    if spec.count > 1 and isinstance(given, str):
        parts = given.strip("[]() ").replace(",", " ").split()
    elif spec.count > 1 and isinstance(given, list | tuple):
        parts = list(given)
    values = tuple(_converted(spec, part) for part in parts)
    if len(values) != spec.count or None in values:
        raise InputError(f"{name} must be {expectation(spec)}, not {given!r}.")
    return values if spec.count > 1 else values[0]


def _converted(spec: Spec, given: Any) -> Any:
    """One value in the setting's type, or None if it is not allowed."""
    text = str(given).strip().lower()
    if spec.kind is Path:
        return Path(given) if text and isinstance(given, str | PathLike) else None
    if spec.kind is bool:
        return _TRUTHS.get(text)
    if spec.kind is str:
        return text if text in spec.choices else None
    try:
        number = math.nan if isinstance(given, bool) else float(given)
    except (TypeError, ValueError, OverflowError):
        return None
    allowed = spec.limits[0] <= number <= spec.limits[1] if spec.limits else number in spec.choices
    return spec.kind(number) if allowed and spec.kind(number) == number else None
