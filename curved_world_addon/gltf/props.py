"""A chunk's props as nodes. Instances share a mesh unless the warp bends them out of its shape."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from ..arrays import Bools, Floats, Ints, unit
from ..formats.atlas import LitBatch
from ..formats.manifest import Record
from ..formats.props import PropChunk
from ..props.model import transformed
from ..props.placing import blocks
from ..terrain.freeform.meshes import Mesh
from .document import Document, extras
from .ground import chunk_name
from .materials import Materials
from .meshes import add_mesh, parts_of, primitives
from .source import Source
from .transforms import Poses, drawn_matrices, flipped_rectangles, to_gltf, turns

#: With fewer in a batch, each Deform instance is bent exactly, so that modular pieces meet.
_CROWD = 32
_BLOCK = 1 << 16  # vertices at a time
_BYTES_A_BENT_VERTEX = 24
_MIRROR = np.array([-1.0, 1, 1])


class _Batch:
    """The instances of one prop, whose numbers in their chunk start at `first`."""

    def __init__(
        self,
        document: Document,
        materials: Materials,
        source: Source,
        chunk: PropChunk,
        lit: LitBatch,
        first: int,
    ) -> None:
        self._document, self._materials, self._source = document, materials, source
        self._lit, self._batch, self._prop = lit, lit.batch, lit.batch.prop
        self._stem, self._first = f"{self._prop.name}_{chunk_name(chunk.index)}", first
        self._count = len(lit.batch.matrices)
        self._pages = list({id(page): page for page in lit.pages if page}.values())

    def _is_bent(self, mesh: Mesh, matrices: Floats) -> Bools:
        """Which instances their drawn `matrices` do not put where they belong."""
        stack, follow = self._source.stack, self._prop.follow
        varies = follow == "deform" or follow != "none" and "anchor" in mesh.attributes
        bent = np.full(self._count, varies and bool(stack.kernels))
        if bent[0] and self._count >= _CROWD:
            for rows in blocks(self._count, _BLOCK // len(mesh.vertices) + 1):
                exact = self._batch.drawn_positions(stack, mesh, rows)
                misses = np.linalg.norm(exact - transformed(matrices[rows], mesh.positions), axis=2)
                bent[rows] = misses.max(axis=1) > self._source.options.crowd_error
        return bent

    def _drawn_normals(self, mesh: Mesh, rows: Ints) -> Floats:
        """(k, n, 3). Cofactors stand in for the inverse transpose, which a flat scale lacks."""
        batch, stack = self._batch, self._source.stack
        x, y, z = np.moveaxis(batch.matrices[rows, :, :3].astype(np.float64), 2, 0)
        cofactors = np.stack([np.cross(y, z), np.cross(z, x), np.cross(x, y)], axis=1)
        normals = unit(mesh.normals @ (-cofactors if batch.mirrored else cofactors))
        normals[~normals.any(axis=2)] = 0, 0, 1
        if self._prop.follow == "deform":
            return stack.normals(batch.logic_positions(mesh, rows), normals)
        if self._prop.follow != "rigid":
            return normals
        anchors = batch.anchors[rows, None].astype(np.float64)
        if "anchor" in mesh.attributes:
            anchors = transformed(batch.matrices[rows], mesh.attributes["anchor"])
        rotations = turns(stack, anchors.reshape(-1, 3)).reshape(*anchors.shape, 3)
        return (rotations @ normals[..., None])[..., 0]

    def _primitives(self, mesh: Mesh, collides: bool) -> list[Record]:
        def make() -> list[Record]:
            materials, order = self._materials, -1 if self._batch.mirrored else 1
            parts = (
                [(materials.unseen(), mesh.triangles)]
                if collides
                else parts_of(mesh, materials.named)
            )
            wound = [(look, triangles[:, ::order]) for look, triangles in parts]
            attributes = {} if collides else mesh.attributes
            return primitives(self._document, len(mesh.vertices), attributes, wound)

        return self._document.once(("primitives", mesh, collides, self._batch.mirrored), make)

    def _shared_mesh(self, mesh: Mesh, name: str, collides: bool) -> int:
        """Mirrored instances share a mirrored copy, since physics and instancing cannot mirror."""
        mirrored = self._batch.mirrored

        def make() -> int:
            signs = _MIRROR if mirrored else 1
            shape = mesh.positions * signs, mesh.normals * signs
            return add_mesh(self._document, name, self._primitives(mesh, collides), *shape)

        return self._document.once(("mesh", mesh, collides, mirrored), make)

    def _bent_nodes(self, mesh: Mesh, contents: dict[int, Record], collides: bool) -> Iterator[int]:
        document, every = self._document, np.array(list(contents), int)
        document.require_room(len(every) * len(mesh.vertices) * _BYTES_A_BENT_VERTEX)
        for block in blocks(len(every), _BLOCK // len(mesh.vertices) + 1):
            rows, records = every[block], self._primitives(mesh, collides)
            positions = self._batch.drawn_positions(self._source.stack, mesh, rows)
            middles = np.rint(positions.mean(axis=1))
            shapes = positions - middles[:, None], self._drawn_normals(mesh, rows)
            for row, place, own, normals in zip(rows, to_gltf(middles), *shapes, strict=True):
                copy = add_mesh(document, contents[row]["name"], records, own, normals)
                node = contents[row] | {"mesh": copy, "translation": place.tolist()}
                yield document.add("nodes", node)

    @cached_property
    def _light(self) -> tuple[Ints, Floats]:
        """Each instance's page, or -1, and its rectangle there."""
        numbers = {id(page): number for number, page in enumerate(self._pages)}
        pages = np.array([numbers.get(id(page), -1) for page in self._lit.pages])
        return pages, flipped_rectangles(self._lit.scales, self._lit.offsets).round(7)

    def _extras(self, row: int) -> Record:
        (pages, rectangles), props = self._light, self._source.zone.props
        facts: Record = {}
        if pages[row] >= 0:
            facts = {"page": int(pages[row]), "rectangle": rectangles[row].tolist()}
        if not props or self._batch.markers[row] < 0:
            return extras(facts)
        marker = props.markers[self._batch.markers[row]]
        return extras(facts | {"marker": marker.id}, marker.properties)

    def _packed_node(self, name: str, mesh: int, poses: Poses, rows: Bools) -> int:
        document, middle = self._document, np.rint(poses.translations[rows].mean(axis=0))
        columns = {
            "TRANSLATION": poses.translations - middle,
            "ROTATION": poses.rotations,
            "SCALE": poses.scales,
        }
        if self._pages:
            columns |= {"_PAGE": self._light[0][:, None] * 1.0, "_RECTANGLE": self._light[1]}
        stored = {key: document.accessor(values[rows], None) for key, values in columns.items()}
        packed = document.extension("EXT_mesh_gpu_instancing", {"attributes": stored})
        node = {"name": name, "mesh": mesh, "translation": middle.tolist()}
        return document.add("nodes", node | packed)

    def _instances(
        self, mesh: Mesh, suffix: str, prefix: str = "", collides: bool = False
    ) -> list[int]:
        """The nodes that put one of the prop's meshes at every instance."""
        document, batch, source = self._document, self._batch, self._source
        middle = (mesh.positions.min(axis=0) + mesh.positions.max(axis=0)) / 2
        follow = self._prop.follow
        matrices = drawn_matrices(source.stack, follow, batch.matrices, batch.anchors, middle)
        bent = self._is_bent(mesh, matrices)
        poses = Poses.of(matrices * np.append(_MIRROR, 1) if batch.mirrored else matrices)
        packed = ~bent & ~poses.sheared & (batch.markers < 0)
        packed &= source.options.instancing and not collides and packed.sum() > 1
        if collides:  # physics cannot shear
            bent |= poses.sheared
        document.require_room(nodes=int((~packed).sum() + (poses.sheared & ~bent).sum()))

        def contents(chosen: Bools, **more: int) -> dict[int, Record]:
            return {
                row: {"name": f"{prefix}{self._stem}_{self._first + row}{suffix}", **more}
                | ({} if collides else self._extras(row))
                for row in np.flatnonzero(chosen).tolist()
            }

        nodes = list(self._bent_nodes(mesh, contents(bent), collides))
        if not bent.all():
            shared = self._shared_mesh(mesh, prefix + self._prop.name + suffix, collides)
            nodes += poses.add_nodes(document, contents(~bent & ~packed, mesh=shared))
            if packed.any():
                name = f"{self._stem}_{self._first}_packed{suffix}"
                nodes.append(self._packed_node(name, shared, poses, packed))
        return nodes

    def groups(self) -> Iterator[int]:
        """A node that holds its instances, and one that holds their colliders."""
        prop, batch, source = self._prop, self._batch, self._source
        pages = [source.all_beside(page.textures, page.checksums) for page in self._pages]
        facts = {
            key: getattr(prop, key) for key in ("name", "follow", "static", "decal", "shadows")
        }
        facts |= {"draw_distance": batch.distance, "pages": pages or None}
        name, lods = f"{self._stem}_{self._first}", []
        suffixes = [f"_LOD{level}" for level in range(len(prop.lods))]
        for level in source.options.levels(len(prop.lods)):
            children = self._instances(prop.lods[level], suffixes[level])
            own = {"lod": level, "distance": level and batch.lod_distance * 2 ** (level - 1)}
            group = {"name": f"{name}_group{suffixes[level]}", "children": children}
            lods.append(group | extras(facts | own, prop.properties))
        if lods:
            yield self._document.lod_chain(lods)
        if source.options.colliders == "none" or not prop.colliders:
            return
        drawn = suffixes[source.options.levels(len(suffixes))[0]] if suffixes else ""
        children = []
        for number, (shape, mesh) in enumerate(prop.colliders):
            is_convex = shape == "convex"
            if source.options.colliders == "godot":
                prefix, suffix = "", f"_{number:02}-{'conv' * is_convex}colonly"
            else:  # Unreal would fill a hollow UCX_ mesh
                prefix, suffix = "UCX_" if is_convex else "Collider_", f"{drawn}_{number:02}"
            children += self._instances(mesh, suffix, prefix, collides=True)
        group = {"name": f"{name}_colliders", "children": children}
        yield self._document.add("nodes", group | extras({"name": prop.name}, prop.properties))


def add_props(
    document: Document, materials: Materials, source: Source, chunk: PropChunk
) -> list[int]:
    """The nodes of the chunk's batches."""
    light = source.zone.light
    if light and light.props:
        batches = light.props.read_batches(chunk)
    else:
        batches = [
            LitBatch(batch, [None] * len(batch.matrices), *np.zeros((2, len(batch.matrices), 2)))
            for batch in chunk.read_batches()
        ]
    nodes, first = list[int](), 0
    for lit in batches:
        nodes += _Batch(document, materials, source, chunk, lit, first).groups()
        first += len(lit.pages)
    return nodes
