"""What is certainly inside a zone's large solid props, as they are drawn."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ...arrays import Floats, Ints
from ...props.bending import greatest_scale
from ...props.fitting import trim_props
from ...props.listing import draw_distances, mirrored
from ...props.model import Instances, Props, Surface, transformed
from ...props.placing import drawn, logic_boxes
from ...terrain.freeform.subdivision import edge_sag, lengths, subdivide
from .bodies import WELD, find_bodies, opaque_faces
from .columns import Ranges, Touches, in_grid_space, map_bands
from .footing import CONTACT, Site

#: Faces of all the instances that occlude. Past it, those that hide least for their faces do not.
MOST_FACES = 2_000_000
_MOST_MARGIN = 1.0  # metres: a prop whose place in logic space is vaguer does not occlude
_MOST_DETAILS = 2  # of the warp's `detail_length`, from a standing prop's middle to its corners
_LEAST_HEIGHT = 1.0  # metres
_LEAST_CELLS = 2  # each way, since a sample rises only if all four cells round it are solid


@dataclass(frozen=True, eq=False)
class Occluders:
    """Ranges are listed under the number of their cell."""

    #: What is inside every LOD of an instance, and the number of that instance.
    blocks: Ranges
    owners: Ints
    #: (2, k): each pair of an instance and a cell that it reaches into.
    footprints: Ints


class _Faces(NamedTuple):
    #: (m, 3, 3) in grid space, and (m,) logic metres by which each may be drawn elsewhere.
    corners: Floats
    margins: Floats
    #: (m,) numbers.
    owners: Ints
    bodies: Ints


def _candidates(site: Site, props: Props) -> Props:
    """The instances that are large, stay put, and are drawn for every eye."""
    settings, stack = site.settings, site.zone.stack
    may = np.array([p.occludes and p.static and bool(p.lods) and not p.merged for p in props.props])
    middles, halves = logic_boxes(props, settings.threads)
    sizes = 2 * halves
    chosen = np.array([p.distance or settings.prop_distance or 0 for p in props.props])
    distances = draw_distances(sizes.max(axis=0), chosen[props.instances.props])
    is_large = sizes[:2].min(axis=0) >= _LEAST_CELLS * min(site.layout.grid.spacing)
    is_large &= may[props.instances.props] & (sizes[2] >= _LEAST_HEIGHT)
    rows = np.flatnonzero(is_large & (distances >= site.farthest_eye(site.eye_bounds.mean(axis=0))))
    some = props.instances[rows]
    worth, faces = np.zeros((2, len(rows)))
    for number, own in some.by_prop():
        prop, instances = props.props[number], some[own]
        point = transformed(instances.matrices, prop.lods[0].used_positions[:1])
        farthest = site.farthest_eye(drawn(stack, prop.follow, point, instances.anchors)[:, 0])
        faces[own] = sum(len(lod.triangles) for lod in prop.lods)
        counts = distances[rows[own]] >= farthest
        if prop.follow != "deform":  # a backdrop that dwarfs the warp has no shape in logic space
            reach = lengths(halves[:, rows[own]].T)
            counts &= reach <= _MOST_DETAILS * stack.detail_near(middles[:, rows[own]].T, reach)
        worth[own] = counts * sizes[:, rows[own]].prod(axis=0)
    order = np.argsort(-worth / faces, kind="stable")[: np.count_nonzero(worth)]
    kept = replace(props, instances=some[order[np.cumsum(faces[order]) <= MOST_FACES]])
    return trim_props(kept, logic_boxes(kept, settings.threads), stack)[0]


def _shell(surface: Surface, props: Props, weld: float) -> Surface | None:
    """Its closed, opaque bodies that face outward, with a material index for each."""
    opaque = opaque_faces(surface, props.materials)
    if not opaque.any():
        return None
    bodies = find_bodies(surface.positions, surface.triangles[opaque], weld)
    kept = bodies.kinds[bodies.numbers] > 0
    if not kept.any():
        return None
    used, triangles = np.unique(bodies.triangles[kept], return_inverse=True)
    return Surface(
        surface.positions[used],
        triangles.reshape(-1, 3),
        surface.normals[opaque][kept],
        bodies.numbers[kept],
        ("",) * len(bodies.kinds),
    )


def _as_drawn(site: Site, follow: str, shell: Surface, instances: Instances) -> _Faces:
    """The logic faces that warp onto those of each instance, to within their margins."""
    stack, tolerance = site.zone.stack, site.layout.tolerances[0]
    stands = follow != "deform" and bool(stack.kernels)
    if stands:  # what is straight in warped space is curved in logic space
        shell = subdivide(shell, stack, tolerance, instances.matrices)
    logic = transformed(instances.matrices, shell.positions)
    warped, slips = drawn(stack, follow, logic, instances.anchors), np.zeros(len(logic))
    if stands:
        logic = stack.unwarp(warped, logic)
        slips = lengths(stack.warp(logic) - warped).max(axis=1)

    count, faces = len(logic), len(shell.triangles)
    flips = mirrored(instances.matrices)[:, None, None]
    triangles = np.where(flips, shell.triangles[:, ::-1], shell.triangles)
    triangles = (triangles + np.arange(count)[:, None, None] * logic.shape[1]).reshape(-1, 3)
    corners, owners = logic.reshape(-1, 3)[triangles], np.arange(count).repeat(faces)
    sags = edge_sag(stack, corners, warped.reshape(-1, 3)[triangles]).max(axis=1)
    sags = sags + slips[owners] if stands else np.minimum(sags, tolerance)
    outline = logic[:, np.unique([shell.positions.argmin(axis=0), shell.positions.argmax(axis=0)])]
    margins = sags * site.shrinkage(outline.reshape(-1, 3)).reshape(count, -1).max(axis=1)[owners]
    bodies = owners * len(shell.materials) + np.tile(shell.material_indices, count)
    is_sure = (margins.reshape(count, -1).max(axis=1) <= max(_MOST_MARGIN, 4 * tolerance))[owners]
    corners = in_grid_space(site.layout.grid, corners[is_sure])
    return _Faces(corners, margins[is_sure], owners[is_sure], bodies[is_sure])


def _round_seams(site: Site, faces: _Faces) -> _Faces:
    """With a copy, at the far end of a closed level, of what hangs over its seam."""
    for axis in np.flatnonzero(site.zone.terrain.wraps):
        period, parts = site.layout.grid.cells[axis], [faces]
        along = faces.corners[..., axis]
        for over, shift in ((along.min(axis=1) < 0, period), (along.max(axis=1) > period, -period)):
            copy = _Faces(*(column[over] for column in faces))
            parts.append(copy._replace(corners=copy.corners + shift * np.eye(3)[axis]))
        faces = _Faces(*map(np.concatenate, zip(*parts, strict=True)))
    return faces


def _all_faces(site: Site, props: Props) -> tuple[_Faces, Ints, Ints]:
    """Whose owners are LODs of instances; each LOD's instance; and how many LODs that has."""
    parts, instances, counts, owners, bodies = [], [], [], 0, 0
    for number, rows in props.instances.by_prop():
        prop, some = props.props[number], props.instances[rows]
        weld = WELD / float(greatest_scale(some.matrices).max())
        shells = [shell for lod in prop.lods if (shell := _shell(lod, props, weld))]
        for shell in shells if len(shells) == len(prop.lods) else ():
            faces = _as_drawn(site, prop.follow, shell, some)
            parts.append(faces._replace(owners=faces.owners + owners, bodies=faces.bodies + bodies))
            instances.append(rows)
            counts.append(np.full(len(rows), len(shells)))
            owners, bodies = owners + len(rows), bodies + len(rows) * len(shell.materials)
    none = np.zeros(0, np.int64)
    parts.append(_Faces(np.zeros((0, 3, 3)), np.zeros(0), none, none))
    faces = _round_seams(site, _Faces(*map(np.concatenate, zip(*parts, strict=True))))
    return faces, np.concatenate([none, *instances]), np.concatenate([none, *counts])


def find_occluders(site: Site) -> Occluders | None:
    """None if nothing occludes."""
    props = site.zone.props
    if not (props and len(props.instances) and site.settings.prop_occluders):
        return None
    props = _candidates(site, props)
    faces, instances, counts = _all_faces(site, props)
    lods_of_bodies = np.zeros(faces.bodies.max(initial=0) + 1, np.int64)
    lods_of_bodies[faces.bodies] = faces.owners
    size = math.prod(site.layout.grid.cells)

    def measure(touches: Touches) -> tuple[Ranges, Ints]:
        """Both under the key instance × `size` + cell."""
        inside, bodies = touches.solid(faces.bodies)
        keys = lods_of_bodies[bodies] * size + inside.keys + touches.band.start
        inside = replace(inside, keys=keys).merged(CONTACT)
        lods, cells = np.divmod(inside.keys, size)
        inside = replace(inside, keys=instances[lods] * size + cells).shared(counts[lods])
        reached = instances[faces.owners[touches.faces]] * size + touches.cells + touches.band.start
        return inside, np.unique(reached)

    grid, threads = site.layout.grid, site.settings.threads
    found = map_bands(measure, faces.corners, faces.margins, grid, threads)
    blocks = Ranges.joined([inside for inside, _ in found])
    if not len(blocks.keys):
        return None
    owners, cells = np.divmod(blocks.keys, size)
    footprints = np.divmod(np.concatenate([reached for _, reached in found]), size)
    return Occluders(replace(blocks, keys=cells), owners, np.array(footprints))
