"""The paper's simulated records, and its four ways of handling them.

The appendix that gives the response functions is not available, so they are designed from the
text. Their shapes are drawn once, by lot. Only the three constants below are fitted, to the paper's
event rate and the AUCs of its true model.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from cmr_desktop.prediction.settings import Outcome, PredictionSettings
from cmr_desktop.records.coding import number_column
from cmr_desktop.records.dataset import Dataset

SCENARIOS = {
    1: "Raw data",
    2: "Correct categories",
    3: "Incorrect categories",
    4: "Incorrect categories and missing data",
}
PREDICTORS, MULTISTAGE = 100, 72
IMPORTANT_MULTISTAGE, IMPORTANT_CONTINUOUS = 8, 4
CORRELATION = 0.5
LARGEST_SHIFT = 80
MISSING_IF_NORMAL, MISSING_IF_ABNORMAL = 0.9, 0.05
OUTCOME = Outcome(column="y", positive=("1",))
NAMES = tuple(f"x{number}" for number in range(1, PREDICTORS + 1))

_FALLING_SHARE = 0.2
_ROWS_AT_ONCE = 2000  # few enough to stay in the cache
_INTERCEPT, _IMPORTANT_SIZE, _MINOR_SIZE = -4.5987, 0.3216, 0.0925


@dataclass(frozen=True, eq=False)
class Population:
    """A value for each predictor. A continuous one has one threshold, so `low` is `high`."""

    means: np.ndarray
    spreads: np.ndarray
    important: np.ndarray
    multistage: np.ndarray
    low: np.ndarray
    high: np.ndarray
    slopes: np.ndarray  # below `low` and above `high`; for a continuous one, its sign and bend
    shifts: np.ndarray  # of the incorrect thresholds
    goes_missing: np.ndarray

    def draw(self, rows: int, rng: np.random.Generator) -> np.ndarray:
        """Normal, with a correlation of 0.5 to the power of the distance between two columns."""
        scores = rng.standard_normal((PREDICTORS, rows), np.float32)
        for at in range(1, PREDICTORS):
            scores[at] = CORRELATION * scores[at - 1] + np.sqrt(1 - CORRELATION**2) * scores[at]
        return np.round(scores.T * self.spreads + self.means).astype(np.float32)

    def shapes(self, values: np.ndarray) -> np.ndarray:
        """Each predictor's effect, which is zero at its thresholds and negative where normal."""
        below, above = (self.low - values) / self.spreads, (values - self.high) / self.spreads
        outside = self.slopes[0] * np.tanh(below.clip(0) * 1.5)
        outside += self.slopes[1] * np.tanh(above.clip(0) * 1.5)
        staged = 2 * outside + np.maximum(np.maximum(below, above).clip(None, 0) * 2, -0.5)
        smooth = np.tanh(self.slopes[1] * above) / self.slopes[1] * self.slopes[0] * 1.5
        return np.where(self.multistage, staged, smooth)

    def effects(self, values: np.ndarray) -> np.ndarray:
        sizes = np.where(self.important, _IMPORTANT_SIZE, _MINOR_SIZE)
        effects = np.empty_like(values, np.float32)
        for at in range(0, len(values), _ROWS_AT_ONCE):
            effects[at : at + _ROWS_AT_ONCE] = self.shapes(values[at : at + _ROWS_AT_ONCE]) * sizes
        return effects

    def bands(self, correct: bool) -> dict[str, tuple[float, ...]]:
        edges = np.array([self.low, self.high]) + (0 if correct else self.shifts)
        return {name: tuple(np.unique(edges[:, at]).tolist()) for at, name in enumerate(NAMES)}


@cache
def population() -> Population:
    rng = np.random.default_rng(0)
    means, spreads = rng.uniform(150, 250, PREDICTORS), rng.uniform(70, 100, PREDICTORS)
    order = rng.permutation(PREDICTORS)
    multistage = order < MULTISTAGE
    important = (order < IMPORTANT_MULTISTAGE) | (order >= PREDICTORS - IMPORTANT_CONTINUOUS)

    def with_share_of_minor(share: float) -> np.ndarray:
        minor = np.flatnonzero(~important)
        chosen = rng.choice(minor, round(share * len(minor)), replace=False)
        return important | np.isin(np.arange(PREDICTORS), chosen)

    centre, reach = rng.uniform(-0.8, 0.8, PREDICTORS), rng.uniform(0.6, 1, PREDICTORS) * multistage
    low, high = (np.round(means + (centre + side * reach) * spreads) + 0.5 for side in (-1, 1))
    signs = np.where(rng.random(PREDICTORS) < _FALLING_SHARE, -1, 1)
    signs_and_bends = np.where(important, -1, signs), rng.uniform(0.3, 1, PREDICTORS)
    slopes = np.where(multistage, rng.uniform(0.3, 1.2, (2, PREDICTORS)), signs_and_bends)
    shifts = np.round(rng.uniform(-LARGEST_SHIFT, LARGEST_SHIFT, (2, PREDICTORS)))
    shifts = np.where(multistage, shifts, shifts[0]) * with_share_of_minor(0.5)
    missing = with_share_of_minor(0.9)
    return Population(means, spreads, important, multistage, low, high, slopes, shifts, missing)


@dataclass(frozen=True, eq=False)
class Sample:
    values: np.ndarray
    effects: np.ndarray
    events: np.ndarray
    blanks: np.ndarray  # in scenario 4

    @classmethod
    def draw(cls, rows: int, rng: np.random.Generator) -> "Sample":
        values = population().draw(rows, rng)
        effects = population().effects(values)
        events = rng.logistic(size=rows) < _INTERCEPT + effects.sum(axis=1)
        chances = np.where(effects < 0, np.float32(MISSING_IF_NORMAL), MISSING_IF_ABNORMAL)
        blanks = (rng.random(values.shape, np.float32) < chances) & population().goes_missing
        return cls(values, effects, events, blanks)

    def dataset(self, scenario: int) -> Dataset:
        values = np.where(self.blanks, np.nan, self.values) if scenario == 4 else self.values
        columns = map(number_column, NAMES, values.T)
        return Dataset.of(*columns, number_column(OUTCOME.column, self.events.astype(float)))


def scenario_settings(scenario: int) -> PredictionSettings:
    """The important predictors are given, as in the paper."""
    return PredictionSettings(
        outcomes=(OUTCOME,),
        important=tuple(np.array(NAMES)[population().important].tolist()),
        bands={} if scenario == 1 else population().bands(correct=scenario == 2),
    )
