"""Points 3D views at a level, which is far larger than Blender's defaults expect."""

from collections.abc import Iterable, Sequence
from typing import Any

from mathutils import Vector


def view_spaces(screens: Iterable[Any]) -> list[Any]:
    areas = [area for screen in screens for area in screen.areas]
    return [area.spaces.active for area in areas if area.type == "VIEW_3D"]


def frame(spaces: Iterable[Any], centre: Sequence[float], size: float) -> None:
    """Shows all of something `size` units across, with room for it to bend."""
    for space in spaces:
        space.clip_end = max(space.clip_end, 20 * size)
        # Depth precision depends on the ratio of the two.
        space.clip_start = max(space.clip_start, size / 5000)
        space.overlay.show_floor = False  # a bent level passes through it
        view = space.region_3d
        if view.view_perspective == "CAMERA":
            view.view_perspective = "PERSP"
        view.view_location = Vector(centre)
        view.view_distance = 1.5 * size * space.lens / 50


def show_ground(context: Any, grounds: list[Any], gaze: Sequence[float] | None = None) -> None:
    """Frames a terrain as it is drawn in every 3D view, along `gaze`, with its painted colours."""
    import numpy as np

    from ..terrain.choosing import world_corners

    depsgraph = context.evaluated_depsgraph_get()
    corners = np.concatenate([world_corners(obj.evaluated_get(depsgraph)) for obj in grounds])
    low, high = Vector(corners.min(axis=0)), Vector(corners.max(axis=0))
    spaces = view_spaces(window.screen for window in context.window_manager.windows)
    frame(spaces, (low + high) / 2, 0.8 * (high - low).length)
    for space in spaces:
        if grounds[0].data.color_attributes and space.shading.color_type == "MATERIAL":
            space.shading.color_type = "VERTEX"
        if gaze:
            space.region_3d.view_perspective = "PERSP"
            space.region_3d.view_rotation = Vector(gaze).to_track_quat("-Z", "Y")
