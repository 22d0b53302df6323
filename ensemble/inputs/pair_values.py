"""Matrices with a value for every pair of nodes, such as distances and similarities."""

import warnings
from dataclasses import replace

import numpy as np

from netensemble.ensemble.inputs.items import Matrix
from netensemble.ensemble.inputs.prepare import ROUNDING
from netensemble.models.errors import InputError, InputWarning


def symmetric(matrix: Matrix, *, signed: bool = False, hollow: bool = True) -> Matrix:
    """A float64 copy that is finite and exactly symmetric. A single triangle is mirrored.

    Negative values are refused unless `signed`; the diagonal is dropped if `hollow`.
    """
    values = np.array(matrix.dense(), np.float64, order="C")
    diagonal = np.nan_to_num(values.diagonal(), posinf=0, neginf=0)
    if hollow and diagonal.any():
        warn_of_diagonal(matrix.origin, int(np.count_nonzero(diagonal)))
    np.fill_diagonal(values, 0 if hollow else diagonal)
    exact = np.array_equal(values, values.T)
    if not exact:
        values = replace(matrix, values=values).mirrored().values

    def refuse(wrong: np.ndarray, cause: str) -> None:
        if wrong.any():
            row, column = np.argwhere(wrong)[0]
            where = f"{values[row, column]:g} at {matrix.place(row, column)}"
            raise InputError(f"{matrix.origin} has {where}{cause}")

    refuse(~np.isfinite(values), ". Give a finite value for every pair of nodes.")
    if not signed:
        refuse(values < 0, ", but its values cannot be negative. Is it the right matrix?")
    if not exact:
        refuse(
            np.abs(values - values.T) > ROUNDING * np.abs(values).max(),
            ", and another value across the diagonal. Make it symmetric, as (M + M.T) / 2 does.",
        )
        values = (values + values.T) / 2
    return replace(matrix, values=values)


def warn_of_diagonal(origin: str, count: int) -> None:
    message = f"Dropped {count:,} non-zero entr{'y' if count == 1 else 'ies'} on the diagonal"
    warnings.warn(f"{message} of {origin} (self-loops).", InputWarning, stacklevel=2)
