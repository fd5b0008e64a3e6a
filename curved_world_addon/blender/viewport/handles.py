"""The kernels' handles in one view: finding them, drawing them, and writing a drag to the empty."""

import math
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import bpy
import gpu
import numpy as np
from bpy.app.translations import pgettext_iface as translate
from bpy_extras.view3d_utils import location_3d_to_region_2d
from mathutils import Matrix, Vector

from ...arrays import Floats
from ...errors import InputError
from ...guides.handles import Drag, Handle, handle_names, handle_of
from ...guides.shapes import WHITE, Colour, Shape, faded, segments
from ...warp.kernels import Kernel
from ...warp.stack import WarpStack
from .. import zones
from ..kernel_objects import LENGTHS, kernel_objects, read_kernel
from . import drawing, editing, watch
from .layers import length_text
from .reading import Warps

_REACH = 170  # points
_COLOURS: dict[str, Colour] = {
    "centre": WHITE,
    "heading": (0.3, 0.6, 1.0, 1.0),
    "radius": (1.0, 0.78, 0.1, 1.0),
    "major_radius": (1.0, 0.78, 0.1, 1.0),
    "minor_radius": (1.0, 0.5, 0.15, 1.0),
    "start": (0.35, 0.95, 0.4, 1.0),
    "end": (0.8, 0.5, 1.0, 1.0),
    "range": (0.8, 0.5, 1.0, 1.0),
}
_OUTLINE: Colour = (0.03, 0.03, 0.03, 0.85)


@dataclass(frozen=True)
class ShownHandle:
    #: The empty's `session_uid`, and the handle's name.
    key: tuple[int, str]
    #: As the author set it. That of `handle` is as the view shows it.
    kernel: Kernel
    handle: Handle
    #: In the scene's units.
    position: Any

    @property
    def text(self) -> str:
        name = self.handle.name
        if name == "centre":
            return self.kernel.name
        if name == "heading":
            return translate("Heading {angle:.1f}°").format(angle=math.degrees(self.kernel.heading))
        label = LENGTHS[type(self.kernel).__name__.lower()][name][0]
        return f"{translate(label)} {length_text(getattr(self.kernel, name))}"


@lru_cache(maxsize=256)
def _position(handle: Handle) -> Floats:
    return handle.position()


@lru_cache(maxsize=256)
def _guide(handle: Handle) -> Floats:
    return segments(handle.guide())


@lru_cache(maxsize=4)
def _kernels(*_versions: int) -> list[tuple[int, Kernel, list[str], WarpStack]]:
    """For each kernel of the active zone: its empty, itself, its handles and the warp shown."""
    context = bpy.context
    zone, depsgraph = zones.active_zone(context), context.evaluated_depsgraph_get()
    empties = [e for e in kernel_objects(zone) if e.visible_get() and e.is_editable]
    found = []
    with suppress(InputError):  # the Kernels panel says what is wrong
        warps = Warps.of(zone, depsgraph)
        for empty in empties:
            kernel = read_kernel(
                empty.evaluated_get(depsgraph), zones.metres_per_unit(context.scene)
            )
            is_carried = bool(warps.following) and not kernel.is_local
            names = handle_names(kernel, is_carried)
            if not (is_carried or empty.select_get() or len(empties) == 1):
                names = ["centre"]
            found.append((empty.session_uid, kernel, names, warps.shown))
    return found


def _pixel_length(context: Any, metres: Floats) -> float:
    """The metres that one pixel covers at a point."""
    view, scale = context.region_data, zones.metres_per_unit(context.scene)
    depth = (view.perspective_matrix @ Vector((*(metres / scale), 1))).w
    if view.is_perspective:
        depth = max(abs(depth), context.space_data.clip_start)
    return 2 * depth * scale / (view.window_matrix[0][0] * context.region.width)


def shown_handles(context: Any) -> list[ShownHandle]:
    """Every kernel has its centre. The selected ones, or a lone one, have all their handles."""
    scale, zone = zones.metres_per_unit(context.scene), zones.active_zone(context)
    versions = watch.changes.revision, context.scene.session_uid, zone and zone.session_uid
    found = []
    for uid, kernel, names, shown in _kernels(*versions) if zone else ():
        centre = _position(handle_of(kernel, shown, "centre", 1.0))
        reach = _pixel_length(context, centre) * _REACH * (context.preferences.system.ui_scale or 1)
        reach = 2 ** (round(32 * math.log2(reach)) / 32)  # so that orbiting finds them ready
        for name in names:
            handle = handle_of(kernel, shown, name, reach)
            found.append(
                ShownHandle((uid, name), kernel, handle, Vector(_position(handle) / scale))
            )
    return found


def draw(context: Any, shown: ShownHandle, is_lit: bool) -> None:
    name, region = shown.handle.name, context.region
    colour, point = _COLOURS[name], context.preferences.system.ui_scale
    if name != "centre":
        with drawing.in_metres(context):
            gpu.state.depth_test_set("NONE")
            for tint, width in ((faded(_OUTLINE, 0.45), 4.5), (colour, 3 if is_lit else 2)):
                drawing.draw_shape(context, Shape(_guide(shown.handle), tint, width))
    at = location_3d_to_region_2d(region, context.region_data, shown.position)
    if at is None:
        return
    pixels = Matrix.Translation((-1, -1, 0)) @ Matrix.Diagonal(
        (2 / region.width, 2 / region.height, 1, 1)
    )
    with gpu.matrix.push_pop(), gpu.matrix.push_pop_projection():
        gpu.matrix.load_identity()
        gpu.matrix.load_projection_matrix(pixels)
        radius = (8 if is_lit else 6) * point
        drawing.draw_shape(context, drawing.disc(at, radius + 2 * point, _OUTLINE))
        drawing.draw_shape(context, drawing.disc(at, radius, colour))
        if is_lit or name in shown.kernel.radius_names:
            drawing.draw_tag(context, at.x + 3 * point, at.y, shown.text)
    gpu.state.blend_set("NONE")


class Pull:
    """A drag of one handle, written to its kernel's empty."""

    def __init__(self, context: Any, empty: Any, shown: ShownHandle) -> None:
        self._empty, self._shown, self._name = empty, shown, shown.handle.name
        self._scale = scale = zones.metres_per_unit(context.scene)
        self._space = editing.parent_space(empty, empty.matrix_world)
        paths = {"centre": "location", "heading": editing.rotation_path(empty)}
        self._path = paths.get(self._name, f'["{self._name}"]')
        value = empty.path_resolve(self._path)
        self._before = tuple(value) if self._name in paths else value
        self._moved = np.zeros(2)
        region = context.region
        matrix = np.array(context.region_data.perspective_matrix, float)
        half = np.array([region.width, region.height]) / 2

        def project(metres: Floats) -> Floats:
            x, y, _, w = matrix @ (*(metres / scale), 1)
            return np.array([x, y]) * half / (w if w > 0 else np.nan)

        self._drag = Drag(shown.handle, project, _pixel_length(context, _position(shown.handle)))

    def restore(self) -> None:
        if self._name in ("centre", "heading"):
            setattr(self._empty, self._path, self._before)
        else:
            self._empty[self._name] = self._before
        self._empty.update_tag()

    def by(self, pixels: Any, is_rounded: bool = False) -> None:
        """Follows the cursor, which has moved by `pixels` since the last call."""
        self._moved += pixels
        name, empty, seen = self._name, self._empty, self._shown.handle.kernel
        before, after = getattr(seen, name), getattr(self._drag.to(self._moved), name)
        self.restore()
        if name == "centre":
            step = Vector(np.subtract(after, before) / self._scale)
            empty.location += self._space @ step
            if is_rounded:
                empty.location.xy = [round(value) for value in empty.location.xy]
        elif name == "heading":
            angle = math.radians(5 * round(math.degrees(after) / 5)) if is_rounded else after
            editing.turn(empty, angle - before, self._space)
        else:
            if name in seen.radius_names:
                # The view may be only partly curved. A radius stays within what a kernel takes.
                after *= getattr(self._shown.kernel, name) / before
                after = math.copysign(max(abs(after), 0.01), after)
            empty[name] = after / self._scale
            if is_rounded:
                rounded: dict[str, Any] = {name: float(f"{empty[name]:.2g}") * self._scale}
                with suppress(InputError):  # rounding may carry a start past its end
                    empty[name] = getattr(replace(seen, **rounded), name) / self._scale

    def finish(self, context: Any) -> None:
        if self._moved.any():
            editing.auto_key(context, self._empty, self._path)
