"""A workbook's sheet, written as CSV so that it follows the rules of every other table."""

import csv
from collections.abc import Collection, Iterator
from datetime import datetime
from functools import partial
from io import BytesIO, StringIO
from itertools import islice

from callclass.core.errors import CallclassError
from callclass.core.feedback import listed
from callclass.core.limits import memory_for_file
from callclass.core.process import within_memory
from callclass.records.fields import column_key
from callclass.records.merged_cells import filled_down, ods_ranges

SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # .xlsx and .ods; .xls
ENDINGS = ("xlsx", "xlsm", "xlsb", "xls", "ods")
_ROWS_AT_ONCE = 4096


def sheet_as_csv(
    content: bytes, wanted: str | None, name: str, columns: Collection[str]
) -> tuple[list[str], list[str]]:
    """Its blocks of text, and the other sheets' names. The default is the first sheet on show.

    The header is known by having one of `columns`.
    """
    memory_limit = memory_for_file(len(content))
    try:
        # The library ends the process if memory runs out.
        return within_memory(partial(_read, content, wanted, name, columns), memory_limit)
    except MemoryError:
        raise CallclassError(
            f"{name}: the sheet expands to far more than a file of this size holds, or is damaged;"
            " clear any cells outside the table, or save it as CSV"
        ) from None


def _read(
    content: bytes, wanted: str | None, name: str, columns: Collection[str]
) -> tuple[list[str], list[str]]:
    from zipfile import BadZipFile

    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    try:
        workbook = CalamineWorkbook.from_filelike(BytesIO(content))
        sheets = [
            entry for entry in workbook.sheets_metadata if entry.typ == SheetTypeEnum.WorkSheet
        ]
        if wanted is None:
            found = [entry for entry in sheets if entry.visible == SheetVisibleEnum.Visible]
        else:
            found = [entry for entry in sheets if column_key(entry.name) == column_key(wanted)]
        if not found:
            names = listed([entry.name for entry in sheets])
            raise CallclassError(f"{name}: no such sheet; give --sheet and one of {names}")
        sheet = workbook.get_sheet_by_name(found[0].name)
        is_ods = _is_ods(content)
        ranges = ods_ranges(content, sheet.name) if is_ods else sheet.merged_cell_ranges
    except (CalamineError, BadZipFile, SyntaxError, ValueError) as error:
        raise CallclassError(
            f"{name}: an archive, a document, or a damaged or locked workbook ({error}); give a"
            " .zip file to callclass convert, or save this again as text or without a password"
        ) from None
    others = [entry.name for entry in sheets if entry.name != sheet.name]
    rows: Iterator[list[str]] = (
        list(map(_cell_text, row)) for row in (sheet.iter_rows() if sheet.height else ())
    )
    if ranges and sheet.start:
        rows = filled_down(rows, ranges, sheet.start[1], columns)
    return list(_as_csv(rows)), others


def _is_ods(content: bytes) -> bool:
    from zipfile import ZipFile

    if not content.startswith(SIGNATURES[0]):
        return False
    with ZipFile(BytesIO(content)) as archive:
        return "content.xml" in archive.namelist()


def _as_csv(rows: Iterator[list[str]]) -> Iterator[str]:
    while block := list(islice(rows, _ROWS_AT_ONCE)):
        text = StringIO()
        csv.writer(text).writerows(block)
        yield text.getvalue()
    yield ""


def _cell_text(cell: object) -> str:
    """As a spreadsheet shows it by default: it keeps every number as a float."""
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, float):
        return f"{cell:.0f}" if cell.is_integer() and abs(cell) < 1e21 else f"{cell:.15g}"
    return str(cell).removesuffix(" 00:00:00") if isinstance(cell, datetime) else str(cell)
