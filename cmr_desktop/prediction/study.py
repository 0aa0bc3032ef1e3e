"""The simulation study's results, beside those that the paper's text quotes."""

from math import nan

import numpy as np

from cmr_desktop.core.tables import Field, Kind, Table
from cmr_desktop.core.wording import counted, listed
from cmr_desktop.learning.metrics import auc
from cmr_desktop.prediction.comparison import summarised
from cmr_desktop.prediction.generator import Sample, population
from cmr_desktop.prediction.measures import Summary
from cmr_desktop.prediction.results import Study
from cmr_desktop.prediction.settings import Model
from cmr_desktop.prediction.tables import MEASURE_NAMES, STYLES, explanation, variation_field

ANCHORS = {
    "Share of records with the outcome": 0.13265,
    "AUC of the true model": 0.7963,
    "AUC of its 12 important predictors": 0.7353,
    "AUC of its 88 minor predictors": 0.6899,
}
# Autoencoder's PPV and AUC in scenario 4 follow from the quoted gaps to Enhanced Reg.
PUBLISHED = {
    (1, Model.LASSO): {"precision": 0.2825, "ppv": 0.2509, "auc": 0.788, "features": 300},
    (1, Model.ENHANCED_REG): {"precision": 0.2462, "auc": 0.754, "features": 57},
    (3, Model.LASSO): {"precision": 0.2407, "ppv": 0.2025, "auc": 0.748},
    (4, Model.AUTOENCODER): {"precision": 0.2416, "ppv": 0.2045, "auc": 0.748},
    (4, Model.LASSO): {"precision": 0.2532, "features": 175},
    (4, Model.RANDOM_FOREST): {"precision": 0.2361},
    (4, Model.SIMPLE_REG): {"precision": 0.2092},
    (4, Model.ENHANCED_REG): {"precision": 0.2489, "ppv": 0.2125, "auc": 0.756, "features": 81},
}
PUBLISHED_ROWS = 100_000


def anchors_of(sample: Sample) -> tuple[float, ...]:
    important = population().important
    parts = (sample.effects, sample.effects[:, important], sample.effects[:, ~important])
    return float(sample.events.mean()), *(auc(sample.events, part.sum(axis=1)) for part in parts)


def study_summaries(study: Study) -> dict[tuple[int, Model], dict[str, Summary]]:
    return {
        (scenario, model): summarised(cards, model)
        for scenario, cards in sorted(study.scorecards.items())
        for model in Model
        if all(model in card.measures for card in cards)
    }


def study_table(study: Study) -> Table:
    """The paper's Table 3."""
    found = study_summaries(study)
    fields = [
        Field.of_text("Scenario", (str(scenario) for scenario, _ in found)),
        Field.of_text("Model", (model for _, model in found)),
    ]
    for name, heading in MEASURE_NAMES.items():
        summaries = [each[name] for each in found.values()]
        ours = np.array([each.estimate.value for each in summaries])
        theirs = np.array([PUBLISHED.get(key, {}).get(name, nan) for key in found], float)
        style, quoted = STYLES[name], "As published, where the paper’s text quotes it"
        fields += [
            Field(heading, Kind.STATISTIC, ours, style=style, explanation=explanation(name, 0.95)),
            Field(f"{heading} (paper)", Kind.STATISTIC, theirs, style=style, explanation=quoted),
            variation_field(name, summaries),
        ]
    return Table("the simulation study", tuple(fields))


def anchors_table(study: Study) -> Table:
    return Table(
        "the generator",
        (
            Field.of_text("Measure", ANCHORS),
            Field("Here", Kind.STATISTIC, np.mean(study.anchors, axis=0), style=".4f"),
            Field("Paper", Kind.STATISTIC, np.array([*ANCHORS.values()]), style=".4f"),
        ),
    )


def study_sentence(study: Study) -> str:
    found, wins = study_summaries(study), dict[Model, list[str]]()
    for scenario in sorted(study.scorecards):
        areas = {
            model: each["auc"].estimate.value
            for (number, model), each in found.items()
            if number == scenario and model is not Model.GRADIENT_BOOSTING
        }
        wins.setdefault(max(areas, key=areas.__getitem__), []).append(str(scenario))
    leaders = listed(
        f"{model} in scenario{'s' * (len(where) > 1)} {listed(where)}"
        for model, where in wins.items()
    )
    repeats, rows = min(map(len, study.scorecards.values())), study.settings.rows
    fewer = f" The paper had {PUBLISHED_ROWS:,}, so expect lower figures." * (rows < PUBLISHED_ROWS)
    return (
        f"Of the paper’s five models, the highest AUC is that of {leaders}; the paper found LASSO "
        f"best. This is from {counted(repeats, 'repeat')} of {rows:,} synthetic records.{fewer}"
    )
