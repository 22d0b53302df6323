"""Naming the subjects of a cohort, and pairing two cohorts by those names."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile
from pathlib import Path, PurePosixPath
from typing import Any

from netensemble.ensemble.inputs import datasets
from netensemble.ensemble.inputs.items import Item, Matrix
from netensemble.ensemble.inputs.labels import distinct, some
from netensemble.ensemble.inputs.settings import Data, describe_source
from netensemble.models.errors import InputError

WILDCARD = re.compile(r"[*?[]")


def as_subject(item: Item, name: str) -> Item:
    """The subjects of a pattern keep their names; those of a stack or folder add to its name."""
    if item.subject is not None:
        name = item.subject if WILDCARD.search(name) else f"{name}_{item.subject}"
    return replace(item, subject=name)


def natural(path: os.PathLike[str]) -> list[Any]:
    """Sorts sub-2 before sub-10."""
    pieces = re.split(r"(\d+)", os.fspath(path))
    return [(int(piece), piece) if at % 2 else piece for at, piece in enumerate(pieces)]


def stem(source: Any, default: str) -> str:
    if not isinstance(source, str | os.PathLike):
        return default
    path = describe_source(source).removeprefix(datasets.PREFIX).replace("\\", "/")
    file = PurePosixPath(re.sub(r"#[^#./]*$|(?<=\.mat)#.*", "", path))
    # sub-04/sc.csv is named as a pattern over such folders would name it.
    folders = [name for name in file.parts[:-1] if re.fullmatch(r"(sub|ses)-[A-Za-z]*\d\w*", name)]
    return "_".join(folders) if folders and folders[0] not in file.stem else file.stem


def member_names(members: Sequence[Any]) -> tuple[str, ...]:
    """File stems; where those are the same, the folders or variables that tell the files apart."""
    names = tuple(stem(member, str(at)) for at, member in enumerate(members))
    if len(set(names)) < len(names) and all(isinstance(m, str | os.PathLike) for m in members):
        paths = [re.split(r"[/\\#]", describe_source(member)) for member in members]
        shared = set.intersection(*map(set, paths))
        names = tuple(
            "_".join(piece for piece in path if piece not in shared) or name
            for name, path in zip(names, paths, strict=True)
        )
    return distinct(names)


def matched_name(path: Path, base: Path, pattern: str) -> str:
    """What the wildcards matched. It depends on no other file, so that a cohort can grow."""
    pieces = Path(pattern).parts
    fixed = next(at for at, piece in enumerate(pieces) if WILDCARD.search(piece))
    *folders, _ = path.relative_to(base.joinpath(*pieces[:fixed])).parts
    folders = [folder for folder in folders if folder not in pieces[fixed:]]
    if folders and not WILDCARD.search(pieces[-1]):
        return "_".join(folders)
    entities = f"_{path.stem}_"  # a BIDS name repeats its folders
    return "_".join([*(folder for folder in folders if f"_{folder}_" not in entities), path.stem])


def paired(distances: list[Matrix], subjects: tuple[str, ...], data: Data) -> list[Matrix]:
    """Each subject's distances: by name where files were found, by position where listed."""
    names = [matrix.subject or "" for matrix in distances]
    if len(names) != len(subjects):
        raise InputError(
            f"`distance` has {len(names)} matrices for {len(subjects)} observed networks. "
            "Give one for all, or one for each subject."
        )
    for ours, theirs in ((subjects, names), (_cores(subjects), _cores(names))):
        if set(ours) == set(theirs) and len(set(ours)) == len(ours):
            by_name = dict(zip(theirs, distances, strict=True))
            return [by_name[name] for name in ours]
    numbers = [str(at) for at in range(len(names))]
    if numbers in (names, list(subjects)) or isinstance(data.distance, list | tuple):
        return distances
    raise InputError(
        f"The subjects of `observed` ({some(subjects)}) and of `distance` ({some(names)}) cannot "
        "be paired by name. Give `distance` as a list, in the order of the subjects."
    )


def _cores(names: Sequence[str]) -> list[str]:
    """Less the start and the end that all share: sub-01_counts and sub-01_lengths then pair up."""

    def n_shared(texts: Sequence[str]) -> int:
        return len(list(takewhile(lambda column: len(set(column)) == 1, zip(*texts, strict=False))))

    start = n_shared(names)
    end = n_shared([name[start:][::-1] for name in names])
    return [name[start : len(name) - end] for name in names]
