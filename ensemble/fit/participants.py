"""Reads a table of participants, and finds each subject's row."""

import io
import os
import re
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from netensemble.ensemble.inputs.labels import some
from netensemble.ensemble.inputs.text import as_text
from netensemble.models.errors import InputError

_ID = "participant_id"


def read_participants(path: str | os.PathLike[str], subjects: Sequence[str]) -> pd.DataFrame:
    """A row for each of `subjects`, empty where the table has none.

    The table is BIDS's participants.tsv, or a .csv. `participant_id`, or else the first column,
    holds a subject's name, or the `sub-LABEL` within it, with or without `sub-`.
    """
    table = _read(path)
    ids = table[_ID if _ID in table else table.columns[0]].fillna("").str.strip()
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
    separator = "," if os.fspath(path).lower().endswith(".csv") else "\t"
    try:
        table = pd.read_csv(
            io.StringIO(as_text(Path(path).expanduser().read_bytes())),
            sep=separator,
            dtype=str,
            index_col=False,
            keep_default_na=False,
            na_values=["", "n/a"],
        )
    except OSError as error:
        raise InputError(f"Cannot read the participants {path}: {error.strerror}.") from None
    except ValueError as error:
        raise InputError(
            f"{path} is not a table of participants ({str(error).strip()}). "
            "Save it as text with tabs and a header."
        ) from None
    return table.rename(columns=str.strip)


def _as_numbers(column: pd.Series) -> pd.Series:
    """Numbers, if all are: as text, a negative one would be marked against spreadsheets."""
    numbers = pd.to_numeric(column, errors="coerce", dtype_backend="numpy_nullable")
    is_code = column.str.match(r"0\d", na=False).any()
    return column if is_code or numbers.count() < column.count() else numbers


def _names(subject: str) -> list[str]:
    entity = re.search(r"(?<![A-Za-z0-9])sub-([A-Za-z0-9]+)", subject)
    return [subject, *(entity.group(0, 1) if entity else [f"sub-{subject}"])]
