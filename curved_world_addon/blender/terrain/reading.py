"""A zone's terrain as a heightfield where that loses nothing, and as triangles otherwise."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ...arrays import Floats
from ...errors import InputError
from ...terrain.draping import Draped
from ...terrain.freeform.source import MeshTerrain, join
from ...terrain.heightfield import Grid, Heightfield
from ...terrain.paint import Paint, Picture, all_holes, cut_holes, look_up
from ...terrain.splat import shares
from .. import zones
from ..grids import NotAGridError
from ..terrain_options import is_preview
from . import previews
from .masks import Mask, Painting
from .parts import GridParts, Part, Values, affine_map, opened

#: What a heightfield may change without that counting as a loss.
_NORMAL_DEGREES = 3.0
_COLOUR_STEP = 2.5 / 255
_MOST_NAMED = 4


def named(objects: Sequence[Any]) -> str:
    more = f" and {len(objects) - _MOST_NAMED:,} more" * (len(objects) > _MOST_NAMED)
    return ", ".join(f'"{obj.name}"' for obj in objects[:_MOST_NAMED]) + more


def read_terrain(
    objects: Sequence[Any], options: Any, depsgraph: Any, tolerance: float, notes: list[str]
) -> tuple[Heightfield | MeshTerrain, Paint]:
    """`depsgraph` is in logic space, and `options` are the zone's `curved_world_terrain`."""
    scale, title = zones.metres_per_unit(depsgraph.scene), f"The terrain {named(objects)}"
    with opened([obj.evaluated_get(depsgraph) for obj in objects], scale) as parts:
        if not parts:
            raise InputError(
                f"{title} has no faces. Give it some, or add a Realize Instances node if its "
                "Geometry Nodes make only instances."
            )
        if len(parts) < len(objects):
            empty = [obj for obj in objects if obj not in [part.obj.original for part in parts]]
            notes.append(f"{named(empty)} is marked as terrain, but has no faces.")
        painting = Painting(options, parts, tolerance / 2, scale)
        preview = next((part for part in parts if is_preview(part.obj)), None)
        if preview and (len(parts) > 1 or options.kind == "FREEFORM"):
            raise previews.needs_mesh(preview, "it is free-form or has other terrain beside it")
        if options.kind == "FREEFORM":
            notes.append(f"{title} is built free-form, as its zone asks.")
            return _as_mesh(painting, notes)
        placing = previews.placing(preview) if preview else None
        try:
            grid = _GridReading(GridParts(parts), painting)
            losses = list(grid.losses())
        except NotAGridError as reason:
            grid, losses = None, [str(reason)]
        if preview and (not grid or losses and options.kind == "AUTO"):
            raise previews.needs_mesh(preview, losses[0])
        because = ", and ".join(losses)
        if losses and options.kind == "AUTO":
            notes.append(f"{title} is built free-form, because {because}.")
            return _as_mesh(painting, notes)
        if losses:
            notes.append(f"{title} is built as a heightfield, as its zone asks, though {because}.")
        else:
            notes.append(f"{title} is built as a heightfield, which keeps all that it has.")
        if not grid:
            return _as_draped(painting, notes)
        terrain = grid.on.match.terrain
        if grid.on.match.facing_down:
            notes.append(f"{title} has faces that point down. They are turned up.")
        if preview and placing is not None:
            terrain = previews.full_terrain(preview, placing, notes)
        return grid.finish(terrain, notes)


def _colours(parts: Sequence[Part], name: str) -> list[Values]:
    return [
        (name in part.colour_names and part.values(name)) or part.filled(1, 4) for part in parts
    ]


def _uv_maps(painting: Painting) -> dict[str, Floats | None]:
    def matrix(name: str) -> Floats | None:
        return affine_map(
            painting.parts, lambda p: p.values(name) if name in p.uv_names else None, painting.slack
        )

    return {
        name: matrix(name) for name in dict.fromkeys(n for p in painting.parts for n in p.uv_names)
    }


def _paint(painting: Painting, weights: Sequence[Picture | None], **kept: Any) -> Paint:
    pairs = zip(painting.layers, weights, strict=True)
    return Paint(tuple(replace(layer, weights=picture) for layer, picture in pairs), **kept)


def _main_material(parts: Sequence[Part]) -> str:
    faces: dict[str, int] = {}
    for names, indices in (part.materials for part in parts):
        for name, count in zip(names, np.bincount(indices), strict=True):
            faces[name] = faces.get(name, 0) + count
    return max(faces, key=faces.__getitem__)


class _GridReading:
    """What a heightfield keeps of meshes that are a grid, and what it would lose."""

    def __init__(self, on: GridParts, painting: Painting) -> None:
        self.on, self._painting = on, painting
        self._sharp: list[str] = []
        self._uv_maps = _uv_maps(painting)
        self._colours = {
            name: self._picture(name, _colours(on.parts, name)) for name in painting.colour_names
        }
        self._weights = {
            mask: self._picture(mask.name, mask.on_parts())
            for mask in painting.weights
            if mask and not mask.is_projected
        }

    def _picture(self, name: str, values: Sequence[Values]) -> Picture:
        pixels, spread = self.on.at_samples(values)
        if spread > _COLOUR_STEP:
            self._sharp.append(name)
        return Picture.over(self.on.match.terrain.grid, pixels)

    def losses(self) -> Iterator[str]:
        """Each completes the sentence "It is free-form, because ..."."""
        parts = self.on.parts
        if count := self.on.match.half_holes:
            yield f"{count:,} of its cells have only one of their two triangles"
        if not all(part.is_smooth(_NORMAL_DEGREES) for part in parts):
            yield "it has sharp or custom normals (Shade Smooth removes sharp ones)"
        if len({name for part in parts for name in part.materials[0]}) > 1:
            yield "it has several materials"
        for name, matrix in self._uv_maps.items():
            if matrix is None:
                yield f'its UV map "{name}" is not a projection from above'
        for name in dict.fromkeys(self._sharp):
            yield f'"{name}" changes sharply between faces'
        for name, picture in self._colours.items():
            if (
                not -_COLOUR_STEP
                <= picture.pixels.min()
                <= picture.pixels.max()
                <= 1 + _COLOUR_STEP
            ):
                yield f'the colours of "{name}" are not all from 0 to 1'

    def finish(self, terrain: Heightfield, notes: list[str]) -> tuple[Heightfield, Paint]:
        """`terrain` is the matched one, or the heightmap that it is a preview of."""
        painting = self._painting
        if mask := painting.holes:
            picture = mask.picture(terrain.grid)
            if not picture:
                faces = list(map(Part.marked_faces, self.on.parts, mask.on_parts()))
                marked = self.on.at_cells(faces)[..., None].astype(np.float32)
                picture = Picture.over(self.on.match.terrain.grid, marked)
            terrain, note = cut_holes(terrain, picture, mask.name)
            notes.append(note)
        weights = [
            (m.picture(terrain.grid) or self._weights[m]) if m else None for m in painting.weights
        ]
        return terrain, _paint(
            painting,
            weights,
            material=_main_material(self.on.parts),
            uv_maps={name: m for name, m in self._uv_maps.items() if m is not None},
            colours=self._colours,
        )


def _mesh_of(part: Part, attributes: dict[str, Floats]) -> MeshTerrain:
    names, indices = part.materials
    normals = Values(part.to_logic_normals(part.corner_normals), True)
    try:
        return MeshTerrain(
            np.ascontiguousarray(part.positions),
            part.triangles,
            part.on_triangles(normals),
            part.for_triangles(indices),
            names,
            attributes,
        )
    except InputError as error:
        raise InputError(f'"{part.obj.name}": {error}') from None


def _joined(painting: Painting, vertex_weights: bool) -> MeshTerrain:
    weights = [mask and mask.on_parts() for mask in painting.weights if vertex_weights]
    meshes = []
    for number, part in enumerate(painting.parts):
        stored = [("uv", name) for name in part.uv_names]
        stored += [("colour", name) for name in part.colour_names if name in painting.colour_names]
        attributes = {
            f"{kind}:{name}": part.on_triangles(values)
            for kind, name in stored
            if (values := part.values(name))
        }
        if weights:
            painted = [part.on_triangles(own[number]) if own else None for own in weights]
            attributes["splat"] = shares(painted, part.triangles.shape)
        meshes.append(_mesh_of(part, attributes))
    return join(meshes)


def _without_holes(
    mesh: MeshTerrain, mask: Mask, parts: Sequence[Part], notes: list[str]
) -> MeshTerrain:
    if mask.pixels is None:
        pairs = zip(parts, mask.on_parts(), strict=True)
        holes = np.concatenate([part.for_triangles(part.marked_faces(own)) for part, own in pairs])
    else:
        middles = np.concatenate([part.on_triangles(part.image_uv).mean(axis=1) for part in parts])
        holes = look_up(mask.pixels, middles)[:, 0] > 0.5
    if holes.all():
        raise all_holes(mask.name)
    notes.append(
        f'The hole mask "{mask.name}" cuts out {holes.sum():,} of {len(holes):,} triangles.'
    )
    return mesh.only(~holes)


def _pictures(painting: Painting, grid: Grid) -> list[Picture | None]:
    return [mask.picture(grid) if mask else None for mask in painting.weights]


def _as_mesh(painting: Painting, notes: list[str]) -> tuple[MeshTerrain, Paint]:
    masks = [mask for mask in painting.weights if mask]
    in_vertices = not all(mask.is_projected for mask in masks)
    mesh = _joined(painting, in_vertices)
    for mask in masks if in_vertices else ():
        if mask.pixels is not None and mask.pixels.size > 2 * len(mesh.positions):
            notes.append(
                f'The weights of "{mask.name}" are taken at the terrain\'s vertices, which are '
                "fewer than its pixels. Subdivide the terrain to keep finer paint."
            )
    if painting.holes:
        mesh = _without_holes(mesh, painting.holes, painting.parts, notes)
    return mesh, Paint(tuple(painting.layers)) if in_vertices else _paint(
        painting, _pictures(painting, mesh.grid)
    )


def _as_draped(painting: Painting, notes: list[str]) -> tuple[Heightfield, Paint]:
    in_vertices = not all(mask.is_projected for mask in painting.weights if mask)
    mesh, holes = _joined(painting, in_vertices), painting.holes
    if holes and not holes.is_projected:
        mesh = _without_holes(mesh, holes, painting.parts, notes)
    draped = Draped(mesh)
    terrain, grid = draped.terrain, draped.terrain.grid
    notes.append(f"Its highest ground is sampled every {max(grid.spacing):.3g} m.")
    if holes and (picture := holes.picture(grid)):
        terrain, note = cut_holes(terrain, picture, holes.name)
        notes.append(note)
    weights = _pictures(painting, grid)
    if in_vertices:
        planes = np.moveaxis(draped.attribute("splat"), -1, 0)
        weights = [Picture.over(grid, plane[..., None].copy()) for plane in planes]
    return terrain, _paint(
        painting,
        weights,
        material=_main_material(painting.parts),
        uv_maps={name: matrix for name, matrix in _uv_maps(painting).items() if matrix is not None},
        colours={
            name: Picture.over(grid, draped.attribute(f"colour:{name}"))
            for name in painting.colour_names
        },
    )
