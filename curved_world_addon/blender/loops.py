"""Closes a zone's loop, and compares and blends the edges of its terrain mesh."""

from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np
from mathutils import Euler, Matrix, Vector

from ..arrays import Floats, Ints
from ..authoring import loops, seams
from ..errors import InputError
from ..terrain.closing import close
from ..terrain.heightfield import Grid, Heightfield
from ..warp.kernels import Bend, Kernel
from ..warp.stack import WarpStack
from . import zones
from .ground import corner_vertices, read_ground
from .kernel_objects import EULER_ORDER, add_kernel, animated_paths, kernel_objects, read_kernel
from .terrain_objects import logic_space


def _stack(zone: Any, scale: float) -> WarpStack:
    return WarpStack(read_kernel(empty, scale) for empty in kernel_objects(zone))


@lru_cache(maxsize=8)
def _closes(stack: WarpStack, grid: Grid) -> tuple[bool, bool]:
    return close(stack, grid).wraps


def closed_axes(zone: Any, grid: Grid, scale: float) -> list[int]:
    """The grid axes along which a build joins the zone's edges."""
    options = zone.curved_world
    wraps = options.wraps if options.mode == "FOLLOWING" else _closes(_stack(zone, scale), grid)
    return [axis for axis in (0, 1) if wraps[axis]]


def _write_kernel(empty: Any, old: Kernel, new: Kernel, scale: float) -> None:
    values: dict[str, Any] = {name: getattr(new, name) / scale for name in new.radius_names}
    if isinstance(old, Bend) and not old.is_plain:
        values |= {"start": 0.0, "ease": 0.0, "side": 0}
    turns = abs(new.heading - old.heading) > 3e-7
    paths = {f'["{name}"]' for name in values} | ({"rotation_euler"} if turns else set())
    if paths & animated_paths(empty) or turns and empty.constraints or not empty.is_editable:
        raise InputError(
            "The kernel is animated, constrained or linked, so it cannot be set. Clear that first."
        )
    for name, value in values.items():
        empty[name] = value
    if turns:
        place, _, size = empty.matrix_world.decompose()
        turn = Euler((0, new.roll, new.heading), EULER_ORDER)
        empty.matrix_world = Matrix.LocRotScale(place, turn, size)
    empty.update_tag()


def close_loop(zone: Any, ground: Any) -> None:
    """Makes the level meet itself. A following zone does so by repeating, at any radius."""
    with logic_space([ground, *kernel_objects(zone)]) as depsgraph:
        scale = zones.metres_per_unit(depsgraph.scene)
        terrain, stack = read_ground(ground, depsgraph), _stack(zone, scale)
    old, options = loops.loop_kernel(stack), zone.curved_world
    whole = [kernel for kernel in stack.kernels if not kernel.is_local]
    if options.mode == "FOLLOWING":
        if all(isinstance(kernel, Bend) for kernel in whole):
            axis = loops.axis_of(old, terrain.grid) if old else loops.long_axis(terrain.grid)
            options.wraps[axis] = True
        else:
            options.wraps = True, True
    elif whole and not old:
        raise InputError(
            "A planet can be circled only if it follows the player. Set the zone to Following, "
            "and close the loop again."
        )
    elif old:
        empty = next(e for e in kernel_objects(zone) if read_kernel(e, scale) == old)
        _write_kernel(empty, old, loops.closed_kernel(stack, terrain), scale)
    else:
        add_kernel(zone, loops.closed_kernel(stack, terrain), scale)


def _read(values: Any, name: str, width: int) -> Floats:
    array = np.empty((len(values), width), np.float32)
    values.foreach_get(name, array.ravel())
    return array


def _samples(evaluated: Any, mesh: Any, grid: Grid, scale: float) -> Ints:
    """Each vertex's index among the grid's samples, or -1 for one that is in no face."""
    matrix = np.array(evaluated.matrix_world, np.float64)[:2] * scale
    xy = _read(mesh.attributes["position"].data, "vector", 3) @ matrix[:, :3].T + matrix[:, 3]
    column, row = np.rint(grid.to_cells(xy)).astype(np.intp).T
    used = np.bincount(corner_vertices(mesh), minlength=len(xy)) > 0
    return np.where(used, row * (grid.cells[0] + 1) + column, -1)


class _Layer:
    """A colour attribute, and its mean at each sample of the grid."""

    def __init__(self, mesh: Any, attribute: Any, samples: Ints, terrain: Heightfield) -> None:
        self._values = _read(attribute.data, "color", 4)
        self._samples = samples[corner_vertices(mesh)] if attribute.domain == "CORNER" else samples
        bins = self._samples + 1, terrain.heights.size + 1
        sums = np.stack([np.bincount(bins[0], v, bins[1]) for v in self._values.T], axis=1)
        counts = np.maximum(np.bincount(bins[0], minlength=bins[1]), 1)[:, None]
        self.colours = (sums / counts)[1:].reshape(*terrain.heights.shape, 4)

    def write(self, attribute: Any, colours: Floats) -> None:
        changed = (colours != self.colours).any(axis=-1).ravel()[self._samples]
        changed &= self._samples >= 0
        if changed.any():
            self._values[changed] = colours.reshape(-1, 4)[self._samples[changed]]
            attribute.data.foreach_set("color", self._values.ravel())


def compare_edges(ground: Any) -> tuple[Grid, list[seams.Seam]]:
    """The terrain's grid, and its seam along each grid axis."""
    with logic_space([ground]) as depsgraph:
        terrain, evaluated = read_ground(ground, depsgraph), ground.evaluated_get(depsgraph)
        mesh = evaluated.to_mesh()
        samples = _samples(evaluated, mesh, terrain.grid, zones.metres_per_unit(depsgraph.scene))
        layers = [_Layer(mesh, layer, samples, terrain).colours for layer in mesh.color_attributes]
        evaluated.to_mesh_clear()
    return terrain.grid, [seams.compare_edges(terrain, layers, axis) for axis in (0, 1)]


def _raise_vertices(obj: Any, rises: Floats) -> None:
    """Moves each vertex up the world's Z axis, in every shape key."""
    up = np.array(obj.matrix_world.to_3x3().inverted_safe() @ Vector((0, 0, 1)))
    mesh = obj.data
    keys = mesh.shape_keys.key_blocks if mesh.shape_keys else ()
    for points in (mesh.vertices, *(key.data for key in keys)):
        moved = _read(points, "co", 3) + rises[:, None] * up
        points.foreach_set("co", moved.astype(np.float32).ravel())
    mesh.update()


def blend_edges(zone: Any, ground: Any, width: float) -> float:
    """Makes the joined edges agree in height, slope and colour, over `width` metres each side.

    Returns the width, which is chosen if it is 0.
    """
    mesh = ground.data
    if not mesh.is_editable:
        raise InputError("The terrain is linked from another file. Blend its edges there.")
    with logic_space([ground, *kernel_objects(zone)]) as depsgraph:
        scale = zones.metres_per_unit(depsgraph.scene)
        before, evaluated = read_ground(ground, depsgraph), ground.evaluated_get(depsgraph)
        samples = _samples(evaluated, evaluated.to_mesh(), before.grid, scale)
        evaluated.to_mesh_clear()
        axes = closed_axes(zone, before.grid, scale)
    if not axes:
        raise InputError("No edges meet yet. Close the loop first.")
    if len(samples) != len(mesh.vertices):
        raise InputError(
            "A modifier makes the terrain's vertices, so they cannot be moved. Apply it first."
        )
    terrain, width = before, width or min(before.grid.size[axis] for axis in axes) / 8
    for axis in axes:
        wraps = (bool(axis and 0 in axes), False)  # along an edge, only what is already blended
        terrain = replace(terrain, wraps=wraps)
        terrain = replace(terrain, heights=seams.blended_heights(terrain, axis, width))
    rises = (terrain.heights - before.heights).ravel()[samples] * (samples >= 0)
    _raise_vertices(ground, rises / scale)
    for attribute in mesh.color_attributes:
        layer = _Layer(mesh, attribute, samples, terrain)
        colours = layer.colours
        for axis in axes:
            colours = seams.blended_colours(terrain, colours, axis, width)
        layer.write(attribute, colours)
    return width
