"""Keeps two runs from doing the same work at once.

A lease is an empty file beside the store, whose name says who holds what. A run writes its own
first and then looks for rivals, so of two that start together at least one sees the other. The
later one steps back. This needs no atomic operation, and so works on S3 too.
"""

import hashlib
import math
import os
import random
import socket
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote

import psutil

from netensemble.ensemble.errors import StoreError, StoreInUse, check_time
from netensemble.ensemble.notes import log
from netensemble.ensemble.store.group import Store

SIDECAR = ".run"  # the folder beside a store: Zarr allows only its own files inside
WHOLE, SETUP = "all", "setup"
HEARTBEAT_SECONDS = 10.0
SILENCE_SECONDS = 90.0  # after which a holder on another host counts as dead
_PATIENCE_SECONDS = 1.0, 10.0  # for an earlier rival to step back, and for a later one
_TRUST_SECONDS = 0.2  # for which one look at a lease allows writes
_JITTER = random.SystemRandom()

_own_tokens: set[str] = set()


class Lease(NamedTuple):
    scope: str  # WHOLE, SETUP, or a part such as "3/8"
    study: str  # its fingerprint
    host: str
    space: str  # of process numbers
    pid: str
    started: str  # tells a process from a later one with its number
    token: str  # orders leases by time

    @property
    def path(self) -> str:
        return f"{SIDECAR}/{'+'.join(quote(field, safe='') for field in self)}.lease"

    @property
    def is_nearby(self) -> bool:
        """Whether this process can see the holder's."""
        return (self.host, self.space) == (socket.gethostname(), _space())

    def __str__(self) -> str:
        part = f", part {self.scope}" if "/" in self.scope else ""
        return f"process {self.pid} on {self.host}{part}"

    def excludes(self, other: "Lease") -> bool:
        if SETUP in (self.scope, other.scope):
            return self.scope == other.scope
        same_split = self.scope.partition("/")[2] == other.scope.partition("/")[2]
        return self.scope == other.scope or not same_split or self.study != other.study


def _space() -> str:
    """Containers may share a host's name and not its processes, and users may not see others'."""
    with suppress(OSError):
        boot = Path("/proc/sys/kernel/random/boot_id").read_text()
        seen = f"{boot} {os.readlink('/proc/self/ns/pid')} {os.getuid()}"
        return hashlib.sha256(seen.encode()).hexdigest()[:8]
    return ""


def _started(pid: int) -> str:
    """When a process started, counted from boot so that setting the clock changes nothing."""
    with suppress(psutil.Error):
        process = psutil.Process(pid)
        if process.status() != psutil.STATUS_ZOMBIE:
            return f"{process.create_time() - psutil.boot_time():.0f}"
    return ""


def _last_beat(store: Store, lease: Lease) -> float:
    """By the storage's clock. 0 if the lease has gone."""
    with store.guard("read"), suppress(FileNotFoundError):
        return float(store.files.modified(store.url + lease.path).timestamp())
    return 0.0


def _is_alive(store: Store, lease: Lease, now: float) -> bool:
    if lease.is_nearby and int(lease.pid) == os.getpid():
        return lease.token in _own_tokens
    if lease.is_nearby:
        started = _started(int(lease.pid))
        return bool(started) and abs(int(started) - int(lease.started)) <= 2
    return now - _last_beat(store, lease) < SILENCE_SECONDS


def _leases(store: Store) -> list[Lease]:
    names = [name for name in store.names(SIDECAR) if name.endswith(".lease")]
    fields = [name.removesuffix(".lease").split("+") for name in names]
    return [Lease(*map(unquote, own)) for own in fields if len(own) == len(Lease._fields)]


def holders(store: Store) -> list[Lease]:
    now = time.time()
    return [held for held in _leases(store) if held.scope != SETUP and _is_alive(store, held, now)]


def is_held(store: Store, lease: Lease) -> bool:
    """False once its holder has let go, or has been taken for dead."""
    with store.guard("read"), suppress(FileNotFoundError):
        store.files.cat_file(store.url + lease.path)  # NFS answers a mere look from its cache
        return True
    return False


def fence(
    store: Store, lease: Lease, is_stale: Callable[[], bool] = lambda: False
) -> Callable[[], None]:
    """For `Store.fence`: stops a writer that has outlived its lease from undoing later work."""
    trusted_until = 0.0

    def check() -> None:
        nonlocal trusted_until
        if (now := time.time()) > trusted_until:  # this clock goes on while a laptop sleeps
            if not is_held(store, lease) or is_stale():
                raise StoreInUse(
                    f"This run has lost its lease on {store.url}, and another may have taken "
                    "over. `netensemble status` shows how far the store is."
                )
            trusted_until = now + _TRUST_SECONDS

    return check


def write_beside(store: Store, path: str, content: bytes = b"") -> None:
    with store.guard("write beside"):
        for last_try in *[False] * 9, True:  # a run that ends removes the folder if it is empty
            try:
                if store.is_local:
                    os.makedirs(store.url + SIDECAR, exist_ok=True)
                store.files.pipe_file(store.url + path, content)
                return
            except (FileNotFoundError, FileExistsError):
                if last_try:
                    raise


def _withdraw(store: Store, lease: Lease) -> bool:
    """False if the store does not answer."""
    try:
        with store.guard("write beside"), suppress(FileNotFoundError):
            store.files.rm_file(store.url + lease.path)
    except StoreError:
        return False
    if store.is_local:
        with suppress(OSError):
            os.rmdir(store.url + SIDECAR)
    return True


def _withdraw_later(store: Store, lease: Lease) -> None:
    """A notebook outlives its run, so others would not take the lease for a dead holder's."""
    while not _withdraw(store, lease):
        time.sleep(HEARTBEAT_SECONDS)


def _rivals(store: Store, own: Lease, now: float) -> list[Lease]:
    """The earliest first. Dead ones lose their leases, which stops any workers they left."""
    rivals = []
    for other in _leases(store):
        is_rival = other != own and other.excludes(own)
        if is_rival or other.scope == SETUP:
            if not _is_alive(store, other, now):
                _withdraw(store, other)
            elif is_rival:
                rivals.append(other)
    return sorted(rivals, key=lambda rival: rival.token)


def _acquire(store: Store, own: Lease, deadline: float) -> None:
    write_beside(store, own.path)
    skew, start = _last_beat(store, own) - time.time(), time.monotonic()
    is_claimed, first_beats = True, dict[Lease, float]()
    while (rivals := _rivals(store, own, time.time() + skew)) or not is_claimed:
        is_claimed = not rivals or own.token < rivals[0].token
        if is_claimed:
            write_beside(store, own.path)
        else:
            _withdraw(store, own)
        if not rivals:
            continue
        if time.monotonic() - start > _PATIENCE_SECONDS[is_claimed]:
            for rival in rivals:
                if own.scope == SETUP or rival.is_nearby or _has_beaten(store, rival, first_beats):
                    raise StoreInUse(
                        f"{store.url} is in use by {rival}. Wait for that run, or stop it. "
                        "`netensemble status` shows how far it is."
                    )
        check_time(deadline)
        time.sleep(_JITTER.uniform(0.05, 0.3))


def _has_beaten(store: Store, rival: Lease, first_beats: dict[Lease, float]) -> bool:
    """Only a new heartbeat shows that a holder on another host did not die a moment ago."""
    if not first_beats:
        log.info(f"Waiting up to {SILENCE_SECONDS:.0f} s for a sign of life from {rival}.")
    beat = _last_beat(store, rival)
    return beat > first_beats.setdefault(rival, beat)


def _beat(store: Store, own: Lease, released: threading.Event) -> None:
    """It never brings back a lease that was taken away."""
    while not released.wait(HEARTBEAT_SECONDS):
        with suppress(StoreError), store.guard("write beside"):
            if store.is_local:
                os.utime(store.url + own.path)
            elif is_held(store, own):
                write_beside(store, own.path)


@contextmanager
def leased(store: Store, scope: str, study: str, deadline: float = math.inf) -> Iterator[Lease]:
    """Hold a lease, or raise `StoreInUse`."""
    pid, token = os.getpid(), f"{time.time_ns():016x}{uuid.uuid4().hex[:6]}"
    own = Lease(scope, study, socket.gethostname(), _space(), str(pid), _started(pid), token)
    released = threading.Event()
    heart = threading.Thread(target=_beat, args=(store, own, released), daemon=True)
    outer_fence = store.fence
    try:
        _own_tokens.add(token)
        _acquire(store, own, deadline)
        heart.start()
        store.fence = fence(store, own)
        yield own
    finally:
        store.fence = outer_fence
        _own_tokens.discard(token)
        released.set()
        if heart.is_alive():
            heart.join()
        if not _withdraw(store, own):
            threading.Thread(target=_withdraw_later, args=(store, own), daemon=True).start()
