"""The sections of a .props file, written. docs/format-props.md gives the bytes."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Floats
from ..props.listing import Batch, draw_distances, lod_distances
from ..props.model import Marker, Prop, Props, Surface
from .container import Key, deflate
from .manifest import Record

MAGIC = b"CWPR"
CATALOGUE, MARKERS, MESH = b"LIST", b"MARK", b"FREE"
BATCHES, MATRICES, BOXES, ANCHORS, LINKS = b"BTCH", b"XFRM", b"BNDS", b"ANCH", b"LINK"

BATCH = np.dtype(
    [
        ("prop", "<u4"),
        ("count", "<u4"),
        ("mirrored", "<u4"),
        ("distance", "<f4"),
        ("lod_distance", "<f4"),
        ("logic_bounds", "<f4", (2, 3)),
        ("warped_bounds", "<f4", (2, 3)),
    ]
)
BOX_STEPS = 255


def pack_json(value: Any) -> bytes:
    return deflate([json.dumps(value, separators=(",", ":"), allow_nan=False).encode()])


def prop_record(prop: Prop, numbers: Mapping[Surface, int]) -> Record:
    return {
        "name": prop.name,
        "follow": prop.follow,
        "static": prop.static,
        "merged": prop.merged,
        "decal": bool(prop.decal),
        "shadows": prop.shadows,
        "lods": [numbers[surface] for surface in prop.lods],
        "colliders": [{"shape": c.shape, "mesh": numbers[c.surface]} for c in prop.colliders],
        "properties": dict(prop.properties),
    }


def marker_record(marker: Marker) -> Record:
    # Adding zero makes a negative zero plain, so that it cannot differ between builds.
    places = {"matrix": marker.matrix, "anchor": marker.anchor}
    return vars(marker) | {
        key: (at.astype(float).round(7) + 0.0).tolist() for key, at in places.items()
    }


@dataclass(frozen=True, eq=False)
class Placed:
    """Props, with each instance's boxes (n, 2, 3): minimum and maximum."""

    props: Props
    logic: Floats
    warped: Floats
    #: What each box is grown by, for rounding here and in an engine.
    room: float
    #: The draw distance of props that have none of their own, and the most that any may have.
    distance: float | None
    farthest: float


def pack_chunk(placed: Placed, batches: Sequence[Batch]) -> tuple[Record, dict[Key, bytes]]:
    """What the catalogue says of one chunk's `batches`, and the sections that hold them."""
    rows, table = np.concatenate([batch.rows for batch in batches]), np.zeros(len(batches), BATCH)
    table["prop"], table["mirrored"] = zip(*((b.prop, b.mirrored) for b in batches), strict=True)
    table["count"] = counts = np.array([len(batch.rows) for batch in batches])
    starts, boxes = np.cumsum(counts) - counts, {}
    for name, ends in (("logic_bounds", placed.logic), ("warped_bounds", placed.warped)):
        low, high = boxes[name] = np.ascontiguousarray(ends.take(rows, axis=0).transpose(1, 2, 0))
        low -= placed.room
        high += placed.room
        table[name][:, 0] = np.minimum.reduceat(low, starts, axis=1).T
        table[name][:, 1] = np.maximum.reduceat(high, starts, axis=1).T

    props = [placed.props.props[batch.prop] for batch in batches]
    low, high = boxes["logic_bounds"]
    sizes = np.maximum.reduceat((high - low).max(axis=0), starts)
    chosen = np.array([prop.distance or placed.distance or 0 for prop in props])
    table["distance"] = distances = np.minimum(draw_distances(sizes, chosen), placed.farthest)
    table["lod_distance"] = lod_distances(sizes, distances, np.array([len(p.lods) for p in props]))

    least, most = np.repeat(table["warped_bounds"].transpose(1, 2, 0), counts, axis=2)
    low, high = ((end - least) * (BOX_STEPS / (most - least)) for end in boxes["warped_bounds"])
    steps = np.concatenate([np.floor(low), np.ceil(high)]).clip(0, BOX_STEPS).astype(np.uint8)

    instances, number = placed.props.instances[rows], batches[0].chunk
    # Scattered transforms are all but random, so deflating them would take long and save little.
    made = {
        BATCHES: deflate([table.tobytes()]),
        MATRICES: deflate([instances.matrices.astype("<f4", copy=False).tobytes()], level=0),
        BOXES: deflate([steps.T.tobytes()], level=0),
    }
    if (instances.anchors != instances.matrices[:, :, 3]).any():
        made[ANCHORS] = deflate([instances.anchors.astype("<f4").tobytes()], level=1)
    if instances.markers.max() >= 0:
        made[LINKS] = deflate([instances.markers.astype("<i4").tobytes()], level=1)
    record: Record = {
        "section": number,
        "instances": len(rows),
        "distance": float(table["distance"].max()),
    }
    for name in boxes:
        record[name] = [
            table[name][:, 0].min(axis=0).tolist(),
            table[name][:, 1].max(axis=0).tolist(),
        ]
    return record, {(tag, number): data for tag, data in made.items()}
