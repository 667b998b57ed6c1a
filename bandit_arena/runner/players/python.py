"""An agent in plain Python, which plays the loop of the README."""

import dataclasses
from collections.abc import Iterator
from typing import Any

import numpy as np

from bandit_agents.agent import Agent, reset_apart
from bandit_agents.batched.agent import BatchAgent, lone_probabilities
from bandit_agents.bound import Bound
from bandit_agents.compiled import CompiledAgent, is_reference
from bandit_agents.jitted.agent import Jitted
from bandit_agents.options import settings
from bandit_arena.runner.guarding import exits_caught, isolated
from bandit_arena.runner.players.draws import Draws
from bandit_arena.runner.players.player import Player, Progress
from bandit_arena.runner.players.recording import Recording
from bandit_arena.runner.players.seats.hands import seat_by_hand
from bandit_arena.runner.players.seats.seat import Seat
from bandit_envs.envs.episode import Episode
from bandit_envs.feedback.base import MODELS
from bandit_envs.inspection.fingerprint import fingerprint
from bandit_envs.regret.kinds import RegretKind
from bandit_envs.translation.marking import is_jitted, keep_sources

MAX_FOLLOWED_ARMS = 100  # above this, action probabilities are not kept


@dataclasses.dataclass(eq=False)
class PythonPlayer(Player):
    def __post_init__(self) -> None:
        with exits_caught():
            self.agent.check_game(self.scored.rules)
        self.agent._check_wrappers(self.scored.env)
        keep_sources(self.agent, self.agent)

    @property
    def is_users(self) -> bool:
        return not is_reference(self.agent)

    @property
    def uncompiled(self) -> str:
        if (
            not self.scored.plain or self.scored.rules.wakes_experts
        ):  # the loop would stay in Python
            return ""
        if not isinstance(self.agent, BatchAgent | CompiledAgent | Jitted):
            return self.label
        plain_adversary = not (self.scored.compiled or self.scored.adversarys_rows)
        for adversary in self.scored.customs if plain_adversary else ():
            if not is_jitted(adversary.deal):
                return f"The adversary {adversary.name}"
        return ""

    def bound(self) -> Bound | None:
        """A theorem is about the agent's own code, on the game as its Rules describe it."""
        scored = self.scored
        inherited = self.is_users and type(self.agent).regret_bound is CompiledAgent.regret_bound
        if inherited or not scored.plain or scored.rounds != scored.rules.horizon:
            return None
        bound: Bound | None = self.agent.regret_bound(scored.rules)
        if bound is None or not bound.covers(scored.kind, scored.spec.adversary.adaptive):
            return None
        if not bound.suits(scored.rules, MODELS[self.agent.feedback_needed(scored.rules)]):
            return None
        # Sleepers' losses follow the player's weights, and only a bound on every run survives that.
        is_pathwise = bound.confidence == 1 and bound.kind == scored.kind.name
        return bound if is_pathwise or scored.rules.awake is None else None

    def digests(self) -> dict[str, str]:
        state = settings(self.agent) if self.is_users else {}
        return {
            "its code, or a global that the code names": fingerprint(type(self.agent)),
            "its arguments": fingerprint(self.agent._options()),
            **{f"self.{name}": fingerprint([value]) for name, value in state.items()},
        }

    def play(self, seeds: list[int], rounds: int, progress: Progress, replay: bool) -> list[Any]:
        with isolated(self.snapshot, seeds[0], logging=not replay) as own:
            agent, env, *_ = own.roots
            return [self.record(agent, env, seeds, rounds, progress).result(rounds, replay)]

    def seat(self, episode: Episode, recording: Recording, publishes: bool) -> Seat:
        return seat_by_hand(self.snapshot, episode, recording, publishes, self.audited_seeds)

    def record(
        self, agent: Any, env: Any, seeds: list[int], rounds: int, progress: Progress
    ) -> Recording:
        env = self.scored.tracked(env, lambda: mixture_of(agent, self.scored.kind))
        observation, _ = env.reset(seed=seeds[0])
        reset_apart(agent, env, seeds[0])
        episode, ledger = env.books()
        recording = Recording.attached(seeds, episode, ledger)
        audited = self.is_users and seeds[0] in self.audited_seeds
        draws = None
        n_arms = self.scored.rules.size
        last_round = rounds if rounds < self.scored.rounds else None  # else the env says when
        marks = set(ledger.marks.tolist())
        wrapped = not self.scored.plain
        for reward in rounds_of(agent, env, observation):
            t = progress.round = episode.round
            if audited and draws is None:  # by now even a generator that choose() makes is there
                draws = Draws(agent)
            if wrapped:
                recording.note_reward(reward, episode.losses.item())
            if t in marks and n_arms <= MAX_FOLLOWED_ARMS:
                probabilities: Any = getattr(agent, "probabilities", None)
                if isinstance(agent, BatchAgent):
                    probabilities = lone_probabilities(agent)
                if np.shape(probabilities) == (n_arms,):
                    recording.probabilities.append(np.array(probabilities))
            if t == last_round:
                break
        check_length(episode.round, rounds)
        recording.drawn_from = [draws.first_states()] if draws else []
        return recording


def rounds_of(agent: Agent, env: Any, observation: Any) -> Iterator[float]:
    """Play an episode that has been reset, pausing after each round with its reward."""
    done = False
    while not done:
        action = agent.act(observation)
        observation, reward, terminated, truncated, _ = env.step(action)
        agent.update(action, reward, observation)
        done = terminated or truncated
        yield reward


def mixture_of(agent: Agent, kind: RegretKind) -> Any:
    probabilities = lone_probabilities(agent)
    if probabilities is None:
        raise no_mixture(agent, kind)
    return probabilities


def no_mixture(agent: Agent, kind: RegretKind) -> ValueError:
    return kind.lacking(f"{agent}.probabilities")


def check_length(played: int, rounds: int) -> None:
    if played != rounds:
        raise ValueError(
            f"A wrapper made the episode last {played} rounds, not {rounds}, so runs "
            "cannot be compared. To shorten it, use `horizon` or a TimeLimit."
        )
