"""Levels with solid props or a mesh terrain, and Embree's verdict on their exported PVS."""

from dataclasses import replace

import numpy as np

from curved_world_addon import api
from curved_world_addon.props.model import FOLLOW_MODES, Instances, Materials, Prop, Props
from curved_world_addon.settings import Settings
from curved_world_addon.terrain.chunking import mesh_terrain, plan_layout
from curved_world_addon.terrain.fitting import fit_zone
from curved_world_addon.terrain.freeform.chunking import mesh_freeform
from curved_world_addon.terrain.freeform.source import join
from curved_world_addon.terrain.heightfield import cells_touching, samples_touching
from curved_world_addon.visibility.solids.reliefs import relief_of

from .props import at, cube
from .rays import RayScene
from .sculpts import box, from_faces, sheet

MATERIALS = Materials(
    {
        "materials": [
            {"name": "brick"},
            {"name": "fence", "alphaMode": "MASK"},
            {"name": "mist", "alphaMode": "BLEND"},
            {
                "name": "glass",
                "extensions": {"KHR_materials_transmission": {"transmissionFactor": 1}},
            },
        ]
    }
)
WINDING = [(0.3, 0), (0.3, 0.4), (0.7, 0.4), (0.7, 0.6), (0.3, 0.6), (0.3, 1)]


def zone_of(terrain, placements=(), stack=None):
    """With each (prop, matrices). `terrain` may be an array of heights."""
    if isinstance(terrain, np.ndarray):
        terrain = api.Heightfield.from_samples(terrain)
    parts = [Instances.of(number, where) for number, (_, where) in enumerate(placements)]
    props = Props(tuple(prop for prop, _ in placements), Instances.joined(parts), (), MATERIALS)
    return api.ZoneSource("Zone", stack or api.WarpStack(), terrain, props=props)


def voxel_surface(is_solid, size):
    """The faces between solid and empty cubes (x, y, z), but none at the sides or the bottom."""
    padded, quads = np.pad(is_solid, [(0, 0), (0, 0), (0, 1)]).astype(int), []
    for axis in range(3):
        steps, (u, v) = np.diff(padded, axis=axis), np.eye(3, dtype=int)[[axis - 2, axis - 1]]
        for sign, order in ((-1, [0 * u, u, u + v, v]), (1, [0 * u, v, u + v, u])):
            starts = np.argwhere(steps == sign) + np.eye(3, dtype=int)[axis]
            quads.append(starts[:, None] + order)
    positions, corners = np.unique(
        np.concatenate(quads).reshape(-1, 3), axis=0, return_inverse=True
    )
    triangles = corners.reshape(-1, 4)[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
    return from_faces(positions * np.array(size, float), triangles, smooth=False)


def ridge_with_cave(side, path=None, width=3):
    """A plain at 4 m and a ridge to 36 m across its middle, with a tunnel 8 m high along `path`,
    which is (x, y) as shares of the side."""
    x, y, z = np.indices((side // 2, side // 2, 10)) + 0.5
    heights = 1 + 8 * np.clip(1.6 - np.abs(y / (side / 2) - 0.5) * 5, 0, 1)
    is_solid = z < heights
    if path is not None:
        points = np.array(path) * side / 2
        for a, b in zip(points, points[1:], strict=False):
            low, high = np.minimum(a, b) - width / 2, np.maximum(a, b) + width / 2
            inside = (x > low[0]) & (x < high[0]) & (y > low[1]) & (y < high[1])
            is_solid &= ~(inside & (z > 1) & (z < 3))
    return voxel_surface(is_solid, (2, 2, 4))


def blockout(side, *boxes):
    floor = sheet(4, 4, lambda u, v: (u * side, v * side, 0 * u), smooth=False)
    return join([replace(floor, attributes={}), *(box(*ends) for ends in boxes)])


def random_caves(rng, side):
    """Stepped hills with tunnels and shafts, a few missing faces, and loose blocks."""
    count = side // 3
    x, y, z = np.indices((count, count, 10))
    waves = sum(np.sin(x * a + y * b + c) for a, b, c in rng.normal(0, [0.2, 0.2, 9], (4, 3)))
    is_solid = z < np.clip(4 + 2 * waves, 1, 10)
    for _ in range(12):
        size = np.roll([rng.integers(5, count), *rng.integers(1, 3, 2)], rng.integers(3))
        a, b, c = rng.integers([0, 0, 1], [count, count, 5])
        is_solid[a : a + size[0], b : b + size[1], c : c + size[2]] = False
    ground = voxel_surface(is_solid, (3, 3, 3))
    shaken = ground.positions + rng.choice([0, 0.6]) * rng.uniform(
        -1, 1, ground.positions.shape
    ) * ((ground.positions > 0) & (ground.positions < 3 * count))
    ground = from_faces(shaken, ground.triangles[rng.random(len(ground.triangles)) > 3e-4])
    corners = rng.uniform([0, 0, -4], [side - 24, side - 24, 20], (5, 3))
    return join([ground, *(box(low, low + rng.uniform(2, 24, 3)) for low in corners)])


def random_props(rng, side, count):
    """Turned, sheared and mirrored blocks, in every follow mode, near a height of 0."""
    placements = []
    for _ in range(count):
        size = rng.uniform([5, 5, 8], [30, 14, 30])
        material = rng.choice(["", "brick", "fence", "glass"], p=[0.45, 0.45, 0.05, 0.05])
        lods = [cube(size * share, materials=(str(material),)) for share in (1, 0.85)]
        follow = str(rng.choice(FOLLOW_MODES, p=[0.4, 0.3, 0.2, 0.1]))
        far = 40 if rng.random() < 0.1 else None
        cosine, sine = np.cos(angle := rng.uniform(0, 7)), np.sin(angle)
        linear = np.array([[cosine, -sine, 0], [sine, cosine, 0], [0, 0, 1]])
        linear = (linear + rng.normal(0, 0.05, (3, 3))) * [rng.choice([-1, 1]), 1, 1]
        place = at(rng.uniform([0, 0, -7], [side, side, 1]), linear=linear)
        placements.append(
            (Prop("Block", tuple(lods[: rng.integers(1, 3)]), (), follow, far), place)
        )
    return placements


def relief_for(source, **settings):
    zone, settings = fit_zone(source)[0], Settings(**{"chunk_size": 32} | settings)
    layout = plan_layout(zone.terrain.grid, settings)
    mesh = mesh_terrain if isinstance(zone.terrain, api.Heightfield) else mesh_freeform
    return relief_of(zone, layout, settings, mesh(zone.terrain, zone.stack, layout))


class Judged:
    """A zone, built and read back. See-through faces and props out of range block no ray."""

    def __init__(self, folder, source, **settings):
        settings = {"chunk_size": 32, "lod_count": 3, "lod_distance": 30, "view_cell": 8} | settings
        self._source, self._settings = source, settings | {"far_triangles": 0}
        api.build(api.Level((source,)), folder, only=["pvs"], **self._settings)
        self.zone = api.open_world(folder).zones[0]
        self.stack, self.pvs, self.layout = self.zone.stack, self.zone.pvs, self.zone.layout
        self._batches = self.zone.props.read_batches() if self.zone.props else []
        self._bounds = np.array([chunk.warped_bounds for chunk in self.zone.chunks])

    def _props(self, viewpoint, rng):
        """(m, 3, 3): the faces that look at the warped eye, which are all that an engine draws."""
        for batch in self._batches:
            if not batch.prop.lods:
                continue
            mesh = batch.prop.lods[rng.integers(len(batch.prop.lods))]
            is_opaque = np.isin(mesh.materials, ["", "brick"])[mesh.material_indices]
            points = batch.drawn_positions(self.stack, mesh)
            gaps = np.clip(viewpoint, points.min(axis=1), points.max(axis=1)) - viewpoint
            points = points[np.linalg.norm(gaps, axis=1) <= batch.distance]
            faces = points[:, batch.triangles(mesh)[is_opaque]].reshape(-1, 3, 3)
            yield faces[_looks_at(faces, viewpoint)]

    def draw(self, viewpoint, rng):
        """The coarsest LODs that a warped eye allows, or any mixture up to those."""
        gaps = np.linalg.norm(
            np.clip(viewpoint, self._bounds[:, 0], self._bounds[:, 1]) - viewpoint, axis=1
        )
        levels = np.searchsorted(self.layout.distances, gaps, side="right") - 1
        levels = rng.integers(levels + 1) if rng.random() < 0.5 else levels
        lods = [chunk.lods[n] for chunk, n in zip(self.zone.chunks, levels, strict=True)]
        logic, skirts = (
            np.concatenate([lod.positions[getattr(lod, name)] for lod in lods])
            for name in ("triangles", "skirt_triangles")
        )
        warped = self.stack.warp(logic)
        faces = np.concatenate([warped, self.stack.warp(skirts), *self._props(viewpoint, rng)])
        scene = RayScene(faces.reshape(-1, 3), np.arange(faces.size // 3).reshape(-1, 3))
        owners = np.repeat(
            [lod.chunk_index for lod in lods], [len(lod.triangles) for lod in lods], 0
        )
        return logic, warped, owners, scene

    def eyes(self, rng, count, chosen=None):
        """Logic eyes in the air over random floors, of those at `chosen` points (n, 3)."""
        lods = [chunk.lods[0] for chunk in self.zone.chunks]
        faces = np.concatenate([lod.positions[lod.triangles] for lod in lods])
        areas = np.cross(faces[:, 1] - faces[:, 0], faces[:, 2] - faces[:, 0])[:, 2]
        picks = rng.choice(len(faces), 400 * count, p=areas.clip(0) / areas.clip(0).sum())
        feet = (faces[picks] * rng.dirichlet([1, 1, 1], len(picks))[..., None]).sum(axis=1)
        feet = feet[chosen(feet)] if chosen else feet
        rises = np.minimum(rng.uniform(0.3, 6, len(feet[: 2 * count])), 4)
        eyes = feet[: 2 * count] + rises[:, None] * [0, 0, 1]
        return eyes[[_is_in_air(faces, eye) for eye in eyes]][:count]

    def judge(self, rng, eyes, points=6000):
        """Counts of points: "wrong", "culled" and "hidden"; and the last two for whole chunks."""
        counts = dict.fromkeys(["wrong", "culled", "hidden", "culled chunks", "hidden chunks"], 0)
        for eye in np.array(eyes, float):
            viewpoint = self.stack.warp(eye)
            logic, warped, owners, scene = self.draw(viewpoint, rng)
            areas = np.linalg.norm(_normals(logic), axis=1)
            picks = rng.choice(len(areas), points, p=areas / areas.sum())
            weights = rng.dirichlet([0.5] * 3, points)[..., None]
            targets, places = ((faces[picks] * weights).sum(axis=1) for faces in (warped, logic))
            seen = scene.sees(viewpoint, targets) & _looks_at(warped[picks], viewpoint)
            culled, cell = ~self.pvs.is_visible(eye, places), self.pvs.view_cell_at(eye)
            chunks = np.zeros((2, *self.layout.chunk_counts[::-1]), bool)
            chunks[0, owners[:, 1], owners[:, 0]] = True
            if cell is not None:
                chunks[1] = self.pvs.hidden_chunks(cell) & chunks[0]
            column, row = owners[picks].T
            chunks[0, row[seen], column[seen]] = False
            wrong = seen & (culled | chunks[1, row, column])
            found = wrong, culled, ~seen, chunks[1], chunks[0]
            counts = {
                name: counts[name] + int(n.sum()) for name, n in zip(counts, found, strict=True)
            }
        return counts

    def breaches(self, rng, eyes, rays=1500):
        """Of lines that go under the relief's sheet by more than the coarsest tolerance, and pass
        no hole first: how many Embree finds clear up to there, and how many there are."""
        relief = relief_for(self._source, **self._settings)
        sheet, counts, slack = relief.solid, np.zeros(2, int), 1.5 * max(self.layout.tolerances)
        size, shares = np.array(sheet.grid.cells), np.linspace(0, 1, 160)[:, None]
        nudges = slack * np.array([[1, 1], [1, -1], [-1, 1], [-1, -1], [0, 0]])
        for eye in (eye for eye in eyes if self.pvs.view_cell_at(eye) is not None):
            start = self.stack.warp(eye)
            line = start + shares * (rng.normal(size=(rays, 1, 3)) * [25, 25, 8])
            logic = self.stack.unwarp(line, eye)
            cells = sheet.grid.to_cells(logic[..., :2])
            column, row = sheet.cell_of(cells)
            is_lost = ((cells < 0) | (cells > size)).any(axis=-1)
            is_lost |= cells_touching(samples_touching(sheet.holes))[row, column]
            under = logic[..., 2] < sheet.surface(cells.clip(0, size))
            under &= ~np.logical_or.accumulate(is_lost, axis=1)
            near = (cells[under][:, None] + nudges).clip(0, size)
            under[under] = logic[under][:, 2] < sheet.surface(near).min(axis=1) - slack
            ends = line[np.arange(rays), under.argmax(axis=1)][under.any(axis=1)]
            counts += self.draw(start, rng)[-1].sees(start, ends, 0).sum(), len(ends)
        return tuple(counts.tolist())


def _normals(faces):
    return np.cross(faces[:, 1] - faces[:, 0], faces[:, 2] - faces[:, 0])


def _looks_at(faces, viewpoint):
    return np.einsum("ij,ij->i", _normals(faces), viewpoint - faces[:, 0]) > 0


def _is_in_air(faces, eye):
    """Whether no more faces over it look up than down, and none is within 0.25 m."""
    x, y, z = (faces - eye).T
    turns = x * y[[1, 2, 0]] - y * x[[1, 2, 0]]
    signs = (turns > 0).all(axis=0).astype(int) - (turns < 0).all(axis=0)
    over = signs != 0
    heights = (turns[[1, 2, 0]] * z)[:, over].sum(axis=0) / turns[:, over].sum(axis=0)
    return signs[over][heights > 0].sum() <= 0 and np.abs(heights).min(initial=1) > 0.25
