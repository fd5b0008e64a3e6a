"""The stages that turn a zone's terrain into chunks, a far field and a PVS."""

from ..formats import chunk as chunk_format
from ..formats.container import Key, write_container
from ..formats.far import write_far_field
from ..formats.manifest import Record, fingerprint
from ..formats.pvs import write_pvs
from ..formats.world import chunk_record
from ..parallel import Progress, map_threads, part_of
from ..terrain.chunking import mesh_terrain
from ..terrain.colliders import round_collider
from ..terrain.far.meshing import mesh_far_field
from ..terrain.meshes import ChunkMeshes
from ..terrain.node_table import measure_nodes
from ..visibility.baking import bake_pvs
from .job import ZoneJob


def _warped_collider(job: ZoneJob) -> Record | None:
    zone, settings, tolerances = job.zone, job.settings, job.layout.tolerances
    if settings.warped_collider == "none" or zone.following or not zone.stack.kernels:
        return None
    if settings.warped_collider == "simplest" and (
        shape := round_collider(zone.terrain, zone.stack, settings.collider_tolerance)
    ):
        kind = "sphere" if len(shape.points) == 1 else "capsules"
        sizes = {"points": shape.points.tolist(), "radius": shape.radius, "error": shape.error}
        return {"kind": kind, **sizes}
    # One LOD throughout has no gaps, so it needs no skirts.
    rounding = chunk_format.COLLIDER_UNIT
    lod = max(sum(bound + rounding <= settings.collider_tolerance for bound in tolerances) - 1, 0)
    return {"kind": "mesh", "lod": lod, "error": round(tolerances[lod] + rounding, 9)}


def write_chunks(job: ZoneJob, progress: Progress) -> None:
    zone, layout, threads = job.zone, job.layout, job.settings.threads
    meshing = part_of(progress, 0, 0.3)
    job.chunks = mesh_terrain(zone.terrain, zone.stack, layout, threads, meshing, zone.following)
    nodes = measure_nodes(zone.terrain, zone.stack, layout, threads, zone.following)
    warped = _warped_collider(job)

    def sections(chunk: ChunkMeshes) -> dict[Key, bytes]:
        made = chunk_format.heightfield_sections(
            zone.terrain, layout, chunk.index, nodes[chunk.index]
        )
        for lod in chunk.lods if job.settings.meshes else ():
            made[chunk_format.MESH, lod.level] = chunk_format.pack_lod(lod)
        return made

    def write(chunk: ChunkMeshes) -> Record:
        made = sections(chunk)
        if warped and warped["kind"] == "mesh":
            lod = chunk.lods[warped["lod"]]
            collider = chunk_format.pack_collider(zone.stack.warp(lod.positions), lod.triangles)
            made[chunk_format.COLLIDER, 0] = collider
        name = f"chunks/x{chunk.index[0]}_y{chunk.index[1]}.chunk"
        data = write_container(chunk_format.MAGIC, made)
        return chunk_record(chunk, job.settings.meshes) | job.add_container(name, data)

    flat = {"kind": "heights", "error": layout.height_step / 2}
    job.record["colliders"] = {"flat": flat, "warped": warped}
    job.record["chunks"] = map_threads(write, job.chunks, threads, part_of(progress, 0.4, 1))


def write_far(job: ZoneJob, progress: Progress) -> None:
    zone = job.zone
    job.record["far"] = None
    if job.settings.far_triangles and not zone.following:
        field = mesh_far_field(zone.terrain, zone.stack, job.layout, job.settings)
        described = {"window": list(field.tree.window), "most_triangles": field.most_triangles}
        job.record["far"] = described | job.add_container("terrain.far", write_far_field(field))


def _pvs_inputs(job: ZoneJob) -> int:
    warp = [job.record[key] for key in ("kernels", "following", "grid", "wraps", "lods")]
    chunks = [chunk["checksum"] for chunk in job.record["chunks"]]
    return fingerprint([warp, chunks, job.settings.view_cell, job.settings.eye_height])


def write_visibility(job: ZoneJob, progress: Progress) -> None:
    zone = job.zone
    job.record["pvs"] = None
    if not zone.following:
        baked = bake_pvs(zone.terrain, zone.stack, job.layout, job.chunks, job.settings, progress)
        written = job.add_container("visibility.pvs", write_pvs(baked, job.settings.threads))
        job.record["pvs"] = written | {"inputs": _pvs_inputs(job)}


def keep_visibility(job: ZoneJob, progress: Progress) -> None:
    job.record["pvs"] = job.still_valid("pvs", _pvs_inputs(job))
