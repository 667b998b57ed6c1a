"""Opens a saved agent, in whichever form."""

import os
from pathlib import Path
from typing import cast

from bandit_agents.agent import Agent
from bandit_agents.compiled import REFERENCE
from bandit_agents.saving.archive import FORMAT, resume
from bandit_agents.saving.pickles import load_pickle
from bandit_envs.data.archives import load_arrays


def load_agent(path: str | os.PathLike[str]) -> Agent:
    """The agent that `agent.save` wrote, or that release 0.1.0 pickled. It runs no code from it."""
    path = Path(path).expanduser()
    with path.open("rb") as file:
        is_archive = file.read(2) == b"PK"
    if not is_archive:
        return load_pickle(path)
    facts, arrays = load_arrays(path, "a saved agent")
    if "agent" not in facts:
        raise ValueError(f"{path} is not a saved agent.")
    if facts["format"] != FORMAT:
        raise ValueError(
            f"{path} has format {facts['format']}, and this release reads {FORMAT}. "
            "Upgrade bandit-envs to read it."
        )
    try:
        kinds = {kind.__name__: kind for kind in REFERENCE}
        agent = kinds[facts["agent"]](**facts["options"])
        if "rules" in facts:
            resume(agent, facts, arrays)
    except (KeyError, TypeError, ValueError) as error:
        raise ValueError(
            f"{path} is damaged, or holds an agent that is not known: {error}."
        ) from error
    return cast(Agent, agent)
