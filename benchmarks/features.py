"""Everything else: each agent, adversary and kind of regret, other sizes, and the tools."""

import tempfile
from pathlib import Path

import gymnasium as gym
import numpy as np
from timing import BANDIT, CONVEX, EXPERTS, GRADIENT, per_round, seconds, short

from bandit_agents import AGENTS, BGD, EG, EXP3, UCB1, Agent, ThompsonSampling
from bandit_arena import Results, bench, check_agent, compare, find_worst_case
from bandit_arena.experiments.homes import home_id
from bandit_envs import Portfolio, Supervised, Table
from bandit_envs.adversaries import NAMED
from bandit_envs.registry import GAMES

RNG = np.random.default_rng(0)


class Greedy(Agent):
    def start(self):
        self.totals = np.zeros(self.rules.n_arms)

    def choose(self):
        return self.totals.argmin()

    def learn(self, feedback):
        self.totals[feedback.action] += feedback.loss


def variety():
    """The five slowest of each group, on 256 seeds and 5,000 rounds."""
    yield "group", "slowest, as a multiple of EXP3 or BGD on the default game"

    def ratio(agent, id, **options):
        reference = references[GAMES[id].actions == "points"]
        return per_round(agent, id, 256, horizon=5000, **options) / reference

    references = [
        per_round(agent, id, 256, horizon=5000) for agent, id in ((EXP3(), BANDIT), (BGD(), CONVEX))
    ]
    arms = {name: name for name, kind in NAMED.items() if kind.arms}
    arms |= {
        "phases": {"name": "phases", "means": RNG.random((5, 10))},
        "table": Table(RNG.random((5000, 10))),
    }
    convex = {name: name for name, kind in NAMED.items() if kind.convex}
    convex["drifting linear"] = {"name": "linear", "optimum": "drifting"}
    convex["portfolio"] = Portfolio(RNG.uniform(0.9, 1.1, (5000, 2)))
    convex["logistic"] = Supervised(
        RNG.normal(size=(5000, 2)), RNG.integers(2, size=5000), "logistic"
    )
    kinds = {name: {"regret": {"kind": name}} for name in ("mixture", "pseudo", "dynamic")}
    kinds["3-switch"] = {"regret": {"kind": "switching", "switches": 3}}
    kinds["policy"] = {"regret": {"kind": "policy"}, "adversary": "punish-last"}
    others = {name: {"regret": {"kind": name}} for name in ("pseudo", "dynamic")}
    others |= {name: {"domain": name} for name in ("box", "simplex")}
    groups = {
        "agents": {name: ratio(kind(), home_id(kind())) for name, kind in AGENTS.items()},
        "adversaries on arms": {
            name: ratio(EXP3(), BANDIT, adversary=one) for name, one in arms.items()
        },
        "convex adversaries": {
            name: ratio(BGD(), CONVEX, adversary=one) for name, one in convex.items()
        },
        "regret on arms": {
            name: ratio(EXP3(), BANDIT, **options) for name, options in kinds.items()
        },
        "convex regret and domains": {
            name: ratio(BGD(), CONVEX, **options) for name, options in others.items()
        },
    }
    for group, ratios in groups.items():
        slowest = sorted(ratios, key=ratios.get, reverse=True)[:5]
        yield group, ", ".join(f"{name} {ratios[name]:.1f}" for name in slowest)


def scaling():
    """Each case is sized to about 3e7 cells, except where the horizon is the point."""
    all_seeds = (1, 7, 100, 10_000)
    yield "ns per round", *(f"{seeds:,} seed" + "s" * (seeds > 1) for seeds in all_seeds)
    cases = [(EXP3(), BANDIT, "n_arms", size) for size in (2, 37, 1000, 10_000)]
    cases += [(EG(), EXPERTS, "n_arms", size) for size in (37, 10_000)]
    cases += [(BGD(), CONVEX, "dim", size) for size in (1, 37, 1000)]
    for agent, id, name, size in cases:
        horizons = [max(10, 3 * 10**7 // (seeds * (size + 10))) for seeds in all_seeds]
        times = [
            per_round(agent, id, n, repeats=1, horizon=t, **{name: size})
            for n, t in zip(all_seeds, horizons, strict=True)
        ]
        yield f"{agent}, {name}={size:,}", *map(short, times)
    yield (
        "EXP3, 10 rounds",
        *(short(per_round(EXP3(), BANDIT, seeds, horizon=10)) for seeds in all_seeds),
    )
    yield (
        "plain Python, 1,000 rounds",
        *(short(per_round(Greedy(), BANDIT, seeds)) for seeds in all_seeds[:3]),
        "-",
    )


def tools():
    yield "work", "seconds"
    results = compare([EXP3(), UCB1()], BANDIT, seeds=100)
    trap = gym.make(BANDIT, n_arms=2, horizon=10_000)
    frames = {id: gym.make(id, render_mode="rgb_array") for id in (BANDIT, CONVEX)}
    for env in frames.values():
        env.reset(seed=0), env.step(env.action_space.sample())

    def curve(data, **keywords):
        return lambda: compare([BGD()], gym.make(GRADIENT, adversary=data, **keywords), seeds=1)

    with tempfile.TemporaryDirectory() as name:
        folder, work = Path(name), {}
        for days, assets in ((5000, 36), (50_000, 36), (2000, 1000)):
            market = Portfolio(np.exp(RNG.normal(0, 0.02, (days, assets))))
            work[f"a certified 100-point curve, portfolio of {days:,} x {assets:,}"] = curve(market)
        features = RNG.normal(size=(5000, 30))
        for loss in ("logistic", "hinge"):
            data = Supervised(features, features[:, 0] > RNG.normal(size=5000), loss)
            work[f"the same, {loss} loss on 5,000 x 30"] = curve(data, domain="box")
        work |= {
            "save and load 200 runs": lambda: (
                results.save(folder / "saved"),
                Results.load(folder / "saved"),
            ),
            "plot them": lambda: results.plot().figure.savefig(folder / "plot.png"),
            "their report": lambda: results.report(folder),
            **{f"a frame of {id}": env.render for id, env in frames.items()},
            "`bench()`: all agents, 100 seeds, no report": bench,
            "`check_agent` on plain Python": lambda: check_agent(Greedy(), raises=False),
        }
        for agent in (UCB1(), ThompsonSampling(), EXP3()):
            work[f"`find_worst_case({agent}())`, K=2, T=10,000"] = lambda agent=agent: (
                find_worst_case(agent, trap)
            )
        for label, job in work.items():
            yield label, short(seconds(job, 1))
