"""A table or chart before it is shown or protected. Each column says what it could disclose."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import numpy as np

from cmr_desktop.core.counts import Counted, ratio
from cmr_desktop.core.tables import Field, Kind, Table

if TYPE_CHECKING:
    from cmr_desktop.core.exhibits import Exhibit

Data = TypeVar("Data")


@dataclass(frozen=True, eq=False)
class Classified:
    heading: str
    explanation: str = field(default="", kw_only=True)  # the heading's tooltip


@dataclass(frozen=True, eq=False)
class Words(Classified):
    """Text that is about nobody, such as a week or a model's name, or that is already screened."""

    texts: Sequence[str]
    numbers: np.ndarray | None = None  # if the texts are whole numbers, which sort as such


@dataclass(frozen=True, eq=False)
class Label(Classified):
    """A value from the records. A rare one discloses by appearing, so its row is left out."""

    texts: Sequence[str]
    behind: Counted


@dataclass(frozen=True, eq=False)
class Count(Classified):
    counted: Counted
    parts: tuple[str, ...] = ()  # the counts that add up to this one
    is_total: bool = False  # it is there only as the total of its parts
    adds_up: bool = True  # down the table, as records do and patients do not
    is_listed: bool = True  # otherwise it is here only because a reader can find it elsewhere
    falls: bool = False  # a reader knows that it does not rise from one row to the next
    is_estimate: bool = False  # from the counts beside it, and may change when they do not
    subtotals: Sequence[np.ndarray] = ()  # sets of rows whose sum another table may give
    subject: str = ""  # such as one condition or upload, whose counts are not another's
    same_as: str = ""  # the heading that it has in another table, or had when it was last released


@dataclass(frozen=True, eq=False)
class Derived(Classified):
    """From any counts and earlier figures. In a report they are protected, with NaN if hidden."""

    sources: tuple[str, ...]
    formula: Callable[..., np.ndarray]
    style: str = ".0%"
    words: Sequence[str] = ()  # if the formula gives a place among these


@dataclass(frozen=True, eq=False)
class Statistic(Classified):
    """Rounded to a step too coarse to give a count back, and hidden if it rests on too few."""

    values: np.ndarray
    behind: Counted
    step: float | np.ndarray
    style: str


@dataclass(frozen=True, eq=False)
class ScreenOnly:
    """A column that no report has, such as a model's loadings."""

    field: Field


# A bare field describes single records, so a table that has one is never released.
DraftColumn = Classified | ScreenOnly | Field


@dataclass(frozen=True)
class Relation:
    """What the method tells a reader about some counts: the limits of their weighted sum.

    A report's audit takes it as known, if it holds. It may not, where scores are tied.
    """

    weights: Mapping[tuple[int, str], int]  # by row and heading
    least: int = 0
    most: int = 0


@dataclass(frozen=True, eq=False)
class Draft:
    title: str
    columns: Sequence[DraftColumn]
    note: str = ""
    total: bool = False  # the rows share out a whole, which gets a row of its own in a report
    ranked_by: str = ""  # by protected values, since the true order would rank the hidden ones
    keys: np.ndarray | None = None  # what each row stands for, such as a cluster's number
    blocks: np.ndarray | None = None  # rows with the same number share out a whole of their own
    has_totals: bool = False  # its counts are the totals of other tables, under other names
    # The labels of the rows in other tables that its blocks, and then its subtotals, add up to.
    # Without them, each is taken to be any total that it equals.
    whole_labels: Sequence[Sequence[str]] = ()
    relations: Sequence[Relation] = ()
    printed: int = 110  # the most rows on a page; Excel and CSV have them all
    figure: "Exhibit | None" = None  # the chart that Copy the figure gives for this table

    @property
    def counts(self) -> list[Count]:
        return [column for column in self.columns if isinstance(column, Count)]

    def exact(self) -> Table:
        """As the screen shows it."""
        known: dict[str, np.ndarray] = {}  # with any total last, as formulas expect
        for count in self.counts:
            records = count.counted.records
            known[count.heading] = np.r_[records, records.sum()] if self.total else records
        fields = []
        for column in self.columns:
            if isinstance(column, Field | ScreenOnly):
                fields.append(column if isinstance(column, Field) else column.field)
            elif not isinstance(column, Count) or column.is_listed:
                fields.append(self._field(column, known))
        table = Table(self.title, tuple(fields), self.keys)
        if not self.ranked_by:
            return table
        rows = np.argsort(-table[self.ranked_by].values, stable=True)
        ranked = tuple(replace(each, values=each.values[rows]) for each in fields)
        return Table(self.title, ranked, None if self.keys is None else self.keys[rows])

    def reordered(self, rows: np.ndarray) -> "Draft":
        """For an order that follows from the protected values of its own columns."""
        assert self.keys is None and self.blocks is None and not self.relations
        return replace(self, columns=[_reordered(column, rows) for column in self.columns])

    def _field(self, column: Classified, known: dict[str, np.ndarray]) -> Field:
        heading, about = column.heading, column.explanation
        match column:
            case Words() if column.numbers is not None:
                return Field(heading, Kind.LABEL, column.numbers, style=".0f", explanation=about)
            case Words() | Label():
                return Field.of_text(heading, column.texts, explanation=about)
            case Count():
                records = column.counted.records  # NaN where a row has no count
                return Field(heading, Kind.COUNT, records, style=",.0f", explanation=about)
            case Statistic():
                known[heading] = np.r_[column.values, np.nan] if self.total else column.values
                return Field(
                    heading, Kind.STATISTIC, column.values, style=column.style, explanation=about
                )
        assert isinstance(column, Derived)
        sources = (known[name].astype(float) for name in column.sources)
        known[heading] = np.asarray(column.formula(*sources), float)
        values = known[heading][:-1] if self.total else known[heading]
        if column.words:
            texts = ("" if np.isnan(at) else column.words[int(at)] for at in values)
            return Field.of_text(heading, texts, Kind.DERIVED, about)
        style, counts = column.style, column.sources
        return Field(heading, Kind.DERIVED, values, style=style, counts=counts, explanation=about)


def _reordered(column: DraftColumn, rows: np.ndarray) -> DraftColumn:
    match column:
        case Words():
            numbers = None if column.numbers is None else column.numbers[rows]
            return replace(column, texts=[column.texts[at] for at in rows], numbers=numbers)
        case Label():
            texts = [column.texts[at] for at in rows]
            return replace(column, texts=texts, behind=column.behind[rows])
        case Count():
            assert not column.subtotals
            return replace(column, counted=column.counted[rows])
        case Statistic():
            step = np.broadcast_to(column.step, rows.shape)[rows]
            behind = column.behind[rows] if column.behind.records.size > 1 else column.behind
            return replace(column, values=column.values[rows], behind=behind, step=step)
        case ScreenOnly():
            return ScreenOnly(replace(column.field, values=column.field.values[rows]))
    assert isinstance(column, Derived)
    return column


class Shape(Enum):
    BARS = auto()  # `x` names each bar
    STACKS = auto()  # likewise, with the counts in `y` as shares of their sum
    BUBBLES = auto()  # `y` is three coordinates and a size
    DENSITY = auto()  # `y` is two coordinates, the spread along each, and a size
    BAND = auto()  # by week: a line, then its lower and upper bounds
    POINTS = auto()  # the first of `y`, with the others as curves
    LINES = auto()  # one for each `group`
    # By week: a line and its bounds, in a small chart for each `group`.
    PANELS = auto()
    # Likewise a line for each season, which is the `group`. The rest of `y` are thresholds.
    SEASONS = auto()
    CURVES = auto()  # one for each of `y`, against a line at 0
    FUNNEL = auto()  # a point for each row, among the `guides`; `group` says which are outside
    EFFECTS = auto()  # a small chart for each `group`, on a log scale; `y` ends with a row's name


@dataclass(frozen=True, eq=False)
class Guide:
    """A line that follows from a table and its note. NaN breaks it."""

    name: str
    x: np.ndarray
    y: np.ndarray


@dataclass(frozen=True, eq=False)
class Plot(Generic[Data]):
    """A chart of some of a table's columns. Its picture can hold nothing that the table lacks."""

    title: str
    shape: Shape
    table: Data
    x: str
    y: tuple[str, ...]
    description: str  # the text alternative
    across: str = ""
    up: str = ""
    group: str = ""
    diagonal: bool = False
    prints_table: bool = False  # under the chart, in a report
    guides: Sequence[Guide] = ()
    panel: str = ""  # seasons have a chart for each of its values

    def with_table(self, table: object) -> dict[str, Any]:
        """The fields of the same chart, of its table's exact or protected form."""
        return vars(self) | {"table": table}


def share(heading: str, top: str, bottom: str, style: str = ".0%", about: str = "") -> Derived:
    return Derived(
        heading, (top, bottom), lambda a, b: np.minimum(ratio(a, b), 1), style, explanation=about
    )


def share_is(
    part: tuple[int, str], rest: tuple[int, str], share: float, is_least: bool = True
) -> Relation:
    """`part` is the least count to reach this share of the two or, otherwise, is within 1 of it."""
    thousandths = round(1000 * share)
    return Relation({part: 1000 - thousandths, rest: -thousandths}, 0 if is_least else -999, 999)


def share_of_whole(part: tuple[int, str], whole: tuple[int, str], share: float) -> Relation:
    """`part` is the least count to reach this share of `whole`."""
    return Relation({part: 1000, whole: -round(1000 * share)}, 0, 999)


def share_of_total(count: str) -> Derived:
    return Derived("Share", (count,), lambda values: ratio(values, values[-1]), ".1%")


def round_ratios(low: float, high: float) -> list[float]:
    """Ticks for a logarithmic axis that runs through 1."""
    span = high / low
    steps = [1.1, 1.25, 1.5] if span < 2.2 else [1.5, 2, 3, 5] if span < 8 else [2, 5, 10, 100]
    ticks = [*(round(1 / step, 2) for step in steps), 1, *steps]
    return sorted(tick for tick in ticks if low <= tick <= high)
