from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cmr_desktop.core.errors import InputError
from cmr_desktop.records.choices import ColumnChoice
from cmr_desktop.workflows.opening import open_files


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("0.9 12 1.50 1e3 -0 +7 .5", "0.9 12 1.5 1000 0 7 0.5"),
        ("0,9 12 1,250", "0.9 12 1.25"),
        ("0,900 1,250", "0.9 1.25"),
        ("1,250 3,500 12", "1250 3500 12"),
        ("1.250 3.500 12", "1.25 3.5 12"),
        ("1,250.5 1,000,000", "1250.5 1000000"),
        ("1.250,5 2.000", "1250.5 2000"),
        ("1\u00a0250 1'000", "1250 1000"),
        ("£1,250.00 -£3.50 (£2.00)", "1250 -3.5 -2"),
        ("12% 7.5%", "12 7.5"),
        ("72.5kg 80\u00a0kg 66", "72.5 80 66"),
        ("−4 \uff12\uff19 12345678901", "-4 29 12345678901"),
    ],
)
def test_numbers_get_one_spelling(one_column, cells, written, read):
    extract = one_column("Value", written.split(" "))
    assert extract.dataset["Value"].type == "number"
    assert cells(extract)["Value"] == read.split()


@pytest.mark.parametrize(
    "codes",
    [
        "0389 486 4019",
        "493.90 493.9 486",
        "1371. 5135.",
        "54150009 17741008 3110003",
        "39733011000001107 12345678901234567",
        "663v. 663V. XaIQD",
        "250 401 428 414 V27 250.01 786 410 486 427 491 715 682 434 780 996 276 599 584 577 435",
        "1E100 1E10. H33..",
        "5kg 5g 5mg",
        "£5 $5 €5",
    ],
)
def test_codes_stay_as_written_under_a_heading_that_says_nothing(one_column, cells, codes):
    extract = one_column("x", codes.split())
    assert extract.dataset["x"].type == "text"
    assert cells(extract)["x"] == codes.split()


def test_one_code_among_thousands_keeps_the_column_as_text(one_column, cells):
    codes = [str(number) for number in range(1000, 4000)] * 2
    codes[1234] = "0389"
    assert cells(one_column("x", codes))["x"] == codes


def test_codes_protected_from_excel_are_unwrapped(opened, cells, findings):
    extract = opened('ICD,medcodeid\n="0389",\'301485011\n="493.90",\'1780253016\n')
    assert cells(extract) == {"ICD": ["0389", "493.90"], "medcodeid": ["301485011", "1780253016"]}
    assert extract.dataset["medcodeid"].role == "code" and "protect it from Excel" in findings(
        extract
    )


def test_the_heading_tells_an_id_from_a_quantity(one_column, cells):
    assert one_column("ward_id", [1, 2, 2]).dataset["ward_id"].type == "text"
    assert one_column("number_diagnoses", [1, 2, 2]).dataset["number_diagnoses"].type == "number"
    assert cells(one_column("Age", ["05", "12"]))["Age"] == ["5", "12"]


def test_a_semicolon_file_takes_its_decimal_mark_from_other_columns_or_asks(opened, cells):
    assert cells(opened("Cost;Dose\n1.250;0,5\n3.500;2\n"))["Cost"] == ["1250", "3500"]
    unsure = "Cost;Kind\n1,250;a\n3,500;b\n"
    assert [column.name for column in opened(unsure).undecided] == ["Cost"]
    assert cells(opened(unsure, decimal="comma"))["Cost"] == ["1.25", "3.5"]


def test_a_stray_column_of_commas_never_turns_decimals_into_thousands(opened, cells):
    extract = opened('Dose,Answers\n1.250,"1,2"\n3.500,"2,4"\n')
    assert cells(extract)["Dose"] == ["1.25", "3.5"] and extract.undecided


def test_missing_values_can_be_changed_for_each_column(one_column, cells):
    values = ["NULL", "NA", "?", "", "None", "Na", "-9"]
    assert cells(one_column("x", values))["x"] == ["", "", "", "", "None", "Na", "-9"]
    chosen = one_column("x", values, columns={"x": ColumnChoice(missing=("-9", "?"))})
    assert cells(chosen)["x"] == ["NULL", "NA", "", "", "None", "Na", ""]


def test_strays_are_counted_and_shown_and_do_not_retype_a_column(one_column, cells, findings):
    extract = one_column("Pulse", [*range(60, 100), "refused", "refused", "<40"])
    assert cells(extract)["Pulse"][-4:] == ["99", "", "", ""]
    assert "3 stray values that cannot be read as a number (‘refused’ or ‘<40’)" in findings(
        extract
    )
    dates = one_column("Seen", [*(f"{day}/02/2015" for day in range(1, 30)), "soon"])
    assert dates.dataset["Seen"].type == "date"
    assert "(‘29/02/2015’ or ‘soon’)" in findings(dates)


DATE_FORMATS = (
    *("%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%Y-%m-%d", "%Y/%m/%d", "%Y%m%d", "%d-%b-%y", "%d%b%Y"),
    *("%B %d, %Y", "%A, %d %B %Y", "%Y-%m-%dT23:30:00+01:00", "%d/%m/%Y 9:05 PM"),
    *("%d%b%Y:00:00:00", "%b %d %Y 12:00AM", "%Y-%m-%d 00:00:00.0000000", "%d%m%Y"),
)


@settings(max_examples=120)
@given(
    st.lists(st.dates(date(1990, 1, 1), date(2025, 12, 31)), max_size=8),
    st.sampled_from(DATE_FORMATS),
)
def test_one_telling_date_decides_the_whole_column(one_column, cells, days, pattern):
    days = [*days, date(2016, 3, 21)]
    extract = one_column("Event date", [day.strftime(pattern) for day in days])
    assert cells(extract)["Event date"] == [day.isoformat() for day in days]
    assert not extract.undecided


@settings(max_examples=80)
@given(st.lists(st.integers(-(10**9), 10**9), max_size=8), st.booleans(), st.booleans())
def test_any_amounts_survive_either_convention(one_column, pennies, grouped, comma):
    amounts = [penny / 100 for penny in (*pennies, 90)]
    texts = [format(amount, ",.2f" if grouped else ".2f") for amount in amounts]
    swap = str.maketrans(",.", ".,") if comma else {}
    column = one_column("Cost", [text.translate(swap) for text in texts], ";").dataset["Cost"]
    assert column.values[column.codes].tolist() == amounts


def test_ambiguous_dates_are_a_question_with_day_first_in_force(one_column, cells):
    days = ["01/02/2016", "03/02/2016"]
    extract = one_column("Seen", days)
    assert [(column.name, column.format) for column in extract.undecided] == [("Seen", "Day first")]
    assert cells(one_column("Seen", days, dates="mdy"))["Seen"] == ["2016-01-02", "2016-03-02"]
    assert not one_column("Seen", ["01/01/2016", "02/02/2016"]).undecided


def test_day_and_month_are_never_swapped_within_a_column(one_column, cells):
    slip = one_column("Seen", ["21/03/2016"] * 40 + ["01/02/2016", "03/22/2016"], dates="mdy")
    assert cells(slip)["Seen"][-3:] == ["2016-03-21", "2016-02-01", ""]
    assert one_column("Seen", ["21/03/2016", "03/22/2016", "01/02/2016"]).undecided


def test_stacked_files_with_opposite_orders_are_refused(write):
    british = write("Seen,n\n" + "21/03/2016,1\n" * 50 + "01/02/2016,1\n", "a.csv")
    american = write("Seen,n\n03/22/2016,1\n01/02/2016,1\n", "b.csv")
    with pytest.raises(InputError, match=r"day first in a\.csv and month first in b\.csv"):
        open_files([british, american])


def test_a_chosen_order_that_the_column_contradicts_is_reported(one_column, findings):
    chosen = {"Seen": ColumnChoice(dates="dmy")}
    extract = one_column("Seen", ["03/22/2016", "01/02/2016"], columns=chosen)
    assert "as chosen, but seems to be month first" in findings(extract)


def test_dates_half_converted_by_a_spreadsheet_are_reported(one_column, findings):
    days = ["2016-01-03", "2016-02-03", "03/21/2016", "03/22/2016"]
    assert "swapped day and month" in findings(one_column("Seen", days))


def test_day_numbers_are_dates_only_under_a_date_heading(one_column, cells):
    for heading in ("Event Date", "sample_time"):
        assert cells(one_column(heading, [42430, 42450.5]))[heading] == ["2016-03-01", "2016-03-21"]
    assert one_column("Cost", [42430, 42450]).dataset["Cost"].type == "number"


def test_day_numbers_from_sas_are_not_taken_for_the_1950s(one_column):
    assert one_column("Event Date", [20514, 20534]).dataset["Event Date"].type == "number"


def test_leaving_out_the_time_of_day_is_said(one_column, findings):
    assert "times of day" in findings(one_column("Seen", ["2016-03-01 10:00", "2016-03-02 00:00"]))
    assert "times of day" not in findings(one_column("Seen", ["2016-03-01 00:00:00.000"]))


def test_the_user_can_change_a_type(one_column, cells):
    extract = one_column("x", ["1.50", "2"], columns={"x": ColumnChoice(type="text")})
    assert cells(extract)["x"] == ["1.50", "2"]
    extract = one_column("x", ["007", "b"], columns={"x": ColumnChoice(type="number")})
    assert cells(extract)["x"] == ["7", ""]


def test_capped_ages_are_read_as_the_nearest_age_that_they_take_in(one_column, cells, findings):
    capped = ["90+", ">89", "<1", "Under 5", "85 and over", "85-89", ">=90"]
    extract = one_column("Age", [*range(20, 40), *capped, *["90+"] * 30])
    assert cells(extract)["Age"][20:27] == ["90", "90", "0", "4", "85", "85", "90"]
    assert "37 ages given as a range" in findings(extract)
    assert "‘90+’ is read as 90" in findings(extract) and "stray" not in findings(extract)


def test_a_capped_age_needs_no_heading(one_column, cells):
    assert cells(one_column("x", [*range(20, 60), *range(20, 60), "90+"]))["x"][-1] == "90"


def test_an_age_in_months_is_not_taken_for_years(one_column, cells, findings):
    extract = one_column("Age", [30, "41y", "52 yrs", "6 months", "18/12", "364 days"])
    assert cells(extract)["Age"] == ["30", "41", "52", "0.5", "1.5", "0.99"]
    assert "‘6 months’ is read as 0.5" in findings(extract)
    assert cells(one_column("Age in months", ["6 months"]))["Age in months"] == ["6"]


def test_age_bands_stay_text_and_a_spreadsheets_damage_is_reported(one_column, cells, findings):
    bands = ["0", "1-4", "5-9", "10-14", "85+"]
    assert cells(one_column("Age", bands))["Age"] == bands
    assert "2 age bands" in findings(one_column("Age band", ["0-4", "05-Sep", "Oct-14", "85+"]))


def test_a_unit_on_only_some_values_is_reported(one_column, findings):
    assert "‘weeks’ on only some" in findings(one_column("Stay", [3, 4, "2 weeks"]))
    assert "only some" not in findings(one_column("Stay", ["3 weeks", "1 week"]))


@pytest.mark.parametrize("mark", [".", "-", "#DIV/0!", "########"])
def test_many_placeholders_do_not_retype_a_column(one_column, findings, mark):
    extract = one_column("Creatinine", [*range(60, 80), *[mark] * 30])
    assert extract.dataset["Creatinine"].type == "number" and "30 stray" in findings(extract)
    assert one_column("x", ["2016-03-21", *[mark] * 9]).dataset["x"].type == "date"


def test_a_code_value_is_a_code(one_column, cells):
    assert cells(one_column("CodeValue", ["0389", "4019"]))["CodeValue"] == ["0389", "4019"]


def test_a_closing_count_is_no_record(opened):
    assert len(opened("Age,Sex,Code\n30,F,H33\n41,M,G20\nPatient count:,2,\n").dataset) == 2
