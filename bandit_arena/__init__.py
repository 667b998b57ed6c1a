"""Plays agents on the games of `bandit_envs`, and turns the runs into tables and figures."""

from typing import TYPE_CHECKING

from bandit_envs.lazy import lazy_exports

if TYPE_CHECKING:
    from bandit_arena.checking import AgentCheckError as AgentCheckError
    from bandit_arena.checking import check_agent as check_agent
    from bandit_arena.comparing import compare as compare
    from bandit_arena.models.trained import Trained as Trained
    from bandit_arena.results import Results as Results
    from bandit_arena.search.worst_case import find_worst_case as find_worst_case
    from bandit_arena.suite import bench as bench
    from bandit_arena.sweeping import sweep as sweep
else:
    __getattr__, __all__ = lazy_exports(
        __name__,
        {
            "checking": ["AgentCheckError", "check_agent"],
            "comparing": ["compare"],
            "results": ["Results"],
            "suite": ["bench"],
            "sweeping": ["sweep"],
            "models.trained": ["Trained"],
            "search.worst_case": ["find_worst_case"],
        },
    )
