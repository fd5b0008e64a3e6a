"""The last build, drawn over the scene with its bakes or with each chunk coloured by its LOD."""

import time
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from bpy.app.translations import pgettext_iface as translate

from ...api import open_world
from ...arrays import Floats
from ...errors import CurvedWorldError
from ...formats.manifest import MANIFEST
from ...formats.surface import ZoneSurface
from ...formats.world import World
from ...guides.exported import FAR, Arrays, ExportView, Piece, lod_colour, mesh_size
from ...guides.lit_props import LitProps
from ...guides.pictures import Pictures
from ...guides.shapes import RED, Label, Shape, box_edges
from .. import zones
from ..snapshot import output_folder
from . import drawing, watch
from .export_drawing import Mesh, draw_meshes
from .layers import Layer, Row, length_text
from .shadings import CURES, SHADINGS

_LOADING_TIME = 0.1  # seconds of one redraw, so that a large export arrives without freezing it
_MOST_NAMED = 6
_BAKED_DETAIL = 4  # or the scene's own ground would show through the coarser LODs
_MOST_SPARE_BYTES = 64e6  # of meshes that were drawn from somewhere else


@dataclass(eq=False)
class _Zone:
    view: ExportView
    props: LitProps
    meshes: dict[tuple[Any, int], Mesh] = field(default_factory=dict)


def _read_mesh(piece: Piece) -> Mesh:
    arrays = piece.read()
    kinds = (np.float32, np.int32, np.float32, np.float32)
    packed: Any = map(np.ascontiguousarray, arrays, kinds)
    return Mesh(
        piece.level,
        1 - 0.1 * (sum(piece.node) % 2),
        len(arrays.triangles),
        mesh_size(len(arrays.positions), len(arrays.triangles)),
        piece.images,
        Arrays(*packed),
    )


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
        self.meshes: list[Mesh] = []
        self.layers: list[Layer] = []
        self.pictures = Pictures()
        #: What to do about the bakes that the shading lacks.
        self.advice: list[str] = []
        self._shading = SHADINGS["LOD"]
        self._stamp: Any = None
        self._placing: Any = None
        self._seen_from: Any = None
        self._zones: list[_Zone] = []
        self._outlines = Layer()
        self._disk_size = 0

    def _fail(self, problem: str) -> None:
        self.problem, self.world, self._zones, self.meshes = problem, None, [], []
        self.pictures, self.advice = Pictures(), []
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
                self.pictures = Pictures()
                files = [chunk.file.path for zone in self.world.zones for chunk in zone.chunks]
                self._disk_size = sum(file.stat().st_size for file in files if file.exists())
        except (CurvedWorldError, OSError) as error:
            self._fail(str(error))

    def surface_of(self, scene: Any, zone_name: str) -> ZoneSurface | None:
        self.open(scene)
        built = self.world.zones if self.world else ()
        return next((zone.surface for zone in built if zone.name == zone_name), None)

    def update(self, scene: Any, eye: Floats, seconds: float = _LOADING_TIME) -> bool:
        """Chooses the meshes for an eye, in metres. Returns whether some are still to be read."""
        shading = SHADINGS[scene.curved_world_view.export_shading]
        if shading != self._shading:
            self._shading, self._seen_from = shading, None
            if self.problem:  # it may be with an image that is no longer shown
                self._stamp = None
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
                self._zones = [_Zone(view, LitProps(view)) for view in views]
                self._outlines = _dropped_layers(views)
            if self._seen_from == (*eye, with_far_field):
                return False
            is_loading = self._choose(eye, with_far_field, time.monotonic() + seconds)
        except CurvedWorldError as error:
            self._fail(str(error))
            return False
        self._seen_from = None if is_loading else (*eye, with_far_field)
        self.advice = self._cures()
        self.layers = [Layer(rows=self._rows(self.world)), self._outlines]
        return is_loading

    def _choose(self, eye: Floats, with_far_field: bool, deadline: float) -> bool:
        self.meshes, is_loading = [], False
        shown = self._shown_images()
        for zone in self._zones:
            pieces = zone.view.pieces(eye, with_far_field, _BAKED_DETAIL if shown else 1)
            if zone.view.zone.light and set(shown) & set(zone.view.zone.light.tiles):
                pieces += zone.props.pieces(eye)
            for piece in pieces:
                key = piece.node, piece.level
                if key not in zone.meshes and time.monotonic() < deadline:
                    zone.meshes[key] = _read_mesh(piece)
                if key in zone.meshes:
                    self.meshes.append(zone.meshes[key])
                else:
                    is_loading = True
        drawn = set(self.meshes)
        held = (mesh for zone in self._zones for mesh in zone.meshes.values())
        if sum(mesh.size for mesh in held if mesh not in drawn) > _MOST_SPARE_BYTES:
            for zone in self._zones:
                zone.meshes = {key: mesh for key, mesh in zone.meshes.items() if mesh in drawn}
        return is_loading or self.pictures.load(self._weights(), deadline)

    def _weights(self) -> dict[Path, float]:
        """The images that are shown, nearest first. The nearer get more of the memory."""
        weights: dict[Path, float] = defaultdict(float)
        for mesh in self.meshes:
            for name in self._shown_images():
                if name in mesh.images:
                    weights[mesh.images[name]] += 0.5 ** max(mesh.level, 0)
        return weights

    def _shown_images(self) -> list[str]:
        return [name for name in (self._shading.light, self._shading.colour) if name]

    def _cures(self) -> list[str]:
        """For each image that the shading needs, and that a zone lacks."""
        lacked = (
            name
            for name in self._shown_images()
            for zone in self._zones
            if name not in zone.view.image_names
        )
        return [translate(CURES[name]) for name in dict.fromkeys(lacked)]

    def _rows(self, world: World) -> list[Row]:
        def totals(meshes: list[Mesh]) -> dict[str, Any]:
            triangles = sum(mesh.triangle_count for mesh in meshes)
            size = _size_text(sum(mesh.size for mesh in meshes))
            return {"triangles": f"{triangles:,}", "size": size}

        if not any(chunk.triangle_counts for zone in world.zones for chunk in zone.chunks):
            return [Row(translate("This export was built without meshes."))]
        if self._shown_images():
            heading = translate("Export: {shading}").format(shading=translate(self._shading.label))
            return [Row(heading), *(Row(text, RED) for text in self.advice)]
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
        said = self.problem, self.advice
        if self.update(context.scene, eye) or said != (self.problem, self.advice):
            watch.redraw_soon()
        draw_meshes(context, self.meshes, self.pictures.held)
        drawing.draw_shapes(context, self.layers)
