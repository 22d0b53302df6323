"""Real processes to run, disturb and kill."""

import multiprocessing
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import fsspec
import numpy as np
from reference import brains

COMMAND = [sys.executable, "-m", "netensemble"]
QUIET = ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


def write_study(folder, replicates=2, more=""):
    """12 points, of which 9 differ."""
    distance = brains.distances(24)
    np.savez(folder / "brain.npz", A=brains.network(distance, 60), D=distance)
    (folder / "study.toml").write_text(
        f"""replicates = {replicates}
        [data]
        observed = "brain.npz#A"
        distance = "brain.npz#D"
        [model]
        rule = ["spatial", "matching"]
        eta = [-3, -2, -1]
        gamma = [0.1, 0.3]
        {more}"""
    )
    return folder / "study.toml"


def contents(store, **options):
    """The bytes of each file of a store, local or not."""
    files, root = fsspec.core.url_to_fs(str(store), skip_instance_cache=True, **options)
    return {name.removeprefix(root): files.cat_file(name) for name in files.find(root)}


def wait_for(condition, seconds=180):
    limit = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < limit, "waited in vain"
        time.sleep(0.02)
    return found


def n_marks(store, revision=0):
    return len(list(Path(store).glob(f"revisions/{revision}/done/c.*[0-9]")))


def free_ports(count):
    sockets = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [own.getsockname()[1] for own in sockets]
    for own in sockets:
        own.close()
    return ports


def answers(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port), 1):
        return True
    return False


def kill(process):
    """With its children."""
    if process.poll() is None:
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()


class Programs:
    """Starts programs with their output in a folder, and leaves none running."""

    def __init__(self, folder):
        self.folder, self.started = Path(folder), []

    def start(self, *command, env=None, cwd=None):
        log = self.folder / f"{len(self.started)}.log"
        with log.open("w") as output:
            process = subprocess.Popen(
                list(map(str, command)),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                env=os.environ | {"DASK_TEMPORARY_DIRECTORY": str(self.folder)} | (env or {}),
                cwd=cwd or self.folder,
                start_new_session=True,
            )
        process.output = log.read_text
        self.started.append(process)
        return process

    def run(self, *command, status=0, **options):
        process = self.start(*command, **options)
        assert process.wait(240) == status, process.output()
        return process.output()

    def scheduler(self, port):
        command = ["scheduler", "--host", "127.0.0.1", "--port", port, *QUIET]
        return self.start(sys.executable, "-m", "dask", *command)

    def worker(self, port, env=None):
        command = ["worker", f"127.0.0.1:{port}", "--host", "127.0.0.1", "--no-nanny", *QUIET]
        return self.start(sys.executable, "-m", "dask", *command, "--nthreads", 1, env=env)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in reversed(self.started):
            kill(process)


@contextmanager
def small_disk(folder, size):
    """Raises CalledProcessError for a user who may not mount one."""
    folder.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", f"size={size}", "tmpfs", folder]
    subprocess.run(mount, check=True, capture_output=True)
    try:
        yield folder
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


def fill(disk):
    with suppress(OSError), open(disk / "ballast", "wb", buffering=0) as ballast:
        while True:
            ballast.write(bytes(2**16))
    return disk / "ballast"


def forked(target, *arguments, **options):
    """A process that has the slow imports behind it."""
    context = multiprocessing.get_context("forkserver")
    slow = ["runner", "dispatch", "cli.app"]
    context.set_forkserver_preload(["pytest", *(f"netensemble.ensemble.{name}" for name in slow)])
    process = context.Process(target=target, args=arguments, kwargs=options, daemon=True)
    process.start()
    return process


def command(log, arguments, *, gate=None, die_at=None, host=None):
    """The command line, with blocks of two networks. For `forked`.

    From the third block on, work waits for as long as the file `gate` exists. The process kills
    itself just before its change to a folder that has the number `die_at`.
    """
    with open(log, "w") as output:
        os.dup2(output.fileno(), 1)
        os.dup2(output.fileno(), 2)
    from netensemble.ensemble.cli.app import main
    from netensemble.ensemble.experiment import Experiment
    from netensemble.ensemble.store import layout, lease

    grow, growths, changes = Experiment.grow, iter(range(10**9)), iter(range(10**9))

    def gated(*arguments):
        if next(growths) >= 2 and gate:
            wait_for(lambda: not gate.exists())
        return grow(*arguments)

    def watch(event, details):
        is_change = event in ("os.rename", "os.link", "os.remove", "os.rmdir", "shutil.rmtree")
        if is_change and ".zarr" in str(details[0]) and next(changes) == die_at:
            os.kill(os.getpid(), signal.SIGKILL)

    layout._networks_per_block, Experiment.grow = lambda *_: 2, gated
    sys.addaudithook(watch)
    signal.signal(signal.SIGINT, signal.default_int_handler)  # background jobs ignore it
    if host:
        socket.gethostname, lease.HEARTBEAT_SECONDS = lambda: host, 0.1
    sys.argv = ["netensemble", *map(str, arguments)]
    main()
