"""What an export holds, for `inspect`."""

from collections import Counter
from typing import Any

from ..formats.chunk import HEIGHTS, MESH
from ..formats.container import FORMAT_VERSION
from ..formats.mesh import FREEFORM
from ..formats.world import World, Zone

#: The attributes of a zone that sum themselves up, and their headings.
_PARTS = {
    "paint": "Paint",
    "props": "Props",
    "light": "Light",
    "surface": "Surface",
    "fog": "Fog",
    "pvs": "PVS",
}


def _zone_summary(zone: Zone) -> dict[str, Any]:
    layout = zone.layout
    stored: Counter[tuple[bytes, int]] = Counter()
    for chunk in zone.chunks:
        stored.update(chunk.file.container.stored_sizes)
    return {
        "name": zone.name,
        "kernels": [kernel.to_json() for kernel in zone.stack.kernels],
        "following": zone.following is not None,
        "terrain": "mesh" if zone.is_freeform else "heightfield",
        "samples": [cells + 1 for cells in layout.grid.cells],
        "size": list(layout.grid.size),
        "wraps": list(zone.wraps),
        "chunks": len(zone.chunks),
        "chunk_cells": layout.chunk_cells,
        "height_step": layout.height_step,
        "height_bytes": stored[HEIGHTS, 0],
        "lods": [
            {
                "tolerance": tolerance,
                "distance": layout.distances[level],
                "triangles": sum(sum(c.triangle_counts[level : level + 1]) for c in zone.chunks),
                "bytes": stored[MESH, level] + stored[FREEFORM, level],
            }
            for level, tolerance in enumerate(layout.tolerances)
        ],
        "borders": "stitched" if layout.stitched else "skirts",
        "far": {"nodes": len(zone.far.keys), "most_triangles": zone.far.most_triangles}
        if zone.far
        else None,
        "colliders": {
            space: {key: record[key] for key in ("kind", "error")} if record else None
            for space, record in zone.colliders.items()
        },
        **{key: part.summary() if (part := getattr(zone, key)) else None for key in _PARTS},
    }


def summarise(world: World) -> dict[str, Any]:
    """Ready for JSON."""
    return {"version": FORMAT_VERSION, "zones": [_zone_summary(zone) for zone in world.zones]}


def _kernel_text(kernel: dict[str, Any]) -> str:
    radii = " and ".join(f"{value:g} m" for key, value in kernel.items() if key.endswith("radius"))
    return f"{kernel['kind']} of {radii} at ({', '.join(f'{c:g}' for c in kernel['centre'])})"


def _listed(facts: dict[str, Any] | None) -> str:
    return ", ".join(f"{k.replace('_', ' ')} {v}" for k, v in (facts or {}).items()) or "none"


def describe(summary: dict[str, Any]) -> str:
    """A summary as text."""
    lines = []
    for zone in summary["zones"]:
        (columns, rows), (width, length) = zone["samples"], zone["size"]
        closed = " and ".join(
            axis for axis, wraps in zip("XY", zone["wraps"], strict=True) if wraps
        )
        lines += [
            f"{zone['name']} ({'following' if zone['following'] else 'fixed'} zone)",
            f"  Warp     {', then '.join(map(_kernel_text, zone['kernels'])) or 'none'}",
            f"  Terrain  {zone['terrain']}, {width:g} m x {length:g} m"
            + f", {columns} x {rows} samples" * (zone["terrain"] == "heightfield")
            + f", closed along {closed}" * bool(closed),
            f"  Chunks   {zone['chunks']:,} of {zone['chunk_cells']} cells",
            f"  Borders  {zone['borders']}",
            f"  Heights  {zone['height_bytes']:,} bytes, in steps of {zone['height_step']:g} m",
            *(
                f"  LOD {level}    {lod['triangles']:,} triangles, {lod['bytes']:,} bytes, within "
                f"{lod['tolerance']:g} m, drawn from {lod['distance']:g} m"
                for level, lod in enumerate(zone["lods"])
            ),
            f"  Far      {_listed(zone['far'])}",
            *(
                f"  Collider {space}: {_listed(shape)}"
                for space, shape in zone["colliders"].items()
            ),
            *(f"  {label:<8} {_listed(zone[key])}" for key, label in _PARTS.items()),
        ]
    return "\n".join(lines)
