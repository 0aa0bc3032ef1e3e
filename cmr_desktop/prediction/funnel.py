"""Observed against expected events in each hospital, specialty or month, with limits that allow
for honest differences between them (Spiegelhalter, 2005)."""

from dataclasses import dataclass

import numpy as np

from cmr_desktop.prediction.counting import Tally

WARNING_Z, ALARM_Z = 1.959964, 3.090232  # 95% and 99.8%
FEWEST_EXPECTED = 5  # events; a unit with fewer is drawn, but not judged
FEWEST_FOR_SPREAD = 4  # units
_WINSORISED = 0.1  # at each end


@dataclass(frozen=True, eq=False)
class Funnel:
    """Ratios are compared as square roots, whose variance does not depend on their size."""

    column: str
    is_by_month: bool
    units: tuple[str, ...]
    tally: Tally
    expected: np.ndarray
    noise: float  # the variance of a count of events, over its mean
    centre: float  # the typical unit's ratio
    spread: float  # τ: the standard deviation of the units' true square roots

    def limit(self, expected: np.ndarray, z: float) -> np.ndarray:
        return np.maximum(np.sqrt(self.centre) + z * self._errors(expected), 0) ** 2

    @property
    def is_judged(self) -> np.ndarray:
        return self.expected >= FEWEST_EXPECTED

    @property
    def scores(self) -> np.ndarray:
        """Each unit's standard errors from the centre, or NaN if it is not judged."""
        gaps = np.sqrt(self.tally.events / self.expected) - np.sqrt(self.centre)
        return np.where(self.is_judged, gaps / self._errors(self.expected), np.nan)

    @property
    def has_outliers(self) -> bool:
        return bool(self.outliers)

    @property
    def outliers(self) -> set[tuple[str, str, bool]]:
        """Each one's column and name, and whether it is above the limits."""
        pairs = zip(self.units, self.scores.tolist(), strict=True)
        return {(self.column, unit, score > 0) for unit, score in pairs if abs(score) > ALARM_Z}

    def _errors(self, expected: np.ndarray) -> np.ndarray:
        return np.sqrt(self.noise / (4 * np.where(expected > 0, expected, np.nan)) + self.spread**2)


def centre_and_spread(
    observed: np.ndarray, expected: np.ndarray, noise: float
) -> tuple[float, float]:
    """The most extreme units are pulled in first, so that an outlier cannot hide itself."""
    from scipy.special import ndtri

    judged = expected >= FEWEST_EXPECTED
    if (count := int(judged.sum())) < FEWEST_FOR_SPREAD:
        return round(float(observed.sum() / expected.sum()), 3), 0.0
    roots, weights = np.sqrt(observed / expected)[judged], 4 * expected[judged] / noise
    middle = np.median(roots)
    scores = _winsorised((roots - middle) * np.sqrt(weights))
    shift = scores @ np.sqrt(weights) / weights.sum()
    # Winsorising narrows even normal scores, and is undone by the same factor.
    normal = ndtri((np.arange(count) + 0.625) / (count + 0.25))
    narrowing = np.square(_winsorised(normal)).sum() / np.square(normal).sum()
    squares = np.square(scores - shift * np.sqrt(weights)).sum() / narrowing
    # Among a few units that can overshoot, and nothing is gained by exceeding the plain figure.
    squares = min(squares, weights @ (roots - np.average(roots, weights=weights)) ** 2)
    variance = (squares - (count - 1)) / (weights.sum() - weights @ weights / weights.sum())
    return round(float(middle + shift) ** 2, 3), round(float(np.sqrt(max(variance, 0))), 3)


def _winsorised(scores: np.ndarray) -> np.ndarray:
    ranked, cut = np.sort(scores), max(round(_WINSORISED * len(scores)), 1)
    return scores.clip(ranked[cut], ranked[-1 - cut])
