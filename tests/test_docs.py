"""Runs the examples of the README and the docs, page by page, on small made-up files."""

import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import numpy as np
import pytest
import scipy.io
import typer
from reference import brains

import netensemble as ne
from netensemble.ensemble.cli.app import app

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *ROOT.glob("examples/*/README.md")]

# Shell lines that are not run here, by a part of their text.
NOT_RUN = {
    ".venv/bin/netensemble demo": ".ci/run runs it",
    ".venv/bin/pytest": ".ci/run runs it",
    "pytest tests/deploy": ".ci/run runs these tests",
    "deploy/make-certificate": "tests/deploy runs the script",
    "kubectl apply": "tests/deploy applies the manifests",
    "kubectl create secret": "needs the user's cluster and keys",
    "# downloads the six networks": "needs the internet; the next line is the same with --data",
}
# A ```py block is a fragment of a module, and is run among that module's names.
FRAGMENT_OF = {"architecture.md": "netensemble.models.rules"}
# What a ```toml block leaves out comes from here.
STUDY = {
    "data": {"observed": "sub-01.csv", "coordinates": "atlas.csv"},
    "model": {"rule": "matching", "eta": [-3, -2], "gamma": [0.1, 0.3]},
}


def blocks(page, language):
    return re.findall(rf"^ *```{language}\n(.*?)^ *```$", page.read_text("utf-8"), re.M | re.S)


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def pages_with(*languages):
    pages = [page for page in PAGES if any(blocks(page, each) for each in languages)]
    return pytest.mark.parametrize("page", pages, ids=name_of)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """Under the names that the docs use."""
    folder = tmp_path_factory.mktemp("files")
    distance = brains.distances(12)
    weights = np.exp(-distance / 50) - np.eye(12)
    A, B, C, D = (brains.network(distance, 24, seed) * weights for seed in range(4))
    tables = {"atlas": brains.coordinates(12), "d": distance, "fibre_lengths": distance}
    tables |= {"sub-01": A, "sub-02": B, "new/sub-101": C, "new/sub-102": D}
    tables |= {"brain": A, "cohort/a": A, "cohort/b": B}
    directed = ne.generate("apa", n_nodes=20, mean_degree=4).adjacency.values[0]
    tables["macaque47"] = directed
    for name in "cat52", "cat95", "macaque47", "roget", "canton", "kyeburn":
        tables[f"FOLDER/{name}"] = directed
    for name, table in tables.items():
        (folder / name).parent.mkdir(exist_ok=True)
        np.savetxt(folder / f"{name}.csv", table, delimiter=",")
    (folder / "participants.tsv").write_text("participant_id\tage\nsub-01\t9\nsub-02\t11\n")
    scipy.io.savemat(folder / "network.mat", {"A": A})
    scipy.io.savemat(folder / "connectome.mat", {"A": A, "adjacency": A})
    scipy.io.savemat(folder / "demo.mat", {"Aseed": A > 0.7})
    ne.export(ne.generate("apa", n_nodes=20, mean_degree=4), folder / "foodweb.graphml")
    study = brains.study(str(folder / "sub-01.csv"), distance, replicates=5)
    ne.run(study, folder / "sweep.zarr", progress=False)
    shutil.copytree(
        ROOT / "examples", folder / "examples", ignore=shutil.ignore_patterns("*.zarr*", "*-fit")
    )
    return folder


def run(*command, cwd=None):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    env = os.environ | {"PATH": path}
    done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pages_with("toml", "sh")
def test_studies_and_commands_run(page, files, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(files, tmp_path / "files"))
    for block in blocks(page, "toml"):
        study = tomllib.loads(block)
        if study.keys() >= STUDY.keys():
            Path("study.toml").write_text(block, "utf-8")
        else:
            study |= {name: keys | study.get(name, {}) for name, keys in STUDY.items()}
        ne.plan(study)
    for block in blocks(page, "sh"):
        lines = [line for line in block.splitlines() if not any(x in line for x in NOT_RUN)]
        for line in lines:
            assert line.startswith(("netensemble ", "python ", "cd ")), "list it in NOT_RUN"
        # sh -e would pass over a failure on the left of &&.
        run("sh", "-c", "".join(f"{line}\n[ $? = 0 ] || exit 1\n" for line in lines))


@pages_with("python", "py")
def test_python_runs_in_an_empty_folder(page, tmp_path):
    code = blocks(page, "python")
    for block in blocks(page, "py"):
        code += [f"from {FRAGMENT_OF[page.name]} import *", block]
    (tmp_path / "page.py").write_text("\n".join(code), "utf-8")
    run(sys.executable, "page.py", cwd=tmp_path)


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_commands_and_functions_exist(page):
    text = page.read_text("utf-8")
    for target in re.findall(r"\]\((?!http|#)([^)#]+)", text):
        assert (page.parent / target).exists(), target
    for name in re.findall(r"\bne\.(\w+)", text):
        assert name in dir(ne)

    options = {
        name: {option for each in command.params for option in each.opts + each.secondary_opts}
        for name, command in typer.main.get_command(app).commands.items()
    }
    options[""] = {"--help", "--memory-limit"}.union(*options.values())  # the second is Dask's
    for command, rest in re.findall(
        r"`(?:netensemble ([a-z]+)|(?:netensemble )?(?=--))([^`]*)`", text
    ):
        assert set(re.findall(r"(?<!\S)--[\w-]+", f" {rest}")) <= options[command], rest


def test_no_example_is_passed_over():
    texts = "\n".join(page.read_text("utf-8") for page in PAGES)
    fences = re.findall(r"^ *```(.*)", texts, re.M)
    assert set(fences[::2]) <= {"sh", "toml", "python", "py", "text"}
    assert all(part in texts for part in NOT_RUN)


def test_every_public_name_loads_and_is_documented():
    reference = (ROOT / "docs" / "api.md").read_text("utf-8")
    for name in set(dir(ne)) - {"__version__"}:
        assert getattr(ne, name).__doc__
        assert f"::: netensemble.{name}\n" in reference
