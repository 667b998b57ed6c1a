"""The `bandit-arena` command."""

import sys
import warnings

from bandit_arena.cli.commands import app


def main() -> None:
    """Run the command, and report what is wrong with its input without a traceback."""
    warnings.formatwarning = lambda message, *_, **__: f"Warning: {message}\n"
    try:
        app()
    except (ValueError, TypeError, OSError, ImportError, MemoryError) as error:
        from bandit_arena.blame import users_line

        sys.exit(
            "\n".join([f"Error: {error}{users_line(error)}", *getattr(error, "__notes__", [])])
        )
