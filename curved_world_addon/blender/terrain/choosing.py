"""Which meshes are the ground, in a zone whose author has not said."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np

from ...arrays import Floats
from ...props.naming import parse
from ..follow import mode_of
from ..props.contents import is_rendered
from ..sight.options import part_of

#: Boxes, ramps, stairs and cylinders have fewer faces than this.
_BLOCK_FACES = 100
_SAMPLED_FACES = 400
_MOST_TRIED = 256


def world_corners(evaluated: Any) -> Floats:
    """(8, 3) corners of an evaluated object's bounding box, in the scene's units."""
    matrix = np.array(evaluated.matrix_world, np.float64)
    return np.array(evaluated.bound_box, np.float64) @ matrix[:3, :3].T + matrix[:3, 3]


def candidates(objects: Sequence[Any]) -> list[Any]:
    """The meshes that bend and are drawn, and are not a prop's collider or LOD."""

    def may_be_ground(obj: Any) -> bool:
        name = parse(obj.name)
        is_part = name.only_collides or name.lod is not None
        return is_rendered(obj) and not is_part and mode_of(obj) == "DEFORM"

    meshes = [obj for obj in objects if obj.type == "MESH" and may_be_ground(obj)]
    in_layer = set(bpy.context.view_layer.objects)
    # An excluded collection holds assets, unless the whole zone is switched off.
    return [obj for obj in meshes if obj in in_layer] or meshes


@dataclass(frozen=True, eq=False)
class _Shape:
    obj: Any
    evaluated: Any
    corners: Floats
    faces: int

    @property
    def tallness(self) -> float:
        width, depth, height = np.ptp(self.corners, axis=0)
        return float(height / max(width, depth, 1e-30))

    @property
    def is_sheet(self) -> bool:
        """Whether it is open and faces one way, up or down. A solid's sides cancel out."""
        polygons = self.evaluated.data.polygons
        spread = np.arange(min(self.faces, _SAMPLED_FACES))
        if self.faces > _SAMPLED_FACES:
            spread = np.random.default_rng(0).integers(self.faces, size=_SAMPLED_FACES)
        areas = np.array([polygons[n].normal * polygons[n].area for n in spread.tolist()], float)
        a, b, _ = np.array(self.evaluated.matrix_world, float)[:3, :3]
        from_above = areas @ np.cross(a, b)
        return bool(abs(from_above.sum()) > 0.6 * np.abs(from_above).sum() > 0)


def _footprint(shapes: Sequence[_Shape]) -> float:
    if not shapes:
        return 0.0
    return float(np.ptp(np.concatenate([s.corners[:, :2] for s in shapes]), axis=0).prod())


def guess_ground(meshes: Sequence[Any], depsgraph: Any) -> tuple[list[Any], bool]:
    """The ground among `candidates`, and whether it is a blockout.

    Ground is a sheet that lies under a good part of everything else. Of several, it is those that
    lead in area times faces: a sea is one wide face, and a rug has many small ones. Failing that,
    the level is a blockout, made of its plain blocks, unless it has a low, wide sculpted solid.
    """
    shapes = []
    for obj in meshes:
        evaluated = obj.evaluated_get(depsgraph)
        if faces := len(evaluated.data.polygons):
            shapes.append(_Shape(obj, evaluated, world_corners(evaluated), faces))
    areas = {shape: _footprint([shape]) for shape in shapes}
    widest = set(sorted(shapes, key=areas.__getitem__)[-_MOST_TRIED:])
    sheets = [
        shape for shape in shapes if shape in widest and shape.tallness < 1.5 and shape.is_sheet
    ]
    scores = {shape: areas[shape] * shape.faces for shape in sheets}
    leaders = [shape for shape in sheets if 4 * scores[shape] >= max(scores.values())]
    others = _footprint([shape for shape in shapes if shape not in scores])
    if leaders and 4 * sum(areas[shape] for shape in leaders) >= others:
        return [shape.obj for shape in leaders], False
    whole = _footprint(shapes)
    wide = {shape for shape in widest if shape.tallness < 1 and 4 * areas[shape] >= whole}
    if sculpted := [shape for shape in shapes if shape in wide and shape.faces > _BLOCK_FACES]:
        return [shape.obj for shape in sculpted], False
    blocks = [shape.obj for shape in shapes if shape.faces <= _BLOCK_FACES]
    return [obj for obj in blocks if part_of(obj) == "NONE"], True
