"""Alerts and estimates: python -m tests.benchmarks.outbreaks [counts] [records] [separate] [late]

A further part, `farrington`, needs Rscript, with the package surveillance.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from cmr_desktop.surveillance.calendar import week_of
from cmr_desktop.surveillance.signals import Level
from tests.outbreak_data import (
    FALSE_ALARMS,
    FIRST,
    alarms_of,
    by_farrington,
    by_pooling,
    outbreaks,
    scenarios,
)
from tests.sentinel_data import START, counted, extra, late_uploads, network

NETWORKS = {
    "Two years": {"history": 104},
    "Two years, each code varying by 10% a week": {"history": 104, "spread": 0.1},
    "One year": {"history": 54},
    "Six months, no seasons": {"history": 26, "seasons": 0},
    "Six months, with seasons": {"history": 26},
    "Eight weeks, with seasons": {"history": 8},
}
R_SCRIPT = """
suppressMessages(library(surveillance))
counts <- sts(t(as.matrix(read.csv(commandArgs(TRUE)[1], header = FALSE))))
taken <- system.time(found <- farringtonFlexible(counts, list(
  range = 576:624, b = 5, w = 3, noPeriods = 10, reweight = TRUE, weightsThreshold = 2.58,
  pastWeeksNotIncluded = 26, trend = TRUE, pThresholdTrend = 1, thresholdMethod = "nbPlugin",
  alpha = 0.005, limit54 = c(0, 4), glmWarnings = FALSE)))
cat(taken[["user.self"]], found@control$expected, upperbound(found))
"""


def counts():
    rng = np.random.default_rng(2024)
    baseline, spreads = scenarios(rng, 100)
    for grows in (False, True):
        cases, during = outbreaks(rng, spreads, grows)
        series, during = baseline + cases, during[:, FIRST:]
        for method in (by_farrington, by_pooling):
            alarms = alarms_of(method, series)
            print(
                f"{'Growing' if grows else 'Sudden':8} {method.__name__:14}",
                f"{(alarms & during).any(axis=1).mean():.1%} found,",
                f"{alarms[~during].mean():.3%} false alarms",
            )


def farrington():
    series = scenarios(np.random.default_rng(0), 1)[0]
    with tempfile.TemporaryDirectory() as folder:
        np.savetxt(path := Path(folder, "counts.csv"), series, "%d", ",")
        Path(folder, "peer.R").write_text(R_SCRIPT)
        command = ["Rscript", Path(folder, "peer.R"), path]
        theirs, *figures = map(
            float, subprocess.check_output(command, text=True).replace("NA", "nan").split()
        )
    by_farrington(series[:1]).threshold(FALSE_ALARMS)
    began = time.process_time()
    limits = by_farrington(series)
    ours = limits.expected.mean, limits.threshold(FALSE_ALARMS)
    taken = time.process_time() - began
    expected, thresholds = np.reshape(figures, (2, *ours[0].shape))
    print(f"{expected.size:,} series-weeks: R {theirs:.1f} s, ours {taken:.3f} s")
    print(f"Expected within 0.1%: {np.isclose(ours[0], expected, 1e-3, 1e-6).mean():.2%}")
    print(f"The same threshold: {(ours[1] == thresholds).mean():.2%}")


def news(frame, weeks):
    """Each rise's code, its week counted from the start, and its level."""
    update = counted(frame, weeks).weekly
    names, start = update.cases.conditions.names, week_of(int(START.astype(int)))
    return {(names[s.condition][-6:-1], s.week - start, s.level) for s in update.disease}


def records(trials=60):
    print("Weeks with a false alert; or worth watching. Found: 15 extra cases; 20% a week.")
    for name, options in NETWORKS.items():
        history, rng = options["history"], np.random.default_rng(7)
        options, found = {k: v for k, v in options.items() if k != "history"}, np.zeros(4)
        for _ in range(trials):
            first = int(rng.integers(52))
            now, usual = first + history, network(rng, history + 6, first, **options)
            false = news(usual, 6)
            found[:2] += [len({s[1] for s in false if s[2] is level}) / 6 for level in Level]
            cluster = extra(rng, "H27z.", now, 15, rng.integers(5), rng.integers(4))
            rising = (
                extra(rng, "A521.", now + at, rng.poisson(20 * (1.2 ** (at + 1) - 1)))
                for at in range(6)
            )
            true = news(pd.concat([usual, cluster, *rising]), 6)
            found[2] += ("H27z.", now, Level.ALERT) in true
            found[3] += any(code == "A521." and level is Level.ALERT for code, _, level in true)
        print(f"  {name:44}", *(f"{each:6.1%}" for each in found / trials), flush=True)


def separate(trials=60):
    """Each part is so many extra cases, in a band and a region or in all."""
    print("Trials with one alert; with two; with more.")
    shapes = {
        "One: everyone": [(150, None, None)],
        "One: a region": [(60, None, 1)],
        "One: an age band": [(60, 1, None)],
        "One: three ages in a region": [(15, 0, 1), (30, 1, 1), (30, 2, 1)],
        "Two: the same ages": [(60, 4, 0), (25, 4, 2)],
        "Two: other ages": [(60, 4, 0), (25, 1, 2)],
    }
    for name, parts in shapes.items():
        rng, alerts = np.random.default_rng(7), []
        for _ in range(trials):
            first = int(rng.integers(52))
            planted = (extra(rng, "H27z.", first + 54, *each) for each in parts)
            update = counted(pd.concat([network(rng, 55, first), *planted])).weekly
            names = update.cases.conditions.names
            own = (each for each in update.disease if "Influenza" in names[each.condition])
            alerts.append(min(sum(each.level is Level.ALERT for each in own), 3))
        shares = np.bincount(alerts, minlength=4)[1:] / trials
        print(f"  {name:44}", *(f"{each:6.1%}" for each in shares), flush=True)


def late():
    rng = np.random.default_rng(3)
    rows = [row for _ in range(12) for row in late_uploads(rng, 30, 12)]
    true, raw, estimate, low, high = np.array(rows).T
    print(f"{len(rows)} latest weeks. Mean error: raw {np.abs(raw - true).mean():.1f},", end=" ")
    print(f"estimate {np.abs(estimate - true).mean():.1f}.", end=" ")
    print(f"Inside the 95% interval: {((low <= true) & (true <= high)).mean():.1%}")


if __name__ == "__main__":
    parts = {each.__name__: each for each in (counts, records, separate, late, farrington)}
    for name in sys.argv[1:] or ("counts", "records", "separate", "late"):
        parts[name]()
