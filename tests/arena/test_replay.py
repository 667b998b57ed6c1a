"""`replay`, and the answers that `run --data` gives from it."""

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest

import bandit_agents as ba
from bandit_arena import Results, Trained, compare, replay
from bandit_envs import Forecasts, Portfolio, Table
from helpers import BANDIT, CONVEX, EXPERTS, GRADIENT, TWO_POINT, Fixed, Greedy, steps

WEEKS = pd.date_range("2024-01-01", periods=5, freq="7D", name="week")
FRAME = pd.DataFrame(
    {"ann": [1.0, 2.5, 2, 6, 7], "bo": [3.0, 5, 4, 8, 9.5], "y": [1, 3, 2.5, None, None]}, WEEKS
)


@pytest.mark.parametrize(
    ("agent", "id"),
    [
        (ba.EXP3(), BANDIT),
        (Greedy(), BANDIT),
        (ba.BGD(), CONVEX),
        (ba.TwoPointBGD(), TWO_POINT),
        (Trained(lambda observation: (observation[:, -1] * 9).astype(int)), BANDIT),
    ],
    ids=str,
)
def test_a_replay_is_the_run_that_compare_plays(agent, id):
    env = gym.make(id, horizon=50)
    table = replay(agent, env, seed=4)
    (runs,) = compare([agent], env, seeds=[4]).runs.values()
    assert table.index.tolist() == list(range(50))
    assert table["loss"].sum() == pytest.approx(runs.total_loss.item(), rel=1e-12)
    if isinstance(agent, ba.Agent):
        played = table["action"] if id == BANDIT else table[table.attrs["weights"]]
        np.testing.assert_allclose(played, [action for action, *_ in steps(agent, env, 4)])


def test_forecasts_are_combined_also_where_the_outcome_is_still_blank():
    table = replay(ba.MLPoly(), gym.make(GRADIENT, adversary=Forecasts(FRAME, "y")))
    assert list(table) == ["ann", "bo", "loss", "forecast", "outcome"]
    assert table.index.equals(WEEKS)
    # Regrets: (2, -2), (0, 2.5) and then r; B is 6.25, and V is (4, 10.25) after two rounds.
    third = np.array([2 / 10.25, 0.5 / 16.5]) / (2 / 10.25 + 0.5 / 16.5)
    np.testing.assert_allclose(table.iloc[:3, :2], [[0.5, 0.5], [1, 0], third])
    np.testing.assert_allclose(table["forecast"], (table[["ann", "bo"]] * FRAME).sum(axis=1))
    np.testing.assert_allclose(table["loss"], (table["forecast"] - FRAME["y"]) ** 2)
    assert table.attrs["next"] == table.iloc[3, :2].to_dict() == table.iloc[4, :2].to_dict()
    assert table.attrs["next"]["bo"] > third[1]


def test_a_forecast_never_depends_on_its_own_outcome_or_a_later_one():
    def forecasts(outcomes):
        data = Forecasts(FRAME.assign(y=outcomes), "y")
        return replay(ba.TrackingMLPoly(), gym.make(GRADIENT, adversary=data))["forecast"]

    assert forecasts(FRAME["y"])[:4].tolist() == forecasts([1, 3, 2.5, 9, 0])[:4].tolist()


def test_on_experts_the_action_is_a_label_and_the_forecast_follows_the_weights():
    env = gym.make(EXPERTS, adversary=Forecasts(FRAME, "y"))
    table = replay(ba.EG(eta=np.log(2)), env, record=["totals", "eta"])
    assert table["forecast"].iloc[1] == pytest.approx((2.5 * 16 + 5) / 17)
    assert table["totals"].iloc[1].tolist() == [0, 4]
    assert set(table["action"].iloc[:3]) <= {"ann", "bo"} and table["action"].iloc[3:].isna().all()
    assert replay(Fixed(1), env)["forecast"].tolist() == FRAME["bo"].tolist()


def test_recorded_attributes_are_copies_and_the_agent_is_left_alone():
    agent = Greedy()
    table = replay(agent, gym.make(BANDIT, adversary=Table([[1, 1]] * 3)), record="totals")
    assert [totals.sum() for totals in table["totals"]] == [0, 1, 2]
    assert not hasattr(agent, "totals")
    with pytest.raises(ValueError, match="never had the attribute 'total'"):
        replay(agent, BANDIT, record=["total"])


def test_a_label_cannot_hide_another_column_and_wealth_compounds():
    market = Portfolio([[2, 1], [0.5, 1]], names=["loss", "cash"])
    table = replay(Fixed([0.5, 0.5]), gym.make(GRADIENT, adversary=market))
    assert list(table) == ["loss (weight)", "cash", "loss", "wealth"]
    assert table["wealth"].tolist() == pytest.approx([1.5, 1.125])


def standings(tmp_path, folder="o"):
    return pd.read_csv(tmp_path / folder / "standings.csv", index_col=0).iloc[:, -1].to_dict()


def test_run_on_forecasts_picks_the_simplex_and_states_rmse_beside_the_rivals(arena, tmp_path):
    FRAME.rename(columns={"bo": "=bo"}).to_csv(tmp_path / "f.csv")
    command = "run", "--data", "f.csv", "--outcome", "y", "-a", "MLPoly", "--out", "o"
    status, printed = arena(*command)
    assert status == 0 and "Game:      OnlineConvex-v0" in printed
    rounds = pd.read_csv(tmp_path / "o" / "rounds.csv")
    assert list(rounds) == ["agent", "week", "ann", "'=bo", "loss", "forecast", "outcome"]
    assert f"MLPoly, forecast for 2024-01-22: {rounds['forecast'][3]:.7g}" in printed
    best = (1.25 + 1) / (4 + 6.25 + 4)  # the weight on bo, by least squares
    errors = {
        "MLPoly": (rounds["forecast"] - rounds["outcome"])[:3],
        "best expert: ann": [0, 0.5, 0.5],
        "equal mix": [1, 0.75, 0.5],
        "best fixed mix": np.array([0, -0.5, -0.5]) + best * np.array([2, 2.5, 2]),
    }
    rmse = {name: np.sqrt(np.mean(np.square(one))) for name, one in errors.items()}
    assert standings(tmp_path) == pytest.approx(rmse)
    assert (tmp_path / "o" / "weights.png").exists()
    assert "Read:      3 rounds of forecasts" in (tmp_path / "o" / "report.html").read_text()
    assert "from f.csv" in Results.load(tmp_path / "o" / "results.npz").data
    assert "Reused 100 of 100 runs" in arena(*command)[1]


def test_run_on_prices_states_wealth(arena, tmp_path):
    (tmp_path / "p.csv").write_text("cash,stock\n1,1\n1,2\n1,1\n1,2\n1,1\nCopyright\n")
    reading = "--values", "prices", "--read", "rows=0:5"
    assert arena("run", "--data", "p.csv", *reading, "--seeds", 2, "--out", "o")[0] == 0
    wealth = standings(tmp_path)
    rivals = wealth["best asset: cash"], wealth["equal mix"], wealth["best fixed mix"]
    assert rivals == pytest.approx((1, (9 / 8) ** 2, (9 / 8) ** 2))
    assert "OnlineNewtonStep(tuning='portfolio')" in wealth


@pytest.mark.parametrize(
    ("options", "id"),
    [
        ([], BANDIT),
        (["-a", "EG,EXP3"], EXPERTS),
        (["--outcome", "y", "-a", "MLPoly,FollowTheLeader"], EXPERTS),
        (["--outcome", "y", "-a", "helpers:Greedy"], EXPERTS),
        (["--values", "losses", "-a", "OGD"], GRADIENT),
        (["--outcome", "y", "-a", "TwoPointBGD"], TWO_POINT),
    ],
)
def test_with_no_id_the_game_suits_the_data_and_the_agents(options, id, arena, tmp_path):
    FRAME[:3].to_csv(tmp_path / "f.csv")
    status, printed = arena("run", "--data", "f.csv", "--seeds", 2, *options)
    assert status == 0 and f"Game:      {id}" in printed


def test_agents_with_no_game_in_common_are_told_so(arena, tmp_path):
    FRAME[:3].to_csv(tmp_path / "f.csv")
    message, _ = arena("run", "--data", "f.csv", "--outcome", "y", "-a", "EXP3,OGD")
    assert "EXP3 plays ExpertAdvice-v0; OGD plays OnlineConvex-v0" in message


def test_the_commands_own_example_of_a_cure_works(arena, tmp_path):
    (tmp_path / "l.csv").write_text("d,who,x\n2024-01-01,a,1\n2024-01-01,b,2\n2024-01-02,a,0\n")
    example = arena("run", "--data", "l.csv")[0].rpartition("--read ")[2].strip('"')
    status, printed = arena("run", "--data", "l.csv", "--read", example, "--read", "missing=asleep")
    assert status == 0 and "on the rounds when it was awake" in printed


def test_an_agent_that_cannot_go_past_its_horizon_loses_only_the_forecast():
    class Counting(ba.Agent):
        def start(self):
            self.plan = [1] * self.rules.horizon

        def choose(self):
            return self.plan.pop()

    with pytest.warns(RuntimeWarning, match="no forecast past its horizon"):
        table = replay(
            Counting(), gym.make(EXPERTS, adversary=Forecasts(FRAME, "y")), record=["plan"]
        )
    np.testing.assert_array_equal(table["forecast"], [3, 5, 4, np.nan, np.nan])


def test_a_lucky_round_makes_no_best_expert_and_a_single_seed_is_named(arena, tmp_path):
    (tmp_path / "s.csv").write_text("a,b,c,y\n1.01,1.02,1.2,1\n3,6,,2\n,9,,5\n5,8,,4\n")
    reading = "--outcome", "y", "--read", "missing=asleep"
    assert arena("run", EXPERTS, "--data", "s.csv", *reading, "-a", "EG", "--out", "o")[0] == 0
    rows = standings(tmp_path)
    assert rows["best expert: a"] == pytest.approx(np.sqrt(2.0001 / 3))
    assert "EG, seed 0, on those rounds" in rows
