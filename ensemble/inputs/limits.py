"""The largest inputs that are read. Each is checked before the memory is taken."""

from netensemble.models.errors import InputError

MAX_NODES = 10_000_000
MAX_DENSE_NODES = 20_000
MAX_TEXT_BYTES = 2**30
MAX_SHEET_CELLS = 50_000_000
FREELY_UNPACKED_BYTES = 2**30
MAX_EXPANSION = 100  # beyond FREELY_UNPACKED_BYTES; a weighted cohort unpacks about 20-fold


def check_nodes(n_nodes: int, origin: str) -> None:
    if n_nodes > MAX_NODES:
        raise InputError(f"{origin} has {n_nodes:,} nodes, and the limit is {MAX_NODES:,}.")


def check_dense(n_nodes: int, origin: str) -> None:
    if n_nodes > MAX_DENSE_NODES:
        raise InputError(
            f"{origin} has {n_nodes:,} nodes, and the limit for a full matrix is "
            f"{MAX_DENSE_NODES:,}. A larger network stays sparse if you give its edge list or "
            "sparse matrix straight to `measure` or `classify`, with no distances."
        )


def check_unpacked(n_bytes: int, file_bytes: int, origin: str) -> None:
    if n_bytes <= FREELY_UNPACKED_BYTES:
        return
    import psutil

    if n_bytes > min(MAX_EXPANSION * file_bytes, psutil.virtual_memory().available):
        raise InputError(
            f"{origin} would unpack to {n_bytes / 2**30:,.1f} GiB. Past 1 GiB, the limit is "
            f"{MAX_EXPANSION} times the file's size, and the free memory. Save it as a sparse "
            "matrix, an uncompressed .npy, or one file per subject."
        )
