"""A camera that walks the player's path.

Its keyframes are on the flat level, and it follows the warp as any rigid object does. So it keeps
up with a kernel that changes, and needs no add-on to play or to render.
"""

# mypy: allow-subclassing-any

import math
from typing import Any

import bpy
from bpy.props import FloatProperty

from .. import zones
from ..ui.base import Edit
from . import watch

#: The custom property that marks a walking camera, and points to its path.
_PATH = "curved_world_path"
_MOST_FRAMES = 200_000


def _key(obj: Any, path: str, first_frame: int, values: Any) -> None:
    """One linear keyframe a frame, from (n, 3) values."""
    import numpy as np

    obj.keyframe_insert(path, frame=first_frame)
    animation = obj.animation_data
    curves = animation.action.layers[0].strips[0].channelbag(animation.action_slot).fcurves
    for axis, column in enumerate(values.T):
        points = curves.find(path, index=axis).keyframe_points
        points.clear()
        points.add(len(column))
        pairs = np.column_stack([first_frame + np.arange(len(column)), column])
        points.foreach_set("co", pairs.astype(np.float32).ravel())
        points.foreach_set("interpolation", np.ones(len(column), np.int32))
        curves.find(path, index=axis).update()


def _camera_for(curve: Any, zone: Any, scale: float) -> Any:
    """The one that walked this path before, with its lens as the author left it, or a new one."""
    camera = next((o for o in zones.members(zone) if o.get(_PATH) == curve), None)
    if not camera:
        camera = bpy.data.objects.new("Walking Camera", bpy.data.cameras.new("Walking Camera"))
        camera[_PATH] = curve
        camera.data.lens = 24
        camera.data.clip_start, camera.data.clip_end = 0.1 / scale, 10_000 / scale
        camera.data.display_size = 2 / scale
        camera.curved_world.follow = "RIGID"
        zone.objects.link(camera)
    camera.rotation_mode = "XYZ"
    return camera


class CURVED_WORLD_OT_walk_path(Edit):
    """Animate a camera that walks the path, upright on the warped ground. Use it again after \
changing the path or the terrain"""

    bl_idname = "curved_world.walk_path"
    bl_label = "Walk with Camera"

    # fmt: off
    eye_height: FloatProperty(  # type: ignore[valid-type]
        name="Eye Height (m)", description="How far above the ground the camera is, in metres",
        default=1.7, min=0)
    speed: FloatProperty(  # type: ignore[valid-type]
        name="Speed (m/s)", description="How many metres of the flat level it walks each second",
        default=6, min=0.01)
    # fmt: on

    @classmethod
    def obstacle(cls, context: Any) -> str:
        path = context.scene.curved_world_view.path
        return super().obstacle(context) or ("" if path else "Choose a curve as the path first")

    def edit(self, context: Any, zone: Any) -> None:
        import numpy as np

        from ...guides.walking import distances_along, walk
        from . import reading

        scene, options = context.scene, context.scene.curved_world_view
        zone = reading.zone_of(options.path, scene) or zone
        ground = watch.overlay_of(scene).ground_of(context, zone)
        terrain = ground.terrain if ground and options.path_on_ground else None
        lines = reading.read_path(options.path, context.evaluated_depsgraph_get())
        longest = max(lines, key=lambda line: distances_along(line)[-1], default=np.zeros((1, 3)))
        stride = self.speed * scene.render.fps_base / scene.render.fps
        feet, headings = walk(longest, terrain, stride, _MOST_FRAMES)
        scale = zones.metres_per_unit(scene)
        camera = _camera_for(options.path, zone, scale)
        _key(camera, "location", scene.frame_start, (feet + (0, 0, self.eye_height)) / scale)
        level = np.column_stack([np.full_like(headings, math.pi / 2), 0 * headings, headings])
        _key(camera, "rotation_euler", scene.frame_start, level)
        scene.camera = camera
        scene.frame_end = max(scene.frame_end, scene.frame_start + len(feet) - 1)


CLASSES = (CURVED_WORLD_OT_walk_path,)
