"""One game as the arena plays it, and what comes back from playing it."""

import copy
import dataclasses
from typing import Any, NamedTuple

import gymnasium
import numpy as np

from bandit_envs.arrays import Floats, Ints
from bandit_envs.engine import Program
from bandit_envs.envs import OnlineGame, game_of, unknown_wrappers, wrappers_of
from bandit_envs.game import Game
from bandit_envs.regret.hindsight import Comparator
from bandit_envs.regret.kinds import Kind
from bandit_envs.regret.ledger import Ledger, describe
from bandit_envs.regret.wrappers import RegretWrapper


class Match:
    """An env and a kind of regret.

    Attributes:
        rounds: The length of an episode: the horizon, unless a `TimeLimit` is shorter.
        plain: Whether the kernels alone are the whole env, with no wrapper or subclass to honour.
        compiled: Whether the adversary is compiled too.
        checkpoints: The rounds at which curves are kept.
    """

    def __init__(self, env: Any, kind: Kind, variant: str = "") -> None:
        self.variant = variant  # tells apart matches that differ only in their agents' settings
        self.env = gymnasium.make(env) if isinstance(env, str) else env
        game, wrappers = game_of(self.env), wrappers_of(self.env)
        self.setup, self.rules, self.kind = game.setup, game.rules, kind
        limits = [
            one._max_episode_steps
            for one in wrappers
            if isinstance(one, gymnasium.wrappers.TimeLimit)
        ]
        self.rounds: int = min([self.rules.known("horizon"), *limits])
        self.plain = (
            not unknown_wrappers(self.env) and type(game).__module__ == OnlineGame.__module__
        )
        sample = Game(self.setup, np.zeros(1, np.uint64))
        self.compiled = Program(sample.stages).compiled
        self.checkpoints: Ints = Ledger(sample, kind).checkpoints(self.rounds)
        if self.plain:  # the caller's wrappers may hold open files, which cannot be copied
            self.env = copy.copy(game)
            self.env.episode = self.env.render_mode = None
            if self.rounds < self.rules.known("horizon"):
                self.env = gymnasium.wrappers.TimeLimit(self.env, self.rounds)

    def fresh_env(self) -> RegretWrapper:
        """A copy of the env whose only `RegretWrapper` is the outermost, of this match's kind."""
        holder = gymnasium.Wrapper[Any, Any, Any, Any](
            copy.deepcopy(self.env, {id(self.setup): self.setup})
        )
        for wrapper in wrappers_of(holder):
            while isinstance(wrapper.env, RegretWrapper):
                wrapper.env = wrapper.env.env
        return RegretWrapper(holder.env, self.kind.name, Lookup(), self.kind.switches)

    @property
    def cells(self) -> int:
        """Roughly how many numbers one run works on in each round."""
        replayed = self.kind.name == "policy" and self.setup.adversary.adaptive
        return self.rules.size * (
            self.rules.size if replayed else 1 + min(self.kind.switches or 0, self.rounds)
        )

    def check_length(self, played: int) -> None:
        if played != self.rounds:
            raise ValueError(
                f"A wrapper made the episode last {played} rounds, not {self.rounds}, so runs "
                "cannot be compared. To shorten it, use `horizon` or a TimeLimit."
            )

    def facts(self) -> dict[str, Any]:
        """The game in JSON-plain form. Data and Python adversaries go by name alone."""
        rules, adversary = self.rules, self.setup.adversary
        size = (
            {"n_arms": rules.size} if rules.domain is None else {"domain": rules.domain.to_dict()}
        )
        spec = adversary.to_dict() if dataclasses.is_dataclass(adversary) else str(adversary)
        keywords = size | {"horizon": rules.horizon, "adversary": spec}
        return {"id": rules.id, "keywords": keywords, "labels": list(self.setup.labels)}

    def title(self, without: str = "") -> str:
        """The game in a line, leaving out the keyword `without`."""
        rules, adversary = self.rules, str(self.setup.adversary)
        parts = {
            "adversary": adversary.partition("(")[0]
            if without.startswith("adversary.")
            else adversary
        }
        if rules.domain is None:
            parts["n_arms"] = f"K={rules.size}"
        else:
            parts |= {"domain": rules.domain.name, "dim": f"dim={rules.size}"}
        parts["horizon"] = f"T={self.rounds:,}" + f" of {rules.horizon:,}" * (
            self.rounds != rules.horizon
        )
        return f"{rules.id}: " + ", ".join(text for name, text in parts.items() if name != without)


def remade(env: Any, **changes: Any) -> Any:
    """An id or an env, made anew with some keywords changed and its wrappers kept."""
    if isinstance(env, str):
        return gymnasium.make(env, **changes)
    if not changes:
        return env
    if env.spec is None:
        raise ValueError("To change this env's keywords it needs a spec. Make it with gym.make.")
    return gymnasium.make(env.spec, **changes)


class Lookup:
    """The `probabilities` callable of a wrapper whose agent is named later."""

    agent: Any = None

    def __call__(self) -> Any:
        probabilities = getattr(self.agent, "probabilities", None)
        if probabilities is None:
            raise ValueError(
                f"Mixture regret needs {self.agent}.probabilities. Use kind='realised'."
            )
        return probabilities() if callable(probabilities) else probabilities


class Piece(NamedTuple):
    """One agent's runs on some seeds. The last two fields describe the first of those runs."""

    seeds: list[int]
    curves: Floats  # (seeds, checkpoints)
    total_loss: Floats
    gap: Floats
    comparator: Comparator
    probabilities: Floats  # (checkpoints, arms), or with no rows if none were kept

    @classmethod
    def of(cls, seeds: list[int], ledger: Ledger, rounds: int, probabilities: Any = ()) -> "Piece":
        best, curves = ledger.best(rounds), ledger.curve(rounds).regret.T
        if not np.isfinite(curves).all():
            raise FloatingPointError(
                "The regret is not finite. A step size is probably far too large."
            )
        comparator = dataclasses.replace(describe(ledger.game.setup, best, 0), action=None)
        return cls(
            seeds,
            curves,
            ledger.paid.now.copy(),
            best.gap,
            comparator,
            np.array(probabilities, float),
        )


@dataclasses.dataclass(frozen=True)
class Failure:
    """Where an agent raised. `round` counts from 0."""

    agent: str
    seed: int
    round: int
    message: str
    traceback: str = ""

    def __str__(self) -> str:
        return f"{self.agent} failed on seed {self.seed} in round {self.round}: {self.message}"
