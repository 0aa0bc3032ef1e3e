"""The most that a regression could score on the simulated records, in each way of coding them.

Each is fitted to the true log odds, so neither noise nor a solver holds it back.

python -m tests.benchmarks.simulation_limits
"""

import numpy as np

from cmr_desktop.learning.metrics import auc
from cmr_desktop.prediction.generator import Sample, population

ROWS = 200_000


def limit(sample, inputs):
    design = np.c_[inputs, np.ones(ROWS)]
    truth = sample.effects.sum(axis=1)
    return auc(sample.events, design @ np.linalg.lstsq(design.T @ design, design.T @ truth)[0])


def categories(sample, share_of_shift):
    design = population()
    edges = np.array([design.low, design.high]) + design.shifts * share_of_shift
    low, high = np.sort(edges, axis=0)
    return np.c_[sample.values < low, sample.values >= high]


if __name__ == "__main__":
    sample = Sample.draw(ROWS, np.random.default_rng(1))
    wrong = categories(sample, 1)
    codings = {
        "the true model": sample.effects,
        "raw values, linear": sample.values,
        "correct categories": categories(sample, 0),
        "incorrect categories": wrong,
        "the same, shifted half as far": categories(sample, 0.5),
        "incorrect and missing": np.c_[wrong & ~np.tile(sample.blanks, 2), sample.blanks],
    }
    for name, inputs in codings.items():
        print(f"{name:30} {limit(sample, inputs):.3f}")
