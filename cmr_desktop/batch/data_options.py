"""The options of every command that reads a data file."""

import argparse
import csv
from collections.abc import Callable
from pathlib import Path
from typing import Any

from cmr_desktop.core.errors import InputError
from cmr_desktop.core.progress import Progress
from cmr_desktop.core.wording import quoted
from cmr_desktop.records.choices import Choices, Layout
from cmr_desktop.records.dataset import ColumnType, Role
from cmr_desktop.records.extract import Extract
from cmr_desktop.workflows.opening import open_files


def add_data_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("files", metavar="FILE", type=Path, nargs="+", help="the extract; several are stacked")
    add("--use", metavar="COLS", type=comma_list, help="analyse only these columns")
    add("--ignore", metavar="COLS", type=comma_list, default=(), help="leave these columns out")
    add("--patient", metavar="COL", help="the column that holds the patient ID")
    add("--sheet", metavar="NAME", help="the workbook’s sheet (default: the largest)")
    add("--dates", choices=("dmy", "mdy"), help="the order of dates that could be either")
    add("--decimal", choices=("point", "comma"), help="the mark in numbers that could be either")
    add(
        "--heading-row",
        metavar="N",
        type=_whole_number,
        help="the row that holds the headings, or 0 for none (default: found from the file)",
    )


def add_seed(parser: argparse.ArgumentParser) -> None:
    explanation = "the same seed gives the same result"
    parser.add_argument("--seed", metavar="N", type=_whole_number, default=0, help=explanation)


def within(least: int, most: int) -> Callable[[str], int]:
    def whole_number(text: str) -> int:
        if not (text.isdecimal() and least <= int(text) <= most):
            raise argparse.ArgumentTypeError(f"give a whole number from {least} to {most}")
        return int(text)

    return whole_number


def comma_list(text: str) -> tuple[str, ...]:
    cells = next(csv.reader([" ".join(text.splitlines())], skipinitialspace=True), [])
    return tuple(cell.strip() for cell in cells if cell.strip())


def given(args: argparse.Namespace, *names: str) -> dict[str, Any]:
    """Those of these options that were on the command line."""
    return {name: value for name in names if (value := getattr(args, name)) is not None}


def open_from(args: argparse.Namespace, progress: Progress) -> Extract:
    layout = Layout(sheet=args.sheet, heading_row=args.heading_row)
    choices = Choices(layout=layout, dates=args.dates, decimal=args.decimal)
    patient = () if args.patient is None else (args.patient,)
    for names, role in ((patient, Role.PATIENT), (args.ignore, Role.IGNORED)):
        for name in names:
            choices = choices.with_column(name, role=role)
    extract = open_files(args.files, choices, progress)

    for name in (*patient, *args.ignore, *(args.use or ())):
        if extract.frame[name].is_withheld and name not in args.ignore:
            raise InputError(f"‘{name}’ is a direct identifier, so --use cannot name it.")
    for column_type, problem in {
        ColumnType.DATE: "dates in {} could be day first or month first. Add --dates dmy or mdy.",
        ColumnType.NUMBER: "marks in {} could be decimal or thousands marks. Add --decimal point "
        "or comma.",
    }.items():
        if names := [c.name for c in extract.undecided if c.column.type is column_type]:
            raise InputError(f"The {problem.format(quoted(names))}")
    return extract


def _whole_number(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError("give a whole number, 0 or more")
    return int(text)
