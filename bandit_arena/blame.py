"""Points at the line of a user's own code from which an error came."""

import traceback
from pathlib import Path

import bandit_agents
import bandit_envs
from bandit_envs.engine.fingerprint import LIBRARIES

OURS = tuple(
    str(Path(str(file)).parent) for file in (bandit_envs.__file__, bandit_agents.__file__, __file__)
)


def users_line(error: BaseException) -> str:
    """Such as " (mine.py, line 12)", or nothing if no frame is the user's."""
    frames = traceback.extract_tb(error.__traceback__)
    own = [
        frame for frame in frames if not frame.filename.startswith((*LIBRARIES, *OURS, "<frozen"))
    ]
    return f" ({Path(own[-1].filename).name}, line {own[-1].lineno})" if own else ""
