"""Checks exported props against the promises, by drawing them as an engine would."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from ..arrays import Floats
from ..terrain.freeform.meshes import Mesh
from ..terrain.roaming import centred_on, local_part

if TYPE_CHECKING:
    from ..formats.props import StoredBatch, ZoneProps
    from ..formats.world import Zone

_MOST_POINTS = 1 << 17  # that are tried for one mesh of one batch; instances are sampled past that


def _outside(points: Floats, bounds: Floats) -> bool:
    """For points (k, n, 3), and bounds (2, 3) or (k, 2, 3)."""
    return not ((points >= bounds[..., :1, :]) & (points <= bounds[..., 1:, :])).all()


def _sag(zone: Zone, logic: Floats, mesh: Mesh) -> float:
    """The worst at the middles of the triangles and of their sides, for instances (k, n, 3)."""
    stack, corners, in_view = zone.stack, logic[:, mesh.triangles], np.True_
    if zone.following:  # stand on one of the instances, under the tightest radius
        x, y, _ = local_part(stack).warp(logic[0, 0])
        stack = centred_on(stack, x, y, zone.following.tightest_radius)
        reach = np.linalg.norm((corners - logic[0, 0])[..., :2], axis=-1).max(axis=-1)
        in_view = (reach <= zone.following.draw_distance)[..., None]
    weights = np.vstack([(1 - np.eye(3)) / 2, np.full(3, 1 / 3)])
    straight = weights @ stack.warp(logic)[:, mesh.triangles]
    return float(
        (np.linalg.norm(stack.warp(weights @ corners) - straight, axis=-1) * in_view).max()
    )


def _check_batch(zone: Zone, batch: StoredBatch) -> Iterator[str]:
    count, lods = len(batch.matrices), batch.prop.lods
    signs = np.linalg.det(batch.matrices[:, :, :3].astype(np.float64)) * (1 - 2 * batch.mirrored)
    if (signs < -1e-6 * np.abs(batch.matrices[:, :, :3]).max() ** 3).any():
        yield "is inside out"
    for mesh in dict.fromkeys([*lods, *(mesh for _, mesh in batch.prop.colliders)]):
        tried = max(_MOST_POINTS // max(len(mesh.positions), 4 * len(mesh.triangles)), 1)
        rows = np.random.default_rng(count).permutation(count)[:tried]
        logic = batch.logic_positions(mesh, rows)
        if _outside(logic, batch.logic_bounds):
            yield "leaves its logic bounds"
        if mesh not in lods:
            continue
        if _outside(batch.drawn_positions(zone.stack, mesh, rows), batch.instance_bounds[rows]):
            yield "leaves its warped bounds"
        tolerance = zone.layout.tolerances[0]
        if batch.prop.follow == "deform" and (sag := _sag(zone, logic, mesh)) > tolerance:
            yield f"strays {sag:.3f} m from its warped shape, past the tolerance of {tolerance:g} m"


def find_problems(props: ZoneProps, zone: Zone) -> Iterator[str]:
    if len({marker.id for marker in props.markers}) < len(props.markers):
        yield "Two markers have the same id."
    for prop in props.props:
        for name in sorted({name for mesh in prop.lods for name in mesh.materials}):
            if name and props.materials_path and name not in props.materials:
                yield f'The prop "{prop.name}" uses the material "{name}", which is not exported.'
    for chunk in props.chunks:
        for batch in chunk.read_batches():
            problems = list(_check_batch(zone, batch))
            if _outside(batch.warped_bounds[None], chunk.warped_bounds):
                problems.append("leaves its chunk's warped bounds")
            if batch.markers.max() >= len(props.markers):
                problems.append("names a marker that is not there")
            where = f'The prop "{batch.prop.name}" in chunk {chunk.index[0]}, {chunk.index[1]}'
            yield from (f"{where} {problem}." for problem in problems)
