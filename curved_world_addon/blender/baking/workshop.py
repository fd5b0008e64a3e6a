"""A temporary Cycles scene, the datablocks made for it, and the one call that bakes."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ...arrays import Floats
from ...errors import CurvedWorldError, InputError
from ...settings import Settings
from ..ground import node_tree
from ..nodes.graph import Graph

NAME = "Curved World Bake"
MOST_TEXELS_A_SIDE = 8192


def _has_gpu() -> bool:
    cycles = bpy.context.preferences.addons["cycles"].preferences
    kind = cycles.compute_device_type
    return kind != "NONE" and any(
        d.use and d.type == kind for d in cycles.get_devices_for_type(kind)
    )


def _device(wanted: str | None) -> str:
    if "cycles" not in bpy.context.preferences.addons:
        raise InputError("Baking needs Cycles. Enable it in Preferences > Add-ons.")
    has_gpu = wanted != "cpu" and _has_gpu()
    if wanted == "gpu" and not has_gpu:
        raise InputError(
            "The bake device is gpu, but Cycles has no GPU enabled. Choose one in Preferences > "
            "System > Cycles Render Devices, or set the device to cpu."
        )
    return "GPU" if has_gpu else "CPU"


@contextmanager
def _silenced() -> Iterator[None]:
    """Blender reports each bake on standard output, where a build prints its own lines."""
    kept = os.dup(1)
    try:
        with Path(os.devnull).open("wb") as nowhere, redirect_stdout(io.StringIO()):
            os.dup2(nowhere.fileno(), 1)
            yield
    finally:
        os.dup2(kept, 1)
        os.close(kept)


class Workshop:
    """Whoever makes one must `close` it."""

    def __init__(self, settings: Settings, source: Any = None) -> None:
        """`source` is the author's scene, whose frame it takes."""
        device = _device(settings.device)
        self._made: list[Any] = []
        self.scene = scene = self.new("scenes")
        if source:
            scene.frame_current, scene.frame_subframe = source.frame_current, source.frame_subframe
        scene.render.engine, scene.cycles.device = "CYCLES", device
        if settings.threads:
            scene.render.threads_mode, scene.render.threads = "FIXED", settings.threads
        scene.cycles.use_adaptive_sampling = scene.cycles.use_denoising = False
        scene.cycles.transparent_max_bounces = 64  # a ray may cross a whole wood of cut-out leaves

    def close(self) -> None:
        self._remove_from(0)

    def _remove_from(self, start: int) -> None:
        bpy.data.batch_remove(self._made[start:])
        del self._made[start:]

    @contextmanager
    def briefly(self) -> Iterator[None]:
        """Removes what is made inside."""
        start = len(self._made)
        try:
            yield
        finally:
            self._remove_from(start)

    def adopt(self, block: Any) -> Any:
        """Makes a datablock temporary."""
        self._made.append(block)
        return block

    def remove(self, blocks: list[Any]) -> None:
        gone = set(blocks)
        self._made = [block for block in self._made if block not in gone]
        bpy.data.batch_remove(blocks)

    def new(self, kind: str, *arguments: Any, **options: Any) -> Any:
        """A temporary member of `bpy.data.<kind>`."""
        return self.adopt(getattr(bpy.data, kind).new(NAME, *arguments, **options))

    def place(self, data: Any) -> Any:
        """A temporary object in the scene."""
        obj = self.new("objects", data)
        self.scene.collection.objects.link(obj)
        return obj

    def material(self) -> tuple[Any, Graph]:
        """A temporary material with no nodes."""
        material = self.new("materials")
        node_tree(material).nodes.clear()
        return material, Graph(material.node_tree)

    def bake(
        self, obj: Any, size: tuple[int, int], kind: str, samples: int, *passes: str, **options: Any
    ) -> Floats:
        """(rows, columns, 4) over the object's UV map `NAME`. Alpha is 0 where it has no face.

        Its materials must be temporary ones, since each is given a node.
        """
        if max(size) > MOST_TEXELS_A_SIDE:
            raise InputError(
                f"A bake of {size[0]:,} × {size[1]:,} texels is past the limit of "
                f"{MOST_TEXELS_A_SIDE:,} a side. Lower the density, or use smaller chunks."
            )
        with self.briefly():
            image = self.new("images", *size, alpha=True, float_buffer=True, is_data=True)
            image.generated_color = 0, 0, 0, 0
            for material in obj.data.materials:
                nodes = node_tree(material).nodes
                target = nodes.new("ShaderNodeTexImage")
                target.image, target.select, nodes.active = image, True, target
            self.scene.cycles.samples = samples
            layer = self.scene.view_layers[0]
            options |= {"pass_filter": set(passes)} if passes else {}
            chosen = {"active_object": obj, "object": obj, "selected_objects": [obj]}
            with (
                bpy.context.temp_override(scene=self.scene, view_layer=layer, **chosen),
                _silenced(),
            ):
                try:
                    outcome = bpy.ops.object.bake(
                        type=kind, uv_layer=NAME, margin=0, use_clear=False, **options
                    )
                except RuntimeError as error:
                    outcome = str(error).strip()
            if outcome != {"FINISHED"}:
                raise CurvedWorldError(
                    f"Cycles could not bake ({outcome}). If memory ran out, lower the density or "
                    "set the device to cpu."
                )
            pixels = np.empty((size[1], size[0], 4), np.float32)
            image.pixels.foreach_get(pixels.ravel())
        return np.nan_to_num(pixels, copy=False, posinf=0, neginf=0)
