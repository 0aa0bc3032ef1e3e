"""The evidence that an upload sends a source and period again. `docs/uploads.md` gives the rule.

Throughout, `old` places the stored records of the upload's days.
"""

import numpy as np

from cmr_desktop.core.errors import Question
from cmr_desktop.core.wording import counted, describe_day
from cmr_desktop.records.counting import distinct
from cmr_desktop.records.dataset import Dataset, Role
from cmr_desktop.records.meaning.dates import as_date
from cmr_desktop.records.uploads.timeline import Places, Timeline

LEAST_EVIDENCE = 25  # records
_ROUTINE_LOSS, _LOSS_AT_AN_END = 0.05, 0.02  # of a source's or a day's records
_BY_CHANCE = 0.03  # of a source's records, which its late ones may happen to resemble
_LEAST_LEAD = 2  # records, beyond the share that shows a period to be sent again
_AS_MANY, _DOUBLED, _THIN = 0.6, 1.6, 0.2  # times a day's stored, or usual, records
_SUBSETS = (Role.CODE, Role.AGE, Role.SEX, Role.EPISODE)  # by which an extract may be cut down


def resent(line: Timeline, old: Places, is_known: np.ndarray, chance: np.ndarray) -> np.ndarray:
    """Which rows are of a source and day that is sent again.

    Of those, the share that the upload holds is nearer to all than to the `chance` share.
    """
    if is_known.all():
        return is_known
    lead = is_known - (1 + chance) / 2
    cells, cell = np.unique(line.cells(old), return_inverse=True)
    in_run = _best_runs(cells // len(line.days), np.bincount(cell, lead))[cell]
    # A small practice shows little by itself, so it goes with the upload's other practices.
    known, stored = line.by_source(old.source, is_known), line.by_source(old.source)
    takes_part = (known > _BY_CHANCE * stored)[old.source]
    has_run = line.by_day(old.day, in_run) > 0
    day_lead = line.by_day(old.day, lead * takes_part)
    is_whole = day_lead.sum() >= _LEAST_LEAD
    return in_run | (takes_part & ((day_lead > 0) & (has_run | is_whole))[old.day])


def routine(
    line: Timeline,
    old: Places,
    records: Dataset,
    is_resent: np.ndarray,
    is_missing: np.ndarray,
    is_new: np.ndarray,
) -> np.ndarray:
    """Whether so few of each row's kind are missing that they were deleted, and not cut off."""
    is_missing = is_missing & is_resent
    if not (missing := np.count_nonzero(is_missing)):
        return is_resent
    is_resent_source = line.by_source(old.source, is_resent) > 0
    is_resent_day = line.by_day(old.day, is_resent) > 0
    instead = line.sent[is_new & is_resent_source[line.sent.source] & is_resent_day[line.sent.day]]

    def are_few(
        kind: np.ndarray, new_kind: np.ndarray, loss: np.ndarray | float = _ROUTINE_LOSS
    ) -> np.ndarray:
        size = int(max(kind.max(), new_kind.max(initial=0), np.size(loss) - 1)) + 1
        usual = loss * np.bincount(kind, is_resent, size)
        lost = np.bincount(kind, is_missing, size) - np.bincount(new_kind, minlength=size)
        return (lost <= usual + 3 * np.sqrt(usual) + 1)[kind]

    # An extract may start or stop in the middle of a day.
    losses = np.full(len(line.days), _ROUTINE_LOSS)
    overall = np.clip(missing / is_resent.sum(), _LOSS_AT_AN_END, _ROUTINE_LOSS)
    losses[np.isin(line.days, line.sent_period or ())] = overall
    is_routine = are_few(old.day, instead.day, losses)
    is_routine &= are_few(old.source, instead.source)
    is_routine &= are_few(np.zeros_like(old.source), np.zeros_like(instead.source))
    # A file that is cut short loses whole days of a practice, or most of one.
    cell = distinct(np.r_[line.cells(old), line.cells(instead)])[1]
    is_routine &= are_few(cell[: len(records)], cell[len(records) :])
    if 2 * len(instead.day) < missing:
        for column in filter(None, map(records.with_role, _SUBSETS)):
            is_routine &= are_few(column.codes, column.codes[:0]).all()
    return is_routine


def replaceable(line: Timeline, old: Places) -> np.ndarray:
    """The rows of the upload's sources, on the days of which it has more than a few."""
    is_sent = (line.by_source(line.sent.source) > 0)[old.source]
    is_full = line.by_day(line.sent.day) >= _THIN * line.by_day(old.day[is_sent])
    return is_sent & is_full[old.day]


def require_no_doubling(
    line: Timeline, unsettled: Places, is_alike: np.ndarray, is_new: np.ndarray
) -> None:
    """Full days of unknown records, for days that are full, may be either more or the same."""
    new = line.sent[is_new & (line.by_source(unsettled.source) > 0)[line.sent.source]]
    if len(new.day) < LEAST_EVIDENCE:
        return
    is_sent = line.by_source(new.source) > 0
    every_day = line.by_day(line.stored.day[is_sent[line.stored.source]])
    usual = np.quantile(every_day, 0.5, method="inverted_cdf", weights=every_day)
    stored, sent = line.by_day(unsettled.day[is_sent[unsettled.source]]), line.by_day(new.day)
    alike = line.by_day(unsettled.day[is_alike])

    are_as_many = (sent >= _AS_MANY * stored) & (stored >= _AS_MANY * sent)
    is_overfull = are_as_many & (stored + sent >= _DOUBLED * usual)
    is_mostly_alike = (alike >= _AS_MANY * stored) & (stored > 0)
    is_doubled = (is_overfull | is_mostly_alike) & ~np.isnan(line.days)
    doubled, before = int(sent[is_doubled].sum()), int(stored[is_doubled].sum())
    if doubled < max(LEAST_EVIDENCE, len(new.day) / 2):
        return
    likeness = (
        f"are like the {before:,} stored for the same days, but no more than chance allows"
        if 2 * alike[is_doubled].sum() > before
        else f"match none of the {before:,} stored for the same practices and days"
    )
    first, last = (describe_day(as_date(day)) for day in line.days[is_doubled][[0, -1]])
    raise Question(
        f"This upload has {counted(doubled, 'record')} from {first} to {last} that {likeness}. "
        "They may be more records, or the same ones with changes.",
        "overlap",
        {"Add them": "add", "Replace the stored records": "replace"},
    )


def _best_runs(source: np.ndarray, lead: np.ndarray) -> np.ndarray:
    """Of cells in order of source and day, those in each source's run with the greatest lead."""
    places, is_first = np.arange(len(lead)), np.r_[True, source[1:] != source[:-1]]
    number = np.cumsum(is_first) - 1
    after = np.cumsum(lead)
    # Each source starts so far down that the running minimum starts again.
    before = after - lead - number * 2 * (np.abs(lead).sum() + 1)
    lowest = np.minimum.accumulate(before)
    starts = np.maximum.accumulate(np.where(before == lowest, places, 0))
    gains = before + lead - lowest
    ends = np.lexsort((gains, number))[np.r_[is_first[1:], True]]
    is_enough = gains[ends] >= _LEAST_LEAD
    return is_enough[number] & (places >= starts[ends][number]) & (places <= ends[number])
