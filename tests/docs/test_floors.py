"""The lowest versions that we declare are low enough for Colab, and high enough to work."""

import sys
import tomllib

import pytest
import typer
from packaging.requirements import Requirement

from bandit_arena.cli import main
from bandit_arena.cli.commands import app
from helpers import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
DECLARED = {each.name: each.specifier for each in map(Requirement, PROJECT["dependencies"])}
COMMANDS = list(typer.main.get_command(app).commands)
COLAB = {
    "matplotlib": "3.10.0",
    "numba": "0.61.2",
    "numpy": "2.1.3",
    "pandas": "2.2.2",
    "pyarrow": "18.0.0",
    "rich": "13.9.0",
    "scipy": "1.16.3",
}
BROKEN = [
    ("openpyxl", "3.1.2"),  # pandas 3 refuses to read a spreadsheet with it
    ("openpyxl", "3.1.4"),
    ("scipy", "1.15.0"),  # its SLSQP warns when a step crosses a bound
    ("typer", "0.15.0"),  # with a current Click, --help crashes
    ("typer", "0.16.0"),  # with a current Click, a missing argument arrives as None
    ("typer", "0.17.4"),
]


@pytest.fixture
def arena(monkeypatch, capsys):
    """Runs the command, and returns (exit status, what it printed on either stream)."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["bandit-arena", *arguments])
        with pytest.raises(SystemExit) as ended:
            main()
        printed = capsys.readouterr()
        return ended.value.code, printed.out + printed.err

    return run


@pytest.mark.parametrize(("name", "version"), COLAB.items())
def test_installing_on_colab_replaces_nothing(name, version):
    assert version in DECLARED[name]


@pytest.mark.parametrize(("name", "version"), BROKEN)
def test_a_release_known_to_break_is_excluded(name, version):
    assert version not in DECLARED[name]


def test_the_apps_help_names_every_command(arena):
    status, printed = arena("--help")
    assert status == 0
    assert [command for command in COMMANDS if command not in printed] == []


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_has_help(arena, command):
    status, printed = arena(command, "--help")
    assert status == 0
    assert "Usage:" in printed
    assert command in printed


def test_a_missing_argument_gets_a_message(arena):
    status, printed = arena("check")
    assert status == 2
    assert "Missing argument" in printed
