"""Build and Cancel, and the state of the build that the panel shows."""

# mypy: allow-subclassing-any

from __future__ import annotations

import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import bpy
from bpy.app.translations import pgettext_iface, pgettext_rpt
from bpy.props import BoolProperty, StringProperty

from ...errors import CurvedWorldError
from .. import zones

if TYPE_CHECKING:
    from ..background import Job

_POLL_SECONDS = 0.1


@dataclass
class BuildState:
    """The running or last build. It belongs to no file, so it is neither saved nor undone."""

    job: Job | None = None
    stage: str = "Starting"
    share: float = 0.0
    #: When it is expected to end, by `time.monotonic`. That is past while there is no estimate.
    end: float = 0.0
    notes: list[str] = field(default_factory=list)
    #: "done", "error" or "cancelled", once it has ended.
    outcome: str = ""
    message: str = ""

    def time_left(self) -> str:
        """In words, or nothing. It counts down between the build's reports."""
        from ...pipeline.reporting import duration_text

        seconds = self.end - time.monotonic()
        text = pgettext_iface("About {time} left")
        return text.format(time=duration_text(seconds)) if seconds > 0 else ""

    def poll(self) -> None:
        """Takes in what the job has printed, and closes it if it has ended."""
        if not self.job:
            return
        status = self.job.exit_status()
        for event in self.job.new_events():
            if event["event"] == "progress":
                self.stage, self.share = event["stage"], event["share"]
                self.end = time.monotonic() + (event["seconds_left"] or 0)
            elif event["event"] == "note":
                self.notes.append(event["text"])
            elif event["event"] in ("done", "error"):
                self.outcome, self.message = event["event"], event["text"]
        if status is None:
            return
        if not self.outcome:
            print(self.job.output())
            self.outcome = "error"
            self.message = pgettext_rpt(
                "The build stopped unexpectedly (status {status}), perhaps for lack of memory. "
                "The system console has its output."
            ).format(status=status)
        self.job.close()
        self.job = None

    def cancel(self) -> None:
        self.poll()
        if self.job:
            self.job.close()
            self.job = None
            if not self.outcome:
                self.outcome, self.message = "cancelled", "Cancelled. The last export is intact."


state = BuildState()


def stop_build() -> None:
    state.cancel()


def _redraw(context: Any) -> None:
    for window in context.window_manager.windows:
        for area in window.screen.areas:
            for region in area.regions:
                if area.type == "VIEW_3D" and region.type == "UI":
                    region.tag_redraw()
            if state.outcome == "done":  # what shows the export has a new one to read
                area.tag_redraw()


def has_folder(context: Any) -> bool:
    output = context.scene.curved_world.output
    return bool(output.strip() and (bpy.data.filepath or not output.startswith("//")))


def export_obstacle(context: Any) -> str:
    """Why the last build cannot be used now, or nothing."""
    from ...formats.manifest import MANIFEST
    from ..snapshot import output_folder

    if state.job:
        return "A build is running"
    is_built = has_folder(context) and (output_folder(context.scene) / MANIFEST).exists()
    return "" if is_built else "Build the level first"


class _Starter(bpy.types.Operator):
    @classmethod
    def poll(cls, context: Any) -> bool:
        if state.job:
            cls.poll_message_set(pgettext_rpt("A build is running"))
            return False
        if not (zones.scene_zones(context.scene) or context.scene.objects):
            cls.poll_message_set(pgettext_rpt("The scene is empty. Add a terrain first"))
            return False
        return True


class CURVED_WORLD_OT_export(_Starter):
    """Choose the output folder, and build the level into it"""

    bl_idname = "curved_world.export"
    bl_label = "Build into Folder"
    bl_options = {"UNDO"}
    __annotations__ = {
        "filepath": StringProperty(
            name="Output",
            description="The folder that Build writes",
            subtype="FILE_PATH",
            options={"PATH_SUPPORTS_BLEND_RELATIVE"},
        ),
        "filter_folder": BoolProperty(default=True, options={"HIDDEN"}),
    }

    def invoke(self, context: Any, _event: Any) -> set[str]:
        output = context.scene.curved_world.output
        chosen = Path(bpy.path.abspath(output)) if has_folder(context) else Path.home() / "world"
        self.filepath = str(chosen)
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def execute(self, context: Any) -> set[str]:
        options = context.scene.curved_world
        if Path(bpy.path.abspath(options.output)) != Path(self.filepath):  # keep a // path
            options.output = self.filepath
        waits = not (self.options.is_invoke and has_folder(context))
        bpy.ops.curved_world.build("EXEC_DEFAULT" if waits else "INVOKE_DEFAULT")
        return {"FINISHED"}


class Runner(_Starter):
    """Runs the command line in the background, as the panel's one job."""

    def start_job(self, context: Any) -> Job:
        raise NotImplementedError

    def _start(self, context: Any) -> None:
        global state
        state = self._state = BuildState()
        try:
            state.job = self.start_job(context)
        except CurvedWorldError as error:
            state.outcome, state.message = "error", str(error)

    def _finish(self) -> set[str]:
        outcome = self._state.outcome
        self.report({"ERROR" if outcome == "error" else "INFO"}, self._state.message)
        return {"FINISHED" if outcome == "done" else "CANCELLED"}

    def wait(self, context: Any) -> set[str]:
        self._start(context)
        try:
            while state.job:
                time.sleep(_POLL_SECONDS / 4)
                state.poll()
        finally:
            state.cancel()
        return self._finish()

    def watch(self, context: Any) -> set[str]:
        """As `wait`, but the window stays live."""
        self._start(context)
        if not state.job:
            return self._finish()
        self._timer = context.window_manager.event_timer_add(_POLL_SECONDS, window=context.window)
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Any, event: Any) -> set[str]:
        if event.type == "ESC" and event.value == "PRESS":
            self._state.cancel()
        elif event.type == "TIMER":
            self._state.poll()
        else:
            return {"PASS_THROUGH"}
        _redraw(context)
        if self._state.job:
            return {"PASS_THROUGH"}
        self.cancel(context)
        return self._finish()

    def cancel(self, context: Any) -> None:
        """Blender also calls this when the file or the window closes."""
        self._state.cancel()
        context.window_manager.event_timer_remove(self._timer)


class CURVED_WORLD_OT_build(Runner):
    """Export the level as it is at this frame. Work can go on meanwhile, and Esc cancels"""

    bl_idname = "curved_world.build"
    bl_label = "Build"

    def start_job(self, context: Any) -> Job:
        from ..snapshot import start_build

        return start_build(context)

    def execute(self, context: Any) -> set[str]:
        return self.wait(context)

    def invoke(self, context: Any, _event: Any) -> set[str]:
        if bpy.app.background:
            return self.wait(context)
        if not has_folder(context):
            bpy.ops.curved_world.export("INVOKE_DEFAULT")
            return {"FINISHED"}
        return self.watch(context)


class CURVED_WORLD_OT_cancel_build(bpy.types.Operator):
    """Stop the build. The last finished export stays as it is"""

    bl_idname = "curved_world.cancel_build"
    bl_label = "Cancel"

    @classmethod
    def poll(cls, _context: Any) -> bool:
        cls.poll_message_set(pgettext_rpt("No build is running"))
        return state.job is not None

    def execute(self, _context: Any) -> set[str]:
        stop_build()
        return {"FINISHED"}


CLASSES = (CURVED_WORLD_OT_export, CURVED_WORLD_OT_build, CURVED_WORLD_OT_cancel_build)
