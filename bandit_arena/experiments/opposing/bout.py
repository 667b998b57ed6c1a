"""A learner whose losses are chosen from outside, one round at a time."""

import copy
import dataclasses
from typing import Any

import gymnasium
import numpy as np

from bandit_agents.compiled import is_reference
from bandit_arena.experiments.compare import labelled
from bandit_arena.experiments.opposing.outlook import Outlook
from bandit_arena.runner.players.kinds import player_for
from bandit_arena.runner.players.models.trained import Trained
from bandit_arena.runner.players.player import Player
from bandit_arena.runner.players.recording import Recording
from bandit_arena.runner.scored_game import ScoredGame, remade
from bandit_envs.adversaries.opponent import opponent_in
from bandit_envs.arrays import Floats
from bandit_envs.engine import Program, Stream, seed_keys, stream
from bandit_envs.envs.episode import Episode
from bandit_envs.envs.single import game_of
from bandit_envs.regret.kinds import RegretKind
from bandit_envs.regret.ledger import Ledger
from bandit_envs.wrappers.probabilities import ProbabilityActions
from bandit_envs.wrappers.regret import RegretWrapper

# Regret is kept here, and a model that gives probabilities is known by its action space.
NEEDLESS = (RegretWrapper.__name__, ProbabilityActions.__name__)


def learner_in(learner: Any, env: Any) -> Player:
    """The learner as it stands now, in the same game with the adversary's seat left free."""
    ((label, agent),) = labelled([learner]).items()
    if isinstance(agent, Trained):
        agent = agent.frozen()
    elif is_reference(agent):
        agent = copy.deepcopy(agent)
    player = player_for(label, agent, ScoredGame(vacated(remade(env)), RegretKind()))
    _ = player.snapshot
    return player


def vacated(env: Any) -> Any:
    rules = game_of(env).rules
    spec = env.spec
    if spec is None:
        raise ValueError("To replace this env's adversary it needs a spec. Make it with gym.make.")
    wrappers = tuple(one for one in spec.additional_wrappers if one.name not in NEEDLESS)
    keywords = env.unwrapped.spec.kwargs | rules.actions.keywords()
    keywords |= {"horizon": rules.horizon, "adversary": opponent_in(rules, rules.loss_bounds)}
    return gymnasium.make(dataclasses.replace(spec, additional_wrappers=wrappers), **keywords)


class Bout:
    """One episode for each seed. The learner plays as it would on that seed in `compare`."""

    def __init__(self, player: Player, seeds: list[int]) -> None:
        scored = player.scored
        episode = Episode(scored.spec, seed_keys(seeds))
        self.game = episode.game
        self.rules = scored.rules
        self.last_round = scored.rounds
        self.round = 0
        self.regret = np.zeros(len(seeds))
        self.ledger = Ledger(self.game, scored.kind)
        self.outlook = Outlook.of(self.rules, len(seeds))
        seat = player.seat(episode, Recording(seeds, self.ledger, traced=False), publishes=False)
        watch = self.outlook.watching(self.rules, self.game.dealt, self.game.view.action)
        # Watch before it learns, which may put another arm in the view: a late one, or its next.
        self.program = Program([*seat.choose, *seat.play, *self.ledger.stages, watch, *seat.learn])
        self.is_broken = False

    @property
    def over(self) -> bool:
        return self.round == self.last_round

    @property
    def endings(self) -> tuple[bool, bool]:
        """(terminated, truncated)"""
        terminated = self.round == self.rules.horizon
        return terminated, self.over and not terminated

    def observations(self) -> Floats:
        return self.outlook.observations.copy()

    def advance(self, actions: Floats) -> Floats:
        """Play a round on these checked actions, and return what it adds to each run's regret."""
        if self.is_broken:
            raise RuntimeError("The learner failed in the last round. Call reset() to play again.")
        opponent: Any = self.game.spec.adversary
        self.game.dealt.values[:] = opponent.rows_from(actions, self.rules).T
        self.is_broken = True
        self.program.run(self.round, self.round + 1)
        self.is_broken = False
        self.round += 1
        before = self.regret
        self.regret = self.ledger.regret(self.round)
        return self.regret - before

    def next_seeds(self) -> list[int]:
        return list(map(int, stream(self.game.keys, Stream.NEXT_EPISODE)))
