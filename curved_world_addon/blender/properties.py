"""What the add-on keeps in a .blend, as `curved_world` on scenes, collections and objects.

Nothing here is read by a node group, since these properties vanish with the add-on.
"""

import atexit
from collections.abc import Callable, Iterable
from typing import Any

import bpy
from bpy.props import (
    BoolProperty,
    BoolVectorProperty,
    EnumProperty,
    FloatProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)

from ..pipeline.stages import STAGES
from . import setting_properties, zones


def _refresh(_self: Any, context: Any) -> None:
    from . import sync

    if not sync.is_paused():
        sync.sync_scene(context.scene)


def _show(_self: Any, context: Any) -> None:
    from . import sync

    sync.show(context.scene)


def _active_zone_index(_self: Any) -> int:
    zone = zones.active_zone(bpy.context)
    return list(bpy.data.collections).index(zone) if zone else -1


def _activate_zone(_self: Any, index: int) -> None:
    zones.activate(bpy.context, bpy.data.collections[index])


def _group(name: str, **members: Any) -> Any:
    return type(name, (bpy.types.PropertyGroup,), {"__annotations__": members})


_FOLLOW_MODES = (
    ("AUTO", "Automatic", "Choose by what the object is. Scattered instances stand upright"),
    ("DEFORM", "Deform", "Bend every point, instances too, and subdivide long faces"),
    ("RIGID", "Rigid and Upright", "Stand it on the warped ground, with its children"),
    ("POSITION", "Position Only", "Move it and its children, but do not turn them"),
    ("NONE", "None", "Leave it where it is in the flat level"),
)
_OUR_OVERRIDE = BoolProperty(options={"HIDDEN"}, override={"LIBRARY_OVERRIDABLE"})


def _active_follows(_self: Any) -> int:
    obj = bpy.context.view_layer.objects.active
    return [mode[0] for mode in _FOLLOW_MODES].index(obj.curved_world.follow) if obj else 0


def _set_selection_follows(_self: Any, index: int) -> None:
    from . import sync

    with sync.paused():
        for obj in bpy.context.view_layer.objects.selected:
            if obj.is_editable and sync.zone_of(obj):
                obj.curved_world.follow = _FOLLOW_MODES[index][0]


# fmt: off
ZoneProperties = _group(
    "CurvedWorldZone",
    is_zone=BoolProperty(options={"HIDDEN"}),
    node_group=PointerProperty(type=bpy.types.NodeTree, options={"HIDDEN"}),
    mode=EnumProperty(
        name="Mode", description="Whether the warp stays put or moves with the player",
        options=set(), update=_refresh, items=[
            ("FIXED", "Fixed", "The kernels stay where they are placed"),
            ("FOLLOWING", "Following", "The game centres the whole-level kernels on the player"),
        ]),
    draw_distance=FloatProperty(
        name="Draw Distance", description="How far from the player the zone is drawn",
        default=200, min=1e-3, subtype="DISTANCE", options=set()),
    tightest_radius=FloatProperty(
        name="Tightest Radius", min=0, subtype="DISTANCE", options=set(),
        description="The smallest radius that the game will give a whole-level kernel. "
        "Zero takes the smallest that they have now"),
    wraps=BoolVectorProperty(
        name="Repeat", description="Whether the terrain repeats along this axis",
        size=2, subtype="XYZ", options=set(), update=_refresh),
    is_our_override=_OUR_OVERRIDE,
)

ObjectProperties = _group(
    "CurvedWorldObject",
    is_terrain=BoolProperty(
        name="Terrain", description="Export this mesh as its zone's ground", options=set(),
        override={"LIBRARY_OVERRIDABLE"}),
    follow=EnumProperty(
        name="Follow", description="How this object follows its zone's warp", options=set(),
        override={"LIBRARY_OVERRIDABLE"}, update=_refresh, items=_FOLLOW_MODES),
    is_our_override=_OUR_OVERRIDE,
)

_SETTINGS = setting_properties.definitions(setting_properties.BUILD_SPECS)
# The view subdivides to it too.
_SETTINGS["tolerance"] = FloatProperty(**_SETTINGS["tolerance"].keywords, update=_show)
BuildSettings = _group("CurvedWorldSettings", **_SETTINGS)

# A switch each, so that a stage which is newer than the file starts on.
BuildStages = _group("CurvedWorldStages", **{
    name: BoolProperty(name=label, description=text, default=True, options=set())
    for name, (label, text) in list(STAGES.items())[1:]
})

SceneProperties = _group(
    "CurvedWorldScene",
    stages=PointerProperty(type=BuildStages),
    settings=PointerProperty(type=BuildSettings),
    output=StringProperty(
        name="Output", description="The folder that Build writes", default="//world",
        subtype="DIR_PATH", options={"PATH_SUPPORTS_BLEND_RELATIVE"}),
    show_warp=BoolProperty(
        name="Curved", description="Show the level warped. A build is the same either way",
        default=True, options=set(), update=_show),
    blend=FloatProperty(
        name="Amount", description="Preview the level part of the way from flat to curved",
        default=1, min=0, max=1, subtype="FACTOR", options=set(), update=_show),
    selection_follows=EnumProperty(
        name="Follow", description="How the selected objects follow their zone's warp",
        items=_FOLLOW_MODES, options=set(), get=_active_follows, set=_set_selection_follows,
        update=_refresh),
    zone_index=IntProperty(
        name="Zone", description="The zone that the panels below act on",
        options=set(), get=_active_zone_index, set=_activate_zone),
)
# fmt: on

_CLASSES = (ZoneProperties, ObjectProperties, BuildSettings, BuildStages, SceneProperties)


def _owners() -> Iterable[tuple[Any, Any]]:
    yield bpy.types.Collection, ZoneProperties
    yield bpy.types.Object, ObjectProperties
    yield bpy.types.Scene, SceneProperties


def _forget_drivers() -> None:
    bpy.app.driver_namespace.clear()


def undo_at_exit(unregister: Callable[[], None]) -> None:
    """The bpy 4.5 module hangs at exit while a registered class or a Python driver refers to it."""
    if not bpy.app.binary_path:
        atexit.register(unregister)
        atexit.unregister(_forget_drivers)  # once is enough
        atexit.register(_forget_drivers)


def attach_to_objects(name: str, group: Any, detach: Callable[[], None]) -> None:
    """Safe to repeat: the command line needs options whether or not the add-on is enabled."""
    if not hasattr(bpy.types.Object, name):
        bpy.utils.register_class(group)
        pointer = PointerProperty(type=group, override={"LIBRARY_OVERRIDABLE"})
        setattr(bpy.types.Object, name, pointer)
        undo_at_exit(detach)


def detach_from_objects(name: str, group: Any, detach: Callable[[], None]) -> None:
    atexit.unregister(detach)
    if group.is_registered:
        delattr(bpy.types.Object, name)
        bpy.utils.unregister_class(group)


def register() -> None:
    """Safe to repeat: the command line needs these whether or not the add-on is enabled."""
    if hasattr(bpy.types.Scene, "curved_world"):
        return
    for group in _CLASSES:
        bpy.utils.register_class(group)
    for owner, group in _owners():
        owner.curved_world = PointerProperty(type=group, override={"LIBRARY_OVERRIDABLE"})
    undo_at_exit(unregister)


def unregister() -> None:
    atexit.unregister(unregister)
    if not SceneProperties.is_registered:
        return
    for owner, _ in _owners():
        del owner.curved_world
    for group in reversed(_CLASSES):
        bpy.utils.unregister_class(group)
