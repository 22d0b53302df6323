"""Checks every chunk against its checksum, and takes the marks from blocks that fail."""

import math
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from netensemble.ensemble.errors import DamagedStore, StoreInUse
from netensemble.ensemble.store.group import Store, chunk_key
from netensemble.ensemble.store.lease import WHOLE, leased
from netensemble.ensemble.store.manifest import Block, Manifest, Variable
from netensemble.ensemble.store.marks import NEVER, chunks_present, read_marks, unmark
from netensemble.models.arrays import Ints

Chunk = tuple[int, ...]

_READERS = 8
_BATCH = 256  # chunks handed to them at a time


def table_paths(store: Store, manifest: Manifest) -> list[str]:
    """The arrays that define the points, and the inputs."""
    inputs = f"revisions/{manifest.inputs_revision}/inputs"
    with store.guard("read"):
        facts: Any = store.group(inputs).attrs if store.holds(inputs) else {}
    paths = [f"{inputs}/{name}" for name in facts.get("arrays", ["all"])]
    spelt_out = set(store.names()).intersection(set().union(*manifest.settings))
    tables = {"setting", "replicate", *manifest.floats, *manifest.labels, *spelt_out}
    return [*paths, f"revisions/{manifest.revision}/grid", *sorted(tables)]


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


def _unsound(store: Store, path: str, chunks: list[Chunk]) -> set[Chunk]:
    sound: list[bool] = []
    with ThreadPoolExecutor(_READERS) as readers:
        for first in range(0, len(chunks), _BATCH):
            sound += readers.map(partial(_is_sound, store, path), chunks[first : first + _BATCH])
    return {chunk for chunk, is_sound in zip(chunks, sound, strict=True) if not is_sound}


def damaged_chunks(store: Store, path: str) -> list[Chunk]:
    """Of an array that is written whole."""
    if not store.holds(path):
        return [()]
    present = set(chunks_present(store, path))
    chunks = np.ndindex(store.array(path).cdata_shape) if store.array(path).size else ()
    return [chunk for chunk in chunks if not (chunk in present and _is_sound(store, path, chunk))]


def _expected(
    store: Store, under: Manifest, variable: Variable, block: Block, setting: Ints
) -> Iterator[Chunk]:
    """The chunks that a block's networks reach into, if it was finished under a revision."""
    shapes = [under.shapes[number] for number in set(setting.tolist())]
    n_nodes, n_steps = max(s.n_nodes for s in shapes), max(s.max_edges for s in shapes)
    sizes = under.sizes | dict.fromkeys(("node", "source", "target"), n_nodes) | {"step": n_steps}
    along = zip(variable.dims, store.array(variable.array).chunks[2:], strict=True)
    counts = [math.ceil(sizes[dim] / size) for dim, size in along]
    return ((*block, *rest) for rest in product(*map(range, counts)))


def require_whole(store: Store, under: Manifest, block: Block) -> None:
    """Before adding to a block: lost edges would be scored as empty networks."""
    setting = store.read("setting", under.region(block)[0])
    for variable in under.variables.values():
        for chunk in _expected(store, under, variable, block, setting):
            if not store.has(chunk_key(variable.array, chunk)):
                raise store.damage(variable.array)


def _damaged_in_blocks(store: Store, manifest: Manifest) -> Iterator[tuple[str, Chunk]]:
    marks, setting = read_marks(store, manifest), store.read("setting")
    marked = [(row, column) for row, column in np.argwhere(marks.revision != NEVER).tolist()]
    for variable in (*manifest.variables.values(), *manifest.retired):
        present, expected = chunks_present(store, variable.array), set[Chunk]()
        for block in marked if variable not in manifest.retired else ():
            under = store.manifest(int(marks.revision[block]))
            if variable in under.variables.values():
                own = setting[under.region(block)[0]]
                expected.update(_expected(store, under, variable, block, own))
        damaged = _unsound(store, variable.array, present) | expected.difference(present)
        yield from ((variable.array, chunk) for chunk in sorted(damaged))


def verify(store: Store, manifest: Manifest) -> list[str]:
    """The keys of damaged chunks. The next run redoes their blocks, and rewrites damaged tables.

    A sound store is only read.
    """
    paths = table_paths(store, manifest)
    in_tables = [(path, chunk) for path in paths for chunk in damaged_chunks(store, path)]
    has_settings = all(path != "setting" for path, _ in in_tables)
    in_blocks = list(_damaged_in_blocks(store, manifest)) if has_settings else []
    if in_tables or in_blocks:
        with leased(store, WHOLE, manifest.fingerprint):
            if store.current() != manifest:
                raise StoreInUse(f"A run has added to {store.url} meanwhile. Verify it again.")
            for path, chunk in in_blocks:
                block = chunk[0], chunk[1]
                unmark(store, manifest, block)
                store.remove("/" + chunk_key("state", block))
                store.remove("/" + chunk_key(path, chunk))
    return [chunk_key(*found) for found in (*in_tables, *in_blocks)]
