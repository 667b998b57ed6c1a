"""Plays agents on the games of `bandit_envs`, and turns the runs into tables and figures."""

from typing import TYPE_CHECKING

from bandit_envs.lazy import lazy_exports

if TYPE_CHECKING:
    from bandit_arena.experiments.checking.check import check_agent as check_agent
    from bandit_arena.experiments.checking.findings import AgentCheckError as AgentCheckError
    from bandit_arena.experiments.compare import compare as compare
    from bandit_arena.experiments.grading.grade import grade as grade
    from bandit_arena.experiments.opposing.envs import AdversaryEnv as AdversaryEnv
    from bandit_arena.experiments.opposing.envs import VectorAdversaryEnv as VectorAdversaryEnv
    from bandit_arena.experiments.opposing.trained import as_adversary as as_adversary
    from bandit_arena.experiments.repeated.self_play import self_play as self_play
    from bandit_arena.experiments.replay import replay as replay
    from bandit_arena.experiments.search.worst_case import find_worst_case as find_worst_case
    from bandit_arena.experiments.suite.bench import bench as bench
    from bandit_arena.experiments.sweeps.sweep import sweep as sweep
    from bandit_arena.output.results import Results as Results
    from bandit_arena.runner.players.models.trained import Trained as Trained
else:
    __getattr__, __all__ = lazy_exports(
        __name__,
        {
            "experiments.checking.check": ["check_agent"],
            "experiments.checking.findings": ["AgentCheckError"],
            "experiments.compare": ["compare"],
            "experiments.grading.grade": ["grade"],
            "experiments.opposing.envs": ["AdversaryEnv", "VectorAdversaryEnv"],
            "experiments.opposing.trained": ["as_adversary"],
            "experiments.repeated.self_play": ["self_play"],
            "experiments.replay": ["replay"],
            "output.results": ["Results"],
            "experiments.suite.bench": ["bench"],
            "experiments.sweeps.sweep": ["sweep"],
            "runner.players.models.trained": ["Trained"],
            "experiments.search.worst_case": ["find_worst_case"],
        },
    )
