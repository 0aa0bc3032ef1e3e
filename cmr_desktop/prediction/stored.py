"""What a project saves of a comparison of models, and of a simulation study."""

from cmr_desktop.core.schema import Classes, Schema
from cmr_desktop.prediction.code_sets import CodeSet
from cmr_desktop.prediction.counting import Attendance, Tally
from cmr_desktop.prediction.features import FeatureModel
from cmr_desktop.prediction.format_1 import numbers_from_tables, reasons_from_sentences
from cmr_desktop.prediction.funnel import Funnel
from cmr_desktop.prediction.inputs import Cause, LeftOut
from cmr_desktop.prediction.level_rates import LevelRates
from cmr_desktop.prediction.measures import Measures, Summary
from cmr_desktop.prediction.preparation import Category, Number, Predictors
from cmr_desktop.prediction.reasons import Problem, Reason, Refusal, Shortage
from cmr_desktop.prediction.regression import Regression
from cmr_desktop.prediction.result import (
    Assessment,
    Balance,
    Contrast,
    Effect,
    LaterOutcome,
    Matching,
    OutcomeResult,
    PredictionRun,
    Risks,
    Scored,
    Scoring,
    SiteValidation,
    Step,
    Study,
    Subgroup,
    TermSummary,
    Validation,
)
from cmr_desktop.prediction.settings import (
    FeatureSettings,
    ForestSettings,
    Model,
    Outcome,
    PredictionSettings,
    SimulationSettings,
)
from cmr_desktop.prediction.terms import Term
from cmr_desktop.prediction.trees import Trees
from cmr_desktop.prediction.trial import Representation, Scorecard

_CLASSES: Classes = {
    "prediction.Assessment": (Assessment,
        "auc curve calibration calibration_slope observed_over_expected subgroups "
        "subgroup_risks subgroup_aucs subgroup_slopes subgroup_flagged threshold clustering"),
    "prediction.Attendance": (Attendance, "repeats most_records"),
    "prediction.Balance": (Balance, "terms before after cases controls"),
    "prediction.Category": (Category, "name type levels has_pool thresholds"),
    "prediction.Cause": (Cause, "UNUSABLE OUTCOME AFTERWARDS LEAK DAY_NUMBER UNCHOSEN"),
    "prediction.CodeSet": (CodeSet, "name columns system main is_open marks codes titles"),
    "prediction.Contrast": (Contrast, "terms first second clustering"),
    "prediction.Effect": (Effect, "column levels values tally log_odds"),
    "prediction.Encoder": (Predictors, "inputs"),
    "prediction.FeatureModel": (FeatureModel, "scales network"),
    "prediction.FeatureSettings": (FeatureSettings, "layers penalty steps"),
    "prediction.ForestSettings": (ForestSettings, "trees as_published"),
    "prediction.Funnel": (Funnel, "column is_by_month units tally expected noise centre spread"),
    "prediction.LaterOutcome": (LaterOutcome, "outcome assessments funnels"),
    "prediction.LeftOut": (LeftOut, "column cause why others"),
    "prediction.LevelRates": (LevelRates, "rates sums"),
    "prediction.Matching": (Matching, "outcome ratio all_cases cases controls distances balance"),
    "prediction.Measures": (Measures, "auc precision ppv features brier slope"),
    "prediction.Model": (Model,
        "AUTOENCODER LASSO RANDOM_FOREST SIMPLE_REG ENHANCED_REG GRADIENT_BOOSTING"),
    "prediction.Number": (Number, "name low high mean spread has_blank"),
    "prediction.Outcome": (Outcome, "column positive blank_is_no"),
    "prediction.OutcomeResult": (OutcomeResult,
        "outcome records events scorecards summaries gaps reference models assessments "
        "steps flow important_with important_without baseline term_tally effects funnels"),
    "prediction.PredictionRun": (PredictionRun,
        "source fingerprint version settings choices by_patient attendance is_sample left_out "
        "refused representation training_digests strange_shares records blanks outcomes "
        "seconds validation matching trained_until contrast constants identity "
        "sites scoring"),
    "prediction.PredictionSettings": (PredictionSettings,
        "outcomes columns afterwards trusted important bands subgroups split_date test_from "
        "units repeats most_rows models features forest seed"),
    "prediction.Problem": (Problem, "TOO_FEW NOTHING_VARIES SEPARATION"),
    "prediction.Reason": (Reason,
        "IDENTIFIER PATIENT IGNORED DATE DAY_NUMBER CONSTANT EMPTY UNIQUE OUTCOME AFTERWARDS "
        "UNCHOSEN MADE_FROM SOURCE VALUE MISSING LEVEL RANGE PAIR SUM CODE AT_DISCHARGE "
        "RESTATES_DEFINITION RESTATES GROUPS_CODES REPEATS_CODES FOLLOWS_CODES"),
    "prediction.Refusal": (Refusal, "column shortage fewest of_patients"),
    "prediction.Regression": (Regression, "intercept terms term_weights feature_weights errors"),
    "prediction.Representation": (Representation, "predictors features"),
    "prediction.Risks": (Risks, "tally predicted"),
    "prediction.Scorecard": (Scorecard, "measures problems important influence used_ridge"),
    "prediction.Scored": (Scored, "outcome model risks funnels expected"),
    "prediction.Scoring": (Scoring,
        "source hashes attendance source_rows uploads outcomes repeated shifted unseen contrast "
        "keys"),
    "prediction.Shortage": (Shortage,
        "ABSENT NO_EVENTS NO_OTHERS BLANK_OTHERS FEW_EVENTS FEW_OTHERS"),
    "prediction.SimulationSettings": (SimulationSettings, "scenarios rows repeats seed"),
    "prediction.SiteValidation": (SiteValidation, "outcome column model fits assessment"),
    "prediction.Step": (Step, "OPEN KNOWN DRAWN TRAINED TESTED UNDATED UNUSED"),
    "prediction.Study": (Study, "version settings scorecards anchors seconds"),
    "prediction.Subgroup": (Subgroup, "column values rules_out"),
    "prediction.Summary": (Summary, "estimate variation"),
    "prediction.Tally": (Tally, "records patients events event_patients"),
    "prediction.Term": (Term, "column level"),
    "prediction.TermSummary": (TermSummary, "size known having means spreads patients"),
    "prediction.Trees": (Trees, "levels roots column threshold children value start line"),
    "prediction.Validation": (Validation,
        "source fingerprint attendance outcomes refused repeated can_spot_repeats shifted hashes "
        "contrast completed"),
}  # fmt: skip

SCHEMA = Schema("prediction", _CLASSES, [numbers_from_tables, reasons_from_sentences])
