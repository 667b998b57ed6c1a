import importlib
import os
import sys
import textwrap
from pathlib import Path

import matplotlib
import pytest
from matplotlib import pyplot

import bandit_envs  # noqa: F401
from bandit_arena.cli import main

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


@pytest.fixture
def arena(tmp_path, monkeypatch, capsys):
    """Runs the command in an empty folder, and returns (exit status, what it printed)."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["bandit-arena", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code, capsys.readouterr().out

    return run


@pytest.fixture
def module(tmp_path, monkeypatch):
    """Writes a user's module and imports it, as opposed to running it as a script."""
    monkeypatch.syspath_prepend(tmp_path)
    names = []

    def write(source, name="students_module"):
        header = "import numpy as np\nfrom bandit_agents import Agent\n"
        (tmp_path / f"{name}.py").write_text(header + textwrap.dedent(source))
        importlib.invalidate_caches()
        names.append(name)
        return importlib.import_module(name)

    yield write
    for name in names:
        sys.modules.pop(name, None)
