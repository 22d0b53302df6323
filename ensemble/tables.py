"""Tables as CSV that a spreadsheet can open safely."""

import os
from typing import IO, Any

import numpy as np

from netensemble.ensemble.new_file import new_file
from netensemble.models.arrays import Floats

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def write_csv(
    frame: Any,
    target: str | os.PathLike[str] | IO[str],
    *,
    header: bool = True,
    overwrite: bool = False,
) -> None:
    """Write a DataFrame, its named index levels first, to a stream or a new file.

    Text that a spreadsheet would run as a formula gets a leading apostrophe. Numbers keep all
    their digits. A file is UTF-8 with the byte-order mark by which Excel knows it.
    """
    if isinstance(target, str | os.PathLike):
        with (
            new_file(target, overwrite) as path,
            path.open("w", encoding="utf-8-sig", newline="") as file,
        ):
            write_csv(frame, file, header=header)
        return
    frame = frame.reset_index(drop=not any(frame.index.names))
    for at, dtype in enumerate(frame.dtypes):
        if dtype == np.float64:
            frame.isetitem(at, _digits(frame.iloc[:, at].to_numpy()))
        elif dtype.kind not in "biufmM":
            column = frame.iloc[:, at]
            if any(_as_text(value) is not value for value in column.unique()):
                frame.isetitem(at, column.map(_as_text))
    names = [_as_text(name) for name in frame.columns]
    frame.to_csv(target, index=False, header=header and names, lineterminator="\n")


def _digits(values: Floats) -> Any:
    """Most of the time goes into spelling floats, and parameters and KS take few values."""
    import pandas as pd

    codes, distinct = pd.factorize(values.view(np.int64))  # by bits, so that NaN is a value
    spelt = ["" if value != value else repr(value) for value in distinct.view(np.float64).tolist()]
    return pd.Series(np.array(spelt, object)[codes], dtype=object)


def _as_text(value: Any) -> Any:
    is_formula = isinstance(value, str) and value.lstrip(" ").startswith(_FORMULA_STARTS)
    # A lone carriage return is not quoted by every Python, and would start a row of its own.
    value = value.replace("\r", "\n") if isinstance(value, str) and "\r" in value else value
    return f"'{value}" if is_formula else value
