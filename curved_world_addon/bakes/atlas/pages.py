"""A chunk's prop atlas: a rectangle on some page for each instance, and the pages as receivers."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...arrays import Bools, Floats, Ints, unit
from ...props.lighting import PLAIN, UNLIT, LitProps
from ...props.listing import Batch
from ...props.model import Instances, Prop, Surface, placed, sorted_runs, transformed
from ...props.placing import drawn
from ...terrain.freeform.indexing import digest
from ...terrain.freeform.meshes import LIGHTMAP
from ...terrain.freeform.vectors import length
from ...warp.stack import WarpStack
from ..light import Receiver
from .charts import area_vectors
from .packing import pack_pages
from .seams import Rim, stitch
from .texels import around, padded, seeded
from .unwrapping import MOST_PAGE_SIDE, Unwrapping, spread_faces

#: The page of an instance that has no texels.
NO_PAGE = 0xFFFF
_PLAIN_TEXELS = np.array([(0, 0), (1, 0), (0, 1), (1, 1)])


@dataclass(frozen=True, eq=False)
class Group:
    """The instances on one page that have one prop and one size."""

    prop: Prop
    instances: Instances
    #: (k, 2) their rectangles' corners.
    places: Ints
    #: None for plain ones.
    unwrapping: Unwrapping | None
    multiple: int

    def labels(self) -> Ints:
        if not self.unwrapping:
            return np.zeros((2, 2), np.int32)
        return self.unwrapping.labels.repeat(self.multiple, 0).repeat(self.multiple, 1)

    def texels(self) -> tuple[Ints, Ints]:
        """An index that takes (k, rows, columns) from a page."""
        rows, columns = np.indices(self.labels().shape)
        return self.places[:, 1, None, None] + rows, self.places[:, 0, None, None] + columns

    def surface(self) -> Surface:
        """What is baked, with `LIGHTMAP` in texels. A plain prop has four faces stand for it."""
        surface = self.prop.lods[0]
        if self.unwrapping:
            size = np.multiply(self.unwrapping.size, self.multiple)
            corners = seeded(self.unwrapping.uv * size, self.labels())
            return replace(surface, attributes={LIGHTMAP: corners})
        vectors = area_vectors(surface.positions[surface.triangles])
        faces = spread_faces(1.01 * length(vectors) + vectors[2], 4)  # undersides are seldom seen
        arrays = surface.triangles[faces], surface.normals[faces], np.zeros(4, int)
        return Surface(surface.positions, *arrays, attributes={LIGHTMAP: around(_PLAIN_TEXELS)})

    def drawn(self, stack: WarpStack, logic: Floats, normals: Floats) -> tuple[Floats, Floats]:
        """Where the corners (n, 3) of all its instances are drawn, and their normals there."""
        if self.prop.follow == "deform":
            return stack.warp(logic), stack.normals(logic, normals)
        anchors = self.instances.anchors.repeat(len(logic) // len(self.instances), axis=0)
        if (own := self.prop.lods[0].attributes.get("anchor")) is not None:
            anchors = transformed(self.instances.matrices, own.reshape(-1, 3))[0]
        ends = np.stack([logic, logic + normals], axis=1)
        feet, tips = drawn(stack, self.prop.follow, ends, anchors.astype(float)).swapaxes(0, 1)
        return feet, unit(tips - feet)


@dataclass(frozen=True, eq=False)
class Page:
    size: tuple[int, int]
    groups: Sequence[Group]

    def receivers(self, stack: WarpStack) -> Iterator[Receiver]:
        """One for each group, over the whole page. `stack` is the warp of the bake."""
        for group in self.groups:
            whole = placed(group.surface(), group.instances.matrices)
            logic = whole.positions[whole.triangles.ravel()]
            normals, triangles = whole.normals.reshape(-1, 3), np.arange(len(logic)).reshape(-1, 3)
            texels = whole.attributes[LIGHTMAP].reshape(len(group.places), -1, 2)
            uv = (texels + group.places[:, None]).reshape(-1, 2) / self.size
            where = group.drawn(stack, logic, normals) if stack.kernels else None
            yield Receiver(logic, normals, triangles, uv, self.size, where)

    def finished(self, image: Floats, known: Bools) -> Floats:
        """The baked `image` (rows, columns, channels), padded and stitched."""
        labels, count, rims = np.full(known.shape, -1, np.int32), 0, []
        for group in self.groups:
            own = group.labels()
            numbers = count + np.arange(len(group.places)) * (own.max() + 1)
            labels[group.texels()] = np.where(own < 0, -1, own + numbers[:, None, None])
            count += len(numbers) * (own.max() + 1)
            if group.unwrapping:
                rim = group.unwrapping.rim
                ends = rim.ends * group.multiple + group.places[:, None, None]
                keys = [
                    digest(np.tile(keys, len(numbers)), numbers.repeat(len(keys)))
                    for keys in (rim.lattices, rim.shadings)
                ]
                rims.append((ends.reshape(-1, 2, 2), *keys))
        image = padded(image, known, labels)
        for group in (group for group in self.groups if not group.unwrapping):
            samples = image[group.texels()]
            seen = (samples[..., :3].sum(axis=3, keepdims=True) > 0) + 1e-6  # or it is buried
            image[group.texels()] = np.average(
                samples, (1, 2), np.broadcast_to(seen, samples.shape), keepdims=True
            )
        if not rims:
            return image
        ends, lattices, shadings = map(np.concatenate, zip(*rims, strict=True))
        return stitch([Rim(ends, lattices, shadings, self.size)], [image], [known])[0]


def lay_out_pages(
    lit: LitProps, batches: Sequence[Batch], multiples: Ints
) -> tuple[Ints, list[Page]]:
    """Of one chunk, given what `share_texels` gave the zone.

    Returns (n, 5): each instance's page, column, row, columns and rows; and the pages. A plain
    instance has a point, amid its four texels.
    """
    rows = np.concatenate([batch.rows for batch in batches])
    table = np.zeros((len(rows), 5), int)
    table[:, 0], which = NO_PAGE, np.flatnonzero(multiples[rows] != UNLIT)
    rows = rows[which]
    kinds, scales, sizes = lit.props.instances.props[rows], multiples[rows], table[which, 3:]
    for number, some in sorted_runs(kinds):
        if number in lit.unwrappings:
            sizes[some] = scales[some, None] * lit.unwrappings[number].size
    is_plain = (scales == PLAIN)[:, None]
    numbers, places, page_sizes = pack_pages(np.where(is_plain, 2, sizes), MOST_PAGE_SIDE)
    table[which] = np.c_[numbers, places + is_plain, sizes]
    groups: list[list[Group]] = [[] for _ in page_sizes]
    for _, some in sorted_runs((numbers * len(lit.props.props) + kinds) * MOST_PAGE_SIDE + scales):
        page, kind, scale = (int(values[some[0]]) for values in (numbers, kinds, scales))
        prop, instances = lit.props.props[kind], lit.props.instances[rows[some]]
        unwrapping = lit.unwrappings[kind] if scale else None
        groups[page].append(Group(prop, instances, places[some], unwrapping, scale))
    return table, [Page(*page) for page in zip(page_sizes, groups, strict=True)]
