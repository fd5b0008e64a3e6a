"""What a glTF export can be asked for. The flags and the sidebar's dialog derive from this."""

import math
from dataclasses import Field, dataclass, field, fields
from typing import Any

from ..errors import InputError

EVERY_LOD = -1


def _option(default: Any, label: str, text: str, *choices: str) -> Any:
    return field(default=default, metadata={"label": label, "help": text, "choices": choices})


@dataclass(frozen=True)
class GltfOptions:
    warped: bool = _option(False, "Warped", "Bake the warp into the meshes")
    single: bool = _option(False, "Single File", "Write one file for each zone, at one LOD")
    lod: int = _option(
        EVERY_LOD, "Only LOD", "Write only this LOD. -1 writes all, or LOD 0 in a single file"
    )
    colliders: str = _option(
        "godot", "Collider Names", "Whose naming colliders follow", "godot", "unreal", "none"
    )
    instancing: bool = _option(
        False,
        "GPU Instancing",
        "Pack instances with EXT_mesh_gpu_instancing. Files shrink, but Godot cannot show them",
    )
    crowd_error: float = _option(
        0.0009,
        "Crowd Error",
        "Metres by which a crowd's Deform props may be off, so that they can share one mesh",
    )
    unitless_lights: bool = _option(
        False, "Unitless Lights", "Give lights 1/683 of their lux or candela, as Godot expects"
    )

    def __post_init__(self) -> None:
        for option in fields(self):
            value, kind = getattr(self, option.name), type(option.default)
            choices = option.metadata["choices"]
            if choices and value not in choices:
                raise InputError(f"{option.name} must be one of {', '.join(choices)}: {value!r}.")
            if not isinstance(value, (int, float) if kind is float else kind):
                raise InputError(f"{option.name} takes a value like {option.default}: {value!r}.")
        if self.lod < EVERY_LOD:
            raise InputError(f"There is no LOD {self.lod}. The finest is 0.")
        if not 0 <= self.crowd_error < math.inf:
            raise InputError(f"crowd_error must be 0 or more metres, not {self.crowd_error}.")

    def levels(self, count: int) -> range:
        """Which to write of something's `count` LODs. Its coarsest stands in for any beyond."""
        if not count or self.lod == EVERY_LOD and not self.single:
            return range(count)
        level = min(max(self.lod, 0), count - 1)
        return range(level, level + 1)


OPTIONS = fields(GltfOptions)


def flag(option: Field[Any]) -> str:
    return f"--{option.name.replace('_', '-')}"
