"""Downloads, from a server on loopback."""

import hashlib
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

import netensemble as ne
from netensemble.ensemble.inputs import Data, datasets, load

TRIANGLE = b"0,1,1\n1,0,1\n1,1,0\n"


@pytest.fixture
def served(tmp_path, monkeypatch):
    """The folder that stands in for the host, and its address."""
    (root := tmp_path / "served").mkdir()
    server = ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=root)
    )
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    address = f"http://127.0.0.1:{server.server_port}"
    monkeypatch.setenv("NETENSEMBLE_MIRROR", address)
    monkeypatch.setenv("NETENSEMBLE_DOWNLOADS", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    yield root, address
    server.shutdown()
    server.server_close()


@pytest.fixture
def tiny(served, monkeypatch):
    entry = {"credit": "Euclid", "repository": "a/b", "commit": "c0", "observed": "t.csv"}
    entry["sha256"] = {"t.csv": hashlib.sha256(TRIANGLE).hexdigest()}
    monkeypatch.setitem(datasets.catalogue(), "tiny", entry)
    (served[0] / "a/b/c0").mkdir(parents=True)
    return served[0] / "a/b/c0/t.csv"


def test_a_data_set_is_checked_credited_and_kept(tiny):
    with pytest.raises(ne.InputError, match=r"could not be downloaded.*save it as"):
        ne.read("dataset:tiny")
    tiny.write_bytes(TRIANGLE.replace(b"1", b"2"))
    with pytest.raises(ne.InputError, match="pinned hash"):
        ne.read("dataset:tiny")
    tiny.write_bytes(TRIANGLE)
    assert "Euclid" in ne.read("dataset:tiny").attrs["credit"]
    tiny.unlink()
    inputs = load(Data(observed="dataset:tiny"))
    assert "3 edges" in inputs.describe()
    assert "Euclid" in inputs.describe()
    with pytest.raises(ne.InputError, match="has no distance"):
        load(Data(distance="dataset:tiny"))
    with pytest.raises(ne.InputError, match="Did you mean 'macaque47'"):
        ne.read("dataset:macaque")


@pytest.mark.filterwarnings("ignore:Dropped .* diagonal")
@pytest.mark.parametrize("name", list(datasets.catalogue()))
def test_each_pinned_hash_is_that_of_the_real_file(served, data, name):
    entry = datasets.catalogue()[name]
    by_hash = {hashlib.sha256(p.read_bytes()).hexdigest(): p for p in (data / "as-saved").iterdir()}
    for remote, digest in entry["sha256"].items():
        path = Path(served[0], entry["repository"], entry["commit"], remote)
        path.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(by_hash[digest], path)
    keys = {
        key: f"dataset:{name}" for key in ("observed", "distance", "coordinates") if key in entry
    }
    inputs = load(Data(**keys))
    assert str(inputs.n_nodes) in name or inputs.n_nodes in (109, 98, 1022)


def test_a_file_at_an_address(served):
    root, address = served
    (root / "t.csv").write_bytes(TRIANGLE)
    assert ne.read(f"{address}/t.csv").sum() == 6
    with pytest.raises(ne.InputError, match="could not be fetched") as refusal:
        ne.read(address.replace("://", "://me:secret@") + "/none.csv?key=secret")
    assert "secret" not in str(refusal.value)
