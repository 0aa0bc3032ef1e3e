"""A bulletin's headlines, and its notes on the figures."""

import textwrap
from collections.abc import Iterable, Sequence

from cmr_desktop.core.chapters import Heading
from cmr_desktop.core.findings import Finding, Severity
from cmr_desktop.core.statements import Typed
from cmr_desktop.core.wording import counted, listed
from cmr_desktop.project.project import Project
from cmr_desktop.records import chapter as records
from cmr_desktop.reports.compose import NOT_A_DEVICE, threshold_unit
from cmr_desktop.reports.control.disclosure import WITHHELD
from cmr_desktop.reports.document import Answer, Block, Bullets, Facts, Note, Notice
from cmr_desktop.reports.parts import said_pairs
from cmr_desktop.reports.release import Release
from cmr_desktop.reports.settings import ReportSettings
from cmr_desktop.surveillance import rate_columns, rate_findings
from cmr_desktop.surveillance.counting import Counting
from cmr_desktop.surveillance.findings import (
    Examined,
    Growth,
    disease_findings,
    outbreaks_of,
    told,
)
from cmr_desktop.surveillance.result import Update
from cmr_desktop.surveillance.seasons import Seasons
from cmr_desktop.surveillance.signals import Level, Signal
from cmr_desktop.workflows import update_chapter

_MOST_ANSWERS, _MOST_WATCHED = 3, 2
_LONGEST_COMMENT, _LONGEST_FACT = 1200, 420  # characters
_OUT_OF_DATE = (
    "Out of date: the records or their filters have changed since the weeks were counted."
)

_LEVELS_OF_ALERT = (
    "An alert is a rise beyond what chance would give at this time of year. One that is worth "
    "watching falls a little short of that. Neither proves an outbreak."
)


def tellable(release: Release, update: Update) -> list[Signal]:
    """The rises in enough patients, alerts first. To give another pride of place would tell it."""
    counting = release.once(Counting, update)
    signals = sorted(update.disease, key=lambda each: each.level)
    return [each for each in signals if release.allows(counting.behind(each)).all()]


def headlines(
    release: Release,
    project: Project,
    update: Update,
    shown: Sequence[Seasons],
    settings: ReportSettings,
) -> list[Block]:
    """An alert is told whatever its condition. A lesser rise is told of those that are shown."""
    found, current = disease_findings(update), [each for each in shown if each.is_current]
    conditions = {each.condition for each in shown}
    watched = [
        each for each in tellable(release, update)
        if each.level is Level.WATCH and each.condition in conditions
    ]  # fmt: skip
    alerts = [each for each in outbreaks_of(update) if each.level is Level.ALERT]
    news = [
        *(it for it in found if isinstance(it, Examined) and it.severity is not Severity.DETAIL),
        *(Finding(told(update, each), Severity.ALERT) for each in alerts),
    ]
    lesser = (each for each in found if isinstance(each, Growth) and each.signal in watched)
    blocks: list[Block] = [Notice(_OUT_OF_DATE)] if project.is_stale(update) else []
    blocks += map(Answer, _first(release, news, _MOST_ANSWERS, "alert"))
    blocks += _first(release, lesser, _MOST_WATCHED, "rise")
    if current:
        blocks.append(release.say(rate_findings.latest_week(update, current[0]).statement))
    if lacking := [each for each in shown if not each.is_current]:
        blocks.append(release.say(rate_findings.no_latest_figure(lacking)))
    if comments := release.screen([settings.comments])[0].strip():
        blocks.append(f"The analyst’s comments: {_cut(comments, _LONGEST_COMMENT)}")
    synthetic = (
        "These data are synthetic. " if project.extract and project.extract.synthetic else ""
    )
    whom = release.say(rate_findings.covering_each(update, current)) if current else ""
    return [*blocks, Note(synthetic + whom)] if synthetic or whom else blocks


def about_data(release: Release, warnings: Sequence[Finding], most: int) -> list[Block]:
    said = _first(release, warnings, most, "warning")
    return [Heading("About the data, and not about disease"), Bullets(said)] if said else []


def about(
    release: Release,
    project: Project,
    update: Update,
    conditions: Sequence[Seasons],
    settings: ReportSettings,
) -> dict[str, str]:
    assert project.extract
    chapter, rule = update_chapter.chapter(project, update), settings.rule
    names = release.screen([each.name for each in conditions])
    levels: dict[str, list[str]] = {}
    for name, each in zip(names, conditions, strict=True):
        levels.setdefault(rate_findings.about_levels(each), []).append(name)
    scope = dict(said_pairs(release, [*records.scope(project.extract), *chapter.scope]))
    scope.pop("Rates", "")  # it is under the headlines
    own = [Typed(each.name) for each in conditions]
    defined = said_pairs(release, [pair for pair in chapter.definitions if pair[0] in own])
    source = release.screen([settings.source])[0]
    limits = (each for each in rate_findings.findings(update) if each.severity is Severity.DETAIL)
    method = [rate_columns.method(conditions[0]), *(release.say(it.statement) for it in limits)]
    examined = (each for each in disease_findings(update) if each.severity is Severity.DETAIL)
    people = {"Author": settings.author, "Source": source, "Approval": settings.approval}
    return {
        "Conditions": _cut(_paired(defined), _LONGEST_FACT),
        "Cases and rates": " ".join(method),
        "Alerts": " ".join([_LEVELS_OF_ALERT, *(release.say(it.statement) for it in examined)]),
        "Levels": " ".join(
            f"For {listed(which, 3)}, {said[0].lower()}{said[1:]}" for said, which in levels.items()
        ),
        "Records": _cut(_paired(scope.items()), _LONGEST_FACT),
        "Issued by": _paired(people.items()),
        "Small numbers": f"{rule.describe()} Rates come from the rounded counts, with a "
        f"rounded adjustment for age. {WITHHELD} marks a count that would give a hidden one away. "
        f"The rule applies to: {threshold_unit(release)}",
    }


def closing(facts: dict[str, str], release: Release) -> list[Block]:
    """Only once the release is audited can it say what the audit found."""
    facts = facts | {
        "Audit": release.audit.describe([]) if release.audit else "",
        "Use": NOT_A_DEVICE,
    }
    given = [pair for pair in facts.items() if pair[1]]
    return [Heading("About these figures"), Facts(given)]


def _first(release: Release, findings: Iterable[Finding], most: int, noun: str) -> list[str]:
    said = list(dict.fromkeys(filter(None, (release.say(each.statement) for each in findings))))
    if len(said) > most:
        said[most:] = [f"The full report has {counted(len(said) - most, f'more {noun}')}."]
    return said


def _paired(pairs: Iterable[tuple[str, str]]) -> str:
    given = ((name, text.strip().rstrip(".")) for name, text in pairs)
    return " ".join(f"{name}: {text}." for name, text in given if text and text != "None")


def _cut(text: str, longest: int) -> str:
    return textwrap.shorten(text, longest, placeholder="… The full report has the rest.")
