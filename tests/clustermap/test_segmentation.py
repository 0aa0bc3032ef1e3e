import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import adjusted_rand_score

from cmr_desktop.clustermap.edits import Anchor, Merge, Rename, Split, apply_edits
from cmr_desktop.clustermap.mesh import Mesh
from cmr_desktop.clustermap.segmentation import Quality, segment
from cmr_desktop.clustermap.settings import MeshSettings
from cmr_desktop.core.progress import Progress
from cmr_desktop.records.dataset import Column, Dataset
from tests.map_data import plain_mesh


def segmented(blobs, **mesh):
    """`blobs` are (code, records, x). Every record also has a random sex and a constant."""
    codes, sizes, places = zip(*blobs, strict=True)
    positions = np.full((sum(sizes), 3), 0.55, np.float32)
    positions[:, 0] = np.repeat(places, sizes)
    dataset = Dataset.of(
        Column.of_text("Code", np.repeat(codes, sizes)),
        Column.of_text("Sex", np.random.default_rng(0).choice(["F", "M"], sum(sizes))),
        Column.of_text("Constant", ["x"] * sum(sizes)),
    )
    return segment(dataset, positions, list(dataset.names), MeshSettings(**mesh), 10, Progress())


@given(st.integers(0, 1000), st.integers(4, 30))
def test_touching_boxes_match_a_tree_search(seed, boxes):
    positions = np.random.default_rng(seed).uniform(-0.2, 1.2, (150, 3)).clip(0, 1).astype("f4")
    ours = Mesh.over(positions, boxes).pieces(join=True)
    assert adjusted_rand_score(ours, plain_mesh(positions, boxes)) == 1


def test_a_cluster_needs_more_than_five_records_and_the_largest_is_first():
    result = segmented([("A", 5, 0.05), ("B", 6, 0.45), ("C", 20, 0.95)])
    assert result.labels.tolist() == [0] * 5 + [2] * 6 + [1] * 20


def test_joining_can_be_switched_off():
    blobs = [("A", 30, 0.05), ("A", 30, 0.15), ("B", 30, 0.95)]
    assert [segmented(blobs, join=join).before.clusters for join in (True, False)] == [2, 3]


def test_correction_removes_strays_and_merges_the_pieces_of_a_group():
    blobs = [("A", 60, 0.05), ("stray", 1, 0.07), ("B", 20, 0.45), ("B", 19, 0.95)]
    result = segmented(blobs)
    assert result.drivers == ("Code",)
    assert result.before == Quality(3, 1.0, 0.39)
    assert result.after == result.ceiling == Quality(2, 0.99, 0.99)
    assert result.labels.tolist() == [1] * 60 + [0] + [2] * 39
    assert segmented(blobs, correct=False).labels.tolist() == [1] * 61 + [2] * 20 + [3] * 19


def test_correction_does_not_separate_what_the_map_cannot():
    result = segmented([("A", 45, 0.05), ("B", 45, 0.45), ("C", 4, 0.95), ("D", 6, 0.95)])
    assert result.after == Quality(3, 1.0, 0.9)
    assert result.ceiling.purity == 0.96


def test_tiny_clusters_do_not_make_a_column_a_driver():
    rng = np.random.default_rng(0)
    dataset = Dataset.of(Column.of_text("Practice", rng.integers(5000, size=3000).astype(str)))
    positions = np.repeat(rng.random((500, 3), "f4"), 6, axis=0)
    result = segment(dataset, positions, ["Practice"], MeshSettings(), 100, Progress())
    assert (result.drivers, result.after, result.ceiling) == ((), None, None)


LABELS = np.repeat([1, 2, 3, 0], [10, 8, 6, 2]).astype(np.uint8)
ONE, TWO, THREE = Anchor(0, 10), Anchor(10, 8), Anchor(18, 6)


def test_a_merge_keeps_the_lowest_number_and_a_split_never_reuses_one():
    edits = [Rename(THREE, "Mine"), Merge((THREE, TWO)), Split((np.arange(4),))]
    edited = apply_edits(LABELS, edits)
    assert edited.labels.tolist() == [4] * 4 + [1] * 6 + [2] * 14 + [0] * 2
    assert edited.names == {2: "Mine"}


@pytest.mark.parametrize(
    ("labels", "names", "dormant"),
    [(3 - LABELS % 3, {3: "Mine"}, 0), (np.ones(26, np.uint8), {}, 1)],
)
def test_a_name_follows_its_records_unless_their_cluster_is_gone(labels, names, dormant):
    edited = apply_edits(labels, [Rename(THREE, "Mine")])
    assert (edited.names, edited.dormant) == (names, dormant)
