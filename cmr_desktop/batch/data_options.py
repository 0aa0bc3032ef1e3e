"""The options of every command that reads a data file."""

import argparse
import csv
from collections.abc import Callable
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import Any

from cmr_desktop.core.errors import InputError
from cmr_desktop.core.progress import Progress
from cmr_desktop.core.wording import listed, quoted
from cmr_desktop.project.setup import read_setup
from cmr_desktop.records.choices import Choices, Layout, Spells
from cmr_desktop.records.dataset import ColumnType, Role
from cmr_desktop.records.extract import Extract
from cmr_desktop.records.layouts import layout_key
from cmr_desktop.records.meaning.roles import assign_role
from cmr_desktop.records.shaping.frame import UnknownColumn
from cmr_desktop.records.shaping.main_code import main_code_of
from cmr_desktop.records.spells.starting import with_age, with_spells
from cmr_desktop.workflows import setups
from cmr_desktop.workflows.opening import open_files, revise


def add_data_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("files", metavar="FILE", type=Path, nargs="+", help="the extract; several are stacked")
    add("--use", metavar="COLS", type=comma_list, help="analyse only these columns")
    add("--ignore", metavar="COLS", type=comma_list, default=(), help="leave these columns out")
    add("--patient", metavar="COL", help="the column that holds the patient ID")
    for option, kind in (("role", Role), ("type", ColumnType)):
        add(
            f"--{option}",
            metavar=f"COL={option.upper()}",
            type=_setting(kind),
            action="append",
            default=[],
            help=f"set a column’s {option}: {listed(kind, 99, 'or')}; may be repeated",
        )
    add_setup(parser)
    add("--spells", action="store_true", help="make a record of each spell’s hospital episodes")
    add("--layout", metavar="NAME", help="a known layout, or none (default: recognised)")
    add("--as-written", action="store_true", help="give no labels, ages in years or times of day")
    add(
        "--sheet", metavar="NAME", help="a workbook’s sheet (default: the largest) or a zip’s table"
    )
    add("--dates", choices=("dmy", "mdy"), help="the order of dates that could be either")
    add("--decimal", choices=("point", "comma"), help="the mark in numbers that could be either")
    add(
        "--heading-row",
        metavar="N",
        type=_whole_number,
        help="the row that holds the headings, or 0 for none (default: found from the file)",
    )


def add_setup(parser: argparse.ArgumentParser) -> None:
    explanation = "roles, filters, conditions and report choices, saved from the window"
    parser.add_argument(
        "--setup", metavar="FILE", type=lambda name: read_setup(Path(name)), help=explanation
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


def with_options(choices: Choices, args: argparse.Namespace) -> Choices:
    """`--ignore` wins."""
    choices = choices.but(**given(args, "dates", "decimal"))
    if args.layout is not None:
        choices = choices.but(known_layout=layout_key(args.layout))
    if args.spells and not choices.spells:
        choices = choices.but(spells=Spells())
    if args.as_written:
        choices = choices.but(decode=False)
    for name, column_type in args.type:
        choices = choices.with_column(name, type=column_type)
    for name, role in chosen_roles(args):
        choices = assign_role(choices, name, role)
    return choices


def chosen_roles(args: argparse.Namespace) -> list[tuple[str, Role]]:
    return [
        *args.role,
        *([] if args.patient is None else [(args.patient, Role.PATIENT)]),
        *((name, Role.IGNORED) for name in args.ignore),
    ]


def require_named_columns(extract: Extract, args: argparse.Namespace) -> None:
    for name, _ in (*chosen_roles(args), *args.type):
        if name not in extract.frame.names:
            raise UnknownColumn(name, extract.frame.names)


def open_from(args: argparse.Namespace, progress: Progress) -> Extract:
    """Options win over a set-up."""
    choices = Choices(layout=Layout(sheet=args.sheet, heading_row=args.heading_row))
    if setup := args.setup:
        choices = setups.choices_from(setup, choices)
    with setups.naming_the_setup(setup):
        extract = open_files(args.files, with_options(choices, args), progress)
    if setup:
        extract = setups.with_roles(extract, setup, progress, chosen_roles(args))
    require_named_columns(extract, args)
    if args.spells:
        extract = _with_whose_spells(extract, progress)
    if codes := [name for name, role in args.role if role is Role.CODE and name not in args.ignore]:
        main = main_code_of([extract.frame[codes[0]].column])
        extract = revise(extract, extract.choices.but(main_code=main), progress)
    for name in args.use or ():
        if extract.frame[name].is_withheld and name not in args.ignore:
            raise InputError(f"‘{name}’ is a direct identifier, so --use cannot name it.")
    for column_type, problem in {
        ColumnType.DATE: "dates in {} could be day first or month first. Add --dates dmy or mdy.",
        ColumnType.NUMBER: "marks in {} could be decimal or thousands marks. Add --decimal point "
        "or comma.",
    }.items():
        if names := [c.name for c in extract.undecided if c.column.type is column_type]:
            raise InputError(f"The {problem.format(quoted(names))}")
    if setup:
        extract = replace(extract, findings=(*setups.cautions(setup, extract), *extract.findings))
    return extract


def _with_whose_spells(extract: Extract, progress: Progress) -> Extract:
    """The NHS number needs a passphrase, so unasked it replaces only an ID that would mislead."""
    choices, rule = extract.choices, extract.choices.spells or Spells()
    complete = with_spells if extract.dataset.with_role(Role.PATIENT) else with_age
    wanted = complete(choices, extract.frame, rule)
    return extract if wanted == choices else revise(extract, wanted, progress)


def _setting(kind: type[StrEnum]) -> Callable[[str], tuple[str, StrEnum]]:
    def column_and_value(text: str) -> tuple[str, StrEnum]:
        name, _, word = text.rpartition("=")
        if not name.strip() or word.strip().lower() not in list(kind):
            raise argparse.ArgumentTypeError(
                f"write a column’s name, then =, then {listed(kind, 99, 'or')}"
            )
        return name.strip(), kind(word.strip().lower())

    return column_and_value


def _whole_number(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError("give a whole number, 0 or more")
    return int(text)
