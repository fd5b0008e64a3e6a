"""Decides when the overlay is worked out again.

A change to the scene only raises a number. The next redraw brings what is on screen up to date,
and what is slow (reading a terrain, looking for a new fold) waits until the changes have settled.
Any other redraw only draws. With no window, or no zone, nothing is computed or imported.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import bpy

from .. import zones

if TYPE_CHECKING:
    from .overlay import Overlay

_SETTLING = 0.25  # seconds


@dataclass
class Changes:
    revision: int = 0
    #: For each terrain and path that has been read, by `session_uid`: how often it has changed.
    edits: dict[int, int] = field(default_factory=dict)
    #: While the overlay reads the scene, which changes it and changes it back.
    is_reading: bool = False


changes = Changes()
_overlays: dict[int, Overlay] = {}
_draw_handlers: list[Any] = []
_mouse_handlers: list[Any] = []


def overlay_of(scene: Any) -> Overlay:
    from .overlay import Overlay

    if scene.session_uid not in _overlays:
        _overlays[scene.session_uid] = Overlay()
    return _overlays[scene.session_uid]


def redraw() -> None:
    for window in bpy.context.window_manager.windows:
        for area in window.screen.areas:
            if area.type == "VIEW_3D":
                area.tag_redraw()


def redraw_soon() -> None:
    """For use while drawing, when a request to redraw would be lost."""
    if not bpy.app.timers.is_registered(redraw):
        bpy.app.timers.register(redraw)


def _settle() -> float | None:
    if bpy.app.is_job_running("RENDER"):
        return 1.0
    for window in bpy.context.window_manager.windows:
        if window.scene.session_uid in _overlays:
            with bpy.context.temp_override(window=window):
                if overlay_of(window.scene).refresh(bpy.context, is_settled=True):
                    redraw()
    return None


def _cancel_settling() -> None:
    if bpy.app.timers.is_registered(_settle):
        bpy.app.timers.unregister(_settle)


def _follows_mouse(window: Any) -> bool:
    options = window.scene.curved_world_view
    return options.show_pvs and options.pvs_eye == "MOUSE"


def _mouse_moved(at: tuple[int, int]) -> None:
    context = bpy.context
    # Until the scene has settled, each ray would have Blender index the ground again.
    is_due = _follows_mouse(context.window) and not bpy.app.timers.is_registered(_settle)
    if is_due and overlay_of(context.scene).sight.point_at(context, at):
        redraw_soon()


def _watch_mouse(is_wanted: bool) -> None:
    """A paint cursor is told where the mouse is, with no modal operator to hold up autosave."""
    manager = bpy.types.WindowManager
    if is_wanted and not _mouse_handlers:
        _mouse_handlers.append(manager.draw_cursor_add(_mouse_moved, (), "VIEW_3D", "WINDOW"))
    while _mouse_handlers and not is_wanted:
        manager.draw_cursor_remove(_mouse_handlers.pop())


def _draw_view() -> None:
    context = bpy.context
    scene = context.scene
    if scene.session_uid not in _overlays:
        options = scene.curved_world_view
        if not (options.show_export or options.path or zones.scene_zones(scene)):
            return
    overlay = overlay_of(scene)
    if overlay.revision != changes.revision:
        overlay.refresh(context, is_settled=False)
        _cancel_settling()
        bpy.app.timers.register(_settle, first_interval=_SETTLING)
    _watch_mouse(any(map(_follows_mouse, context.window_manager.windows)))
    if context.space_data.overlay.show_overlays:
        overlay.draw_view(context)


def _draw_text() -> None:
    overlay = _overlays.get(bpy.context.scene.session_uid)
    if overlay and bpy.context.space_data.overlay.show_overlays:
        overlay.draw_text(bpy.context)


def _after_update(_scene: Any, depsgraph: Any) -> None:
    if changes.is_reading or depsgraph.mode == "RENDER":
        return
    changes.revision += 1
    for update in depsgraph.updates if changes.edits else ():
        uid = update.id.original.session_uid
        if uid in changes.edits and (update.is_updated_geometry or update.is_updated_transform):
            changes.edits[uid] += 1


def _after_undo(*_: Any) -> None:
    changes.revision += 1
    for uid in changes.edits:
        changes.edits[uid] += 1


def _forget(*_: Any) -> None:
    _watch_mouse(False)
    changes.revision += 1
    changes.edits.clear()
    for overlay in _overlays.values():
        overlay.release()
    _overlays.clear()


_HANDLERS = (
    ("depsgraph_update_post", _after_update),
    ("frame_change_post", _after_update),
    ("undo_post", _after_undo),
    ("redo_post", _after_undo),
    ("load_pre", _forget),
    ("load_post", _forget),
)


def register() -> None:
    for event, handler in _HANDLERS:
        getattr(bpy.app.handlers, event).append(bpy.app.handlers.persistent(handler))
    for draw, stage in ((_draw_view, "POST_VIEW"), (_draw_text, "POST_PIXEL")):
        _draw_handlers.append(bpy.types.SpaceView3D.draw_handler_add(draw, (), "WINDOW", stage))


def unregister() -> None:
    _cancel_settling()
    while _draw_handlers:
        bpy.types.SpaceView3D.draw_handler_remove(_draw_handlers.pop(), "WINDOW")
    for event, handler in _HANDLERS:
        getattr(bpy.app.handlers, event).remove(handler)
    _forget()
