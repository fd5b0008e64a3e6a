"""The files of a Godot project that are printed from an export's kernels."""

from pathlib import Path

from ..formats.world import read_world
from ..warp.printing import GODOT_SHADER, print_stack


def printed_files(world: Path) -> dict[str, str]:
    """The text of each file in addons/curved_world/printed, by name."""
    return {
        f"zone_{number}.gdshaderinc": print_stack(zone.stack, GODOT_SHADER)
        for number, zone in enumerate(read_world(world).zones)
    }
