"""The warp that the view shows."""

from typing import Any

from ..warp.stack import WarpStack
from .kernel_objects import kernel_objects, read_kernel


def shown_stack(zone: Any, depsgraph: Any) -> WarpStack:
    options = depsgraph.scene.curved_world
    if not (options.show_warp and options.blend):
        return WarpStack()
    kernels = (read_kernel(e.evaluated_get(depsgraph), 1.0) for e in kernel_objects(zone))
    return WarpStack(k.with_radii_scaled(1 / max(options.blend, 0.001)) for k in kernels)
