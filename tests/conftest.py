import os
from pathlib import Path

import numpy as np
import pytest


@pytest.fixture(scope="session")
def data():
    """The folder of real networks."""
    folder = os.environ.get("NETENSEMBLE_DATA")
    if not folder:
        pytest.skip("set NETENSEMBLE_DATA to the folder of real networks")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def calm90(data):
    return dict(np.load(data / "connectomes" / "calm90.npz"))


@pytest.fixture
def small_blocks(monkeypatch):
    """Call it with a number of networks, to give new stores blocks of that size."""
    from netensemble.ensemble.store import layout

    def shrink(n_networks):
        monkeypatch.setattr(layout, "_networks_per_block", lambda *_: n_networks)

    return shrink
