"""The stage that writes a zone's props."""

import json
import math
from itertools import groupby

import numpy as np

from ..arrays import Floats
from ..errors import InputError
from ..formats import prop_sections as sections
from ..formats.container import write_container
from ..formats.manifest import Record
from ..formats.mesh import pack_mesh
from ..parallel import Progress, map_threads, part_of
from ..props.bending import bend_props, greatest_scale
from ..props.fitting import refuse_prop_folds, roam_props, trim_props
from ..props.lighting import LitProps, texel_budget, unwrap_props
from ..props.listing import list_batches
from ..props.merging import merge_props
from ..props.model import Materials, Props, Surface
from ..props.placing import logic_boxes, warped_boxes
from ..terrain.freeform.subdivision import quantise
from ..terrain.meshes import outward
from ..terrain.roaming import local_part
from .job import ZoneJob
from .tile_files import light_density

_COARSEST_STEP = 2.5e-4  # metres, in the largest instance of a mesh
_SAG_SHARE = 0.95  # of the tolerance; rounding has the rest
_FARTHEST = 1e7  # metres from the origin

Boxes = tuple[Floats, Floats]


def _measured(job: ZoneJob, props: Props) -> tuple[Props, Boxes]:
    """The props that have instances, and those instances' `logic_boxes`."""
    props = props.without_unused()
    boxes = logic_boxes(props, job.settings.threads)
    if not np.abs(boxes[0]).max(initial=0) + boxes[1].max(initial=0) < 2 * _FARTHEST:
        row = np.argmin((np.abs(boxes[0]) + boxes[1] < _FARTHEST).all(axis=0))
        raise InputError(
            f'An instance of "{props.props[props.instances.props[row]].name}" is at no finite '
            f"place within {_FARTHEST:,.0f} m. Check its position and its scale."
        )
    return props, boxes


def _fitted(job: ZoneJob, props: Props) -> tuple[Props, Boxes]:
    """The props as they will be stored."""
    zone, settings = job.zone, job.settings
    props, boxes = _measured(job, props)
    fixed, roaming = zone.stack, None
    if zone.following:
        fixed = local_part(zone.stack)
        roaming = roam_props(props, boxes, zone.stack, zone.following, job.layout.grid)
    trimmed, notes = trim_props(props, boxes, fixed)
    for text in notes:
        job.note(text)
        props, boxes = _measured(job, trimmed)
    props = bend_props(props, boxes, fixed, roaming, job.layout.tolerances[0] * _SAG_SHARE)
    refuse_prop_folds(props, boxes, fixed)
    if settings.merge_props:
        return _measured(job, merge_props(props, boxes, job.layout, settings.prop_distance))
    return props, boxes


def _pack_meshes(job: ZoneJob, props: Props, progress: Progress) -> dict[Surface, bytes]:
    scales: dict[Surface, float] = {}
    greatest = np.zeros(len(props.props), np.float32)
    np.maximum.at(greatest, props.instances.props, greatest_scale(props.instances.matrices))
    for prop, scale in zip(props.props, greatest.tolist(), strict=True):
        for surface in prop.surfaces:
            scales[surface] = max(scales.get(surface, 1e-6), scale)
    wanted = min(_COARSEST_STEP, job.layout.tolerances[0] / 100)

    def pack(surface: Surface) -> bytes:
        size = max(float(np.ptp(surface.used_positions, axis=0).max()), 1e-6)
        step = np.clip(wanted / scales[surface], size / 2**28, size / 2**12)
        return pack_mesh(quantise(surface, 2.0 ** math.floor(math.log2(step))))

    packed = map_threads(pack, list(scales), job.settings.threads, progress)
    return dict(zip(scales, packed, strict=True))


def _placed(job: ZoneJob, props: Props, boxes: Boxes) -> sections.Placed:
    zone, (middles, halves) = job.zone, boxes
    # Each instance's numbers side by side, since chunks pick them out of order.
    logic, warped = np.empty((2, len(props.instances), 2, 3), np.float32)
    logic[:, 0], logic[:, 1] = (middles - halves).T, (middles + halves).T
    warped[:, 0].T[:], warped[:, 1].T[:] = warped_boxes(
        props, boxes, zone.stack, job.settings.threads
    )
    largest = np.array([max(ends.max(initial=0), -ends.min(initial=0)) for ends in (logic, warped)])
    # Twice an engine's rounding, since the boxes are float32 themselves.
    room = 2 * float(outward(np.zeros(2), largest)[1])
    farthest = zone.following.draw_distance if zone.following else math.inf
    return sections.Placed(props, logic, warped, room, job.settings.prop_distance, farthest)


def _write_materials(job: ZoneJob, materials: Materials | None) -> Record | None:
    def add(name: str, data: bytes) -> Record:
        return job.add_checked(f"props/{name}", data)

    if not materials:
        return None
    document = add("materials.gltf", json.dumps(materials.gltf, indent=1).encode())
    return document | {"textures": [add(uri, data) for uri, data in materials.images.items()]}


def write_props(job: ZoneJob, progress: Progress) -> None:
    job.record["props"] = None
    if not job.zone.props:
        return
    props, boxes = _fitted(job, job.zone.props)
    density = light_density(job)
    budget = texel_budget(math.prod(job.layout.grid.size) * density**2)
    props, unwrappings, density = unwrap_props(props, density, budget, job.settings.threads)
    progress(0.3)
    meshes = _pack_meshes(job, props, part_of(progress, 0.3, 0.7))
    placed, batches = _placed(job, props, boxes), list_batches(props, job.layout, boxes[0])
    by_chunk = [list(some) for _, some in groupby(batches, lambda batch: batch.chunk)]
    job.lit_props = LitProps(props, by_chunk, unwrappings, density, budget)
    chunks = map_threads(
        lambda some: sections.pack_chunk(placed, some),
        by_chunk,
        job.settings.threads,
        part_of(progress, 0.8, 1),
    )

    numbers, columns = {surface: n for n, surface in enumerate(meshes)}, job.layout.chunk_counts[0]
    catalogue = {
        "props": [sections.prop_record(prop, numbers) for prop in props.props],
        "chunks": [{"index": divmod(c["section"], columns)[::-1], **c} for c, _ in chunks],
    }
    made = {
        (sections.CATALOGUE, 0): sections.pack_json(catalogue),
        (sections.MARKERS, 0): sections.pack_json(list(map(sections.marker_record, props.markers))),
        **{(sections.MESH, numbers[surface]): data for surface, data in meshes.items()},
        **{key: data for _, own in chunks for key, data in own.items()},
    }
    written = job.add_container("props/objects.props", write_container(sections.MAGIC, made))
    job.record["props"] = written | {"materials": _write_materials(job, props.materials)}
