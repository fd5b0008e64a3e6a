"""The button that puts an engine's runtime into the project round the output folder."""

# mypy: allow-subclassing-any

from typing import Any

import bpy
from bpy.app.translations import pgettext_rpt

from ...errors import CurvedWorldError
from . import build_operators


def _obstacle(context: Any) -> str:
    from ...formats.manifest import MANIFEST
    from ...runtimes.engines import project_round
    from ..snapshot import output_folder

    if build_operators.state.job:
        return "A build is running"
    if not (build_operators.has_folder(context) and project_round(output_folder(context.scene))):
        return "Choose an output folder inside your game's project"
    return "" if (output_folder(context.scene) / MANIFEST).exists() else "Build the level first"


class CURVED_WORLD_OT_install_runtime(bpy.types.Operator):
    """Add or update the code that plays the export, in the game project that holds the output"""

    bl_idname = "curved_world.install_runtime"
    bl_label = "Install Runtime"

    @classmethod
    def poll(cls, context: Any) -> bool:
        if reason := _obstacle(context):
            cls.poll_message_set(pgettext_rpt(reason))
        return not reason

    def execute(self, context: Any) -> set[str]:
        from ...api import install
        from ..snapshot import output_folder

        try:
            project = install(output_folder(context.scene)).project
        except CurvedWorldError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        self.report({"INFO"}, pgettext_rpt("The runtime is in {project}").format(project=project))
        return {"FINISHED"}


CLASSES = (CURVED_WORLD_OT_install_runtime,)
