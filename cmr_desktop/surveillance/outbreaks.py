"""Which of a condition's high strata in one week are one outbreak, and which are separate."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from math import log

import numpy as np

from cmr_desktop.surveillance.expectation import Expectation
from cmr_desktop.surveillance.series import FEWEST_CASES

LEAST_RISE = 1.2  # times what was expected
WATCHING = 4  # how much likelier than an alert a rise may be, and still be worth watching
_MOST_SEPARATE = 3  # outbreaks among many practices; more are one widespread rise
_TINY = 1e-9


@dataclass(frozen=True)
class Stratum:
    """Bands and regions are codes, and 0 is all."""

    first_band: int = 0
    last_band: int = 0
    region: int = 0

    def holds(self, other: "Stratum") -> bool:
        has_ages = self.first_band <= other.first_band and other.last_band <= self.last_band
        return (has_ages or not self.first_band) and self.region in (0, other.region)

    def overlaps(self, other: "Stratum") -> bool:
        return self._shares_region(other) and self.is_near_in_age(other, 0)

    def touches(self, other: "Stratum") -> bool:
        """An outbreak does not stop at the edge of an age band."""
        return self._shares_region(other) and self.is_near_in_age(other, 1)

    def _shares_region(self, other: "Stratum") -> bool:
        return not (self.region and other.region) or self.region == other.region

    def is_near_in_age(self, other: "Stratum", bands: int) -> bool:
        gap = max(self.first_band - other.last_band, other.first_band - self.last_band)
        return not (self.first_band and other.first_band) or gap <= bands


@dataclass(frozen=True)
class Rise:
    stratum: Stratum
    observed: float
    expected: float
    dispersion: float
    cut: float  # the chance under which it is an alert
    largest: float  # the cases at the practice that has most; 0 if there is no other to compare

    @property
    def worth(self) -> float:
        """Its log likelihood ratio, less the evidence that one more alert needs."""
        ratio = self.observed * log(max(self.observed, _TINY) / max(self.expected, _TINY))
        return max(ratio - self.excess, 0) / max(self.dispersion, 1) + log(self.cut)

    @property
    def excess(self) -> float:
        return self.observed - self.expected

    @property
    def chance(self) -> float:
        expected = Expectation(np.array([max(self.expected, _TINY)]), np.array([self.dispersion]))
        return float(expected.chance_of_at_least(np.array([self.observed])).item())

    @property
    def is_high(self) -> bool:
        if self.observed < max(LEAST_RISE * self.expected, FEWEST_CASES):
            return False
        return self.chance <= WATCHING * self.cut

    def without(self, parts: Iterable["Rise"]) -> "Rise":
        inside = [each for each in parts if self.stratum.holds(each.stratum)]
        return replace(
            self,
            observed=self.observed - sum(each.observed for each in inside),
            expected=self.expected - sum(each.expected for each in inside),
        )


def outbreaks_among(rises: Sequence[Rise], regions: int) -> list[list[Rise]]:
    """For each outbreak, the rises that could stand for it. There are so many `regions` in all.

    One practice's outbreak is taken out of the wider rises that hold it.
    """
    by_stratum = {each.stratum: each for each in rises}
    alone = filter(None, (_at_one_practice(each, by_stratum.get(Stratum())) for each in rises))
    local = [[by_stratum[it.stratum] for it in each] for each in _grouped([*alone], regions)]
    taken = [part for each in local for part in each]
    rest = []
    for rise in rises:
        shared = [each for each in taken if each.stratum.overlaps(rise.stratum)]
        if not shared:
            rest.append(rise)
        elif all(rise.stratum.holds(it.stratum) for it in shared) and rise.without(shared).is_high:
            rest.append(rise.without(shared))
    return [*local, *_spread(rest, regions)]


def _at_one_practice(rise: Rise, whole: Rise | None) -> Rise | None:
    """That practice's part, if it has most of the cases and more than a general rise would give."""
    others = whole.without([rise]) if whole else None
    usual = rise.expected
    if others and others.expected > _TINY:
        usual *= max(others.observed / others.expected, 1)
    alone = replace(rise, observed=rise.largest, expected=usual)
    is_local = 2 * rise.largest > rise.observed and alone.excess > 0 and alone.worth > 0
    return alone if is_local else None


def _spread(rises: Sequence[Rise], regions: int) -> list[list[Rise]]:
    groups = _grouped(rises, regions)
    if len(groups) < 2:
        return [[*rises]] if rises else []
    whole = next((each for each in rises if each.stratum == Stratum()), None)
    # Strata that barely pass may be the highest of many that are raised a little.
    clear = [part for each in groups for part in each if part.worth > 0]
    if whole and (len(groups) > _MOST_SEPARATE or whole.without(clear).is_high):
        return [[whole]]

    def owners(rise: Rise) -> list[list[Rise]]:
        return [it for it in groups if any(rise.stratum.overlaps(part.stratum) for part in it)]

    return [[each for each in rises if owners(each) == [group]] for group in groups]


def _grouped(rises: Sequence[Rise], regions: int) -> list[list[Rise]]:
    """The likeliest set of them that share no case, with those that are one outbreak together."""

    def likelihood(parts: Sequence[Rise]) -> float:
        return parts[0].worth + sum(max(each.worth, 0) for each in parts[1:])

    ranked = sorted(rises, key=lambda each: -each.worth)
    parts = max((_apart([first, *ranked]) for first in ranked), key=likelihood, default=[])

    def is_one(part: Stratum, other: Stratum) -> bool:
        """So is a rise at the same ages in every region, though it is steeper in some."""
        alike = [each.stratum for each in parts if part.is_near_in_age(each.stratum, 0)]
        is_everywhere = len({each.region for each in alike} - {0}) >= regions
        return part.touches(other) or (is_everywhere and other in alike)

    groups: list[list[Rise]] = []
    for part in parts:
        joined = [it for it in groups if any(is_one(part.stratum, each.stratum) for each in it)]
        groups = [each for each in groups if each not in joined]
        groups.append([*(rise for each in joined for rise in each), part])
    return groups


def _apart(rises: Sequence[Rise]) -> list[Rise]:
    kept: list[Rise] = []
    for rise in rises:
        if not any(rise.stratum.overlaps(each.stratum) for each in kept):
            kept.append(rise)
    return kept
