"""One game as the arena plays it."""

import copy
import dataclasses
from collections.abc import Iterable
from typing import Any

import gymnasium
import numpy as np

from bandit_envs.adversaries.users.custom import Custom
from bandit_envs.arrays import Ints
from bandit_envs.core.checkpoints import Checkpoints, checked_checkpoints
from bandit_envs.engine import Program, seed_keys
from bandit_envs.envs.single import GameEnv, game_of
from bandit_envs.game.batch import GameBatch
from bandit_envs.game.contributed import is_contributed
from bandit_envs.isolation.snapshot import Snapshot
from bandit_envs.regret.kinds import RegretKind
from bandit_envs.regret.ledger import Ledger
from bandit_envs.text import inert
from bandit_envs.wrappers.chain import unknown_wrappers, wrappers_of
from bandit_envs.wrappers.regret import Probabilities, RegretWrapper


class ScoredGame:
    """An env and a kind of regret.

    Attributes:
        rounds: The length of an episode: the horizon, unless a `TimeLimit` is shorter.
        wrapper_names: The wrappers that might change the game, and any subclass of the env.
        plain: Whether the kernels alone are the whole env, with no wrapper or subclass to honour.
        compiled: Whether the adversary is compiled too.
        has_users_adversary: Whether it is code from outside, which must be isolated and replayed.
        checkpoints: The rounds at which curves are kept.
    """

    def __init__(
        self, env: Any, kind: RegretKind, variant: str = "", checkpoints: Checkpoints = None
    ) -> None:
        self.wanted_checkpoints = checked_checkpoints(checkpoints)
        self.variant = variant  # tells apart games that differ only in their agents' settings
        self.env = gymnasium.make(env) if isinstance(env, str) else env
        game = game_of(self.env)
        wrappers = wrappers_of(self.env)
        self.spec = game.game_spec
        self.rules = game.rules
        self.kind = kind
        limits = [
            one._max_episode_steps
            for one in wrappers
            if isinstance(one, gymnasium.wrappers.TimeLimit)
        ]
        self.rounds: int = min([self.rules.known("horizon"), *limits])
        self.wrapper_names = [type(one).__name__ for one in unknown_wrappers(self.env)]
        if type(game) is not GameEnv:
            self.wrapper_names.append(type(game).__name__)
        self.plain = not self.wrapper_names
        self.compiled = True
        for member in self.spec.members:
            sample = GameBatch(member, np.zeros(1, np.uint64))
            self.compiled &= Program(sample.stages).compiled
            ledger = Ledger(sample, kind, checkpoints=self.wanted_checkpoints)
            self.checkpoints: Ints = ledger.checkpoints(self.rounds)
        is_users = bool(self.customs) or any(map(is_contributed, self.spec.adversary.members))
        self.has_users_adversary = is_users or not self.compiled
        if self.plain:  # the caller's wrappers may hold open files, which cannot be copied
            self.env = copy.copy(game)
            self.env.episode = self.env.render_mode = None
            if self.rounds < self.rules.known("horizon"):
                self.env = gymnasium.wrappers.TimeLimit(self.env, self.rounds)

    @property
    def customs(self) -> list[Custom]:
        """The adversaries that are a user's code: the game's own, or members of its mixture."""
        return [one for one in self.spec.adversary.members if isinstance(one, Custom)]

    def users_objects(self) -> list[Any]:
        """The env, and then whatever in it is a user's code."""
        return [self.env, *(part for one in self.customs for part in (one.deal, one))]

    def refuse_watching(self, agents: Iterable[Any]) -> None:
        """Every agent meets the same adversary, so that cannot look inside one of them."""
        held = {id(one) for one in Snapshot(self.users_objects()[1:]).objects}
        for agent in agents:
            if id(agent) in held:
                raise ValueError(
                    f"The adversary {self.spec.adversary} uses the agent {agent} itself, and the "
                    "arena plays only copies of that. Give it the past actions alone, or an agent "
                    "of its own to simulate; to let it watch, play in your own loop."
                )

    def unchanging(self) -> list[Any]:
        """The parts of the env that no run changes, and that are dear to copy."""
        game = game_of(self.env)
        parts: list[Any] = [game.spec, game.episode]
        for wrapper in wrappers_of(self.env):
            parts.append(wrapper._cached_spec)
            if isinstance(wrapper, RegretWrapper):
                parts += wrapper._books or ()
        ours = [one for one in self.spec.members if not isinstance(one.adversary, Custom)]
        parts += [*ours, *(one.adversary for one in ours)]
        return parts if self.customs else [*parts, self.spec]

    @property
    def adversarys_rows(self) -> int:
        """How many runs a `BatchAdversary` or a model deals to at once, or 0 for any other."""
        rows = [one.batch_rows(self.rules) for one in self.spec.adversary.members]
        return min(filter(None, rows), default=0)

    def groups(self, seeds: list[int]) -> list[list[int]]:
        """The seeds whose runs can share a batch, as they meet one member of any mixture."""
        if len(self.spec.members) == 1 or not seeds:
            return [seeds]
        return [[seeds[i] for i in group] for group in self.spec.groups(seed_keys(seeds))]

    def pad_adversary(self, env: Any) -> None:
        """Give a `BatchAdversary` all its rows, in a batch's own copy of the env."""
        for adversary in game_of(env).adversary.members:
            if isinstance(adversary, Custom):
                adversary.rows = adversary.batch_rows(self.rules)

    def tracked(self, env: Any, probabilities: Probabilities = None) -> RegretWrapper:
        """Make a run's own copy of the env have one `RegretWrapper`: outermost, of this kind."""
        holder = gymnasium.Wrapper[Any, Any, Any, Any](env)
        for wrapper in wrappers_of(holder):
            while isinstance(wrapper.env, RegretWrapper):
                wrapper.env = wrapper.env.env
        options = self.kind.name, probabilities, self.kind.switches, self.wanted_checkpoints
        return RegretWrapper(holder.env, *options)

    @property
    def cells(self) -> int:
        """Roughly how many numbers one run works on in each round."""
        replayed = self.kind.name == "policy" and self.spec.adversary.adaptive
        by_arm = replayed or self.kind.name == "swap"
        rivals = self.rules.size if by_arm else 1 + min(self.kind.switches or 0, self.rounds)
        return self.rules.size * max(rivals, self.rules.n_experts or 0)

    @property
    def longest_delay(self) -> int:
        return int(min(np.max(self.rules.delay or 0), self.rounds))

    def facts(self) -> dict[str, Any]:
        """The game as JSON can hold it. Data and Python adversaries go by name alone."""
        rules = self.rules
        adversary = self.spec.adversary
        is_named = all(map(dataclasses.is_dataclass, adversary.members))
        named = adversary.to_dict() if is_named else str(adversary)
        keywords = rules.actions.keywords() | {"horizon": rules.horizon, "adversary": named}
        if rules.delay:
            keywords["delay"] = np.asarray(rules.delay).tolist()
        return {"id": rules.id, "keywords": keywords, "labels": list(self.spec.labels)}

    def title(self, *without: str) -> str:
        """The game in a line, leaving out the keywords `without`."""
        rules = self.rules
        parts = {"adversary": str(self.spec.adversary), **rules.actions.titles()}
        if options := [name.partition(".")[2] for name in without if "." in name]:
            parts["adversary"] = self.spec.adversary.title(*options)
        if rules.n_experts and {"adversary.n_experts", "n_arms"}.isdisjoint(without):
            parts["n_experts"] = f"M={rules.n_experts:,}"
        parts["horizon"] = f"T={self.rounds:,}"
        if self.rounds != rules.horizon:
            parts["horizon"] += f" of {rules.horizon:,}"
        if rules.delay:
            varies = "=" if isinstance(rules.delay, int) else " of up to "
            parts["delay"] = f"delay{varies}{np.max(rules.delay):,}"
        if self.wrapper_names:
            parts["wrappers"] = f"under {' and '.join(self.wrapper_names)}"
        line = ", ".join(text for name, text in parts.items() if name not in without)
        return inert(f"{rules.id}: {line}")


def remade(env: Any, **changes: Any) -> Any:
    """An id or an env, made anew with some keywords changed and its wrappers kept."""
    if isinstance(env, str):
        return gymnasium.make(env, **changes)
    if not changes:
        return env
    if env.spec is None:
        raise ValueError("To change this env's keywords it needs a spec. Make it with gym.make.")
    # A wrapper keeps the spec that it first saw, though the adversary may have changed since.
    return gymnasium.make(env.spec, **env.unwrapped.spec.kwargs | changes)
