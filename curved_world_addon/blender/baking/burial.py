"""Finds texels that lie inside other geometry, whose black would filter out from under it."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ...arrays import Bools
from ...bakes.filtering import brightness
from ...bakes.light import Light, Receiver
from . import lamps

if TYPE_CHECKING:
    from .studio import Studio

_DARK = 0.1  # of the brightest texel nearby
_REACH = 2  # texels
_SAMPLES = 12
_ENCLOSED = 0.8  # the share of the view that is back faces


def buried(studio: Studio, receiver: Receiver, light: Light) -> Bools:
    """(rows, columns): the dark texels, near lit ones, that see only the backs of faces."""
    level = brightest = brightness(light.colour) * light.covered
    for _ in range(2):
        wide = np.pad(brightest, ((_REACH, _REACH), (0, 0)))
        brightest = np.max([wide[n : n + len(brightest)] for n in range(2 * _REACH + 1)], axis=0).T
    suspects = light.covered & (level < _DARK * brightest)
    part, shop = studio.scenery.drawn(receiver).touching(suspects), studio.shop
    if not len(part.triangles):
        return np.zeros_like(suspects)

    # Every face is made white in front and glowing behind, and nothing else gives light.
    scene, layer = shop.scene, shop.scene.view_layers[0]
    shining = [obj for obj in scene.objects if obj.type == "LIGHT" and not obj.hide_render]
    with shop.briefly():
        override, graph = shop.material()
        back = graph.node("ShaderNodeNewGeometry").outputs["Backfacing"]
        white = graph.value("ShaderNodeBsdfDiffuse", (1, 1, 1, 1))
        glow = graph.value("ShaderNodeEmission", (1, 1, 1, 1))
        mixed = graph.value("ShaderNodeMixShader", back, white, glow)
        graph.node("ShaderNodeOutputMaterial", mixed)
        override.cycles.emission_sampling = "NONE"
        obj = studio._place_receiver(part, shop.material()[0])
        scene.world, scene.cycles.max_bounces = lamps.plain_world(shop, (0, 0, 0)), 0
        layer.material_override = override
        for lamp in shining:
            lamp.hide_render = True
        try:
            backs = shop.bake(obj, part.size, "DIFFUSE", _SAMPLES, "DIRECT")[..., 0]
        finally:
            layer.material_override = None
            for lamp in shining:
                lamp.hide_render = False
    return suspects & (backs > _ENCLOSED)
