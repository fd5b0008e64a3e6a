"""A zone's viewers as they are now. A drag reads only those that it moves."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from mathutils import Matrix

from ...guides.live_fog import Viewers
from ...visibility.fog.viewers import Viewer
from .. import follow, zones
from ..follow.helpers import is_stand
from ..follow.modes import instanced_collection
from ..props.reading import placed_objects
from ..viewport.watch import changes
from . import options
from .reading import marked_objects, read_viewer


def steady_matrix(obj: Any, depsgraph: Any) -> Any:
    """Its logic matrix, where possible without the rounding that undoing the warp leaves in it."""
    if obj.parent or not all(map(is_stand, obj.constraints)):
        return follow.logic_matrix(obj, depsgraph)
    return obj.evaluated_get(depsgraph).matrix_basis.copy()


def _viewers_in(
    obj: Any, outer: Any, depsgraph: Any, within: tuple[Any, ...] = ()
) -> Iterator[Viewer]:
    is_viewer, collection = options.part_of(obj) == "VIEWER", instanced_collection(obj)
    if not (is_viewer or collection):
        return
    matrix = outer @ steady_matrix(obj, depsgraph)
    if is_viewer:
        scale = zones.metres_per_unit(depsgraph.scene)
        yield read_viewer(obj, np.array(matrix, float) * (1, 1, 1, scale), scale)
    if collection and collection not in within:
        inner = matrix @ Matrix.Translation(-collection.instance_offset)
        for member in collection.all_objects:
            yield from _viewers_in(member, inner, depsgraph, (*within, collection))


class LiveViewers:
    def __init__(self) -> None:
        #: Those that stand still, and those that are selected or have moved since all settled.
        self.groups: tuple[Viewers, Viewers] = (), ()
        #: By `session_uid`, for each object that is or instances one: its edits, and its viewers.
        self._held: dict[int, tuple[int, Viewers]] = {}
        self._moving: set[int] = set()

    def _read(self, obj: Any, depsgraph: Any) -> None:
        uid = obj.session_uid
        if viewers := tuple(_viewers_in(obj, Matrix(), depsgraph)):
            self._held[uid] = changes.edits.setdefault(uid, 0), viewers

    def refresh(self, zone: Any, depsgraph: Any, is_settled: bool) -> None:
        """Raises `InputError` for a viewer that a build would refuse."""
        layer = depsgraph.view_layer
        selected = {obj.session_uid: obj for obj in layer.objects.selected}
        if is_settled:
            self._held, self._moving = {}, set()
            instancers = filter(instanced_collection, placed_objects(zone, layer))
            for obj in dict.fromkeys([*marked_objects(zone, layer), *instancers]):
                self._read(obj, depsgraph)
        stale = {uid for uid, (edits, _) in self._held.items() if edits != changes.edits.get(uid)}
        found = selected if stale <= selected.keys() else {o.session_uid: o for o in layer.objects}
        for uid in stale & found.keys():
            before = self._held[uid][1]
            self._read(found[uid], depsgraph)
            if self._held[uid][1] != before:  # a new warp also counts as an edit
                self._moving.add(uid)
        self._moving |= selected.keys()
        still, moving = (
            tuple(
                viewer
                for uid, (_, viewers) in self._held.items()
                if (uid in self._moving) == is_moving
                for viewer in viewers
            )
            for is_moving in (False, True)
        )
        self.groups = still, moving
