"""Joins each chunk's static props into one surface for each material, to save draw calls."""

from collections import Counter
from dataclasses import replace

import numpy as np

from ..arrays import Floats
from ..terrain.freeform.source import MAX_TRIANGLES, join
from ..terrain.meshes import Layout
from .listing import draw_distances, list_batches
from .model import Instances, Prop, Props, Surface, placed

#: A batch with more triangles than this is drawn faster, and stored smaller, as instances.
MOST_BATCH_TRIANGLES = 100_000
_MOST_CHUNK_TRIANGLES = MAX_TRIANGLES // 10


def merge_props(
    props: Props, boxes: tuple[Floats, Floats], layout: Layout, distance: float | None
) -> Props:
    """A merged instance stays listed for its colliders, under a prop with no LODs.

    Decals, and props with LODs or markers, are not merged: the game treats each by itself.
    """
    instances, kinds, rest = props.instances, list(props.props), []
    parts: dict[tuple[int, str, float | None, bool, str], list[tuple[Surface, float]]] = {}
    origins: dict[int, Floats] = {}
    bodies: dict[int, int] = {}
    totals: Counter[int] = Counter()
    merged = np.zeros(len(instances), bool)
    for batch in list_batches(props, layout, boxes[0]):
        prop, rows = kinds[batch.prop], batch.rows[instances.markers[batch.rows] < 0]
        count = len(rows) * len(prop.lods[0].triangles) if len(prop.lods) == 1 else 0
        has_room = totals[batch.chunk] + count <= _MOST_CHUNK_TRIANGLES
        is_plain = prop.static and not (prop.properties or prop.decal)
        if not (is_plain and has_room and 0 < count <= MOST_BATCH_TRIANGLES):
            continue
        merged[rows], some = True, instances[rows]
        totals[batch.chunk] += count
        origin = origins.setdefault(batch.chunk, boxes[0][:, rows[0]].round())
        whole = placed(prop.lods[0], some.matrices - np.c_[np.zeros((3, 3)), origin])
        if prop.follow in ("rigid", "position"):
            held = np.repeat(some.anchors - origin, 3 * len(prop.lods[0].triangles), axis=0)
            whole = replace(
                whole, attributes={**whole.attributes, "anchor": held.reshape(-1, 3, 3)}
            )
        far = float(
            draw_distances(2 * boxes[1][:, rows].max(), np.array(prop.distance or distance or 0))
        )
        for number in np.unique(whole.material_indices):
            material, part = whole.materials[number], whole.only(whole.material_indices == number)
            part = replace(part, materials=(material,), material_indices=part.material_indices * 0)
            key = batch.chunk, prop.follow, prop.distance, prop.shadows, material
            parts.setdefault(key, []).append((part, far))
        if prop.colliders:
            if bodies.setdefault(batch.prop, len(kinds)) == len(kinds):
                kinds.append(replace(prop, lods=()))
            rest.append(replace(some, props=np.full_like(some.props, bodies[batch.prop])))

    for (chunk, follow, _, shadows, material), pieces in parts.items():
        rest.append(Instances.of(len(kinds), np.c_[np.eye(3), origins[chunk]][None]))
        surface, far = join([part for part, _ in pieces]), max(far for _, far in pieces)
        kinds.append(Prop(material, (surface,), (), follow, far, merged=True, shadows=shadows))
    return replace(
        props, props=tuple(kinds), instances=Instances.joined([instances[~merged], *rest])
    )
