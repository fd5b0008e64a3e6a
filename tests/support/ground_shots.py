"""Photographing the ground from straight above in Godot, and comparing it with closed forms."""

from pathlib import Path

import numpy as np

from curved_world_addon.formats.png import srgb

from .godot import picture, run_checks, to_godot

SCRIPT = Path(__file__).parents[1] / "runtimes" / "godot" / "ground.gd"
PIXELS = 96
#: Heights from which the ground shows its paint, and its surface tiles.
CLOSE, HIGH = 20, 200
#: On level ground, where neither the export nor the scene has light.
DAYLIGHT = (0.28, 0.33, 0.42) + np.array([2.8, 2.65, 2.4]) / np.pi * 0.758
#: South first, with a margin.
LETTER = np.pad(
    [[c == "#" for c in row] for row in ("#...", "#...", "#...", "###.", "#...", "####")],
    [(1, 1), (2, 2)],
)


def shot(name, middle, height=CLOSE, size=32, player=None, **more):
    """Places are logic, in Blender's axes. `more` is as ground.gd reads it."""
    places = {"eye": (*middle, height), "player": (*(player or middle), 1)}
    places |= {key: more.pop(key) for key in ("sun", "caster", "lamp") if key in more}
    found = {key: to_godot(place) for key, place in places.items()}
    return {"name": name, "size": size} | found | more


def take(command, project, shots):
    """Each shot's results by name, with the logic `x` and `y` of its pixels."""
    results = run_checks(command, project, SCRIPT, pixels=PIXELS, shots=shots)
    for each in shots:
        offsets = ((np.arange(PIXELS) + 0.5) / PIXELS - 0.5) * each["size"]
        x, y = np.meshgrid(each["eye"][0] + offsets, -each["eye"][2] - offsets)
        results[each["name"]] |= {"x": x, "y": y}
    return results


def letter(x, y, side, margin=0.0):
    """Whether a place is on an F that repeats every `side` metres, and `margin` from its edge."""

    def on(x, y):
        return LETTER[(y / side % 1 * 8).astype(int), (x / side % 1 * 8).astype(int)]

    round_it = [on(x + a, y + b) for a in (-margin, margin) for b in (-margin, margin)]
    return on(x, y), (np.array(round_it) == on(x, y)).all(axis=0)


def assert_shows(result, radiance, where=True, levels=2.5):
    """`radiance` is linear. `levels` are of 255, in sRGB."""
    seen = picture(result)
    where = np.broadcast_to(where, seen.shape[:2])
    expected = 255 * srgb(np.broadcast_to(radiance, seen.shape).astype(float))
    assert where.sum() > 20
    assert np.abs(seen - expected)[where].max() <= levels
