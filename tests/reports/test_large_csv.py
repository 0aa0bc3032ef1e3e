import csv
import io

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from cmr_desktop.core.progress import Progress
from cmr_desktop.core.tables import Field, Kind
from cmr_desktop.reports.large_csv import csv_text
from cmr_desktop.reports.text import inert

TEXTS = st.text(st.sampled_from('a1é ,"\r\n\t=+-@'), max_size=6)


@given(st.lists(st.tuples(TEXTS, st.integers(-(10**7), 10**7)), min_size=1), TEXTS)
def test_pythons_reader_gets_back_each_cell_and_no_formula(rows, heading):
    texts, counts = zip(*rows, strict=True)
    shares = np.where(np.array(counts) % 3, np.array(counts) / 7, np.nan)
    fields = (
        Field.of_text(heading, texts),
        Field("Records", Kind.COUNT, np.array(counts)),
        Field("Mean", Kind.STATISTIC, shares, style=",.1f"),
    )
    written = "".join(csv_text(fields, np.arange(len(rows))[::-1], "\r\n", Progress()))
    expected = [[inert(t), str(n), f"{n / 7:.1f}" if n % 3 else ""] for t, n in reversed(rows)]
    read = list(csv.reader(io.StringIO(written, newline="")))
    assert read == [[inert(heading), "Records", "Mean"], *expected]
