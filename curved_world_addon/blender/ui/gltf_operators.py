"""The button that writes the last build as glTF."""

from __future__ import annotations

from dataclasses import Field
from typing import TYPE_CHECKING, Any

import bpy
from bpy.app.translations import pgettext_rpt
from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty, StringProperty

from ...errors import CurvedWorldError, InputError
from ...gltf.options import EVERY_LOD, OPTIONS, flag
from . import build_operators
from .base import as_form

if TYPE_CHECKING:
    from ..background import Job


def _property(option: Field[Any]) -> Any:
    label, text, choices = (option.metadata[key] for key in ("label", "help", "choices"))
    common = {"name": label, "description": text, "default": option.default}
    if choices:
        return EnumProperty(items=[(choice, choice.title(), text) for choice in choices], **common)
    if isinstance(option.default, bool):
        return BoolProperty(**common)
    if isinstance(option.default, int):
        return IntProperty(min=EVERY_LOD, **common)
    return FloatProperty(min=0, precision=4, step=0.1, **common)


class CURVED_WORLD_OT_export_gltf(build_operators.Runner):
    """Write the last build as .glb files, for any engine"""

    bl_idname = "curved_world.export_gltf"
    bl_label = "Export glTF"
    __annotations__ = {
        "folder": StringProperty(
            name="Folder",
            description="Where the .glb files go. If empty, beside the build's output folder",
            subtype="DIR_PATH",
            options={"PATH_SUPPORTS_BLEND_RELATIVE"},
        ),
        **{option.name: _property(option) for option in OPTIONS},
    }

    @classmethod
    def poll(cls, context: Any) -> bool:
        reason = build_operators.export_obstacle(context)
        if reason:
            cls.poll_message_set(pgettext_rpt(reason))
        return not reason

    def _folders(self, context: Any) -> tuple[str, str]:
        """The export's, and the one to write."""
        from ..snapshot import output_folder

        world = output_folder(context.scene)
        return str(world), bpy.path.abspath(self.folder) or f"{world}_gltf"

    def start_job(self, context: Any) -> Job:
        from ..background import Job

        if self.folder.startswith("//") and not bpy.data.filepath:
            raise InputError("Save the file first, or give the folder's whole path.")
        world, out = self._folders(context)
        arguments = ["gltf", f"--out={out}", "--progress=json"]
        for option in OPTIONS:
            value = getattr(self, option.name)
            if value is not False:
                arguments.append(flag(option) if value is True else f"{flag(option)}={value}")
        job = Job()
        try:
            job.start("ui.gltf_operators", arguments=[*arguments, "--", world])
        except OSError as error:
            job.close()
            raise CurvedWorldError(f"The export could not start: {error}") from error
        return job

    def draw(self, context: Any) -> None:
        layout = as_form(self.layout)
        layout.prop(self, "folder", placeholder=self._folders(context)[1])
        for option in OPTIONS:
            layout.prop(self, option.name)

    def invoke(self, context: Any, _event: Any) -> set[str]:
        if bpy.app.background:
            return self.wait(context)
        return context.window_manager.invoke_props_dialog(self, width=400)

    def execute(self, context: Any) -> set[str]:
        return self.watch(context) if self.options.is_invoke else self.wait(context)

    def cancel(self, context: Any) -> None:
        if hasattr(self, "_timer"):  # and not just the dialog was closed
            super().cancel(context)


def run_task(arguments: list[str]) -> int:
    """The background half of the button."""
    from ...cli import main

    return main(arguments)


CLASSES = (CURVED_WORLD_OT_export_gltf,)
