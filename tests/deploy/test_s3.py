"""Stores on a real S3 server."""

import json
import shlex
import signal
import sys

import pytest
import yaml
from reference.processes import COMMAND, Programs, contents, free_ports, wait_for, write_study
from reference.services import KEY, SECRET, SeaweedFS

import netensemble as ne


@pytest.fixture(scope="module")
def s3(require, tmp_path_factory):
    require("weed")
    with Programs(tmp_path_factory.mktemp("s3")) as programs:
        yield SeaweedFS(programs)


def test_a_scheduler_and_workers_with_tls(s3, require, programs, deploy, study, local_run):
    """With the commands and settings of the Compose file."""
    require("openssl")
    programs.run(deploy / "make-certificate", "tls")
    assert (programs.folder / "tls" / "tls.key").stat().st_mode & 0o077 == 0
    address = f"127.0.0.1:{free_ports(1)[0]}"
    text = (deploy / "compose.yaml").read_text().replace("scheduler:8786", address)
    services = yaml.safe_load(text.replace("/run/secrets", f"{programs.folder}/tls"))["services"]

    def start(name, *more, env=s3.environment):
        command = shlex.split(services[name]["command"].replace("study.toml", str(study)))
        return programs.start(*command, *more, env=services[name]["environment"] | env)

    start("scheduler", env={})
    for _ in range(2):
        start("worker", "--host", "127.0.0.1")
    driver = start("run", "--store", "s3://sweeps/tls.zarr")
    assert driver.wait(180) == 0, driver.output()
    stored = contents("s3://sweeps/tls.zarr", **s3.options)
    assert stored == local_run
    assert not s3.files().find("sweeps/tls.zarr.run")
    assert "Traceback" not in driver.output() and "Unclosed" not in driver.output()
    written = "".join(process.output() for process in programs.started) + str(stored)
    assert KEY not in written and SECRET not in written

    bare = [*COMMAND, "run", study, "--store", "s.zarr", "--scheduler", f"tls://{address}"]
    refusal = programs.run(*bare, status=2)
    assert "certificates" in refusal and "Traceback" not in refusal


def test_parts_outlast_an_outage_and_damage_is_mended(s3, programs, study, local_run):
    url, env = "s3://sweeps/parts.zarr", s3.environment
    command = [*COMMAND, "run", study, "--store", url, "--workers", 1]
    parts = [programs.start(*command, "--part", f"{at}/2", env=env) for at in (1, 2)]
    firsts = sorted(key for key in local_run if "/done/c." in key)[:2]  # one of each part
    wait_for(lambda: all(s3.files().exists(url + key) for key in firsts))
    for part in parts:
        part.send_signal(signal.SIGSTOP)
    s3.stop()
    for part in parts:
        part.send_signal(signal.SIGCONT)
    s3.start()
    for part in parts:
        assert part.wait(180) == 0 and "Traceback" not in part.output(), part.output()
    assert contents(url, **s3.options) == local_run

    chunk = "edges/c.1.0.0.0"
    s3.files().pipe_file(f"{url}/{chunk}", local_run[f"/{chunk}"][:100])
    found = programs.run(*COMMAND, "status", url, "--verify", "--json", status=3, env=env)
    assert json.loads(found)["damaged"] == [chunk]
    programs.run(*command, env=env)
    assert contents(url, **s3.options) == local_run


def test_adding_to_a_store(s3, programs, tmp_path):
    for replicates, more in (2, ""), (3, '[keep]\nmeasures = ["degree"]'):
        study = write_study(tmp_path, replicates, more)
        programs.run(*COMMAND, "run", study, "--store", "s3://sweeps/more.zarr", env=s3.environment)
        ne.run(study, tmp_path / "s.zarr", progress=False)
    assert contents("s3://sweeps/more.zarr", **s3.options) == contents(tmp_path / "s.zarr")
    opened = "ne.open('s3://sweeps/more.zarr')"
    code = f"import netensemble as ne; assert {opened}.equals(ne.open('s.zarr'))"
    assert not programs.run(sys.executable, "-c", code, env=s3.environment)


@pytest.mark.parametrize(
    "wrong",
    [{"AWS_SECRET_ACCESS_KEY": "another-secret"}, {"AWS_SESSION_TOKEN": "another-secret\n"}],
    ids=["secret", "token with a line end"],
)
def test_wrong_credentials_are_not_shown(s3, programs, study, wrong):
    command = [*COMMAND, "run", study, "--store", "s3://sweeps/no.zarr"]
    output = programs.run(*command, status=1, env=s3.environment | wrong)
    assert "Error: Cannot list s3://sweeps/no.zarr" in output
    assert "another-secret" not in output and KEY not in output and "Traceback" not in output
