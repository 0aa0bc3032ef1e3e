import io

import xlsxwriter


def workbook(**sheets):
    """An Excel file's bytes. Each sheet is a list of values for each heading, set in from A1."""
    buffer = io.BytesIO()
    options = {"in_memory": True, "default_date_format": "mm/dd/yy"}
    with xlsxwriter.Workbook(buffer, options) as book:
        for name, columns in sheets.items():
            sheet = book.add_worksheet(name)
            for place, (heading, values) in enumerate(columns.items()):
                sheet.write_column(2, place + 1, [heading, *values])
    return buffer.getvalue()
