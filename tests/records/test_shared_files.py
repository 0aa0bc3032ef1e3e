"""The real and awkward files that are kept outside the project."""

import pytest

from cmr_desktop.core.errors import InputError
from cmr_desktop.records.choices import Choices, Titles
from cmr_desktop.records.dataset import Role
from cmr_desktop.workflows.opening import open_files


def test_every_way_of_saving_gives_the_clean_table(shared_data, cells):
    clean = cells(open_files([shared_data / "awkward/clean.csv"]))
    assert len(clean["Age"]) == 40
    assert "1371." in clean["Read Code"] and "None" in clean["Episode"]
    assert "Ménière's disease" in clean["Read Term"]
    others = sorted(shared_data.glob("awkward/same-*"))
    assert others and all(cells(open_files([path])) == clean for path in others)


def test_the_other_awkward_files(shared_data, cells, findings):
    def read(name):
        return open_files([shared_data / f"awkward/{name}.csv"])

    lines = (shared_data / "awkward/codes.csv").read_text().splitlines()[1:]
    codes = list(zip(*cells(read("codes")).values(), strict=True))
    assert [list(row[1:]) for row in codes] == [line.split(",")[1:] for line in lines]
    assert "destroyed 2 codes in ‘SNOMED Code’" in findings(read("damaged-codes"))
    assert [column.name for column in read("ambiguous-dates").undecided] == ["Event Date"]
    identifiers = read("identifiers")
    assert {*identifiers.frame.names} - {*identifiers.dataset.names} == {"Ref", "Postcode", "DOB"}
    with pytest.raises(InputError, match="line 4"):
        read("ragged")


@pytest.mark.parametrize(
    ("name", "rows", "code", "texts", "numbers"),
    [
        ("primary-care/upload-1.csv", 11_000, "Read Code", "Gender", "Age"),
        ("primary-care/namcs-visits.csv.gz", 23_118, "DIAG1", "PHYCODE RFV1", "AGE PATWT"),
        ("hospital/nhds-2010.csv.gz", 151_551, "dx01", "pr08 ms_drg", "age days_of_care"),
        ("hospital/nhds-2010-children-respiratory.csv", 1811, "dx01", "pr01", "age_years asthma"),
        (
            "hospital/diabetes-130.csv.gz",
            101_766,
            "diag_1",
            "age admission_type_id",
            "num_procedures",
        ),
        ("hospital/mi-complications.csv", 1700, None, "SEX", "K_BLOOD IBS_NASL NA_BLOOD LET_IS"),
    ],
)
def test_real_files_need_no_correction(shared_data, name, rows, code, texts, numbers):
    extract = open_files([shared_data / name])
    dataset = extract.dataset
    assert len(dataset) == rows and dataset.names == extract.frame.names
    assert getattr(dataset.with_role(Role.CODE), "name", None) == code
    assert {dataset[name].type for name in texts.split()} == {"text"}
    assert {dataset[name].type for name in numbers.split()} == {"number"}
    assert not any(column.strays or column.ambiguous for column in extract.frame.columns)


def test_published_titles_fit_padded_codes(shared_data, cells):
    titles = Titles(column="dx01", path=shared_data / "code-titles/CMS32_DESC_LONG_DX.txt")
    path = shared_data / "hospital/nhds-2010-children-respiratory.csv"
    found = cells(open_files([path], Choices(titles=[titles])))
    by_code = dict(zip(found["dx01"], found["dx01 title"], strict=True))
    assert by_code["486--"] == "Pneumonia, organism unspecified"
    assert found["dx01 title"].count("") < 20
