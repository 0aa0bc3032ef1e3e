"""A small synthetic project with every kind of result.

`python -m tests.project.example` writes the fixtures of a new format version. It never replaces
those of an earlier one.
"""

import json
import os
from dataclasses import replace
from pathlib import Path

from cmr_desktop.core.progress import Progress
from cmr_desktop.project import archive
from cmr_desktop.project.codec import field_names, storable_classes
from cmr_desktop.project.history import History
from cmr_desktop.project.project import Change
from cmr_desktop.records.choices import Bands, Choices, RangeFilter
from cmr_desktop.workflows import mapping, weekly
from cmr_desktop.workflows.opening import open_demo, revise
from tests.map_data import QUICK, map_of

FIXTURES = Path(__file__).with_name("fixtures")


def example_project():
    history, progress = History(), Progress()

    def apply(description, **changes):
        history.apply(Change(description, lambda project: replace(project, **changes)))

    choices = Choices(
        filters=(RangeFilter(column="Age", high=90),),
        derived=(Bands(name="Age band", column="Age", edges=(18, 65)),),
    )
    apply("Open the demo", extract=revise(open_demo(600, patients=True), choices))
    run = map_of(
        history.project.extract, QUICK.but(columns=("Clinical System", "Read Code", "Age"))
    )
    run = mapping.split_by_column(
        mapping.merge_clusters(run, [2, 3], progress), 1, "Gender", progress
    )
    history.apply(mapping.keeping(mapping.rename_cluster(run, 2, "Café & <chest>", progress)))
    apply(
        "Add an upload", weekly=weekly.add_demo_upload(weekly.monitor_of(history.project), progress)
    )
    return history


def schema():
    """The names that the format depends on."""
    return {
        name: field_names(kind) or list(getattr(kind, "__members__", ()))
        for name, kind in sorted(storable_classes(archive.Contents).items())
    }


if __name__ == "__main__":
    os.environ["LOGNAME"] = "fixture"
    stem, history = FIXTURES / f"format-{archive.FORMAT_VERSION}", example_project()
    FIXTURES.mkdir(exist_ok=True)
    with stem.with_suffix(".json").open("x") as file:
        entries = (f'  "{name}": {json.dumps(names)}' for name, names in schema().items())
        file.write("{\n" + ",\n".join(entries) + "\n}\n")
    contents = archive.Contents(history.project, tuple(history.audit))
    archive.write(stem.with_suffix(archive.SUFFIX), contents, None, Progress())
