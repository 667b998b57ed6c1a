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
from bandit_envs.regret.solved.comparators import BestOnData


def standings(
    results: Record, spec: GameSpec, data: Recorded, replays: Mapping[str, pd.DataFrame]
) -> pd.DataFrame:
    """A row for each agent, from its mean total loss over the seeds, and one for each rival."""
    rounds = spec.rules.known("horizon")
    inputs, outcomes = data.played(spec.rules)
    rows = [(label, rounds, float(runs.total_loss.mean())) for label, runs in results.runs.items()]
    if spec.rules.n_chosen or spec.rules.n_experts:  # the results name the best set or expert
        return pd.DataFrame([(row[0], row[2]) for row in rows], columns=["player", "total loss"])
    lone = {}
    for label, replayed in replays.items():
        seed_matters = np.ptp(results.runs[label].total_loss) > 0
        lone[f"{label}, seed {results.seeds[0]}" if seed_matters else label] = replayed.iloc[
            :rounds
        ]
    if isinstance(data, Forecasts) and not spec.rules.convex:
        for name, table in lone.items():
            if table.attrs["weights"]:
                mixed = losses_of(data, table["forecast"].to_numpy(), outcomes)
                rows.append((f"{name}, its weights as a mix", rounds, mixed.sum()))
    if data.arms:
        equal = losses_of(data, inputs.mean(1), outcomes)
        rows += [*best_expert(spec, data, equal, lone), ("equal mix", rounds, equal.sum())]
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
    spec: GameSpec, data: Recorded, equal: Floats, replays: Mapping[str, pd.DataFrame]
) -> list[tuple[str, int, float]]:
    """The one who gains most on the equal mix. Agents meet a sleeper only on its waking rounds."""
    losses = data.arm_losses(spec.rules)
    awake = ~np.isnan(data.rows[: len(losses)])
    counts = awake.sum(0)
    excess = (losses - equal[:, None]).sum(0, where=awake)
    best = int(np.where(counts > 0, excess, np.inf).argmin())
    its_rounds = awake[:, best]
    rows = [
        (f"best {data.member}: {spec.labels[best]}", counts[best], losses[its_rounds, best].sum())
    ]
    if not its_rounds.all():
        for name, table in replays.items():
            paid = table["loss"].to_numpy()[its_rounds].sum()
            rows.append((f"{name}, on those rounds", counts[best], paid))
    return rows


def best_fixed_total(spec: GameSpec, data: Recorded) -> float:
    rounds = spec.rules.known("horizon")
    if not spec.rules.convex:
        spec = make_spec(GAMES["OnlineConvex-v0"], adversary=data, horizon=rounds)
    above_floor = BestOnData(spec, runs=1, dynamic=False).best(rounds).loss.item()
    return float(spec.ranges[0].sum() + above_floor)
