"""How good the default map is, over seeds 0 to 9: python -m tests.benchmarks.map_quality"""

import tempfile
from pathlib import Path

import pandas as pd
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_rand_score

from cmr_desktop.workflows.opening import open_files
from tests.locations import SHARED_DATA
from tests.map_data import RECOMMENDED, disguises, extract_of, map_of, plain_mesh

SEEDS = range(10)


def against_pca(run):
    """Over all the records, with scikit-learn's PCA."""
    model = run.map.model
    inputs = model.encoder.bind(run.map.dataset)(slice(None))
    pca = 1 - PCA(3, svd_solver="full").fit(inputs).explained_variance_ratio_.sum()
    ours = ((model.decode(run.map.positions) - inputs) ** 2).mean(0).sum() / inputs.var(0).sum()
    return {"unexplained": ours, "PCA": pca, "ratio": ours / pca}


def main():
    folder = SHARED_DATA / "primary-care"
    if not folder.is_dir():
        return print(f"Skipped: no data folder at {folder}; set CMR_SHARED_DATA")
    original = pd.read_csv(folder / "upload-1.csv", dtype=str, keep_default_na=False)
    namcs, results = open_files([folder / "namcs-visits.csv.gz"]), []
    for seed in SEEDS:
        settings = RECOMMENDED.but(seed=seed)
        for name, frame, drivers in disguises(original, seed):
            with tempfile.TemporaryDirectory() as scratch:
                run = map_of(extract_of(frame, Path(scratch)), settings)
            truth, automatic = frame.groupby(drivers).ngroup(), run.segmentation.boxes
            rand = {
                f"ARI {label}": adjusted_rand_score(truth, plain_mesh(run.map.positions, boxes))
                for label, boxes in {"auto": automatic, "1/40": 40, "1/160": 160}.items()
            }
            right = set(run.segmentation.drivers) == set(drivers)
            results.append({"file": name, "right drivers": int(right), **rand, **measures(run)})
        results.append({"file": "NAMCS", **measures(map_of(namcs, settings))})
    by_file = pd.DataFrame(results).groupby("file", sort=False)
    print("Lowest", by_file.min().round(4).to_string(), sep="\n")
    return print("Highest", by_file.max().round(4).to_string(), sep="\n")


def measures(run):
    purity = {"purity": run.clusters.quality.purity, "mesh alone": run.segmentation.before.purity}
    return {**purity, **against_pca(run), "tries": run.map.fit.attempts}


if __name__ == "__main__":
    main()
