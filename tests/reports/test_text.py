import numpy as np

from cmr_desktop.core.tables import Field, Kind, Table
from cmr_desktop.reports.text import clipboard_text


def test_a_copy_cannot_become_a_formula_or_another_code():
    texts = ["=1+1", "@x", "-9", "0389", "493.90", "39733011000001106", "a\tb", "H33.."]
    fields = (Field.of_text("+Code", texts), Field("Records", Kind.COUNT, np.arange(8)))
    assert clipboard_text(Table("Codes", fields), range(8)).splitlines() == [
        "'+Code\tRecords",
        "'=1+1\t0",
        "'@x\t1",
        "-9\t2",
        "'0389\t3",
        "'493.90\t4",
        "'39733011000001106\t5",
        '"a\tb"\t6',
        "H33..\t7",
    ]
