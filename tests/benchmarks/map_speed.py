"""The map's speed beside its peers: python -m tests.benchmarks.map_speed [train] [large]

`train` needs the `benchmark` extra, and takes about five minutes, nearly all of it the peers'.
"""

import json
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path
from statistics import median

import pandas as pd
import pyarrow.csv

from cmr_desktop.core.progress import Progress
from cmr_desktop.records.demo import synthetic_extract
from cmr_desktop.workflows.opening import open_files
from tests.locations import SHARED_DATA
from tests.map_data import PUBLISHED, RECOMMENDED, map_of

LARGE = 2_400_000
_MEASURED_BATCH = """
import sys
from cmr_desktop.batch.main import main
assert main(sys.argv[1:]) == 0
print(next(line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM")))
"""


def timed(action, repeats=1):
    seconds = []
    for _ in range(repeats):
        began = time.perf_counter()
        action()
        seconds.append(time.perf_counter() - began)
    return median(seconds)


def compare(what, ours, peer_name, peer):
    print(f"{what}: {ours:.4f} s; {peer_name}: {peer:.2f} s; {peer / ours:.1f} times as fast")


def training():
    import umap

    from tests.benchmarks import plain_recipe

    path = SHARED_DATA / "primary-care" / "upload-1.csv"
    if not path.exists():
        print(f"Skipped: no file at {path}; set CMR_SHARED_DATA")
        return
    extract = open_files([path])
    matrix = plain_recipe.encode(pd.read_csv(path, dtype=str, keep_default_na=False))
    runs = [map_of(extract, RECOMMENDED.but(seed=seed)) for seed in range(10)]
    ours = median(run.map.seconds["encode"] + run.map.seconds["train"] for run in runs)
    published = map_of(extract, PUBLISHED).map
    print("Published steps:", [len(costs) for costs in published.fit.curves.values()])
    plain = timed(lambda: plain_recipe.train(matrix))
    compare("Recommended", ours, "plain recipe", plain)
    compare("Published", published.seconds["train"], "plain recipe", plain)

    warnings.simplefilter("ignore")
    peer = umap.UMAP(n_components=3).fit(matrix)  # the first call of each compiles it
    unseen = matrix[::-1].copy()  # given the same array, it returns its stored embedding
    peer.transform(unseen)
    compare(
        "Recommended", ours, "warm umap", timed(lambda: umap.UMAP(n_components=3).fit(matrix), 3)
    )
    placing = timed(lambda: runs[0].map.model.place(extract.dataset, Progress()), 9)
    compare("Placing", placing, "umap transform", timed(lambda: peer.transform(unseen), 3))


def large():
    with tempfile.TemporaryDirectory() as scratch:
        for patients in (False, True):
            path = Path(scratch) / "synthetic.csv"
            options = pyarrow.csv.WriteOptions(quoting_style="none")
            pyarrow.csv.write_csv(synthetic_extract(LARGE, 1, patients), path, options)
            peer = timed(lambda path=path: pd.read_csv(path, dtype=str), 3)
            command = [sys.executable, "-c", _MEASURED_BATCH, "map", path, "--out", scratch]
            began = time.perf_counter()
            peak = subprocess.run(command, check=True, capture_output=True).stdout
            ours = time.perf_counter() - began
            summary = json.loads((Path(scratch) / "summary.json").read_text())
            print(
                f"{LARGE:,} records, patient IDs {patients}: {ours:.2f} s, {ours / peer:.2f} times "
                f"read_csv's {peer:.2f} s; {int(peak) * 1024 / 1e9:.2f} GB; purity "
                f"{summary['purity']:.4f};",
                {stage: round(seconds, 2) for stage, seconds in summary["seconds"].items()},
            )


if __name__ == "__main__":
    for name in sys.argv[1:] or ("train", "large"):
        {"train": training, "large": large}[name]()
