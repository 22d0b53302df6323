"""Excel workbooks."""

import re
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from netensemble.ensemble.inputs.cells import table_of
from netensemble.ensemble.inputs.items import Item, Request
from netensemble.ensemble.inputs.layouts import from_table
from netensemble.ensemble.inputs.limits import MAX_SHEET_CELLS, check_unpacked
from netensemble.models.errors import InputError

MANY_NUMBERS = 50  # a sheet with more is not just notes


def read_workbook(path: Path, request: Request) -> Iterator[Item]:
    """The sheet that is named, or else the only one that holds data."""
    from python_calamine import CalamineWorkbook

    if zipfile.is_zipfile(path):
        _check_size(path, request)
    with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
        if request.part and request.part not in book.sheet_names:
            raise request.choose("sheet", book.sheet_names)
        names = [request.part] if request.part else book.sheet_names
        sheets = {name: book.get_sheet_by_name(name, load_merged_cells=False) for name in names}
    sheets = {name: sheet for name, sheet in sheets.items() if sheet.start is not None}
    if len(sheets) > 1:
        with_data = [name for name, sheet in sheets.items() if _holds_data(sheet, request)]
        if len(with_data) != 1:
            raise request.choose("sheet", with_data or list(sheets))
        sheets = {with_data[0]: sheets[with_data[0]]}
    if not sheets:
        raise request.error("holds no data.")
    yield _from_sheet(sheets.popitem()[1], request)


def _holds_data(sheet: Any, request: Request) -> bool:
    if sum(type(cell) is float for row in sheet.to_python() for cell in row) > MANY_NUMBERS:
        return True
    try:
        _from_sheet(sheet, request)
    except InputError:
        return False
    return True


def _from_sheet(sheet: Any, request: Request) -> Item:
    rows, lines = [], []
    for line, row in enumerate(sheet.to_python(), sheet.start[0] + 1):
        if row.count("") < len(row) and not re.match("#(?!N/A)", str(row[0])):
            rows.append([cell if type(cell) is float else str(cell) for cell in row])
            lines.append(line)
    if not rows:
        raise request.error("holds no data.")
    return from_table(table_of(rows, np.array(lines), request), replace(request, part=None))


def _check_size(path: Path, request: Request) -> None:
    """A sheet is held as a full grid, so one stray cell far out could take all memory."""
    with zipfile.ZipFile(path) as archive:
        unpacked = sum(member.file_size for member in archive.infolist())
        check_unpacked(unpacked, path.stat().st_size, request.origin)
        for name in archive.namelist():
            if re.fullmatch(r"xl/worksheets/[^/]+", name):
                xml = archive.read(name)
                height = max(map(int, re.findall(rb'row r="(\d+)"', xml)), default=0)
                if height * 26**3 <= MAX_SHEET_CELLS:
                    continue
                width = max(map(_column_number, set(re.findall(rb'c r="([A-Z]+)', xml))), default=0)
                if height * width > MAX_SHEET_CELLS:
                    raise request.error(
                        f"has a sheet that reaches row {height:,} and column {width:,}, past the "
                        f"limit of {MAX_SHEET_CELLS:,} cells. Delete any stray cells."
                    )


def _column_number(letters: bytes) -> int:
    return int(sum(26**place * (code - ord("A") + 1) for place, code in enumerate(letters[::-1])))
