"""Checks every chunk against its checksum, and takes the marks from blocks that fail."""

import math
from collections.abc import Iterator
from itertools import product

import numpy as np

from netensemble.ensemble.errors import DamagedStore
from netensemble.ensemble.store.group import Store
from netensemble.ensemble.store.manifest import Block, Manifest, Variable
from netensemble.ensemble.store.marks import NEVER, chunks_present, read_marks, unmark

Chunk = tuple[int, ...]


def table_paths(store: Store, manifest: Manifest) -> list[str]:
    """The arrays that define the points, and the inputs."""
    inputs = f"revisions/{manifest.inputs_revision}/inputs"
    paths = [f"{inputs}/{name}" for name in store.names(f"/{inputs}") if "." not in name]
    tables = [name for name in store.names() if "." not in name and name != "revisions"]
    blocks = {variable.array for variable in (*manifest.variables.values(), *manifest.retired)}
    known = {"setting", "replicate", *manifest.floats, *manifest.labels}.union(*manifest.settings)
    return [*paths, f"revisions/{manifest.revision}/grid", *(known & set(tables) - blocks)]


def _is_sound(store: Store, path: str, chunk: Chunk) -> bool:
    region = (
        slice(at * size, (at + 1) * size)
        for at, size in zip(chunk, store.array(path).chunks, strict=True)
    )
    try:
        store.read(path, tuple(region))
    except DamagedStore:
        return False
    return True


def damaged_chunks(store: Store, path: str) -> list[Chunk]:
    """Of an array that is written whole."""
    present = set(chunks_present(store, path))
    chunks = np.ndindex(store.array(path).cdata_shape) if store.array(path).size else ()
    return [chunk for chunk in chunks if not (chunk in present and _is_sound(store, path, chunk))]


def _expected(
    store: Store, under: Manifest, variable: Variable, block: Block, settings: set[int]
) -> Iterator[Chunk]:
    """The chunks that a block's networks reach into, if it was finished under a revision."""
    n_nodes = max(under.shapes[setting].n_nodes for setting in settings)
    n_steps = max(under.shapes[setting].max_edges for setting in settings)
    sizes = under.sizes | dict.fromkeys(("node", "source", "target"), n_nodes) | {"step": n_steps}
    along = zip(variable.dims, store.array(variable.array).chunks[2:], strict=True)
    counts = [math.ceil(sizes[dim] / size) for dim, size in along]
    return ((*block, *rest) for rest in product(*map(range, counts)))


def verify(store: Store, manifest: Manifest) -> list[str]:
    """The keys of damaged chunks. The next run redoes their blocks, and rewrites damaged tables."""
    damaged = [
        (path, chunk)
        for path in table_paths(store, manifest)
        for chunk in damaged_chunks(store, path)
    ]
    if any(path == "setting" for path, _ in damaged):
        return [_key(*found) for found in damaged]
    marks, setting = read_marks(store, manifest), store.read("setting")
    marked = [(row, column) for row, column in np.argwhere(marks.revision != NEVER).tolist()]
    for variable in manifest.variables.values():
        present = set(chunks_present(store, variable.array))
        unsound = {chunk for chunk in present if not _is_sound(store, variable.array, chunk)}
        missing = set()
        for block in marked:
            under = store.manifest(int(marks.revision[block]))
            if variable in under.variables.values():
                settings = set(np.unique(setting[under.region(block)[0]]).tolist())
                missing |= set(_expected(store, under, variable, block, settings)) - present
        for chunk in sorted(unsound | missing):
            block = chunk[0], chunk[1]
            unmark(store, manifest, block)
            store.remove("/" + _key("state", block))
            store.remove("/" + _key(variable.array, chunk))
            damaged.append((variable.array, chunk))
    return [_key(*found) for found in damaged]


def _key(path: str, chunk: Chunk) -> str:
    return f"{path}/{'.'.join(['c', *map(str, chunk)])}"
