"""Which of the weekly update's exhibits a report has, with its method and settings."""

from collections.abc import Iterator

from cmr_desktop.core.chapters import Chapter, Item
from cmr_desktop.core.findings import Finding, Severity
from cmr_desktop.core.statements import ColumnName, Statement, Typed, Value
from cmr_desktop.records.dataset import CodeSystem, Role
from cmr_desktop.records.definitions import episode_types, period, values_of
from cmr_desktop.surveillance import exhibits, incidence, rate_findings, recording
from cmr_desktop.surveillance.condition_lists import selection_of, starter_conditions
from cmr_desktop.surveillance.data_findings import data_findings
from cmr_desktop.surveillance.estimation import ASSUMPTION, LOOK_BACK
from cmr_desktop.surveillance.findings import Examined, Growth, disease_findings
from cmr_desktop.surveillance.recording import PRACTICE, SYSTEM
from cmr_desktop.surveillance.result import Update
from cmr_desktop.surveillance.settings import METHODS, Condition

TITLE = "Weekly update"
_MOST_CHARTED = 3
_COUNTING = (
    "A record counts once, however many uploads hold it. An episode is incident if it was recorded "
    "as first or new. Where no type was recorded, it is estimated from similar records, from the "
    f"patient’s {LOOK_BACK} days before, or from both: whichever is best for its condition."
)
_ALLOWING = (
    " Alerts allow for which practices reported, for bank holidays, for late records and for the "
    "number of series. A rise that a fault in the data explains is not told as disease."
)
_TESTING = {
    "pooled": "Each week was compared with a forecast from the weeks before it, for everyone and "
    "by age and region. High weeks just before it add to its evidence." + _ALLOWING,
    "farrington": "Each week was compared with earlier years by Farrington’s method, as revised by "
    "Noufaily and others (2013)." + _ALLOWING,
}
_LIMITATIONS = "An alert is a prompt to look, not proof of an outbreak or of a fault.", ASSUMPTION


def findings(update: Update) -> list[Finding]:
    """The gravest first and, among equals, those about disease."""
    found = [*disease_findings(update), *data_findings(update), *rate_findings.findings(update)]
    return sorted(found, key=lambda finding: finding.severity)


def chapter(update: Update, record_id: str | None) -> Chapter:
    found, settings, trends = findings(update), update.settings, update.trends
    region = trends.cases.region.name if trends else ""
    # The week's news is about disease, whatever faults the data have.
    news = [each for each in found if isinstance(each, Growth | Examined)]
    answers: list[Finding] = sorted(
        (each for each in news if each.severity is not Severity.DETAIL),
        key=lambda each: isinstance(each, Growth),
    )
    sizes = settings.rates.list_sizes
    return Chapter(
        TITLE,
        found,
        list(_items(update)),
        [_COUNTING, _TESTING[settings.method]],
        _LIMITATIONS,
        [
            ("Record ID", ColumnName(record_id) if record_id else "None"),
            ("Region", ColumnName(region) if region else "None"),
            ("Method of alerts", METHODS[settings.method]),
            ("False alarms in one series", f"{100 * settings.false_alarms:g}% of weeks"),
            ("Bank holidays", settings.nation),
            ("List sizes", sizes.describe() if sizes else "None"),
        ],
        scope=[
            ("Period", period(update.records)),
            ("Practices excluded", _excluded(update)),
        ],
        definitions=list(_definitions(update)),
        inputs=[("List sizes", sha256) for sha256 in sizes.hashes] if sizes else [],
        answers=answers,
    )


def _items(update: Update) -> Iterator[Item]:
    if trends := update.trends:
        notable = [incidence.notable_incidence(update, at) for at in range(_MOST_CHARTED)]
        yield Item("Alerts", [exhibits.alerts(update)], is_warning=True)
        yield Item("Incidence of conditions", notable, rows=0, variant="conditions")
        yield Item("Incidence of all records", [incidence.incidence(update, None)], rows=0)
        yield Item("Rises that could be missed", [exhibits.sensitivity(update)], False)
        if trends.practices:
            yield Item("Recording by practice", [recording.funnel(update, PRACTICE)], rows=0)
        if trends.systems:
            yield Item("Recording by system", [recording.ranking(update, SYSTEM)])
        if trends.accuracy:
            yield Item("Accuracy of estimates", [exhibits.accuracy(update)], False)
    yield Item("What each upload did", [exhibits.uploads(update)], not trends)


def _excluded(update: Update) -> Value:
    if not (practices := update.settings.excluded):
        return "None"
    them = values_of(update.records.or_blank(Role.PRACTICE).name, practices)
    return Statement.of("{them}, from incidence and alerts", them=them)


def _definitions(update: Update) -> Iterator[tuple[Value, Value]]:
    yield "Week", "Monday to Sunday, numbered as in ISO 8601."
    yield "Episode type", episode_types(update.records, update.episodes)
    system = update.records.or_blank(Role.CODE).code_system
    for condition in update.settings.conditions:
        yield Typed(condition.name), _codes_of(condition, system)
    yield (
        "Any other code" if update.settings.conditions else "Each code",
        "Watched as a condition of its own. Codes of one illness are also watched together.",
    )


def _codes_of(condition: Condition, system: CodeSystem) -> Value:
    """Only the lists that `matching_codes` uses for this system."""
    are = "codes that start with" if selection_of(condition, system).prefix else "codes"
    lists = {f"Read {are}": condition.read, "SNOMED CT codes": condition.snomed}
    if system is CodeSystem.ICD:
        lists = {f"ICD {are}": condition.icd}
    # The program's own lists say nothing of the records, and hiding a code in one would.
    is_built_in = condition.but(declined=()) in starter_conditions()
    # In brackets, or the full stop would seem to be part of a Read code.
    texts = (f"{kind} ({', '.join(codes)})." for kind, codes in lists.items() if codes)
    said: list[Value] = [text if is_built_in else Typed(text) for text in texts]
    if is_built_in:
        said.append("A starter list, which no clinician has validated.")
    return Statement.joining(said) if said else "None of its codes is of this extract’s kind."
