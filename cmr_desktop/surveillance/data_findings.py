"""What the weekly update says about the data, as opposed to disease."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from cmr_desktop.core.audience import Audience
from cmr_desktop.core.findings import Finding, Severity
from cmr_desktop.core.statements import Amount, ColumnName, Private, Statement, Typed, Value
from cmr_desktop.core.wording import counted, describe_day, listed
from cmr_desktop.records.census import census_of
from cmr_desktop.records.dataset import MISSING, Role
from cmr_desktop.records.episode_types import TYPES, EpisodeType, episode_column, types_of
from cmr_desktop.records.meaning.dates import as_date
from cmr_desktop.records.uploads.findings import account_of
from cmr_desktop.surveillance.calendar import week_name
from cmr_desktop.surveillance.columns import code_column, summed_over, titles_of
from cmr_desktop.surveillance.counting import Counting
from cmr_desktop.surveillance.estimation import ASSUMPTION, SIMILAR, Accuracy
from cmr_desktop.surveillance.findings import MOST_NAMED, TOO_FEW, Alerted, told, usual
from cmr_desktop.surveillance.lapses import Lapse, Silence, StoppedSystem, stopped_systems
from cmr_desktop.surveillance.mergers import Merger
from cmr_desktop.surveillance.result import Trends, Update
from cmr_desktop.surveillance.upload_counts import accounted

_MANY_OTHERS = 0.25


def data_findings(update: Update) -> list[Finding]:
    """The gravest first."""
    found = [*about_counts(update), *_about_upload(update)]
    return sorted(found, key=lambda finding: finding.severity)


def about_counts(update: Update) -> list[Finding]:
    """What bears on the weekly figures, as opposed to what the latest upload did."""
    return [*_about_weeks(update, update.trends), *_about_types(update)] if update.trends else []


def estimates_sentence(found: Accuracy) -> str:
    estimated = found.estimated[found.chosen, np.arange(len(found.tested))]
    error = np.abs(estimated - found.recorded).sum() / max(found.recorded.sum(), 1)
    others = np.count_nonzero(found.chosen != SIMILAR)
    return (
        "With whole practices’ types hidden, each condition takes the way that has the least error"
        + ("" if others else ", which is from similar records for all")
        + f". Its total is then out by {error:.1%} on average. {ASSUMPTION}"
    )


def _about_weeks(update: Update, trends: Trends) -> Iterator[Finding]:
    explained = [each for each in trends.watch.latest if not each.is_disease]
    for signal in explained[:MOST_NAMED]:
        yield Alerted(told(update, signal), Severity.WARNING, signal)
    yield from _about_silences(update, trends)
    yield from _each_lapse(update, trends.worsenings, "practices or systems are recording worse")
    if lateness := trends.lateness:
        weeks, more = trends.cases.calendar.weeks[lateness.places], lateness.to_come[-1, -1]
        yield Finding.of(
            "Counts from {first} are provisional, since records arrive late. Those of {last} are "
            "likely to rise by about {more}, over all conditions.",
            Severity.CAUTION,
            first=week_name(weeks[0]),
            last=week_name(weeks[-1]),
            more=Private(f"{more:.0%}", f"{max(round(20 * more), 1) / 20:.0%}"),
        )
    if (count := update.records.with_role(Role.COUNT)) and count.counts[MISSING]:
        yield Finding.of(
            "{column} is blank or hidden in {rows}. Those add nothing to their weeks, and a week "
            "with no other count is not tested.",
            Severity.CAUTION,
            column=ColumnName(count.name),
            rows=Amount(int(count.counts[MISSING]), "row"),
        )
    for name in summed_over(update.records):
        template = "Counts are added up over {column}.{advice}"
        advice = Private(" If they should not be, filter by it.")
        yield Finding.of(template, Severity.CAUTION, column=ColumnName(name), advice=advice)
    if trends.undated:
        template = "Weekly counts leave out {records} with no date, or an impossible one."
        yield Finding.of(template, Severity.DETAIL, records=Amount(trends.undated))


def _each_lapse(update: Update, found: Sequence[Lapse], what: str) -> Iterator[Finding]:
    for each in found[:MOST_NAMED]:
        said = Statement.of("{lapse}", lapse=partial(_lapse, update, each))
        yield Alerted(said, Severity.ALERT, each)
    if len(found) > MOST_NAMED:
        many = Private(f"In all, {len(found):,}", "More")
        where = Private(" See the Alerts table.")
        yield Finding.of(f"{{many}} {what}.{{where}}", Severity.ALERT, many=many, where=where)


def _about_silences(update: Update, trends: Trends) -> Iterator[Finding]:
    """Where most of a system's practices stop together, it is the supplier who must be rung."""
    silent = {each.practice: each for each in trends.silences}
    for merger in trends.cases.mergers:
        if silent.pop(merger.practice, None):
            yield Finding.of("{it}", Severity.ALERT, it=partial(merged, update, merger))
    silences = list(silent.values())
    stopped = stopped_systems(trends.cases, silences, trends.first_new)
    for each in stopped:
        said = Statement.of("{it}", it=partial(_stopped_system, update, each))
        yield Alerted(said, Severity.ALERT, each.silences[0])
    others = [it for it in silences if not any(it in each.silences for each in stopped)]
    what = f"{'other ' if stopped else ''}practices have fallen silent"
    yield from _each_lapse(update, others, what)


def merged(update: Update, merger: Merger, audience: Audience) -> Value:
    counting = audience.once(Counting, update)
    if not audience.allows(counting.of_practices(merger.codes(counting.cases.practice))).all():
        return TOO_FEW
    return Statement.of(
        "Practice {who} seems to have merged into {other} in {week}: its records stopped, and the "
        "other’s rose by about as many. Its patients are counted with the other’s from then on.",
        who=Typed(merger.practice),
        other=Typed(merger.into),
        week=week_name(merger.week),
    )


def _stopped_system(update: Update, stopped: StoppedSystem, audience: Audience) -> Value:
    silences, counting = stopped.silences, audience.once(Counting, update)
    if not any(audience.allows(counting.behind(each)).all() for each in silences):
        return TOO_FEW
    day = describe_day(as_date(max(each.last_day for each in silences)))
    week = week_name(min(each.week for each in silences))
    column = update.records.or_blank(Role.SYSTEM).name
    return Statement.of(
        "{some} {practices} practices on {system} {stopped}, where {usual}.",
        some="All" if len(silences) == stopped.practices else f"{len(silences):,} of the",
        practices=f"{stopped.practices:,}",
        system=Typed(audience.values(column, [stopped.system])[0]),
        stopped=Private(
            f"have fallen silent: no records after {day}",
            f"fell silent in {week}, and have sent no records since",
        ),
        usual=partial(usual, sum(each.expected for each in silences)),
    )


def _lapse(update: Update, lapse: Lapse, audience: Audience) -> Value:
    behind = audience.once(Counting, update).behind(lapse)
    if not audience.allows(behind).all():
        return TOO_FEW
    if isinstance(lapse, Silence):
        week, day = week_name(lapse.week), describe_day(as_date(lapse.last_day))
        return Statement.of(
            "Practice {who} {stopped}, where {usual}.",
            who=Typed(lapse.practice),
            stopped=Private(
                f"has fallen silent: no records after {day}",
                f"fell silent in {week}, and has sent no records since",
            ),
            usual=partial(usual, lapse.expected),
        )
    now, before = (missing / records for missing, records in (lapse.now, lapse.before))
    return Statement.of(
        "Recording has got worse at {who}: "
        + (
            f"{now:.0%} of {lapse.now[1]:,} new records have no Episode type, against "
            f"{before:.0%} before."
            if audience.is_exact
            else "{missing} have no Episode type, where {usual}."
        ),
        who=Typed(lapse.who),
        missing=Amount.of(behind, "new record"),
        usual=partial(usual, before * lapse.now[1]),
    )


def _about_types(update: Update) -> Iterator[Finding]:
    """A change of coding would look like a fall in incidence."""
    if not (column := episode_column(update.latest, update.episodes)):
        return
    is_other = types_of(column, update.episodes) == TYPES.index(EpisodeType.OTHER)
    if unread := int(column.counts[is_other].sum()):
        yield Finding.of(
            "In {records}, {column} is not first, new, ongoing or missing, and is not counted "
            "as incident.{advice}",
            Severity.WARNING if unread > _MANY_OTHERS * len(update.latest) else Severity.DETAIL,
            records=Amount(unread),
            column=ColumnName(column.name),
            advice=Private(
                " Say what it means under Episode type, Values, in the Cluster map tab. Retrain "
                "first if the values are new."
            ),
        )


def _about_upload(update: Update) -> Iterator[Finding]:
    def amount(name: str, noun: str) -> Value:
        return lambda audience: Amount.of(accounted(audience, update, name)[-1:], noun)

    column = episode_column(update.latest, update.episodes)
    if len(update.uploads) > 1:
        yield from account_of(
            update.uploads[-1], len(update.records), amount, column.name if column else ""
        )
    if update.new_codes:
        yield Finding.of("{codes}", Severity.ANSWER, codes=partial(_new_codes, update))
    if update.absent_practices:
        practices = counted(update.absent_practices, "practice")
        template = "This upload has nothing from {practices}, whose history is kept."
        yield Finding.of(template, Severity.DETAIL, practices=practices)


def _new_codes(update: Update, audience: Audience) -> str:
    latest, codes = update.latest, update.new_codes
    if audience.is_exact:
        each = (f"{code.title} in {counted(code.records, 'record')}" for code in codes)
        return f"{counted(len(codes), 'new code')}, never seen before: {listed(each, MOST_NAMED)}."
    code = code_column(latest)
    titles = titles_of(latest)
    common = np.flatnonzero(audience.allows(census_of(audience, latest).values(code)))
    if named := sorted({new.title for new in codes} & {titles[at] for at in common}):
        return f"Codes never seen before include {listed(audience.screen(named), MOST_NAMED)}."
    return "There are new codes, each too rare to be named."
