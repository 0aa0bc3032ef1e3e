import re
from dataclasses import replace
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pytest

from cmr_desktop.batch.main import main
from cmr_desktop.clustermap.placed_tables import set_apart
from cmr_desktop.prediction import exhibits as prediction
from cmr_desktop.prediction import reasons
from cmr_desktop.prediction.demo import DEMO_SETTINGS, synthetic_stays
from cmr_desktop.prediction.settings import Model, Outcome
from cmr_desktop.project.project import Project
from cmr_desktop.records.choices import Choices, Join, Layout, ValuesFilter
from cmr_desktop.records.dataset import Role
from cmr_desktop.records.definitions import values_of
from cmr_desktop.reports.control.known_words import is_clinical_term, unknown_words
from cmr_desktop.reports.document import shown_table
from cmr_desktop.reports.export import pack_files
from cmr_desktop.reports.formats.web_page import write_html
from cmr_desktop.reports.release import Release
from cmr_desktop.reports.settings import RULES, ReportSettings
from cmr_desktop.reports.text import protected_text
from cmr_desktop.screening import exhibits as screening
from cmr_desktop.screening import guard
from cmr_desktop.screening.settings import CaseRule, ScreenSettings
from cmr_desktop.workflows import mapping, predicting, weekly
from cmr_desktop.workflows.opening import open_demo, open_files
from cmr_desktop.workflows.prediction_uses import match
from cmr_desktop.workflows.releasing import releasable
from cmr_desktop.workflows.reporting import make_report
from cmr_desktop.workflows.screening import open_encounters_demo, run_screen
from tests.map_data import QUICK, demo_frame, extract_of, map_of
from tests.report_data import PROGRESS, text_of

# None is on the program's list of names, so each is held only by not being known.
NOTE, COMMENT = "Ysolde Quillfeather attended safeguarding wheeze", "ask Brannagh"
HEADING, FILE, LATER, JOINED = "Seen by Oyelaran", "Vantongeren", "Pellowe", "Thrupp"
PLANTED = "ysolde|quillfeather|safeguarding|brannagh|oyelaran|vantongeren|pellowe|thrupp"
USUAL_NOTES = ["cough", "fever rash", "no fever", "earache", "vomiting", "sore throat"]
FIRST_PATIENT = ["Ysolde Quillfeather", "F", "Eu200", "Paranoid schizophrenia", "A81999"]


def found_in(files, pattern=PLANTED):
    texts = {name: name + text_of(name, content) for name, content in files.items()}
    found = {name: set(re.findall(pattern, text.lower())) for name, text in texts.items()}
    return {name: words for name, words in found.items() if words}


def page_of(project):
    report = make_report(project, (), ReportSettings(), PROGRESS)
    return text_of("report.html", write_html(report.document, PROGRESS))


def release_of(frame, folder, *approved):
    return Release(RULES["hes"], extract_of(pd.DataFrame(frame), folder), approved=approved)


@cache
def noted_project():
    """Every analysis, of records in which the planted text is common and goes with the outcome."""
    frame, rng = demo_frame(1500), np.random.default_rng(0)
    is_case = rng.random(len(frame)) < 0.25
    is_noted = rng.random(len(frame)) < 0.1 + 0.5 * is_case
    frame["Flag"] = is_case.astype(int)
    frame["Notes"] = np.where(is_noted, NOTE, rng.choice(USUAL_NOTES, len(frame)))
    frame["Misc"] = np.where(rng.random(len(frame)) < 0.2 + 0.4 * is_case, COMMENT, "none")
    frame[HEADING] = (rng.random(len(frame)) < 0.2 + 0.4 * is_case).astype(int)
    with TemporaryDirectory() as folder:
        first, later, joined = (Path(folder, f"{name}.csv") for name in (FILE, LATER, JOINED))
        frame.to_csv(first, index=False)
        frame[:200].assign(Notes=f"{NOTE} again", Age="33").to_csv(later, index=False)
        joined.write_text("Gender,Points\nF,1\nM,2\n")
        choices = Choices(
            joins=(Join(path=joined, key="Gender", other_key="Gender"),),
            filters=(ValuesFilter(column="Misc", values=(COMMENT, "none")),),
        )
        extract = open_files([first], choices)
        run = map_of(extract, QUICK.but(columns=("Notes", "Misc", HEADING)))
        run = mapping.rename_cluster(run, 1, "Like Quillfeather’s visits", PROGRESS)
        outcome = Outcome(column="Flag", positive=("1",))
        inputs = "Notes", "Misc", HEADING
        settings = DEMO_SETTINGS.but(
            outcomes=(outcome,), important=inputs, trusted=inputs, subgroups=inputs, afterwards=(),
            repeats=1, models=(Model.AUTOENCODER, Model.SIMPLE_REG),
        )  # fmt: skip
        compared = predicting.compare(extract, settings, PROGRESS)
        screens = (
            ScreenSettings(cases=CaseRule(columns=[column], values=[value]), folds=2)
            for column, value in (("Flag", "1"), ("Misc", COMMENT))
        )
        project = Project(
            extract,
            prediction=match(compared, extract, outcome, 1, PROGRESS),
            screens=tuple(run_screen(extract, each, PROGRESS) for each in screens),
        )
        return weekly.add_upload(project.with_map(run), [later], PROGRESS)


def test_no_planted_name_is_in_any_file_of_a_pack_of_every_analysis():
    settings = ReportSettings(comments="Ysolde is in the notes.", source=f"{FILE}.csv")
    report = make_report(noted_project(), (), settings, PROGRESS)
    files = pack_files(report.document, PROGRESS)
    assert found_in(files) == {}
    assert set(report.release.text.asked) >= {NOTE, COMMENT, HEADING, "ysolde", f"{LATER}.csv"}
    page = text_of("report.html", files["report.html"])
    kept = ("“wheeze” in the text", "Read Term", "Column 13", "Input 2", "fever rash")
    assert [each for each in kept if each not in page] == []
    assert noted_project().files[0].sha256 in page


def test_results_stay_safe_once_another_file_is_open():
    other = replace(noted_project(), extract=open_demo(300), maps=(), weekly=None, placement=None)
    assert re.findall(PLANTED, page_of(other).lower()) == []


def test_copied_tables_hold_back_the_same_text_until_it_is_approved():
    project = noted_project()
    run, result = project.prediction, project.prediction.outcomes[0]
    exhibits = (
        *(screening.patterns(project.screens[0]), screening.fields(project.screens[0])),
        *(prediction.description(run, result), prediction.balance(run, run.matching)),
        *(prediction.subgroups(run, result, Model.SIMPLE_REG), set_apart(project.placement)),
    )

    def copied(*approved):
        chosen = replace(project, report=ReportSettings(approved=approved))
        shown = (shown_table(releasable(chosen, each.table()).exhibit) for each in exhibits)
        return set(re.findall(PLANTED, "".join(map(protected_text, shown)).lower()))

    assert copied() == set()
    assert copied("safeguarding", HEADING) == {"safeguarding", "oyelaran"}


def headless(folder, heading_row=None):
    terms = [("H33..", "Asthma"), ("H060.", "Acute bronchitis"), ("G20..", "Hypertension")]
    rows = [
        [
            f"Mary {'ABCDEFGHIJ'[n % 10]} Pat{'aeiouyrst'[n % 9]}l",
            "FM"[n % 2],
            *terms[n % 3],
            "A81106",
        ]
        for n in range(90)
    ]
    pd.DataFrame([FIRST_PATIENT, *rows]).to_csv(folder / "x.csv", header=False, index=False)
    return open_files([folder / "x.csv"], Choices(layout=Layout(heading_row=heading_row)))


@pytest.mark.parametrize(("heading_row", "records"), [(None, 91), (1, 90)])
def test_a_first_patient_is_not_released_even_if_taken_for_headings(heading_row, records, tmp_path):
    extract = headless(tmp_path, heading_row)
    page = page_of(Project(extract))
    assert len(extract.dataset) == records
    assert re.findall("ysolde|quillfeather|eu200|paranoid|a81999", page.lower()) == []
    assert all(each in page for each in ("Column 2", "Column 4", "Acute bronchitis"))


@pytest.mark.parametrize(
    "first",
    [["Bell", "Asthma"], ["Ward", "Parkinson’s disease"], ["May Ward", "Type 2 diabetes"]],
)
def test_a_row_of_known_words_is_not_trusted_to_be_headings(first, tmp_path):
    (tmp_path / "x.csv").write_text("\n".join([",".join(first), *["Okoro,Gout"] * 20]), "utf-8")
    extract = open_files([tmp_path / "x.csv"], Choices(layout=Layout(heading_row=1)))
    assert list(map(Release(RULES["hes"], extract).name, first)) == ["Column 1", "Column 2"]


def test_a_chosen_layout_does_not_vouch_for_a_row_that_it_does_not_know(tmp_path):
    headless(tmp_path)
    choices = Choices(layout=Layout(heading_row=1), known_layout="hes-admitted-care")
    release = Release(RULES["hes"], open_files([tmp_path / "x.csv"], choices))
    assert release.name("Paranoid schizophrenia") == "Column 4"


def test_usual_headings_come_through_and_others_have_their_columns_number(tmp_path):
    usual = ["Age", "eventdate", "PatientID", "dx01", "HbA1c", "Ward", "Parkinson’s disease"]
    usual += ["Smoking status", "num_lab_procedures", "metformin", "Asthma", "BNP"]
    held = ["Parkinson", "Bell", "quillfeather_flag", "Seen by Ysolde", "May Ward", "RX1234567"]
    release = release_of({name: range(30) for name in usual + held}, tmp_path, "Bell")
    assert list(map(release.name, usual)) == usual
    expected = ["Column 13", "Bell", "Column 15", "Column 16", "Column 17", "Column 18"]
    assert list(map(release.name, held)) == expected
    assert list(release.text.asked) == held


def test_a_databases_abbreviations_come_through_but_not_a_column_for_each_patient(tmp_path):
    short = ["INF_ANAM", "STENOK_AN", "ZSN_A", "DLIT_AG", "KBRIG", "ORIT_2"]
    names = [*short, "Brannagh", "THRUPP_FLAG", "pellowe"]
    release = release_of({name: range(30) for name in names}, tmp_path)
    assert list(map(release.name, names)) == [*short, "Column 7", "Column 8", "Column 9"]
    people = ["OKORO", "THRUPP", "PELLOWE", "SMITH", "BRANNAGH", "MENSAH"]
    release = release_of({name: range(30) for name in people}, tmp_path)
    assert set(map(release.name, people)).isdisjoint(people)


@pytest.mark.parametrize(
    ("heading", "shown", "held"),
    [
        ("Notes", ["no wheeze", "Bell’s palsy", "none"], ["Bell", "Ward", "down", "parkinson"]),
        ("Comment", ["chest pain"], ["mother in prison after abuse", "seen 12/03/2019", "Iris"]),
        ("Dose change", ["Up", "Down", "Steady", "No"], ["Thrupp"]),
        ("Seen with", [], ["Ward", "Young", "J White", "王芳"]),
        ("Ethnicity", ["White", "Gujarati"], []),
        ("Region", ["Wessex", "Yorkshire and the Humber"], []),
        ("Payer", ["MC", "Self pay", "10-19"], ["May Ward", "ask Li"]),
    ],
)
def test_which_values_are_free_text(heading, shown, held, tmp_path):
    release = release_of({"Age": 40, heading: (shown + held) * 10}, tmp_path)
    assert release.values(heading, shown) == shown
    assert release.values(heading, held) == [f"[text {n + 1}]" for n in range(len(held))]


def test_a_codes_term_comes_through_unless_it_names_somebody(tmp_path):
    usual = {"A1...": "Zorbitis nigricans", "A2...": "Hallam-Thrupp syndrome", "A3...": "Gout"}
    rows = [*usual.items(), ("A4...", "Review Ysolde Quillfeather")] * 30
    rows += [("A3...", "gout, ask brannagh")] * 10
    release = release_of(pd.DataFrame(rows, columns=["Read code", "Read term"]), tmp_path)
    assert release.extract.dataset["Read term"].role is Role.TERM
    terms = list(dict.fromkeys(term for _, term in rows))
    assert release.values("Read term", terms) == [*usual.values(), "[text 1]", "[text 2]"]
    assert release.screen([f"{terms[0]} has grown"]) == [f"{terms[0]} has grown"]


def test_a_list_keeps_its_codes_and_a_comment_loses_the_same_digits(tmp_path):
    both = "4147442021"  # valid as an NHS number and as a SNOMED code
    release = release_of({"Age": 40, "Read code": ["H33..", "G20.."] * 10}, tmp_path)
    assert release.screen([f"see {both}"]) == ["see [removed]"]
    codes = ["Eu%", "XaIQD", "Fyu..", both]
    assert release.say(values_of("Read code", codes)) == ", ".join(codes)


def test_a_value_that_is_common_in_its_own_column_is_not_taken_for_a_patients_id(tmp_path):
    release = release_of({"Patient ID": range(1, 42), "Died": [0, 1] * 20 + [2]}, tmp_path)
    assert release.say(values_of("Died", ["1", "2"])) == "1, [hidden]"
    assert release.say(values_of("Patient ID", ["1"])) == "[hidden]"
    assert release.screen(["patient 1 died"]) == ["patient [hidden] died"]


def test_typed_text_loses_only_the_unknown_words_that_notes_have(tmp_path):
    frame = {"Age": 40, "Notes": ["Ysolde attended in the evening with Bell", "cough"] * 10}
    typed = ["Ysolde’s and Bell’s visits: attended in the evening at Wessex"]
    assert release_of(frame, tmp_path).screen(typed) == [
        "[text 1] and [text 2] visits: attended in the evening at Wessex"
    ]


def test_a_lone_surname_is_held_back_beside_names_that_cannot_be_searched(tmp_path):
    frame = {"Age": 40, "Surname": [f"Name{chr(97 + at)}" for at in range(20)]}
    (shown,) = release_of(frame, tmp_path).screen(["Asked about Zabrowski, as the RCGP advises"])
    assert shown == "Asked about [text 1], as the RCGP advises"
    codes, name = release_of(frame, tmp_path).screen(["Codes (XE0Qz, Xa1hD)", "See Zab12"])
    assert (codes, name) == ("Codes (XE0Qz, Xa1hD)", "See [text 1]12")


def test_a_rare_note_is_not_offered_for_approval(tmp_path):
    release = release_of({"Age": 40, "Notes": [NOTE] + ["cough"] * 20}, tmp_path, NOTE)
    assert (release.values("Notes", [NOTE]), release.text.asked) == (["[hidden]"], {})


def test_uploads_that_share_a_name_have_their_own_labels(tmp_path):
    paths = [tmp_path / week / "asthma.csv" for week in "ab"]
    for seed, path in enumerate(paths):
        path.parent.mkdir()
        demo_frame(50, seed).to_csv(path, index=False)
    release = Release(RULES["hes"], extract := open_files(paths))
    assert [release.file(u.name, u.sha256) for u in extract.uploads] == ["Input 1", "Input 2"]
    assert release.file(extract.name) == "Input 1 and 1 more"
    assert release.file("Thrupp", "ab" * 32) == "another file (SHA-256 abababababab…)"


def test_the_programs_own_reasons_and_demos_need_no_approval():
    own = [*(each.value for each in reasons.Reason), *guard.Reason]
    assert [word for text in own for word in unknown_words(text)] == []
    assert unknown_words(" ".join(synthetic_stays(50).column_names)) == []
    encounters = open_encounters_demo(PROGRESS)
    outcomes = encounters.dataset["Discharge status"].labels.to_pylist()
    assert Release(RULES["hes"], encounters).values("Discharge status", outcomes) == outcomes
    for extract in (open_demo(500), encounters):
        report = make_report(Project(extract), (), ReportSettings(), PROGRESS)
        assert set(report.release.text.asked) <= {extract.name}


def test_clinical_words_pass_and_surnames_among_them_do_not():
    words = ["wheezing", "salbutamol", "no crackles", "atorvastatin", "down syndrome", "pleurisy"]
    assert [word for word in words if not is_clinical_term(word)] == []
    surnames = ["parkinson", "bell", "down", "ward", "turner", "walker", "white", "burns", "hills"]
    assert list(filter(is_clinical_term, surnames)) == []


def packed(folder):
    return {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def test_the_command_line_lists_and_approves(shared_data, tmp_path, capsys):
    file, options = shared_data / "leaks" / "named-in-notes.csv", ["--label", "asthma"]
    assert main(["screen", str(file), *options, "--positive", "1", "--out", str(tmp_path)]) == 0
    report = ["report", str(tmp_path / "project.cmrproj")]
    capsys.readouterr()
    assert main([*report, "--held-back"]) == 0
    listed = {line.partition(",")[0] for line in capsys.readouterr().out.splitlines()}
    assert listed >= {"zofia", "testowska", "safeguarding", file.name}
    assert main([*report, "--approve", "safeguarding", "--out", str(tmp_path / "pack")]) == 0
    assert "zofia" not in capsys.readouterr().err
    found = found_in(packed(tmp_path / "pack"), "zofia|testowska|safeguarding|named-in")
    assert set().union(*found.values()) == {"safeguarding"}


def test_the_shared_file_with_no_headings(shared_data):
    file = shared_data / "leaks" / "no-headings.csv"
    assert len(open_files([file]).dataset) == len(file.read_text().splitlines())
    misread = open_files([file], Choices(layout=Layout(heading_row=1)))
    assert re.findall("zofia|testowska|paranoid|eu200", page_of(Project(misread)).lower()) == []


def test_a_name_passes_where_it_starts_an_illness():
    for illness in ("Scarlet fever", "West Nile virus", "Hand, foot and mouth disease"):
        assert not unknown_words(illness)
    for note in ("Scarlet has fever", "Scarlet West", "Emma fever"):
        assert unknown_words(note)
