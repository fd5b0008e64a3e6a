"""Reads every file of an export, and checks it against the promises."""

from collections.abc import Iterator, Sequence

import numpy as np

from ..formats.far import FarFile
from ..formats.world import Chunk, World, Zone
from ..parallel import map_threads
from ..terrain import audit
from ..terrain.freeform import audit as mesh_audit
from ..terrain.freeform.meshes import FreeformChunk
from ..terrain.meshes import ChunkMeshes
from ..visibility.audit import find_wrong_culls


def verify_world(world: World) -> list[str]:
    """What is wrong, if anything. A file that cannot be read raises `FormatError`."""
    return [f"{zone.name}: {problem}" for zone in world.zones for problem in _verify_zone(zone)]


def _verify_zone(zone: Zone) -> Iterator[str]:
    chunks: Sequence[ChunkMeshes | FreeformChunk]
    if zone.is_freeform:
        chunks = meshes = map_threads(Chunk.read_freeform, zone.chunks)
        yield from mesh_audit.audit_chunks(meshes, zone.stack, zone.wraps, zone.following)
    else:
        chunks = lods = map_threads(Chunk.read_meshes, zone.chunks)
        yield from _verify_heightfield(zone, lods)
    if (zone.colliders["warped"] or {}).get("kind") == "mesh":
        map_threads(Chunk.warped_collider, zone.chunks)
    for part in (zone.paint, zone.props, zone.light, zone.surface, zone.fog):
        yield from part.problems() if part else ()
    if zone.far:
        yield from _check_far_field(zone, zone.far)
    if zone.pvs:
        yield from find_wrong_culls(zone, zone.pvs, chunks)


def _verify_heightfield(zone: Zone, chunks: list[ChunkMeshes]) -> Iterator[str]:
    yield from audit.audit_chunks(chunks, zone.terrain, zone.stack, zone.following)
    for chunk in zone.chunks:
        for problem in _check_nodes(zone, chunk):
            yield f"The node table of chunk {chunk.index[0]}, {chunk.index[1]} {problem}."


def _check_nodes(zone: Zone, chunk: Chunk) -> Iterator[str]:
    heights = zone.terrain.heights[zone.layout.chunk_slices(chunk.index)[1]]
    rows, columns = (np.minimum(np.arange(n), n - 2) for n in heights.shape)
    for size, level in chunk.nodes.items():
        low, high = (at[rows // size][:, columns // size] for at in (level.lowest, level.highest))
        if ((heights < low) | (heights > high)).any():
            yield f"has a node of {size} cells whose range misses its heights"


def _check_far_field(zone: Zone, far: FarFile) -> Iterator[str]:
    costs = [np.zeros(far.tree.counts(depth)[::-1], int) for depth in far.tree.depths]
    for depth, column, row in far.keys:
        node = far.node((depth, column, row))
        costs[depth][row, column] = len(node.mesh.triangles) + len(node.mesh.skirt_triangles)
        warped = zone.stack.warp(node.mesh.positions)
        if (warped < node.warped_bounds[0]).any() or (warped > node.warped_bounds[1]).any():
            yield f"The far-field node {column}, {row} of depth {depth} leaves its warped bounds."
    if far.tree.most_drawn(costs) > far.most_triangles:
        yield f"The far field can draw more than its stated {far.most_triangles:,} triangles."
