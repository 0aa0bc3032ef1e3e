"""What a comparison keeps, so that opening a project recomputes nothing."""

from dataclasses import dataclass, field
from enum import Enum, auto

import numpy as np

from cmr_desktop.learning.metrics import Curve, Estimate
from cmr_desktop.prediction.calibration import ratio_bounds
from cmr_desktop.prediction.counting import Attendance, Tally
from cmr_desktop.prediction.funnel import Funnel
from cmr_desktop.prediction.inputs import LeftOut
from cmr_desktop.prediction.measures import Summary, npv_target
from cmr_desktop.prediction.reasons import Refusal
from cmr_desktop.prediction.regression import Regression
from cmr_desktop.prediction.settings import Model, Outcome, PredictionSettings, SimulationSettings
from cmr_desktop.prediction.terms import Term
from cmr_desktop.prediction.trees import Trees
from cmr_desktop.prediction.trial import Representation, Scorecard
from cmr_desktop.records.choices import Choices
from cmr_desktop.records.dataset import Column

MATTERS = 0.01  # the smallest gap in AUC that is worth preferring a model for


@dataclass(frozen=True)
class Subgroup:
    column: str
    values: tuple[str, ...]  # if none, it is all but those that rule the outcome out
    rules_out: bool = False  # it is one of the two sides of such values


@dataclass(frozen=True, eq=False)
class Risks:
    """Observed and predicted, in each of several sets of records."""

    tally: Tally
    predicted: np.ndarray


@dataclass(frozen=True, eq=False)
class Assessment:
    """One fitted model on one set of records that it has not seen."""

    auc: Estimate
    curve: Curve
    calibration: Risks  # from the lowest predictions up
    calibration_slope: Estimate
    observed_over_expected: float
    subgroups: tuple[Subgroup, ...]
    subgroup_risks: Risks
    subgroup_aucs: tuple[Estimate, ...]
    subgroup_slopes: tuple[Estimate, ...] = ()
    subgroup_flagged: Tally | None = None  # the records of each whose risk reaches the `threshold`
    threshold: float | None = None
    clustering: float = 1.0  # how much patients' repeat records widen the variance of a count

    @property
    def ratio(self) -> Estimate:
        """Observed over expected."""
        events, records = self.curve.positives, self.curve.positives + self.curve.negatives
        predicted = self.calibration.predicted @ self.calibration.tally.records / records
        bounds = ratio_bounds(np.array(events), np.array(records), predicted, self.clustering)
        return Estimate(self.observed_over_expected, *map(float, bounds))


@dataclass(frozen=True, eq=False)
class TermSummary:
    """Some terms, within one set of records. What does not apply to a term is NaN."""

    size: int
    known: np.ndarray  # records with a value
    having: np.ndarray  # records with the level
    means: np.ndarray
    spreads: np.ndarray
    patients: np.ndarray | None  # with the level or, for a number, any value


@dataclass(frozen=True, eq=False)
class Contrast:
    """The same terms in two sets of records."""

    terms: tuple[Term, ...]
    first: TermSummary
    second: TermSummary
    clustering: float  # the number of records that the average record's patient has


@dataclass(frozen=True, eq=False)
class Effect:
    """How each model's log odds move with one input, from its median or its commonest level."""

    column: str
    levels: tuple[str, ...]  # empty texts for a number
    values: np.ndarray  # NaN for a category
    tally: Tally  # of training records with each level, or as far out as each value
    log_odds: dict[Model, np.ndarray]


class Step(Enum):
    OPEN = auto()
    KNOWN = auto()
    DRAWN = auto()
    TRAINED = auto()
    TESTED = auto()
    UNDATED = auto()
    UNUSED = auto()  # format 1 also left out the later records of patients seen in training


@dataclass(frozen=True, eq=False)
class OutcomeResult:
    """The models, assessments and important terms are the first repeat's."""

    outcome: Outcome
    records: int
    events: int
    scorecards: tuple[Scorecard, ...]
    summaries: dict[Model, dict[str, Summary]]  # by the name of the measure
    gaps: dict[Model, Estimate]  # each model's AUC less that of the `reference`
    reference: Model | None
    models: dict[Model, Regression | Trees]
    assessments: dict[Model, Assessment]
    steps: tuple[Step, ...]
    flow: Tally  # at each step
    important_with: TermSummary  # among the records with the outcome
    important_without: TermSummary
    baseline: Contrast | None = None  # with the outcome, and without
    term_tally: Tally | None = None  # of the training records that have each plain term
    effects: tuple[Effect, ...] = ()
    funnels: tuple[Funnel, ...] = ()  # by the `reference` model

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

    @property
    def ranked(self) -> list[Model]:
        return sorted(self.summaries, key=lambda m: -self.summaries[m]["auc"].estimate.value)

    @property
    def best(self) -> Model | None:
        return next(iter(self.ranked), None)

    @property
    def chosen(self) -> Model | None:
        """The one to describe and to use: LASSO, which can be read, unless it is clearly beaten."""
        if (best := self.best) is None or Model.LASSO not in self.summaries:
            return best
        gap = self.gaps.get(best)
        return best if gap and gap.low > 0 and gap.value >= MATTERS else Model.LASSO


@dataclass(frozen=True, eq=False)
class LaterOutcome:
    outcome: Outcome
    assessments: dict[Model, Assessment]
    funnels: tuple[Funnel, ...] = ()  # by the chosen model


Tested = OutcomeResult | LaterOutcome


@dataclass(frozen=True, eq=False)
class Validation:
    source: str
    fingerprint: str
    attendance: Attendance
    outcomes: tuple[LaterOutcome, ...]
    refused: tuple[Refusal, ...]
    repeated: int  # records that were set aside because the models were trained on them
    can_spot_repeats: bool
    shifted: tuple[str, ...]  # columns that now hold many more unknown values or blanks
    hashes: tuple[str, ...] = ("",)  # each file's SHA-256, which format 1 did not keep
    contrast: Contrast | None = None  # the training records, and these
    completed: int = 0  # records of the first file, whose outcome only this one makes known


@dataclass(frozen=True, eq=False)
class Scored:
    outcome: Outcome
    model: Model
    risks: np.ndarray  # NaN for a record that cannot have the outcome
    funnels: tuple[Funnel, ...]  # of the records whose outcome is known, if there are enough
    # By the code of the site, without its own effect. It is empty if there is no site.
    expected: np.ndarray = field(default_factory=lambda: np.zeros(0))


@dataclass(frozen=True, eq=False)
class Scoring:
    """A risk for every record of a file, which need not have the outcome."""

    source: str
    hashes: tuple[str, ...]
    attendance: Attendance
    source_rows: np.ndarray
    uploads: np.ndarray
    outcomes: tuple[Scored, ...]
    repeated: int  # records that the models were trained on
    shifted: tuple[str, ...]
    unseen: dict[str, int]  # records that differ in a column that had one value in training
    contrast: Contrast | None
    keys: tuple[Column, ...] = ()  # by which a record can be found: its ID, site and date


@dataclass(frozen=True, eq=False)
class SiteValidation:
    """Each record's risk is from a model that saw nothing of its site. Sites are the subgroups."""

    outcome: Outcome
    column: str
    model: Model
    fits: int
    assessment: Assessment


@dataclass(frozen=True, eq=False)
class Balance:
    """Both standardised differences are over the spread before matching."""

    terms: tuple[str, ...]
    before: np.ndarray
    after: np.ndarray
    cases: TermSummary  # after matching
    controls: TermSummary


@dataclass(frozen=True, eq=False)
class Matching:
    """Cases and their controls, as rows of the records that the comparison was made from."""

    outcome: Outcome
    ratio: int
    all_cases: int
    cases: np.ndarray
    controls: np.ndarray
    distances: np.ndarray
    balance: Balance


@dataclass(frozen=True, eq=False)
class PredictionRun:
    source: str
    fingerprint: str
    version: str
    settings: PredictionSettings
    choices: Choices  # by which a later file is read
    by_patient: bool
    attendance: Attendance
    is_sample: bool
    left_out: tuple[LeftOut, ...]
    refused: tuple[Refusal, ...]
    representation: Representation
    training_digests: np.ndarray
    strange_shares: dict[str, float]
    records: int  # with any outcome known
    blanks: dict[str, int]  # among those, in each input
    outcomes: tuple[OutcomeResult, ...]
    seconds: dict[str, float]
    validation: Validation | None = None
    matching: Matching | None = None
    trained_until: str = ""  # where it was split by time, the last value on the training side
    contrast: Contrast | None = None  # the first repeat's training records, and its test records
    constants: dict[str, str] = field(default_factory=dict)  # columns that varied only outside them
    identity: tuple[str, ...] = ()  # what `training_digests` are of; in format 1, the inputs
    sites: tuple[SiteValidation, ...] = ()
    scoring: Scoring | None = None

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
