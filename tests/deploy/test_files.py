"""The files of deploy/ that cannot run here, checked by their makers' own programs."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from reference.processes import wait_for, write_study
from reference.services import own_network

import netensemble as ne
from netensemble.ensemble.running.cluster_file import read_cluster_file


def test_the_scripts(require, programs, deploy):
    require("shellcheck")
    scripts = [deploy / "make-certificate", *deploy.glob("slurm/*.sbatch")]
    programs.run("shellcheck", *scripts, deploy.parent / ".ci" / "services")


def test_compose(require, programs, deploy):
    require("docker-compose")
    command = ["docker-compose", "-f", deploy / "compose.yaml", "config", "--format", "json"]
    env = {"STUDY_FOLDER": "/study", "RUN_AS": "1000:1000"}
    services = json.loads(programs.run(*command, env=env))["services"]
    assert services.keys() == {"scheduler", "worker", "run"}
    assert not any("ports" in service for service in services.values())


@pytest.fixture
def home(tmp_path):
    """With the paths that the scheduled commands name."""
    (tmp_path / "sweep").mkdir()
    write_study(tmp_path / "sweep")
    (tmp_path / "netensemble").mkdir()
    (tmp_path / "netensemble" / ".venv").symlink_to(Path(sys.executable).parents[1])
    return tmp_path


def test_systemd(require, programs, deploy, home):
    require("systemd-analyze")
    units = [shutil.copy(unit, home) for unit in deploy.glob("schedule/netensemble.*")]
    env = {"HOME": str(home), "XDG_RUNTIME_DIR": str(home)}
    assert not programs.run("systemd-analyze", "--user", "verify", *units, env=env)


def test_cron(require, programs, deploy, home):
    require("crontab")
    programs.run("crontab", "-n", deploy / "schedule" / "crontab")
    command = (deploy / "schedule" / "crontab").read_text().splitlines()[-1].split(maxsplit=5)[5]
    for _ in range(2):
        programs.run("sh", "-c", command.replace("$HOME", str(home)), env={"PATH": "/usr/bin:/bin"})
    assert ne.status(home / "sweep" / "study.zarr").state == "done"
    assert (home / "sweep" / "run.log").read_text().count("Nothing is left to do") == 1


def test_kubernetes_admits_the_manifests(require, programs, deploy, tmp_path):
    """A real API server, under the strictest standard for pods. It has no nodes to run them."""
    require("etcd", "kube-apiserver", "kubectl", "openssl", own_network=True)
    inside = own_network(programs)
    programs.run(deploy / "make-certificate", "tls")
    (tmp_path / "tokens.csv").write_text("test,admin,1,system:masters\n")
    programs.start(*inside, "etcd", "--data-dir=etcd", "--unsafe-no-fsync")
    server = programs.start(
        *(*inside, "kube-apiserver", "--etcd-servers=http://127.0.0.1:2379", "--cert-dir=api"),
        *("--bind-address=127.0.0.1", "--advertise-address=127.0.0.1"),
        *("--endpoint-reconciler-type=none", "--service-cluster-ip-range=10.0.0.0/24"),
        *("--service-account-issuer=test", "--service-account-key-file=tls/tls.crt"),
        *("--service-account-signing-key-file=tls/tls.key", "--token-auth-file=tokens.csv"),
    )
    kubectl = [*inside, "kubectl", "--kubeconfig=/dev/null", f"--cache-dir={tmp_path}/cache"]
    kubectl += ["--server=https://127.0.0.1:6443", "--token=test", "--insecure-skip-tls-verify"]

    def is_ready():
        assert server.poll() is None, server.output()
        asked = subprocess.run([*kubectl, "get", "namespace", "default"], capture_output=True)
        return not asked.returncode

    wait_for(is_ready)
    standard = "pod-security.kubernetes.io/warn=restricted"
    programs.run(*kubectl, "label", "namespace", "default", standard)
    strictly = ["--validate=strict", "--warnings-as-errors"]
    output = programs.run(*kubectl, "apply", *strictly, "-k", deploy / "kubernetes")
    assert output.count(" created") == 6


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (("# queue", "qeue"), "Did you mean 'queue'"),
        (("walltime", "#"), "`walltime` is missing"),
        (('"01:00:00"', '"30:00"'), "`walltime` must be a duration"),
        (('"16GB"', '"plenty"'), "plenty"),
        (('"slurm"', '"torque"'), "'slurm', 'pbs', 'sge' or 'lsf'"),
        (("jobs = 8", "jobs = 0"), "`jobs` is 0"),
        (("# queue", "security"), "Unknown key 'security'"),
        (("=", ":"), "line 2"),
    ],
)
def test_a_bad_cluster_file_is_refused_before_any_work(deploy, tmp_path, change, message):
    pytest.importorskip("dask_jobqueue")
    path = tmp_path / "cluster.toml"
    path.write_text((deploy / "slurm" / "cluster.toml").read_text().replace(*change))
    with pytest.raises(ne.InputError, match=f"cluster.toml.*{message}"):
        ne.run(write_study(tmp_path), tmp_path / "s.zarr", cluster=path)
    assert not (tmp_path / "s.zarr").exists()


@pytest.mark.parametrize(
    ("system", "directive"),
    [("pbs", "walltime=01:00:00"), ("sge", "h_rt=01:00:00"), ("lsf", "#BSUB -W 01:00\n")],
)
def test_job_scripts_for_other_batch_systems(deploy, tmp_path, monkeypatch, system, directive):
    pytest.importorskip("dask_jobqueue")
    monkeypatch.setattr(shutil, "which", str)
    text = (deploy / "slurm" / "cluster.toml").read_text().replace('"slurm"', f'"{system}"')
    (tmp_path / "cluster.toml").write_text(text + "use_stdin = true" * (system == "lsf"))
    settings = read_cluster_file(tmp_path / "cluster.toml")
    script = settings.cluster_class.job_cls(**settings.job_options()).job_script()
    assert directive in script and "--lifetime 3300s" in script
    assert "--memory-limit 0" in script


def test_a_cluster_file_saved_on_windows_is_the_same(deploy, tmp_path, monkeypatch):
    pytest.importorskip("dask_jobqueue")
    monkeypatch.setattr(shutil, "which", str)
    path, text = tmp_path / "cluster.toml", (deploy / "slurm" / "cluster.toml").read_text()
    path.write_text(text)
    clean = read_cluster_file(path)
    path.write_bytes(text.replace("\n", "\r\n").encode("utf-16"))
    assert read_cluster_file(path) == clean
