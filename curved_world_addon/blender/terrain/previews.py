"""A large heightmap in the scene: a light mesh that stands for its file.

Each vertex remembers where it was put. That tells a preview that was only moved or scaled, even
with its transform applied, from one that was reshaped, which no longer stands for the file.
"""

import json
import math
import shutil
import tempfile
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ...arrays import Floats
from ...errors import InputError
from ...formats.heightmap import read_heightmap
from ...formats.samples import Reading
from ...settings import Settings
from ...terrain.heightfield import Heightfield
from ...terrain.paint import Picture, bands
from .. import images
from ..grids import NotAGridError
from ..terrain_objects import new_terrain_mesh
from ..terrain_options import REST
from .parts import GridParts, Part, Values, opened, read

#: A heightmap with more samples than this is imported as a preview.
LARGE = 1025 * 1025
_CELLS_A_SIDE = 512


def _reduced(full: Heightfield) -> Heightfield:
    """With the same extent."""
    step = math.ceil(max(full.grid.cells) / _CELLS_A_SIDE)
    lines = [np.linspace(0, cells, -(-cells // step) + 1) for cells in full.grid.cells]
    places = np.stack(np.meshgrid(*lines), axis=-1)
    column, row = full.cell_of((places[:-1, :-1] + places[1:, 1:]) / 2)
    holes = full.holes[row, column]
    dx, dy = (float(line[1] * apart) for line, apart in zip(lines, full.grid.spacing, strict=True))
    return Heightfield.from_samples(full.surface(places), (dx, dy), holes=holes & ~holes.all())


def _checksum(full: Heightfield) -> str:
    return f"{zlib.crc32(full.heights.data, zlib.crc32(np.packbits(full.holes).data)):08x}"


def new_preview(
    name: str, full: Heightfield, files: Sequence[Any], values: Mapping[str, Any], scale: float
) -> Any:
    """A mesh for the heightmap that the images `files` hold, read with the settings `values`."""
    mesh = new_terrain_mesh(name, _reduced(full), scale)
    rest = read(mesh.attributes["position"].data, "vector", 3)
    mesh.attributes.new(REST, "FLOAT_VECTOR", "POINT").data.foreach_set("vector", rest.ravel())
    link = mesh.curved_world_heightmap
    for image in files:
        link.files.add().image = image
    link.settings, link.metres_per_unit = json.dumps(values), repr(scale)
    link.samples, link.faces = full.heights.shape[::-1], len(mesh.polygons)
    link.checksum = _checksum(full)
    return mesh


def hold_files(paths: Sequence[Path]) -> list[Any]:
    """An image for each, with a path relative to the .blend file where Blender prefers that."""
    held = [bpy.data.images.load(str(path.absolute())) for path in paths]
    for image in held:
        image.colorspace_settings.is_data = True
        beside = Path(bpy.data.filepath).anchor == Path(image.filepath).anchor
        if beside and bpy.context.preferences.filepaths.use_relative_paths:
            image.filepath_raw = bpy.path.relpath(image.filepath)
    return held


def _read_files(obj: Any) -> Reading:
    link = obj.original.data.curved_world_heightmap
    held = [entry.image for entry in link.files]
    for image in held:
        if not image or not (image.packed_file or images.path_of(image).is_file()):
            raise InputError(
                f'"{obj.name}" is a preview of {image.filepath if image else "an image"}, which is '
                "missing. Restore it, use File > External Data > Find Missing Files, or import it "
                "again."
            )
        if image.is_dirty and len(held) > 1:
            raise InputError(f'The tile "{image.name}" has unsaved paint. Save it first.')
    settings = Settings().updated(json.loads(link.settings))
    if len(held) == 1:
        return images.read_image(held[0], settings)
    paths = list(map(images.path_of, held))
    if not any(image.packed_file for image in held):
        return read_heightmap(paths[0], settings)
    with tempfile.TemporaryDirectory() as folder:
        for image, path in zip(held, paths, strict=True):
            if image.packed_file:
                Path(folder, path.name).write_bytes(image.packed_file.data)
            else:
                shutil.copyfile(path, Path(folder, path.name))
        return read_heightmap(Path(folder, paths[0].name), settings)


def needs_mesh(part: Part, reason: str) -> InputError:
    return InputError(
        f'"{part.obj.name}" is only a preview of a heightmap, and cannot be built from its file '
        f"because {reason}. Press Make Editable in the sidebar's Curved World tab to build it as a "
        "mesh, or Reload to discard sculpting."
    )


def _applied_transform(part: Part, rest: Floats) -> tuple[Floats, bool]:
    """(4, 4) that takes `rest` nearest to the vertices, and whether it gets them there."""
    middle = rest.mean(axis=0, dtype=np.float64)
    design, moves = (
        np.column_stack([rest - middle, np.ones(len(rest))]),
        part.local - rest.astype(float),
    )
    # Fitting the moves leaves alone any direction in which the ground is flat.
    fit = np.linalg.lstsq(design, moves, rcond=1e-6)[0]
    matrix = np.eye(4)
    matrix[:3] += np.column_stack([fit[:3].T, fit[3] - middle @ fit[:3]])
    noise = 16 * np.finfo(np.float32).eps * max(np.abs(part.bounds).max(), np.abs(rest).max())
    return matrix, bool(np.abs(design @ fit - moves).max() <= noise)


def placing(part: Part) -> Floats:
    """(3, 4) from the heightmap's metres to logic metres."""
    link, rest = part.obj.original.data.curved_world_heightmap, part.values(REST)
    if rest and len(part.mesh.polygons) == link.faces:
        applied, is_exact = _applied_transform(part, rest.array)
        if is_exact:
            matrix = part.matrix @ applied
            matrix[:, :3] /= float(link.metres_per_unit)
            return matrix
    raise needs_mesh(part, "it has been sculpted, edited or reshaped by a modifier")


def full_terrain(part: Part, matrix: Floats, notes: list[str]) -> Heightfield:
    """The heightmap at full resolution, where its preview is. `matrix` is its `placing`."""
    full, remarks = _read_files(part.obj)
    (columns, rows), link = full.grid.cells, part.obj.original.data.curved_world_heightmap
    notes += [
        f'"{part.obj.name}" is built from its {columns + 1:,} × {rows + 1:,} samples.',
        *remarks,
    ]
    if _checksum(full) != link.checksum:
        notes.append(
            f'The heightmap has changed since "{part.obj.name}" was made, and is built as it is '
            "now. Press Reload to see it."
        )
    lean = np.abs(matrix[:2, 2]).max() * np.ptp(full.heights)
    if max(lean, np.abs(matrix[2, :2]) @ full.grid.size) > 1e-3 + 8 * part.noise:
        raise needs_mesh(part, "it is tilted")
    across, up = matrix[:2, :2].T * np.array(full.grid.spacing)[:, None]
    origin, heights, holes, flipped = matrix[:2, 3], full.heights, full.holes, None
    if across[0] * up[1] < across[1] * up[0]:  # mirrored
        origin, heights, holes = origin + rows * up, heights[::-1], holes[::-1]
        flipped = ~holes if rows % 2 else None
    dx, dy = (float(f"{np.hypot(*step):.7g}") for step in (across, up))
    x, y = origin.round(6).tolist()
    heading = math.radians(round(math.degrees(math.atan2(across[1], across[0])), 5))
    heights = heights * matrix[2, 2] + matrix[2, 3]
    return Heightfield.from_samples(heights, (dx, dy), (x, y), heading, holes, flipped)


def replace_mesh(obj: Any, editable: bool) -> tuple[str, ...]:
    """Gives a preview the file's every sample and its own sculpting, or else a fresh preview.

    Either keeps the materials, UV maps, colours and vertex groups. Returns notes.
    """
    old, link = obj.data, obj.data.curved_world_heightmap
    if old.shape_keys:
        raise InputError("The preview has shape keys. Remove them first.")
    full, notes = _read_files(obj)
    scale = float(link.metres_per_unit)
    with opened([obj], 1.0) as parts:
        try:
            carried = _Carried(parts, scale)
        except NotAGridError:
            if editable:
                raise InputError(
                    "The preview's faces have been rebuilt, so its shape cannot be carried over. "
                    "Press Reload first."
                ) from None
            carried = None
    if editable and carried:
        if len(old.polygons) != link.faces:
            full = carried.without_deleted_faces(full)
        mesh = new_terrain_mesh(old.name, full, scale)
    else:
        files = [entry.image for entry in link.files]
        mesh = new_preview(old.name, full, files, json.loads(link.settings), scale)
    for material in old.materials:
        mesh.materials.append(material)
    name = old.name
    old.user_remap(mesh)
    bpy.data.meshes.remove(old)
    mesh.name = name
    if carried:
        carried.write(obj, editable)
    return notes


class _Carried:
    """What has been done to a preview, as pictures over the heightmap's own metres."""

    def __init__(self, parts: Sequence[Part], scale: float) -> None:
        rest = parts[0].values(REST) if parts else None
        if not rest:
            raise NotAGridError("it has been remeshed")
        part, self._scale = parts[0], scale
        applied, is_exact = _applied_transform(part, rest.array)
        self._applied = applied if is_exact else np.eye(4)
        moves = Values((part.local - rest.array) * (not is_exact), False)
        at_rest = Part(part.obj, part.mesh, 1.0)
        at_rest.local, at_rest.matrix = rest.array, np.eye(4)[:3] * scale
        on = GridParts([at_rest])
        self._ground = on.match.terrain

        def picture(values: Values | None) -> Picture:
            assert values
            return Picture.over(self._ground.grid, on.at_samples([values])[0])

        self._moves = picture(moves)
        self._slots = on.at_cells([read(part.mesh.polygons, "material_index", 1, np.int32)[:, 0]])
        self._groups = {g.name: picture(part.values(g.name)) for g in part.obj.vertex_groups}
        self._attributes = {
            name: (part.mesh.attributes[name].data_type, picture(part.values(name)))
            for name in (*part.uv_names, *part.colour_names)
        }

    def without_deleted_faces(self, full: Heightfield) -> Heightfield:
        before, lines = _reduced(full), (np.arange(cells) + 0.5 for cells in full.grid.cells)
        deleted = [
            np.isnan(self._ground.height_at(xy)) & ~np.isnan(before.height_at(xy))
            for xy in bands(full.grid, *lines)
        ]
        return replace(full, holes=full.holes | np.concatenate(deleted))

    def write(self, obj: Any, with_sculpting: bool) -> None:
        mesh = obj.data
        rest = read(mesh.attributes["position"].data, "vector", 3)
        corners = read(mesh.attributes[".corner_vert"].data, "value", 1, np.int32).ravel()
        blocks = np.array_split(rest[:, :2], len(rest) // 2**16 + 1)

        def sampled(picture: Picture) -> Floats:
            return np.concatenate([picture.at(xy * np.float64(self._scale)) for xy in blocks])

        if self._slots.any():
            middles = rest[corners.reshape(-1, 4), :2].mean(axis=1) * self._scale
            column, row = self._ground.cell_of(self._ground.grid.to_cells(middles))
            mesh.polygons.foreach_set("material_index", self._slots[row, column])
        if (self._applied != np.eye(4)).any():
            mesh.transform(Matrix(self._applied.tolist()))
        elif with_sculpting and self._moves.pixels.any():
            mesh.attributes["position"].data.foreach_set(
                "vector", (rest + sampled(self._moves)).ravel()
            )
        for name, (kind, picture) in self._attributes.items():
            if kind == "FLOAT2":
                layer = mesh.uv_layers.new(name=name, do_init=False)
                layer.uv.foreach_set("vector", sampled(picture).take(corners, axis=0).ravel())
            else:
                layer = mesh.color_attributes.new(name, kind, "POINT")
                layer.data.foreach_set("color", sampled(picture).ravel())
        if mesh.color_attributes:
            mesh.color_attributes.active_color_index = mesh.color_attributes.render_color_index = 0
        for name, picture in self._groups.items():
            group, levels = obj.vertex_groups.new(name=name), np.rint(sampled(picture)[:, 0] * 255)
            for level in np.unique(levels[levels > 0]):
                group.add(np.flatnonzero(levels == level).tolist(), level / 255, "REPLACE")
        mesh.update()
