"""Results on a user's data, in its field's own measure and beside the usual rivals."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from bandit_arena.output.record import Record
from bandit_envs.adversaries.recorded.base import Recorded
from bandit_envs.adversaries.recorded.prediction import Forecasts
from bandit_envs.arrays import Floats
from bandit_envs.core import LINEAR, link
from bandit_envs.game.spec import GameSpec, make_spec
from bandit_envs.registry import GAMES
from bandit_envs.regret.solved import BestOnData


def standings(
    results: Record, spec: GameSpec, data: Recorded, replays: Mapping[str, pd.DataFrame]
) -> pd.DataFrame:
    """A row for each agent, from its mean total loss over the seeds, and one for each rival."""
    rounds = spec.rules.known("horizon")
    _, outcomes = data.played(spec.rules)
    totals = {label: runs.total_loss.mean() for label, runs in results.runs.items()}
    if isinstance(data, Forecasts) and not spec.rules.convex:
        for label, table in replays.items():
            if table.attrs["weights"]:
                forecasts = table["forecast"].to_numpy()[:rounds]
                totals[f"{label}, its weights as a mix"] = losses_of(
                    data, forecasts, outcomes
                ).sum()
    rows = [(name, rounds, total) for name, total in totals.items()]
    if data.arms:
        rows += best_expert(spec, data, replays)
        equal = losses_of(data, data.played(spec.rules)[0].mean(1), outcomes)
        rows.append(("equal mix", rounds, equal.sum()))
    if data.loss_shape != LINEAR and spec.rules.awake is None:
        name = "best fixed mix" if data.arms else "best fixed weights"
        rows.append((name, rounds, best_fixed_total(spec, data)))
    table = pd.DataFrame(rows, columns=["player", "rounds", "total"])
    heading, scores = data.score(table["total"].to_numpy(), table["rounds"].to_numpy())
    table = table.drop(columns="total").assign(**{heading: scores})
    return table.drop(columns="rounds") if spec.rules.awake is None else table


def losses_of(data: Recorded, predictions: Floats, outcomes: Floats) -> Floats:
    return np.asarray(data.scale * link(data.loss_shape, predictions, outcomes))


def best_expert(
    spec: GameSpec, data: Recorded, replays: Mapping[str, pd.DataFrame]
) -> list[tuple[str, int, float]]:
    """One who slept can only be compared with the agents on the rounds when it was awake."""
    losses = data.arm_losses(spec.rules)
    awake = np.ones(losses.shape, bool) if spec.rules.awake is None else spec.rules.awake
    counts = awake.sum(0)
    totals = losses.sum(0, where=awake)
    best = int(np.where(counts > 0, totals / np.maximum(counts, 1), np.inf).argmin())
    rows = [(f"best {data.member}: {spec.labels[best]}", counts[best], totals[best])]
    if counts[best] < len(losses):
        for label, table in replays.items():
            paid = table["loss"].to_numpy()[: len(losses)][awake[:, best]].sum()
            rows.append((f"{label}, on those rounds", counts[best], paid))
    return rows


def best_fixed_total(spec: GameSpec, data: Recorded) -> float:
    rounds = spec.rules.known("horizon")
    if not spec.rules.convex:
        spec = make_spec(GAMES["OnlineConvex-v0"], adversary=data, horizon=rounds)
    above_floor = BestOnData(spec, runs=1, dynamic=False).best(rounds).loss.item()
    return float(spec.ranges[0].sum() + above_floor)
