"""The warp that the view shows: a zone's kernels as its node group runs them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import bpy
import numpy as np

from ..arrays import Floats
from ..terrain import closing
from ..terrain.heightfield import Grid
from ..terrain.roaming import centred_on
from ..warp.kernels import Kernel, Spherify, Torus
from ..warp.stack import WarpStack
from . import follow, zones
from .follow import twins
from .follow.measuring import measures
from .kernel_objects import animated_paths, kernel_objects, read_kernel
from .nodes.stages import Stage
from .terrain_objects import logic_space, read_grid, shown_terrain

#: On a zone's group: for each dome's name, the x and y of each image over a seam, in a flat list.
_IMAGES = "dome_images"
_LARGEST_RADIUS = 1e9
#: By terrain: what was read, then the grid's cell counts and three corners in the object's space.
_grids: dict[int, tuple[Any, tuple[tuple[int, int], Floats] | None]] = {}


def _read_corners(terrains: Sequence[Any]) -> tuple[tuple[int, int], Floats] | None:
    with logic_space(terrains) as depsgraph:
        flat = [terrain.evaluated_get(depsgraph) for terrain in terrains]
        if not (heightfield := read_grid(flat, 1.0)):
            return None
        to_local = np.linalg.pinv(np.array(flat[0].matrix_world, np.float64))
    grid = heightfield.grid
    corners = grid.points([(0, 0), (grid.cells[0], 0), (0, grid.cells[1])], 0.0)
    return grid.cells, np.c_[corners, np.ones(3)] @ to_local.T


def _outline(terrain: Any) -> tuple[Any, ...]:
    shaping = [twins.values_of(m) for m in twins.own_modifiers(terrain) if m.type != "DISPLACE"]
    return len(terrain.data.vertices), measures(terrain.data).ranges[:2], repr(shaping)


def _grid(terrains: Sequence[Any]) -> Grid | None:
    """In scene units. Moving the terrain, or its heights, does not make this read it again."""
    if not terrains:
        return None
    terrain, *others = terrains
    key, found = _grids.get(terrain.session_uid, (None, None))
    if all(obj.mode == "OBJECT" for obj in terrains) or key is None:
        now = [*map(_outline, terrains)], [obj.matrix_world.copy() for obj in terrains if others]
        if now != key:
            found = _read_corners(terrains)
            _grids[terrain.session_uid] = now, found
    if not found:
        return None
    origin, *ends = (found[1] @ np.array(terrain.matrix_world, np.float64).T)[:, :2]
    across, along = ends - origin
    if across[0] * along[1] < across[1] * along[0]:
        origin, along = origin + along, -along  # mirrored
    spacing = np.hypot(*across) / found[0][0], np.hypot(*along) / found[0][1]
    heading = float(np.arctan2(across[1], across[0]))
    return Grid(found[0], spacing, (origin[0], origin[1]), heading) if min(spacing) > 0 else None


def _is_dome(kernel: Kernel) -> bool:
    return isinstance(kernel, Spherify) and kernel.is_local


def _dome_images(zone: Any, kernels: Sequence[Kernel]) -> dict[str, list[float]]:
    """Kernels are in scene units, and named as their empties."""
    options = zone.curved_world
    following = options.mode == "FOLLOWING"
    loops = any(isinstance(k, Torus) or getattr(k, "is_plain", False) for k in kernels)
    may_wrap = any(options.wraps) if following else loops
    grid = may_wrap and any(map(_is_dome, kernels)) and _grid(shown_terrain(zone))
    if not grid:
        return {}
    wraps = tuple(options.wraps) if following else _closed_axes(kernels, grid)
    images: dict[str, list[float]] = {}
    for dome in filter(_is_dome, kernels):
        # An animated dome may reach any seam later, when the add-on is not there to see it.
        moves = animated_paths(bpy.data.objects[dome.name]) & {"location", '["range"]'}
        wider: dict[str, Any] = {"range": 4 * sum(grid.size)} if moves else {}
        repeated = closing.with_dome_images(WarpStack([replace(dome, **wider)]), grid, wraps)
        shifts = [round(v, 6) for k in repeated.kernels if any(k.shift) for v in k.shift[:2]]
        if shifts:
            images[dome.name] = shifts
    return images


def _closed_axes(kernels: Sequence[Kernel], grid: Grid) -> tuple[bool, bool]:
    """As a build finds them, which is in metres."""
    scale = zones.metres_per_unit(bpy.context.scene)
    if scale != 1:
        kernels = [read_kernel(bpy.data.objects[kernel.name], scale) for kernel in kernels]
        spacing, origin = (tuple(np.multiply(pair, scale)) for pair in (grid.spacing, grid.origin))
        grid = Grid(grid.cells, spacing, origin, grid.heading)
    return closing.close(WarpStack(kernels), grid).wraps


def _with_images(kernels: Sequence[Kernel], images: Any) -> WarpStack:
    shifted = [
        replace(kernel, shift=(x, y, 0.0))
        for kernel in kernels
        for x, y in np.reshape(images.get(kernel.name, ()), (-1, 2))
    ]
    return WarpStack([*kernels, *shifted])


def _viewer(zone: Any, scene: Any) -> Any:
    return scene.camera if zone.curved_world.mode == "FOLLOWING" else None


def stages(zone: Any, empties: Sequence[Any], scene: Any, flat: Any) -> list[Stage]:
    """What the zone's group must run. `flat` maps objects to their twins."""
    kernels = [read_kernel(empty, 1.0) for empty in empties]
    tree, images = zone.curved_world.node_group, _dome_images(zone, kernels)
    if _IMAGES not in tree or tree[_IMAGES].to_dict() != images:
        tree[_IMAGES] = images
    stack, viewer = _with_images(kernels, images), _viewer(zone, scene)
    if viewer:
        stack = centred_on(stack, 0, 0)
        viewer = flat.get(viewer, viewer)
    named = {empty.name: empty for empty in empties}
    return [Stage.of(kernel, named[kernel.name], viewer) for kernel in stack.kernels]


def shown_stack(zone: Any, depsgraph: Any) -> WarpStack:
    """See `zones.preview_stack`. It changes nothing, so it is safe while drawing."""
    tree = zone.curved_world.node_group
    if not tree or tree.get(zones.BLEND, 0) <= tree.get(zones.EDITING, 0):
        return WarpStack()
    kernels = [read_kernel(e.evaluated_get(depsgraph), 1.0) for e in kernel_objects(zone)]
    stack = _with_images(kernels, tree.get(_IMAGES, {}))
    if viewer := _viewer(zone, depsgraph.scene):
        stack = centred_on(stack, *follow.logic_matrix(viewer, depsgraph).translation.xy)
    looser = 1 / max(tree[zones.BLEND], zones.LEAST_BLEND)
    return WarpStack(
        kernel.with_radii_scaled(min(looser, 0.999 * _LARGEST_RADIUS / max(map(abs, kernel.radii))))
        for kernel in stack.kernels
    )
