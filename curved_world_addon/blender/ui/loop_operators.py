"""Close the Loop, the operators for its edges, and their panel."""

# mypy: allow-subclassing-any

import math
from contextlib import suppress
from typing import Any

from bpy.app.translations import pgettext_rpt

from ...errors import InputError
from .. import sync, zones
from . import seam_report, view
from .base import GroundEdit, ZonePanel, paragraph
from .level_operators import length

_EDGES = ("West and east edges", "South and north edges")


class CURVED_WORLD_OT_close_loop(GroundEdit):
    """Make the level meet itself: one way under a Bend, and both ways under a Torus"""

    bl_idname = "curved_world.close_loop"
    bl_label = "Close the Loop"

    def edit_ground(self, context: Any, zone: Any, grounds: list[Any]) -> None:
        from ..loops import close_loop

        close_loop(zone, grounds)
        sync.sync_scene(context.scene)
        with suppress(InputError):  # a free-form terrain closes too
            seam_report.check(context, zone, grounds)
        view.show_ground(context, grounds)


class CURVED_WORLD_OT_check_edges(GroundEdit):
    """Compare the edges that meet, and mark in pink where they differ"""

    bl_idname = "curved_world.check_edges"
    bl_label = "Check Edges"
    bl_options = {"UNDO"}  # it may leave Sculpt Mode

    def edit_ground(self, context: Any, zone: Any, grounds: list[Any]) -> None:
        seam_report.check(context, zone, grounds)


class CURVED_WORLD_OT_blend_edges(GroundEdit):
    """Reshape and repaint the terrain near the edges that meet, until they match"""

    bl_idname = "curved_world.blend_edges"
    bl_label = "Blend Edges"
    __annotations__ = {
        "width": length(
            "Width", "How far from each edge the terrain may change. Zero chooses a width", min=0
        )
    }

    def edit_ground(self, context: Any, zone: Any, grounds: list[Any]) -> None:
        from ..loops import blend_edges

        scale = zones.metres_per_unit(context.scene)
        options = self.properties
        options.width = blend_edges(zone, grounds, options.width * scale) / scale
        seam_report.check(context, zone, grounds)


def describe(axis: int, seam: Any) -> str:
    edges = pgettext_rpt(_EDGES[axis])
    if not seam.differs.any():
        return pgettext_rpt("{edges} meet, with no seam.").format(edges=edges)
    faults = {
        pgettext_rpt("Height: up to {:.2f} m"): seam.steps.max(),
        pgettext_rpt("Slope: up to {:.0f}°"): math.degrees(seam.creases.max()),
        pgettext_rpt("Colour: up to {:.0%}"): seam.tints.max(),
    }
    summary = pgettext_rpt("{edges} meet, but differ where marked.").format(edges=edges)
    return "\n".join([summary, *(text.format(most) for text, most in faults.items() if most)])


class CURVED_WORLD_PT_loop(ZonePanel):
    bl_label = "Loop"
    bl_order = 35

    def draw(self, context: Any) -> None:
        layout, seams = self.layout, seam_report.joined_seams(context)
        column = layout.column(align=True)
        column.operator("curved_world.close_loop", icon="FILE_REFRESH")
        row = column.row(align=True)
        row.operator("curved_world.check_edges")
        row.operator("curved_world.blend_edges")
        if seams == {}:
            paragraph(layout, context, "The loop is open.")
        for axis, seam in (seams or {}).items():
            icon = "ERROR" if seam.differs.any() else "CHECKMARK"
            paragraph(layout, context, describe(axis, seam), icon)


CLASSES = (
    CURVED_WORLD_OT_close_loop,
    CURVED_WORLD_OT_check_edges,
    CURVED_WORLD_OT_blend_edges,
    CURVED_WORLD_PT_loop,
)
