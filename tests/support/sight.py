"""Maps for the fog's sight, and three references: libtcod, single rays and docs/sight.md."""

import math
from fractions import Fraction

import numpy as np

MAP_KINDS = ("open", "sparse", "dense", "rooms")


def obstacle_map(kind, side, rng):
    if kind != "rooms":
        return rng.random((side, side)) < {"open": 0, "sparse": 0.03, "dense": 0.3}[kind]
    lines = np.arange(side) % 12 == 0
    doors = (rng.random((side // 2 + 1,) * 2) < 0.15).repeat(2, 0).repeat(2, 1)[:side, :side]
    return (lines[:, None] | lines) & ~doors


def rolling_hills(side, rng):
    y, x = np.ogrid[:side, :side]
    waves = rng.normal(size=(8, 3)) * (0.1, 0.1, 9)
    return sum(1.5 * np.sin(a * x + b * y + phase) for a, b, phase in waves).astype(np.float32)


def libtcod_view(blocked, origins, radius):
    """libtcod's union, with the map cropped to each viewer. Its disc leaves out the very rim."""
    import tcod.constants
    import tcod.map

    clear, out = ~blocked, np.zeros(blocked.shape, bool)
    algorithm = tcod.constants.FOV_SYMMETRIC_SHADOWCAST
    for x, y in np.asarray(origins).tolist():
        left, top = max(x - radius, 0), max(y - radius, 0)
        window = slice(top, y + radius + 1), slice(left, x + radius + 1)
        under = out[window]
        under |= tcod.map.compute_fov(clear[window], (y - top, x - left), radius, True, algorithm)
    return out


def ray_view(blocked, origin, radius, heights=None, eye=0):
    """One viewer's cells, each by rays of its own, in fractions. Heights are whole numbers."""
    rows, columns = blocked.shape

    def clear(target, axis, slope):
        depth, sign = abs(target[axis] - origin[axis]), 1 if target[axis] > origin[axis] else -1
        for k in range(1, depth):
            cell = [0, 0]
            cell[axis], cell[1 - axis] = (
                origin[axis] + sign * k,
                origin[1 - axis] + round(slope * k),
            )
            if not (0 <= cell[0] < columns and 0 <= cell[1] < rows):
                continue
            if blocked[cell[1], cell[0]]:
                return False
            if heights is not None:
                start, end, ground = (int(heights[y, x]) for x, y in (origin, target, cell))
                if ground > eye + start + Fraction(k, depth) * (end - start):
                    return False
        return True

    def slopes(depth, column, is_wall):
        """Just either side of the centre, or of every corner that could shade a wall's face."""
        marks = {Fraction(column, depth)}
        low, high = Fraction(2 * column - 1, 2 * depth), Fraction(2 * column + 1, 2 * depth)
        for k in range(1, depth + 1) if is_wall else ():
            marks.add(Fraction(2 * math.floor(high * k - Fraction(1, 2)) + 1, 2 * k))
        nudged = (mark + Fraction(side, 10**9) for mark in marks for side in (-1, 1))
        return (slope for slope in nudged if low < slope < high and abs(slope) < 1)

    out = np.zeros(blocked.shape, bool)
    for y, x in np.ndindex(blocked.shape):
        offset = x - origin[0], y - origin[1]
        if offset[0] ** 2 + offset[1] ** 2 <= radius**2:
            out[y, x] = offset == (0, 0) or any(
                clear((x, y), axis, slope)
                for axis in (0, 1)
                if abs(offset[axis]) >= abs(offset[1 - axis])
                for slope in slopes(abs(offset[axis]), offset[1 - axis], blocked[y, x])
            )
    return out


def documented_outline(viewer, cell):
    """`covers(dx, dy)` of docs/sight.md, and the deepest row that it can reach."""

    def fixed(value):
        return math.floor(4096 * value + 0.5)

    step, r = fixed(cell[1] / cell[0]), fixed(viewer.radius / cell[0])
    w = fixed(viewer.width / 2 / cell[0]) if viewer.shape == "rectangle" else 0
    hx, hy = fixed(math.cos(viewer.heading)), fixed(math.sin(viewer.heading))
    c, s = fixed(math.cos(viewer.angle / 2)), max(fixed(math.sin(viewer.angle / 2)), 1)

    def covers(dx, dy):
        x, y = 4096 * dx, step * dy
        along, across = x * hx + y * hy, abs(y * hx - x * hy)
        if viewer.shape == "rectangle":
            return 0 <= along <= 4096 * r and across <= 4096 * w
        is_round = viewer.shape == "circle" or viewer.angle >= math.tau
        return x * x + y * y <= r * r and (is_round or across * c <= along * s)

    return covers, (r + w + (r + w) // 4096) // min(step, 4096) + 1


def documented_view(blocked, viewer, heights, wraps, cell):
    """The loop of docs/sight.md, line for line, in whole numbers."""
    sizes, out = blocked.shape[::-1], np.zeros(blocked.shape, bool)
    covers, reach = documented_outline(viewer, cell)
    home = [math.floor(viewer.position[n] / cell[n]) for n in (0, 1)]

    def cell_at(dx, dy, clamp=False):
        index = []
        for start, offset, size, loops in zip(home, (dx, dy), sizes, wraps, strict=True):
            at = (start + offset) % size if loops else start + offset
            if abs(offset) >= size if loops else not (clamp or 0 <= at < size):
                return None
            index.insert(0, min(max(at, 0), size - 1))
        return tuple(index)

    def steps(metres):
        return None if math.isnan(metres) else math.floor(256 * float(np.float32(metres)))

    eye = steps(viewer.eye_height)
    feet = None if heights is None else steps(heights[cell_at(0, 0, clamp=True)])
    if cell_at(0, 0):
        out[cell_at(0, 0)] = True
    for ax, ay in (1, 0), (-1, 0), (0, 1), (0, -1):
        spans = [[-1, 1, 1, 1, -1, 0]]
        for d in range(1, reach + 1):
            following = []
            for ln, ld, hn, hd, rise, run in spans:
                first = (2 * d * (ln + ld) + ld) // (2 * ld) - d
                last = d - (2 * d * (hd - hn) + hd) // (2 * hd)
                for c in range(first, last + 1):
                    dx, dy = (ax * d, c) if ax else (c, ay * d)
                    at = cell_at(dx, dy)
                    wall = at and blocked[at]
                    ground = steps(heights[at]) if at and feet is not None else None
                    lit = wall or (c * ld >= d * ln and c * hd <= d * hn)
                    over = ground is None or (ground - feet) * run >= rise * d
                    if at and lit and over and covers(dx, dy):
                        out[at] = True
                    if wall:
                        continue
                    low = [ln, ld] if c == first else [2 * c - 1, 2 * d]
                    high = [hn, hd] if c == last else [2 * c + 1, 2 * d]
                    horizon = [rise, run]
                    if ground is not None and (ground - feet - eye) * run > rise * d:
                        horizon = [ground - feet - eye, d]
                    if following and following[-1][2:] == low + horizon:
                        following[-1][2:4] = high
                    else:
                        following.append(low + high + horizon)
            spans = following
    return out
