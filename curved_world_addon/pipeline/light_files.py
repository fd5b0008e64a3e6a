"""From baked light to the bytes of its files. Safe on several threads."""

from collections.abc import Sequence

from ..arrays import Floats
from ..bakes.tiles import Index
from ..formats.exr import write_exr
from ..formats.light import LIGHTMAP, OCCLUSION, RGBM, SHADOW_MASK
from ..formats.light_coding import storable, to_rgbm
from ..formats.png import as_bytes, write_png
from ..parallel import map_threads
from ..settings import Settings
from .tile_files import TileFiles


def encode_light(image: Floats, settings: Settings) -> dict[str, tuple[str, bytes]]:
    """The suffix and the bytes of each texture, by name. Equal texels are stored equally.

    `image` is a `Light.stacked` that was baked with `settings`, or else colour alone.
    """
    colour = storable(image[..., :3])
    files = {LIGHTMAP: (".exr", write_exr(colour)), RGBM: (".png", write_png(to_rgbm(colour)))}
    names = [OCCLUSION] * bool(settings.ambient_occlusion) + [SHADOW_MASK] * settings.shadow_mask
    for plane, name in zip(range(3, image.shape[2]), names, strict=False):
        files[name] = ".png", write_png(as_bytes(storable(image[..., plane, None])))
    return files


def add_light(files: TileFiles, tiles: Sequence[tuple[Index, Floats]], settings: Settings) -> None:
    def add(tile: tuple[Index, Floats]) -> None:
        for name, (suffix, data) in encode_light(tile[1], settings).items():
            files.add(tile[0], name, suffix, data)

    map_threads(add, tiles, settings.threads)
