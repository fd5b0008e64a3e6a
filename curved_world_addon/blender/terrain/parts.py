"""One object's mesh as arrays, each read when it is first needed."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ...arrays import Bools, Floats, Ints, unit
from ...errors import InputError
from ...terrain.paint import mapped
from .. import grids

#: What each type of attribute calls its numbers, how many there are, and their type.
_TYPES: dict[str, tuple[str, int, Any]] = {
    "FLOAT": ("value", 1, np.float32),
    "INT": ("value", 1, np.int32),
    "BOOLEAN": ("value", 1, bool),
    "FLOAT2": ("vector", 2, np.float32),
    "FLOAT_VECTOR": ("vector", 3, np.float32),
    "FLOAT_COLOR": ("color", 4, np.float32),
    "BYTE_COLOR": ("color", 4, np.float32),
}
_BLOCK = 1 << 16
_FIT_POINTS = 2048


def read(items: Any, name: str, width: int, kind: Any = np.float32) -> Any:
    array = np.empty((len(items), width), kind)
    items.foreach_get(name, array.ravel())
    return array


class Values(NamedTuple):
    """Numbers (n, k) for each of a mesh's vertices, or for each corner of its faces."""

    array: Floats
    at_corners: bool


class Part:
    """`mesh` is the object's own `to_mesh()`."""

    def __init__(self, obj: Any, mesh: Any, metres_per_unit: float) -> None:
        self.obj, self.mesh = obj, mesh
        #: (3, 4) from the mesh's coordinates to logic metres.
        self.matrix = np.array(obj.matrix_world, np.float64)[:3] * metres_per_unit
        self.is_mirrored = bool(np.linalg.det(self.matrix[:, :3]) < 0)

    @cached_property
    def local(self) -> Floats:
        """(n, 3) float32."""
        return read(self.mesh.attributes["position"].data, "vector", 3)

    @cached_property
    def bounds(self) -> Floats:
        """(2, 3) of `local`."""
        return np.array([[end(values) for values in self.local.T] for end in (np.min, np.max)])

    @cached_property
    def positions(self) -> Floats:
        """(n, 3) in logic metres."""
        positions = np.empty((3, len(self.local)))
        for at in range(0, len(self.local), _BLOCK):
            x, y, z = self.local[at : at + _BLOCK].T.astype(np.float64, order="C")
            for row, (a, b, c, d) in zip(positions, self.matrix, strict=True):
                row[at : at + _BLOCK] = a * x + b * y + c * z + d
        return positions.T

    @cached_property
    def noise(self) -> float:
        """Metres by which float32 may have moved a vertex sideways."""
        reach = np.abs(self.matrix[:2]) @ (*np.abs(self.bounds).max(axis=0), 1)
        return float(reach.max() * np.finfo(np.float32).eps)

    @cached_property
    def corner_vertices(self) -> Ints:
        return read(self.mesh.attributes[".corner_vert"].data, "value", 1, np.int32).ravel()

    @cached_property
    def triangle_corners(self) -> Ints:
        """(m, 3) corners of the triangles that Blender draws, anticlockwise in logic space."""
        corners = read(self.mesh.loop_triangles, "loops", 3, np.int32)
        return corners[:, [0, 2, 1]] if self.is_mirrored else corners

    @cached_property
    def triangles(self) -> Ints:
        return self.corner_vertices.take(self.triangle_corners)

    @cached_property
    def face_sizes(self) -> Ints:
        starts = read(self.mesh.polygons, "loop_start", 1, np.int32).ravel()
        return np.diff(starts, append=np.int32(len(self.mesh.loops)))

    @cached_property
    def quads(self) -> Ints | None:
        """(m, 4) vertices, anticlockwise in logic space, if every face has four."""
        if len(self.mesh.loops) != 4 * len(self.mesh.polygons) or (self.face_sizes != 4).any():
            return None
        quads = self.corner_vertices.reshape(-1, 4)
        return quads[:, [0, 3, 2, 1]] if self.is_mirrored else quads

    def splits_otherwise(self, quads: Ints) -> bool:
        """Whether any is so creased that Blender draws it with its other diagonal."""
        a, b, c, d = self.local[quads.T]
        return bool(((np.cross(b - a, c - a) * np.cross(d - a, c - a)).sum(axis=1) > 0).any())

    @cached_property
    def materials(self) -> tuple[tuple[str, ...], Ints]:
        """The names of those in use, and each face's index among them."""
        slots = [
            slot.material.name_full if slot.material else "" for slot in self.obj.material_slots
        ]
        attribute = self.mesh.attributes.get("material_index")
        if len(slots) < 2 or not attribute:
            return tuple(slots[:1] or [""]), np.zeros(len(self.mesh.polygons), np.int32)
        indices = read(attribute.data, "value", 1, np.int32).ravel().clip(0, len(slots) - 1)
        names = tuple(dict.fromkeys(slots[slot] for slot in np.flatnonzero(np.bincount(indices))))
        return names, np.array([names.index(n) if n in names else 0 for n in slots])[indices]

    def to_logic_normals(self, normals: Floats) -> Floats:
        a, b, c = self.matrix[:, :3].T
        # The inverse transpose, in a form that an object scaled flat has too.
        cofactors = np.array([np.cross(b, c), np.cross(c, a), np.cross(a, b)])
        cofactors /= max(np.abs(cofactors).max(), 1e-300) * (-1 if self.is_mirrored else 1)
        return unit(normals @ cofactors.astype(np.float32))

    @cached_property
    def corner_normals(self) -> Floats:
        """(corners, 3) in the mesh's coordinates."""
        return read(self.mesh.corner_normals, "vector", 3)

    def is_smooth(self, degrees: float) -> bool:
        """Whether all normals are within an angle of those of plain smooth shading."""
        if self.mesh.normals_domain == "POINT" and not self.mesh.has_custom_normals:
            return True
        shown = self.corner_normals
        if authored := self.mesh.attributes.get("custom_normal"):
            self.mesh.attributes.remove(authored)
            self.mesh.update()
        smooth = self.to_logic_normals(read(self.mesh.vertex_normals, "vector", 3))
        for at in range(0, len(shown), _BLOCK):
            ours = self.to_logic_normals(shown[at : at + _BLOCK])
            cosines = np.einsum("ij,ij->i", ours, smooth[self.corner_vertices[at : at + _BLOCK]])
            if cosines.min() < np.cos(np.radians(degrees)):
                return False
        return True

    def values(self, name: str) -> Values | None:
        """An attribute or a vertex group."""
        attribute = self.mesh.attributes.get(name)
        if not attribute:
            group = self.obj.vertex_groups.get(name)
            return Values(self._weights(group.index), False) if group else None
        if attribute.data_type not in _TYPES or attribute.domain == "EDGE":
            raise InputError(
                f'The attribute "{name}" of "{self.obj.name}" cannot be a mask. Use a colour or a '
                "number on vertices, faces or corners."
            )
        array = read(attribute.data, *_TYPES[attribute.data_type]).astype(np.float32, copy=False)
        if attribute.domain == "FACE":
            array = array.repeat(self.face_sizes, axis=0)
        return Values(array, attribute.domain != "POINT")

    def _weights(self, index: int) -> Floats:
        weights = np.zeros((len(self.mesh.vertices), 1), np.float32)
        for number, vertex in enumerate(self.mesh.vertices):
            for member in vertex.groups:
                if member.group == index:
                    weights[number] = member.weight
        return weights

    def filled(self, value: float, width: int) -> Values:
        return Values(np.full((len(self.local), width), value, np.float32), False)

    def at_corners(self, values: Values) -> Floats:
        return (
            values.array if values.at_corners else values.array.take(self.corner_vertices, axis=0)
        )

    def on_triangles(self, values: Values) -> Floats:
        """(m, 3, k)."""
        return values.array.take(self.triangle_corners if values.at_corners else self.triangles, 0)

    def marked_faces(self, marks: Values) -> Bools:
        """(faces,): those that have a corner over half."""
        starts = np.cumsum(self.face_sizes) - self.face_sizes
        return np.logical_or.reduceat(self.at_corners(marks)[:, 0] > 0.5, starts)

    def for_triangles(self, by_face: Any) -> Any:
        return by_face.repeat(self.face_sizes - 2)

    @cached_property
    def uv_names(self) -> list[str]:
        """The render map's comes first."""
        layers = sorted(self.mesh.uv_layers, key=lambda layer: not layer.active_render)
        return [layer.name for layer in layers if not layer.name.startswith(".")]

    @cached_property
    def colour_names(self) -> list[str]:
        """The render colour's comes first."""
        colours = self.mesh.color_attributes
        names = [layer.name for layer in colours if not layer.name.startswith(".")]
        return sorted(names, key=lambda name: name != colours.default_color_name)

    @cached_property
    def image_uv(self) -> Values:
        """Where an image lies: in the render UV map, or else over the mesh's own X and Y."""
        if self.uv_names and (uv := self.values(self.uv_names[0])):
            return uv
        low, high = self.bounds[:, :2]
        return Values((self.local[:, :2] - low) / np.maximum(high - low, 1e-20), False)


@contextmanager
def opened(objects: Sequence[Any], metres_per_unit: float) -> Iterator[list[Part]]:
    """Of the objects that have faces."""
    with ExitStack() as undo:
        parts = []
        for obj in objects:
            mesh = obj.to_mesh()
            undo.callback(obj.to_mesh_clear)
            if mesh and len(mesh.polygons):
                parts.append(Part(obj, mesh, metres_per_unit))
        yield parts


def affine_map(
    parts: Sequence[Part], uv_of: Callable[[Part], Values | None], slack: float
) -> Floats | None:
    """(2, 3) from logic (x, y, 1) to the parts' UVs, if it puts each within `slack` metres."""
    maps = [uv for part in parts if (uv := uv_of(part))]
    if len(maps) < len(parts):
        return None
    samples = []
    for part, uv in zip(parts, maps, strict=True):
        corners = np.random.default_rng(0).integers(len(part.corner_vertices), size=_FIT_POINTS)
        vertices = part.corner_vertices[corners]
        at = corners if uv.at_corners else vertices
        samples.append(np.column_stack([part.positions[vertices, :2], uv.array[at]]))
    points = np.concatenate(samples)
    if not np.isfinite(points).all():
        return None
    middle = points.mean(axis=0)
    places, values = np.hsplit(points - middle, 2)
    linear = np.linalg.lstsq(places, values, rcond=None)[0].T
    matrix = np.column_stack([linear, middle[2:] - linear @ middle[:2]])
    allowed = np.linalg.norm(linear, axis=1).min() * slack + 1e-6 * np.abs(points[:, 2:]).max()
    for part, uv in zip(parts, maps, strict=True):
        expected = mapped(matrix, part.positions).astype(np.float32, order="C")
        for at in range(0, len(uv.array), _BLOCK):
            block = slice(at, at + _BLOCK)
            here = (
                expected.take(part.corner_vertices[block], 0) if uv.at_corners else expected[block]
            )
            if not np.abs(here - uv.array[block]).max() <= allowed:
                return None
    return matrix


class GridParts:
    """Parts that together are a grid. Any others raise `grids.NotAGridError`."""

    def __init__(self, parts: Sequence[Part]) -> None:
        if not parts:
            raise grids.NotAGridError("it has no faces")
        self.parts = parts
        self._starts = np.cumsum([0, *(len(part.local) for part in parts)]).tolist()
        quads = [part.quads for part in parts if part.quads is not None]
        self._in_quads = len(quads) == len(parts)
        if self._in_quads:  # which saves asking Blender for triangles
            self.match = self._matched(quads)
            self._in_quads = not self._has_creases(quads)
        if not self._in_quads:
            self.match = self._matched([part.triangles for part in parts])

    def _matched(self, faces: list[Ints]) -> grids.Match:
        parts, noise = self.parts, max(part.noise for part in self.parts)
        if len(parts) == 1:
            return grids.match_grid(parts[0].positions, faces[0], noise)
        numbered = [own + start for own, start in zip(faces, self._starts, strict=False)]
        positions = np.concatenate([part.positions for part in parts])
        return grids.match_grid(positions, np.concatenate(numbered), noise)

    def _has_creases(self, quads: list[Ints]) -> bool:
        terrain = self.match.terrain
        # A cell's two triangles are over 90° apart only if their slopes differ by more than 2.
        twists = np.diff(np.diff(terrain.heights.astype(np.float32), axis=0), axis=1)
        stretch = max(np.linalg.cond(part.matrix[:, :3]) for part in self.parts)
        least = 1.9 / stretch / np.hypot(*np.reciprocal(terrain.grid.spacing))
        steep = (np.abs(twists) > least).ravel()[self.match.cells]
        by_part = np.split(steep, np.cumsum([len(own) for own in quads])[:-1])
        return any(
            part.splits_otherwise(own[marked])
            for part, own, marked in zip(self.parts, quads, by_part, strict=True)
        )

    def at_samples(self, values: Sequence[Values]) -> tuple[Floats, float]:
        """(rows + 1, columns + 1, k) of the parts' values, and their widest spread at a sample."""
        shape, width = self.match.terrain.heights.shape, values[0].array.shape[1]
        # Loose vertices land in an extra last row.
        flat = np.zeros((shape[0] * shape[1] + 1, width), np.float32)
        places = []
        for part, own, start in zip(self.parts, values, self._starts, strict=False):
            samples = self.match.samples[start : start + len(part.local)]
            places.append(samples.take(part.corner_vertices) if own.at_corners else samples)
            flat[places[-1]] = own.array
        spread = 0.0
        for own, samples in zip(values, places, strict=True):
            for at in range(0, len(samples), _BLOCK):
                here = samples[at : at + _BLOCK]
                gaps = np.abs(flat.take(here, axis=0) - own.array[at : at + _BLOCK])
                spread = max(spread, float((gaps * (here >= 0)[:, None]).max()))
        image, terrain = flat[:-1].reshape(*shape, width), self.match.terrain
        return _padded(
            image, terrain.has_ground_at_samples
        ) if terrain.holes.any() else image, spread

    def at_cells(self, by_face: Sequence[Any]) -> Any:
        """(rows, columns) of the parts' values (faces,): the greater, where a cell has two."""
        pairs = zip(self.parts, by_face, strict=True)
        values = np.concatenate([v if self._in_quads else p.for_triangles(v) for p, v in pairs])
        cells = np.zeros(self.match.terrain.holes.shape, values.dtype)
        np.maximum.at(cells.ravel(), self.match.cells, values)
        return cells


def _padded(image: Floats, known: Bools) -> Floats:
    """With each pixel that is not `known` like the nearest one in its row, or else its column."""
    for _ in range(2):
        columns = np.arange(known.shape[1])
        before = np.maximum.accumulate(np.where(known, columns, -len(columns)), axis=1)
        after = np.minimum.accumulate(np.where(known, columns, 2 * len(columns))[:, ::-1], axis=1)
        nearest = np.where(columns - before <= after[:, ::-1] - columns, before, after[:, ::-1])
        image = np.take_along_axis(image, nearest.clip(0, columns[-1])[..., None], axis=1)
        image, known = image.swapaxes(0, 1), np.broadcast_to(known.any(axis=1), known.T.shape)
    return np.ascontiguousarray(image)
