"""The back end that prints expressions as source code. A language is one `Language`.

Whatever depends on a kernel's numbers alone, such as the sine of its heading, is hoisted out as a
*constant*, which the game works out in double precision when a number changes.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from .expression import Expr, Program, Scalar, Vector

ARITHMETIC = {"add": "({} + {})", "sub": "({} - {})", "mul": "({} * {})", "div": "({} / {})"}
_LONGEST_INLINED = 60  # characters


@dataclass(frozen=True)
class Language:
    """How a language spells things, as format strings."""

    #: For Blender's X, Y and Z in turn: a sign, and the engine's axis.
    axes: tuple[str, str, str]
    #: From the digits of a float.
    number: str
    #: Each operation, from its arguments. The result must be safe to use as an argument.
    operations: Mapping[str, str]
    #: A line that gives a {name} to a {value}.
    local: str
    #: Reads the constant {number}, which is also the {lane} of a {row} of four.
    constant: str
    #: Reads the kernel's number called {name}.
    parameter: str = ""

    def to_blender(self, vector: Vector) -> Vector:
        x, y, z = (vector["xyz".index(axis[1])] * float(axis[0] + "1") for axis in self.axes)
        return x, y, z

    def to_engine(self, vector: Vector) -> Vector:
        parts = {a[1]: v * float(a[0] + "1") for a, v in zip(self.axes, vector, strict=True)}
        return parts["x"], parts["y"], parts["z"]

    def unit_axes(self) -> list[Vector]:
        """The engine's X, Y and Z, in Blender's axes."""
        return [self.to_blender(a) for a in ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0))]

    def argument(self, name: str) -> Vector:
        """A function's vector argument, in Blender's axes."""
        return self.to_blender((Expr(f"{name}.x"), Expr(f"{name}.y"), Expr(f"{name}.z")))


class Constants:
    """The constants that some functions share, each once."""

    def __init__(self, first: Sequence[Scalar] = ()) -> None:
        self.values: list[Scalar] = []
        self._numbers: dict[object, int] = {}
        for value in first:
            self.number_of(value)

    def number_of(self, value: Scalar) -> int:
        number = self._numbers.setdefault(Program([value]).steps, len(self.values))
        if number == len(self.values):
            self.values.append(value)
        return number


def print_body(
    outputs: Sequence[Scalar], language: Language, constants: Constants | None = None
) -> tuple[str, list[str]]:
    """The lines that work out `outputs`, and how each is then spelled.

    An input with a dot in its name is part of an argument, and any other is a kernel's number. With
    `constants`, all that depends on no argument is added to them, and read from there.
    """
    program = Program(outputs)
    readers = Counter([*program.outputs, *(a for step in program.steps for a in step.arguments)])
    fixed: dict[int, Scalar] = {}
    spelled: dict[int, str] = {}
    lines: list[str] = []

    def keep(number: int, text: str) -> None:
        if readers[number] > 1 or len(text) > _LONGEST_INLINED:
            lines.append(language.local.format(name=f"v{len(lines)}", value=text))
            text = f"v{len(lines) - 1}"
        spelled[number] = text

    def read(number: int) -> str:
        if number not in spelled and constants:
            place = constants.number_of(fixed[number])
            keep(number, language.constant.format(number=place, row=place // 4, lane=place % 4))
        return spelled[number]

    for number, step in enumerate(program.steps):
        if isinstance(step.name, float):
            fixed[number], spelled[number] = step.name, _number(step.name, language)
        elif "." in step.name:
            keep(number, step.name)
        elif constants and all(argument in fixed for argument in step.arguments):
            fixed[number] = Expr(step.name, tuple(fixed[a] for a in step.arguments))
        elif step.arguments:
            keep(number, language.operations[step.name].format(*map(read, step.arguments)))
        else:
            keep(number, language.parameter.format(name=step.name))
    results = [read(output) for output in program.outputs]
    return "".join(lines), results


def print_function(
    template: str, vectors: Sequence[Vector], language: Language, constants: Constants | None = None
) -> str:
    """Fills a template's {body}, and its {0}, {1}... with each result as "x, y, z", engine axes."""
    outputs = [part for vector in vectors for part in language.to_engine(vector)]
    body, parts = print_body(outputs, language, constants)
    return template.format(
        *(", ".join(parts[i : i + 3]) for i in range(0, len(parts), 3)), body=body
    )


def _number(value: float, language: Language) -> str:
    digits = repr(value)
    return language.number.format(digits if "." in digits else digits.replace("e", ".0e"))
