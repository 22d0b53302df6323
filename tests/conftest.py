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
