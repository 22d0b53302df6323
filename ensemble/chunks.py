"""How large a piece of a result is held in memory at once."""

from collections.abc import Sequence

CHUNK_BYTES = 2**25
SUBJECTS_PER_CHUNK = 32


def chunk_shape(shape: Sequence[int], n_cells: int) -> list[int]:
    """The largest piece of `shape` within `n_cells`, the last axes whole first. Never empty."""
    lengths: list[int] = []
    for size in reversed(shape):
        lengths.insert(0, max(min(size, n_cells), 1))
        n_cells //= lengths[0]
    return lengths
