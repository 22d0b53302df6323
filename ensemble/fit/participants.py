"""Reads a table of participants, and finds each subject's row."""

import csv
import os
import re
from collections.abc import Sequence
from itertools import zip_longest
from pathlib import Path

import pandas as pd

from netensemble.ensemble.inputs.delimiters import split
from netensemble.ensemble.inputs.labels import some
from netensemble.ensemble.inputs.text import as_text
from netensemble.models.errors import InputError

_ID = "participant_id"
_ID_IN_LINE = re.compile(r"\bparticipant[ _]id\b", re.IGNORECASE)


def read_participants(path: str | os.PathLike[str], subjects: Sequence[str]) -> pd.DataFrame:
    """A row for each of `subjects`, empty where the table has none.

    The table is BIDS's participants.tsv, or a .csv. `participant_id`, or else the first column,
    holds a subject's name, or the `sub-LABEL` within it, with or without `sub-`.
    """
    table = _read(path)
    ids = table[_ID if _ID in table else table.columns[0]].fillna("")
    table, ids = table[ids != ""], ids[ids != ""]
    if ids.duplicated().any():
        repeated = some(tuple(ids[ids.duplicated()]))
        raise InputError(f"{path} has several rows for {repeated}. Keep one for each participant.")
    table = table.apply(lambda column: column if column.name == ids.name else _as_numbers(column))
    known = set(ids)
    found = [next((name for name in _names(s) if name in known), None) for s in subjects]
    if not any(found):
        raise InputError(
            f"No participant in {path} ({some(tuple(ids))}) matches a subject "
            f"({some(tuple(subjects))}). Put the subjects' names in a column `{_ID}`."
        )
    return table.set_axis(ids.to_numpy()).reindex(found).set_axis(list(subjects))


def _read(path: str | os.PathLike[str]) -> pd.DataFrame:
    """Text cells under their column names, without any title above those."""
    try:
        lines = as_text(Path(path).expanduser().read_bytes()).splitlines()
    except OSError as error:
        raise InputError(f"Cannot read the participants {path}: {error.strerror}.") from None
    first = next((at for at, line in enumerate(lines) if _ID_IN_LINE.search(line)), 0)
    lines = [line for line in lines[first:] if line.strip(' \t,;|"')]
    if not lines:
        raise InputError(f"{path} is empty. Save the participants as a table with a header.")
    delimiter = next((each for each in "\t;,|" if each in lines[0]), "\t")
    try:
        columns = list(zip_longest(*split(lines, delimiter)[0], fillvalue=""))
    except csv.Error as error:
        raise InputError(f"{path} is not a table of participants ({error}).") from None
    cells = pd.DataFrame(columns, dtype=object).T.map(str.strip)
    cells = cells.loc[:, (cells != "").any()]
    names = [_ID if _ID_IN_LINE.fullmatch(name) else name for name in cells.iloc[0]]
    if "" in names[1:] or len(set(names)) < len(names):
        raise InputError(
            f"The header of {path} does not give each column a name of its own: {lines[0]!r:.80}. "
            f"Name them, and call the one with the subjects' names `{_ID}`."
        )
    table = cells.iloc[1:].set_axis(names, axis=1)
    if delimiter == ";":  # as spreadsheets save where the comma is decimal
        table = table.replace(r"^([-+]?\d+),(\d+)$", r"\1.\2", regex=True)
    return table.mask(table.isin(["", "n/a"])).astype("string")


def _as_numbers(column: pd.Series) -> pd.Series:
    """Numbers, if all are: as text, a negative one would be marked against spreadsheets."""
    numbers = pd.to_numeric(column, errors="coerce", dtype_backend="numpy_nullable")
    is_code = column.str.match(r"0\d", na=False).any()
    return column if is_code or numbers.count() < column.count() else numbers


def _names(subject: str) -> list[str]:
    entity = re.search(r"(?<![A-Za-z0-9])sub-([A-Za-z0-9]+)", subject)
    return [subject, *(entity.group(0, 1) if entity else [f"sub-{subject}"])]
