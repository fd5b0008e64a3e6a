"""How objects follow the warp."""

from typing import Any


def mode_of(obj: Any) -> str:
    mode = obj.curved_world.follow
    return mode if mode != "AUTO" else "DEFORM" if hasattr(obj.data, "materials") else "RIGID"


def logic_matrix(obj: Any, depsgraph: Any) -> Any:
    return obj.evaluated_get(depsgraph).matrix_world.copy()


def release_zone(zone: Any) -> None:
    pass


def register() -> None:
    pass


def unregister() -> None:
    pass
