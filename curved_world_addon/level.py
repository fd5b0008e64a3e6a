"""What a build starts from: plain data, read from a scene or a heightmap."""

from dataclasses import dataclass

from .props.model import Props
from .terrain.freeform.source import MeshTerrain
from .terrain.heightfield import Heightfield
from .terrain.paint import Paint
from .visibility.fog.marks import Sight
from .warp.stack import WarpStack

Terrain = Heightfield | MeshTerrain


@dataclass(frozen=True)
class Following:
    """A zone whose whole-level kernels are centred on the player."""

    #: Metres from the player within which the zone is drawn.
    draw_distance: float
    #: The smallest radius, unsigned, that the game will give a whole-level kernel.
    tightest_radius: float
    #: Whether the terrain repeats along its columns' and its rows' directions.
    wraps: tuple[bool, bool] = (False, False)


@dataclass(frozen=True)
class Origin:
    """Where in the open Blender file a zone was read, for the bakes that need its real look."""

    scene: str
    #: The `name_full` of the zone's collection, or None in a scene without zones.
    collection: str | None
    #: The `name_full` of each object that is its terrain.
    ground: tuple[str, ...]


@dataclass(frozen=True)
class ZoneSource:
    """One zone as the author made it, in metres and world axes."""

    name: str
    stack: WarpStack
    terrain: Terrain
    following: Following | None = None
    paint: Paint | None = None
    props: Props | None = None
    origin: Origin | None = None
    sight: Sight | None = None


@dataclass(frozen=True)
class Level:
    zones: tuple[ZoneSource, ...]
    #: What the author should know about how the input was read.
    notes: tuple[str, ...] = ()
