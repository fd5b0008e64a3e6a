"""The ways in which the export preview is shaded. The options read this, so it imports nothing."""

from typing import NamedTuple


class Shading(NamedTuple):
    label: str
    description: str
    #: The image that is drawn as it is stored, and the light that multiplies it.
    colour: str = ""
    light: str = ""


FAR_MAP = "far_map"

#: A .blend keeps its choice by position, so a new one goes at the end.
SHADINGS = {
    "LOD": Shading("LODs", "Colour each chunk by its level of detail"),
    "LIT": Shading("Albedo × Light", "The baked colours in the baked light", "albedo", "lightmap"),
    "LIGHT": Shading("Lightmap", "The baked light, on grey ground", light="lightmap"),
    "ALBEDO": Shading("Albedo", "The baked colours, with no light", "albedo"),
    "NORMAL": Shading("Normal Map", "The baked normals, as they are stored", "normal"),
    "OCCLUSION": Shading("Ambient Occlusion", "White is open to the sky", "occlusion"),
    "SHADOW": Shading("Shadow Mask", "White is in full sun", "shadow_mask"),
    "FAR_MAP": Shading("Far Map", "The colour map of the whole zone, with its overlay", FAR_MAP),
}

_NO_SURFACE = "No surface is baked. Tick Surface in the Build panel, and press Build."
#: What to do when an export lacks an image.
CURES = {
    "lightmap": "No light is baked. Tick Lightmaps in the Build panel, and press Build.",
    "occlusion": "No occlusion is baked. Set Ambient Occlusion in Settings > Light, and build "
    "Lightmaps.",
    "shadow_mask": "No shadow mask is baked. Tick Shadow Mask in Settings > Light, and build "
    "Lightmaps.",
    **dict.fromkeys(("albedo", "normal", FAR_MAP), _NO_SURFACE),
}
