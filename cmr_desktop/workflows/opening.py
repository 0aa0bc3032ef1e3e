"""Opening an extract, and changing the choices made about it."""

import hashlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import pyarrow as pa

from cmr_desktop.core.errors import InputError
from cmr_desktop.core.progress import Progress
from cmr_desktop.core.workers import abandoning
from cmr_desktop.records.choices import Choices, Layout
from cmr_desktop.records.demo import synthetic_extract
from cmr_desktop.records.demo_size import DEMO_ROWS, MAX_DEMO_ROWS
from cmr_desktop.records.detached import revise_detached
from cmr_desktop.records.extract import Extract, Inputs, build_extract
from cmr_desktop.records.lookups import read_titles
from cmr_desktop.records.reading.files import read_files
from cmr_desktop.records.reading.sources import Source
from cmr_desktop.records.reading.typed_files import read_table

_NO_CHOICES = Choices()


def open_files(
    paths: Sequence[Path], choices: Choices = _NO_CHOICES, progress: Progress | None = None
) -> Extract:
    """Several files are stacked. See `Extract.undecided` for what the user must still be asked."""
    progress = progress or Progress()
    if not paths:
        raise InputError("Choose a file to open.")
    source = read_source(paths, choices.layout, progress.part(0, 0.7))
    return open_source(source, choices, progress.part(0.7, 1))


def open_source(source: Source, choices: Choices, progress: Progress) -> Extract:
    return _prepare(Inputs(source), choices, progress)


def open_demo(
    rows: int = DEMO_ROWS, patients: bool = False, progress: Progress | None = None
) -> Extract:
    progress = progress or Progress()
    if rows > MAX_DEMO_ROWS:
        raise InputError(f"The demo can have at most {MAX_DEMO_ROWS:,} records.")
    make = partial(synthetic_extract, rows, patients=patients)
    return open_synthetic(make, "Synthetic demo", f"synthetic {rows} {patients}", progress)


def open_synthetic(
    make: Callable[[], pa.Table], name: str, recipe: str, progress: Progress
) -> Extract:
    """`recipe` says how the records were made, and stands in for a file's hash."""
    progress.report(0, "Making synthetic records")
    grid = abandoning(lambda: read_table(make(), "Made-up records", progress), progress)
    source = Source.of(grid, name, None, hashlib.sha256(recipe.encode()).hexdigest())
    return _prepare(Inputs(source, synthetic=True), _NO_CHOICES, progress.part(0.6, 1))


def revise(extract: Extract, choices: Choices, progress: Progress | None = None) -> Extract:
    """The same files under other choices. Only a change of layout reads them again."""
    progress = progress or Progress()
    if choices.layout != extract.choices.layout:
        return open_files(extract.paths, choices, progress)
    if extract.inputs.detached:
        revised = revise_detached(extract, choices, progress)
        return revised or open_source(
            _same_source(extract, progress), choices, progress.part(0.5, 1)
        )
    return _prepare(extract.inputs, choices, progress, extract)


def read_source(paths: Sequence[Path], layout: Layout, progress: Progress) -> Source:
    return abandoning(partial(read_files, paths, layout, progress), progress)


def _same_source(extract: Extract, progress: Progress) -> Source:
    """A project does not store the cells as written, so it must go back to the very same files."""
    stored = [upload.sha256 for upload in extract.uploads]
    if extract.paths and all(path.is_file() for path in extract.paths):
        with suppress(InputError):
            source = read_source(extract.paths, extract.choices.layout, progress.part(0, 0.5))
            if [upload.sha256 for upload in source.uploads] == stored:
                return source
    raise InputError(
        f"That change needs the cells of {extract.name} as they were written, which a project does "
        "not store. Put the file back where it was, or open it again."
    )


def _prepare(
    inputs: Inputs, choices: Choices, progress: Progress, earlier: Extract | None = None
) -> Extract:
    """Read any second tables and lookups that are new, and apply the choices."""
    reading = progress.part(0, 0.2)
    joined = {
        place: inputs.joined.get(place) or read_source([place[0]], place[1], reading)
        for place in ((join.path, join.layout) for join in choices.joins)
    }
    titles = {
        path: inputs.titles.get(path) or read_titles(path, reading)
        for path in (titles.path for titles in choices.titles)
        if path
    }
    inputs = replace(inputs, joined=joined, titles=titles)
    return abandoning(
        partial(build_extract, inputs, choices, progress.part(0.2, 1), earlier), progress
    )
