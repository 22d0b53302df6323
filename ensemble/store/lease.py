"""Keeps two runs from doing the same work at once.

A lease is an empty file beside the store, whose name says who holds what. A run writes its own
first and then looks for rivals, so of two that start together at least one sees the other.
"""

import os
import random
import socket
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple
from urllib.parse import quote, unquote

import psutil

from netensemble.ensemble.errors import StoreError, StoreInUse
from netensemble.ensemble.store.group import Store

SIDECAR = ".run"  # the folder beside a store: Zarr allows only its own files inside
WHOLE, SETUP = "all", "setup"
HEARTBEAT_SECONDS = 10.0
SILENCE_SECONDS = 90.0  # after which a holder on another host counts as dead
_JITTER = random.SystemRandom()


class Lease(NamedTuple):
    scope: str  # WHOLE, SETUP, or a part such as "3/8"
    study: str  # its fingerprint
    host: str
    pid: str
    started: str  # tells a process from a later one with its number
    token: str

    @property
    def path(self) -> str:
        return f"{SIDECAR}/{'+'.join(quote(field, safe='') for field in self)}.lease"

    def __str__(self) -> str:
        part = f", part {self.scope}" if "/" in self.scope else ""
        return f"process {self.pid} on {self.host}{part}"

    def excludes(self, other: "Lease") -> bool:
        if SETUP in (self.scope, other.scope):
            return self.scope == other.scope
        same_split = self.scope.partition("/")[2] == other.scope.partition("/")[2]
        return self.scope == other.scope or not same_split or self.study != other.study


def _started(pid: int) -> str:
    """When a process started, counted from boot so that setting the clock changes nothing."""
    with suppress(psutil.Error):
        process = psutil.Process(pid)
        if process.status() != psutil.STATUS_ZOMBIE:
            return f"{process.create_time() - psutil.boot_time():.0f}"
    return ""


def _is_alive(store: Store, lease: Lease, now: float) -> bool:
    if lease.host == socket.gethostname():
        started = _started(int(lease.pid))
        return bool(started) and abs(int(started) - int(lease.started)) <= 2
    return now - _modified(store, lease) < SILENCE_SECONDS


def _modified(store: Store, lease: Lease) -> float:
    with store.guard("read"), suppress(FileNotFoundError):
        return float(store.files.modified(store.url + lease.path).timestamp())
    return 0.0


def _leases(store: Store) -> list[Lease]:
    names = [name for name in store.names(SIDECAR) if name.endswith(".lease")]
    return [Lease(*map(unquote, name.removesuffix(".lease").split("+"))) for name in names]


def holders(store: Store) -> list[Lease]:
    now = time.time()
    return [held for held in _leases(store) if held.scope != SETUP and _is_alive(store, held, now)]


def write_beside(store: Store, path: str, content: bytes = b"") -> None:
    with store.guard("write beside"):
        for last_try in False, False, True:  # a run that ends removes the folder if it is empty
            try:
                if store.is_local:
                    os.makedirs(store.url + SIDECAR, exist_ok=True)
                store.files.pipe_file(store.url + path, content)
                return
            except (FileNotFoundError, FileExistsError):
                if last_try:
                    raise


def _withdraw(store: Store, lease: Lease) -> None:
    with suppress(Exception):  # one that stays behind is reclaimed as a dead holder's
        store.files.rm_file(store.url + lease.path)
        if store.is_local:
            os.rmdir(store.url + SIDECAR)


def _rival(store: Store, own: Lease) -> Lease | None:
    now = _modified(store, own)  # the storage's clock: those of hosts differ
    for other in _leases(store):
        if other != own and other.excludes(own):
            if _is_alive(store, other, now):
                return other
            _withdraw(store, other)
    return None


@contextmanager
def leased(store: Store, scope: str, study: str, patience: float = 1.0) -> Iterator[None]:
    """Hold a lease. It is tried for `patience` seconds, in case a rival is backing off too."""
    pid = os.getpid()
    own = Lease(scope, study, socket.gethostname(), str(pid), _started(pid), uuid.uuid4().hex[:8])
    deadline, pause = time.monotonic() + patience, 0.05
    released = threading.Event()

    def beat() -> None:
        while not released.wait(HEARTBEAT_SECONDS):
            with suppress(StoreError):
                write_beside(store, own.path)

    heart = threading.Thread(target=beat, daemon=True)
    try:
        write_beside(store, own.path)
        while rival := _rival(store, own):
            _withdraw(store, own)
            if time.monotonic() > deadline:
                raise StoreInUse(
                    f"{store.url} is in use by {rival}. Wait for that run, or stop it. "
                    "`netensemble status` shows how far it is."
                )
            time.sleep(_JITTER.uniform(0, pause))
            pause = min(2 * pause, max(patience / 100, 0.2))
            write_beside(store, own.path)
        heart.start()
        yield
    finally:
        released.set()
        if heart.is_alive():
            heart.join()
        _withdraw(store, own)
