"""Reviewers' verdicts, the answer that stands for each encounter, and how well two agree."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from itertools import combinations

import numpy as np

from cmr_desktop.learning.metrics import UNKNOWN, Estimate

_PRIOR_PAIRS, _DRAWS = 2, 2000


class Answer(StrEnum):
    YES = "Yes"
    NO = "No"
    UNSURE = "Unsure"


@dataclass(frozen=True)
class Verdict:
    """The reviewer's name and the note are free text, which no report may have."""

    row: int  # a place among the review's encounters
    answer: Answer
    reviewer: str
    note: str = ""
    settles: bool = False  # it decides a disagreement, and leaves each reviewer's own as it was


@dataclass(frozen=True, eq=False)
class Opinions:
    """Of one encounter."""

    latest: dict[str, Verdict]  # by `who`
    settlement: Verdict | None = None

    @property
    def is_disputed(self) -> bool:
        return not self.settlement and len({each.answer for each in self.latest.values()}) > 1

    @property
    def answer(self) -> Answer:
        if self.is_disputed:
            return Answer.UNSURE
        return (self.settlement or next(iter(self.latest.values()))).answer

    @property
    def verdicts(self) -> list[Verdict]:
        return [*self.latest.values(), *filter(None, [self.settlement])]


@dataclass(frozen=True, eq=False)
class Agreement:
    reviewers: tuple[str, str]
    rows: np.ndarray  # the encounters that both read
    answers: np.ndarray  # a column for each reviewer
    kappa: Estimate

    @property
    def differs(self) -> np.ndarray:
        return np.asarray(self.answers[:, 0] != self.answers[:, 1])

    def least_kappa(self, differing: int) -> float:
        """Had they differed on at least so many. It says nothing of any smaller number."""
        first, second = (np.bincount(each, minlength=len(Answer)) for each in self.answers.T)
        by_chance = len(self.rows) - first @ second / len(self.rows)
        differing = max(differing, int(self.differs.sum()))
        return float(1 - differing / by_chance) if by_chance > differing else 0.0


def who(reviewer: str) -> str:
    """The same for ‘Dr. Shah’ and ‘dr shah’."""
    return "".join(filter(str.isalnum, reviewer.casefold()))


def opinions_of(verdicts: Iterable[Verdict]) -> dict[int, Opinions]:
    """A reviewer's new or changed answer reopens a disagreement that was settled."""
    found: dict[int, Opinions] = {}
    for verdict in verdicts:
        before = found.get(verdict.row) or Opinions({})
        if verdict.settles:
            found[verdict.row] = Opinions(before.latest, verdict)
            continue
        own = before.latest.get(name := who(verdict.reviewer))
        settlement = before.settlement if own and own.answer is verdict.answer else None
        found[verdict.row] = Opinions(before.latest | {name: verdict}, settlement)
    return found


def agreements(opinions: Mapping[int, Opinions]) -> list[Agreement]:
    """For each pair of reviewers, starting with the pair that has read the most in common."""
    pairs = defaultdict(list)
    for each in opinions.values():
        for first, second in combinations(sorted(each.latest), 2):
            pairs[first, second].append((each.latest[first], each.latest[second]))
    found = []
    for both in sorted(pairs.values(), key=len, reverse=True):
        answers = np.array([[list(Answer).index(each.answer) for each in two] for two in both])
        names = both[-1][0].reviewer, both[-1][1].reviewer
        rows = np.array([first.row for first, _ in both])
        found.append(Agreement(names, rows, answers, kappa(*answers.T)))
    return found


def kappa(first: np.ndarray, second: np.ndarray) -> Estimate:
    """Cohen's. The interval is from a Dirichlet posterior, so it has width when all agree."""
    given, answers = np.unique(np.r_[first, second], return_inverse=True)
    if (kinds := len(given)) == 1:
        return UNKNOWN
    pairs = answers[: len(first)] * kinds + answers[len(first) :]
    counts = np.bincount(pairs, minlength=kinds**2)
    likely = np.random.default_rng(0).dirichlet(counts + _PRIOR_PAIRS / kinds**2, _DRAWS)
    tables = np.vstack([counts / counts.sum(), likely]).reshape(-1, kinds, kinds)
    by_chance = (tables.sum(axis=1) * tables.sum(axis=2)).sum(axis=1)
    kappas = (np.trace(tables, axis1=1, axis2=2) - by_chance) / (1 - by_chance)
    value, (low, high) = kappas[0], np.quantile(kappas[1:], [0.025, 0.975])
    return Estimate(float(value), float(min(low, value)), float(max(high, value)))
