"""The weekly update's tables. Others are in `incidence` and `recording`."""

from collections.abc import Sequence

import numpy as np

from cmr_desktop.core.audience import Audience
from cmr_desktop.core.counts import NOBODY, Counted, ratio
from cmr_desktop.core.drafts import Count, Draft, DraftColumn, Label, ScreenOnly, Statistic, Words
from cmr_desktop.core.exhibits import exhibit
from cmr_desktop.core.tables import Field, Kind, Table
from cmr_desktop.records.census import census_of
from cmr_desktop.records.dataset import Role
from cmr_desktop.records.uploads.findings import CHANGES, FEW_CHANGES
from cmr_desktop.surveillance.calendar import week_name
from cmr_desktop.surveillance.counting import Alert, Counting
from cmr_desktop.surveillance.estimation import WAYS
from cmr_desktop.surveillance.findings import people_of, spread_of
from cmr_desktop.surveillance.incidence import EXPECTED, MOST_SIGNALS, NOTE, RECORDS
from cmr_desktop.surveillance.lapses import Silence, Worsening
from cmr_desktop.surveillance.result import Update
from cmr_desktop.surveillance.signals import Level, Signal
from cmr_desktop.surveillance.upload_counts import accounted

ALERT_COUNTS = "For a rise, Records is the estimate of incident episodes, not every record."
FAULT, DISMISSED = "Fault in the data", "Dismissed"
LEVELS = {Level.ALERT: "Alert", Level.WATCH: "Worth watching"}
ACCOUNT = {
    "added": "Records that were new",
    "late": "Of those added, the ones for days that were stored already",
    "repeated": "Stored already, and so not counted again",
    "corrected": "They took the place of a stored version",
    "retired": "Stored records that it showed to have been deleted",
}
MISSED = "Extra cases that would raise an alert nine times in ten. Fewer could be missed."
_MOST_MEASURED = 200


@exhibit("weekly.uploads")
def uploads(audience: Audience, update: Update) -> Draft:
    census, accounts = census_of(audience, update.records), [u.account for u in update.uploads]
    columns: list[DraftColumn] = [
        Words("Upload", [audience.file(u.name, u.files[0].sha256) for u in update.uploads])
    ]
    every = np.arange(len(accounts))  # other tables count them all, the first and the latest
    for name, about in ACCOUNT.items():
        records = accounted(audience, update, name)
        if name in CHANGES and not audience.is_exact:
            few = np.where(records.records < FEW_CHANGES, np.nan, 1)
            records = Counted(records.records * few, records.people * few)
        subtotals = [every, every[:1], every[-1:]] if name == "added" else []
        columns.append(Count(name.capitalize(), records, subtotals=subtotals, explanation=about))
    parts = "Added", "Repeated", "Corrected"
    sent = census.at_least(
        np.array([each.added + each.repeated + each.corrected for each in accounts])
    )
    columns.append(Count("Sent", sent, parts, is_listed=False))
    note = "In the order that they were added. Late records are among those added."
    note += "" if audience.is_exact else f" A blank is under {FEW_CHANGES}."
    return Draft("What each upload did", columns, note)


def listed_alerts(update: Update, with_past: bool = True) -> list[Alert]:
    """The rows of `alerts`: the latest news of disease, then of the data, and then past weeks'."""
    assert update.trends
    trends, news = update.trends, sorted(update.disease, key=lambda each: each.level)
    others = [each for each in trends.watch.latest if each not in news]
    past = trends.watch.signals[len(trends.watch.latest) :] if with_past else ()
    most = None if with_past else MOST_SIGNALS
    return [*news[:most], *others[:most], *trends.silences, *trends.worsenings, *past]


def standing(update: Update, alert: Alert) -> str:
    if not (isinstance(alert, Signal) and alert.is_disease):
        return FAULT
    return DISMISSED if update.note_on(alert).is_dismissed else LEVELS[alert.level]


@exhibit("weekly.alerts")
def alerts(audience: Audience, update: Update) -> Draft:
    """An alert about a few people is left out whole, since it implies at least five cases."""
    counting, found = audience.once(Counting, update), listed_alerts(update, audience.is_exact)
    rows = [_alert_row(update, each) for each in found]
    what, among, weeks, seen, usual = zip(*rows, strict=True) if rows else [()] * 5
    behind = Counted.joining(NOBODY[:0], *map(counting.behind, found))
    signals = [each if isinstance(each, Signal) else None for each in found]
    sources = [spread_of(update, s, audience)[0] if s and s.practices else "" for s in signals]
    missed = np.array([each.detectable if each else np.nan for each in signals], float)
    columns = (
        Words("Alert", [standing(update, each) for each in found]),
        Label("What", audience.screen(what), behind),
        Label("Among", audience.screen(among), behind),
        Words("From week", list(map(week_name, weeks))),
        Count(RECORDS, behind.part(np.round(seen).astype(int))),
        Count(EXPECTED, Counted.of(np.round(usual).astype(int))),
        Label("Practices", sources, behind, explanation="With these cases, of those that reported"),
        ScreenOnly(Field("Detectable", Kind.STATISTIC, missed, style=",.0f", explanation=MISSED)),
        Label(NOTE, [_remarks(audience, update, each) for each in found], behind),
    )
    return Draft("Alerts", columns, ALERT_COUNTS, keys=np.arange(len(rows)), printed=30)


@exhibit("weekly.sensitivity")
def sensitivity(audience: Audience, update: Update) -> Draft:
    """What could have been missed in the last week that was tested."""
    counting = audience.once(Counting, update)
    cases, watch = counting.cases, counting.trends.watch
    series, column = watch.series, np.searchsorted(counting.weeks, watch.weeks[-1])
    rows = np.flatnonzero(~np.isnan(watch.detectable[0]))[:_MOST_MEASURED]
    usual = series.limits.expected.mean[rows, column - series.first]
    names = audience.screen([cases.conditions.names[at] for at in series.condition[rows]])
    behind, (overall, in_one) = Counted.of(usual.round()), watch.detectable[:, rows]
    if audience.is_exact:
        behind = NOBODY[rows * 0]
    columns = (
        Label("Condition", names, behind),
        Statistic(EXPECTED, usual, behind, 10, ",.0f"),
        Statistic("Among everyone", overall, behind, 10, ",.0f", explanation=MISSED),
        Statistic("In one group", in_one, behind, 10, ",.0f", explanation="Of middling size"),
    )
    title = f"Extra cases that would have been found in {week_name(watch.weeks[-1])}"
    return Draft(title, columns, MISSED, keys=series.condition[rows])


@exhibit("weekly.accuracy")
def accuracy(audience: Audience, update: Update) -> Draft:
    """Of each condition, or code in none, that has a kind of its own."""
    counting = audience.once(Counting, update)
    found, conditions = counting.trends.accuracy, counting.cases.conditions
    assert found
    owners: dict[int, str] = {}
    for at, name in enumerate(conditions.names[:_MOST_MEASURED]):
        for kind in np.unique(found.kinds[conditions.codes_of(at)]).tolist():
            owners.setdefault(kind, name)
    kinds = np.array([kind for kind in owners if found.tested[kind]], int)
    behind = census_of(audience, update.records).at_least(found.tested[kinds].astype(int))
    chosen, errors = found.chosen[kinds], ratio(found.error[:, kinds], found.tested[kinds])
    counts = {
        "Records tested": found.tested[kinds],
        "Recorded incident": found.recorded[kinds],
        "Estimated incident": found.estimated[chosen, kinds].round(),
    }
    about = "Its mean squared error: 0 is perfect, and 0.25 is a coin’s"
    columns: tuple[DraftColumn, ...] = (
        Label("Condition", audience.screen([owners[kind] for kind in kinds.tolist()]), behind),
        Label("Filled in by", [WAYS[each] for each in chosen], behind),
        *(ScreenOnly(Field(name, Kind.COUNT, each, style=",.0f")) for name, each in counts.items()),
        *(
            Statistic(
                way, each, behind, 0.05, ".3f" if audience.is_exact else ".2f", explanation=about
            )
            for way, each in zip(WAYS, errors, strict=True)
        ),
    )
    note = "Each way’s mean squared error, when whole practices’ recorded types were hidden."
    return Draft("Accuracy of the estimates", columns, note)


def records_table(update: Update, placed: Sequence[Field] = ()) -> Table:
    """It is of single records, so it is no exhibit and is never released."""
    about = "Estimated only where no type was recorded"
    fields = (
        Field("Row", Kind.RECORD, update.latest.source_rows, style="d"),
        *placed,
        Field("Chance incident", Kind.RECORD, update.chance, style=".0%", explanation=about),
        *(column.field() for column in update.latest.columns if column.role is not Role.PATIENT),
    )
    return Table("The latest upload’s records", fields)


def _alert_row(update: Update, alert: Alert) -> tuple[str, str, int, float, float]:
    assert update.trends
    cases = update.trends.cases
    if isinstance(alert, Silence):
        who, week = f"Practice {alert.practice}", alert.week
        return "All records", who, week, 0, alert.expected
    if isinstance(alert, Worsening):
        usual = alert.now[1] * alert.before[0] / alert.before[1]
        return "No Episode type", alert.who, update.trends.first_new, alert.now[0], usual
    name, among = cases.conditions.names[alert.condition], people_of(alert, cases) or "everyone"
    return name, among, alert.week, alert.observed, alert.expected


def _remarks(audience: Audience, update: Update, alert: Alert) -> str:
    if not isinstance(alert, Signal):
        return "Fell silent" if isinstance(alert, Silence) else "Recording got worse"
    said = audience.screen([update.note_on(alert).text], any_number=True)
    if cause := alert.cause:
        said.insert(0, cause.what + (cause.where if audience.is_exact else ""))
    return ". ".join(filter(None, said))
