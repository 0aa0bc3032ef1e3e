"""Observed against expected events, by hospital, specialty or month."""

from functools import partial
from math import nan

import numpy as np

from cmr_desktop.core.audience import Audience
from cmr_desktop.core.counts import ratio
from cmr_desktop.core.drafts import Count, Derived, Draft, Guide, Label, Plot, Shape, Statistic
from cmr_desktop.core.exhibits import exhibit
from cmr_desktop.prediction.exhibits.columns import EVENTS, RATIO, RECORDS
from cmr_desktop.prediction.funnel import (
    ALARM_Z,
    FEWEST_EXPECTED,
    WARNING_Z,
    Funnel,
)
from cmr_desktop.prediction.result import LaterOutcome, PredictionRun, Scored, Scoring, Tested
from cmr_desktop.records.dataset import Role

EXPECTED, VERDICT = "Expected", "Against the 99.8% limits"
BY_SITE = (
    "Expected is for such patients at a typical site, so set the actual count against that. "
    "Forecast also has any effect that the model gives the site itself."
)
_VERDICTS = ("Below", "Within", "Above", "Too few to judge")
_LIMITS = {"95% limits": WARNING_Z, "99.8% limits": ALARM_Z}


def unit_noun(audience: Audience, found: Funnel) -> str:
    return "month" if found.is_by_month else audience.name(found.column)


def unit_names(audience: Audience, found: Funnel) -> list[str]:
    return list(found.units) if found.is_by_month else audience.values(found.column, found.units)


@exhibit("prediction.funnel")
def funnel(
    audience: Audience, run: PredictionRun, owner: Tested | Scored, found: Funnel
) -> Plot[Draft]:
    everyone, scores = found.tally.everyone, found.scores
    verdicts = np.where(found.is_judged, 1 + (scores > ALARM_Z) * 1 - (scores < -ALARM_Z), 3)
    expected = Statistic(
        EXPECTED, found.expected, everyone, 1, ",.1f" if audience.is_exact else ",.0f"
    )
    columns = (
        Label("Month" if found.is_by_month else "Unit", unit_names(audience, found), everyone),
        Count(RECORDS, everyone),
        Count(EVENTS, found.tally.with_outcome),
        expected,
        Derived(RATIO, (EVENTS, EXPECTED), ratio, ".2f"),
        Derived("Lower limit", (EXPECTED,), partial(found.limit, z=-ALARM_Z), ".2f"),
        Derived("Upper limit", (EXPECTED,), partial(found.limit, z=ALARM_Z), ".2f"),
        Derived(VERDICT, (EVENTS,), lambda shown: verdicts + 0 * shown, words=_VERDICTS),
    )
    where = {LaterOutcome: " in the later file", Scored: " in the scored file"}.get(type(owner), "")
    title = (
        f"Observed and expected by {unit_noun(audience, found)}{where}: "
        f"{audience.name(owner.outcome.column)}"
    )
    note = (
        "Expected is the sum of the risks, less any effect of the unit itself. Limits are around "
        f"the typical unit, {found.centre:.2f}, and allow for a spread between units of "
        f"τ = {found.spread:.3f} in the ratio’s square root."
    )
    table = Draft(title, columns, note, blocks=np.zeros(len(found.units), int), has_totals=True)
    (shown,) = audience.table(Draft(title, [expected])).fields
    most = np.nanmax(np.r_[shown.values, FEWEST_EXPECTED])
    along = np.geomspace(most / 50, most * 1.1, 80)
    guides = [Guide("The typical unit", along[[0, -1]], np.full(2, found.centre))]
    for name, z in _LIMITS.items():
        both = np.r_[found.limit(along, -z), nan, found.limit(along, z)]
        guides.append(Guide(name, np.r_[along, nan, along], both))
    words = (
        "Each unit’s events over those that its records’ risks add up to. A unit outside the "
        "limits differs from the others by more than chance and their usual spread explain."
    )
    return Plot(
        title, Shape.FUNNEL, table, EXPECTED, (RATIO,), words, "Expected events", RATIO, VERDICT,
        prints_table=True, guides=guides,
    )  # fmt: skip


@exhibit("prediction.expected")
def expected(audience: Audience, scoring: Scoring, scored: Scored) -> Draft | None:
    """At each site of a scored file, whose outcomes need not be known yet."""
    if not (site := next((key for key in scoring.keys if key.role is Role.PRACTICE), None)):
        return None
    has_risk = ~np.isnan(scored.risks)
    records, sums = (np.bincount(site.codes[has_risk], w) for w in (None, scored.risks[has_risk]))
    used = np.array(sorted(np.flatnonzero(records), key=site.label))
    behind = scoring.attendance.at_least(records[used])
    style = ",.1f" if audience.is_exact else ",.0f"
    columns = (
        Label("Unit", audience.values(site.name, site.named(used)), behind),
        Count(RECORDS, behind),
        Statistic(EXPECTED, scored.expected[used], behind, 1, style),
        Derived("Expected share", (EXPECTED, RECORDS), ratio, ".1%"),
        Statistic("Forecast", sums[used], behind, 1, style),
    )
    title = f"Expected by {audience.name(site.name)}: {audience.name(scored.outcome.column)}"
    return Draft(title, columns, BY_SITE, blocks=np.zeros(len(used), int), has_totals=True)
