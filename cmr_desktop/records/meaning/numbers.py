"""Reading a column as numbers, with one convention for the whole column."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cmr_desktop.records.choices import DecimalMark
from cmr_desktop.records.coding import flags, matching
from cmr_desktop.records.dataset import Column

_PLAIN = r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,3})?"
_GROUPED = r"[-+]?[1-9]\d{0,2}((%s\d{3})+|( \d{3})+|('\d{3})+)(%s\d*)?"
_PATTERNS: dict[DecimalMark, str] = {
    "point": f"{_PLAIN}|" + _GROUPED % (",", r"\."),
    "comma": _PLAIN.replace(r"\.", ",") + "|" + _GROUPED % (r"\.", ","),
}
_UNITS = {"£": "pounds", "€": "euros", "$": "dollars", "%": "per cent"}


@dataclass(frozen=True, eq=False)
class Reading:
    """One way of understanding a column."""

    values: np.ndarray  # for each label; NaN where it does not fit
    format: str
    ambiguous: bool = False  # another convention fits as well, and gives other values
    note: str = ""


def read_numbers(
    column: Column, chosen: DecimalMark | None = None, usual: DecimalMark | None = "point"
) -> Reading:
    """`usual` settles a column that fits both decimal marks, such as one of 1,250 and 3,500."""
    digits = flags(pc.ascii_is_decimal(column.labels))
    values = np.full(len(digits), np.nan)
    values[digits] = column.labels.filter(digits).cast(pa.float64()).to_numpy()
    if digits[1:].all():
        return Reading(values, "Whole numbers")

    texts, unit = _without_signs(column.labels.filter(~digits))
    rows = column.counts[~digits]
    fits = {mark: matching(texts, pattern) for mark, pattern in _PATTERNS.items()}
    lead = rows[fits["point"]].sum() - rows[fits["comma"]].sum()
    marked = fits["point"] & fits["comma"] & matching(texts, ".*[.,].*")
    mark = chosen or ("point" if lead > 0 else "comma" if lead < 0 else usual or "point")
    fitting = texts.filter(fits[mark])
    plain = pc.replace_substring_regex(fitting, "[,' +]" if mark == "point" else "[.' +]", "")
    parsed = pc.replace_substring(plain, ",", ".").cast(pa.float64()).to_numpy()
    values[np.flatnonzero(~digits)[fits[mark]]] = np.where(np.isinf(parsed), np.nan, parsed)

    parts = ["Whole numbers" if not (np.nan_to_num(values) % 1).any() else f"Decimal {mark}"]
    if len(fitting) and matching(fitting, ".*[,' ].*" if mark == "point" else ".*[.' ].*").any():
        parts.append("with thousands marks")
    if unit:
        parts.append(f"in {_UNITS[unit]}")
    return Reading(values, ", ".join(parts), not (chosen or lead or usual) and bool(marked.any()))


def shown_decimal_mark(texts: pa.Array) -> DecimalMark | None:
    """The decimal mark that these values prove, if they are numbers and prove one."""
    point, comma = (matching(texts, pattern).sum() for pattern in _PATTERNS.values())
    if point == comma or max(point, comma) < len(texts) * 0.8:
        return None
    return "point" if point > comma else "comma"


def _without_signs(texts: pa.Array) -> tuple[pa.Array, str]:
    """Undo a spreadsheet's number format. Mixed currencies stay as they are, and so do not fit."""
    texts = pc.replace_substring(pc.utf8_normalize(texts, "NFKC"), "−", "-")
    units = [unit for unit in _UNITS if pc.any(pc.match_substring(texts, unit)).as_py()]
    unit = units[0] if len(units) == 1 else ""
    if unit:
        texts = pc.replace_substring_regex(texts, f" ?[{unit}] ?", "")
    return pc.replace_substring_regex(texts, r"^\((\d[\d.,]*)\)$|^(\d*[.,]\d+)-$", r"-\1\2"), unit
