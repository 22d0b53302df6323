"""Excel workbooks."""

import re
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from netensemble.ensemble.inputs.cells import table_of
from netensemble.ensemble.inputs.items import Item, Request
from netensemble.ensemble.inputs.layouts import from_table
from netensemble.ensemble.inputs.limits import MAX_SHEET_CELLS, check_unpacked
from netensemble.models.errors import InputError


def read_workbook(path: Path, request: Request) -> Iterator[Item]:
    """The sheet that is named, or else the only one that holds what is wanted."""
    from python_calamine import CalamineWorkbook

    if zipfile.is_zipfile(path):
        _check_size(path, request)
    with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
        if request.part and request.part not in book.sheet_names:
            raise request.choose("sheet", book.sheet_names)
        names = [request.part] if request.part else book.sheet_names
        sheets = {name: book.get_sheet_by_name(name) for name in names}
        sheets = {name: sheet for name, sheet in sheets.items() if sheet.start is not None}
    found, errors = {}, []
    for name, sheet in sheets.items():
        origin = request.origin + (f"#{name}" if len(sheets) > 1 else "")
        try:
            found[name] = _from_sheet(sheet, replace(request, origin=origin, part=None))
        except InputError as error:
            # A sheet of notes is passed over. One full of numbers may be the one that is meant.
            if sum(isinstance(cell, float) for row in sheet.to_python() for cell in row) > 50:
                found[name] = error
            errors.append(error)
    if len(found) > 1:
        raise request.choose("sheet of data", list(found))
    item = next(iter([*found.values(), *errors]), request.error("holds no data."))
    if isinstance(item, Exception):
        raise item
    yield item


def _from_sheet(sheet: "object", request: Request) -> Item | InputError:
    rows, lines = [], []
    for line, row in enumerate(sheet.to_python(), sheet.start[0] + 1):  # type: ignore[attr-defined]
        cells = [str(cell).removesuffix(".0") if type(cell) is float else str(cell) for cell in row]
        if any(cells) and not re.match(r"#(?!N/A)", cells[0]):
            rows.append(cells)
            lines.append(line)
    if not rows:
        raise request.error("holds no data.")
    return from_table(table_of(rows, np.array(lines), request), request)


def _check_size(path: Path, request: Request) -> None:
    """A sheet is held as a full grid, so one stray cell far out could take all memory."""
    with zipfile.ZipFile(path) as archive:
        unpacked = sum(member.file_size for member in archive.infolist())
        check_unpacked(unpacked, path.stat().st_size, request.origin)
        for name in archive.namelist():
            if re.fullmatch(r"xl/worksheets/[^/]+", name):
                xml = archive.read(name)
                height = max(map(int, re.findall(rb'row r="(\d+)"', xml)), default=0)
                letters = max(set(re.findall(rb' r="([A-Z]{3})', xml)), default=b"ZZ")
                width = sum(26**at * (code - 64) for at, code in enumerate(letters[::-1]))
                if not re.search(rb' r="[A-Z]{2}', xml):
                    width = 26
                if height * width > MAX_SHEET_CELLS:
                    raise request.error(
                        f"has a sheet that reaches row {height:,} and column {letters.decode()}, "
                        f"past the limit of {MAX_SHEET_CELLS:,} cells. Delete any stray cells."
                    )
