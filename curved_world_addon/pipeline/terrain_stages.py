"""The stages that turn a zone's terrain into chunks and a far field."""

from collections.abc import Callable
from typing import Any

from ..formats import chunk as chunk_format
from ..formats.container import Key, write_container
from ..formats.far import write_far_field
from ..formats.manifest import Record
from ..formats.mesh import write_freeform_chunk
from ..formats.world import chunk_record
from ..parallel import Progress, map_threads, part_of
from ..terrain.chunking import mesh_terrain
from ..terrain.colliders import round_collider
from ..terrain.far.meshing import mesh_far_field
from ..terrain.freeform.chunking import mesh_freeform
from ..terrain.freeform.surfaces import top_surface
from ..terrain.heightfield import Heightfield
from ..terrain.meshes import ChunkMeshes
from ..terrain.node_table import measure_nodes
from .job import ZoneJob
from .tile_files import light_density


def _warped_collider(job: ZoneJob) -> Record | None:
    zone, settings, tolerances = job.zone, job.settings, job.layout.tolerances
    if settings.warped_collider == "none" or zone.following or not zone.stack.kernels:
        return None
    if (
        settings.warped_collider == "simplest"
        and isinstance(zone.terrain, Heightfield)
        and (shape := round_collider(zone.terrain, zone.stack, settings.collider_tolerance))
    ):
        kind = "sphere" if len(shape.points) == 1 else "capsules"
        sizes = {"points": shape.points.tolist(), "radius": shape.radius, "error": shape.error}
        return {"kind": kind, **sizes}
    if any(abs(chunk.warped_bounds).max() > chunk_format.COLLIDER_REACH for chunk in job.chunks):
        job.note(
            f"The warped ground lies over {chunk_format.COLLIDER_REACH / 1000:,.0f} km from the "
            "origin, so it gets no collider mesh. Run physics on the flat surface."
        )
        return None
    # One LOD throughout has no gaps, so it needs no skirts.
    rounding = chunk_format.COLLIDER_UNIT
    lod = max(sum(bound + rounding <= settings.collider_tolerance for bound in tolerances) - 1, 0)
    return {"kind": "mesh", "lod": lod, "error": round(tolerances[lod] + rounding, 9)}


_Sections = Callable[[Any], dict[Key, bytes]]


def _mesh_heightfield(job: ZoneJob, terrain: Heightfield, progress: Progress) -> _Sections:
    """Sets the job's chunks, and gives what turns one into its file's sections."""
    zone, layout, threads = job.zone, job.layout, job.settings.threads
    meshing = part_of(progress, 0, 0.7)
    job.chunks = mesh_terrain(terrain, zone.stack, layout, threads, meshing, zone.following)
    nodes = measure_nodes(terrain, zone.stack, layout, threads, zone.following)

    def sections(chunk: ChunkMeshes) -> dict[Key, bytes]:
        made = chunk_format.heightfield_sections(terrain, layout, chunk.index, nodes[chunk.index])
        for lod in chunk.lods if job.settings.meshes else ():
            made[chunk_format.MESH, lod.level] = chunk_format.pack_lod(lod)
        return made

    return sections


def write_chunks(job: ZoneJob, progress: Progress) -> None:
    zone, layout, threads = job.zone, job.layout, job.settings.threads
    sections: _Sections = write_freeform_chunk
    if isinstance(zone.terrain, Heightfield):
        meshing_share, has_meshes = 0.4, job.settings.meshes
        sections = _mesh_heightfield(job, zone.terrain, part_of(progress, 0, meshing_share))
        flat = {"kind": "heights", "error": layout.height_step / 2}
    else:
        meshing_share, has_meshes = 0.9, True
        meshing = part_of(progress, 0, meshing_share)
        job.chunks = mesh_freeform(
            zone.terrain, zone.stack, layout, threads, meshing, zone.following, light_density(job)
        )
        flat = {"kind": "mesh", "lod": 0, "error": layout.tolerances[0]}
    warped = _warped_collider(job)

    def write(chunk: Any) -> Record:
        made = sections(chunk)
        if warped and warped["kind"] == "mesh":
            lod = chunk.lods[warped["lod"]]
            collider = chunk_format.pack_collider(zone.stack.warp(lod.positions), lod.triangles)
            made[chunk_format.COLLIDER, 0] = collider
        name = f"chunks/x{chunk.index[0]}_y{chunk.index[1]}.chunk"
        data = write_container(chunk_format.MAGIC, made)
        return chunk_record(chunk, has_meshes) | job.add_container(name, data)

    job.record["colliders"] = {"flat": flat, "warped": warped}
    job.record["chunks"] = map_threads(
        write, job.chunks, threads, part_of(progress, meshing_share, 1)
    )


def write_far(job: ZoneJob, progress: Progress) -> None:
    zone = job.zone
    job.record["far"] = None
    if job.settings.far_triangles and not zone.following:
        ground = (
            zone.terrain if isinstance(zone.terrain, Heightfield) else top_surface(zone.terrain)
        )
        job.far = field = mesh_far_field(ground, zone.stack, job.layout, job.settings)
        described = {"window": list(field.tree.window), "most_triangles": field.most_triangles}
        job.record["far"] = described | job.add_container("terrain.far", write_far_field(field))
