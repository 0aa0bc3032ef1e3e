"""Made-up stays, and settings that make a comparison quick."""

import pandas as pd
import pyarrow as pa

from cmr_desktop.core.progress import Progress
from cmr_desktop.prediction.demo import DEMO_SETTINGS, synthetic_stays
from cmr_desktop.prediction.settings import FeatureSettings, ForestSettings
from cmr_desktop.workflows.opening import open_synthetic, revise

READMITTED, FALL = (outcome.column for outcome in DEMO_SETTINGS.outcomes)
QUICK = DEMO_SETTINGS.but(
    outcomes=DEMO_SETTINGS.outcomes[:1],
    repeats=1,
    forest=ForestSettings(trees=25),
    features=FeatureSettings(steps=20),
)


def stays(rows=2500, seed=0):
    return synthetic_stays(rows, seed).to_pandas()


def extract_of(frame: pd.DataFrame, choices=None):
    table = pa.table({name: list(map(str, frame[name])) for name in frame})
    extract = open_synthetic(lambda: table, "stays.csv", "test", Progress())
    return revise(extract, choices) if choices else extract
