"""From baked light to the bytes of its files. Safe on several threads."""

import numpy as np

from ..bakes.light import Light
from ..formats.exr import write_exr
from ..formats.light import LIGHTMAP, OCCLUSION, RGBM, SHADOW_MASK
from ..formats.light_coding import storable, to_rgbm
from ..formats.png import as_bytes, write_png


def encode_light(light: Light) -> dict[str, tuple[str, bytes]]:
    """The suffix and the bytes of each texture, by name. Equal texels are stored equally."""
    colour = storable(light.colour)
    files = {LIGHTMAP: (".exr", write_exr(colour)), RGBM: (".png", write_png(to_rgbm(colour)))}
    for name, shares in ((OCCLUSION, light.occlusion), (SHADOW_MASK, light.shadow)):
        if shares is not None:
            files[name] = ".png", write_png(as_bytes(storable(np.atleast_3d(shares))))
    return files
