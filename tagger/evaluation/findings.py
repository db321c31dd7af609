"""What a measurement reports, as plain data that can be printed, stored and drawn."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

Cell = str | int | float | None


class Unsupported(Exception):
    """The collection cannot support a measurement. The message says what it lacks."""


@dataclass(frozen=True)
class Table:
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    # A long table that only the report and the JSON hold.
    detail: bool = False


@dataclass(frozen=True)
class Curves:
    """Lines of (x, y) points, with y between 0 and 1."""

    name: str
    title: str
    x_label: str
    y_label: str
    lines: Mapping[str, Sequence[tuple[float, float]]]
    # Given ticks are spaced evenly. Without them x is a share too, and y = x is the ideal.
    ticks: Sequence[int] = ()


@dataclass(frozen=True)
class Heatmap:
    name: str
    title: str
    x_label: str
    y_label: str
    values: Sequence[Sequence[float]]


@dataclass(frozen=True)
class Example:
    photo: int
    source: str
    fault: str
    leading_tags: Sequence[str]
    truth: Sequence[str]


@dataclass
class Findings:
    notes: list[str] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    plots: list[Curves | Heatmap] = field(default_factory=list)
    examples: list[Example] = field(default_factory=list)


def show(cell: Cell) -> str:
    if cell is None:
        return "–"
    return f"{cell:.3f}" if isinstance(cell, float) else str(cell)
