"""The bounds that the horizon's argument rests on."""

import numpy as np
import pytest
from support.stacks import STACK_NAMES, named_stacks
from support.terrains import hills

from curved_world_addon.terrain.heightfield import Heightfield
from curved_world_addon.visibility.eyes import place_eyes
from curved_world_addon.visibility.hulls import bound_heights, warp_slab
from curved_world_addon.visibility.relief import Relief
from curved_world_addon.visibility.windows import ViewCells

TERRAIN = Heightfield.from_samples(hills(102, 75, relief=25), (1, 1.3), (3, -2), heading=0.2)
CELLS = np.random.default_rng(0).random((20_000, 2)) * TERRAIN.grid.cells
STACKS = named_stacks((45, 55, 0), 100)


@pytest.mark.parametrize("name", STACK_NAMES)
@pytest.mark.parametrize("step", [1, 4, 32])
def test_posts_hold_the_ground(name, step):
    slab = bound_heights(TERRAIN, step)
    posts = warp_slab(TERRAIN.grid, STACKS[name], slab)
    column, row = (CELLS // step).astype(int).T
    u = (CELLS[:, 0] - slab.columns[column]) / np.diff(slab.columns)[column]
    v = (CELLS[:, 1] - slab.rows[row]) / np.diff(slab.rows)[row]
    blend = sum(
        posts[:, row + j, column + i] * (u if i else 1 - u) * (v if j else 1 - v)
        for i, j in np.ndindex(2, 2)
    ).T
    offset = STACKS[name].warp(TERRAIN.grid.points(CELLS, TERRAIN.surface(CELLS))) - blend[:, :3]
    half = blend[:, 3:6]
    along = np.clip((offset * half).sum(1) / ((half * half).sum(1) + 1e-30), -1, 1)
    assert (np.linalg.norm(offset - along[:, None] * half, axis=1) <= blend[:, 6]).all()


@pytest.mark.parametrize("name", STACK_NAMES)
def test_every_eye_is_in_its_cylinder(name):
    view = ViewCells(TERRAIN.grid.cells, (False, False), 16, 4, 0.01)
    eyes = place_eyes(Relief.of(TERRAIN), STACKS[name], view, 0, 4, 28)
    eyes = eyes.take((CELLS // 16).astype(int) @ [1, view.counts[0]])
    for height in (0, 4):
        logic = TERRAIN.grid.points(CELLS, TERRAIN.surface(CELLS) + height)
        warped = STACKS[name].warp(logic)[..., None]
        framed = eyes.matrix @ warped + eyes.offset
        assert (framed[:, 2] <= 0).all()
        level, tilt = eyes.roof[:, :1], eyes.roof[:, 1:, None]
        assert (framed[:, 2] <= level + (tilt * framed[:, :2]).sum(axis=1)).all()
        assert (np.linalg.norm(framed[:, :2], axis=1) <= eyes.radius).all()
        assert (np.linalg.norm(warped - eyes.centre, axis=1) <= eyes.extent).all()
