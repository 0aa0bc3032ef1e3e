"""What an upload did to the table, in sentences."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from cmr_desktop.core.audience import Audience
from cmr_desktop.core.findings import Finding, Severity
from cmr_desktop.core.statements import Amount, ColumnName, Listed, Statement, Value
from cmr_desktop.records.uploads.ledger import Delivery, Qualm

# Records that change earlier weeks. Were a report to say that there are at most 7, while 7 of its
# counts went from 0 to hidden, each of those would be 1.
CHANGES, FEW_CHANGES = ("late", "corrected", "retired"), 50


@dataclass(frozen=True, eq=False)
class Doubt(Finding):
    """Stored records were kept that the user may want the upload to replace."""

    qualm: Qualm


def _doubt(qualm: Qualm, template: str, **values: Value) -> Doubt:
    return Doubt(Statement(template, values), Severity.WARNING, qualm)


def account_of(
    upload: Delivery, records: int, amount: Callable[[str, str], Value], episodes: str = ""
) -> Iterator[Finding]:
    """`records` are in the table now, whose column of Episode types `episodes` names.

    `amount` words a field of the account, given its name and a noun.
    """
    account = upload.account
    changes = {name: _changed(getattr(account, name), "", amount(name, "")) for name in CHANGES}
    if account.in_doubt:
        yield _doubt(
            "lacking",
            "This upload sends only part of a period again: it lacks {lacking} stored for the same "
            "practices and days. They are kept, in case it was cut short. If they were deleted at "
            "their source, replace them.",
            lacking=Amount(account.in_doubt),
        )
    if account.outdated:
        yield _doubt(
            "older",
            "This upload seems to be an older extract than one already added, so it has not "
            "corrected or retired the {records} in which it differs. If it is the newer, replace "
            "them.",
            records=Amount(account.outdated, "stored record"),
        )
    if account.damaged:
        yield _doubt(
            "damaged",
            "This upload has blank or shortened values where whole ones are stored: {columns}. The "
            "stored values are kept. If the upload is right, replace them.",
            columns=_by_column(account.damaged),
        )
    yield Finding.of(
        "This upload added {added} ({late} of them late, for days already stored), corrected "
        "{corrected}, retired {retired} and repeated {repeated}. The analyses now have {records} "
        "after any filters, each counted once.",
        Severity.ANSWER,
        added=amount("added", "record"),
        repeated=amount("repeated", ""),
        records=Amount(records),
        **changes,
    )
    filled_in = dict(account.filled_in)
    if types := filled_in.pop(episodes, 0):
        yield Finding.of(
            "The blank Episode type has been corrected in {records}.",
            Severity.CAUTION,
            records=_changed(types, "overlapping record"),
        )
    for verb, counts in (("filled in", filled_in), ("changed", account.changed)):
        if counts:
            yield Finding.of(
                f"Corrections {verb} {{columns}}.", Severity.CAUTION, columns=_by_column(counts)
            )


def _changed(count: int, noun: str = "record", amount: Value = "") -> Value:
    def said(audience: Audience) -> Value:
        if audience.is_exact or count >= FEW_CHANGES:
            return amount or Amount(count, noun)
        return f"under {FEW_CHANGES}" + (f" {noun}s" if noun else "")

    return said


def _by_column(counts: dict[str, int]) -> Listed:
    return Listed.of(
        Statement.of("{column} in {records}", column=ColumnName(name), records=_changed(count))
        for name, count in counts.items()
    )
