"""`cmr-batch map`: train and segment the cluster map."""

import argparse
import sys
from pathlib import Path
from typing import Any

from cmr_desktop.batch.data_options import add_data_options, comma_list, open_from
from cmr_desktop.clustermap.findings import cautions, headline
from cmr_desktop.clustermap.settings import (
    PRESETS,
    EpisodeSettings,
    EpisodeType,
    MeshSettings,
    Preset,
)
from cmr_desktop.core.progress import Progress, Stopwatch
from cmr_desktop.reports.run_folder import check_destination
from cmr_desktop.workflows.map_output import write_map
from cmr_desktop.workflows.mapping import make_map


def add_command(subparsers: Any) -> None:
    summary = "Train and segment the cluster map."
    parser = subparsers.add_parser("map", help=summary, description=summary)
    add_data_options(parser)
    add = parser.add_argument
    add("--out", metavar="DIR", type=Path, required=True, help="the folder for the results")
    add("--episode", metavar="COL", help="the column that holds the Episode type")
    add(
        "--episode-values",
        metavar="VALUES",
        type=_meanings,
        default={},
        help="what its values mean, such as 1=new,2=ongoing,9=missing",
    )
    add("--preset", choices=[preset.name.lower() for preset in Preset], default="recommended")
    add("--roll-up", action="store_true", help="map code chapters in place of codes and terms")
    add("--seed", metavar="N", type=_seed, default=0, help="the same seed gives the same map")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace, progress: Progress) -> None:
    watch = Stopwatch()
    with watch.stage("read"):
        extract = open_from(args, progress)
    check_destination(args.out, extract.files_read)
    settings = PRESETS[Preset[args.preset.upper()]].but(
        seed=args.seed, columns=args.use, roll_up=args.roll_up
    )
    episodes = EpisodeSettings(column=args.episode, meanings=args.episode_values)
    result = make_map(extract, settings, MeshSettings(), episodes, progress)
    write_map(result, args.out, watch.seconds["read"])
    for caution in cautions(result):
        print(caution.sentence, file=sys.stderr)
    print(headline(result), file=sys.stderr)


def _seed(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError("give a whole number, 0 or more")
    return int(text)


def _meanings(text: str) -> dict[str, EpisodeType]:
    pairs = (pair.rpartition("=") for pair in comma_list(text))
    try:
        return {value.strip(): EpisodeType[kind.strip().upper()] for value, _, kind in pairs}
    except KeyError:
        kinds = ", ".join(kind.lower() for kind in EpisodeType)
        raise argparse.ArgumentTypeError(
            f"write VALUE=TYPE, where TYPE is one of {kinds}"
        ) from None
