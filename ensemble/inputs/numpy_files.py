"""NumPy's .npy and .npz, SciPy's sparse .npz, and Matrix Market. Never a pickle."""

import math
import zipfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy

from netensemble.ensemble.inputs.arrays import from_array
from netensemble.ensemble.inputs.items import Item, Request
from netensemble.ensemble.inputs.limits import check_dense, check_nodes, check_unpacked
from netensemble.ensemble.inputs.variables import Variable, from_variables

MAPPED_FROM_BYTES = 2**26


def read_npy(path: Path, request: Request) -> Iterator[Item]:
    with path.open("rb") as file:
        shape, dtype = _header(file)
        if dtype.hasobject:
            raise _pickled(request)
        n_bytes = math.prod(shape) * dtype.itemsize
        if path.stat().st_size - file.tell() < n_bytes:
            raise EOFError("it is shorter than its header says")
    mode: Any = "r" if n_bytes >= MAPPED_FROM_BYTES else None
    return from_array(np.load(path, mmap_mode=mode), request)


def read_npz(path: Path, request: Request) -> Iterator[Item]:
    file_bytes = path.stat().st_size
    with zipfile.ZipFile(path) as archive:

        def load(member: str, n_bytes: int) -> Any:
            check_unpacked(n_bytes, file_bytes, request.origin)
            with archive.open(member) as file:
                return npy.read_array(file)

        variables, pickled, total = {}, [], 0
        for member in archive.namelist():
            if member.endswith(".npy"):
                with archive.open(member) as file:
                    shape, dtype = _header(file)
                if dtype.hasobject:
                    pickled.append(member[:-4])
                    continue
                total += (n_bytes := math.prod(shape) * dtype.itemsize)
                loader = partial(load, member, n_bytes)
                variables[member[:-4]] = Variable(shape, dtype.kind not in "SU", loader)
        if request.part in pickled or (pickled and not variables):
            raise _pickled(request)
        if {"format", "shape", "data"} <= variables.keys():
            import scipy.sparse

            check_unpacked(total, file_bytes, request.origin)
            yield from from_array(scipy.sparse.load_npz(path), request)
        else:
            yield from from_variables(variables, request)


def read_matrix_market(path: Path, request: Request) -> Iterator[Item]:
    import scipy.io

    rows, columns, entries, layout, *_ = scipy.io.mminfo(path)
    (check_dense if layout == "array" else check_nodes)(max(rows, columns), request.origin)
    if entries > 2 * path.stat().st_size:
        raise EOFError("it is shorter than its header says")
    return from_array(scipy.io.mmread(path, spmatrix=False), request)


def _header(file: IO[bytes]) -> tuple[tuple[int, ...], np.dtype[Any]]:
    old = npy.read_magic(file) == (1, 0)
    shape, _, dtype = (npy.read_array_header_1_0 if old else npy.read_array_header_2_0)(file)
    return shape, dtype


def _pickled(request: Request) -> Exception:
    return request.error(
        "holds pickled Python objects, which are never loaded because they can run code. "
        "Save a plain array of numbers."
    )
