import os
from pathlib import Path

import matplotlib
import pytest
from matplotlib import pyplot

import bandit_envs  # noqa: F401

matplotlib.use("Agg")
os.environ |= {"MPLBACKEND": "Agg", "SDL_VIDEODRIVER": "dummy", "SDL_AUDIODRIVER": "dummy"}
os.environ["OMP_NUM_THREADS"] = "1"  # the tests already use every core


@pytest.fixture
def data():
    """The folder of public tables named in CONTRIBUTING.md."""
    folder = os.environ.get("BANDIT_ENVS_DATA")
    if not folder:
        pytest.skip("BANDIT_ENVS_DATA is not set")
    return Path(folder)


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")
