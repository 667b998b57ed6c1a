"""The `bandit-arena` command."""

import io
import sys
import warnings

from bandit_arena.cli.commands import app


def main() -> None:
    """Run the command, and report what is wrong with its input without a traceback."""
    warnings.formatwarning = lambda message, *_, **__: f"Warning: {message}\n"
    if isinstance(sys.stdout, io.TextIOWrapper):  # a redirected one may lack a name's letters
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app()
    except Exception as error:
        from bandit_arena.runner.blame import users_line
        from bandit_envs.text import inert

        expected = isinstance(error, ValueError | TypeError | OSError | ImportError | MemoryError)
        if not (expected or users_line(error) or hasattr(error, "__notes__")):
            raise  # a fault of ours, for which the traceback helps
        message = str(error) if expected else f"{type(error).__name__}: {error}"
        lines = [f"Error: {message}{users_line(error)}", *getattr(error, "__notes__", [])]
        sys.exit(inert("\n".join(lines), keep="\n"))
