"""The weekly update and its upload's place on a map, described together."""

from dataclasses import replace

import numpy as np

from cmr_desktop.clustermap import placed_tables
from cmr_desktop.clustermap.listing import MOST_REPORTED, listed_clusters
from cmr_desktop.clustermap.placing import Placement
from cmr_desktop.core.audience import Audience
from cmr_desktop.core.chapters import Chapter, Item
from cmr_desktop.core.counts import Counted
from cmr_desktop.core.drafts import Count, Draft
from cmr_desktop.core.exhibits import exhibit
from cmr_desktop.core.findings import Finding, Severity
from cmr_desktop.core.statements import Amount, Private, Statement, Value
from cmr_desktop.project.project import Project
from cmr_desktop.records.census import census_of
from cmr_desktop.surveillance import chapter as weeks
from cmr_desktop.surveillance import rate_findings
from cmr_desktop.surveillance.data_findings import data_findings
from cmr_desktop.surveillance.findings import disease_findings
from cmr_desktop.surveillance.result import Update

_PLACING = "The latest upload was placed on the saved map without training it again."


def headline(update: Update, placement: Placement | None) -> Finding:
    def size(audience: Audience) -> Value:
        records = Amount.of(census_of(audience, update.latest).everyone)
        return Statement.of("{records}.", records=records)

    what = placed_tables.about_placing(placement) if placement else size
    name = Private(update.uploads[-1].name, "The latest upload")
    sent, rest = sum(file.rows for file in update.uploads[-1].files), ""
    if sent > len(update.latest):  # a report has no such difference, which could be a small count
        rest = f" Before any filters and repairs, it had {sent:,}."
    template = "{name}: {what}{rest}"
    return Finding.of(template, Severity.ANSWER, name=name, what=what, rest=Private(rest))


def about_data(update: Update) -> list[Finding]:
    """With the latest upload's notes, which a report has among its warnings about the data."""
    typed = (note for note in _notes(update) if isinstance(note, Statement))
    notes = [*(Finding(note, Severity.CAUTION) for note in typed), *_plain_notes(update)]
    found = [*data_findings(update), *rate_findings.findings(update), *notes]
    return sorted(found, key=lambda each: each.severity)


def findings(update: Update) -> list[Finding]:
    return sorted([*disease_findings(update), *about_data(update)], key=lambda each: each.severity)


def chapter(project: Project, update: Update) -> Chapter:
    placement, ledger = project.placement, project.extract and project.extract.inputs.ledger
    own = weeks.chapter(update, ledger.record_id if ledger else None)
    unsaid = (replace(each, severity=Severity.CAUTION) for each in _plain_notes(update))
    own = replace(own, findings=[*own.findings, headline(update, placement), *unsaid])
    if not placement:
        return own
    items = (
        Item("Records that fit no cluster", [placed_tables.set_apart(placement)], rows=6),
        Item("Clusters after the update", [clusters(placement)], is_printed=False),
    )
    return replace(
        own,
        findings=[*own.findings, *placed_tables.about_retraining(placement)],
        items=[*own.items, *items],
        method=[*own.method, _PLACING],
    )


def is_stale(project: Project, result: Update | Placement) -> bool:
    """Whether the records, or the clusters that they were placed in, have changed since."""
    if isinstance(result, Placement):
        update = project.weekly if result is project.placement else None
        return not update or is_stale(project, update)
    used = project.placement and project.placement.run
    return project.is_stale(result) or bool(used and project.current(used) is not used)


def _notes(update: Update) -> tuple[Statement | str, ...]:
    return update.uploads[-1].notes if len(update.uploads) > 1 else ()


def _plain_notes(update: Update) -> list[Finding]:
    """Finished words cannot be protected, so a report says only that they are there."""
    instead = "The Weekly update tab has a note on this upload that is not given here."
    notes = (Private(note, instead) for note in _notes(update) if isinstance(note, str))
    return [Finding.of("{note}", Severity.ANSWER, note=note) for note in notes]


@exhibit("weekly.clusters")
def clusters(audience: Audience, placement: Placement) -> Draft:
    listed = listed_clusters(audience, placement.run, None if audience.is_exact else MOST_REPORTED)
    census = census_of(audience, placement.latest)
    latest = census.count(listed.row_of.take(placement.assignment.labels), listed.size)
    in_all = np.bincount(listed.row_of, placement.in_all, listed.size).astype(int)
    # The latest upload's patients are certainly among them. So are the map's, unless replaced.
    people = np.maximum(latest.people, listed.counted.people)
    before = census.at_least(in_all - latest.records)
    columns = (
        *listed.leading(),
        Count("On the map", listed.counted),
        Count("This upload", latest, subject=placement.latest.fingerprint),
        Count("Before", before, is_listed=False, same_as="All uploads"),
        Count(
            "All uploads",
            Counted(in_all, in_all if census.patients is None else people),
            ("Before", "This upload"),
        ),
    )
    return Draft("Clusters after the update", columns, total=True, keys=listed.keys)
