"""Workers that are unfit, die or retire; and the places that `ne.run` is called from."""

import os
import shutil
import signal
import sys
from concurrent.futures import ThreadPoolExecutor

import dask
import pytest
from distributed import Client, LocalCluster
from reference import brains
from reference.processes import Programs, free_ports, kill, n_marks, wait_for, write_study
from reference.stores import assert_same, run

import netensemble as ne
from netensemble.ensemble.errors import RunError, Unfinished
from netensemble.ensemble.running import cluster, runner

LOOPBACK = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}


@pytest.fixture(scope="module")
def client():
    """One worker, which is started again when it dies. Dask gives up on its tasks at once."""
    settings = {
        "distributed.scheduler.allowed-failures": 0,
        "distributed.worker.multiprocessing-method": "forkserver",
    }
    with (
        dask.config.set(settings),
        LocalCluster(n_workers=1, threads_per_worker=1, silence_logs=50, **LOOPBACK) as own,
        Client(own, set_as_default=False) as connected,
    ):
        yield connected


@pytest.fixture
def programs(tmp_path):
    with Programs(tmp_path) as started:
        yield started


def test_a_worker_of_another_version_is_named_before_any_work(tmp_path, client):
    def set_version(version):
        import netensemble

        netensemble.__version__ = version

    [address] = client.run(set_version, "0.0.1")
    try:
        with pytest.raises(RunError, match=f"{address} on .* has netensemble 0.0.1.*same version"):
            run(brains.study(), tmp_path / "s.zarr", client=client)
    finally:
        client.run(set_version, ne.__version__)
    found = ne.status(tmp_path / "s.zarr")
    assert (found.state, found.done) == ("failed", 0) and address in found.failures[0]


def test_only_the_block_that_kills_its_workers_is_blamed(tmp_path, client, small_blocks):
    def fatal(A, driver=os.getpid()):  # noqa: B008
        if os.getpid() != driver and A.sum() == 6:
            os.kill(os.getpid(), signal.SIGKILL)
        return A

    small_blocks(1)
    study = brains.study(rule=[fatal, "matching", "neighbors"], eta=-2, gamma=0.3, replicates=1)
    with pytest.raises(RunError, match=r"(?s)^1 block .*rule = fatal.*workers kept dying"):
        run(study, tmp_path / "s.zarr", client=client)
    assert ne.status(tmp_path / "s.zarr").done == 2
    assert_same(run(study, tmp_path / "s.zarr"), run(study))


def test_a_worker_that_joins_late_without_netensemble_is_named(tmp_path, programs):
    (tmp_path / "netensemble.py").write_text("raise ModuleNotFoundError('netensemble')")
    with (
        LocalCluster(n_workers=0, processes=True, **LOOPBACK) as own,
        Client(own, set_as_default=False) as connected,
        ThreadPoolExecutor() as pool,
    ):
        running = pool.submit(run, brains.study(), tmp_path / "s.zarr", client=connected)
        wait_for(lambda: own.scheduler.tasks or running.done())
        programs.worker(own.scheduler.port, env={"PYTHONPATH": str(tmp_path)})
        with pytest.raises(RunError, match=r"worker tcp://127.0.0.1:\d+ cannot load netensemble"):
            running.result(180)


def test_a_worker_with_its_own_copy_of_the_store_is_named(tmp_path, client, small_blocks):
    def mount(seen, real):
        from netensemble.ensemble.store.group import Store

        Store.original = getattr(Store, "original", Store.__init__)
        Store.__init__ = lambda self, url: Store.original(self, url.replace(seen, real))

    small_blocks(2)
    run(brains.study(), tmp_path / "s.zarr", part="1/2")
    shutil.copytree(tmp_path / "s.zarr", tmp_path / "copy.zarr")
    [address] = client.run(mount, str(tmp_path / "s.zarr"), str(tmp_path / "copy.zarr"))
    with pytest.raises(RunError, match=f"{address} on .* does not see the store"):
        run(brains.study(), tmp_path / "s.zarr", client=client)
    assert n_marks(tmp_path / "copy.zarr") == 5


def test_a_scheduler_that_is_absent_idle_or_killed(tmp_path, programs, monkeypatch):
    [port] = free_ports(1)
    study, store, address = brains.study(), tmp_path / "s.zarr", f"tcp://127.0.0.1:{port}"
    with pytest.raises(Unfinished):
        run(study, store, scheduler=address, max_time=1)
    with monkeypatch.context() as patch:
        patch.setattr(cluster, "WAIT_SECONDS", 0.3)
        with pytest.raises(RunError, match="No scheduler answered"):
            run(study, store, scheduler=address)
    scheduler = programs.scheduler(port)
    with monkeypatch.context() as patch:
        patch.setattr(runner, "WAIT_SECONDS", 0.3)
        with pytest.raises(RunError, match="no workers"):
            run(study, store, scheduler=address)
    with Client(address, set_as_default=False) as connected, ThreadPoolExecutor() as pool:
        running = pool.submit(run, study, store, client=connected)
        wait_for(lambda: connected.futures)
        kill(scheduler)
        with pytest.raises(RunError, match="scheduler has gone"):
            running.result(180)
    assert_same(run(study, store), run(study))


def test_a_script_needs_no_main_guard(tmp_path, programs):
    study = write_study(tmp_path)
    script = "import netensemble as ne\nprint('begun')\nne.run('study.toml', 's.zarr', workers=2)"
    (tmp_path / "script.py").write_text(script)
    output = programs.run(sys.executable, "script.py")
    assert output.count("begun") == 1 and "Traceback" not in output and "Warning" not in output
    assert_same(ne.open(tmp_path / "s.zarr"), run(study))


def test_a_notebook_runs_a_study_with_its_own_function(tmp_path):
    nbclient = pytest.importorskip("nbclient")
    from nbformat.v4 import new_code_cell, new_notebook

    study = write_study(tmp_path)
    cells = [
        "import netensemble as ne, tomllib\ndef twice(A): return 2 * A.sum(axis=0)",
        "study = tomllib.loads(open('study.toml').read()) | {'keep': {'measures': [twice]}}",
        "ne.run(study, 's.zarr', workers=2)",
        "assert ne.run(study).twice.sum() == ne.open('s.zarr').twice.sum() == 24 * 4 * 60",
    ]
    notebook = new_notebook(cells=list(map(new_code_cell, cells)))
    nbclient.execute(notebook, cwd=tmp_path, timeout=180)
    assert "100%" in "".join(shown.get("text", "") for shown in notebook.cells[2].outputs)
    assert_same(ne.open(tmp_path / "s.zarr").energy, run(study).energy)
