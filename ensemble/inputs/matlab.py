"""MATLAB files of every version, with their structs and cell arrays."""

import struct
import warnings
import zlib
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from netensemble.ensemble.inputs.arrays import is_sparse
from netensemble.ensemble.inputs.items import Item, Request
from netensemble.ensemble.inputs.limits import check_unpacked
from netensemble.ensemble.inputs.variables import Variable, from_variables

HEADER_BYTES = 128
COMPRESSED = 15  # the type of a version 5 element that holds a zlib stream


def read_matlab(path: Path, request: Request) -> Iterator[Item]:
    import pymatreader

    @cache
    def load(name: str) -> Any:
        with warnings.catch_warnings(action="ignore"):  # about objects, which are passed over
            return pymatreader.read_mat(path, variable_names=[name]).get(name)

    check_unpacked(_unpacked_bytes(path), path.stat().st_size, request.origin)
    listed = pymatreader.whosmat(path)
    root = (request.part or "").partition(".")[0]
    asked = {root} & {name for name, _, _ in listed}
    variables: dict[str, Variable] = {}
    for name, shape, kind in listed:
        if kind in ("cell", "struct") and (not asked or name in asked):
            variables.update(_unfolded(name, load(name)))
        else:
            numeric = kind not in ("cell", "struct", "char", "opaque", "function", "object")
            squeezed = tuple(size for size in shape if size != 1)
            variables[name] = Variable(squeezed, numeric, partial(load, name))
    return from_variables(variables, request)


def _unfolded(name: str, value: Any) -> Iterator[tuple[str, Variable]]:
    """A struct's fields as "name.field"; a cell array of matrices as a stack."""
    if isinstance(value, dict):
        for field, inner in value.items():
            yield from _unfolded(f"{name}.{field}", inner)
    elif _is_numeric(value):
        yield name, Variable(value.shape, True, lambda: value)
    elif isinstance(value, list) and value:
        if all(isinstance(member, dict) for member in value):
            fields = [field for field in value[0] if all(field in member for member in value)]
            yield from _unfolded(name, {key: [member[key] for member in value] for key in fields})
        elif all(isinstance(member, str) for member in value):
            yield name, Variable((len(value),), False, lambda: value)
        elif all(_is_numeric(member) and member.ndim == 2 for member in value):
            yield name, Variable((len(value), *value[0].shape), True, lambda: value)
        else:
            for index, member in enumerate(value, 1):
                yield from _unfolded(f"{name}.{index}", member)
    elif isinstance(value, np.ndarray):
        yield name, Variable(value.shape, False, lambda: value)


def _is_numeric(value: Any) -> bool:
    return is_sparse(value) or (isinstance(value, np.ndarray) and value.dtype.kind in "biufc")


def _unpacked_bytes(path: Path) -> int:
    """The size of all variables, from their headers alone."""
    with path.open("rb") as file:
        header = file.read(HEADER_BYTES)
        if header.startswith(b"MATLAB 7.3"):
            return _hdf5_bytes(path)
        if header[-2:] not in (b"IM", b"MI"):
            return 0  # version 4 has no compression
        tag = struct.Struct("<II" if header[-2:] == b"IM" else ">II")
        total, at, end = 0, HEADER_BYTES, path.stat().st_size
        while at < end:
            file.seek(at)
            kind, size = tag.unpack(file.read(tag.size))
            at += tag.size + size
            if kind == COMPRESSED:
                _, size = tag.unpack(zlib.decompressobj().decompress(file.read(1024), tag.size))
            total += size
    if at > end:
        raise EOFError("it ends in the middle of a variable")
    return total


def _hdf5_bytes(path: Path) -> int:
    import h5py

    sizes: list[int] = []
    with h5py.File(path, "r") as file:
        file.visititems(lambda _, node: sizes.append(getattr(node, "nbytes", 0)))
    return sum(sizes)
