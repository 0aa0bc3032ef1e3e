"""The shapes of clinical codes, and which spellings are the same code."""

import re
from collections.abc import Iterable
from itertools import chain, dropwhile, takewhile
from operator import not_

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cmr_desktop.records.choices import CodeSystem
from cmr_desktop.records.coding import among, flags, matching

SCIENTIFIC = r"\d([.,]\d+)?[Ee]\+\d+"

_READ = r"[0-9A-Za-z][0-9A-Za-z.]{4}(\d\d)?"
_ONLY_READ = r"[0-9A-Za-z]{1,4}\.+(\d\d)?|X[aEM][0-9A-Za-z]{3}|[0-9A-Z][0-9A-Za-z]*\d[a-z]\w*"
_ICD = (
    r"(?i)[A-Z]\d[\dAB](\.?[\dA-Z]{1,4})?-*|[VE]\d{2,3}(\.\d\d?)?-*|"
    r"\d{2,3}\.\d\d?|\d{3,5}-*|\d\d-+"
)
_ONLY_ICD = r"(?i)[A-Z]\d\d.*|\d+-+"

# Verhoeff's two tables, ten digits to a row.
_MULTIPLY = (
    "01234567891234067895234017895634012895674012395678"
    "59876043216598710432765982104387659321049876543210"
)
_PERMUTE = "01234567891576283094580379614289160435279453126870428657390127938064157046913258"


def is_snomed(text: str) -> bool:
    """6 to 18 digits, ending in a partition of 00 to 12 and a Verhoeff check digit."""
    if not re.fullmatch(r"[1-9]\d{2,14}[01][0-2]\d", text, re.ASCII):
        return False
    check = 0
    for place, digit in enumerate(reversed(text)):
        check = int(_MULTIPLY[10 * check + int(_PERMUTE[10 * (place % 8) + int(digit)])])
    return check == 0


def recognise(sample: pa.Array) -> CodeSystem | None:
    """The system whose shape these values have, where they could hardly be anything else."""
    sample = sample.filter(~matching(sample, rf"-\d+|{SCIENTIFIC}"))
    if not len(sample):
        return None
    snomed = np.zeros(len(sample), bool)
    if matching(sample, r"\d{6,18}").any():
        snomed = np.array([is_snomed(text) for text in sample.to_pylist()])
    if snomed.mean() >= 0.7:
        return CodeSystem.SNOMED
    read = matching(sample, _READ)
    if (read & ~matching(sample, r"\d*\.\d+") | snomed).mean() >= 0.7:
        others = matching(sample, r"[A-Za-z]?\d+\.\d+|[a-z].*[^.]")
        if (read & matching(sample, _ONLY_READ) & ~others).mean() >= 0.1:
            return CodeSystem.READ
    if (icd := matching(sample, _ICD)).mean() < 0.8:
        return None
    # Diagnoses come from several chapters; IDs such as P001 share one letter and have no gaps.
    telling = sample.filter(icd & matching(sample, _ONLY_ICD))
    if not len(telling):
        return None
    initials = pc.count_distinct(pc.utf8_slice_codeunits(telling, 0, 1)).as_py()
    marked = matching(telling, r".*[-.X].*").any()
    lengths = pc.count_distinct(pc.utf8_length(sample)).as_py()
    if initials > 1 or marked or len(telling) < icd.sum():
        is_practices = lengths == 1 and matching(sample, r"[A-Z]\d{5}").all()
        return None if is_practices else CodeSystem.ICD
    return None


def guess_system(heading_words: str, sample: pa.Array) -> CodeSystem:
    """The system of a column that is known to hold codes. The user may correct it."""
    recognised = recognise(sample)
    if recognised in (CodeSystem.READ, CodeSystem.SNOMED):
        return recognised
    if re.search(r"\b(read|ctv)", heading_words):
        return CodeSystem.READ
    if re.search(r"\b(snomed|sct|concept)", heading_words):
        return CodeSystem.SNOMED
    if recognised or (len(sample) and matching(sample, _ICD).mean() >= 0.6):
        return CodeSystem.ICD
    return CodeSystem.OTHER


def match_keys(codes: pa.Array, system: CodeSystem) -> pa.Array:
    """One text for all the spellings of a code. A parent's key starts each of its children's."""
    if system is CodeSystem.ICD:
        undotted = pc.replace_substring_regex(pc.utf8_upper(codes), r"[. ]|-+$|[†*]$", "")
        unpadded = pc.replace_substring_regex(undotted, r"^([A-Z]\d\d)X$", r"\1")
        # No ICD-9 code is this short, so 38 can only be 038.
        return pc.if_else(matching(codes, r"\d\d?"), pc.utf8_lpad(codes, 3, "0"), unpadded)
    if system is CodeSystem.READ:
        # Seven digits are a SNOMED code, as often as not, in a column that mixes the two.
        no_term = pc.replace_substring_regex(codes, r"^([0-9A-Za-z.]{5})\d\d$", r"\1")
        kept = pc.if_else(pc.ascii_is_decimal(codes), codes, no_term)
        return pc.utf8_rtrim(pc.replace_substring(kept, "…", "..."), ".")
    return codes


def listed_codes(
    labels: pa.Array, codes: Iterable[str], system: CodeSystem, prefix: bool
) -> np.ndarray:
    """Which labels are on a list. A code that ends in % or * always takes in its children."""
    keys = match_keys(labels, system)
    exact, stems = _list_keys(codes, system, prefix)
    found = among(keys, exact)
    for length in {len(stem) for stem in stems}:
        starts = pc.utf8_slice_codeunits(keys, 0, length)
        found |= among(starts, (stem for stem in stems if len(stem) == length))
    return found & flags(pc.not_equal(labels, ""))


def split_codes(text: str) -> tuple[str, ...]:
    """The codes in pasted text: several to a line, or one to a line with its title after it."""
    codes: list[str] = []
    for line in text.replace("…", "...").splitlines():
        # Cells pasted from a spreadsheet may have the title first.
        cells = [_leading_codes(cell) for cell in line.split("\t")]
        codes.extend(chain.from_iterable(takewhile(bool, dropwhile(not_, cells))))
    return tuple(dict.fromkeys(codes))


def _leading_codes(text: str) -> list[str]:
    words = [word for word in re.findall(r"[^\s,;|\"'‘’“”]+", text) if word not in ("and", "or")]
    # CTV3 codes such as XaIQD have no digit, but no word is spelt like them.
    is_code = re.compile(r"\d|[.%*]$|^[XY].+[A-Z]|^X[aE]\w{3}$|^\w$").search
    return [code for word in takewhile(is_code, words) for code in _expand(word)]


def _expand(word: str) -> list[str]:
    """J45-J47 is three codes."""
    if span := re.fullmatch(r"([A-Za-z]?)(\d{2,3})[-–]\1(\d{2,3})", word):
        letter, first, last = span.groups()
        if len(first) == len(last) and first < last:
            return [f"{letter}{n:0{len(first)}}" for n in range(int(first), int(last) + 1)]
    return [word]


def _list_keys(codes: Iterable[str], system: CodeSystem, prefix: bool) -> tuple[set[str], set[str]]:
    written = list(codes)
    bare = [re.sub(r"[%*]+$|(?<=\d)\.[xX]+$", "", code) for code in written]
    keys = match_keys(pa.array(bare, pa.string()), system).to_pylist()
    exact, stems = set(), set()
    for code, stem, key in zip(written, bare, keys, strict=True):
        # A SNOMED code's digits say nothing of its parents.
        is_whole = system is CodeSystem.SNOMED or is_snomed(key)
        if key and (code != stem or (prefix and not is_whole)):
            stems.add(stem if stem.isdecimal() and len(stem) < 3 else key)
        exact.add(key)
    return exact, stems
