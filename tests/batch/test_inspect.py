import json

import pytest

from cmr_desktop.batch.data_options import comma_list
from cmr_desktop.batch.main import main

EXTRACT = """\
Ref;Age;Seen;"Note, free";Dose
999 000 0115;29.0;01/02/2016;=1+1;0,90
999 007 9307;NULL;03/02/2016;"say ""hi"", é";-2
"""


@pytest.fixture
def inspect(tmp_path, capsys):
    path = tmp_path / "extract.csv"
    path.write_text(EXTRACT, encoding="utf-8")

    def run(*options):
        status = main(["inspect", str(path), *map(str, options)])
        output = capsys.readouterr()
        return status, json.loads(output.out) if status == 0 else output.err

    return run


def test_it_prints_types_roles_and_findings(inspect):
    status, report = inspect("--dates", "dmy", "--ignore", '"Note, free"')
    assert (status, report["rows"]) == (0, 2)
    assert [(c["name"], c["type"], c["role"], c["missing"]) for c in report["columns"]] == [
        ("Ref", "text", "identifier", 0),
        ("Age", "number", "age", 1),
        ("Seen", "date", "date", 0),
        ("Note, free", "text", "ignored", 0),
        ("Dose", "number", "other", 0),
    ]
    assert "‘Ref’ holds NHS" in report["findings"][0]


@pytest.mark.parametrize("options", [(), ("--patient", "Ref"), ("--ignore", "Ref")])
def test_the_table_has_no_identifier_and_no_formula(inspect, tmp_path, options):
    assert inspect("--dates", "mdy", "--table", tmp_path / "out.csv", *options)[0] == 0
    assert (tmp_path / "out.csv").read_text(encoding="utf-8").splitlines() == [
        'Age,Seen,"Note, free",Dose',
        "29,2016-01-02,'=1+1,0.9",
        ',2016-03-02,"say ""hi"", é",-2',
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ((), "‘Seen’ could be day first or month first. Add --dates"),
        (("--use", "Age,Sex"), "no column ‘Sex’"),
        (("--ignore", "Sex"), "no column ‘Sex’"),
        (("--patient", "Sex"), "no column ‘Sex’"),
        (("--use", "Ref"), "direct identifier"),
        (("--sheet", "One"), "not a workbook"),
    ],
)
def test_bad_input_exits_2_and_writes_nothing(inspect, tmp_path, options, message):
    status, error = inspect("--table", tmp_path / "out.csv", *options)
    assert status == 2 and message in error
    assert [path.name for path in tmp_path.iterdir()] == ["extract.csv"]


def test_the_table_cannot_replace_the_extract(inspect, tmp_path):
    assert inspect("--dates", "dmy", "--table", tmp_path / "extract.csv")[0] == 2
    assert (tmp_path / "extract.csv").read_text(encoding="utf-8") == EXTRACT


def test_lists_use_csv_quoting():
    assert comma_list('Age, "Note, free",') == ("Age", "Note, free")
