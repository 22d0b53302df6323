"""Node labels: matching two inputs by them, and telling names from mere positions."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from netensemble.ensemble.inputs.items import Coordinates, Labels, Matrix
from netensemble.models.arrays import Array, Ints
from netensemble.models.errors import InputError


@dataclass(frozen=True)
class Nodes:
    """The nodes that other inputs must agree with."""

    count: int
    labels: Labels | None
    origin: str

    @classmethod
    def of(cls, item: Matrix | Coordinates) -> "Nodes":
        return cls(len(item), item.labels, item.origin)

    def order(self, item: Matrix | Coordinates) -> Ints | None:
        """The item's index of each of these nodes, or None where it is in order already."""
        ours, theirs = self.labels, item.labels
        if ours and theirs and ours != theirs and distinct(ours) != distinct(theirs):
            for here, there in ((ours, theirs), (_letters(ours), _letters(theirs))):
                if len(here) == len(there) == len(set(here)) and set(here) == set(there):
                    place = {label: index for index, label in enumerate(there)}
                    return None if here == there else np.array([place[label] for label in here])
            if not (are_positions(ours) or are_positions(theirs)):
                raise mismatch(ours, self.origin, theirs, item.origin)
        if len(item) != self.count:
            raise InputError(
                f"{item.origin} has {len(item)} nodes, but {self.origin} has {self.count}. "
                "Give inputs with the same nodes."
            )
        return None

    def arrange(self, matrix: Matrix) -> Array:
        order = self.order(matrix)
        return matrix.dense() if order is None else matrix.dense()[np.ix_(order, order)]


def as_labels(names: Iterable[object]) -> Labels:
    """As text, with no padding, and with accents in one form whichever system saved them."""
    texts = (str(name).strip() for name in names)
    return tuple(
        text if text.isascii() else unicodedata.normalize("NFC", text).replace("\xa0", " ")
        for text in texts
    )


def are_positions(labels: Sequence[str]) -> bool:
    """Whether labels only count the nodes, as 0, 1, 2 or R's V1, V2, V3 do."""
    first = re.fullmatch(r"(|n|v|V|X|Var)([01])", labels[0])
    return first is not None and all(
        label == f"{first[1]}{number}" for number, label in enumerate(labels, int(first[2]))
    )


def distinct(labels: Labels) -> Labels:
    """With repeats numbered, as where both hemispheres use one name: "insula", "insula (2)"."""
    if len(set(labels)) == len(labels):
        return labels
    seen: Counter[str] = Counter()
    numbered = []
    for label in labels:
        seen[label] += 1
        numbered.append(label if seen[label] == 1 else f"{label} ({seen[label]})")
    return tuple(numbered)


def best_labels(*choices: Labels | None) -> Labels | None:
    """The first real names; failing those, numbers that say more than an index from 0 does."""
    given = [labels for labels in choices if labels]
    names = [labels for labels in given if not are_positions(labels)]
    numbers = [labels for labels in given if labels[0] == "1"]
    return next(map(distinct, names + numbers), None)


def labelled(values: Array, rows: Labels | None, columns: Labels | None, origin: str) -> Matrix:
    """A matrix from a table, its columns put in the order of its rows."""
    matrix = Matrix(values, origin, rows or columns)
    if not rows or not columns or rows == columns or _letters(rows) == _letters(columns):
        return matrix
    by_row = Nodes(len(rows), rows, f"the rows of {origin}")
    order = by_row.order(Matrix(values, "its columns", columns))
    if order is not None:
        return Matrix(values[:, order], origin, rows)
    return Matrix(values, origin, best_labels(rows, columns))


def _letters(labels: Labels) -> Labels:
    """Less case and punctuation: R and MATLAB turn the name "5-HT" into "X5.HT" or "x5_HT"."""
    return tuple(re.sub(r"^x(?=\d)|[\W_]", "", label.casefold()) for label in labels)


def mismatch(ours: Sequence[str], here: str, theirs: Sequence[str], there: str) -> InputError:
    causes = []
    for labels, others, origin in ((ours, set(theirs), here), (theirs, set(ours), there)):
        if only := [label for label in labels if label not in others]:
            causes.append(f"only in {origin}: {some(only)}")
    if not causes:
        repeated = [
            label for label, count in (Counter(ours) | Counter(theirs)).items() if count > 1
        ]
        causes.append(f"their order differs and these are used twice: {some(repeated)}")
    return InputError(
        f"The labels of {here} and {there} do not match ({'; '.join(causes)}). Make them agree, "
        "or remove one set of labels to match the nodes by position."
    )


def some(names: Sequence[str]) -> str:
    more = f" and {len(names) - 3} more" if len(names) > 3 else ""
    return ", ".join(repr(str(name)) for name in names[:3]) + more
