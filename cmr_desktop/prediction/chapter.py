"""Which exhibits a report has, with the method and settings: what TRIPOD+AI asks of results."""

from collections.abc import Callable, Iterator, Sequence

from cmr_desktop.core.chapters import Chapter, Item
from cmr_desktop.core.counts import fewer
from cmr_desktop.core.exhibits import Exhibit
from cmr_desktop.core.statements import ColumnName, Listed, Named, Statement, Value
from cmr_desktop.core.wording import HIDDEN, listed
from cmr_desktop.learning.presenting import describe_settings
from cmr_desktop.prediction import exhibits, findings, study
from cmr_desktop.prediction.exhibits.insides import readable
from cmr_desktop.prediction.exhibits.tripod import tripod_index
from cmr_desktop.prediction.generator import SCENARIOS
from cmr_desktop.prediction.inputs import LeftOut
from cmr_desktop.prediction.later import differing
from cmr_desktop.prediction.measures import RECALL
from cmr_desktop.prediction.result import PredictionRun, Scored, Step, Study, Tested
from cmr_desktop.prediction.settings import Outcome
from cmr_desktop.records.definitions import ALL, banding, columns, derivation, filters, values_of
from cmr_desktop.records.extract import Extract

TITLE = "Prediction"
_MOST_IN_FULL = 3  # outcomes
_SIDES = Step.TRAINED, Step.TESTED
_METHOD = (
    "Each model was fitted on the training records and tested on the rest. Blanks were filled, "
    "and inputs chosen, within the training records alone. A blank number became the mean, with a "
    "variable to mark it, and a blank category a level of its own. Numbers were standardised, and "
    "LASSO also had their squares, cubes and logs. A code counted in any position, and towards its "
    "category. Penalties were chosen by 10-fold cross-validation. Classes were not rebalanced. "
    "Each model’s log odds were then recalibrated along a line, fitted to predictions for "
    "training records that it had not learnt from.",
    "The AUC is the chance that a record with the outcome scores above one without: 0.5 is "
    "guessing and 1 is perfect. With three or more splits, its interval is a t interval with "
    "Nadeau and Bengio’s correction for their overlap; with fewer, DeLong’s. The best model is "
    "picked on the test records, so its lead is slightly flattered. LASSO is the model described, "
    "unless another clearly beats it. Curves, calibration, net benefit, subgroups and odds ratios "
    "are of the first split. The intervals of the AUC and of observed over expected allow for "
    "patients’ repeat records. Those of slopes, sensitivities and PPVs do not.",
)
_METHOD_IN_FORMAT_1 = (
    "Each model was fitted on about 70% of the records and tested on the rest. Blanks were filled, "
    "and inputs chosen, within the training records alone. The risks were not recalibrated."
)
_OF_SITES = (
    "The model was also made again from the start without each site, and tested there. "
    "Sites’ AUCs are pooled by random effects, on the logit scale."
)
_OF_FUNNELS = (
    "Funnel plots compare square roots of observed over expected. Their limits add a variance "
    "between units, estimated with the highest and lowest tenth pulled in (Spiegelhalter, 2005). "
    "Expected events leave out the unit’s own effect, and allow for the ways in which its patients "
    "differ. A regression’s funnels use all the records, and those of trees the test records."
)
_STUDY_METHOD = (
    "The study repeats the paper’s comparison on synthetic records whose true risks are known. In "
    "each scenario and repeat, the models are fitted on 70% of the records and tested on the rest. "
    "The AUC is the chance that a record with the outcome scores above one without. The paper’s "
    "precision is the PPV at 70% sensitivity, and its fixed NPV is 0.95. CV is the standard "
    "deviation over repeats, divided by the mean."
)
_THRESHOLD = (
    f"The threshold below is the one that finds {RECALL:.0%} of the events, as the published "
    "comparison does. It was not chosen for any clinical decision."
)
_LIMITATION = (
    "A model shows association, not cause, and may do worse at another time or place. None has "
    "been validated for use in anyone’s care."
)


def chapter(run: PredictionRun | Study, extract: Extract | None) -> Chapter:
    """The open records tell whether the limits in an outcome's definition may be given."""
    if isinstance(run, Study):
        return _of_study(run)
    files = (("Validation file", run.validation), ("Scored file", run.scoring))
    found = findings.findings(run)
    return Chapter(
        TITLE,
        found,
        [item for item in _items(run) if item.exhibits],
        _method(run),
        [_LIMITATION],
        _settings(run, extract),
        scope=[*_filters(run, extract), ("Training and testing", _split(run))],
        definitions=[
            (ColumnName(each.column), _outcome(run, each, extract))
            for each in run.settings.outcomes
        ],
        inputs=[(name, sha256) for name, later in files if later for sha256 in later.hashes],
        answers=findings.answers_among(found),
    )


def _of_study(run: Study) -> Chapter:
    items = [
        Item("AUC in each scenario", [study.areas(run)]),
        Item("Results and the paper’s", [study.results(run)], rows=ALL),
        Item("The generator", [study.anchors(run)]),
    ]
    return Chapter(
        "Simulation study",
        [study.verdict(run)],
        items,
        [_STUDY_METHOD],
        ["The simulated records are synthetic, so the study says nothing of any patient."],
        [("Settings", describe_settings(run.settings)), ("Program version", run.version)],
        scope=[("Records", "Synthetic, and made by the program")],
        definitions=[(f"Scenario {n}", SCENARIOS[n]) for n in sorted(run.scorecards)],
    )


def _items(run: PredictionRun) -> Iterator[Item]:
    every = run.outcomes
    full = [(result, result.chosen) for result in every[:_MOST_IN_FULL] if result.chosen]
    written = [(r, model) for r, chosen in full if (model := readable(r, chosen))]
    is_one, are_few = len(every) == 1, len(every) <= _MOST_IN_FULL

    def of_each(describe: Callable[..., Exhibit]) -> list[Exhibit]:
        return [describe(run, result) for result, _ in full]

    def of_chosen(describe: Callable[..., Exhibit]) -> list[Exhibit]:
        return [describe(run, result, model) for result, model in full]

    at_threshold = [
        exhibits.threshold(run, r, m, r.assessments[m].curve.cutoff_for_sensitivity(RECALL))
        for r, m in full
    ]
    yield Item("Calibration, the model in use", of_chosen(exhibits.calibration), rows=0)
    yield Item("Net benefit", of_chosen(exhibits.benefit))
    yield Item("AUC for each outcome", [] if is_one else [exhibits.outcomes(run)], rows=ALL)
    yield Item("Flow of records", [exhibits.flow(run, result) for result in every], are_few)
    yield Item("Baseline", of_each(exhibits.baseline), is_one, rows=30)
    yield Item("Training and testing", [exhibits.sides(run)], False)
    yield Item("Missing data", [exhibits.missing(run)], rows=6)
    yield Item("Sample size", of_each(exhibits.sample_size), is_one)
    yield Item("The models", [exhibits.models(run, result) for result in every], are_few)
    yield Item("Calibration, all models", of_each(exhibits.assessed), False)
    yield Item("ROC curves", of_each(exhibits.roc), is_one)
    yield Item("Accuracy at a threshold", at_threshold, lead_in=_THRESHOLD)
    yield Item("Subgroups", of_chosen(exhibits.subgroups), is_one, rows=30)
    yield Item("Subgroups’ slopes", of_chosen(exhibits.subgroup_slopes), False)
    yield Item("Subgroups at the threshold", of_chosen(exhibits.subgroup_accuracy), False, 30)
    yield Item("Leaving out each site", [exhibits.sites(run, each) for each in run.sites], rows=30)
    yield Item("Variables that matter", of_each(exhibits.variables), False, 10)
    yield Item("Odds ratios", [exhibits.odds_ratios(run, *each) for each in written], is_one, 20)
    yield Item("Shapes of effects", of_chosen(exhibits.effects), is_one)
    yield Item("The equation", [exhibits.equation(run, *each) for each in written], False)
    yield Item("Important variables", of_each(exhibits.description), False)
    yield from _funnels(run, [result for result, _ in full], "Funnel plots", "", is_one)
    yield from _later_items(run)
    yield Item("Matched controls", [exhibits.balance(run, run.matching)] if run.matching else [])
    yield Item("TRIPOD+AI index", [tripod_index(run)], rows=ALL)


def _later_items(run: PredictionRun) -> Iterator[Item]:
    if validation := run.validation:
        pairs = ((each, run.result_for(each.outcome).chosen) for each in validation.outcomes)
        later = [(each, model) for each, model in pairs if model]
        tables = [exhibits.assessed(run, each) for each, _ in later]
        yield Item("On a later file", tables, variant="later")
        for name, describe, is_printed in (
            ("calibration", exhibits.calibration, True),
            ("net benefit", exhibits.benefit, False),
            ("subgroups", exhibits.subgroups, False),
            ("subgroups’ slopes", exhibits.subgroup_slopes, False),
            ("subgroups at the threshold", exhibits.subgroup_accuracy, False),
        ):
            shown = [describe(run, *each) for each in later[:_MOST_IN_FULL]]
            yield Item(f"Later file: {name}", shown, is_printed, rows=0, variant="later")
    for variant, file in (("later", run.validation), ("scored", run.scoring)):
        if file:
            name = f"{variant.capitalize()} file"
            differs = bool(file.contrast and differing(file.contrast))
            shown = [exhibits.differences(run, file)]
            yield Item(f"{name}: differences", shown, differs, rows=5, variant=variant)
            yield from _funnels(run, file.outcomes, f"{name}: funnel plots", variant, False)
    if run.scoring:
        by_site = [exhibits.expected(run.scoring, each) for each in run.scoring.outcomes]
        yield Item("Scored file: expected by site", by_site[:_MOST_IN_FULL], False)


def _funnels(
    run: PredictionRun,
    owners: Sequence[Tested | Scored],
    name: str,
    variant: str,
    prints_first: bool,
) -> Iterator[Item]:
    """Those with a unit outside the limits are printed, and perhaps the first in any case."""
    main, others = list[Exhibit](), list[Exhibit]()
    for owner in owners[:_MOST_IN_FULL]:
        for at, found in enumerate(owner.funnels):
            is_main = found.has_outliers or (prints_first and at == 0)
            (main if is_main else others).append(exhibits.funnel(run, owner, found))
    yield Item(name, main, rows=8, variant=variant)
    yield Item(f"{name} with no outlier", others, False, 8, variant=f"{variant} clear".strip())


def _method(run: PredictionRun) -> list[str]:
    if run.contrast is None:
        return [_METHOD_IN_FORMAT_1, _METHOD[1]]
    owners: list[Tested | Scored] = [*run.outcomes]
    owners += (each for later in (run.validation, run.scoring) if later for each in later.outcomes)
    further = {_OF_SITES: bool(run.sites), _OF_FUNNELS: any(each.funnels for each in owners)}
    return [*_METHOD, *(text for text, is_used in further.items() if is_used)]


def _outcome(run: PredictionRun, outcome: Outcome, extract: Extract | None) -> Value:
    rules = (rule for rule in run.choices.derived if rule.name == outcome.column)
    said = Statement.of(
        "A record has the outcome if this is {any}{values}. One in which it is missing {fate}.",
        any="any of " if len(outcome.positive) > 1 else "",
        values=values_of(outcome.column, outcome.positive, any_number=False),
        fate="does not have the outcome" if outcome.blank_is_no else "is excluded",
    )
    return Statement.joining([*(derivation(rule, extract) for rule in rules), said])


def _filters(run: PredictionRun, extract: Extract | None) -> Iterator[tuple[Value, Value]]:
    if extract and extract.choices.filters == run.choices.filters:
        yield from filters(extract)
    elif run.choices.filters:
        yield "Filters", "They cannot be given, since they have been changed on the Data tab."


def _split(run: PredictionRun) -> Value:
    if not (run.settings.split_date and run.trained_until):
        return findings.basis(run).statement
    first = run.outcomes[0]
    trained, tested = (first.flow.everyone[[first.steps.index(step)]] for step in _SIDES)
    return Statement.of(
        "Trained on records whose {column} is up to and including {until}, and tested on later "
        "ones{apart}.",
        column=ColumnName(run.settings.split_date),
        until=Named(run.trained_until, fewer(trained, tested), HIDDEN),
        apart=" of other patients" if Step.UNUSED in first.steps and run.by_patient else "",
    )


def _settings(run: PredictionRun, extract: Extract | None) -> list[tuple[str, Value]]:
    settings, alike = run.settings, dict[str, list[LeftOut]]()
    for each in run.left_out:
        alike.setdefault(each.reason, []).append(each)
    left_out = tuple(
        Statement.of("{names} ({why})", names=columns(e.column for e in own), why=own[0].reason_for)
        for own in alike.values()
    )
    important = columns(settings.important) if settings.important else "Selected in training"
    return [
        ("Models", listed(settings.models, ALL)),
        ("Inputs", columns(run.representation.predictors.columns)),
        ("Important variables", important),
        *(("Bands", banding(name, edges, extract)) for name, edges in settings.bands.items()),
        ("Columns left out", Listed(left_out, has_commas=True) if left_out else "None"),
        ("Autoencoder", describe_settings(settings.features)),
        ("Random forest", describe_settings(settings.forest)),
        ("Seed", str(settings.seed)),
        ("Program version", run.version),
    ]
