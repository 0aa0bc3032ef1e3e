"""Giving each record of a file its risk from a saved model. The file needs no outcome."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from cmr_desktop.core.errors import InputError
from cmr_desktop.core.progress import Progress
from cmr_desktop.core.tables import Field, Kind, Table
from cmr_desktop.learning.people import linked
from cmr_desktop.learning.splits import patient_groups
from cmr_desktop.prediction.counting import Attendance
from cmr_desktop.prediction.funnel import Funnel
from cmr_desktop.prediction.later import (
    against_training,
    shifted_columns,
    unseen_counts,
    were_trained_on,
)
from cmr_desktop.prediction.outcomes import labels_of, why_not_modelled
from cmr_desktop.prediction.regression import Regression
from cmr_desktop.prediction.result import OutcomeResult, PredictionRun, Scored, Scoring
from cmr_desktop.prediction.settings import Model, Outcome
from cmr_desktop.prediction.trees import Trees
from cmr_desktop.prediction.units import funnels_of, without_own_effect
from cmr_desktop.records.coding import row_values
from cmr_desktop.records.dataset import Column, Dataset, Role
from cmr_desktop.records.extract import Extract
from cmr_desktop.records.spells.making import DIED, READMISSION
from cmr_desktop.reports.confidential import write_exact
from cmr_desktop.screening.encounters import id_columns
from cmr_desktop.workflows.prediction_uses import FEWEST_TO_VALIDATE, origins, require_usable


def score(
    run: PredictionRun, extract: Extract, wanted: Model | None, progress: Progress
) -> PredictionRun:
    """With the `wanted` model of each outcome, or else with its chosen one."""
    require_usable(run, extract)
    dataset, is_repeated, outcomes = linked(extract), were_trained_on(run, extract), []
    for at, result in enumerate(run.outcomes):
        progress.report(at / len(run.outcomes), "Scoring")
        if (model := wanted or result.chosen) and model in result.models:
            risks = run.representation.risks(result.models[model], dataset, progress)
            risks[_cannot_have(run, result.outcome, dataset)] = np.nan
            funnels = _funnels(run, result, model, dataset, is_repeated, progress)
            expected = _by_site(run, result.models[model], dataset, risks, progress)
            outcomes.append(Scored(result.outcome, model, risks, funnels, expected))
    if not outcomes:
        raise InputError(f"The comparison has no {wanted or 'fitted'} model to score with.")
    has_risk = ~np.isnan([each.risks for each in outcomes])
    if not has_risk.any(axis=1).all():
        raise InputError(f"Every spell in {extract.name} ended in death, so none has a risk.")
    at_risk = dataset.take(np.flatnonzero(has_risk.any(axis=0)))
    groups = patient_groups(at_risk)
    scoring = Scoring(
        source=extract.name,
        hashes=tuple(file.sha256 for file in extract.uploads),
        attendance=run.attendance if groups is None else Attendance.of(dataset),
        source_rows=dataset.source_rows,
        uploads=dataset.uploads,
        outcomes=tuple(outcomes),
        repeated=int(is_repeated.sum()),
        shifted=shifted_columns(at_risk, run.representation.predictors, run.strange_shares),
        unseen=unseen_counts(at_risk, run.constants),
        contrast=against_training(run, at_risk, groups, progress),
        keys=_keys(extract),
    )
    return replace(run, scoring=scoring)


def risk_records(run: PredictionRun) -> pa.Table:
    """The second outcome's risks are `risk_2`, and so on."""
    scoring, numbers = run.scoring, {each.outcome: n for n, each in enumerate(run.outcomes, 1)}
    assert scoring is not None
    places = origins(Dataset((), scoring.source_rows, scoring.uploads))
    risks = {
        "risk" if numbers[each.outcome] == 1 else f"risk_{numbers[each.outcome]}": pa.array(
            each.risks, mask=np.isnan(each.risks)
        )
        for each in scoring.outcomes
    }
    return pa.table({"row": places.pop("row"), **risks, **places})


def export_risks(run: PredictionRun, extract: Extract, path: Path, progress: Progress) -> Path:
    assert run.scoring is not None
    progress.report(0, "Writing the risks")
    records = risk_records(run)
    fields = [
        Field(name, Kind.RECORD, each.to_numpy(), style=".6f" if "risk" in name else "d")
        for name, each in zip(records.column_names, records.columns, strict=True)
    ]
    table = Table("Risks", (*fields, *(key.field() for key in run.scoring.keys)))
    return write_exact(table, np.arange(len(records)), path, extract.files_read, progress)


def _by_site(
    run: PredictionRun,
    model: Regression | Trees,
    dataset: Dataset,
    risks: np.ndarray,
    progress: Progress,
) -> np.ndarray:
    rows = np.flatnonzero(~np.isnan(risks))
    if not (len(rows) and dataset.with_role(Role.PRACTICE)):
        return np.zeros(0)
    dataset, risks = dataset.take(rows), risks[rows]
    site = dataset.or_blank(Role.PRACTICE)
    fair = without_own_effect(run.representation, model, dataset, site, risks, risks, progress)
    return np.bincount(site.codes, fair)


def _keys(extract: Extract) -> tuple[Column, ...]:
    dataset = extract.dataset
    ids = [column for column in id_columns(extract.frame) if column.name in dataset.names]
    others = filter(None, map(dataset.with_role, (Role.PRACTICE, Role.DATE)))
    return (*(dataset[column.name] for column in ids[:1]), *others)


def _cannot_have(run: PredictionRun, outcome: Outcome, dataset: Dataset) -> np.ndarray:
    """Nobody is readmitted after a spell that ended in death."""
    if run.choices.spells and outcome.column == READMISSION and DIED in dataset.names:
        return row_values(dataset[DIED]) == 1
    return np.zeros(len(dataset), bool)


def _funnels(
    run: PredictionRun,
    result: OutcomeResult,
    model: Model,
    dataset: Dataset,
    is_repeated: np.ndarray,
    progress: Progress,
) -> tuple[Funnel, ...]:
    if result.outcome.column not in dataset.names:
        return ()
    labels, fitted = labels_of(dataset, result.outcome), result.models[model]
    # Trees remember the rows that they were grown on, and would expect just what happened.
    rows = np.flatnonzero(labels.known & (~is_repeated | isinstance(fitted, Regression)))
    known, labels = dataset.take(rows), labels.take(rows)
    groups, units = patient_groups(known), run.settings.units
    if why_not_modelled(result.outcome.column, labels, groups, FEWEST_TO_VALIDATE):
        return ()
    return tuple(
        funnels_of(run.representation, fitted, known, labels.events, groups, units, progress)
    )
