import json
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import typer
from typer.testing import CliRunner

import netensemble as ne
from netensemble.ensemble.cli import fit as commands
from netensemble.ensemble.demo import brain_shaped
from netensemble.ensemble.fit.participants import read_participants

FILES = ["sub-01_conn.csv", "sub-02_conn.csv"]
QUICK = ["--rules", "spatial,matching", "--grid", "8", "--networks", "300"]
FIT = ["fit", *FILES, "--coordinates", "atlas.csv", *QUICK]


def invoke(*arguments):
    app = typer.Typer()
    app.command()(commands.fit)
    app.command()(commands.report)
    return CliRunner().invoke(app, arguments, catch_exceptions=False).stdout


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    places = brain_shaped(24)
    np.savetxt("atlas.csv", places, delimiter=",", header="x,y,z", comments="")
    for name, count in zip(FILES, (70, 80), strict=True):
        grown = ne.generate(coordinates=places, n_edges=count, rule="matching", eta=-2, gamma=0.3)
        np.savetxt(name, grown.adjacency.values[0], "%d", ",")


def test_files_give_a_study_a_table_and_a_report_and_no_work_is_repeated():
    Path("participants.tsv").write_text(
        "participant_id\tz\tgroup\teta\nsub-02\t-1.5\t=1+1\t7\nsub-01\tn/a\tNone\t8\n"
    )
    arguments = [*FIT, "--participants", "participants.tsv"]
    assert "ranks first" in invoke(*arguments)
    out = Path("netensemble-fit")
    table = pd.read_csv(out / "fits.csv", keep_default_na=False, dtype={"z": str})
    assert table[
        ["subject", "rule", "edge_count", "z", "group", "participant_eta"]
    ].values.tolist() == [
        ["sub-01_conn", "spatial", 70, "", "None", 8],
        ["sub-01_conn", "matching", 70, "", "None", 8],
        ["sub-02_conn", "spatial", 80, "-1.5", "'=1+1", 7],
        ["sub-02_conn", "matching", 80, "-1.5", "'=1+1", 7],
    ]
    study = tomllib.loads((out / "study.toml").read_text())
    assert study["data"]["observed"] == [f"../{name}" for name in FILES]

    (kept,) = (out / "sweep.zarr.fits").iterdir()
    written = kept.stat().st_mtime_ns
    invoke(*arguments)
    store = str(out / "sweep.zarr")
    answer = json.loads(invoke("fit", store, "--networks", "300", "--json"))
    np.testing.assert_allclose([row["eta"] for row in answer["fits"]], table["eta"])
    assert [row["rank"] for row in answer["ranking"]] == [1, 2]
    assert Path(answer["table"]) == Path("sweep-fit/fits.csv")
    assert invoke("report", store, "--networks", "300").strip() == "sweep.html"
    assert Path("sweep.html").read_bytes() == (out / "report.html").read_bytes()
    assert [path.stat().st_mtime_ns for path in kept.parent.iterdir()] == [written]

    for name in ("fits.csv", "study.toml"):
        (out / name).write_text("my notes")
        with pytest.raises(ne.InputError, match="--overwrite"):
            invoke(*arguments)
        assert (out / name).read_text() == "my notes"
    invoke(*arguments, "--overwrite")
    with pytest.raises(ne.InputError, match="drop --seed"):
        invoke("fit", store, "--seed", "1")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["fit", *FILES], "--coordinates"),
        (["fit", "absent.csv", "--coordinates", "atlas.csv"], "absent.csv"),
        ([*FIT, "--rules", "matchin"], "matching"),
        ([*FIT, "--participants", "absent.tsv"], "absent.tsv"),
        ([*FIT, "--participants", "atlas.csv"], "several rows|matches a subject"),
        ([*FIT, "--networks", "10"], "networks"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(arguments, message):
    with pytest.raises(ne.InputError, match=message):
        invoke(*arguments)
    assert not Path("netensemble-fit").exists()


def test_participants_are_matched_by_whole_labels():
    Path("p.csv").write_bytes(b"\xef\xbb\xbfid,site\r\n1,007\r\n10,008\r\nsub-x,009\r\n\r\n")
    table = read_participants("p.csv", ["sub-10_ses-2", "sub-1", "x", "sub-100"])
    assert table["site"].fillna("").tolist() == ["008", "007", "009", ""]


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_participants_as_a_spreadsheet_saves_them(encoding):
    Path("p.tsv").write_bytes("participant_id\tsite\r\nsub-1\tMünchen\r\n".encode(encoding))
    assert read_participants("p.tsv", ["sub-1"])["site"].tolist() == ["München"]


@pytest.mark.parametrize(
    "text",
    [
        "participant_id;age;site\nsub-1;9,5;Oslo\n",
        "sep=,\nparticipant_id,age,site,\nsub-1, 9.5, Oslo,\n",
        'Our cohort,,\n,,\nParticipant ID,age,site\n"sub-1",9.5,Oslo\n,,\n',
        "participant_id\tage\tsite\nsub-1\t9.5\tOslo\nsub-2\tn/a\n",
    ],
)
def test_participants_under_a_title_and_with_any_separator(text):
    Path("p.csv").write_text(text)
    row = read_participants("p.csv", ["sub-1"]).iloc[0].to_dict()
    assert row == {"participant_id": "sub-1", "age": 9.5, "site": "Oslo"}


@pytest.mark.parametrize("text", ["Our cohort\nid,age\n1,9\n", "id,age,age\n1,9,10\n"])
def test_participants_whose_columns_lack_names_are_refused(text):
    Path("p.csv").write_text(text)
    with pytest.raises(ne.InputError, match=r"a name of its own|No participant"):
        read_participants("p.csv", ["sub-1"])
