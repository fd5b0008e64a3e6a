"""Fog maps and viewers, as the C# harness takes them."""


def map_of(walls, heights=None, wraps=(False, False), cell=(1.0, 1.0), blurs=0):
    return {
        "Size": walls.shape[::-1],
        "Cell": cell,
        "Wraps": wraps,
        "Walls": walls.tobytes(),
        "Heights": None if heights is None else heights.astype("<f4").tobytes(),
        "Blurs": blurs,
    }


def viewer_of(viewer):
    x, y = viewer.position
    names = "radius", "eye_height", "shape", "heading", "angle", "width"
    values = {name.title().replace("_", ""): getattr(viewer, name) for name in names}
    return values | {"Position": [x, 0, y]}
