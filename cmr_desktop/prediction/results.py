"""What a comparison keeps, so that opening a project recomputes nothing."""

from dataclasses import dataclass

import numpy as np

from cmr_desktop.core.tables import Table
from cmr_desktop.learning.metrics import Curve, Estimate
from cmr_desktop.prediction.inputs import LeftOut
from cmr_desktop.prediction.measures import Summary, npv_target
from cmr_desktop.prediction.regression import Regression
from cmr_desktop.prediction.settings import Model, Outcome, PredictionSettings, SimulationSettings
from cmr_desktop.prediction.trees import Trees
from cmr_desktop.prediction.trial import Representation, Scorecard
from cmr_desktop.records.choices import Choices


@dataclass(frozen=True, eq=False)
class Assessment:
    """One fitted model on one set of records that it has not seen."""

    auc: Estimate
    curve: Curve
    calibration: Table
    calibration_slope: Estimate
    observed_over_expected: float
    subgroups: Table


@dataclass(frozen=True, eq=False)
class OutcomeResult:
    """The models, assessments and description are the first repeat's."""

    outcome: Outcome
    records: int
    events: int
    scorecards: tuple[Scorecard, ...]
    summaries: dict[Model, dict[str, Summary]]  # by the name of the measure
    gaps: dict[Model, Estimate]  # each model's AUC less that of the `reference`
    reference: Model | None
    models: dict[Model, Regression | Trees]
    assessments: dict[Model, Assessment]
    flow: Table
    description: Table

    @property
    def prevalence(self) -> float:
        return self.events / self.records

    @property
    def npv(self) -> float:
        return npv_target(self.prevalence)

    @property
    def npv_is_trivial(self) -> bool:
        """Whether calling everyone negative would meet it."""
        return 1 - self.prevalence >= self.npv


@dataclass(frozen=True, eq=False)
class LaterOutcome:
    outcome: Outcome
    assessments: dict[Model, Assessment]
    table: Table


@dataclass(frozen=True, eq=False)
class Validation:
    source: str
    fingerprint: str
    outcomes: tuple[LaterOutcome, ...]
    refused: tuple[str, ...]
    repeated: int  # records that were set aside because the models were trained on them
    can_spot_repeats: bool
    shifted: tuple[str, ...]  # columns that now hold many more unknown values or blanks


@dataclass(frozen=True, eq=False)
class Matching:
    """Cases and their controls, as rows of the records that the comparison was made from."""

    outcome: Outcome
    ratio: int
    all_cases: int
    cases: np.ndarray
    controls: np.ndarray
    distances: np.ndarray
    balance: Table


@dataclass(frozen=True, eq=False)
class PredictionRun:
    source: str
    fingerprint: str
    version: str
    settings: PredictionSettings
    choices: Choices  # by which a later file is read
    by_patient: bool
    is_sample: bool
    left_out: tuple[LeftOut, ...]
    refused: tuple[str, ...]
    representation: Representation
    training_digests: np.ndarray
    strange_shares: dict[str, float]
    missing: Table
    outcomes: tuple[OutcomeResult, ...]
    seconds: dict[str, float]
    validation: Validation | None = None
    matching: Matching | None = None

    @property
    def repeats(self) -> int:
        """Those that were finished."""
        return len(self.outcomes[0].scorecards)

    def result_for(self, outcome: Outcome) -> OutcomeResult:
        return next(each for each in self.outcomes if each.outcome == outcome)


@dataclass(frozen=True, eq=False)
class Study:
    """The simulation study: each scenario's finished repeats."""

    version: str
    settings: SimulationSettings
    scorecards: dict[int, tuple[Scorecard, ...]]
    anchors: tuple[tuple[float, ...], ...]  # each sample's event rate and true-model AUCs
    seconds: dict[str, float]
