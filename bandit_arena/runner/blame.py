"""Says whose code an error came from, and from which line."""

import importlib
import traceback
from pathlib import Path

import gymnasium

from bandit_arena.output.failure import Failure
from bandit_envs.adversaries import functions
from bandit_envs.adversaries.users import batch, means, runs
from bandit_envs.envs.single import GameEnv
from bandit_envs.inspection.origins import OUR_PACKAGES, is_library_file
from bandit_envs.rules import Rules
from bandit_envs.wrappers.regret import RegretWrapper

OUR_FOLDERS = [Path(importlib.import_module(package).__path__[0]) for package in OUR_PACKAGES]
# These call a user's adversary, and check what it gives.
ADVERSARYS_FILES = [module.__file__ for module in (batch, functions, means, runs)]
ADVERSARYS_FILES.append(str(Path(runs.__file__).with_name("jitted.py")))  # slow to import


def failure_from(error: Exception, agent: str, adversary: str, seed: int, round: int) -> Failure:
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    owners = [frame.f_locals.get("self") for frame in frames]
    callers = [one for one in owners if isinstance(one, gymnasium.Wrapper | GameEnv)]
    culprit = ""
    if any(frame.f_code.co_filename in ADVERSARYS_FILES for frame in frames):
        culprit = f"The adversary {adversary}"
    elif callers and type(callers[-1]) not in (GameEnv, RegretWrapper):
        culprit = f"The wrapper {type(callers[-1]).__name__}"
    text = "".join(traceback.format_exception(error))
    return Failure(agent, seed, round, described(error), text, culprit)


def described(error: BaseException) -> str:
    """An error in a line: its type, its message, the user's line, and any advice."""
    notes = list(getattr(error, "__notes__", []))
    if isinstance(error, AttributeError) and isinstance(error.obj, Rules):
        notes.append("An agent is handed the game's Rules and never the env: see self.rules.")
    return " ".join([f"{type(error).__name__}: {error}{users_line(error)}", *notes])


def users_line(error: BaseException) -> str:
    """Such as " (mine.py, line 12)", or nothing if no frame is the user's."""
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        path = Path(frame.filename)
        compiled = path.suffix in (".pyx", ".pxi")  # a library's, with no folder to show it
        if not (
            compiled
            or is_library_file(frame.filename)
            or any(map(path.is_relative_to, OUR_FOLDERS))
        ):
            return f" ({path.name}, line {frame.lineno})"
    return ""
