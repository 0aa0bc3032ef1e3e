"""What the rates and seasons say, whom they are of, and why there are none."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise

import numpy as np

from cmr_desktop.core.audience import Audience
from cmr_desktop.core.drafts import Plot
from cmr_desktop.core.findings import Finding, Severity
from cmr_desktop.core.statements import ColumnName, Listed, Private, Statement, Typed, Value
from cmr_desktop.core.tables import Table
from cmr_desktop.core.week_axis import LEVELS, monday_named
from cmr_desktop.core.wording import counted, describe_day, listed
from cmr_desktop.records.dataset import MISSING
from cmr_desktop.records.meaning.dates import as_date, as_days
from cmr_desktop.surveillance import mem, rate_exhibits
from cmr_desktop.surveillance.age_spans import END, span_name
from cmr_desktop.surveillance.calendar import week_name, week_of
from cmr_desktop.surveillance.counting import Counting
from cmr_desktop.surveillance.data_findings import merged
from cmr_desktop.surveillance.findings import MOST_NAMED, period_name
from cmr_desktop.surveillance.list_sizes import OTHER_SEX, SEXES
from cmr_desktop.surveillance.population import OF_PLACES, Population, Split, Splits, week_shares
from cmr_desktop.surveillance.rate_columns import (
    CASES,
    HIGH,
    LEVEL,
    LOW,
    RATE,
    THRESHOLDS,
    WEEK,
)
from cmr_desktop.surveillance.result import Update
from cmr_desktop.surveillance.seasons import Lacking, Levels, Seasons

NO_LIST = "These are counts. Load list sizes to have rates."
_OLD_LIST = 550  # days


def findings(update: Update) -> list[Finding]:
    """What limits the rates, if there are list sizes."""
    if not update.settings.rates.list_sizes or not update.cases:
        return []
    if (why := why_no_rate(update)) or not (population := update.population):
        return [Finding.of("{why}", Severity.CAUTION, why=why or NO_LIST)]
    limits = (why_no_rate(update, (split,)) for split in rate_exhibits.splits_of(update))
    return [
        *(Finding(each, Severity.CAUTION) for each in _cautions(population)),
        *_past_left_out(update, population),
        *(Finding(each, Severity.DETAIL) for each in limits if each),
        *_earlier_mergers(update),
    ]


def why_no_rate(update: Update, by: Splits = ()) -> Statement | None:
    """For everyone or, given `by`, for any of its groups."""
    population = update.population
    if not population:
        is_loaded = update.settings.rates.list_sizes
        gone = "There are no rates: the list sizes are by a column that the records no longer have."
        return Statement(gone if is_loaded else NO_LIST)
    if not population.has_rates():
        return Statement.of("There are no rates: {why}.", why=_obstacle(population))
    sizes = population.sizes
    if Split.SEX in by and not sizes.has_sexes:
        return Statement("There are no rates by sex, since the list sizes are not divided by sex.")
    for split in by:
        if split in OF_PLACES and population.group_of_place(split) is None:
            return Statement.of(
                "There are no rates by {column}, since the list sizes are not divided by it.",
                column=ColumnName(population.column(split).name),
            )
    if Split.AGE in by and not sizes.has_ages:
        return Statement("There are no rates by age, since the list sizes are not divided by age.")
    band = population.cases.band
    if Split.AGE in by and (cut := np.isnan(population.people((Split.AGE,))).all(axis=1)).any():
        return Statement.of(
            "There is no rate for ages {bands}, since the list sizes’ bands start at {edges}.",
            bands=Listed.of(Typed(band.label(at).lower()) for at in np.flatnonzero(cut)),
            edges=_edges(population),
        )
    return None


def whom(found: Seasons) -> Value:
    """Whose rates they are, as the filters leave them."""
    if not (population := found.population):
        return ""
    coverage, said = population.coverage, list[Value]()
    if not coverage.sexes[:OTHER_SEX].all():
        said.append(f"{SEXES[int(coverage.sexes.argmax())].lower()} patients")
    if not coverage.years.all():
        changes = np.flatnonzero(np.diff(coverage.years, prepend=False, append=False)).tolist()
        spans = listed(span_name(*span).lower() for span in list(pairwise(changes))[::2])
        said.append(Typed(f"ages {spans}", any_number=True))
    return Listed.of(said, last="at") if said else ""


def covering(update: Update, found: Seasons, by: Splits = ()) -> Value:
    """Such as "Rates are of 269,458 patients in 24 practices", in the latest week."""
    week = np.flatnonzero(found.is_known)[-1:]
    left_out = int(found.left_out[week].sum())
    faulty = f" Faults in the data leave out {counted(left_out, 'practice')}." if left_out else ""
    if not (population := found.matched(by)):
        why = why_no_rate(update, by) if update.settings.rates.list_sizes else None
        return Statement.of("{why}{faulty}", why=why or _no_list, faulty=faulty)
    has_counted = population.observed().sum(axis=1) > 0
    for merger in found.cases.mergers if population.sizes.column is None else ():
        own, _ = merger.codes(found.cases.practice)
        has_counted[own] = population.observed()[own, week].any()
    ever = int(has_counted.sum())
    now = int(np.count_nonzero(population.observed(by)[:, week]))
    covered = week_shares(found.cases.calendar)[week].item()
    places = counted(ever, _noun(population))
    places = places if now == ever else f"{now:,} of {places}"
    return Statement.of(
        "Rates are of {people} registered patients{places}{only}.{faulty}{unknown}",
        people=partial(_list_size, np.nansum(population.people(by)[..., week]) / covered),
        places=f" in {places}" if population.sizes.column != "" else "",
        only=Statement.of(": {it} only", it=whom(found)) if whom(found) else "",
        faulty=faulty,
        unknown="".join(f" {said}" for each in by if (said := lacking(found, each))),
    )


def covering_each(update: Update, several: Sequence[Seasons]) -> Value:
    """A fault may take practices out of one condition's rate and not another's."""

    def said(audience: Audience) -> Value:
        alike: dict[tuple[object, ...], list[Seasons]] = {}
        for found in (each for each in several if rate_exhibits.name_of(audience, update, each)):
            week = np.flatnonzero(found.is_known)[-1:]
            people = None if found.people is None else found.people[week].sum()
            alike.setdefault((people, found.left_out[week].sum()), []).append(found)
        if len(alike) < 2:
            return covering(update, next(iter(alike.values()), several)[0])
        return Statement.joining(
            Statement.of(
                "{names}: {whom}",
                names=Listed.of((Typed(each.name) for each in own), len(own)),
                whom=covering(update, own[0]),
            )
            for own in alike.values()
        )

    return said


def lacking(found: Seasons, by: Split) -> str:
    """Why its groups do not add up to everyone in the latest week, if they do not."""
    if not (population := found.matched((by,))):
        return ""
    week, what = np.flatnonzero(found.is_known)[-1], "age" if by is Split.AGE else "sex"
    every, known = (np.count_nonzero(population.observed(it)[:, week]) for it in ((), (by,)))
    places = counted(int(every - known), _noun(population))
    said = f"Rates by {what} leave out {places} where {what} is blank or wrongly recorded."
    return said if known < every else ""


def latest_week(update: Update, found: Seasons) -> Finding:
    """It follows from the table of seasons, as that would be shown."""

    def said(audience: Audience) -> Value:
        plot = rate_exhibits.seasons(update, found).draft(audience)
        if not isinstance(plot, Plot):
            return ""
        week = np.flatnonzero(found.is_known)[-1]
        when = period_name(found.cases, found.cases.calendar.weeks[week], is_brief=True)
        unfinished = [_part_week(found, week), _to_come(audience, update, found.condition, week)]
        about = "" if audience.is_exact else "about "
        figures = _in_words(audience.table(plot.table), about, when, any(unfinished))
        calendar = found.cases.calendar
        is_short = calendar.step == 1 and calendar.by_week(calendar.is_holiday)[week]
        holiday = "The week had a bank holiday." if is_short else ""
        return Statement.of(
            "{name}{only}: {figures}",
            name=Typed(found.name),
            only=Statement.of(", {it}", it=whom(found)) if whom(found) else "",
            figures=" ".join(filter(None, (figures, holiday, *unfinished))),
        )

    return Finding.of("{said}", Severity.ANSWER, said=said)


def no_latest_figure(several: Sequence[Seasons]) -> Statement:
    """For conditions that are not current."""
    cases, population = several[0].cases, several[0].population
    week = np.flatnonzero(cases.calendar.is_covered)[-1]
    why = "no practice’s records count in it"
    if any(each.left_out[week] for each in several):
        why = "faults in the data leave out the practices that it would be of"
    elif population and population.sizes.column is not None:
        why = "the list sizes are by area, and no area has all its practices"
    elif population and cases.exposure[:, week].any():
        why = "none of the practices that sent records has a list size"
    return Statement.of(
        "There is no {figure} in {when} for {names}: {why}.",
        figure="rate" if population else "count",
        when=period_name(cases, cases.calendar.weeks[week], is_brief=True),
        names=Listed.of((Typed(each.name) for each in several), len(several)),
        why=why,
    )


def about_levels(found: Seasons) -> str:
    """Where its thresholds come from, or why it has none."""
    levels, chosen = found.levels, found.settings
    if isinstance(levels, Levels):
        if not levels.years:
            return "The thresholds are the analyst’s own."
        seasons = f"{found.season_name(levels.years[0])} to {found.season_name(levels.years[-1])}"
        rough = f", so they are rough: {mem.ADVISED_SEASONS} are advised"
        return (
            f"Thresholds are by the Moving Epidemic Method, from {len(levels.years)} seasons "
            f"({seasons}){rough if len(levels.years) < mem.ADVISED_SEASONS else ''}."
        )
    weeks = f"weeks {chosen.first_week} to {chosen.last_week}"
    why = {
        Lacking.SEASONS: f"they need {mem.FEWEST_SEASONS} earlier seasons with cases in {weeks}"
        + ("" if found.population else ", from much the same practices"),
        Lacking.EPIDEMICS: f"earlier seasons had no clear epidemic in {weeks}",
        Lacking.QUIET_WEEKS: f"too few cases came between week {chosen.first_week} and an epidemic",
    }
    return f"There are no thresholds: {why[levels]}."


def _in_words(table: Table, about: str, when: str, is_unfinished: bool) -> str:
    weeks = table[WEEK].texts()
    week, count = weeks[-1], table[CASES].values[-1]
    if np.isnan(count):
        return f"the count for {when} is hidden."
    said = f"{about if count else ''}{counted(round(count), 'case')} in {when}"
    if count % 1:
        said = f"an estimated {table[CASES].text(-1)} cases in {when}"
    value = table[RATE if RATE in table else CASES]
    if RATE in table:
        low, high = table[LOW].text(-1), table[HIGH].text(-1)
        said += f", or {value.text(-1)} per 100,000 (95% interval {low} to {high})"
    if LEVEL in table and (level := table[LEVEL].text(-1)) in LEVELS:
        said += ". So far that is " if is_unfinished else ". That is "
        said += "under" if level == LEVELS[0] else f"{level.lower()} intensity, above"
        said += f" the epidemic threshold of {table[THRESHOLDS[0]].text(-1)}"
    earlier = zip(("the week before", "a year before"), earlier_weeks(week), strict=True)
    figures = {ago: value.text(weeks.index(then)) for ago, then in earlier if then in weeks}
    known = [f"{figure} {ago}" for ago, figure in figures.items() if figure[:1].isdigit()]
    return f"{said}. It was {listed(known)}." if known else f"{said}."


def _part_week(found: Seasons, week: int) -> str:
    calendar = found.cases.calendar
    if week_shares(calendar)[week] == 1:
        return ""
    scaled = ", so the rate is scaled to all 7" if found.population else ""
    return f"The records cover only {calendar.days_in_week[week]} of its days{scaled}."


def _to_come(audience: Audience, update: Update, condition: int, week: int) -> str:
    """A report has the share of all conditions, since one's own could rest on a few cases."""
    lateness = update.trends.lateness if update.trends else None
    if not (lateness and update.provisional[week]):
        return ""
    shares = lateness.to_come[:, np.searchsorted(lateness.places, week)]
    share = shares[condition] if audience.is_exact else max(round(20 * shares[-1]), 1) / 20
    whose = " to this condition" if audience.is_exact else ""
    return f"The week is provisional: late records are likely to add about {share:.0%}{whose}."


def earlier_weeks(week: str) -> tuple[str, str]:
    """The one before, and the one with its number a year before.

    No year before a week 53 has one, so it takes the week that began 52 weeks earlier.
    """
    now = week_of(as_days(monday_named(week)))
    last_year = week_name(now - 52) if week.endswith("53") else f"{int(week[:4]) - 1}{week[4:]}"
    return week_name(now - 1), last_year


def _no_list(audience: Audience) -> str:
    return NO_LIST if audience.is_exact else "These are counts, and not rates."


def _noun(population: Population) -> str:
    return "practice" if population.sizes.column is None else "area"


def _list_size(people: float, audience: Audience) -> str:
    return f"{people:,.0f}" if audience.is_exact else f"about {max(round(people, -2), 100):,.0f}"


def _obstacle(population: Population) -> Value:
    coverage, sizes = population.coverage, population.sizes
    if coverage.unmatched:
        return Statement.of(
            "the records are filtered by {column}, and the list sizes cannot be filtered to match",
            column=ColumnName(coverage.unmatched),
        )
    if not population.is_listed.any():
        return "the list sizes have none of these records’ practices"
    if not (coverage.sexes[:OTHER_SEX].all() or sizes.has_sexes):
        return "the records are filtered by sex, and the list sizes are not divided by sex"
    if not (coverage.years.all() or sizes.has_ages):
        return "the records are filtered by age, and the list sizes are not divided by age"
    if (np.add.reduceat(coverage.years, sizes.edges) % np.diff(sizes.edges, append=END)).any():
        return (
            f"the filter on age cuts a band of the list sizes, which start at {_edges(population)}"
        )
    is_lacking = np.isnan(sizes.people).all(axis=(0, 1))
    for sex in np.flatnonzero(is_lacking.all(axis=1) & coverage.sexes[: len(is_lacking)]):
        return Statement.of(
            f"the list sizes have no {SEXES[sex].lower()} patients{{advice}}",
            advice=Private(". Load both sexes’ files together"),
        )
    for band in np.flatnonzero(is_lacking.any(axis=0) & coverage.years[sizes.edges]):
        ages = span_name(*np.r_[sizes.edges, END][band : band + 2].tolist()).lower()
        return Statement.of(
            f"the list sizes have no one aged {ages}{{advice}}",
            advice=Private(". Filter the records to the ages that they have"),
        )
    if sizes.column is not None:
        return "the list sizes are by area, and no area has a week in which all its practices count"
    return "no practice that has a list size has a week that counts"


def _edges(population: Population) -> str:
    return listed(map(str, population.sizes.edges.tolist()), 9)


def _earlier_mergers(update: Update) -> Iterator[Finding]:
    """A recent one is among the alerts about the data."""
    assert update.trends
    silent = {each.practice for each in update.trends.silences}
    for merger in update.trends.cases.mergers[-MOST_NAMED:]:
        if merger.practice not in silent:
            yield Finding.of("{it}", Severity.DETAIL, it=partial(merged, update, merger))


def _past_left_out(update: Update, population: Population) -> Iterator[Finding]:
    """A new list lacks the practices that have closed, which changes the earlier weeks' rates."""
    place, observed = population.place, population.coverage.observed
    latest = np.flatnonzero(population.cases.calendar.is_covered)[-1]
    is_lost = ~population.is_listed & (place.counts > 0) & observed.any(axis=1)
    is_lost &= observed[:, latest] == 0
    is_lost[MISSING] = False
    if population.sizes.column is not None or not is_lost.any():
        return
    codes = np.flatnonzero(is_lost)

    def names(audience: Audience) -> Value:
        named = codes[audience.allows(audience.once(Counting, update).of_practices(codes.tolist()))]
        if not len(named):
            return ""
        return Statement.of(" ({it})", it=Listed.of(map(Typed, place.named(named))))

    yield Finding.of(
        "The list sizes lack {some} that no longer {send} records{names}, whose past cases are "
        "left out of earlier rates and the thresholds.{advice}",
        Severity.CAUTION,
        some=counted(len(codes), "practice"),
        send="sends" if len(codes) == 1 else "send",
        names=names,
        advice=Private(" To count them, load the earlier list sizes too, each with its date."),
    )


def _cautions(population: Population) -> Iterator[Statement]:
    """About the latest week, which is the one that is read."""
    coverage, place = population.coverage, population.place
    week = np.flatnonzero(population.cases.calendar.is_covered)[-1]
    noun = _noun(population)
    has_records = (coverage.observed[:, week] > 0) & (place.counts > 0)
    has_records[0] = False
    if unlisted := int((has_records & ~population.is_listed).sum()):
        yield Statement(
            f"The list sizes lack {counted(unlisted, noun)}, whose cases are left out of rates."
        )
    ageless = has_records & population.is_listed & (coverage.aged[:, week] < 0.5)
    if population.cases.band.distinct and population.sizes.has_ages and ageless.any():
        yield Statement(
            f"Ages are blank or 0 at {counted(int(ageless.sum()), noun)}, which rates by "
            "age and standardised rates leave out."
        )
    days, latest = population.sizes.days, 7 * population.cases.calendar.weeks[week]
    if len(days) and latest - days[-1] > _OLD_LIST:
        yield Statement(f"The latest list sizes are of {describe_day(as_date(days[-1]))}.")
