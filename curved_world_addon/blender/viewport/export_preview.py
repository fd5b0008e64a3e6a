"""The last build, drawn over the scene with each chunk coloured by its LOD."""

import time
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import gpu
import numpy as np
from bpy.app.translations import pgettext_iface as translate
from gpu_extras.batch import batch_for_shader
from mathutils import Vector

from ...api import open_world
from ...arrays import Floats
from ...errors import CurvedWorldError
from ...formats.manifest import MANIFEST
from ...formats.world import World
from ...guides.exported import FAR, ExportView, lod_colour, mesh_size
from ...guides.shapes import RED, Label, Shape, box_edges
from .. import zones
from ..snapshot import output_folder
from . import drawing, watch
from .layers import Layer, Row, length_text

_LOADING_TIME = 0.1  # seconds of one redraw, so that a large export arrives without freezing it
_MOST_NAMED = 6


@dataclass(eq=False)
class _Mesh:
    level: int
    #: Neighbours differ a little in shade, which shows the chunks.
    shade: float
    triangle_count: int
    size: int
    #: Given up once they are on the graphics card.
    arrays: tuple[Any, Any] | None
    batch: Any = None


@dataclass(eq=False)
class _Zone:
    view: ExportView
    meshes: dict[tuple[Any, int], _Mesh] = field(default_factory=dict)


@cache
def _shader() -> Any:
    """Flat facets, lit from the eye."""
    passed = gpu.types.GPUStageInterfaceInfo("curved_world_facets")
    passed.smooth("VEC3", "seen")
    info = gpu.types.GPUShaderCreateInfo()
    info.push_constant("MAT4", "ModelViewProjectionMatrix")
    info.push_constant("VEC4", "colour")
    info.push_constant("VEC3", "light")
    info.vertex_in(0, "VEC3", "pos")
    info.vertex_out(passed)
    info.fragment_out(0, "VEC4", "result")
    info.vertex_source(
        "void main() { seen = pos; gl_Position = ModelViewProjectionMatrix * vec4(pos, 1.0); }"
    )
    info.fragment_source(
        "void main() {"
        "  float facing = abs(dot(normalize(cross(dFdx(seen), dFdy(seen))), light));"
        "  result = vec4(pow(colour.rgb, vec3(2.2)) * (0.2 + 0.8 * facing * facing), 1.0);"
        "}"
    )
    return gpu.shader.create_from_info(info)


def _size_text(size: float) -> str:
    return f"{size / 1e6:,.1f} MB" if size >= 1e6 else f"{size / 1e3:,.0f} kB"


def _dropped_layers(views: list[ExportView]) -> Layer:
    """Outlines the chunks on which more splat layers were painted than fit."""
    layer = Layer()
    for view in views:
        for chunk, bounds in zip(view.zone.chunks, view.bounds, strict=True):
            if names := ", ".join(chunk.dropped_layers):
                text = translate("Chunk {column}, {row} has no room for {layers}")
                text = text.format(column=chunk.index[0], row=chunk.index[1], layers=names)
                layer.shapes.append(Shape(box_edges(bounds[None]), RED))
                layer.labels.append(Label(bounds.mean(axis=0), text, RED))
                layer.rows.append(Row(text, RED))
    if (more := len(layer.rows) - _MOST_NAMED) > 0:
        text = translate("{count} more chunks have too many layers").format(count=more)
        layer.rows[_MOST_NAMED:] = [Row(text, RED)]
    return layer


class ExportPreview:
    def __init__(self) -> None:
        #: Why there is nothing to show, or nothing.
        self.problem = ""
        self.world: World | None = None
        #: Where each following zone is centred, by its name.
        self.players: dict[str, tuple[float, float]] = {}
        #: What the last `update` chose, with its legend and outlines.
        self.meshes: list[_Mesh] = []
        self.layers: list[Layer] = []
        self._stamp: Any = None
        self._placing: Any = None
        self._seen_from: Any = None
        self._zones: list[_Zone] = []
        self._outlines = Layer()
        self._disk_size = 0

    def _fail(self, problem: str) -> None:
        self.problem, self.world, self._zones, self.meshes = problem, None, [], []
        self.layers = [Layer(rows=[Row(problem, RED)])]

    def open(self, scene: Any) -> None:
        """Reads the scene's export, unless that is the one already open."""
        known, self._stamp = self._stamp, None
        try:
            path = output_folder(scene) / MANIFEST
            if not path.exists():
                text = translate("There is no export in {folder} yet. Press Build.")
                return self._fail(text.format(folder=path.parent))
            # A build that only repairs a chunk leaves world.json alone, but not its folder.
            self._stamp = path, path.stat().st_mtime_ns, path.parent.stat().st_mtime_ns
            if self._stamp != known:
                self.problem, self.world, self._placing = "", open_world(path), None
                files = [chunk.file.path for zone in self.world.zones for chunk in zone.chunks]
                self._disk_size = sum(file.stat().st_size for file in files if file.exists())
        except (CurvedWorldError, OSError) as error:
            self._fail(str(error))

    def update(self, scene: Any, eye: Floats, seconds: float = _LOADING_TIME) -> bool:
        """Chooses the meshes for an eye, in metres. Returns whether some are still to be read."""
        self.open(scene)
        if not self.world:
            return False
        blend = scene.curved_world.blend * scene.curved_world.show_warp
        with_far_field = scene.curved_world_view.show_far_field
        try:
            if self._placing != (blend, self.players):
                self._placing, self._seen_from = (blend, self.players), None
                views = [
                    ExportView(zone, blend, self.players.get(zone.name, (0, 0)))
                    for zone in self.world.zones
                ]
                self._zones, self._outlines = list(map(_Zone, views)), _dropped_layers(views)
            if self._seen_from == (*eye, with_far_field):
                return False
            is_loading = self._choose(eye, with_far_field, time.monotonic() + seconds)
        except CurvedWorldError as error:
            self._fail(str(error))
            return False
        self._seen_from = None if is_loading else (*eye, with_far_field)
        self.layers = [Layer(rows=self._rows(self.world)), self._outlines]
        return is_loading

    def _choose(self, eye: Floats, with_far_field: bool, deadline: float) -> bool:
        self.meshes, is_loading = [], False
        for zone in self._zones:
            for piece in zone.view.pieces(eye, with_far_field):
                key = piece.node, piece.level
                if key not in zone.meshes and time.monotonic() < deadline:
                    positions, triangles = zone.view.mesh(piece)
                    zone.meshes[key] = _Mesh(
                        piece.level,
                        1 - 0.1 * (sum(piece.node) % 2),
                        len(triangles),
                        mesh_size(len(positions), len(triangles)),
                        (positions.astype(np.float32), triangles.astype(np.int32, order="C")),
                    )
                if key in zone.meshes:
                    self.meshes.append(zone.meshes[key])
                else:
                    is_loading = True
        return is_loading

    def _rows(self, world: World) -> list[Row]:
        def totals(meshes: list[_Mesh]) -> dict[str, Any]:
            triangles = sum(mesh.triangle_count for mesh in meshes)
            size = _size_text(sum(mesh.size for mesh in meshes))
            return {"triangles": f"{triangles:,}", "size": size}

        if not any(chunk.triangle_counts for zone in world.zones for chunk in zone.chunks):
            return [Row(translate("This export was built without meshes."))]
        text = translate("Export: {triangles} triangles, {size} drawn, chunk files {disk}")
        rows = [Row(text.format(disk=_size_text(self._disk_size), **totals(self.meshes)))]
        distances = max((zone.layout.distances for zone in world.zones), key=len)
        for level in (*range(len(distances)), FAR):
            meshes = [mesh for mesh in self.meshes if mesh.level == level]
            if level == FAR:
                text = translate("Far field: {triangles} triangles, {size}")
            else:
                text = translate("LOD {level} from {start}: {triangles} triangles, {size}")
            if meshes:
                text = text.format(
                    level=level, start=length_text(distances[level]), **totals(meshes)
                )
                rows.append(Row(text, lod_colour(level)))
        return rows

    def draw(self, context: Any) -> None:
        camera = context.region_data.view_matrix.inverted_safe()
        eye = np.array(camera.translation, float) * zones.metres_per_unit(context.scene)
        problem = self.problem
        if self.update(context.scene, eye) or problem != self.problem:
            watch.redraw_soon()
        shader = _shader()
        with drawing.in_metres(context, lift=0.006):
            gpu.state.depth_test_set("LESS_EQUAL")
            gpu.state.depth_mask_set(True)
            shader.bind()
            shader.uniform_float("light", (camera.to_3x3() @ Vector((-0.3, 0.6, 1))).normalized())
            for mesh in self.meshes:
                if mesh.arrays:
                    content, indices = {"pos": mesh.arrays[0]}, mesh.arrays[1]
                    mesh.batch = batch_for_shader(shader, "TRIS", content, indices=indices)
                    mesh.arrays = None
                shader.uniform_float("colour", [c * mesh.shade for c in lod_colour(mesh.level)])
                mesh.batch.draw(shader)
        drawing.draw_shapes(context, self.layers)
