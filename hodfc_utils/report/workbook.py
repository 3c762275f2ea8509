"""`tables.xlsx`: the report's tables, a sheet for each."""

import io
import math
import re
from collections.abc import Callable
from datetime import datetime
from functools import cache
from typing import Any

from xlsxwriter import Workbook

from hodfc_utils.report.tables import ShownTable

NUMBER = re.compile(r"−?(?:0|[1-9]\d*)(?:\.(\d+))?")
# Widths are in characters, and heights in points.
NARROWEST_COLUMN, WIDEST_COLUMN, NARROWEST_CAPTION, LINE_HEIGHT = 10, 60, 70, 15
HEADER_ROW = 2


def workbook(tables: list[dict[str, Any]], credit: str) -> bytes:
    """Write the tables from `page.numbered`. Numbers are numbers, and no text becomes a formula."""
    book = Workbook(stream := io.BytesIO(), {"in_memory": True})
    book.set_properties({"created": datetime(2000, 1, 1)})  # The same tables are the same file.
    style = cache(lambda **looks: book.add_format({"valign": "top", **looks}))
    link = style(font_color="#0067A3", underline=1)
    contents = book.add_worksheet("Contents")
    for column, width in enumerate((12, 34, 90)):
        contents.set_column(column, column, width)
    for place, item in enumerate(tables):
        label, caption = item["label"], f"{item['caption']} {credit}".strip()
        contents.write_url(place, 0, f"internal:'{label}'!A1", link, label)
        contents.write_string(place, 1, item["name"], style())
        contents.write_string(place, 2, caption, style(text_wrap=True))
        sheet = book.add_worksheet(label)
        widths = _write_table(sheet, ShownTable(item["header"], item["rows"]), style)
        # A merged cell does not grow with its text, so its row is given a height.
        widths += [NARROWEST_COLUMN] * max(
            1, math.ceil((NARROWEST_CAPTION - sum(widths)) / NARROWEST_COLUMN)
        )
        sheet.merge_range(0, 0, 0, len(widths) - 1, "", style(text_wrap=True))
        sheet.write_string(0, 0, f"{label}. {caption}", style(text_wrap=True))
        sheet.set_row(0, LINE_HEIGHT * (1 + len(f"{label}. {caption}") // sum(widths)))
        sheet.write_url(1, 0, "internal:'Contents'!A1", link, "Contents")
        sheet.freeze_panes(HEADER_ROW + 1, 1)
    for sheet in book.worksheets():
        sheet.set_landscape()
        sheet.fit_to_pages(1, 0)
    book.close()
    return stream.getvalue()


def _write_table(sheet: Any, table: ShownTable, style: Callable[..., Any]) -> list[int]:
    """Write the header and the rows, and return the width of each column."""
    widths = []
    for column, (title, *cells) in enumerate(zip(table.header, *table.rows, strict=True)):
        is_text = table.text_columns[column]
        side = "left" if is_text else "right"
        heading = style(bold=True, bottom=1, text_wrap=True, align=side, valign="bottom")
        sheet.write_string(HEADER_ROW, column, title, heading)
        widest = max(map(len, [*title.split(), *cells]), default=0)
        widths.append(min(max(widest + 3, NARROWEST_COLUMN), WIDEST_COLUMN))
        sheet.set_column(column, column, widths[-1])
        for row, cell in enumerate(cells, HEADER_ROW + 1):
            if (number := NUMBER.fullmatch(cell)) and not is_text:
                digits = style(num_format=f"0.{'0' * len(number[1] or '')}".rstrip("."))
                sheet.write_number(row, column, float(cell.replace("−", "-")), digits)
            else:
                sheet.write_string(row, column, cell, style(align=side, text_wrap=is_text))
    return widths
