"""The baker's plain input: what occludes, what is looked for, and where eyes may be."""

from __future__ import annotations

from dataclasses import dataclass

from ..arrays import Bools, Floats
from ..terrain.heightfield import Heightfield

#: Metres by which a stored or drawn vertex may leave its box. A box that passes the map's edge by
#: no more than this, margin included, is taken to hold nothing beyond it.
ROUNDING = 0.01


@dataclass(frozen=True, eq=False)
class Relief:
    """Heights are in logic space. View cells are those that `plan_view_cells` gives for `solid`.

    Nothing is promised to an eye under `solid`. Pairs of arrays are (lowest, highest).
    """

    #: The sheet under which all is solid. It may have steps. Its holes never occlude.
    solid: Heightfield
    #: On the same grid: the ground that is looked for and that eyes stand on, unless `drawn` or
    #: `eyes` says otherwise.
    ground: Heightfield
    #: (rows, columns) of terrain cells: where `solid` is drawn with no error, as a prop is.
    #: Elsewhere it is drawn within the LOD's tolerance.
    exact: Bools | None = None
    #: (rows, columns) of terrain cells: the range of what is looked for, before the LOD's
    #: tolerance. NaN where there is nothing.
    drawn: tuple[Floats, Floats] | None = None
    #: (rows, columns) of view cells: the range of each one's eyes, anywhere within the camera's
    #: reach of it. It includes the eye height. A view cell with NaN is not baked.
    eyes: tuple[Floats, Floats] | None = None
    #: (rows, columns) of view cells: those to bake. The others hide nothing.
    baked: Bools | None = None

    @classmethod
    def of(cls, terrain: Heightfield) -> Relief:
        """Plain ground."""
        return cls(terrain, terrain)


@dataclass(frozen=True, eq=False)
class Boxes:
    """Things that are looked for besides the ground. A box with NaN or infinity is never hidden."""

    #: (n, 2, 3): the minimum and the maximum.
    bounds: Floats
    #: (n,): whether a box is in warped space. The others are in logic space, and deform.
    is_warped: Bools
    #: (n,): metres in warped space by which what is drawn may leave its box.
    margins: Floats
