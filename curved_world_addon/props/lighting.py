"""Gives static props their lightmap UVs, and shares the zone's texels among their instances."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Floats, Ints
from ..bakes.atlas.charts import area_vectors
from ..bakes.atlas.unwrapping import FEWEST_TEXELS, MOST_PAGE_SIDE, Unwrapping, transferred, unwrap
from ..parallel import map_threads
from ..terrain.freeform.meshes import LIGHTMAP
from ..terrain.freeform.vectors import TINY, cross, length
from .listing import Batch
from .model import Collider, Prop, Props, Surface, sorted_runs

#: In place of a multiple: an instance with one value for all of it, and one with no texels.
PLAIN, UNLIT = 0, -1
MOST_PLAIN = 2**15  # instances in a zone
_LEAST_BUDGET = 2**19
_LEAST_SHARE = 0.75  # of the budget, that charts may take at their least size
_TRIANGLES_A_TEXEL = 8  # that take about as much to bake
_SAMPLE = 2048  # instances, from which the sizes of all are judged

_Lods = tuple[Surface, ...]


@dataclass(frozen=True, eq=False)
class LitProps:
    """A zone's props as they are stored."""

    props: Props
    #: Those of each chunk, in the order of the file.
    batches: Sequence[Sequence[Batch]]
    #: By the number of the prop, for those that have one.
    unwrappings: Mapping[int, Unwrapping]
    #: Texels a metre, and the most texels that charts may take in all.
    density: float
    budget: float


def texel_budget(ground_texels: float) -> float:
    return max(ground_texels / 2, _LEAST_BUDGET)


def _areas(surface: Surface, matrices: Floats) -> Floats:
    """(k,) the surface's area under `matrices` (k, 3, 4): exact for a box, or an even scale."""
    vectors = area_vectors(surface.positions[surface.triangles])
    facing = (vectors * vectors / (length(vectors) + TINY)).sum(axis=1)
    x, y, z = matrices[:, :, :3].T.astype(np.float64)
    return np.asarray(facing @ [length(cross(a, b)) for a, b in ((y, z), (z, x), (x, y))])


def is_lit(prop: Prop) -> bool:
    return prop.static and bool(prop.lods)


def _with_maps(lods: _Lods, unwrapping: Unwrapping) -> _Lods:
    made = {}
    for lod in dict.fromkeys(lods):
        uv = unwrapping.uv if lod is lods[0] else transferred(unwrapping, lod)
        made[lod] = replace(lod, attributes={**lod.attributes, LIGHTMAP: uv})
    return tuple(made[lod] for lod in lods)


def unwrap_props(
    props: Props, density: float, budget: float, threads: int = 0
) -> tuple[Props, dict[int, Unwrapping], float]:
    """The props with their `LIGHTMAP` attribute, their unwrappings, and the density that fits.

    A mesh is laid out for its smallest instance, so that the others are multiples of that. A crowd
    that has no room for charts at any density is left as it is.
    """
    instances, kinds = props.instances, props.props
    numbers: dict[_Lods, int] = {}
    counts = np.bincount(instances.props, minlength=len(kinds))
    wanted = [
        is_lit(prop) and count * FEWEST_TEXELS <= _LEAST_SHARE * budget
        for prop, count in zip(kinds, counts.tolist(), strict=True)
    ]
    if not any(wanted):
        return props, {}, density
    pairs = zip(kinds, wanted, strict=True)
    keys = np.array([numbers.setdefault(p.lods, len(numbers)) if w else -1 for p, w in pairs])
    counts = np.bincount(keys + 1, counts)[1:]
    rows = np.arange(0, len(instances), len(instances) // _SAMPLE + 1)
    if len(missed := np.setdiff1d(np.arange(len(kinds)), instances.props[rows])):
        others = np.flatnonzero(np.isin(instances.props, missed, kind="table"))
        rows = np.append(rows, others[np.unique(instances.props[others], return_index=True)[1]])
    listed, scales, total = list(numbers), {}, 0.0
    for key, some in sorted_runs(keys[instances.props[rows]]):
        if key >= 0:
            matrices = instances.matrices[rows[some]]
            areas = _areas(listed[key][0], matrices)
            smallest = matrices[np.where(areas > 0, areas, np.inf).argmin(), :, :3]
            scales[listed[key]] = np.maximum(length(smallest.astype(np.float64)), 1e-9)
            total += areas.mean() * counts[key]
    density = min(density, float(np.sqrt(budget / 4 / (total + TINY))))

    def mapped(lods: _Lods) -> tuple[Unwrapping, _Lods] | None:
        unwrapping = unwrap(lods[0], scales[lods] * density)
        return (unwrapping, _with_maps(lods, unwrapping)) if unwrapping else None

    is_small = sum(len(lods[0].triangles) for lods in listed) < 2**14 * len(listed)
    results = map(mapped, listed) if is_small else map_threads(mapped, listed, threads)
    made = {lods: result for lods, result in zip(listed, results, strict=True) if result}
    # What shared a mesh with a static prop still does.
    heirs = {old: new for lods in made for old, new in zip(lods, made[lods][1], strict=True)}

    def updated(prop: Prop) -> Prop:
        lods = made[prop.lods][1] if prop.lods in made else [heirs.get(s, s) for s in prop.lods]
        colliders = (Collider(c.shape, heirs.get(c.surface, c.surface)) for c in prop.colliders)
        return replace(prop, lods=tuple(lods), colliders=tuple(colliders))

    unwrappings = {n: made[p.lods][0] for n, p in enumerate(kinds) if wanted[n] and p.lods in made}
    return replace(props, props=tuple(map(updated, kinds))), unwrappings, density


def share_texels(lit: LitProps) -> Ints:
    """For each instance, how many times its unwrapping's size it gets, or `PLAIN` or `UNLIT`.

    Props get charts while the budget lasts, those that need the fewest texels for their area first.
    The others are plain, the largest first, up to `MOST_PLAIN` instances. A merged prop is too wide
    for one value.
    """
    props, count = lit.props, len(lit.props.instances)
    multiples, (wanted, costs, most) = np.full(count, UNLIT), np.zeros((3, count))
    offers = []
    for number, rows in props.instances.by_prop():
        if is_lit(prop := props.props[number]):
            areas, least = _areas(prop.lods[0], props.instances.matrices[rows]), np.inf
            if unwrapping := lit.unwrappings.get(number):
                wanted[rows] = np.sqrt(areas / unwrapping.texels) * lit.density
                costs[rows] = unwrapping.labels.size
                most[rows] = MOST_PAGE_SIDE // max(unwrapping.size)
                least = max(unwrapping.labels.size, len(unwrapping.uv) / _TRIANGLES_A_TEXEL)
            if areas.any():
                offers.append((least / areas.mean(), -areas.mean(), number, least, rows))
    texels, instances, others = _LEAST_SHARE * lit.budget, MOST_PLAIN, []
    for _, size, number, least, rows in sorted(offers, key=lambda offer: offer[:3]):
        if least * len(rows) <= texels:
            multiples[rows], texels = 1, texels - least * len(rows)
        elif not props.props[number].merged:
            others.append((size, rows))
    for _, rows in sorted(others, key=lambda other: other[0]):
        if len(rows) <= instances:
            multiples[rows], instances = PLAIN, instances - len(rows)
    charted = np.flatnonzero(multiples > 0)
    wanted, costs, most = wanted[charted], costs[charted], most[charted]
    while (chosen := np.rint(wanted).clip(1, most)) ** 2 @ costs > lit.budget:
        wanted *= 0.9
    multiples[charted] = chosen
    return multiples
