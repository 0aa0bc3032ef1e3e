"""Coding columns, against pandas."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from cmr_desktop.core import workers
from cmr_desktop.records import coding, hashing
from cmr_desktop.records.dataset import Column
from cmr_desktop.records.reading import text_blocks


@pytest.mark.parametrize("shift", [0, 56], ids=["whole hashes", "colliding hashes"])
def test_many_different_texts_are_coded_exactly(monkeypatch, shift):
    real = hashing.hashes
    monkeypatch.setattr(hashing, "hashes", lambda texts: real(texts) >> shift << shift)
    monkeypatch.setattr(coding, "_MANY_TEXTS", 0)
    numbers = np.random.default_rng(0).integers(10**6, size=20_000)
    texts = [*(f"{'é' * (n % 9)}{n}" for n in numbers), "", "a", "a\0", "a"]
    codes, labels = coding.encode(pa.array(["sliced off", *texts])[1:])
    expected, distinct = pd.factorize(pd.Series(["", *texts], dtype="string[pyarrow]"))
    assert (codes.tolist(), labels.to_pylist()) == (expected[1:].tolist(), distinct.tolist())


@pytest.mark.parametrize("width", [2, 12, 40])
def test_rows_share_a_key_only_if_they_agree(width):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        rng.integers(9, size=(100, width)).astype(str)[rng.integers(100, size=300)]
    )
    keys = coding.row_keys([Column.of_text(str(name), frame[name]) for name in frame])
    assert pd.factorize(keys)[0].tolist() == frame.groupby([*frame], sort=False).ngroup().tolist()


def test_a_column_that_repeats_only_later_is_read_whole_by_several_threads(
    opened, cells, monkeypatch
):
    monkeypatch.setattr(text_blocks, "BLOCK_BYTES", 4000)
    monkeypatch.setattr(workers, "_LONG_COLUMN", 0)
    refs = [f"r {n % 300}" if n % 500 else "" for n in range(1, 1200)]
    extract = opened("Note,Count\n" + "".join(f" {ref} ,{len(ref)}\n" for ref in refs))
    assert cells(extract) == {"Note": refs, "Count": [str(len(ref)) for ref in refs]}
    assert extract.dataset["Note"].distinct == 300
