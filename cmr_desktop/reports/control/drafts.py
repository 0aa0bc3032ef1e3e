"""A table before disclosure control. Each column says what it could disclose."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from cmr_desktop.learning.metrics import ratio
from cmr_desktop.reports.control.people import Counted


@dataclass(frozen=True, eq=False)
class Classified:
    heading: str


@dataclass(frozen=True, eq=False)
class Words(Classified):
    """Text that is about nobody, such as a week or a model's name, or that is already screened."""

    texts: Sequence[str]


@dataclass(frozen=True, eq=False)
class Label(Classified):
    """A value from the records. A rare one discloses by appearing, so its row is left out."""

    texts: Sequence[str]
    behind: Counted


@dataclass(frozen=True, eq=False)
class Count(Classified):
    counted: Counted
    parts: tuple[str, ...] = ()  # the headings of counts that add up to this one
    is_total: bool = False  # it is there only as the total of its parts
    adds_up: bool = True  # down the table, as records do and patients do not
    is_listed: bool = True  # otherwise it is here only because a reader can find it elsewhere


@dataclass(frozen=True, eq=False)
class Derived(Classified):
    """Its formula is given only the protected values of earlier columns, with NaN where hidden."""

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
class Draft:
    title: str
    columns: Sequence[Classified]
    note: str = ""
    total: bool = False  # the rows share out a whole, which gets a row of its own
    ranked_by: str = ""  # by protected values, since the true order would rank the hidden ones
    keys: np.ndarray | None = None  # as in the table on the screen
    blocks: np.ndarray | None = None  # rows with the same number share out a whole of their own
    totals_recur: bool = True  # other tables share them out differently, which can narrow them
    printed: int = 110  # the most rows on a page; Excel and CSV have them all


def share(heading: str, top: str, bottom: str, style: str = ".0%") -> Derived:
    return Derived(heading, (top, bottom), lambda a, b: np.minimum(ratio(a, b), 1), style)


def share_of_total(count: str) -> Derived:
    return Derived("Share", (count,), lambda values: ratio(values, values[-1]), ".1%")
