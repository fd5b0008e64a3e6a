"""Derivatives as further expressions, so that every back end gets normals for free."""

from collections.abc import Sequence
from typing import Any

from .expression import POSITION, Expr, Program, Scalar, Step, Vector, apply, cos, less, sin

_Pair = tuple[Scalar, Scalar]  # a value, and its rate of change


def _chain_rule(step: Step, arguments: list[Any]) -> _Pair:
    pairs: list[_Pair] = [a if isinstance(a, tuple) else (a, 0.0) for a in arguments]
    value = apply(str(step.name), *(pair[0] for pair in pairs))
    (a, da), (b, db) = pairs[0], pairs[-1]
    match step.name:
        case "add":
            return value, da + db
        case "sub":
            return value, da - db
        case "mul":
            return value, da * b + db * a
        case "div":
            return value, (da - value * db) / b
        case "sin":
            return value, cos(a) * da
        case "cos":
            return value, sin(a) * -da
        case "sqrt":
            return value, da * 0.5 / value
        case "min":
            return value, db + less(a, b) * (da - db)
        case "max":
            return value, db + less(b, a) * (da - db)
        case "less":
            return value, 0.0
    raise NotImplementedError(step.name)


def derivative(outputs: Sequence[Scalar], direction: Vector) -> list[Scalar]:
    """How fast each output changes as `POSITION` moves along `direction`."""
    program = Program(outputs)
    rates = {axis.name: rate for axis, rate in zip(POSITION, direction, strict=True)}
    inputs: dict[str, _Pair] = {
        step.name: (Expr(step.name), rates.get(step.name, 0.0))
        for step in program.steps
        if isinstance(step.name, str) and not step.arguments
    }
    return [r[1] if isinstance(r, tuple) else 0.0 for r in program.run(inputs, _chain_rule)]


def jacobian_columns(warped: Sequence[Scalar]) -> list[Vector]:
    """The images of +X, +Y and +Z under a traced warp."""
    axes = ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0))
    return [(x, y, z) for x, y, z in (derivative(warped, axis) for axis in axes)]


def _cross(a: Vector, b: Vector) -> Vector:
    return (a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0])


def warped_normal(warped: Sequence[Scalar], normal: Vector) -> Vector:
    """`normal` through the inverse transpose of the Jacobian, not yet scaled to length one.

    Cofactors stand in for the inverse: they differ by the determinant, and need no division.
    """
    dx, dy, dz = jacobian_columns(warped)
    cofactors = (_cross(dy, dz), _cross(dz, dx), _cross(dx, dy))
    x, y, z = (sum(c[i] * n for c, n in zip(cofactors, normal, strict=True)) for i in range(3))
    return x, y, z
