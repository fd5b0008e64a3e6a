"""Where in the flat level the mouse, the 3D cursor and the camera are. Places are in metres."""

from typing import Any

import numpy as np
from bpy_extras.view3d_utils import region_2d_to_origin_3d, region_2d_to_vector_3d

from ...arrays import Floats
from ...guides.walking import ground_point, on_ground
from .. import follow, zones
from ..terrain_objects import last_shown_terrain
from ..viewport import reading, watch
from ..viewport.reading import Ground, Warps


def unwarped(warps: Warps, ground: Ground, drawn: Floats) -> Floats:
    """The logic point that is drawn at `drawn`, on the lap whose ground is nearest."""
    assert ground.terrain
    return ground_point(ground.terrain, warps.shown, drawn, ground.box.mean(axis=0))


def cursor(scene: Any) -> Floats:
    return np.array(scene.cursor.location, float) * zones.metres_per_unit(scene)


def cursor_place(context: Any, zone: Any) -> Floats:
    """On the zone's ground at the 3D cursor, if it has any there. Not for use while drawing."""
    ground, drawn = watch.overlay_of(context.scene).ground_of(context, zone), cursor(context.scene)
    warps = Warps.of(zone, context.evaluated_depsgraph_get())
    if not (ground and ground.terrain):
        return warps.shown.unwarp(drawn)
    return on_ground(unwarped(warps, ground, drawn)[None], ground.terrain)[0]


def camera_place(camera: Any, zone: Any, warps: Warps, ground: Ground, depsgraph: Any) -> Floats:
    scale = zones.metres_per_unit(depsgraph.scene)
    if reading.zone_of(camera, depsgraph.scene) == zone and follow.mode_of(camera) != "NONE":
        return np.array(follow.logic_matrix(camera, depsgraph).translation, float) * scale
    drawn = camera.evaluated_get(depsgraph).matrix_world.translation
    return unwarped(warps, ground, np.array(drawn, float) * scale)


def under_mouse(context: Any, at: tuple[int, int]) -> tuple[Any, Floats] | None:
    """The zone whose ground is drawn at a pixel of the window, and the warped point there."""
    region, depsgraph = context.region, context.view_layer.depsgraph
    view = region, region.data, (at[0] - region.x, at[1] - region.y)
    origin, direction = region_2d_to_origin_3d(*view), region_2d_to_vector_3d(*view)
    hits = []
    for zone in zones.scene_zones(context.scene):
        grounds = [obj for obj in last_shown_terrain(zone) if obj.mode == "OBJECT"]
        if (hit := reading.drawn_hit(grounds, depsgraph, origin, direction)) is not None:
            hits.append((zone, hit))
    return min(hits, key=lambda hit: hit[1] @ direction, default=None)
