"""Tables of the data: which rows were read, excluded and analysed, and who is in them."""

import numpy as np

from cmr_desktop.core.audience import Audience
from cmr_desktop.core.counts import Counted
from cmr_desktop.core.drafts import Count, Draft, Plot, Shape, Words, share, share_of_total
from cmr_desktop.core.exhibits import exhibit
from cmr_desktop.core.wording import HIDDEN, listed
from cmr_desktop.records.census import OTHERS, as_headings, census_of, pooled, unfiltered
from cmr_desktop.records.choices import DropCopies, SetAside
from cmr_desktop.records.dataset import MISSING, Column, Role
from cmr_desktop.records.definitions import describe_filter
from cmr_desktop.records.extract import Extract
from cmr_desktop.records.shaping.filters import kept_by
from cmr_desktop.records.shaping.repairs import Repairs

RECORDS = "Records"
_MOST_VALUES = 15


@exhibit("data.flow")
def flow(audience: Audience, extract: Extract) -> Draft:
    census, frame = census_of(audience, unfiltered(audience, extract)), extract.frame
    skipped = sum(upload.skipped.total() for upload in extract.uploads)
    stored = (
        len(extract.inputs.main.cells)
        if extract.later_uploads
        else sum(u.rows for u in extract.uploads)
    )
    repairs = extract.choices.repairs
    copies = [extract.repaired[each] for each in repairs if isinstance(each, DropCopies)]
    reshaped = stored - len(frame) - sum(effect.records for effect in copies)
    steps = [("Skipped as not being records, such as blank lines", Counted.of([skipped]))]
    if extract.later_uploads:
        accounts = [upload.account for upload in extract.ledger.deliveries]
        gone = sum(each.repeated + each.corrected + each.retired for each in accounts)
        steps.append(
            ("Repeated, corrected or retired by a later upload", census.at_least(np.array([gone])))
        )
    if reshaped > 0 or extract.choices.drop_duplicates:
        name = "Excluded as duplicated or unmatched, or merged by grouping"
        if extract.choices.spells and all(j.keep_unmatched for j in extract.choices.joins):
            name = "Episodes merged into their spells, or repeated"
        steps.append((name, census.at_least(np.array([max(reshaped, 0)]))))
    for kind, what in ((DropCopies, "Dropped as duplicates"), (SetAside, "Set aside")):
        steps += [
            (f"{what} for a fault in the recording (repair {number})", extract.repaired[it].counted)
            for number, it in enumerate(repairs, 1)
            if isinstance(it, kind)
        ]
    kept = Repairs(repairs).kept(frame)
    for place, rule in enumerate(extract.choices.filters):
        passed = kept_by(rule, frame)
        name = f"Excluded, for not meeting: {audience.once(describe_filter, extract, place)}"
        steps.append((name, census.where(kept & ~passed)))
        kept &= passed
    steps.append(("Analysed", census_of(audience, extract.dataset).everyone))
    names, counts = zip(*steps, strict=True)
    shown = Words("Step", names), Count(RECORDS, Counted.joining(*counts)), share_of_total(RECORDS)
    note = "The total is the rows that were read."
    return Draft("Rows read, excluded and analysed", shown, note, total=True)


@exhibit("data.columns")
def columns(audience: Audience, extract: Extract) -> Draft:
    dataset, census = extract.dataset, census_of(audience, extract.dataset)
    # Records with no ID count as one patient elsewhere. How many there are says nothing of anyone.
    blanks = (
        Counted.of(c.counts[[MISSING]])
        if c.role is Role.PATIENT
        else census.where(c.codes == MISSING)
        for c in dataset.columns
    )
    shown = (
        Words("Column", [audience.name(name) for name in dataset.names]),
        Words("Type", [column.type.capitalize() for column in dataset.columns]),
        Words("Role", [column.role.capitalize() for column in dataset.columns]),
        Count("Missing", Counted.joining(*blanks)),
        Count(RECORDS, census.everyone[np.zeros(len(dataset.columns), int)]),
        share("Missing share", "Missing", RECORDS, ".1%"),
    )
    withheld = [audience.name(c.name) for c in extract.frame.columns if c.is_withheld]
    note = f"Kept out as identifiers: {listed(withheld, 20)}." if withheld else ""
    return Draft("Columns and missing data", shown, note, has_totals=True)


@exhibit("data.records_by")
def records_by(
    audience: Audience, extract: Extract, column: Column, in_order: bool = False
) -> Draft:
    """The commonest values first or, `in_order`, as the column has them."""
    census = census_of(audience, extract.dataset)
    groups, names = pooled(audience, column, census.values(column), _MOST_VALUES)
    counted = census.count(groups.take(column.codes), len(names))
    if in_order:
        place = {label: at for at, label in enumerate(column.labels.to_pylist())}
        order = np.argsort([place.get(name, len(place)) for name in names], stable=True)
        names, counted = [names[at] for at in order], counted[order]
    (heading,) = as_headings(audience, [column.name], (RECORDS, "Share"))
    shown = Words(heading, names), Count(RECORDS, counted), share_of_total(RECORDS)
    return Draft(f"Records by {heading}", shown, total=True)


@exhibit("data.commonest")
def commonest(audience: Audience, extract: Extract, column: Column) -> Draft | Plot[Draft]:
    """Only the table, if no value is common enough to be named."""
    table = records_by(extract, column).draft(audience)
    assert isinstance(table, Draft)
    names, _, shares = audience.table(table).fields
    if names.texts()[:1] in ([], [OTHERS]):
        return table
    words = f"The commonest is {names.text(0)}, in {shares.text(0) or HIDDEN} of records."
    title = f"The commonest values of {names.heading}"
    return Plot(
        title, Shape.BARS, table, names.heading, (RECORDS,), words, RECORDS, prints_table=True
    )
