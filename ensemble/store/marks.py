"""Which blocks are finished. A block writes its mark last, under the revision that it ran for."""

import re
from dataclasses import dataclass

import numpy as np

from netensemble.ensemble.store.group import Store, chunk_key
from netensemble.ensemble.store.manifest import Block, Manifest
from netensemble.models.arrays import Ints

NEVER = -1
_CHUNK_NAME = re.compile(r"c(\.\d+)*")


@dataclass(frozen=True)
class Marks:
    """Each array has a value per block."""

    revision: Ints  # the last under which it was finished, or NEVER
    done: Ints  # its networks that have all that the study asks for
    total: Ints

    def pending(self) -> Ints:
        """(block, 2)."""
        return np.argwhere(self.done < self.total)


def mark_done(store: Store, manifest: Manifest, block: Block) -> None:
    store.write(f"revisions/{manifest.revision}/done", block, 1)


def unmark(store: Store, manifest: Manifest, block: Block) -> None:
    for revision in range(manifest.revision + 1):
        store.remove(chunk_key(f"/revisions/{revision}/done", block))


def chunks_present(store: Store, path: str) -> list[tuple[int, ...]]:
    names = filter(_CHUNK_NAME.fullmatch, store.names(f"/{path}"))
    return [tuple(map(int, name.split(".")[1:])) for name in names]


def read_marks(store: Store, manifest: Manifest) -> Marks:
    latest = np.full(manifest.n_blocks, NEVER)
    done = np.zeros(manifest.n_blocks, np.int64)
    for revision in range(manifest.revision, -1, -1):
        if (latest != NEVER).all():
            break
        marked = np.zeros(manifest.n_blocks, bool)
        if blocks := chunks_present(store, f"revisions/{revision}/done"):
            marked[tuple(np.array(blocks).T)] = True
        marked &= latest == NEVER
        latest[marked] = revision
        if marked.any() and not manifest.additions(earlier := store.manifest(revision)):
            done[marked] = _networks(manifest, earlier)[marked]
    return Marks(latest, done, _networks(manifest, manifest))


def _networks(manifest: Manifest, under: Manifest) -> Ints:
    """How many networks of each of the blocks of `manifest` existed in the revision `under`."""
    points, replicates = (
        np.clip(under.sizes[dim] - size * np.arange(count), 0, size)
        for dim, size, count in zip(
            ("point", "replicate"), manifest.block, manifest.n_blocks, strict=True
        )
    )
    return np.outer(points, replicates)
