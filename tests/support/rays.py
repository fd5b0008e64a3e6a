"""Embree as the judge of what is in sight, among the LODs as an engine may draw them."""

import time
from dataclasses import dataclass, replace

import numpy as np
import pytest

from curved_world_addon.formats.pvs import read_pvs, write_pvs
from curved_world_addon.parallel import no_progress
from curved_world_addon.settings import Settings
from curved_world_addon.terrain.chunking import mesh_terrain, plan_layout
from curved_world_addon.visibility.baking import bake_pvs
from curved_world_addon.visibility.relief import Relief
from curved_world_addon.visibility.sets import Storey, VisibleSets
from curved_world_addon.visibility.windows import PartWindows, plan_view_cells


class RayScene:
    """Triangles that block rays from either side."""

    def __init__(self, vertices, triangles):
        scenes = pytest.importorskip("embreex.rtcore_scene")
        meshes = pytest.importorskip("embreex.mesh_construction")
        self._scene = scenes.EmbreeScene(robust=True)
        meshes.TriangleMesh(self._scene, vertices.astype("f4"), triangles.astype("i4"))

    def sees(self, eyes, targets, slack=0.01):
        """Whether nothing lies between each eye and a point `slack` short of its target."""
        offsets = (targets - eyes).astype("f4")
        lengths = np.sqrt(np.einsum("ij,ij->i", offsets, offsets))
        origins = np.ascontiguousarray(np.broadcast_to(eyes, offsets.shape), "f4")
        directions = offsets / np.maximum(lengths, 1e-9)[:, None]
        reach = np.maximum(lengths - slack, 0).astype("f4")
        return self._scene.run(origins, directions, dists=reach, query="OCCLUDED") == -1


@dataclass
class Drawn:
    """One choice of LODs: vertices in both spaces, the surface, and a scene with skirts too."""

    logic: np.ndarray
    warped: np.ndarray
    triangles: np.ndarray
    scene: RayScene

    def points(self, rng, count):
        """(logic, warped) of every surface vertex, and of `count` points spread over the ground."""
        corners = self.logic[self.triangles]
        (ax, ay), (bx, by) = ((corners[:, n, :2] - corners[:, 0, :2]).T for n in (1, 2))
        areas = np.abs(ax * by - ay * bx)
        chosen = self.triangles[rng.choice(len(areas), count, p=areas / areas.sum())]
        weights = rng.dirichlet([1, 1, 1], count)[..., None]
        used = np.unique(self.triangles)
        return tuple(
            np.concatenate([space[used], (space[chosen] * weights).sum(axis=1)])
            for space in (self.logic, self.warped)
        )


class BakedLevel:
    """A terrain, meshed and baked under a warp, with its PVS read back from `path`."""

    def __init__(
        self,
        terrain,
        stack,
        path,
        relief=None,
        boxes=None,
        only=None,
        progress=no_progress,
        **settings,
    ):
        """`only` lists the view cells to bake, or says how many to pick at random."""
        self.terrain, self.stack, self.settings = terrain, stack, Settings(**settings)
        self.layout = plan_layout(terrain.grid, self.settings)
        self.chunks = mesh_terrain(terrain, stack, self.layout)
        relief = relief or Relief.of(terrain)
        if only is not None:
            counts = plan_view_cells(terrain, stack, self.settings, self.layout.height_step).counts
            if isinstance(only, int):
                only = np.random.default_rng(1).integers(counts, size=(only, 2))
            relief = replace(relief, baked=np.zeros(counts[::-1], bool))
            relief.baked[tuple(np.transpose(only)[::-1])] = True
        self.view_cells, self.started = only, time.process_time()
        self.sets = self.bake(relief, boxes, progress)
        path.write_bytes(write_pvs(self.sets))
        self.cpu_seconds = time.process_time() - self.started
        self.pvs = read_pvs(path, terrain, stack)

    def bake(self, relief, boxes, progress):
        """The sets of nodes alone, as if the ground were one chunk."""
        self.baked = baked = bake_pvs(
            relief, self.stack, self.layout, self.settings, progress, boxes
        )
        windows = PartWindows(baked.view, baked.view.windows[0].node_cells, False, None)
        parts = np.zeros((*baked.baked.shape, windows.record_bytes), np.uint8)
        return VisibleSets(windows, self.stack, True, [Storey.of(baked, parts, None)], {})

    def coarsest_lods(self, eye):
        """For each chunk, the last LOD that may be drawn for a logic eye."""
        bounds = np.array([chunk.warped_bounds for chunk in self.chunks])
        at = self.stack.warp(eye)
        distances = np.linalg.norm(np.clip(at, bounds[:, 0], bounds[:, 1]) - at, axis=1)
        return np.searchsorted(self.layout.distances, distances, side="right") - 1

    def draw(self, levels):
        lods = [chunk.lods[level] for chunk, level in zip(self.chunks, levels, strict=True)]
        starts = np.cumsum([0, *(len(lod.positions) for lod in lods)])[:-1]
        logic = np.concatenate([lod.positions for lod in lods])
        surface, skirts = (
            np.concatenate([getattr(lod, name) + at for lod, at in zip(lods, starts, strict=True)])
            for name in ("triangles", "skirt_triangles")
        )
        warped = self.stack.warp(logic)
        return Drawn(logic, warped, surface, RayScene(warped, np.concatenate([surface, skirts])))

    def eyes_in(self, view_cell, rng, count):
        """Logic eyes in a view cell: at its top corners, at its top, and at any height."""
        shares = np.concatenate([[[0, 0], [0, 1], [1, 0], [1, 1]], rng.random((count - 4, 2))])
        low = np.multiply(view_cell, self.pvs.view.size)
        high = np.minimum(low + self.pvs.view.size, self.terrain.grid.cells) - 1e-5
        cells = low + (high - low) * shares
        heights = np.full(count, self.settings.eye_height)
        low_eyes = slice(4, None, 3)
        heights[low_eyes] = rng.uniform(2 * self.settings.tolerance, heights[low_eyes])
        return self.terrain.grid.points(cells, self.terrain.surface(cells) + heights)

    def cameras_of(self, eyes, rng):
        """For each logic eye, a camera as far to its side and as high as the settings allow."""
        turns, grid = rng.uniform(0, 2 * np.pi, len(eyes)), self.terrain.grid
        aside = self.settings.camera_reach * np.stack([np.cos(turns), np.sin(turns)], axis=1)
        cells = grid.to_cells(eyes[:, :2] + aside).clip(0, grid.cells)
        own = self.terrain.surface(cells) + self.settings.eye_height
        return grid.points(cells, np.maximum(eyes[:, 2], own))

    def hidden_boxes(self, view_cell):
        column, row = view_cell
        return np.unpackbits(self.baked.hidden_boxes[row, column], bitorder="little") > 0

    def judge(self, rng, eyes=6, points=4000):
        """(wrong culls, culled, hidden): counts of rays from eyes in the chosen view cells."""
        counts = np.zeros(3, int)
        for number, view_cell in enumerate(self.view_cells):
            chosen = self.eyes_in(view_cell, rng, eyes)
            cameras = self.cameras_of(chosen, rng) if self.settings.camera_reach else chosen
            levels = np.min([self.coarsest_lods(camera) for camera in cameras], axis=0)
            drawn = self.draw(rng.integers(levels + 1) if number % 2 else levels)
            logic, warped = drawn.points(rng, points)
            for eye, camera in zip(chosen, cameras, strict=True):
                culled = ~self.pvs.is_visible(eye, logic)
                seen = drawn.scene.sees(self.stack.warp(camera), warped)
                counts += (culled & seen).sum(), culled.sum(), (~seen).sum()
        return tuple(counts)
