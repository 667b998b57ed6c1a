"""The arena's tools and the command line, on sets, advice and delays."""

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest

import bandit_agents as ba
from bandit_arena import Results, check_agent, find_worst_case, replay
from bandit_arena.cli.parsing import parse_delay
from bandit_envs import Advice, Table
from helpers import BANDIT, CONTEXTUAL, SEMI, Greedy, play, regrets, run_python

LOSSES = pd.DataFrame([[1, 0, 1], [0, 1, 1], [1, 1, 0], [1, 0, 1]], columns=list("abc"))
ADVICE = pd.DataFrame({"good": [1, 0, 2, 1], "bad": [0, 1, 0, 2]})


class GreedySet(ba.Agent):
    needs = "semi-bandit"

    def start(self):
        self.totals = np.zeros(self.rules.n_arms)
        self.pulls = np.zeros(self.rules.n_arms)

    def choose(self):
        return -self.totals / np.maximum(self.pulls, 1)

    def learn(self, feedback):
        self.totals += feedback.chosen_losses
        self.pulls += feedback.action


class Deaf(ba.Agent):
    needs = "advice"

    def choose(self):
        return self.advice[0].argmax()


@pytest.mark.slow
@pytest.mark.parametrize(("good", "bad"), [(ba.OSMD(), GreedySet()), (ba.EXP4(), Deaf())], ids=str)
def test_the_checker_passes_the_reference_and_fails_an_agent_that_can_be_trapped(good, bad):
    assert not check_agent(good).failures
    failures = check_agent(bad, raises=False).failures
    assert failures and all(one.name.startswith("regret on") for one in failures)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("agent", "id", "keywords"),
    [
        (ba.OSMD(), SEMI, {"n_chosen": 2}),
        (ba.EXP4(), CONTEXTUAL, {}),
        (ba.EXP3(), BANDIT, {"delay": 20}),
    ],
    ids=["sets", "advice", "delay"],
)
def test_the_worst_case_is_one_of_the_game_that_was_asked_about(agent, id, keywords):
    game = {"n_arms": 4, "horizon": 300, **keywords}
    env = gym.make(id, **game)
    worst = find_worst_case(agent, env, seed=0, candidates=40)
    again = gym.make(id, adversary=worst.adversary, **game)
    assert regrets(agent, again, 500).mean() == pytest.approx(worst.regret, rel=0.1)
    assert worst.regret < agent.regret_bound(env.unwrapped.rules).value
    assert worst.adversary.get("n_experts", 8) == 8


def test_a_replay_names_each_set_and_gives_each_arms_chance():
    rounds = replay(ba.OSMD(), gym.make(SEMI, n_chosen=2, adversary=Table(LOSSES)))
    paid = [LOSSES.loc[t, chosen.split(", ")].sum() for t, chosen in enumerate(rounds["action"])]
    assert rounds["loss"].tolist() == paid
    assert rounds[list("abc")].sum(axis=1).tolist() == pytest.approx([2] * 4)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "agent", "id", "keywords"),
    [
        (["--chosen", "2"], ba.OSMD(), SEMI, {"n_chosen": 2}),
        (["--delay", "delays.csv"], ba.EXP3(), BANDIT, {"delay": [0, 2, 0, 1]}),
        (
            ["--read", "advice=advice.csv"],
            ba.EXP4(),
            CONTEXTUAL,
            {"adversary": Advice(LOSSES, ADVICE)},
        ),
    ],
    ids=["sets", "delay", "advice"],
)
def test_the_command_line_plays_a_users_files_as_python_does(
    options, agent, id, keywords, tmp_path
):
    LOSSES.to_csv(tmp_path / "losses.csv", index=False)
    ADVICE.to_csv(tmp_path / "advice.csv", index=False)
    (tmp_path / "delays.csv").write_text("delay\n0\n2\n0\n1\n")
    command = ["run", "--data", "losses.csv", "--agent", str(agent), "--seeds", "9", "--out", "out"]
    run_python("-m", "bandit_arena", *command, *options, cwd=tmp_path)
    played = Results.load(tmp_path / "out" / "results.npz").regret[str(agent)]
    env = gym.make(id, **{"adversary": Table(LOSSES)} | keywords)
    assert played.tolist() == regrets(agent, env, 9).tolist()


def test_a_frame_shows_the_whole_set_and_the_best_one():
    env = gym.make(SEMI, n_chosen=2, adversary=Table(LOSSES), render_mode="ansi")
    env.reset(seed=0)
    env.step([1, 0, 1])
    env.step([0, 1, 1])
    assert "played: b, c" in env.render() and "best in hindsight: a, b" in env.render()


DATES = pd.date_range("2024-01-01", periods=5, name="date")


def best_loss(data):
    return play(ba.Uniform(), gym.make(CONTEXTUAL, adversary=data)).comparator.loss


def test_advice_must_be_for_the_same_dates_in_a_file_as_in_a_frame(tmp_path):
    losses = LOSSES.set_index(DATES[:4])
    losses.to_csv(tmp_path / "losses.csv")
    ADVICE.set_index(DATES[:4]).to_csv(tmp_path / "right.csv")
    ADVICE.set_index(DATES[1:]).to_csv(tmp_path / "late.csv")
    for given in (losses, losses.reset_index(), tmp_path / "losses.csv"):
        assert best_loss(Advice(given, tmp_path / "right.csv")) == 0
        with pytest.raises(ValueError, match="2024-01-02 in the advice, but 2024-01-01"):
            Advice(given, tmp_path / "late.csv")


@pytest.mark.parametrize("names", [list("abc"), [2, 0, 1], [3, 5, 8]], ids=str)
def test_advice_may_name_its_arms(names):
    data = Advice(LOSSES.set_axis(names, axis=1), ADVICE.map(names.__getitem__))
    assert best_loss(data) == 0 and "experts 'good', 'bad', as arms" in data.account


def test_one_column_that_pandas_saved_with_its_index_is_read(tmp_path):
    ADVICE[["good"]].to_csv(tmp_path / "advice.csv")
    assert best_loss(Advice(LOSSES, tmp_path / "advice.csv")) == 0


def test_options_of_a_files_form_reach_the_advice(tmp_path):
    for name, table in {"losses": LOSSES, "advice": ADVICE}.items():
        pd.DataFrame(table.to_numpy()).to_csv(tmp_path / f"{name}.csv", index=False)
    assert best_loss(Advice(tmp_path / "losses.csv", tmp_path / "advice.csv", header=True)) == 0


def test_advice_and_delays_that_could_be_misread_are_refused(tmp_path):
    with pytest.raises(ValueError, match="another order"):
        Advice(LOSSES, ADVICE, columns=list("cba"))
    with pytest.raises(ValueError, match=r"shape \(4, 1, 3\)"):
        Advice(LOSSES, pd.get_dummies(ADVICE["good"], dtype=float))
    pd.Series([30, 0, 30]).to_csv(tmp_path / "delays.csv", index=False)
    with pytest.raises(ValueError, match="first line a name"):
        parse_delay(str(tmp_path / "delays.csv"))


@pytest.mark.parametrize("agent", [Greedy(), ba.EXP3()], ids=str)
def test_under_a_delay_a_change_to_the_rewards_is_refused(agent):
    game = gym.make(BANDIT, horizon=30, delay=[2, 0, 1] * 10)
    assert regrets(agent, gym.Wrapper(game), 2).tolist() == regrets(agent, game, 2).tolist()
    with pytest.raises(ValueError, match=r"wrapper of rewards|alters the feedback"):
        play(agent, gym.wrappers.TransformReward(game, lambda reward: reward / 10))


class Stale(ba.Agent):
    """EXP3, dividing by the probability that the arm has when its loss arrives."""

    def start(self):
        self.totals = np.zeros(self.rules.n_arms)

    def choose(self):
        weights = np.exp(-(self.totals - self.totals.min()) / np.sqrt(self.rules.horizon))
        self.probabilities = weights / weights.sum()
        return self.rng.choice(self.rules.n_arms, p=self.probabilities)

    def learn(self, feedback):
        self.totals[feedback.action] += feedback.loss / self.probabilities[feedback.action]


@pytest.mark.slow
def test_the_checker_plays_under_a_delay_when_asked():
    assert check_agent(ba.EXP3(), delay=20)
    assert not check_agent(ba.jit(Stale)(), delay=50, raises=False)
