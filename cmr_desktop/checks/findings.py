"""Each fault in a sentence, what to do about it, and what was examined."""

from dataclasses import dataclass
from functools import partial
from math import isnan

import numpy as np

from cmr_desktop.checks import phrases
from cmr_desktop.checks.evidence import Evidence, evidence
from cmr_desktop.checks.phrases import source_noun as source_noun
from cmr_desktop.checks.result import Checked, Fault, Kind
from cmr_desktop.checks.traits import Sign
from cmr_desktop.core.audience import Audience
from cmr_desktop.core.findings import Finding, Severity
from cmr_desktop.core.statements import Statement
from cmr_desktop.core.wording import counted, describe_day, listed
from cmr_desktop.records.dataset import MISSING, Role
from cmr_desktop.records.meaning.dates import as_date

WITHHELD = "A fault concerns too few patients to be described."
_OF_COUNTS = "Most faults cannot be seen in a table of counts, since each row is taken once."
_NUMBERS = "Two", "Three", "Four", "Five", "Six", "Seven", "Eight", "Nine"
_MOST_OTHERS, _OTHER_UNIT, _FEWEST_JUDGED, _FEWEST_PERIODS = 2, 1.8, 15, 3
_NEARLY_ALL = 0.9
_FAR = (Sign.FAR_BELOW, Sign.FAR_ABOVE)
_EXTRACT = "Check that the extract ran in full, and send the records for those dates again."
_DATES = "Check that each record has the date of its event, and not a default or its date of entry."
_TEMPLATE = (
    "Check whether a template, a default or an import changed, and correct any that are wrong."
)
_UNIT = "Check the unit, and whether a stand-in is entered when the value is not known."
_MEASURING = "Check how it is measured and entered, or whether you began to see other patients."
_ADVICE: dict[Kind | Sign, str] = {
    Kind.SILENT: _EXTRACT,
    Kind.THIN: _EXTRACT,
    Kind.EXCESS: "Check for a merger, or for an import that lost its records’ own dates.",
    Kind.DOUBLED: "Check whether the extract ran twice, or an import was repeated.",
    Kind.LATE: "Check for a backlog in data entry, or for extracts that were missed.",
    Kind.SWITCH: "Check whether a template or a list of codes changed, and whether that was meant.",
    Sign.MISSING: "Check that the field is filled in, and that the extract includes it.",
    Sign.STRAY_DATE: _DATES,
    Sign.DAY_OF_MONTH: _DATES,
    Sign.WEEKDAY: _DATES,
    Sign.BELOW: _MEASURING,
    Sign.ABOVE: _MEASURING,
    Sign.BETWEEN: _MEASURING,
    Sign.FAR_BELOW: _UNIT,
    Sign.FAR_ABOVE: _UNIT,
    Sign.MULTIPLE: "Check that values are recorded as they were measured, without rounding.",
    Sign.LENGTH: "Check whether the extract cuts values short, or has changed their format.",
    Sign.LOWER_CASE: "Check whether the extract has changed the values’ format.",
    Sign.MISMATCH: "Check that the two columns are filled in, and extracted, for the same record.",
    Sign.REPEAT: "Check whether a join in the extract gives some records twice.",
    Sign.REUSED: "Check whether a counter started again, or records were sent twice.",
    Sign.NEW_PATIENT: "Check whether patients’ IDs or pseudonyms were made afresh.",
}


def findings(checked: Checked) -> list[Finding]:
    """The headline, each fault with the worst first, and what could not be examined."""
    faults = (Finding(sentence(checked, fault), Severity.DETAIL) for fault in checked.faults)
    return [headline(checked), *faults, *limits(checked)]


def headline(checked: Checked) -> Finding:
    grid, found = checked.grid, len(checked.faults) + checked.unlisted
    units, periods = grid.units.column, grid.periods
    scope = [counted(units.distinct, source_noun(units))] if units else []
    scope += [counted(len(periods), periods.noun)] if len(periods) else []
    if not is_comparable(checked):
        why = "have no sources and cover too short a time"
        why = why if len(periods) else "have neither dates nor sources"
        why = f"the records {why}" if len(checked.records) else "there are no records"
        return Finding.of(f"Nothing could be compared, since {why}.", Severity.CAUTION)
    examined = listed([counted(len(checked.examined), "column"), *scope])
    faults = f"{counted(found, 'fault')} {'was' if found == 1 else 'were'}"
    said = f"{faults if found else 'No fault was'} found, across {examined}."
    if units and 2 * _too_small(checked) > units.distinct:
        said += f" Most of the {source_noun(units)}s have too few records to be judged."
    if checked.records.with_role(Role.COUNT):
        among = f"{faults if found else 'No fault was'} found among its rows."
        return Finding.of(f"{_OF_COUNTS} {among}", Severity.CAUTION)
    return Finding.of(said, Severity.ANSWER)


def is_comparable(checked: Checked) -> bool:
    return bool(checked.grid.units.column or len(checked.grid.periods) >= _FEWEST_PERIODS)


def is_judged(checked: Checked) -> np.ndarray:
    """Whether each unit has enough records for a fault of its own to show."""
    return checked.grid.volume.sum(axis=1) >= _FEWEST_JUDGED


def _too_small(checked: Checked) -> int:
    is_used = checked.grid.volume[MISSING + 1 :].any(axis=1)
    return int(np.count_nonzero(is_used & ~is_judged(checked)[MISSING + 1 :]))


def limits(checked: Checked, with_remedy: bool = True) -> list[Finding]:
    grid, said = checked.grid, []
    if not len(checked.records):
        return []
    if len(grid.periods) < _FEWEST_PERIODS:
        said.append(
            "Changes over time were not examined, since the records cover too short a time."
            if len(grid.periods)
            else "Changes over time were not examined, since no column has the Date role."
        )
    if grid.units.column is None:
        remedy = " Give a column of practices or hospitals the Practice role on the Data tab."
        said.append(f"Sources were not compared, since none was found.{remedy * with_remedy}")
    elif small := _too_small(checked):
        sources = counted(small, source_noun(grid.units.column))
        said.append(
            f"{sources} {'has' if small == 1 else 'have'} fewer than {_FEWEST_JUDGED} records, "
            "which is too few to show a fault."
        )
    if checked.unlisted:
        said.append(f"Only the {len(checked.faults)} surest faults are listed.")
    return [Finding.of(each, Severity.DETAIL) for each in said]


def sentence(checked: Checked, fault: Fault) -> Statement:
    return Statement.of("{it}", it=partial(described, checked=checked, fault=fault))


def advice(fault: Fault) -> str:
    """What its source can do about it."""
    lead = fault.lead
    if fault.is_spreadsheets:
        return (
            "A spreadsheet has rounded the code. Export the file again, and do not save it in one."
        )
    if lead.trait.since:
        return "Check for a backlog in data entry, or for dates that are filled in or read wrongly."
    if lead.kind is Kind.TRAIT and not lead.rose:
        return _TEMPLATE
    return _ADVICE.get(lead.kind) or _ADVICE.get(lead.trait.sign, _TEMPLATE)


def described(audience: Audience, checked: Checked, fault: Fault, is_brief: bool = False) -> str:
    """In brief, it is only the first sentence."""
    seen = evidence(audience, checked, fault)
    if not seen[0].is_told[0]:
        return WITHHELD
    telling = Telling(seen, *_subject(seen[0]))
    return telling.sentences()[0] if is_brief else telling.said()


def _subject(lead: Evidence) -> tuple[str, str]:
    """With its pronoun."""
    units, column, sources = (
        lead.checked.grid.units.column,
        lead.fault.source,
        len(lead.fault.codes),
    )
    if column is None:
        whole = units and (f"The {source_noun(units)}s as a whole", "their")
        return whole or ("The source of the data", "its")
    noun, names = source_noun(column), phrases.source_names(lead)
    if sources > 1:
        who = f"{_NUMBERS[sources - 2] if sources < 10 else f'{sources:,}'} {noun}s"
        return f"{who} ({names})" if names else who, "their"
    if lead.fault.codes == (MISSING,):
        return f"The {noun} with no ‘{lead.audience.name(column.name)}’", "its"
    return phrases.titled(noun, names), "its"


@dataclass(frozen=True, eq=False)
class Telling:
    """A fault's sentences, of all its sources or of the one `at` a place among them."""

    seen: list[Evidence]
    who: str
    whose: str
    at: int = 0
    has_peers: bool = True

    def said(self) -> str:
        return " ".join(self.sentences())

    def sentences(self) -> list[str]:
        lead, *others = self.seen
        told = [each for each in others if each.is_told[self.at]]
        also = [self._also(each) for each in told[:_MOST_OTHERS]]
        if more := len(told) - len(also):
            also.append(f"changed {counted(more, 'more column')}")
        first = self._volume(lead) if lead.is_volume else self._trait(lead)
        subject = "It" if self.whose == "its" else "They"
        last = f"{subject} also {', and '.join(also)}." if also else ""
        return list(filter(None, [*first, last]))

    def _volume(self, seen: Evidence) -> list[str]:
        sent, kind = seen.inside[self.at].having, seen.lead.kind
        if kind is Kind.SILENT or sent == 0:
            amount = "no records"
        elif isnan(sent):
            amount = "more records" if kind is Kind.EXCESS else "fewer records"
        else:
            amount = f"{'only ' * (kind is Kind.THIN)}{self._records(sent)}"
        usual = seen.expected(self.at)
        expected = self._number(usual) if usual >= seen.audience.smallest else "few"
        said = f"{self.who} sent {amount} {self._when}, where {expected} would be usual."
        return [said, self._heap(seen)]

    def _heap(self, seen: Evidence) -> str:
        day, dates = seen.lead.heaped_on, seen.checked.records.or_blank(Role.DATE)
        if day is None or dates.values is None:
            return ""
        rows = seen.sides[self.at][0]
        if not seen.audience.allows(
            seen.behind(rows[dates.values[dates.codes[rows]] == day])
        ).all():
            return ""
        return (
            f"Most of the extra ones are dated {describe_day(as_date(day))}, as in a bulk import."
        )

    def _trait(self, seen: Evidence) -> list[str]:
        lead, inside = seen.lead, seen.inside[self.at]
        start, having = f"{self.who} {phrases.recorded(seen, self.at)}", inside.having
        count = f" ({self._records(having)})" if having > 0 else ""
        if lead.kind is Kind.SWITCH:
            return [f"{start} {self._when}{count}."]
        portion = self._portion(seen)
        if lead.kind is Kind.DOUBLED:
            said = f"{self.who} sent records again {self._when}: {portion} are exact copies{count}."
        elif lead.kind is Kind.LATE:
            said = f"{self.who} sent records late {self._when}: {portion} came afterwards{count}."
        else:
            if seen.usual(self.at).having > 0 and (size := seen.size(self.at)) > 0:
                count = f" ({self._number(size)} {'more' if seen.rose else 'fewer'} than expected)"
            said = f"{start} in {portion}{',' * portion.endswith('one')} {self._when}{count}."
        gradual = "" if lead.is_abrupt else "The change was gradual."
        return [said, gradual, *self._usual(seen), self._medians(seen)]

    def _usual(self, seen: Evidence) -> list[str]:
        fault, said = seen.fault, []
        if fault.run and (own := str(seen.outside[self.at])):
            said.append(f"At other times: {own}.")
        if fault.source and self.has_peers and (peers := str(seen.peers)):
            said.append(f"Other {source_noun(fault.source)}s: {peers}.")
        return said

    def _medians(self, seen: Evidence) -> str:
        """Only where they point to a change of unit. They are of all its sources together."""
        lead, records = seen.lead, seen.checked.records
        is_beyond = lead.trait.sign in _FAR or seen.inside[self.at].value >= _NEARLY_ALL
        if not (lead.medians and is_beyond):
            return ""
        if not 0 < _OTHER_UNIT * min(lead.medians) <= max(lead.medians):
            return ""
        if len(seen.sides) > 1 or not seen.usual(self.at).lacking > 0:
            return "It may be in another unit."
        column = records[lead.trait.column]
        now, usual = (phrases.number(seen.audience, records, column, m) for m in lead.medians)
        return f"The median was {now}, where {usual} is usual, so it may be in another unit."

    def _also(self, seen: Evidence) -> str:
        if seen.is_volume:
            return f"sent {'more' if seen.lead.rose else 'fewer'} records than usual"
        if seen.lead.kind is Kind.SWITCH:
            return phrases.recorded(seen, self.at)
        return f"{phrases.recorded(seen, self.at)} in {self._portion(seen)}"

    @property
    def _when(self) -> str:
        return phrases.when(self.seen[0].checked, self.seen[0].fault)

    def _portion(self, seen: Evidence) -> str:
        """A value's share is of the records in which its column is not blank."""
        trait, rose = seen.lead.trait, seen.rose
        words = str(seen.inside[self.at]) or ("unusually many" if rose else "unusually few")
        only = "only " * (words[0].isdigit() and not rose)
        if trait.among:
            return f"{only}{words} of {self.whose} records{phrases.kind(seen, self.at)}"
        is_of_some = False
        if trait.column and trait.sign is not Sign.MISSING:
            column, rows = seen.checked.records[trait.column], seen.sides[self.at][0]
            has_blanks = (column.codes[rows] == MISSING).sum() >= seen.audience.smallest
            is_of_some = bool(has_blanks or 10 * column.counts[MISSING] > len(column.codes))
        return f"{only}{words} of {self.whose} records{' that have one' * is_of_some}"

    def _number(self, count: float) -> str:
        return f"{'' if self.seen[0].audience.is_exact else 'about '}{count:,.0f}"

    def _records(self, count: float) -> str:
        return f"{self._number(count)} record{'s' * (count != 1)}"
