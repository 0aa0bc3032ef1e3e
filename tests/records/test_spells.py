import numpy as np
import pandas as pd
import pytest

from cmr_desktop.batch.main import main
from cmr_desktop.core.errors import InputError
from cmr_desktop.core.progress import Progress
from cmr_desktop.project.project import Project
from cmr_desktop.records.choices import Choices, EarlierVisits, Spells, Sum
from cmr_desktop.records.coding import row_values
from cmr_desktop.records.dataset import Role
from cmr_desktop.records.demo_episodes import synthetic_episodes
from cmr_desktop.records.identity import identity_columns, source_digests
from cmr_desktop.records.later_file import settled_choices
from cmr_desktop.records.meaning.findings import Level
from cmr_desktop.records.spells.definitions import spell_definitions
from cmr_desktop.records.spells.fields import find_columns
from cmr_desktop.records.spells.making import EARLIER, READMISSION, added_names
from cmr_desktop.records.spells.starting import has_episodes, with_spells
from cmr_desktop.screening.encounters import id_columns
from cmr_desktop.workflows import uploads
from cmr_desktop.workflows.later_file import open_later_file
from cmr_desktop.workflows.opening import open_files, revise

SPELLS = Choices(spells=Spells())
HEADINGS = (
    "TOKEN_PERSON_ID,PROVSPNOPS,PROCODE,ADMIDATE,EPIORDER,EPISTART,EPIEND,DISDATE,ADMIMETH,DISMETH,"
    "DISDEST,DIAG_01,DIAG_02,DIAG_03"
)
PLAIN_HEADINGS = {
    "SEX": "Sex",
    "PROCODE": "Provider",
    "ADMIDATE": "Admission Date",
    "DISDATE": "Discharge Date",
    "ADMIMETH": "Admission Method",
    "DISMETH": "Discharge Method",
    "EPIORDER": "Episode No",
}


def episode(patient, spell, came, left, method="21", outcome="1", codes="J181", **other):
    """Days count from 1 January 2024."""
    facts = {"at": "RAA", "order": 1, "start": came, "end": left, "to": "19"} | other
    came, start, end, left = (
        "" if day is None else str(np.datetime64("2024-01-01") + day)
        for day in (came, facts["start"], facts["end"], left)
    )
    cells = [patient, spell, facts["at"], came, facts["order"], start, end, left, method, outcome]
    return ",".join(map(str, [*cells, facts["to"], *[*codes.split(), "", ""][:3]]))


def table_of(extract):
    columns = extract.dataset.columns
    texts = {c.name: c.labels.take(c.codes).to_pylist() for c in columns}
    return pd.DataFrame(texts | {"row": extract.dataset.source_rows}).set_index("PROVSPNOPS")


@pytest.fixture(params=["by spell ID", "with no spell ID"])
def spells(request, opened):
    """The spells of these episodes. One more, on day 300, ends the follow-up."""
    rule = Spells(columns={} if request.param == "by spell ID" else {"spell": ""})

    def made(*episodes):
        rows = [HEADINGS, *episodes, episode("Z", "last", 300, 301)]
        return table_of(opened("\n".join(rows), spells=rule)).drop("last")

    return made


@pytest.fixture(scope="module")
def episodes():
    return synthetic_episodes(700).to_pandas().astype(str)


def saved(records, path):
    records.to_csv(path, index=False)
    return [path]


def test_a_spell_starts_as_its_first_episode_and_ends_as_its_last(spells):
    found = spells(
        episode("A", "a", 0, 9, outcome="4", codes="I219 C787 E119", order=3, start=5),
        episode("A", "a", 0, None, outcome="8", codes="R074 C349", end=2),
        episode("A", "a", 0, None, outcome="8", codes="I500 C349 E112", order=2, start=2, end=5),
    ).loc["a"]
    assert (found["row"], found["Length of stay"], found["Died"]) == (2, "9", "1")
    assert (found["DISMETH"], found[READMISSION]) == ("Died", "")
    assert " ".join(found.filter(like="DIAG")) == "R074 C349 I500 E112 I219 C787 E119"
    # Metastasis and complicated diabetes. The infarction and heart failure are principal.
    assert (found["Charlson"], found["Elixhauser"]) == ("8", "12")


def test_a_readmission_is_an_emergency_from_the_day_of_discharge_to_the_thirtieth(spells):
    found = spells(
        *(episode(name, f"{name}1", 0, 5) for name in "ABCD"),
        episode("A", "A2", 5, 6),
        episode("B", "B2", 35, 36, "2A"),
        episode("C", "C2", 36, 37),
        episode("D", "D2", 10, 11, "11"),
        episode("D", "D3", 20, 21),
    )
    assert "".join(found[READMISSION]) == "110100010"
    assert "".join(found[EARLIER]) == "000011111"


def test_two_spells_on_one_day_stay_apart(spells):
    found = spells(
        episode("A", "second", 3, 8, order=2, start=4),
        episode("A", "second", 3, None, outcome="8", codes="N390", end=4),
        episode("A", "first", 3, 3),
    )
    assert found[["row", "Length of stay", EARLIER, READMISSION]].to_numpy().tolist() == [
        [2, "5", "1", "0"],
        [3, "0", "0", "1"],
    ]


def test_a_transfer_is_no_readmission_and_the_days_run_from_the_final_discharge(spells):
    found = spells(
        episode("A", "A1", 0, 2),
        episode("A", "A2", 2, 40, "2B", at="RBB"),
        episode("A", "A3", 60, 61),
        episode("B", "B1", 0, 2, to="51"),
        episode("B", "B2", 3, 9, at="RBB"),
        episode("C", "C1", 0, 2),
        episode("C", "C2", 2, 4, "81", outcome="4", at="RBB"),
    )
    assert found[READMISSION].tolist() == ["1", "1", "0", "0", "0", "", ""]
    assert "".join(found[EARLIER]) == "0010000"


def test_unfinished_and_repeated_episodes_count_once(spells):
    found = spells(
        episode("A", "A1", 0, None, outcome="8", codes="R69X R296"),
        episode("A", "A1", 0, 7),
        episode("B", "B1", 0, 0),
        episode("B", "B1", 0, 0),
        episode("C", "C1", 0, 1),
        episode("C", "C2", 9, None, outcome="8"),
    )
    assert found[["row", "Length of stay", "Died", READMISSION]].to_numpy().tolist() == [
        [2, "7", "0", "0"],
        [3, "0", "0", "0"],
        [5, "1", "0", "1"],
        [6, "", "", ""],
    ]
    assert found.loc["A1", "Frailty score"] == "1.1"


def test_follow_up_ends_on_the_last_admission_that_can_be_real(spells):
    found = spells(
        episode("A", "in time", 260, 270),
        episode("B", "cut short", 260, 271),
        episode("B", "back", 280, 281),
        episode("C", "mistyped", 40_000, 40_001),
    )
    assert found[READMISSION].tolist() == ["0", "", "", ""]


def test_a_missing_month_leaves_the_follow_up_before_it_incomplete(episodes, tmp_path):
    kept = episodes[~episodes.ADMIDATE.str.startswith("2024-01")]
    doubled = pd.concat([kept, kept.assign(TOKEN_PERSON_ID=kept.TOKEN_PERSON_ID + "b")])
    found = table_of(open_files(saved(doubled, tmp_path / "gap.csv"), SPELLS))
    known = found[found[READMISSION] != ""].DISDATE.str[:7]
    assert {"2023-11", "2024-02"} <= set(known)
    assert set(found[READMISSION][found.DISDATE.between("2023-12-05", "2024-01-25")]) == {""}


def test_follow_up_ends_sooner_at_a_provider_whose_data_stop_early(episodes, tmp_path):
    halves = episodes.assign(PROCODE=np.where(episodes.PROCODE < "SYE", "RAA", "RBB"))
    kept = halves[(halves.PROCODE == "RAA") | (halves.ADMIDATE < "2025")]
    found = table_of(open_files(saved(kept, tmp_path / "early.csv"), SPELLS))
    latest = found[found[READMISSION] != ""].groupby("PROCODE").DISDATE.max()
    assert latest["RAA"] > "2025-02-15" and "2024-11-15" < latest["RBB"] <= "2024-12-01"


def test_sus_headings_and_lists_of_codes_give_the_same_spell(opened):
    found = opened(
        "Der_Pseudo_NHS_Number,APCS_Ident,Admission_Date,Discharge_Date,Episode_Number,"
        "Admission_Method,Discharge_Method,Der_Diagnosis_All,Length of stay\n"
        '7,1,2024-01-01,2024-01-09,2,2D,4,"||I500 ,E11.2 ,I219",x\n'
        '7,1,2024-01-01,2024-01-09,1,2D,8,"||I219 ,E119",x\n',
        spells=Spells(),
    ).dataset
    values = [found[name].label(found[name].codes[0]) for name in added_names()]
    assert values == ["8", "1", "1", "0", "3", "0", "0", ""]
    assert found["Der_Diagnosis_All"].label(1) == "||I219 ,E119 ||I500 ,E11.2 ,I219"
    assert "Length of stay (in the file)" in found.names


@pytest.mark.parametrize(
    "headings",
    [
        "SpellNumber,AdmitDate,DischDate,AdmMethodCode,DischMethodCode,EpisodeNo,EpStartDate",
        "Admission ID,Admission DateTime,Discharge DateTime,Admission Method National Code,"
        "Discharge Method Description,Episode Sequence,FCE Start Date",
        "Hospital Provider Spell Identifier,Start Date (Hospital Provider Spell),"
        "Discharge Date (Hospital Provider Spell),Method of Admission (Hospital Provider Spell),"
        "Method of Discharge (Hospital Provider Spell),Episode Number,Start Date (Episode)",
    ],
)
def test_a_hospital_s_own_headings_are_known_by_their_words(opened, headings):
    row = "S1,2024-01-01 09:30,2024-01-03 11:00,21,1,1,2024-01-01"
    frame = opened(f"Episode ID,Discharge Ready Date,{headings}\n7,2024-01-02,{row}").frame
    facts = ("spell", "admitted", "discharged", "method", "outcome", "order", "start")
    expected = dict(zip(facts, headings.split(","), strict=True))
    assert find_columns(frame, Spells()) == expected | {"time": f"{expected['admitted']} time"}


def test_what_cannot_be_worked_out_is_empty_and_says_why(opened):
    extract = opened("SPELL_ID,ADMIDATE,DIAG_01,DIAG_02\nS1,2024-01-01,4280,25000", spells=Spells())
    assert not any(extract.dataset[name].distinct for name in added_names())
    said = " ".join(each.sentence for each in extract.warnings)
    assert (
        "no usable patient ID, admission method" in said
        and "no secondary diagnoses in ICD-10" in said
    )
    with pytest.raises(InputError, match="admission date or a spell ID"):
        opened("Age,Read Code\n4,H33..", spells=Spells())


@pytest.mark.parametrize(
    "vary",
    [
        lambda e: e.drop(columns=["PROVSPNOPS", "EPIORDER"]),
        lambda e: e.drop(columns=["ADMIDATE", "DISDATE"]),
        lambda e: e.assign(PROVSPNOPS=e.PROVSPNOPS.where(e.index % 7 > 0)),
        lambda e: pd.concat([e, e]).drop(columns="PROVSPNOPS"),
        lambda e: e.assign(ADMIMETH=e.ADMIMETH.map({"21": "Emergency", "11": "Elective"})),
        lambda e: e.assign(
            DIAG_02=e.DIAG_02.str.replace(r"^(...)", r"\1.", regex=True).str.lower()
        ),
    ],
)
def test_the_same_episodes_in_another_form_give_the_same_spells(episodes, tmp_path, vary):
    some = episodes[episodes.TOKEN_PERSON_ID < "SYN0000120"]
    usual, varied = (
        open_files(saved(e, tmp_path / "e.csv"), SPELLS).dataset for e in (some, vary(some))
    )
    assert varied.source_rows.tolist() == usual.source_rows.tolist()
    for name in added_names():
        np.testing.assert_array_equal(row_values(varied[name]), row_values(usual[name]), name)


def test_local_codes_are_not_taken_for_a_hospital_with_no_emergencies(opened):
    stays = "SPELL_ID,ADMIDATE,ADMIMETH,Emergency\nS1,2024-01-01,U,Yes\nS2,2024-01-01,W,No"
    assert not opened(stays, spells=Spells()).dataset["Emergency"].distinct
    named = opened(stays, spells=Spells(columns={"method": "Emergency"}))
    assert row_values(named.dataset["Emergency"]).tolist() == [1, 0]
    with pytest.raises(InputError, match="must hold the NHS’s codes"):
        opened(stays, spells=Spells(columns={"method": "ADMIMETH"}))


def test_spells_agree_with_a_plain_calculation(episodes, tmp_path):
    extract = open_files(saved(episodes, tmp_path / "all.csv"), SPELLS)
    plain = episodes.sort_values("EPIORDER").groupby("PROVSPNOPS").last()
    came, left = pd.to_datetime(plain.ADMIDATE), pd.to_datetime(plain.DISDATE)
    urgent = came[plain.ADMIMETH == "21"].groupby(plain.TOKEN_PERSON_ID).agg(list)
    expected = {}
    for spell, patient in plain.TOKEN_PERSON_ID.items():
        days = urgent.get(patient, [])
        is_back = any(0 < (day - left[spell]).days <= 30 for day in days)
        is_known = plain.DISMETH[spell] != "4" and (came.max() - left[spell]).days >= 30
        earlier = sum(day < came[spell] for day in days)
        expected[spell] = f"{earlier}{int(is_back) if is_known else ''}"
    found = table_of(extract)
    assert (found[EARLIER] + found[READMISSION]).to_dict() == expected
    defined = {str(name): str(text) for name, text in spell_definitions(extract.frame, Spells())}
    assert "‘PROVSPNOPS’" in defined["Spells"] and "Quan" in defined["‘Charlson’"]
    assert {"DIAG_02", "DIAG_09"} <= set(extract.frame.sources("Charlson"))


@pytest.mark.parametrize("is_nhs_number", [False, True])
def test_history_carries_into_a_later_file_and_an_upload(episodes, tmp_path, is_nhs_number):
    visits = EarlierVisits(name="Visits", patient="TOKEN_PERSON_ID", start="ADMIDATE")
    choices = SPELLS.but(derived=[visits, Sum(name="Both", columns=(EARLIER, "Visits"))])
    if is_nhs_number:
        episodes = episodes.assign(TOKEN_PERSON_ID=episodes.TOKEN_PERSON_ID + "@example.org")
        choices = choices.with_column("TOKEN_PERSON_ID", role="patient")
    names = [*added_names(), "Visits", "Both"]
    whole = table_of(open_files(saved(episodes, tmp_path / "all.csv"), choices))[names]
    first = open_files(saved(episodes[episodes.ADMIDATE < "2024-07"], tmp_path / "1.csv"), choices)
    later = saved(episodes[episodes.ADMIDATE > "2024-04"], tmp_path / "2.csv")
    project = Project().with_extract(first)
    project = project.with_extract(uploads.table_of(project, Progress()))

    read = open_later_file(later, settled_choices(first), Progress(), history=project)
    found = table_of(read)
    assert found.ADMIDATE.min() >= "2024-04" and found[names].equals(whole.loc[found.index])
    key = identity_columns(first, names)
    is_old = np.isin(source_digests(read, key), source_digests(first, key))
    assert is_old.tolist() == (found.ADMIDATE < "2024-07").tolist()

    table, answers = project.extract, uploads.Answers()
    source = uploads.read_upload(later, table, answers, Progress())
    grown = uploads.receive(table, source, (), answers, project.patient_key, Progress()).table
    assert table_of(grown)[names].sort_index().equals(whole.sort_index())


def test_a_later_file_completes_the_follow_up_of_earlier_spells(opened, tmp_path):
    rows = [
        episode("A", "A1", 0, None, outcome="8", codes="J181 I500 J449", end=1),
        episode("A", "A1", 0, 2, codes="N390 E119", order=2, start=1),
        episode("B", "B1", 3, 4),
    ]
    first = opened("\n".join([HEADINGS, *rows]), spells=Spells())
    (path := tmp_path / "later.csv").write_text(
        "\n".join([HEADINGS, episode("A", "A2", 20, 21), episode("C", "C1", 33, 34)])
    )
    project = Project().with_extract(first)
    later = open_later_file(
        [path], settled_choices(first), Progress(), history=project, completing=True
    )
    assert table_of(later)[READMISSION].to_dict() == {"A2": "", "C1": "", "A1": "1"}
    assert "DIAG_05" in first.dataset.names and later.dataset.names == first.dataset.names


def test_the_shared_episodes_give_the_true_spells(shared_data):
    found = table_of(open_files([shared_data / "hes" / "episodes.csv.gz"], SPELLS))
    truth = pd.read_csv(shared_data / "hes" / "truth.csv.gz", dtype=str, index_col=0)
    truth = truth[truth.next_month == "0"]
    truth["readmitted"] = truth.readmitted.where((truth.followed == "1") & (truth.died == "0"), "")
    ours = found.loc[truth.index, ["Length of stay", "Died", "Charlson", READMISSION]]
    assert len(found) == len(truth)
    assert (ours.to_numpy() == truth[["stay", "died", "charlson", "readmitted"]].to_numpy()).all()


@pytest.mark.parametrize("heading", ["Hospital Provider Spell No", "Stay ref"])
def test_a_spells_number_is_not_taken_for_the_patients(heading, episodes, opened):
    expected = opened(episodes.to_csv(index=False), spells=Spells()).dataset[READMISSION]
    frame = episodes.rename(columns=PLAIN_HEADINGS | {"PROVSPNOPS": heading})
    ids = frame.pop("TOKEN_PERSON_ID")
    frame = frame[[heading, *PLAIN_HEADINGS.values()]]
    alone = opened(frame.to_csv(index=False), spells=Spells())
    assert not alone.dataset[READMISSION].distinct
    assert any(READMISSION in str(f.text) and f.level is Level.WARNING for f in alone.findings)

    frame["NHS Number"] = (pd.factorize(ids)[0] + 9_990_000_000).astype(str)
    raw = opened(frame.to_csv(index=False))
    assert not raw.dataset.with_role(Role.PATIENT) and has_episodes(raw.frame)
    assert len(np.unique(raw.dataset.patient_codes)) == ids.nunique()
    made = revise(raw, with_spells(raw.choices, raw.frame, Spells()), Progress())
    assert np.nansum(row_values(made.dataset[READMISSION])) == np.nansum(row_values(expected)) > 0


def test_a_spells_id_finds_its_chart_and_an_episodes_number_does_not(episodes, opened):
    headings = PLAIN_HEADINGS | {"PROVSPNOPS": "Hospital Provider Spell No"}
    frame = opened(episodes.rename(columns=headings).to_csv(index=False), spells=Spells()).frame
    assert [column.name for column in id_columns(frame)] == ["Hospital Provider Spell No"]


def test_hospitals_own_numbers_give_way_to_the_nhs_number_and_a_birth_gives_an_age(
    episodes, opened, tmp_path
):
    expected = opened(episodes.to_csv(index=False), spells=Spells()).dataset[READMISSION]
    frame = episodes.rename(columns=PLAIN_HEADINGS)[["PROVSPNOPS", *PLAIN_HEADINGS.values()]]
    people = pd.factorize(episodes.TOKEN_PERSON_ID)[0]
    frame["NHS Number"] = (people + 9_990_000_000).astype(str)
    frame["Hospital Number"] = (people + 100_000 * (1 + (episodes.ADMIDATE > "2024"))).astype(str)
    frame["Date of Birth"] = (np.datetime64("1930-03-14") + 37 * people).astype(str)
    raw = opened(frame.to_csv(index=False))
    assert raw.dataset["Hospital Number"].distinct > people.max() + 1
    made = revise(raw, with_spells(raw.choices, raw.frame, Spells()), Progress())
    assert np.nansum(row_values(made.dataset[READMISSION])) == np.nansum(row_values(expected))
    first = frame.iloc[made.dataset.source_rows[0] - 1]
    days = (pd.Timestamp(first["Admission Date"]) - pd.Timestamp(first["Date of Birth"])).days
    assert row_values(made.dataset.with_role(Role.AGE))[0] == days // 365.25
    assert len({*map(len, made.dataset["NHS Number"].labels[1:].to_pylist())}) == 1

    frame.to_csv(path := tmp_path / "episodes.csv", index=False)
    assert main(["inspect", str(path), "--spells", "--table", str(tmp_path / "table.csv")]) == 0
    (table,) = tmp_path.glob("table*.csv")
    written = pd.read_csv(table, comment="#")
    assert written[READMISSION].sum() == np.nansum(row_values(expected))
