"""Holds `TrackingMLPoly` against `MLPoly` on a varied family of synthetic forecasts.

Run `python benchmarks/mixers.py`. With BANDIT_ENVS_DATA set, it also plays two real tables.
"""

import os
from pathlib import Path

import gymnasium as gym
import numpy as np
from scipy.signal import lfilter

import bandit_agents as ba
from bandit_arena import compare
from bandit_envs import Forecasts, Table

KINDS = (
    "stationary",
    "leader drifts",
    "leader switches",
    "all drift",
    "all switch",
    "errors persist",
)
SEEDS = range(1000, 1100)  # the agent's constants were chosen on seeds 0 to 299


def synthetic(kind, seed):
    """(forecasts, outcome) for 2 to 30 experts and 100 to 5,000 rounds.

    In half of the tables the noise has heavy tails, and in all of them a random share of it is
    common to the experts.
    """
    rng = np.random.default_rng([KINDS.index(kind), seed])
    experts = round(np.exp(rng.uniform(np.log(2), np.log(30))))
    rounds = round(np.exp(rng.uniform(np.log(100), np.log(5000))))
    merits = leader_and_rest if "leader" in kind else all_alike
    bias, spread = merits(kind, rounds, experts, rng)
    shape = rounds, experts + 1
    noise = rng.standard_t(3, shape) / np.sqrt(3) if rng.random() < 0.5 else rng.normal(size=shape)
    if kind == "errors persist":
        memory = rng.uniform(0.5, 0.98)
        noise = lfilter([np.sqrt(1 - memory**2)], [1, -memory], noise, axis=0)
    common = rng.uniform(0, 0.7)
    errors = bias + np.sqrt(common) * noise[:, :1] + np.sqrt(1 - common) * spread * noise[:, 1:]
    outcome = 100 + rng.normal(size=rounds).cumsum()
    return outcome[:, None] + errors, outcome


def phases(rounds, rng):
    """Each round's phase, after 1 to 5 changes at random times."""
    changes = np.sort(rng.integers(rounds, size=rng.integers(1, 6)))
    return np.searchsorted(changes, np.arange(rounds))


def all_alike(kind, rounds, experts, rng):
    """Each expert has a random bias and noise level, which stay, swing or are drawn afresh."""
    phase = phases(rounds, rng) if kind == "all switch" else np.zeros(rounds, int)

    def standard_path():
        if kind != "all drift":
            return rng.normal(size=(phase.max() + 1, experts))[phase]
        turns = rng.uniform(0.3, 2, experts) * np.linspace(0, 1, rounds)[:, None]
        return np.sqrt(2) * np.sin(2 * np.pi * (turns + rng.random(experts)))

    bias = rng.choice([0, 0.5, 1.5]) * standard_path()
    return bias, np.exp(rng.uniform(0.2, 0.9) * standard_path())


def leader_and_rest(kind, rounds, experts, rng):
    """One expert is good. The rest are 2 to 8 times as noisy, and may be biased, alike or not."""
    if kind == "leader switches":
        place = phases(rounds, rng)
    else:
        place = np.linspace(0, rng.integers(1, 6), rounds)
    leaders = np.eye(experts)[np.resize(rng.permutation(experts), 7)]
    stage = place.astype(int)
    handed_over = (place - stage)[:, None]
    badness = 1 - (1 - handed_over) * leaders[stage] - handed_over * leaders[stage + 1]
    bias = rng.choice([0, 1, 3]) * (rng.normal(size=experts) + rng.choice([0, 1.5]))
    return bias * badness, 0.5 * (1 + rng.uniform(1, 7) * badness)


def total_losses(agents, id, adversary):
    """On experts, this is the mixture's loss, so that no draw adds noise."""
    env = gym.make(id, adversary=adversary)
    if id == "OnlineConvex-v0":
        results = compare(agents, env, seeds=1, kind="dynamic", workers=1)  # it needs no solver
        return results.summary()["total_loss"].to_dict()
    best = env.unwrapped.adversary.arm_losses(env.unwrapped.rules).sum(0).min()
    results = compare(agents, env, seeds=1, kind="mixture", workers=1)
    return {label: best + regret.item() for label, regret in results.regret.items()}


def ratio(id, adversary):
    losses = total_losses([ba.MLPoly(), ba.TrackingMLPoly()], id, adversary)
    return losses["TrackingMLPoly"] / losses["MLPoly"]


def main():
    print("| Game | Experts | Loss | Mean | Best | Worst |\n| --- | --- | --- | --- | --- | --- |")
    for id in ("OnlineConvex-v0", "ExpertAdvice-v0"):
        for kind in KINDS:
            for loss in ("square", "absolute"):
                ratios = [ratio(id, Forecasts(*synthetic(kind, seed), loss)) for seed in SEEDS]
                figures = " | ".join(f"{one(ratios):.3f}" for one in (np.mean, min, max))
                print(f"| `{id}` | {kind} | {loss} | {figures} |", flush=True)
    if folder := os.environ.get("BANDIT_ENVS_DATA"):
        load = Forecasts.read(Path(folder, "electric_load_experts.csv"), "load")
        agents = [ba.MLPoly(), ba.TrackingMLPoly(), ba.MLPoly(tuning="paper"), ba.AdaHedge()]
        agents += [ba.AdaGrad(), ba.OnlineNewtonStep(), ba.FixedShare(), ba.EG(), ba.OGD()]
        for label, loss in total_losses(agents, "OnlineConvex-v0", load).items():
            print(f"Load, RMSE of {label}: {np.sqrt(loss / load.rounds):.1f}")
        times = Table.read(Path(folder, "seattle_node1_rtt.csv")).rows
        for name, table in {"as they are": times, "capped at 1 s": np.minimum(times, 1)}.items():
            print(f"Seattle's times {name}, ratio: {ratio('ExpertAdvice-v0', Table(table)):.3f}")


if __name__ == "__main__":
    main()
