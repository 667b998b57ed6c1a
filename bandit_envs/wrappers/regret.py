"""Gymnasium wrappers that track regret from the true losses."""

import os
from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np
from gymnasium.utils import RecordConstructorArgs
from gymnasium.vector import AutoresetMode, VectorEnv, VectorWrapper

from bandit_envs.arrays import Floats, as_numpy
from bandit_envs.core import PlayerView
from bandit_envs.core.checkpoints import Checkpoints, checked_checkpoints
from bandit_envs.engine import Stage, copy_into, kernel
from bandit_envs.envs.episode import Episode
from bandit_envs.envs.single import game_of
from bandit_envs.envs.vector import VectorStep, add_info, vector_game_of
from bandit_envs.isolation.snapshot import Snapshot
from bandit_envs.regret.books import Mixture
from bandit_envs.regret.hindsight import Comparator
from bandit_envs.regret.kinds import RegretKind
from bandit_envs.regret.ledger import Curve, Ledger, check_kind
from bandit_envs.wrappers.probabilities import takes_probabilities

Probabilities = Callable[[], Any] | None


def mixture_source(kind: RegretKind, probabilities: Probabilities, env: Any) -> Probabilities:
    if probabilities is None and takes_probabilities(env):
        return None  # the actions are the distributions
    if kind.needs_distribution and not callable(probabilities):
        raise ValueError(
            f"{str(kind).capitalize()} needs the player's distribution in each round. "
            "Pass a callable, such as probabilities=lambda: agent.probabilities, or "
            "wrap an env that is under ProbabilityActions."
        )
    return probabilities if kind.needs_distribution else None


class Copyable:
    """A copy shares the original's functions, so its `probabilities` would ask the wrong agent."""

    probabilities: Probabilities

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_original": (os.getpid(), id(self.probabilities))}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        shared = vars(self).pop("_original") == (os.getpid(), id(self.probabilities))
        if shared and self.probabilities is not None and Snapshot([self.probabilities]).copied:
            self.probabilities = ask_for_probabilities


def ask_for_probabilities() -> None:
    raise ValueError(
        "This wrapper is a copy, and its `probabilities` function belongs to the original's agent. "
        "Say whose to use now: copied_env.probabilities = lambda: copied_agent.probabilities"
    )


def open_ledger(
    episode: Episode, kind: RegretKind, checkpoints: Any, reads_view: bool = False
) -> Ledger:
    """If it `reads_view`, the player's distributions are taken from the episode itself."""
    ledger = Ledger(episode.game, kind, checkpoints=checkpoints)
    if reads_view and kind.needs_distribution:
        episode.attach([Stage(copy_distributions, episode.game.view, ledger.mixture)])
    episode.attach(ledger.stages)
    return ledger


@kernel
def copy_distributions(t: int, view: PlayerView, mixture: Mixture) -> None:
    copy_into(view.probabilities, mixture.probabilities)


class RegretWrapper(Copyable, gymnasium.Wrapper[Any, Any, Any, Any], RecordConstructorArgs):
    """Tracks regret in float64 from the true losses, whatever other wrappers do to rewards.

    Running regret would betray hidden losses, so it is read from the wrapper. Only the last step's
    `info` holds "regret", "total_loss", "comparator_loss" and "comparator_gap". A `TimeLimit` goes
    inside this wrapper, where `gym.make` puts it.

    Args:
        env: A game of `bandit_envs`.
        kind: "realised", "mixture", "pseudo", "switching", "dynamic", "policy" or "swap".
        probabilities: For mixture and swap regret: a callable that returns the distribution from
            which the action about to be played was drawn.
        switches: For switching regret only: how often the comparator may change arms.
        checkpoints: The rounds at which `curve` is kept: a count of evenly spaced ones, "log" for
            20 to each power of ten, or a list. By default, up to 100 evenly spaced ones.

    Examples:
        >>> env = RegretWrapper(gymnasium.make("ExpertAdvice-v0", n_arms=2, adversary="ftl-killer"))
        >>> _ = env.reset(seed=0), env.step(0), env.step(1)  # losses (0.5, 0) and (0, 1)
        >>> env.regret, env.comparator.action
        (1.0, 0)
    """

    def __init__(
        self,
        env: gymnasium.Env[Any, Any],
        kind: str = "realised",
        probabilities: Probabilities = None,
        switches: int | None = None,
        checkpoints: Checkpoints = None,
    ) -> None:
        self.checkpoints = checked_checkpoints(checkpoints)
        RecordConstructorArgs.__init__(
            self,
            kind=kind,
            probabilities=probabilities,
            switches=switches,
            checkpoints=self.checkpoints,
            _disable_deepcopy=True,
        )
        gymnasium.Wrapper.__init__(self, env)
        self._game = game_of(env)
        self.kind = check_kind(self._game.game_spec, RegretKind(kind, switches), self.checkpoints)
        self.probabilities = mixture_source(self.kind, probabilities, env)
        self._books: tuple[Episode, Ledger] | None = None

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        result = self.env.reset(seed=seed, options=options)
        self.books()
        return result

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, dict[str, Any]]:
        if self._books is None or self._books[0] is not self._game.episode:
            self.books()
        episode, ledger = self._books  # type: ignore[misc]
        if self.probabilities is not None:
            mixture = ledger.mixture.probabilities[:, 0]
            offered = as_numpy(self.probabilities())
            if offered.shape == (1, len(mixture)):  # a BatchAgent's, in its batch of one
                offered = offered[0]
            mixture[:] = self._game.game_spec.actions.checked_chances("probabilities()", offered)
        result = self.env.step(action)
        if result[2] or result[3]:
            figures = ledger.figures(episode.round)
            return *result[:4], result[4] | {name: one.item() for name, one in figures.items()}
        return result

    def books(self) -> tuple[Episode, Ledger]:
        """The game's present episode and its ledger, which must open before the first round."""
        episode = self._game.episode
        if self._books is None or self._books[0] is not episode:
            if episode is None or episode.round > 0:
                raise gymnasium.error.ResetNeeded("Call reset() on the RegretWrapper first.")
            reads_view = self.probabilities is None
            self._books = episode, open_ledger(episode, self.kind, self.checkpoints, reads_view)
        return self._books

    @property
    def regret(self) -> float:
        """The regret after the rounds played so far. It can be negative."""
        episode, ledger = self.books()
        return ledger.regret(episode.round).item()

    @property
    def total_loss(self) -> float:
        """What the player has paid, as this kind of regret counts it."""
        return self.books()[1].total_loss.item()

    @property
    def comparator(self) -> Comparator:
        """The best choice in hindsight for the rounds played so far."""
        episode, ledger = self.books()
        return ledger.comparators(episode.round, [0])[0]

    @property
    def curve(self) -> Curve:
        """(rounds, regret) at the checkpoints so far, and at the present round."""
        episode, ledger = self.books()
        rounds, regret = ledger.curve(episode.round)
        return Curve(rounds, regret[:, 0])


class VectorRegretWrapper(Copyable, VectorWrapper):
    """`RegretWrapper` for a native vector env. `probabilities()` returns one row for each copy.

    With `vectorization_mode="sync"` or "async", pass `wrappers=[RegretWrapper]` instead.
    """

    def __init__(
        self,
        env: VectorEnv[Any, Any, Any],
        kind: str = "realised",
        probabilities: Probabilities = None,
        switches: int | None = None,
        checkpoints: Checkpoints = None,
    ) -> None:
        self._game = vector_game_of(env)
        super().__init__(env)
        self.checkpoints = checked_checkpoints(checkpoints)
        self.kind = check_kind(self._game.game_spec, RegretKind(kind, switches), self.checkpoints)
        self.probabilities = mixture_source(self.kind, probabilities, env)
        self._ledgers: dict[Episode, Ledger] = {}

    def _follow(self) -> dict[Episode, Ledger]:
        """Open a ledger for each new episode, and forget those that nobody plays any more."""
        old = self._ledgers
        episodes = [cohort.episode for cohort in self._game.cohorts]
        if not episodes or any(one.round > 0 and one not in old for one in episodes):
            raise gymnasium.error.ResetNeeded("Call reset() on the VectorRegretWrapper first.")
        reads_view = self.probabilities is None
        self._ledgers = {
            one: old.get(one) or open_ledger(one, self.kind, self.checkpoints, reads_view)
            for one in episodes
        }
        return self._ledgers

    def step(self, actions: Any) -> VectorStep:
        ledgers = self._follow()
        playing = [cohort for cohort in self._game.cohorts if not cohort.episode.over]
        if self.probabilities is not None:
            check = self._game.game_spec.actions.checked_chances
            mixtures = check("probabilities()", self.probabilities(), self.num_envs)
            for episode, copies, runs in playing:
                ledgers[episode].mixture.probabilities[:, runs] = mixtures[copies].T
        result: VectorStep = self.env.step(actions)
        for episode, copies, runs in playing:
            if episode.over:
                info = result[4]
                if self._game.autoreset_mode is AutoresetMode.SAME_STEP:
                    info = info["final_info"]
                for name, values in ledgers[episode].figures(episode.round).items():
                    add_info(info, name, values[runs], copies, self.num_envs)
        return result

    @property
    def regret(self) -> Floats:
        """Each copy's regret in its present episode."""
        ledgers = self._follow()
        regret = np.zeros(self.num_envs)
        for episode, copies, runs in self._game.cohorts:
            regret[copies] = ledgers[episode].regret(episode.round)[runs]
        return regret

    @property
    def total_loss(self) -> Floats:
        """What each copy has paid in its present episode."""
        ledgers = self._follow()
        paid = np.zeros(self.num_envs)
        for episode, copies, runs in self._game.cohorts:
            paid[copies] = ledgers[episode].total_loss[runs]
        return paid

    @property
    def curves(self) -> list[Curve]:
        """Each copy's (rounds, regret) in its present episode."""
        ledgers = self._follow()
        found: dict[int, Curve] = {}
        for episode, copies, runs in self._game.cohorts:
            rounds, regret = ledgers[episode].curve(episode.round)
            for copy, run in zip(copies, runs, strict=True):
                found[copy] = Curve(rounds, regret[:, run])
        return [found[copy] for copy in range(self.num_envs)]

    @property
    def comparators(self) -> list[Comparator]:
        """Each copy's best choice in hindsight."""
        ledgers = self._follow()
        found: dict[int, Comparator] = {}
        for episode, copies, runs in self._game.cohorts:
            found.update(
                zip(copies, ledgers[episode].comparators(episode.round, runs), strict=True)
            )
        return [found[copy] for copy in range(self.num_envs)]
