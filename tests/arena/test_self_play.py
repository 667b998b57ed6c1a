"""`self_play`, and its command."""

import copy
import time
from itertools import product

import numpy as np
import pandas as pd
import pytest

import bandit_agents as ba
from bandit_agents.batched.agent import lone_probabilities
from bandit_arena import Trained, self_play
from bandit_envs import ArmStatistics
from helpers import Fixed, Greedy, error_of
from seated import Global, Jitted, Plain, Rows, by_means

BIASED = (np.array([[0, 1, -3], [-1, 0, 1], [3, -1, 0]]) + 3) / 6
RANDOM = np.random.default_rng(0).random((2, 3, 4))
ON_ARMS = [
    kind()
    for kind in ba.AGENTS.values()
    if kind.convex is not True and kind.needs in ("bandit", "full")
]
USERS = [Plain(), Jitted(), Global(), Rows(), Greedy(), Trained(by_means, wrapper=ArmStatistics)]


def by_hand(row, column, a, b, horizon, seed, feedback):
    """Each round's two strategies, from a loop that knows nothing of the arena."""
    agents = copy.deepcopy(row), copy.deepcopy(column)
    matrices = a, b.T
    for seat, (agent, matrix) in enumerate(zip(agents, matrices, strict=True)):
        rules = ba.Rules(
            n_arms=len(matrix),
            horizon=horizon,
            feedback="bandit" if feedback == "bandit" else "full",
            loss_bounds=(matrix.min(), matrix.max()),
        )
        agent.reset(rules, seed=2 * seed + seat)
    history = [], []
    for _ in range(horizon):
        arms = [agent.act() for agent in agents]
        for agent, arm, matrix, past in zip(agents, arms, matrices, history, strict=True):
            p = lone_probabilities(agent)
            past.append(np.eye(len(matrix))[arm] if p is None else p / p.sum(dtype=float))
        for own, other in ((0, 1), (1, 0)):
            matrix = matrices[own]
            losses = (
                matrix @ history[other][-1] if feedback == "expected" else matrix[:, arms[other]]
            )
            shown = {} if feedback == "bandit" else {"losses": losses}
            agents[own].update(arms[own], -losses[arms[own]], **shown)
    return map(np.array, history)


@pytest.mark.parametrize(
    ("row", "column", "feedback"),
    [
        (ba.EXP3(), ba.TsallisINF(), "bandit"),
        (ba.ThompsonSampling(), ba.UCB1(), "bandit"),
        (ba.EG(), ba.RegretMatching(), "full"),
        (ba.BlumMansour(), ba.OptimisticEG(), "expected"),
        (ba.FollowThePerturbedLeader(), ba.EXP3(), "expected"),
        (Plain(), Greedy(), "bandit"),
        (ba.EG(), Jitted(), "full"),
        (Rows(), Plain(), "expected"),
    ],
    ids=str,
)
def test_every_figure_is_that_of_a_hand_written_loop(row, column, feedback):
    a, b = RANDOM
    played = self_play(row, column, (a, b), horizon=100, seeds=[9, 2, 5], feedback=feedback)
    x, y = by_hand(row, column, a, b, 100, 9, feedback)
    close = {"abs": 1e-9}
    for seat, own, losses in (("row", x, y @ a.T), ("column", y, x @ b)):
        regrets = (own * losses).sum(1).cumsum() - losses.cumsum(0).min(1)
        assert played.regret_curves[seat][0] == pytest.approx(regrets[played.rounds - 1], **close)
        size = own.shape[1]
        least = min((own * losses[:, swap]).sum() for swap in product(range(size), repeat=size))
        assert played.swap_regret[seat][0] == pytest.approx((own * losses).sum() - least, **close)
        assert played.strategies[seat][0] == pytest.approx(own.mean(0), **close)
        assert played.last_strategies[seat][0] == pytest.approx(own[-1], **close)
        assert played.paths[seat] == pytest.approx(own, **close)
        assert played.mean_paths[seat][9] == pytest.approx(own[:10].mean(0), **close)
    for gap, p, q in ((played.gap, x.mean(0), y.mean(0)), (played.last_gap, x[-1], y[-1])):
        assert gap[0] == pytest.approx(p @ (a + b) @ q - (a @ q).min() - (p @ b).min(), **close)
    assert played.value is None


@pytest.mark.parametrize(
    ("agent", "horizon", "gap"),
    [
        (ba.OptimisticEG(eta=0.5), 1000, 1.5185378e-3),
        (ba.OptimisticEG(eta=0.5), 10_000, 1.7577797e-4),
        (ba.OptimisticEG(), 10_000, 1.7577797e-4),
        (ba.EG(eta=0.5), 1000, 6.0297564e-3),
    ],
)
def test_the_gap_has_its_known_value(agent, horizon, gap):
    played = self_play(agent, agent, BIASED, horizon=horizon, seeds=1, feedback="expected")
    assert played.gap.item() == pytest.approx(gap, rel=1e-7)


@pytest.mark.parametrize("agent", [*ON_ARMS, *USERS], ids=str)
def test_the_gap_is_the_sum_of_the_regrets_over_t_whoever_plays(agent):
    losses = 3 * RANDOM[0] - 1
    for row, column in ((agent, ba.EXP3IX()), (ba.BlumMansour(), agent)):
        played = self_play(row, column, losses, horizon=150, seeds=2)
        x, y = played.strategies.values()
        gap = (x @ losses).max(1) - (y @ losses.T).min(1)
        assert sum(played.regret.values()) / 150 == pytest.approx(gap, abs=1e-12)
        assert played.gap == pytest.approx(gap, abs=1e-12)


def test_that_holds_after_a_million_rounds_and_at_any_level():
    played = self_play(ba.Uniform(), ba.Uniform(), BIASED * 6 + 1e9, horizon=10**6, seeds=1)
    assert played.gap.item() == pytest.approx(4 / 3, abs=1e-12)
    assert sum(played.regret.values()).item() / 10**6 == pytest.approx(4 / 3, abs=1e-12)


@pytest.mark.parametrize(("agent", "slope"), [(ba.OptimisticEG(), -1), (ba.EXP3(), -0.5)], ids=str)
def test_the_gap_shrinks_at_the_rate_of_the_theory(agent, slope):
    horizons = np.geomspace(1000, 100_000, 7).astype(int)
    gaps = [self_play(agent, agent, BIASED, horizon=t, seeds=64).gap.mean() for t in horizons]
    assert np.polyfit(np.log(horizons), np.log(gaps), 1)[0] == pytest.approx(slope, abs=0.1)


@pytest.mark.parametrize("agent", [ba.EXP3(), *USERS], ids=str)
def test_a_run_depends_on_its_seed_alone(agent):
    def regrets(seeds, workers):
        return self_play(agent, agent, BIASED, horizon=40, seeds=seeds, workers=workers).regret[
            "row"
        ]

    together = regrets(20, 2)
    assert regrets([17, 3], 1).tolist() == together[[17, 3]].tolist()
    assert len(set(together)) > 10
    assert Global.shared == []


class Coin(ba.Agent):
    def choose(self):
        return int(self.rng.integers(2))


class GlobalCoin(ba.Agent):
    def start(self):
        np.random.seed(0)  # noqa: NPY002

    def choose(self):
        return np.random.randint(2)  # noqa: NPY002


class HeldCoin(ba.Agent):
    def __init__(self):
        self.generator = np.random.default_rng(0)

    def choose(self):
        return int(self.generator.integers(2))


def tossing(observations):
    return np.random.randint(2, size=len(observations))  # noqa: NPY002


@pytest.mark.parametrize("agent", [Coin(), GlobalCoin(), HeldCoin(), Trained(tossing)], ids=str)
def test_one_object_in_both_seats_draws_independently(agent):
    losses = self_play(agent, agent, "matching-pennies", horizon=100, seeds=12).mean_loss["row"]
    assert losses.mean() == pytest.approx(0.5, abs=4 * 0.5 / np.sqrt(1200))
    assert error_of(losses) > 0.005


@pytest.mark.parametrize("feedback", ["expected", "bandit"])
@pytest.mark.parametrize("agent", [ba.EXP3(), Plain(), Jitted()], ids=str)
def test_best_response_replies_to_this_rounds_distribution(agent, feedback):
    a, b = RANDOM
    played = self_play(agent, ba.BestResponse(), (a, b), horizon=200, seeds=2, feedback=feedback)
    assert (played.paths["column"].argmax(1) == (played.paths["row"] @ b).argmin(1)).all()
    played = self_play(ba.BestResponse(), agent, a, horizon=200, seeds=2, feedback=feedback)
    assert (played.paths["row"].argmax(1) == (played.paths["column"] @ a.T).argmin(1)).all()
    assert (played.mean_loss["row"] <= played.value).all()


class Stale(Plain):
    def choose(self):
        self.probabilities = np.array([1.0, 0, 0])
        return 2

    def learn(self, feedback):
        pass


class Clocked(ba.Agent):
    def choose(self):
        return hash(str(time.perf_counter_ns())) % 3


class Seeded(ba.Agent):
    def start(self):
        self.generator = np.random.default_rng(0)

    def choose(self):
        return int(self.generator.integers(3))


class Mixing(Rows):
    def learn(self, feedback):
        super().learn(feedback)
        self.totals[:, 0] += feedback.loss.mean()


@pytest.mark.parametrize(
    ("row", "column", "options", "message"),
    [
        (ba.ThompsonSampling(), ba.BestResponse(), {}, "would show the draw"),
        (ba.BestResponse(), Greedy(), {}, "Greedy offers none"),
        (ba.BestResponse(), ba.BestResponse(), {}, "Only one player"),
        (ba.EG(), ba.EXP3(), {"feedback": "bandit"}, "EG needs every action's loss"),
        (ba.EG(), ba.EG(), {"feedback": "expexted"}, "Did you mean 'expected'"),
        (ba.BGD(), ba.EG(), {}, "plays convex games"),
        (ba.EG(), ba.EG(), {"horizon": 0}, "at least 1"),
        (ba.EG(), Stale(), {}, r"Stale played action 2 in round 0, but its probabilities"),
        (ba.EG(), Fixed(3), {}, "(?s)from 0 to 2.*the column player, Fixed"),
        (Clocked(), ba.EG(), {}, "Clocked depends on something besides the seed"),
        (Seeded(), Seeded(), {}, "fixed seed"),
        (Mixing(), ba.EG(), {}, "mixes the runs"),
    ],
    ids=str,
)
def test_what_cannot_give_right_numbers_is_refused(row, column, options, message):
    with pytest.raises(ValueError, match=message):
        self_play(row, column, BIASED, **{"horizon": 50, "seeds": 4} | options)


def test_an_agent_that_looks_inside_the_other_is_refused():
    class Spy(ba.Agent):
        def choose(self):
            return (victim.probabilities @ BIASED).argmax()

    victim = ba.EG()
    with pytest.raises(ValueError, match="Spy uses the other player, EG, itself"):
        self_play(victim, Spy(), BIASED)


def test_results_that_cannot_fit_are_refused_before_any_play():
    with pytest.raises(ValueError, match="size of the results"):
        self_play(ba.EXP3(), ba.EXP3(), np.eye(1000), seeds=1000)


@pytest.mark.parametrize(
    ("losses", "horizon", "panels"),
    [(BIASED, 300, 3), (RANDOM[0], 5000, 2), ("chicken", 1, 1), ("rock-paper-scissors", 9, 3)],
)
def test_the_plot_has_the_gap_and_a_triangle_for_each_player_of_three(losses, horizon, panels):
    played = self_play(ba.EG(), ba.EG(), losses, horizon=horizon, seeds=2)
    ax = played.plot()
    ax.figure.canvas.draw()
    assert len(ax.figure.axes) == panels
    assert ax.lines[0].get_ydata() == pytest.approx(played.gap_curves.mean(0), abs=1e-12)
    if panels == 1:
        with pytest.raises(ValueError, match="has 2"):
            played.plot_path()
    else:  # the centre of the triangle
        assert ax.figure.axes[1].lines[0].get_xydata()[0] == pytest.approx([0.5, 3**0.5 / 6])


def test_the_command_plays_files_and_keeps_names_as_text(arena, tmp_path):
    (tmp_path / "a.csv").write_text(",<b>L,@R\nU,3,0\nD,5,1\n")
    (tmp_path / "b.csv").write_text(",<b>L,@R\nU,3,5\nD,0,1\n")
    options = ["--column-matrix", "b.csv", "--values", "rewards", "--seeds", 3, "--out", "out"]
    status, printed = arena("self-play", "a.csv", "--row", "EXP3", "--column", "EG", *options)
    payoffs = np.array([[3, 0], [5, 1]])
    played = self_play(ba.EXP3(), ba.EG(), (-payoffs, -payoffs.T), seeds=3)
    assert (status, "general-sum" in printed) == (0, True)
    assert pd.read_csv("out/seeds.csv")["gap"].to_numpy() == pytest.approx(played.gap, abs=1e-15)
    assert "<b>" not in (tmp_path / "out" / "report.html").read_text("utf-8")
    assert "'@R" in (tmp_path / "out" / "strategies.csv").read_text("utf-8")
    assert "holds other files" in arena("self-play", "chicken", "--out", "out")[0]


def test_the_command_plays_a_named_game_and_explains_an_ambiguous_file(arena, tmp_path):
    status, printed = arena("self-play", "biased-rock-paper-scissors", "--column", "BestResponse")
    assert (status, "value is 0.5," in printed) == (0, True)
    (tmp_path / "pennies.csv").write_text("0,1\n1,0\n")
    assert '--read "header=True"' in arena("self-play", "pennies.csv")[0]
    assert "(2 x 2" in arena("self-play", "pennies.csv", "--read", "header=false")[1]
