"""A batch of runs of one game."""

import numpy as np

from bandit_envs.arrays import Keys, zeros
from bandit_envs.core import Action, Losses, PlayerView
from bandit_envs.feedback.base import FeedbackModel
from bandit_envs.game.contributed import guards, listed
from bandit_envs.game.spec import GameSpec
from bandit_envs.rules import Rules


class GameBatch:
    """One run for each key. `showing` gives advice, and `stages` deal, pay, reveal and watch."""

    def __init__(self, spec: GameSpec, keys: Keys) -> None:
        spec = spec.member_for(keys)
        rules = spec.rules
        self.spec = spec
        self.keys = keys
        self.runs = len(keys)
        self.view = empty_view(rules, rules.model, self.runs)
        self.dealt = Losses.empty(rules.size, self.runs)
        self.adversary = spec.adversary.stages(rules, keys, self.dealt, self.view.action)
        self.evaluator = self.adversary.functions or spec.family
        self.showing = spec.adversary.advising(rules, keys, self.view) if rules.n_experts else []
        self.stages = [
            *self.adversary.deal,
            rules.actions.paying(self.dealt, self.view, self.evaluator),
            *guards(spec, self.adversary, self.dealt, self.view),
            *listed(rules.model.stages(self.dealt, self.view, self.evaluator), rules.model),
            *self.adversary.watch,
        ]


def empty_view(rules: Rules, model: FeedbackModel | type[FeedbackModel], runs: int) -> PlayerView:
    """The view of a player who is shown the fields of `model`."""
    n_revealed = sum(field.length or rules.size for field in model.revealed())
    return PlayerView(
        action=Action(zeros(runs, dtype=np.int64), zeros(rules.n_points, rules.size, runs)),
        probabilities=zeros(rules.size, runs),
        loss=zeros(runs),
        revealed=zeros(n_revealed, runs),
        advice=zeros(rules.n_experts or 0, rules.size, runs),
        at_draw=zeros(0, runs),
        keys=zeros(runs, dtype=np.uint64),
        low=rules.loss_bounds[0],
        scale=1 / rules.span,
    )
