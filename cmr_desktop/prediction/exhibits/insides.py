"""The models themselves: what matters to them, their odds ratios, shapes and equations."""

from collections import Counter
from math import floor, log10, nan

import numpy as np

from cmr_desktop.core.audience import Audience
from cmr_desktop.core.counts import Counted, fewer
from cmr_desktop.core.drafts import (
    Draft,
    Label,
    Plot,
    Shape,
    Statistic,
    Words,
)
from cmr_desktop.core.exhibits import exhibit
from cmr_desktop.core.wording import HIDDEN
from cmr_desktop.learning.metrics import Z95
from cmr_desktop.prediction.counting import Tally
from cmr_desktop.prediction.exhibits.columns import (
    input_name,
    term_names,
    term_words,
    title_of,
)
from cmr_desktop.prediction.preparation import Category, Number
from cmr_desktop.prediction.regression import Regression
from cmr_desktop.prediction.result import (
    OutcomeResult,
    PredictionRun,
    Step,
)
from cmr_desktop.prediction.settings import Model
from cmr_desktop.prediction.sides import modelled_sides
from cmr_desktop.prediction.terms import Term

INFLUENCE, ODDS_RATIO = "Influence", "Odds ratio"
_FLAGS = (("1", "0"), ("Yes", "No"))  # which read better the other way about
_POWERS = ("", ", squared", ", cubed", ", log")


@exhibit("prediction.variables")
def variables(audience: Audience, run: PredictionRun, result: OutcomeResult) -> Draft:
    cards, behind = result.scorecards, run.attendance.at_least([result.records])
    kept = Counter(name for card in cards for name in card.influence)
    important = Counter(name for card in cards for name in {t.column for t in card.important})
    influence = {
        name: float(np.mean([card.influence.get(name, 0) for card in cards]))
        for name in sorted(kept | important)
    }
    names = sorted(influence, key=lambda name: (-influence[name], -important[name]))

    def of_repeats(heading: str, counts: Counter[str], user: str) -> Statistic:
        shares = np.array([counts[name] / len(cards) for name in names])
        about = f"The share of repeats in which {user} used it"
        return Statistic(heading, shares, behind, 0.01, ".0%", explanation=about)

    about = "The standard deviation of this column’s part in the LASSO’s log odds"
    sizes, style = np.array([influence[n] for n in names]), ".3f" if audience.is_exact else ".2f"
    columns = (
        Words("Column", [input_name(audience, run, name) for name in names]),
        Statistic(INFLUENCE, sizes, behind, 0.01, style, explanation=about),
        of_repeats("Kept by LASSO", kept, "the LASSO"),
        of_repeats("Important", important, "Simple Reg"),
    )
    note = "Percentages are of the repeats in which the LASSO, or Simple Reg, used the column."
    return Draft(title_of(audience, "The variables that matter", result), columns, note, printed=15)


def readable(result: OutcomeResult, wanted: Model | None = None) -> Model | None:
    """A regression on the terms alone, whose weights mean something: this one if it is such."""
    models = (model for model in (Model.LASSO, Model.SIMPLE_REG) if model in result.models)
    return max(models, key=lambda model: model is wanted, default=None)


@exhibit("prediction.odds_ratios")
def odds_ratios(
    audience: Audience, run: PredictionRun, result: OutcomeResult, model: Model
) -> Draft:
    """The furthest from 1 come first, since a report prints only some."""
    predictors, (weights, errors) = run.representation.predictors, _weights(run, result, model)
    terms, (named, behind) = predictors.terms, _support(run, result)
    rows = []
    for at in range(len(terms)):
        source, gap, error = predictors[terms[at].column], weights[at], errors[at]
        if isinstance(source, Number) and terms[at].level is None:
            low, high = _round_pair(source)
            change = np.diff(source.forms(np.array([low, high])).astype(float))[:, 0]
            gap, error = change @ weights[_forms_of(run, at)], error * change[0]
            comparison = f"{high:,.10g} against {low:,.10g}"
        elif isinstance(source, Category) and source.levels in _FLAGS:
            comparison, gap = " against ".join(source.levels), -gap
        else:
            comparison = _comparison(audience, run, terms[at]) if gap else ""
        if gap:
            rows.append((at, comparison, gap, error))
    rows.sort(key=lambda row: -abs(round(row[2], 2)))
    places, gaps, reach = (np.array([row[at] for row in rows]) for at in (0, 2, 3))
    places, reach = places.astype(int), Z95 * reach
    ratios = {ODDS_RATIO: gaps}
    if np.isfinite(reach).any():
        ratios |= {"From": gaps - reach, "To": gaps + reach}
    columns = (
        Words("Variable", [input_name(audience, run, terms[at].column) for at in places]),
        Label("Comparison", [row[1] for row in rows], named[places]),
        *(Statistic(h, np.exp(v), behind[places], 0.01, ".2f") for h, v in ratios.items()),
        Statistic("Log odds", gaps, behind[places], 0.01, "+.3f" if audience.is_exact else "+.2f"),
    )
    note = "Each is with the other inputs held still, and need not be a cause. " + (
        "LASSO shrinks them towards 1, so they have no intervals. The furthest from 1 come first."
        if model is Model.LASSO
        else "Recalibration has scaled all their logs alike. The 95% intervals take no account "
        "of how the variables were chosen."
    )
    return Draft(title_of(audience, "Odds ratios", result, model), columns, note, printed=30)


@exhibit("prediction.equation")
def equation(audience: Audience, run: PredictionRun, result: OutcomeResult, model: Model) -> Draft:
    """The analyst's gives every risk exactly. A report's has no limits, and no rare levels."""
    predictors, fitted = run.representation.predictors, result.models[model]
    assert isinstance(fitted, Regression)
    weights, (named, behind) = _weights(run, result, model)[0], _support(run, result)
    used = [term for term, weight in zip(predictors.terms, weights, strict=False) if weight]
    rows, names = [], dict(zip(used, term_names(audience, run, used), strict=True))
    for at, term in enumerate(predictors.terms):
        source = predictors[term.column]
        if isinstance(source, Number) and term.level is None:
            name = input_name(audience, run, term.column)
            forms = zip(
                _POWERS, _formulas(audience, source), weights[_forms_of(run, at)], strict=True
            )
            rows += [(at, name + power, how, weight) for power, how, weight in forms if weight]
        elif weights[at]:
            rows.append((at, names[term], "1 if so, or else 0", weights[at]))
    places, everyone = np.array([row[0] for row in rows], int), fewer(*modelled_sides(run, result))
    columns = (
        Label(
            "Term",
            ["Intercept", *(row[1] for row in rows)],
            Counted.joining(everyone, named[places]),
        ),
        Statistic(
            "Coefficient",
            np.array([fitted.intercept, *(row[3] for row in rows)]),
            Counted.joining(everyone, behind[places]),
            0.001,
            "+.6f" if audience.is_exact else "+.3f",
        ),
        Words("Multiplied by", ["1", *(row[2] for row in rows)]),
    )
    note = (
        "Add up each coefficient times what it is multiplied by. The risk is 1 / (1 + exp(−sum)). "
        "x is the variable’s value, or its mean if it is blank."
    )
    if not audience.is_exact:
        note += " Rare terms and the limits of numbers are withheld, so its risks are rough."
    return Draft(title_of(audience, "The equation", result, model), columns, note)


@exhibit("prediction.effects")
def effects(
    audience: Audience, run: PredictionRun, result: OutcomeResult, model: Model
) -> Plot[Draft] | None:
    if not (found := [each for each in result.effects if each.log_odds[model].any()]):
        return None
    terms = term_words(audience, run, (Term(e.column, level) for e in found for level in e.levels))
    named = Counted.joining(*(each.tally.everyone for each in found))
    # A number's curve is fitted to all the records, but a level's point only to its own.
    behind = Counted.joining(*(_rarer(e.tally) if e.levels[0] else e.tally.everyone for e in found))
    values = np.hstack([each.values for each in found])
    ratios = np.exp(np.hstack([each.log_odds[model] for each in found]))
    columns = (
        Words("Variable", [term.column for term in terms]),
        Label("Level", [term.level or "" for term in terms], named),
        Statistic(
            "Value",
            values,
            named,
            10.0 ** np.floor(np.log10(np.fmax(abs(values), 0.1)) - 2),
            ",.4g",
        ),
        Statistic(ODDS_RATIO, ratios, behind, 0.01, ".2f"),
    )
    table = Draft(title_of(audience, "The shape of each main effect", result, model), columns)
    words = (
        "How the odds change when one variable is changed and the others are not, against its "
        "median or its commonest level. Only the commonest levels are drawn. The scale is "
        "logarithmic."
    )
    return Plot(
        table.title,
        Shape.EFFECTS,
        table,
        "Value",
        (ODDS_RATIO, "Level"),
        words,
        "",
        ODDS_RATIO,
        "Variable",
    )


def _weights(
    run: PredictionRun, result: OutcomeResult, model: Model
) -> tuple[np.ndarray, np.ndarray]:
    """Of every column of the expanded terms, with their standard errors or NaN."""
    fitted, width = result.models[model], len(run.representation.predictors.owners)
    assert isinstance(fitted, Regression)
    weights, errors = np.zeros(width), np.full(width, nan)
    weights[fitted.terms] = fitted.term_weights
    errors[fitted.terms] = nan if fitted.errors is None else fitted.errors
    return weights, errors


def _forms_of(run: PredictionRun, term: int) -> np.ndarray:
    """The places of a number's standard score, square, cube and log."""
    owners = run.representation.predictors.owners
    return np.r_[term, np.flatnonzero(owners == owners[term])[1 - len(_POWERS) :]]


def _support(run: PredictionRun, result: OutcomeResult) -> tuple[Counted, Counted]:
    """The training records with each term, and the least of the four counts behind its weight."""
    terms = run.representation.predictors.terms
    if (tally := result.term_tally) is None:  # format 1 did not count them
        return (Counted.of(np.ones(len(terms))),) * 2
    trained = result.steps.index(Step.TRAINED)
    events = result.flow.events[trained] - tally.events
    others = result.flow.records[trained] - tally.records - events
    is_number = np.array([term.level is None for term in terms])
    lacking = np.where(is_number, tally.records, np.minimum(events, others))
    return tally.everyone, fewer(_rarer(tally), run.attendance.at_least(lacking))


def _rarer(tally: Tally) -> Counted:
    others = Counted(tally.records - tally.events, tally.patients - tally.event_patients)
    return fewer(tally.with_outcome, others)


def _round_pair(source: Number) -> tuple[float, float]:
    """Two round values near the mean, about a standard deviation apart."""
    unit = 10.0 ** floor(log10(source.spread) + 0.3)
    low = floor(source.mean / unit) * unit
    return low, low + unit


def _comparison(audience: Audience, run: PredictionRun, term: Term) -> str:
    source = run.representation.predictors[term.column]
    (words,) = term_words(audience, run, [term])
    if isinstance(source, Category):
        return f"{words.level} against {term_words(audience, run, source.every_level[:1])[0].level}"
    if isinstance(source, Number):
        return f"{words.level} against the mean"
    title = source.titles[source.terms.index(term)] if source.titles else ""
    return f"{words.level} ({title})" if title and words.level == term.level else str(words.level)


def _formulas(audience: Audience, source: Number) -> list[str]:
    style = ".8g" if audience.is_exact else ".3g"
    mean, spread = (f"{float(format(each, style)):.10g}" for each in (source.mean, source.spread))
    # A shift follows from the lowest value.
    shift = f"{source.shift:.8g}" if audience.is_exact or source.low == 0 else HIDDEN
    score = f"(x − {mean}) / {spread}"
    log = f"ln((x + {shift}) / ({mean} + {shift}))" if source.shift else f"ln(x / {mean})"
    held = f", with x held from {source.low:.8g} to {source.high:.8g}" if audience.is_exact else ""
    return [each + held for each in (score, f"({score})²", f"({score})³", log)]
