"""How far a store is, for people and for monitors."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Literal
from urllib.parse import quote

from netensemble.ensemble.errors import StoreError
from netensemble.ensemble.store import verify as checks
from netensemble.ensemble.store.group import Store, StoreLike
from netensemble.ensemble.store.lease import SIDECAR, WHOLE, holders, write_beside
from netensemble.ensemble.store.manifest import Block, Manifest
from netensemble.ensemble.store.marks import read_marks

_LISTED = 5


@dataclass(frozen=True)
class Status:
    state: Literal["done", "running", "unfinished", "failed"]
    done: int  # networks
    total: int
    missing_blocks: int
    missing: list[str]  # the first few of them
    running: list[str]  # who holds the store
    failures: list[str]  # of the last run
    damaged: list[str]  # chunks that `verify` found

    @property
    def exit_status(self) -> int:
        return {"done": 0, "failed": 1}.get(self.state, 3)

    def __str__(self) -> str:
        lines = [f"{self.state}: {self.done:,} of {self.total:,} networks"]
        lines += [f"running: {holder}" for holder in self.running]
        lines += [f"damaged: {chunk}" for chunk in self.damaged]
        lines += [f"failed: {failure}" for failure in self.failures]
        lines += [f"missing: {block}" for block in self.missing]
        if (unlisted := self.missing_blocks - len(self.missing)) > 0:
            lines.append(f"missing: {unlisted:,} more blocks")
        if self.state in ("unfinished", "failed"):
            lines.append("Run the study again to finish it.")
        return "\n".join(lines)


def status(store: StoreLike, *, verify: bool = False) -> Status:
    """Count a store's finished networks, and name what is missing.

    `verify` also reads every chunk. Blocks with a damaged one become missing again.
    """
    opened = Store(store)
    manifest = opened.current()
    damaged = checks.verify(opened, manifest) if verify else []
    running = list(map(str, holders(opened)))  # before the marks, or a run may end in between
    marks = read_marks(opened, manifest)
    pending, total = marks.pending(), manifest.n_networks
    if not manifest.has_all_stages:
        search = manifest.study["search"]
        total = total * search["rounds"] * search["points"] // len(manifest.coords["sample"])
    is_done = not (len(pending) or damaged) and manifest.has_all_stages
    failures = [] if is_done else _failures(opened)
    missing = []
    with suppress(StoreError):  # the points themselves may be damaged
        missing = [describe_block(opened, manifest, (i, j)) for i, j in pending[:_LISTED].tolist()]
    return Status(
        "done" if is_done else "running" if running else "failed" if failures else "unfinished",
        int(marks.done.sum()),
        total,
        len(pending),
        missing,
        running,
        failures,
        damaged,
    )


def describe_block(store: Store, manifest: Manifest, block: Block) -> str:
    points, replicates = manifest.region(block)
    span = " to ".join(map(str, dict.fromkeys([replicates.start, replicates.stop - 1])))
    number = block[0] * manifest.n_blocks[1] + block[1] + 1
    return f"block {number} ({store.points(manifest, points).describe():.300}; replicate {span})"


def _failure_path(scope: str) -> str:
    return f"{SIDECAR}/{quote(scope, safe='')}.failed"


def _failure_paths(store: Store) -> list[str]:
    return [f"{SIDECAR}/{name}" for name in store.names(SIDECAR) if name.endswith(".failed")]


def record_failure(store: Store, scope: str, message: str) -> None:
    with suppress(StoreError):  # which may be the failure itself
        write_beside(store, _failure_path(scope), message.encode())


def forget_failures(store: Store, scope: str) -> None:
    for path in _failure_paths(store):
        if scope == WHOLE or path in (_failure_path(scope), _failure_path(WHOLE)):
            with suppress(StoreError):  # another part was quicker
                store.remove(path)


def _failures(store: Store) -> list[str]:
    texts = []
    for path in _failure_paths(store):
        with store.guard("read"), suppress(FileNotFoundError):  # a new run has just begun
            texts.append(store.files.cat_file(store.url + path).decode(errors="replace"))
    return [text or "The reason could not be written. The disk may be full." for text in texts]
