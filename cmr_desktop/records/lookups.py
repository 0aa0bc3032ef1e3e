"""Code lists and code titles, from the user's files or built in."""

import re
from functools import cache
from itertools import islice
from pathlib import Path

import pyarrow as pa

from cmr_desktop.core.errors import InputError
from cmr_desktop.core.progress import Progress
from cmr_desktop.records.choices import Layout
from cmr_desktop.records.clinical_codes import split_codes
from cmr_desktop.records.coding import matching, some_labels
from cmr_desktop.records.dataset import Column
from cmr_desktop.records.meaning import headings
from cmr_desktop.records.meaning.headings import Heading
from cmr_desktop.records.reading.files import TEXT_SUFFIXES, opened, read_files
from cmr_desktop.records.reading.text_blocks import utf8_blocks, whole_rows

BUILT_IN = "the built-in WHO ICD-10 (2019)"

_CODE = r"[^\s,;|\"]*[\d.][^\s,;|\"]*|[XY]\w{4}"
_CODE_THEN_TITLE = re.compile(rf"({_CODE}) +(\S.*)")


def read_titles(path: Path, progress: Progress) -> pa.Table:
    """The columns `code` and `title`, from a table or from lines of a code and then its title."""
    lookup = _read_lookup(path, progress)
    if "title" not in lookup.column_names:
        raise InputError(f"{path.name} needs a column of codes and a column of titles.")
    return lookup


def read_code_list(path: Path, progress: Progress) -> tuple[str, ...]:
    codes = _read_lookup(path, progress)["code"].unique().to_pylist()
    return tuple(code for code in codes if code)


@cache
def icd10_titles() -> pa.Table:
    import simple_icd_10

    codes = [
        c for c in simple_icd_10.get_all_codes() if simple_icd_10.is_category_or_subcategory(c)
    ]
    return pa.table({"code": codes, "title": [simple_icd_10.get_description(c) for c in codes]})


def _read_lookup(path: Path, progress: Progress) -> pa.Table:
    if path.suffix.lower() in TEXT_SUFFIXES and (plain := _read_plain_lines(path, progress)):
        return plain
    columns = read_files([path], Layout(), progress).cells.columns
    codes = [column for column in columns if _share(column, _CODE) >= 0.6]
    if not codes:
        raise InputError(f"{path.name} has no column of codes.")
    code = max(codes, key=lambda c: _says(c, f"{headings.CLINICAL_CODE}|code"))
    found = {"code": code}
    if titles := [c for c in columns if c is not code and _share(c, r"(?s).*\pL{3}.*") >= 0.6]:
        found["title"] = max(titles, key=lambda c: (_says(c, headings.TERM), c.distinct))
    table = pa.table({name: column.labels.take(column.codes) for name, column in found.items()})
    # With no numbers to go by, the first of a list of codes passes for a heading.
    if re.fullmatch(_CODE, code.name) and not _says(code, f"{headings.CLINICAL_CODE}|code"):
        return pa.concat_tables([pa.table({name: [c.name] for name, c in found.items()}), table])
    return table


def _read_plain_lines(path: Path, progress: Progress) -> pa.Table | None:
    """A file with no headings: codes alone, or each followed by spaces and its title."""
    with opened(path) as file:
        blocks = (block.decode().splitlines() for block in whole_rows(utf8_blocks(file), None))
        lines = (line.strip() for block in blocks for line in block if line.strip())
        first = list(islice(lines, 50))
        titled = all(map(_CODE_THEN_TITLE.fullmatch, first[1:] or first))
        bare = all(re.fullmatch(rf"((?:{_CODE})[,; ]*)++", line) for line in first)
        if not first or not (titled or bare):
            return None
        first.extend(lines)
    progress.check()
    if bare:
        return pa.table({"code": pa.array(split_codes("\n".join(first)), pa.string())})
    pairs = [found.groups() for found in map(_CODE_THEN_TITLE.fullmatch, first) if found]
    return pa.table(list(zip(*pairs, strict=True)), ["code", "title"])


def _says(column: Column, pattern: str) -> bool:
    return Heading.of(column.name).says(pattern)


def _share(column: Column, pattern: str) -> float:
    sample = some_labels(column.labels)
    return float(matching(sample, pattern).mean()) if len(sample) else 0.0
