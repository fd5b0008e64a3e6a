"""Lighting a scene, and reading an export's light as an engine does."""

import math

import bpy
import numpy as np

from curved_world_addon.blender.ground import node_tree
from curved_world_addon.formats.light import read_lightmap
from curved_world_addon.formats.png import read_png

from .prop_scenes import add
from .textures import sample


def add_sun(collection, elevation=90, bearing=0, strength=math.pi, angle=0.01):
    """Angles are in degrees, but for its disc's. The `bearing` is anticlockwise from +X."""
    light = bpy.data.lights.new("Sun", "SUN")
    light.energy, light.angle = strength, angle
    turn = np.radians([90 - elevation, 0, 90 + bearing])
    return add(collection, "Sun", light, rotation_euler=turn)


def set_sky(colour):
    world = bpy.context.scene.world = bpy.data.worlds.new("Sky")
    node_tree(world).nodes["Background"].inputs["Color"].default_value = *colour, 1
    return world


def diffuse(colour, kind="ShaderNodeBsdfDiffuse"):
    material = bpy.data.materials.new("Plain")
    tree = node_tree(material)
    shader = tree.nodes.new(kind)
    shader.inputs["Color"].default_value = *colour, 1
    tree.links.new(shader.outputs[0], tree.nodes["Material Output"].inputs["Surface"])
    return material


def tile_of(chunk, name="lightmap"):
    path = chunk.textures[name]
    return read_lightmap(path) if name == "lightmap" else np.atleast_3d(read_png(path)) / 255


def light_at(zone, xy, name="lightmap"):
    """(..., channels) at logic (..., 2) on a heightfield, through the meshes' `tile_uv`."""
    points = np.reshape(xy, (-1, 2)).astype(float)
    found = np.full((len(points), 3 if name == "lightmap" else 1), np.nan)
    for chunk in zone.chunks:
        low, high = chunk.logic_bounds[:, :2]
        inside = ((points >= low) & (points <= high)).all(axis=1)
        if inside.any():
            lod = chunk.lods[0]
            to_uv = np.linalg.lstsq(np.c_[lod.uv, np.ones(len(lod.uv))], lod.tile_uv, rcond=None)[0]
            found[inside] = sample(tile_of(chunk, name), points[inside] @ to_uv[:2] + to_uv[2])
    return found.reshape(*np.shape(xy)[:-1], -1)
