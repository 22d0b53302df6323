import subprocess
import sys

import numpy as np
import pytest
from reference import brains
from reference.commands import as_json, netensemble

import netensemble as ne
from netensemble.ensemble.study import read_study

STUDY = """# Étude
replicates = 3

[data]
observed = "brain.npz#A"
distance = "brain.npz#D"

[model]
rule = ["spatial", "matching"]
eta = { start = -3, stop = -1, num = 3 }
gamma = [0.1, 0.3]
"""


@pytest.fixture
def study(tmp_path):
    distance = brains.distances(24)
    np.savez(tmp_path / "brain.npz", A=brains.network(distance, 60), D=distance)
    (tmp_path / "study.toml").write_text(STUDY, encoding="utf-8")
    return tmp_path / "study.toml"


def test_plan_run_status_score_and_plot(study, tmp_path):
    store = tmp_path / "study.zarr"
    plan = as_json("plan", study, "--workers", 2)
    assert plan["networks"] == 27 and min(plan["seconds"], plan["memory"], plan["disk"]) > 0
    assert not store.exists()
    ran = netensemble("run", study)
    assert "24 nodes, 60 edges" in ran.stderr and "27 of 27" in ran.stdout
    assert as_json("status", store).items() >= {"done": 27, "total": 27, "state": "done"}.items()

    np.save(tmp_path / "sub-2.npy", brains.network(brains.distances(24), 70))
    netensemble("score", store, tmp_path / "sub-2.npy", "--measure", "degree,density")
    result = ne.open(store)
    assert result.subject.values.tolist()[1] == "sub-2"
    assert result.degree.sum("node").max(("rule", "eta", "gamma", "replicate")).values.tolist() == [
        120,
        140,
    ]
    netensemble("plot", store, "-o", tmp_path / "plot.svg", "--subject", "sub-2")
    assert "<svg" in (tmp_path / "plot.svg").read_text()
    assert "Nothing is left to do" in netensemble("run", study).stderr
    study.write_text(STUDY.replace("replicates = 3", "replicates = 4"), encoding="utf-8")
    assert "subject sub-2 is missing" in netensemble("run", study, status=2).stderr


def test_bad_input_is_one_message(study):
    study.write_text(STUDY.replace("gamma", "gama"), encoding="utf-8")
    refused = netensemble("run", study, status=2)
    assert refused.stderr.count("\n") == 1 and "Did you mean 'gamma'" in refused.stderr
    assert not study.with_suffix(".zarr").exists()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_study_saved_on_windows_is_the_same(study, encoding):
    clean = read_study(study)
    study.write_bytes(STUDY.replace("\n", "\r\n").encode(encoding))
    assert read_study(study) == clean


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (STUDY.replace("brain.npz#A", r"C:\data\A.csv").encode(), "single quotes"),
        (STUDY.replace("= 3\n", "3\n").encode(), "line 2"),
        (b"", "`model` is missing"),
        (STUDY.replace("brain.npz#A", "lost.csv").encode(), "lost.csv"),
        (STUDY.replace("[model]", "[modle]").encode(), "Did you mean 'model'"),
        (b"functions = { f = 'os.system' }\n" + STUDY.encode(), "functions"),
    ],
)
def test_a_bad_study_file_is_refused(study, content, message):
    study.write_bytes(content)
    with pytest.raises(ne.InputError, match=message):
        ne.plan(study)


def test_help_imports_nothing_heavy():
    script = (
        "import sys; from netensemble.ensemble.cli.app import app;"
        "app(['--help'], standalone_mode=False);"
        "print('heavy:', sorted({'numpy', 'pydantic', 'xarray', 'numba'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).endswith(
        "heavy: []\n"
    )


def test_the_demo_recovers_what_it_planted(tmp_path):
    outcome = as_json("demo", cwd=tmp_path)
    planted, recovered = outcome["planted"], outcome["recovered"]
    assert recovered["rule"] == planted["rule"]
    assert recovered["eta"] == pytest.approx(planted["eta"], abs=0.6)
    assert recovered["gamma"] == pytest.approx(planted["gamma"], abs=0.11)
    assert (tmp_path / outcome["plot"]).read_bytes().startswith(b"\x89PNG")
