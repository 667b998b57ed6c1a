"""The command explains itself."""

import sys

import pytest
import typer

from bandit_arena.cli import main
from bandit_arena.cli.commands import app

COMMANDS = list(typer.main.get_command(app).commands)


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
