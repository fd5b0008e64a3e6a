"""Which props are painted onto the ground: those that say so, and flat ones that lie on it."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ...arrays import Bools, Floats, Ints
from ...level import Terrain
from ...props.model import Props, Surface, transformed
from ...props.placing import blocks
from ...terrain.freeform.surfaces import highest
from ...terrain.heightfield import Heightfield

#: Metres above or below the ground within which a thing lies on it.
REACH = 0.5
_SAMPLES = 128  # on each instance, and more on those of a prop that has few
_MOST_SAMPLES = 4096
_FLAT_SHARE = 0.9  # of its area, which slopes by less than 60°
_THICKEST = 0.1  # of the square root of its area
_STRAY_SHARE = 0.01  # of it, which may be out of reach


def _doubled_areas(surface: Surface) -> Floats:
    """(m, 3) along each triangle's normal."""
    a, b, c = surface.positions[surface.triangles.T]
    return np.cross(b - a, c - a)


def _cofactors(matrices: Floats) -> Floats:
    """(k, 3, 3), which take a row of `_doubled_areas` to logic space."""
    x, y, z = np.moveaxis(matrices[:, :, :3], 2, 0)
    return np.stack([np.cross(y, z), np.cross(z, x), np.cross(x, y)], axis=1)


def _mostly_level(surface: Surface, matrices: Floats) -> Bools:
    """(k,): a rough test, whose cost an instance does not depend on its triangles."""
    areas = _doubled_areas(surface)
    spread = (areas.T / np.maximum(np.linalg.norm(areas, axis=1), 1e-30) @ areas).astype(np.float32)
    found = []
    for block in blocks(len(matrices)):
        cofactors = _cofactors(matrices[block])
        by_axis = (np.tensordot(spread, cofactors, (1, 1)) * cofactors.swapaxes(0, 1)).sum(axis=0)
        found.append(by_axis[:, 2] > 0.45 * by_axis.sum(axis=1))
    return np.concatenate(found)


def _ground_under(terrain: Terrain, points: Floats) -> Floats:
    grid, cells = terrain.grid, terrain.grid.to_cells(points[..., :2])
    xy = grid.to_logic(np.where(terrain.wraps, cells % grid.cells, cells))
    if isinstance(terrain, Heightfield):
        return terrain.height_at(xy)
    return highest(terrain.positions, terrain.triangles, xy.reshape(-1, 2)).reshape(xy.shape[:-1])


def _lying(surface: Surface, matrices: Floats, terrain: Terrain) -> Iterator[Bools]:
    """Some instances at a time, judged at points spread evenly over the surface."""
    count = max(_MOST_SAMPLES // len(matrices), _SAMPLES)
    areas = _doubled_areas(surface)
    lengths = np.linalg.norm(areas, axis=1)
    faces = np.searchsorted(np.cumsum(lengths), (np.arange(count) + 0.5) / count * lengths.sum())
    weights = np.random.default_rng(0).dirichlet(np.ones(3), count)
    own = np.einsum("nc,nci->ni", weights, surface.positions[surface.triangles[faces]])
    stand_for = areas[faces] * (lengths.sum() / lengths[faces] / (2 * count))[:, None]
    for block in blocks(len(matrices), 2**20 // count):
        facing = stand_for @ _cofactors(matrices[block].astype(np.float64))
        sizes, points = np.linalg.norm(facing, axis=2), transformed(matrices[block], own)
        gaps = points[..., 2] - _ground_under(terrain, points)
        area, over_ground = sizes.sum(axis=1), np.isfinite(gaps)
        level = (sizes * (2 * np.abs(facing[..., 2]) > sizes)).sum(axis=1)
        stray = (sizes * (np.abs(gaps) > REACH)).sum(axis=1)
        thickness = np.fmax.reduce(gaps, axis=1) - np.fmin.reduce(gaps, axis=1)
        yield (
            (level >= _FLAT_SHARE * area)
            & (stray <= _STRAY_SHARE * area)
            & (thickness <= _THICKEST * np.sqrt(area))
            & ((sizes * over_ground).sum(axis=1) > area / 2)
        )


def mark_decals(props: Props, terrain: Terrain) -> Props:
    """With `decal` true for those that are. A prop that only sometimes is one becomes two."""
    kinds, numbers = list(props.props), props.instances.props.copy()
    for number, rows in props.instances.by_prop():
        prop = kinds[number]
        if prop.decal is not None or not (prop.lods and prop.static) or prop.follow == "none":
            continue
        with np.errstate(all="ignore"):  # the props stage refuses what is at no finite place
            matrices = props.instances.matrices.take(rows, axis=0)
            level = _mostly_level(prop.lods[0], matrices)
            if not level.any():
                continue
            lying = np.concatenate([*_lying(prop.lods[0], matrices[level], terrain)])
        if lying.sum() == len(rows):
            kinds[number] = replace(prop, decal=True)
        elif lying.any():
            numbers[rows[level][lying]] = len(kinds)
            kinds.append(replace(prop, decal=True))
    return replace(props, props=tuple(kinds), instances=replace(props.instances, props=numbers))


def decals_of(props: Props | None) -> Props | None:
    """Only the decals, or None where there are none."""
    if not props:
        return None
    is_decal = np.array([bool(prop.decal and prop.lods) for prop in props.props], bool)
    rows: Ints = np.flatnonzero(is_decal[props.instances.props])
    return Props(props.props, props.instances[rows]).without_unused() if len(rows) else None
