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

_REACH = 2  # texels, within which something is near
_SAMPLES = 16
#: The most light, over the brightest nearby, and the least share of the view that is back faces:
#: inside a solid; and just under an open surface such as ground, where only near ones count.
_INSIDE, _UNDER = (0.1, 0.8), (0.6, 0.15)


def buried(studio: Studio, receiver: Receiver, light: Light, is_ground: bool = False) -> Bools:
    """(rows, columns): the dark texels, near lit ones, that see the backs of faces.

    A heightfield `is_ground`, which no open surface lies over, so far fewer texels need a look.
    """
    level = brightest = brightness(light.colour) * light.covered
    for _ in range(2):
        wide = np.pad(brightest, ((_REACH, _REACH), (0, 0)))
        brightest = np.max([wide[n : n + len(brightest)] for n in range(2 * _REACH + 1)], axis=0).T
    suspects = light.covered & (level < (_INSIDE if is_ground else _UNDER)[0] * brightest)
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
        travelled = graph.node("ShaderNodeLightPath").outputs["Ray Length"]
        reach = _REACH * part.texel_size() / studio.metres
        is_near = graph.value("ShaderNodeMath", travelled, reach, operation="LESS_THAN")
        glow = graph.value("ShaderNodeEmission", graph.value("ShaderNodeCombineXYZ", 1, is_near, 0))
        mixed = graph.value("ShaderNodeMixShader", back, white, glow)
        graph.node("ShaderNodeOutputMaterial", mixed)
        override.cycles.emission_sampling = "NONE"
        obj = studio.place_receiver(part, shop.material()[0])
        scene.world, scene.cycles.max_bounces = lamps.plain_world(shop, (0, 0, 0)), 0
        layer.material_override = override
        for lamp in shining:
            lamp.hide_render = True
        try:
            backs = shop.bake(obj, part.size, "DIFFUSE", _SAMPLES, "DIRECT")
        finally:
            layer.material_override = None
            for lamp in shining:
                lamp.hide_render = False
    inside = (level < _INSIDE[0] * brightest) & (backs[..., 0] > _INSIDE[1])
    return suspects & (inside | (backs[..., 1] > _UNDER[1]))
