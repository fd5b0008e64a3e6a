"""What a marker tells the game, as plain JSON values in metres and radians."""

import math
from typing import Any

import bpy

from .identity import custom_keys


def _plain(value: Any) -> Any:
    if isinstance(value, bpy.types.ID):
        return value.name
    if isinstance(value, bytes):
        return list(value)
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if value is None or isinstance(value, str | int):
        return value
    if hasattr(value, "keys"):
        return {key: _plain(item) for key, item in value.items()}
    return [_plain(item) for item in value]


def custom_properties(evaluated: Any) -> dict[str, Any]:
    """Those of its data, and over them its own."""
    blocks = [evaluated.original.data, evaluated]
    return {key: _plain(block[key]) for block in blocks if block for key in custom_keys(block)}


def _light(light: Any, metres: float) -> dict[str, Any]:
    tint = light.temperature_color if light.use_temperature else (1, 1, 1)
    data = {
        "type": light.type.lower(),
        "colour": [a * b for a, b in zip(light.color, tint, strict=True)],
        # Blender lights in scene units, so the same look at another scale takes another power.
        "energy": light.energy * 2**light.exposure * (1 if light.type == "SUN" else metres**2),
        "shadow": light.use_shadow,
    }
    if light.type == "SUN":
        return data | {"angle": light.angle}
    data["range"] = light.cutoff_distance * metres if light.use_custom_distance else None
    if light.type == "AREA":
        depth = light.size_y if light.shape in ("RECTANGLE", "ELLIPSE") else light.size
        return data | {"shape": light.shape.lower(), "size": [light.size * metres, depth * metres]}
    data["radius"] = light.shadow_soft_size * metres
    if light.type == "SPOT":
        data |= {"cone": light.spot_size, "blend": light.spot_blend}
    return data


def _camera(camera: Any, scene: Any, metres: float) -> dict[str, Any]:
    x, y, z = camera.view_frame(scene=scene)[0]
    data = {"clip": [camera.clip_start * metres, camera.clip_end * metres]}
    height = abs(y - camera.view_frame(scene=scene)[1].y)
    if camera.type == "ORTHO":
        return data | {"type": "orthographic", "height": height * metres}
    return data | {"type": "perspective", "vertical_fov": 2 * math.atan(height / 2 / abs(z))}


def _speaker(speaker: Any, metres: float) -> dict[str, Any]:
    return {
        "sound": bpy.path.basename(speaker.sound.filepath) if speaker.sound else None,
        "volume": 0.0 if speaker.muted else speaker.volume,
        "pitch": speaker.pitch,
        "reference_distance": speaker.distance_reference * metres,
        "max_distance": min(speaker.distance_max * metres, 1e7),
    }


def marker_data(evaluated: Any, scene: Any, metres: float) -> dict[str, Any]:
    match evaluated.type:
        case "LIGHT":
            return dict(_plain(_light(evaluated.data, metres)))
        case "CAMERA":
            is_active = scene.camera and evaluated.original == scene.camera.original
            return _camera(evaluated.data, scene, metres) | {"active": bool(is_active)}
        case "SPEAKER":
            return _speaker(evaluated.data, metres)
        case "EMPTY":
            shape, size = evaluated.empty_display_type, evaluated.empty_display_size
            return {"shape": shape.lower(), "size": size * metres}
    return {}
