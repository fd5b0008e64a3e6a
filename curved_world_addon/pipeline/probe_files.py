"""Lays out a zone's light probes, and writes them a region at a time."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats
from ..bakes.probes import Lattice
from ..bakes.tiles import Index, TileGrid
from ..errors import InputError
from ..formats.manifest import Record
from ..formats.probes import Stacks, write_probes
from ..parallel import Progress
from .job import ZoneJob

MOST_STEPS = 256  # along a chunk
MOST_STACKS = 1 << 22  # in a zone
_AUTOMATIC_STACKS = 1 << 18
_AUTOMATIC_TEXELS = 8
_FINEST_AUTOMATIC = 2.0  # metres
_REGION_STEPS = 128


def probe_lattice(job: ZoneJob, density: float) -> Lattice | None:
    """For lightmaps of `density` texels a metre. None where the settings ask for no probes."""
    layout, spacing = job.layout, job.settings.probe_spacing
    if spacing == 0:
        return None
    sides = np.minimum(layout.chunk_cells, layout.grid.cells) * np.array(layout.grid.spacing)
    area = len(job.chunks) * sides.prod()
    finest = max(sides.max() / MOST_STEPS, (area / MOST_STACKS) ** 0.5)
    if spacing is None:
        roomy = (area / _AUTOMATIC_STACKS) ** 0.5
        spacing = max(_AUTOMATIC_TEXELS / density, _FINEST_AUTOMATIC, roomy, finest)
    if spacing < finest:
        raise InputError(
            f"Probes {spacing:g} m apart are too many: the limits are {MOST_STEPS} along a chunk "
            f"and {MOST_STACKS:,} over a zone. Set probe_spacing to {finest * 1.01:.3g} or more."
        )
    return Lattice.at_spacing(layout, job.zone.terrain.wraps, spacing)


def _keys(cells: Floats) -> NDArray[np.complex128]:
    return (cells[..., 1] + 1j * cells[..., 0]).astype(np.complex128)


def write_stacks(
    job: ZoneJob,
    lattice: Lattice,
    light: Callable[[list[Index], Floats], Stacks],
    progress: Progress,
) -> Record:
    """Writes each chunk's probes, and gives their record.

    `light` gives the stacks at some chunks' nodes (n, 2). It is asked for each node once, so chunks
    agree on their borders. Only the rims of the chunks round the unlit part are held.
    """
    blocks = TileGrid(job.layout, lattice.wraps, lattice.steps)
    order = [chunk.index for chunk in job.chunks]
    awaited, files = set(order), {}
    rims: dict[Index, tuple[NDArray[np.complex128], Stacks]] = {}
    for region in blocks.regions(_REGION_STEPS):
        nodes = {index: _keys(lattice.nodes(index)) for index in region.chunks if index in awaited}
        if not nodes:
            continue
        keys, parts = [k for k, _ in rims.values()], [stacks for _, stacks in rims.values()]
        new = np.setdiff1d(
            np.concatenate([*nodes.values()], axis=None), np.concatenate([[], *keys])
        )
        if len(new):
            parts.append(light(list(nodes), np.stack([new.imag, new.real], axis=1)))
        known, numbers = np.unique(np.concatenate([*keys, new]), return_index=True)
        stacks = Stacks.joined(parts)
        for index, own in nodes.items():
            chosen = numbers[np.searchsorted(known, own)]
            data = write_probes(stacks.take(chosen.ravel()), *own.shape[::-1])
            files[index] = job.add_container(f"probes/x{index[0]}_y{index[1]}.probes", data)
            on_rim = np.pad(np.zeros(np.subtract(own.shape, 2), bool), 1, constant_values=True)
            rims[index] = own[on_rim], stacks.take(chosen[on_rim])
        awaited.difference_update(nodes)
        rims = {at: rim for at, rim in rims.items() if awaited & blocks.neighbourhood(at)}
        progress(len(files) / len(order))
    chunks = [files[index] for index in order]
    return {"spacing": lattice.spacing, "heights": lattice.heights, "chunks": chunks}
