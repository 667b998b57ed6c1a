"""The games of the suite, for each kind of action and feedback."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from bandit_envs.core import Points, Subsets
from bandit_envs.feedback.base import MODELS
from bandit_envs.registry import GameType
from bandit_envs.regret.kinds import RegretKind

VERSION = 2  # any change to an id's games below makes a new version


class SuiteGame(NamedTuple):
    adversary: Any
    kind: RegretKind = RegretKind()
    keywords: Mapping[str, str] = {}


ARM_GAMES = {
    "stochastic": SuiteGame({"name": "gap", "gap": 0.1}),
    "lower-bound": SuiteGame("lower-bound"),
    "alternating": SuiteGame({"name": "alternating", "gap": 0.125}),
    "switching": SuiteGame(
        {"name": "switching", "gap": 0.4, "switches": 3}, RegretKind("switching", 3)
    ),
    "adaptive": SuiteGame("punish-last"),
    "ftl-trap": SuiteGame("ftl-killer"),
    "ucb-trap": SuiteGame("ucb-killer"),
    "corruption-trap": SuiteGame({"name": "corrupted", "gap": 0.3, "budget": 500}),
}
SUBSET_GAMES = {
    **{name: ARM_GAMES[name] for name in ("stochastic", "lower-bound", "alternating")},
    "switching": SuiteGame(ARM_GAMES["switching"].adversary, RegretKind("dynamic")),
    "coin-flips": SuiteGame("coin-flips"),
    **{name: ARM_GAMES[name] for name in ("ftl-trap", "ucb-trap", "corruption-trap")},
}
ADVICE_GAMES = {  # in those of the arms, expert i advises arm i
    "contexts": SuiteGame("contexts"),
    "faint-contexts": SuiteGame({"name": "contexts", "gap": 0.1}),
    "many-experts": SuiteGame({"name": "contexts", "n_experts": 50}),
    **{name: ARM_GAMES[name] for name in ("alternating", "switching", "adaptive")},
    **{name: ARM_GAMES[name] for name in ("ucb-trap", "corruption-trap")},
}


def convex_games(dim: int) -> dict[str, SuiteGame]:
    return {
        "stochastic": SuiteGame("quadratic"),
        "lower-bound": SuiteGame({"name": "linear", "optimum": [0.0] * dim}),
        "alternating": SuiteGame("flip"),
        "switching": SuiteGame(
            {"name": "quadratic", "optimum": "switching", "switches": 3}, RegretKind("dynamic")
        ),
        "adaptive": SuiteGame("chase"),
        "kink-trap": SuiteGame("noisy"),
        "boundary-trap": SuiteGame("rlin"),
        "simplex": SuiteGame("linear", keywords={"domain": "simplex"}),
    }


def phased_traps(n_arms: int, n_chosen: int) -> dict[str, SuiteGame]:
    """Games in phases. Each phase gives the mean loss of a decoy, of a rival and of the others."""

    def trap(lengths: list[int], *phases: tuple[float, float, float]) -> SuiteGame:
        means = [[phase[min(arm // n_chosen, 2)] for arm in range(n_arms)] for phase in phases]
        return SuiteGame({"name": "phases", "means": means, "lengths": lengths})

    return {
        # All are judged on a bad start, and the decoy never gets bad enough for another look.
        "thompson-trap": trap([3, 1, 16], (1, 1, 1), (0, 1, 1), (0.8, 0, 1)),
        # An average is slow to forget that the decoy was perfect.
        "greedy-trap": trap([1, 4], (0, 1, 1), (1, 0, 1)),
        # The arm that wins in the end has the largest squared regrets, and so the smallest rate.
        "ml-poly-trap": trap([10, 13], (1, 0.6, 0.2), (0.2, 0.6, 1)),
    }


def games_of(game: GameType, size: int) -> dict[str, SuiteGame]:
    if game.actions == Points.name:
        return convex_games(size)
    games = ADVICE_GAMES if MODELS[game.feedback].shows_advice else ARM_GAMES
    games = SUBSET_GAMES if game.actions == Subsets.name else games
    return games | phased_traps(size, game.defaults.get("n_chosen", 1))
