"""These tests need programs that `.ci/services` installs."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from reference.processes import Programs, contents, write_study
from reference.stores import run


def _lacking(reason):
    if os.environ.get("NETENSEMBLE_REQUIRE_SERVICES") == "1":
        pytest.fail(reason)
    pytest.skip(reason)


@pytest.fixture(scope="session")
def require():
    def check(*programs, own_network=False):
        for name in (*programs, *["unshare", "nsenter", "ip"] * own_network):
            if not shutil.which(name):
                _lacking(f"needs {name}: see .ci/services")
        if own_network and subprocess.run(["unshare", "--net", "--uts", "true"]).returncode:
            _lacking("needs the right to make a network namespace")

    return check


@pytest.fixture(scope="session")
def deploy():
    return Path(__file__).parents[2] / "deploy"


@pytest.fixture
def programs(tmp_path, monkeypatch):
    """They find this environment's `netensemble` and `dask`."""
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    with Programs(tmp_path) as started:
        yield started


@pytest.fixture(scope="session")
def study(tmp_path_factory):
    """A few seconds' work, in some tens of blocks."""
    return write_study(tmp_path_factory.mktemp("study"), replicates=20_000)


@pytest.fixture(scope="session")
def local_run(study):
    run(study, study.with_suffix(".zarr"))
    return contents(study.with_suffix(".zarr"))
