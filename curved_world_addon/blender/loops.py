"""Closes a zone's loop, and compares and blends the edges of its terrain mesh."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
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
from .grids import NotAGridError
from .ground import read_ground
from .kernel_objects import EULER_ORDER, add_kernel, animated_paths, kernel_objects, read_kernel
from .terrain.parts import GridParts, Part, opened, read
from .terrain_objects import logic_space, revealed
from .terrain_options import is_preview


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


def close_loop(zone: Any, grounds: Sequence[Any]) -> None:
    """Makes the level meet itself. A following zone does so by repeating, at any radius."""
    terrain = read_ground(zone, grounds)
    with revealed(kernel_objects(zone)) as depsgraph:
        scale = zones.metres_per_unit(depsgraph.scene)
        stack = _stack(zone, scale)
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


@contextmanager
def _on_grid(zone: Any, grounds: Sequence[Any]) -> Iterator[tuple[GridParts, float]]:
    """The terrain's meshes in logic space, and the metres in a unit."""
    with logic_space([*grounds, *kernel_objects(zone)]) as depsgraph:
        scale = zones.metres_per_unit(depsgraph.scene)
        with opened([obj.evaluated_get(depsgraph) for obj in grounds], scale) as parts:
            try:
                grid = GridParts(parts)
            except NotAGridError as reason:
                raise InputError(
                    "Edges can be compared and blended only on a terrain that is an even grid "
                    "from above. Match those of this one by hand."
                ) from reason
            yield grid, scale


def _layers(grid: GridParts, parts: Sequence[Part]) -> dict[str, Floats]:
    """The colour attributes of `parts`, which have the grid's vertices, at its samples."""
    names = dict.fromkeys(name for part in parts for name in part.colour_names)
    return {
        name: grid.at_samples([part.values(name) or part.filled(1, 4) for part in parts])[0]
        for name in names
    }


def compare_edges(zone: Any, grounds: Sequence[Any]) -> tuple[Grid, list[seams.Seam]]:
    """The terrain's grid, and its seam along each grid axis."""
    with _on_grid(zone, grounds) as (grid, _):
        terrain, layers = grid.match.terrain, list(_layers(grid, grid.parts).values())
    if is_preview(grounds[0]) and isinstance(full := read_ground(zone, grounds), Heightfield):
        terrain, layers = full, []
    return terrain.grid, [seams.compare_edges(terrain, layers, axis) for axis in (0, 1)]


def _raise_vertices(obj: Any, rises: Floats) -> None:
    """Moves each vertex up the world's Z axis, in every shape key."""
    up = np.array(obj.matrix_world.to_3x3().inverted_safe() @ Vector((0, 0, 1)))
    mesh = obj.data
    keys = mesh.shape_keys.key_blocks if mesh.shape_keys else ()
    for points in (mesh.vertices, *(key.data for key in keys)):
        moved = read(points, "co", 3) + rises[:, None] * up
        points.foreach_set("co", moved.astype(np.float32).ravel())
    mesh.update()


def _repaint(part: Part, samples: Ints, name: str, old: Floats, new: Floats) -> None:
    """Gives the new colours to those of the part's vertices whose samples changed."""
    if name in part.colour_names and (values := part.values(name)):
        at = samples[part.corner_vertices] if values.at_corners else samples
        changed = (new != old).any(axis=-1).ravel()[at] & (at >= 0)
        if changed.any():
            values.array[changed] = new.reshape(-1, 4)[at[changed]]
            part.mesh.color_attributes[name].data.foreach_set("color", values.array.ravel())


def _own_parts(grid: GridParts, scale: float) -> list[Part]:
    """The meshes under the modifiers, which must be free to change."""
    own = [Part(part.obj.original, part.obj.original.data, scale) for part in grid.parts]
    if any(is_preview(part.obj) for part in own):
        raise InputError("The terrain is a preview of a heightmap. Press Make Editable first.")
    if len({part.mesh for part in own if part.mesh.is_editable}) < len(own):
        raise InputError("The terrain's mesh is linked or repeated. Make it local and single-user.")
    for part, shown in zip(own, grid.parts, strict=True):
        if (len(part.local), len(part.mesh.loops)) != (len(shown.local), len(shown.mesh.loops)):
            raise InputError("A modifier makes the terrain's faces. Apply it first.")
    return own


def blend_edges(zone: Any, grounds: Sequence[Any], width: float) -> float:
    """Makes the joined edges agree in height, slope and colour, over `width` metres each side.

    Returns the width, which is chosen if it is 0.
    """
    with _on_grid(zone, grounds) as (grid, scale):
        terrain = before = grid.match.terrain
        if not (axes := closed_axes(zone, terrain.grid, scale)):
            raise InputError("No edges meet yet. Close the loop first.")
        parts = _own_parts(grid, scale)
        old_layers = _layers(grid, parts)
    width = width or min(terrain.grid.size[axis] for axis in axes) / 8
    layers = dict(old_layers)
    for axis in axes:
        wraps = (bool(axis and 0 in axes), False)  # along an edge, only what is already blended
        terrain = replace(terrain, wraps=wraps)
        terrain = replace(terrain, heights=seams.blended_heights(terrain, axis, width))
        for name, colours in layers.items():
            layers[name] = seams.blended_colours(terrain, colours, axis, width)
    rises = (terrain.heights - before.heights).ravel() / scale
    ends = np.cumsum([len(part.local) for part in parts])
    for part, samples in zip(parts, np.split(grid.match.samples, ends[:-1]), strict=True):
        for name, colours in layers.items():
            _repaint(part, samples, name, old_layers[name], colours)
        _raise_vertices(part.obj, rises[samples] * (samples >= 0))
    return width
