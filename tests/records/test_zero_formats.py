import io
import struct
import zipfile

import pytest
import xlsxwriter

from cmr_desktop.records.reading import zero_formats


@pytest.mark.parametrize("block_bytes", [7, 2**20])
def test_a_code_keeps_the_zeros_that_its_cell_format_shows(opened, cells, monkeypatch, block_bytes):
    monkeypatch.setattr(zero_formats, "_BLOCK_BYTES", block_bytes)
    columns = {
        "Code": [(389, "0000"), (389, "General"), ("389", "0000"), (49390, "0000")],
        "Dotted": [(38.9, "000.00"), (493.9, "000.00"), (1.234, "000.00"), (8, "000.00")],
        "Site code": [(12, r"00\-000"), (12, "[Red]000;0"), (-9, "000"), (True, "000")],
        "Weight": [(1.256, "0.00"), (2, "0.00"), (3, "#,##0"), (4, "0")],
    }
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"in_memory": True}) as book:
        book.add_worksheet("Cover").write(3, 26, 1, book.add_format({"num_format": "000000"}))
        sheet = book.add_worksheet("Visits & stays")
        for place, (heading, values) in enumerate(columns.items(), 25):
            sheet.write(2, place, heading)
            for row, (value, style) in enumerate(values, 3):
                sheet.write(row, place, value, book.add_format({"num_format": style}))
    assert cells(opened(buffer.getvalue())) == {
        "Code": ["0389", "389", "389", "49390"],
        "Dotted": ["038.90", "493.90", "1.234", "008.00"],
        "Site code": ["00012", "012", "-9", "TRUE"],
        "Weight": ["1.256", "2", "3", "4"],
    }


@pytest.mark.parametrize(("zeros", "is_found"), [(1, False), (4, True)])
def test_such_a_format_is_noticed_where_its_cells_cannot_be_found(zeros, is_found):
    record = struct.pack("<4HB", 0x041E, 5 + zeros, 164, zeros, 0) + b"0" * zeros
    assert zero_formats.has_unread_zeros(io.BytesIO(record)) is is_found
    with zipfile.ZipFile(ods := io.BytesIO(), "w") as archive:
        archive.writestr("content.xml", f'<number:number number:min-integer-digits="{zeros}"/>')
    assert zero_formats.has_unread_zeros(ods) is is_found
    record = struct.pack("<BBHI", 44, 6 + 2 * zeros, 164, zeros) + b"0\0" * zeros
    with zipfile.ZipFile(xlsb := io.BytesIO(), "w") as archive:
        archive.writestr("xl/styles.bin", record)
    assert zero_formats.has_unread_zeros(xlsb) is is_found
