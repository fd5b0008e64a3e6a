"""Changes to an object's own transform that are meant in world axes."""

from typing import Any

from mathutils import Matrix, Vector

#: Events that move the view, which a tool lets through.
NAVIGATION = {"MIDDLEMOUSE", "WHEELUPMOUSE", "WHEELDOWNMOUSE", "TRACKPADPAN", "TRACKPADZOOM"}


def parent_space(obj: Any, world_matrix: Any) -> Any:
    """The 3 × 3 matrix that takes a step in the world to a change of `obj.location`."""
    if not obj.parent:
        return Matrix.Identity(3)
    return (obj.matrix_basis @ world_matrix.inverted_safe()).to_3x3()


def rotation_path(obj: Any) -> str:
    modes = {"QUATERNION": "rotation_quaternion", "AXIS_ANGLE": "rotation_axis_angle"}
    return modes.get(obj.rotation_mode, "rotation_euler")


def turn(obj: Any, angle: float, space: Any) -> None:
    """About the world's Z through its own origin. `space` is its `parent_space`."""
    if not obj.parent and obj.rotation_mode in ("XYZ", "YXZ"):
        obj.rotation_euler.z += angle
        return
    location, rotation, scale = obj.matrix_basis.decompose()
    rotation.rotate(Matrix.Rotation(angle, 3, space @ Vector((0, 0, 1))))
    obj.matrix_basis = Matrix.LocRotScale(location, rotation, scale)


def auto_key(context: Any, obj: Any, path: str) -> None:
    if context.scene.tool_settings.use_keyframe_insert_auto:
        obj.keyframe_insert(path)


def cursor_of(event: Any, region: Any) -> Any:
    """In the pixels of `region`, which need not be the one that started the tool."""
    return Vector((event.mouse_x - region.x, event.mouse_y - region.y))
