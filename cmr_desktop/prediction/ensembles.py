"""Growing the random forest and the gradient-boosted trees, with scikit-learn."""

from functools import partial

import numpy as np

from cmr_desktop.core.progress import Progress
from cmr_desktop.core.threads import one_openmp_thread, thread_team
from cmr_desktop.core.workers import abandoning
from cmr_desktop.prediction.settings import ForestSettings
from cmr_desktop.prediction.trees import LevelRates, Nodes, Trees

ROWS_PER_TREE = 3000
_ROWS_PER_LEAF = 10
_BOOSTING_RATE, _MOST_ROUNDS = 0.08, 400


def grow_forest(
    values: np.ndarray,
    events: np.ndarray,
    levels: LevelRates | None,
    settings: ForestSettings,
    rng: np.random.Generator,
    progress: Progress,
) -> Trees:
    """Each tree is given only its own sample, so its cost does not grow with the data."""
    from sklearn import config_context
    from sklearn.tree import DecisionTreeClassifier

    drawn = len(values) if settings.as_published else min(len(values), ROWS_PER_TREE)
    leaf = 1 if settings.as_published else _ROWS_PER_LEAF
    values, target = np.ascontiguousarray(values), events.astype(np.int8)

    def grow(number: int, seed: int) -> Nodes:
        progress.report(number / settings.trees, "Growing the random forest")
        sample = np.random.default_rng(seed).integers(len(values), size=drawn)
        rows, times = np.unique(sample, return_counts=True)
        model = DecisionTreeClassifier(
            max_features="sqrt", min_samples_leaf=leaf, random_state=seed
        )
        with config_context(skip_parameter_validation=True, assume_finite=True):
            tree = model.fit(values[rows], target[rows], times, check_input=False).tree_
        left, right = tree.children_left, tree.children_right
        rates = tree.value[:, 0] @ model.classes_
        return Nodes(left < 0, tree.feature, tree.threshold, left, right, rates)

    def grow_all() -> list[Nodes]:
        with thread_team() as run_each:
            return list(run_each(grow, range(len(seeds)), seeds))

    seeds = rng.integers(2**31, size=settings.trees).tolist()
    # A full-grown tree on many rows can take longer than Cancel may.
    trees = abandoning(grow_all, progress) if settings.as_published else grow_all()
    return Trees.of(trees, levels, None)


def boost(
    values: np.ndarray,
    events: np.ndarray,
    levels: LevelRates | None,
    watched: np.ndarray,
    rng: np.random.Generator,
    progress: Progress,
) -> Trees:
    """Trees are added until the `watched` rows, which are held back, stop improving."""
    from sklearn.ensemble import HistGradientBoostingClassifier

    model = HistGradientBoostingClassifier(
        learning_rate=_BOOSTING_RATE,
        max_iter=_MOST_ROUNDS,
        max_leaf_nodes=12,
        max_bins=63,
        l2_regularization=10,
        early_stopping=True,
        random_state=int(rng.integers(2**31)),
    )
    held_back = {"X_val": values[watched], "y_val": events[watched]}
    fit = partial(model.fit, values[~watched], events[~watched], **held_back)
    abandoning(partial(one_openmp_thread, fit), progress)
    return boosted_trees(model, levels)


def boosted_trees(model: object, levels: LevelRates | None) -> Trees:
    """scikit-learn has no public way to read these nodes, so a test compares the predictions."""
    fitted, names = vars(model), ("feature_idx", "num_threshold", "left", "right", "value")
    trees = [
        Nodes(tree.nodes["is_leaf"] == 1, *(tree.nodes[name] for name in names))
        for (tree,) in fitted["_predictors"]
    ]
    return Trees.of(trees, levels, float(fitted["_baseline_prediction"].item()))
