"""Sweeps on a real Slurm."""

import re
import signal
import stat

import pytest
from reference.processes import COMMAND, Programs, contents, n_marks, wait_for
from reference.services import Slurm

import netensemble as ne


@pytest.fixture(scope="module")
def running_slurm(require, tmp_path_factory):
    require("slurmctld", "slurmd", "sbatch", own_network=True)
    with Programs(tmp_path_factory.mktemp("slurm")) as programs:
        yield Slurm(programs)


@pytest.fixture
def slurm(running_slurm):
    yield running_slurm
    running_slurm.cancel_all()


@pytest.fixture
def queued(slurm, programs, deploy, study, tmp_path):
    """Starts a run with the cluster file of deploy/, made small."""

    def start(more="", **changes):
        text = (deploy / "slurm" / "cluster.toml").read_text()
        for key, value in ({"jobs": 2, "cores": 1} | changes).items():
            text = re.sub(rf"(?m)^{key} = .*", f"{key} = {value!r}", text)
        hosts = 'host = "127.0.0.1"\nworker_extra_args = ["--host", "127.0.0.1"]'
        (tmp_path / "cluster.toml").write_text(
            f'{text}\n{hosts}\nshared_temp_directory = "keys"\n{more}'
        )
        options = ["--store", "s.zarr", "--cluster", "cluster.toml"]
        return programs.start(*slurm.inside, *COMMAND, "run", study, *options)

    return start


def test_jobs_use_tls_and_are_replaced(slurm, queued, local_run, tmp_path):
    driver = queued()
    wait_for(lambda: n_marks(tmp_path / "s.zarr") or driver.poll() is not None)
    driver.send_signal(signal.SIGSTOP)
    first = slurm.jobs()
    assert len(first) == 2, driver.output()
    [key] = tmp_path.glob("keys/*/key.pem")
    secret = key.read_text().splitlines()[1]
    assert [stat.S_IMODE(x.stat().st_mode) for x in (key, key.parent)] == [0o600, 0o700]
    script = slurm.ask("scontrol", "write", "batch_script", first[0], "-")
    assert "tls://127.0.0.1" in script and "--lifetime 3300s" in script
    listening = [line for line in slurm.ask("ss", "-ltnp").splitlines() if "python" in line]
    assert listening and all("127.0.0.1:" in line for line in listening)
    slurm.ask("scancel", "--signal=KILL", *first)
    driver.send_signal(signal.SIGCONT)

    assert driver.wait(180) == 0, driver.output()
    assert contents(tmp_path / "s.zarr") == local_run
    wait_for(lambda: not slurm.jobs())
    logs = [path.read_text() for path in tmp_path.glob("logs/*.err")]
    assert len(logs) > 2 and not list(tmp_path.glob("keys/*"))
    assert secret not in "".join([script, driver.output(), *logs])
    assert "Traceback" not in driver.output()


def test_workers_retire_at_their_wall_time_and_the_sweep_goes_on(
    slurm, queued, local_run, tmp_path
):
    """The first job is too short for any block: its worker is stuck in an import."""
    slow = "mkdir first && export PYTHONPATH=$PWD/slow"
    (tmp_path / "slow").mkdir()
    (tmp_path / "slow" / "netensemble.py").write_text(
        "import os, time\ntime.sleep(19)\nos._exit(0)"
    )
    driver = queued(f"job_script_prologue = [{slow!r}]", jobs=1, walltime="20s")
    assert driver.wait(200) == 0, driver.output()
    assert contents(tmp_path / "s.zarr") == local_run
    logs = [path.read_text() for path in sorted(tmp_path.glob("logs/*.err"))]
    assert len(logs) > 1 and "worker-lifetime-reached" in logs[0]


def test_jobs_that_cannot_start_end_the_run(slurm, queued, tmp_path):
    driver = queued('job_script_prologue = ["exit 1"]', jobs=1)
    assert driver.wait(180) == 1
    assert "3 jobs in a row ended with nothing done" in driver.output()
    assert "3 jobs in a row" in ne.status(tmp_path / "s.zarr").failures[0]
    driver = queued('queue = "nowhere"')
    assert driver.wait(180) == 1 and "invalid partition" in driver.output()
    assert "Traceback" not in driver.output()


def test_sigterm_cancels_the_jobs(slurm, queued, tmp_path):
    driver = queued('job_extra_directives = ["--hold"]')
    wait_for(lambda: len(slurm.jobs()) == 2)
    driver.terminate()
    assert driver.wait(180) == 3, driver.output()
    assert not slurm.jobs() and not list(tmp_path.glob("keys/*"))


def test_an_array_and_then_one_node(slurm, programs, deploy, study, local_run, tmp_path):
    def submit(script, *options):
        command = ["sbatch", "--cpus-per-task=1", *options, deploy / "slurm" / script]
        programs.run(*slurm.inside, *command, study, "--store", "s.zarr")
        wait_for(lambda: not slurm.jobs())
        return [path.read_text() for path in sorted(tmp_path.glob("slurm-*.out"))]

    outputs = submit("array.sbatch", "--array=0-2")
    assert len(outputs) == 3 and not any("Error" in output for output in outputs)
    assert contents(tmp_path / "s.zarr") == local_run
    assert any("Nothing is left to do" in output for output in submit("node.sbatch"))
