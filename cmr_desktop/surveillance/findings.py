"""What the weekly update says about disease. What it says about the data is in `data_findings`."""

from dataclasses import dataclass
from functools import partial
from math import ceil

import numpy as np

from cmr_desktop.core.audience import Audience
from cmr_desktop.core.counts import Counted
from cmr_desktop.core.findings import Finding, Severity
from cmr_desktop.core.statements import Amount, Private, Statement, Typed, Value
from cmr_desktop.core.wording import counted, describe_day
from cmr_desktop.records.dataset import Role
from cmr_desktop.records.meaning.dates import as_date
from cmr_desktop.surveillance import farrington
from cmr_desktop.surveillance.calendar import monday_of, week_name, week_of
from cmr_desktop.surveillance.cases import Cases
from cmr_desktop.surveillance.counting import Alert, Counting
from cmr_desktop.surveillance.forecasting import FEWEST_WEEKS, WEEKS_A_YEAR
from cmr_desktop.surveillance.result import Trends, Update
from cmr_desktop.surveillance.signals import Level, Signal, stratum_of

TOO_FEW = "There are alerts that concern too few patients to be reported."
MOST_NAMED = 6
_NO_DATES = "There are no dates, so there are no weekly counts or alerts."


@dataclass(frozen=True, eq=False)
class Alerted(Finding):
    alert: Alert


@dataclass(frozen=True, eq=False)
class Growth(Finding):
    """A rise in disease."""

    signal: Signal


class Examined(Finding):
    """The all-clear, or what else was examined, or why nothing was."""


def disease_findings(update: Update) -> list[Finding]:
    """The alerts or the all-clear first, and then what is worth watching."""
    if not update.trends:
        return [Finding.of(_NO_DATES, Severity.CAUTION)]
    news, found = outbreaks_of(update), list[Finding]()
    for level, severity, what in (
        (Level.ALERT, Severity.ALERT, "rises have alerts"),
        (Level.WATCH, Severity.CAUTION, "rises are worth watching"),
    ):
        signals = [each for each in news if each.level is level]
        found += [Growth(told(update, each), severity, each) for each in signals[:MOST_NAMED]]
        if len(signals) > MOST_NAMED:
            many = Private(f"In all, {len(signals):,}", "More")
            template = f"{{many}} {what}. See the Alerts table."
            found.append(Finding.of(template, severity, many=many))
    examined = about_watch(update)
    return [*found, examined] if examined.severity is Severity.DETAIL else [examined, *found]


def outbreaks_of(update: Update) -> list[Signal]:
    """Alerts first. One that ran through several of the tested weeks is told by its latest."""
    cases, kept = update.cases, list[Signal]()
    assert cases

    def is_told_by(signal: Signal, other: Signal) -> bool:
        if signal.condition != other.condition or signal.week == other.week:
            return False
        is_alike = stratum_of(signal, cases).touches(stratum_of(other, cases))
        return is_alike or signal.level is Level.WATCH

    for signal in sorted(update.disease, key=lambda each: each.level):
        if not any(is_told_by(signal, each) for each in kept):
            kept.append(signal)
    return kept


def about_watch(update: Update) -> Finding:
    """What was examined for growth, or why nothing was."""
    assert update.trends
    trends, watch = update.trends, update.trends.watch
    calendar, alerts = trends.cases.calendar, [s for s in watch.latest if s.level is Level.ALERT]
    if not watch.examined:
        return Examined.of(_why_not(update, trends), Severity.CAUTION)
    has_news = any(each.level is Level.ALERT for each in update.disease)
    start = "" if has_news else "Nothing has grown unusually. "
    if update.disease and not has_news:
        start = "No rise is large enough for an alert. "
    elif alerts and not has_news:
        are_faults = not any(each.is_disease for each in alerts)
        but = "faults in the data" if are_faults else "what has been dismissed"
        start = f"Nothing has grown unusually, but for {but}. "
    first, last = (period_name(trends.cases, week, is_brief=True) for week in watch.weeks[[0, -1]])
    span = watch.weeks[-1] - calendar.weeks[calendar.is_covered][0]
    return Examined.of(
        start
        + "For {weeks}, {series} compared with {earlier}"
        + (", by Farrington’s method" if update.settings.method == "farrington" else "")
        + (
            ", including this season in earlier years."
            if span >= int(WEEKS_A_YEAR)
            else ". Without this season in an earlier year, a seasonal rise can look unusual."
        )
        + "{missed}",
        Severity.DETAIL if has_news else Severity.ANSWER,
        weeks=last if first == last else f"{first} to {last}",
        # A rare code is a series, so their number says something of small counts.
        series=Private(
            f"{watch.examined:,} series {'was' if watch.examined == 1 else 'were'}",
            "the conditions were",
        ),
        earlier=counted(watch.history, f"earlier {'month' if calendar.is_monthly else 'week'}"),
        missed=partial(_could_be_missed, trends),
    )


def told(update: Update, signal: Signal) -> Statement:
    return Statement.of("{rise}", rise=partial(_rise, update, signal))


def people_of(signal: Signal, cases: Cases) -> str:
    """Such as "ages 5 to 14 in North", or nothing for everyone."""
    ages, region = signal.band and f"ages {signal.band}".replace("Under", "under"), signal.region
    if region and (len(region) < 4 or any(map(str.isdigit, region))):
        region = f"{cases.region.name} {region}"
    return " in ".join(filter(None, (ages, region)))


def usual(expected: float, audience: Audience) -> str:
    shown = audience.counts(Counted.of([round(expected)])).item()
    return f"{f'about {shown:,.0f}' if shown > 0 else 'few or none'} would be usual"


def spread_of(update: Update, signal: Signal, audience: Audience) -> tuple[str, bool]:
    """Such as "7 of 8", and whether most of its cases are at one of those practices.

    Each practice has a case, so a report gives no number that would narrow the rounded count, or
    show that each has only one.
    """
    exact = f"{signal.practices:,} of {signal.reporting:,}"
    is_at_one = signal.practices > 1 and 2 * signal.largest > signal.observed
    if audience.is_exact:
        return exact, is_at_one
    counting = audience.once(Counting, update)
    shown = np.nan_to_num(audience.stated(counting.behind(signal)).item())
    fewest = int(max(shown - audience.base // 2, audience.smallest))
    is_at_one = is_at_one and fewest > audience.smallest
    is_at_one = is_at_one and bool(audience.allows(counting.at_largest(signal)).all())
    many = fewest // 2 + 1
    if is_at_one:  # which says that the cases are more still
        many = min((fewest + 1) // 2, fewest - audience.smallest + 1)
    if signal.practices < many or signal.reporting <= many:
        return exact, is_at_one
    return f"{many:,} or more of {signal.reporting:,}", is_at_one


def _rise(update: Update, signal: Signal, audience: Audience) -> Value:
    counting = audience.once(Counting, update)
    cases, behind = counting.cases, counting.behind(signal)
    if not audience.allows(behind).all():
        return TOO_FEW
    people, note = people_of(signal, cases), update.note_on(signal).text
    figures = "{seen} in {week}, where {usual}."
    if cause := signal.cause:
        template = (
            "The rise in {name}{people} is a fault in the data, and not disease: "
            f"{figures} The fault: {cause.what.lower()}{{where}}."
        )
    else:
        verb = "has grown" if signal.level is Level.ALERT else "is worth watching"
        template = f"{{name}} {verb}{{people}}: {figures}{_spread(update, signal, audience)}"
        template += " The weeks before were high too." if signal.is_steady else ""
        # A report's rounding could put this above the rise itself.
        template += " A rise of under {missed} could have been missed." if audience.is_exact else ""
    return Statement.of(
        template + (" Note: {note}" if note else ""),
        name=Typed(cases.conditions.names[signal.condition]),
        people=Typed(people and f" {'for' if signal.bands else 'in'} {people}"),
        seen=Amount.of(behind, counting.trends.noun),
        week=period_name(cases, signal.week),
        usual=partial(usual, signal.expected),
        where=Private(cause.where if cause else ""),
        missed=f"{signal.detectable:,}",
        note=Typed(note, any_number=True),
    )


def _spread(update: Update, signal: Signal, audience: Audience) -> str:
    if signal.reporting < 2:
        return ""
    practices, is_at_one = spread_of(update, signal, audience)
    return f" They come from {practices} practices{', most of them from one' if is_at_one else ''}."


def _could_be_missed(trends: Trends, audience: Audience) -> Value:
    """Of the first condition. The Alerts page has the others."""
    watch, cases = trends.watch, trends.cases
    at = int(np.argmax(~np.isnan(watch.detectable[0])))
    overall, in_one = watch.detectable[:, at]
    column = np.searchsorted(cases.calendar.weeks, watch.weeks[-1]) - watch.series.first
    usual_count = np.nan_to_num(watch.series.limits.expected.mean[at, [column]]).round()
    if np.isnan(overall) or not (
        audience.is_exact or audience.allows(Counted.of(usual_count)).all()
    ):
        return ""
    parts = ["age band"] * (cases.band.distinct > 1) + ["region"] * (cases.region.distinct > 1)
    within = "" if np.isnan(in_one) else f", or {_at_most(in_one, audience)} in one "
    return Statement.of(
        " In {name}, a rise of under {overall} could have been missed{in_one}.",
        name=Typed(cases.conditions.names[watch.series.condition[at]]),
        overall=_at_most(overall, audience),
        in_one=within and within + " and ".join(parts),
    )


def _at_most(cases: float, audience: Audience) -> str:
    """It follows from what was expected, so a report rounds it up."""
    step = 1 if audience.is_exact else 2 * audience.base
    return f"{ceil(max(cases, audience.smallest) / step) * step:,}"


def period_name(cases: Cases, week: int, is_brief: bool = False) -> str:
    if cases.calendar.is_monthly:
        dates = cases.records.or_blank(Role.DATE)
        assert dates.values is not None
        own = dates.values[week_of(dates.values) == week]
        return f"{as_date(own[0]) if len(own) else monday_of(week):%B %Y}"
    name = week_name(week)
    return name if is_brief else f"the week from {describe_day(monday_of(week))} ({name})"


def _why_not(update: Update, trends: Trends) -> str:
    watch, is_monthly = trends.watch, trends.cases.calendar.is_monthly
    needed, method = FEWEST_WEEKS, ""
    if update.settings.method == "farrington":
        needed, method = farrington.weeks_needed(watch.years), " by Farrington’s method"
        if is_monthly:
            return "Growth was not judged: Farrington’s method needs weeks, and these are months."
    if watch.history >= needed:
        return "Growth was not judged, since no practice or count is left in the latest week."
    return (
        f"History is too short to judge growth{method}: that needs {needed} earlier "
        f"{'months' if is_monthly else 'weeks'}, and there {'is' if watch.history == 1 else 'are'} "
        f"{watch.history}."
    )
