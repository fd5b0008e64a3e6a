"""What stands in a bake's scene, as plain data in metres and in the space of the bake."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np

from ..arrays import Floats, Ints
from ..level import ZoneSource
from ..props.lighting import is_lit
from ..props.model import Prop, Props, placed, transformed
from ..props.placing import drawn, logic_boxes, stand
from ..terrain.heightfield import Heightfield
from ..terrain.meshes import Layout
from ..terrain.paint import Paint, mapped
from ..terrain.splat import shares
from ..warp.stack import WarpStack
from .ground import Ground, laps_seen
from .light import Receiver, Sun

#: The colour attribute, and the material that shows it, of ground that has splat layers.
LAYERS = "Curved World Layer Colour"
_FARTHEST = 100  # times its own size, where a thing is hardly wider than the sun
_LOD_ERROR = 1e-3  # of the distance


@dataclass(frozen=True, eq=False)
class Shape:
    """Triangles to draw. Attributes are (n, k) at vertices, or (m, 3, k) at corners."""

    positions: Floats
    triangles: Ints
    normals: Floats
    materials: tuple[str, ...] = ("",)
    material_indices: Ints | None = None
    attributes: dict[str, Floats] = field(default_factory=dict)

    @classmethod
    def of(cls, mesh: Any) -> Shape:
        """From a `Surface`, or a mesh terrain's LOD."""
        looks = mesh.materials, mesh.material_indices, dict(mesh.attributes)
        if mesh.normals.ndim == 2:
            return cls(mesh.positions, mesh.triangles, mesh.normals, *looks)
        # Cycles keeps one normal a vertex, so each corner becomes a vertex.
        corners = np.arange(mesh.triangles.size).reshape(-1, 3)
        positions = mesh.positions[mesh.triangles.ravel()]
        return cls(positions, corners, mesh.normals.reshape(-1, 3), *looks)

    def warped(self, stack: WarpStack) -> Shape:
        if not stack.kernels:
            return self
        normals = stack.normals(self.positions, self.normals)
        return replace(self, positions=stack.warp(self.positions), normals=normals)


def carried(stack: WarpStack, follow: str, matrices: Floats, anchors: Floats) -> Floats:
    """Where things with logic `matrices` (k, 3, 4) are drawn, if they keep their shape."""
    if follow == "none" or not stack.kernels:
        return matrices
    place, axes = stand(stack, anchors.T.astype(np.float64))
    moved = matrices.astype(np.float64)
    moved[:, :, 3] -= anchors
    if follow != "position":
        moved = axes.transpose(2, 1, 0) @ moved
    moved[:, :, 3] += place.T
    return moved


@dataclass(frozen=True, eq=False)
class Scenery:
    zone: ZoneSource
    layout: Layout
    chunks: Sequence[Any]
    exported_props: Props | None
    #: Empty for a bake in logic space.
    stack: WarpStack
    #: Metres along a texel of the ground.
    texel: float
    suns: Sequence[Sun]
    #: (k, 3): the mean colour of each splat layer.
    layer_colours: Floats

    @cached_property
    def ground(self) -> Ground:
        terrain = self.zone.terrain
        assert isinstance(terrain, Heightfield)
        cell, kernels = max(terrain.grid.spacing), self.stack.kernels
        radii = [(abs(radius), k.is_local) for k in kernels for radius in k.radii]
        unsagging = math.sqrt(self.layout.tolerances[0] * min(radii, default=[math.inf])[0])
        step = max(min(cell, unsagging), 1.2 * self.texel)
        stride = 2.0 ** math.floor(math.log2(step / cell))
        widest = min((radius / 16 for radius, is_local in radii if not is_local), default=math.inf)
        return Ground(terrain, stride, not kernels, widest, self.suns)

    @cached_property
    def laps(self) -> Floats:
        """(k, 3) shifts at which the zone is seen again. The first is none."""
        grid, wraps = self.layout.grid, self.zone.terrain.wraps
        counts = [laps_seen(grid.size[n]) * (wraps[n] and not self.stack.kernels) for n in (0, 1)]
        laps = np.array(list(product(*(sorted(range(-n, n + 1), key=abs) for n in counts))))
        return np.pad(laps * grid.cells @ grid.axes, ((0, 0), (0, 1)))

    def drawn(self, receiver: Receiver) -> Receiver:
        if not self.stack.kernels:
            return receiver
        positions, normals = receiver.drawn or (
            self.stack.warp(receiver.positions),
            self.stack.normals(receiver.positions, receiver.normals),
        )
        return replace(receiver, positions=positions, normals=normals, drawn=None)

    def painted(self, shape: Shape, logic_xy: Floats) -> Shape:
        """Ground with what its material reads, given where on the map its vertices are."""
        paint = self.zone.paint or Paint()
        if paint.layers:
            weights = shape.attributes.get("splat")
            if weights is None:
                masks = [own.weights.at(logic_xy) if own.weights else None for own in paint.layers]
                weights = shares(masks, logic_xy.shape[:1])
            colours = {f"colour:{LAYERS}": weights @ self.layer_colours}
            return replace(shape, materials=(LAYERS,), material_indices=None, attributes=colours)
        if shape.material_indices is not None:
            return shape
        attributes = {
            f"uv:{name}": mapped(to_uv, logic_xy) for name, to_uv in paint.uv_maps.items()
        }
        attributes |= {
            f"colour:{name}": image.at(logic_xy) for name, image in paint.colours.items()
        }
        return replace(shape, materials=(paint.material,), attributes=attributes)

    def _distances(self, box: Floats, middles: Floats, halves: Floats) -> Floats:
        """(laps, n) from a logic box to others (n, 3), seen from above and the short way round."""
        grid, offsets = self.layout.grid, middles + self.laps[:, None] - box.mean(axis=0)
        if self.stack.kernels:
            cells = grid.to_cells(offsets[..., :2] + grid.origin)
            laps = np.rint(cells / grid.cells) * self.zone.terrain.wraps
            offsets[..., :2] -= laps * grid.cells @ grid.axes
        gaps = (np.abs(offsets) - halves - np.ptp(box, axis=0) / 2)[..., :2].clip(min=0)
        return np.asarray(np.linalg.norm(gaps, axis=-1))

    def ground_shapes(self, box: Floats) -> Iterator[Shape]:
        """All the ground, in full detail in a logic (2, 3) box."""
        grid = self.layout.grid
        if isinstance(self.zone.terrain, Heightfield):
            corners = grid.to_cells(list(product(*box.T[:2])))
            lattice = self.ground.around(np.array([corners.min(axis=0), corners.max(axis=0)]))
            positions = lattice.positions(self.ground.unrolled)
            shape = Shape(positions, lattice.triangles(), lattice.normals())
            yield self.painted(shape, grid.to_logic(lattice.home_cells)).warped(self.stack)
            return
        bounds = np.array([chunk.logic_bounds for chunk in self.chunks])
        distances = self._distances(box, bounds.mean(axis=1), np.ptp(bounds, axis=1) / 2)
        levels = np.searchsorted(self.layout.tolerances[1:], distances * _LOD_ERROR)
        reach = _FARTHEST * max(np.ptp(bounds[..., 2]), box[1, 2] - bounds[..., 2].min())
        for lap, number in np.argwhere((distances <= reach) | bool(self.stack.kernels)):
            lods = self.chunks[number].lods
            shape = Shape.of(lods[min(levels[lap, number], len(lods) - 1)])
            shape = self.painted(shape, shape.positions[:, :2])
            yield replace(shape, positions=shape.positions + self.laps[lap]).warped(self.stack)

    @cached_property
    def props(self) -> Props | None:
        """Those that stay put and are drawn."""
        props = self.exported_props
        if not props or not len(props.instances):
            return None
        shown = np.array([*map(is_lit, props.props)])
        props = replace(props, instances=props.instances[shown[props.instances.props]])
        props = props.without_unused()
        return props if len(props.instances) else None

    @cached_property
    def _prop_boxes(self) -> tuple[Floats, Floats]:
        assert self.props
        middles, halves = logic_boxes(self.props)
        return middles.T, halves.T

    def _unmerged(self, prop: Prop, matrix: Floats) -> Shape:
        """Merged props that keep their shape, each corner carried by its own anchor."""
        shape = Shape.of(placed(prop.lods[0], matrix[None]))
        anchors = transformed(matrix[None], shape.attributes["anchor"].reshape(-1, 3))[0]
        logic = np.stack([shape.positions, shape.positions + shape.normals], axis=1)
        positions, tips = drawn(self.stack, prop.follow, logic, anchors).swapaxes(0, 1)
        return replace(shape, positions=positions, normals=tips - positions)

    def prop_shapes(self, box: Floats) -> Iterator[tuple[Prop, Shape, Floats | None]]:
        """What can shade a logic box, with its matrices (k, 3, 4) unless it is bent in place."""
        if not self.props:
            return
        middles, halves = self._prop_boxes
        near = self._distances(box, middles, halves) <= 2 * _FARTHEST * halves.max(axis=1)
        laps, rows = np.nonzero(near)
        chosen = self.props.instances[rows]
        chosen.matrices[:, :, 3] += self.laps[laps]
        for number, own in chosen.by_prop():
            prop, matrices = self.props.props[number], chosen.matrices[own]
            if self.stack.kernels and prop.follow == "deform":
                yield prop, Shape.of(placed(prop.lods[0], matrices)).warped(self.stack), None
            elif self.stack.kernels and prop.merged and "anchor" in prop.lods[0].attributes:
                yield from ((prop, self._unmerged(prop, matrix), None) for matrix in matrices)
            else:
                anchors = chosen.anchors[own]
                drawn = carried(self.stack, prop.follow, matrices, anchors)
                yield prop, Shape.of(prop.lods[0]), drawn
