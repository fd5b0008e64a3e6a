"""The last comparison of a terrain's edges, and its marks in the viewport.

Its handlers exist only while there is a report, which is dropped once the terrain changes.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import bpy

from ...errors import InputError
from .. import zones

if TYPE_CHECKING:
    from ...authoring.seams import Seam
    from ...terrain.heightfield import Grid

_MARK_COLOUR = (1.0, 0.1, 0.6, 1.0)


@dataclass
class _Report:
    #: The `session_uid` of the zone, and those of its terrain's objects and meshes.
    zone: int
    watched: set[int]
    grid: Grid
    seams: list[Seam]
    batches: dict[Any, Any] = field(default_factory=dict)


_report: _Report | None = None
_drawing: Any = None


def joined_seams(context: Any) -> dict[int, Seam] | None:
    """By grid axis, the active zone's seams that are closed now. None if they are not known."""
    zone = zones.active_zone(context)
    if not (_report and zone and zone.session_uid == _report.zone):
        return None
    from ..loops import closed_axes

    try:
        axes = closed_axes(zone, _report.grid, zones.metres_per_unit(context.scene))
    except InputError:  # the kernel's panel says why
        return None
    return {axis: _report.seams[axis] for axis in axes}


def _draw() -> None:
    import gpu
    from gpu_extras.batch import batch_for_shader

    from ...authoring.seams import marks

    context = bpy.context
    seams = [seam for seam in (joined_seams(context) or {}).values() if seam.differs.any()]
    if not (_report and seams and context.space_data.overlay.show_overlays):
        return
    shader = gpu.shader.from_builtin("POLYLINE_UNIFORM_COLOR")
    stack = zones.preview_stack(zones.active_zone(context), context.evaluated_depsgraph_get())
    key = stack, *seams
    if key not in _report.batches:
        lines = stack.warp(marks(seams) / zones.metres_per_unit(context.scene)).astype("f")
        _report.batches = {key: batch_for_shader(shader, "LINES", {"pos": lines})}
    shader.uniform_float("viewportSize", gpu.state.viewport_get()[2:])
    shader.uniform_float("lineWidth", 2.5 * context.preferences.system.pixel_size)
    shader.uniform_float("color", _MARK_COLOUR)
    gpu.state.blend_set("ALPHA")
    _report.batches[key].draw(shader)
    gpu.state.blend_set("NONE")


def _expire(*_: Any) -> None:
    """Blender skips the next handler if one removes itself, so that is left to a timer."""
    global _report
    _report = None
    if not bpy.app.timers.is_registered(_tidy):
        bpy.app.timers.register(_tidy, persistent=True)


def _after_update(_scene: Any, depsgraph: Any) -> None:
    for update in depsgraph.updates if _report else ():
        block = update.id.original
        if not (_report and block.session_uid in _report.watched):
            continue
        # An object's own geometry also changes with every kernel.
        if block.id_type == "MESH" or update.is_updated_transform or block.mode != "OBJECT":
            _expire()


def _handlers() -> list[tuple[Any, Any]]:
    events = bpy.app.handlers
    resets = events.load_pre, events.undo_post, events.redo_post
    return [(events.depsgraph_update_post, _after_update), *((event, _expire) for event in resets)]


def _tidy() -> None:
    global _drawing
    if _drawing:
        bpy.types.SpaceView3D.draw_handler_remove(_drawing, "WINDOW")
    for event, handler in _handlers():
        if handler in event:
            event.remove(handler)
    _drawing = None


def forget() -> None:
    global _report
    _report = None
    _tidy()
    if bpy.app.timers.is_registered(_tidy):
        bpy.app.timers.unregister(_tidy)


def check(context: Any, zone: Any, grounds: list[Any]) -> None:
    from ..loops import compare_edges

    global _report, _drawing
    forget()
    grid, seams = compare_edges(zone, grounds)
    context.view_layer.update()  # what is pending is no change to the terrain as just read
    _drawing = bpy.types.SpaceView3D.draw_handler_add(_draw, (), "WINDOW", "POST_VIEW")
    watched = {block.session_uid for obj in grounds for block in (obj, obj.data)}
    _report = _Report(zone.session_uid, watched, grid, seams)
    for event, handler in _handlers():
        event.append(handler)
    for area in context.screen.areas if context.screen else ():
        area.tag_redraw()
