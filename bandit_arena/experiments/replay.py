"""`replay`: one run, round by round."""

import copy
import operator
import warnings
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from bandit_agents.agent import Agent, reset_apart
from bandit_agents.batched.agent import lone_probabilities
from bandit_agents.compiled import CompiledAgent, is_reference
from bandit_arena.experiments.compare import labelled
from bandit_arena.runner.blame import described
from bandit_arena.runner.guarding import isolated
from bandit_arena.runner.players.kinds import player_for
from bandit_arena.runner.players.models.model import ModelPlayer
from bandit_arena.runner.players.models.predictor import MODEL_RUNS
from bandit_arena.runner.players.player import Progress
from bandit_arena.runner.scored_game import ScoredGame
from bandit_envs import checks
from bandit_envs.adversaries.recorded.base import Recorded
from bandit_envs.adversaries.recorded.portfolio import Portfolio
from bandit_envs.adversaries.recorded.prediction import Prediction
from bandit_envs.arrays import Floats, filled, zeros
from bandit_envs.core import PlayerView
from bandit_envs.core.sleeping import confined
from bandit_envs.regret.kinds import RegretKind

UNSET = object()


def replay(agent: Any, env: Any, *, seed: int = 0, record: Iterable[str] = ()) -> pd.DataFrame:
    """The run that `compare` plays on this seed, with a row for each round.

    The index has the data's dates, or else counts from 0. The columns are:

    - on arms, "action", and each arm's probability under its label if the agent offers them.
      Where several arms are played, "action" lists their labels;
    - in a convex game, each coordinate of the point played, under its label;
    - "loss", and for a `Portfolio` "wealth";
    - for `Forecasts` and `Supervised`, "forecast" and "outcome". Last rows whose outcome is still
      blank get a forecast too, from all that the agent has learnt.

    `table.attrs["weights"]` lists the columns of weights. For a reference agent, `attrs["next"]`
    has those for the round after the last.

    Args:
        agent: An agent, an SB3 model or a `Trained` policy. A copy of it plays.
        env: An id, or an env.
        record: Attributes of the agent, or of a reference agent's `state`. Each gets a column, with
            the value that it had once the round's action was chosen.
    """
    seed = checks.whole("seed", seed)
    scored = ScoredGame(env, RegretKind())
    ((label, agent),) = labelled([agent]).items()
    scored.refuse_watching([agent])
    player = player_for(label, agent, scored)
    diary = Diary(scored, [record] if isinstance(record, str) else list(record))
    if isinstance(player, ModelPlayer):
        if diary.recorded:
            raise ValueError(f"record= reads an Agent's attributes, and {label} is a model.")
        for rows in (MODEL_RUNS, 1):
            if player.record([seed], rows, scored.rounds, Progress(), diary.note_model):
                break
    else:
        with isolated(player.snapshot, seed) as own:
            play(own.roots[0], scored.tracked(own.roots[1]), seed, diary)
    return diary.table()


def play(agent: Agent, env: Any, seed: int, diary: Diary) -> None:
    observation, _ = env.reset(seed=seed)
    reset_apart(agent, env, seed)
    view = env.books()[0].game.view
    t = 0
    done = False
    while not done:
        action = agent.act(observation)
        diary.note_choice(t, agent)
        observation, reward, terminated, truncated, _ = env.step(action)
        diary.note_round(t, view)
        agent.update(action, reward, observation)
        done = terminated or truncated
        t += 1
    # A user's own agent may not expect another round, and there is no advice for one.
    if (diary.waiting or is_reference(agent)) and not diary.rules.n_experts:
        try:
            action = agent.act(observation)
        except Exception as error:  # which must not cost the rounds that it did play
            problem = f"{agent} gives no forecast past its horizon. {described(error)}"
            warnings.warn(problem, RuntimeWarning, stacklevel=3)
            return
        diary.note_choice(t, agent)
        diary.note_next(t, action)


class Diary:
    """What happens in each round. One more row holds the choice for the round after the last."""

    def __init__(self, scored: ScoredGame, record: list[str]) -> None:
        self.rules = rules = scored.rules
        self.spec = scored.spec
        self.data = self.spec.adversary if isinstance(self.spec.adversary, Recorded) else None
        plays_all = self.data is not None and scored.rounds == self.data.rounds
        self.waiting = len(self.data.pending) if self.data and plays_all else 0
        self.rounds = 0
        self.weights = filled(np.nan, scored.rounds + 1, rules.actions.width)
        self.arms = filled(-1, scored.rounds + 1, dtype=np.int64)
        self.sets: list[str] = []
        self.losses = zeros(scored.rounds)
        self.recorded: dict[str, list[Any]] = {name: [] for name in record}

    def note_choice(self, t: int, agent: Agent) -> None:
        if not self.rules.convex:
            offered = lone_probabilities(agent)
            if np.shape(offered) == (self.rules.size,):
                self.weights[t] = offered
        for name, values in self.recorded.items():
            values.append(attribute_of(agent, name))

    def note_round(self, t: int, view: PlayerView) -> None:
        self.rounds = t + 1
        self.losses[t] = view.loss[0]
        if self.rules.n_chosen:
            chosen = np.flatnonzero(view.action.points[0, :, 0])
            self.sets.append(", ".join(self.spec.labels[arm] for arm in chosen))
        elif self.rules.convex:
            self.weights[t] = view.action.points[:, :, 0].ravel()
        else:
            self.arms[t] = view.action.arm[0]

    def note_next(self, t: int, action: Any) -> None:
        if self.rules.domain is not None:
            self.weights[t] = self.rules.domain.project(action.reshape(-1, self.rules.size)).ravel()
        elif not self.rules.n_chosen:
            self.arms[t] = action

    def note_model(self, t: int, view: PlayerView, mixtures: Any) -> None:
        self.note_round(t, view)
        if mixtures is not None:
            self.weights[t] = mixtures[0]

    def table(self) -> pd.DataFrame:
        rows = np.minimum(np.arange(self.rounds + self.waiting), self.rounds)
        played = np.arange(len(rows)) < self.rounds
        weights = self.weights[rows]
        arms = self.arms[rows]
        inputs = None if self.data is None else self.data.all_rows[: len(rows)]
        if inputs is not None and np.isnan(inputs).any():
            weights = confined(weights, ~np.isnan(inputs))
        after: dict[str, Any] = {
            "loss": np.append(self.losses[: self.rounds], rows[~played] * np.nan)
        }
        if isinstance(self.data, Portfolio) and not self.rules.n_chosen:
            with np.errstate(over="ignore"):  # it shows as inf, beside the loss
                after["wealth"] = np.exp(-after["loss"].cumsum())
        if isinstance(self.data, Prediction) and inputs is not None and not self.rules.n_chosen:
            after["forecast"] = forecasts_of(weights, arms, inputs)
            after["outcome"] = self.data.all_outcomes[: len(rows)]
        for name, values in self.recorded.items():
            if all(value is UNSET for value in values):
                raise ValueError(f"The agent never had the attribute {name!r}, to record.")
            values = [*values, UNSET]  # for a forecast that the agent could not give
            known = [None if values[row] is UNSET else values[row] for row in rows]
            after[free_name(name, ["action", *after], "recorded")] = known
        before = {} if self.rules.convex else {"action": self.actions(arms, played)}
        has_weights = not np.isnan(weights).all()
        names = self.weight_names([*before, *after]) if has_weights else []
        table = pd.DataFrame(before | dict(zip(names, weights.T, strict=False)) | after)
        dates = None if self.data is None else self.data.index
        table.index = (
            pd.RangeIndex(len(rows), name="round") if dates is None else dates[: len(rows)]
        )
        table.attrs["weights"] = names
        if not np.isnan(self.weights[self.rounds]).any():
            table.attrs["next"] = dict(zip(names, self.weights[self.rounds].tolist(), strict=True))
        return table

    def actions(self, arms: Any, played: Any) -> Any:
        if self.rules.n_chosen:
            return self.sets + [None] * (len(played) - len(self.sets))
        labels = self.spec.adversary.labels
        if labels:
            return np.where(played, np.array(labels, object)[arms], np.array(None))
        return arms if played.all() else pd.arrays.IntegerArray(arms, ~played)

    def weight_names(self, taken: list[str]) -> list[str]:
        labels = self.spec.labels
        if self.rules.n_points == 2:
            return [f"{label} ({which})" for which in ("first", "second") for label in labels]
        return [free_name(label, taken, "weight") for label in labels]


def free_name(name: str, taken: list[str], meaning: str) -> str:
    return f"{name} ({meaning})" if name in taken else name


def attribute_of(agent: Agent, name: str) -> Any:
    holders = [agent.state, agent] if isinstance(agent, CompiledAgent) else [agent]
    for holder in holders:
        try:
            return copy.deepcopy(operator.attrgetter(name)(holder))
        except AttributeError:
            continue
    return UNSET


def forecasts_of(weights: Floats, arms: Any, inputs: Floats) -> Floats:
    """The weighted mean, or the forecast of the expert followed if there are no weights."""
    points = weights.reshape(len(inputs), -1, inputs.shape[1]).mean(1)
    mixed = (points * np.nan_to_num(inputs)).sum(1)
    followed = np.where(arms >= 0, inputs[np.arange(len(inputs)), arms], np.nan)
    return np.where(np.isnan(mixed), followed, mixed)
