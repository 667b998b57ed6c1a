"""Matrix games: their values, their files, and the PettingZoo env."""

import numpy as np
import pandas as pd
import pytest

import bandit_agents as ba
from bandit_arena import self_play
from bandit_envs import MatrixGame
from bandit_envs.repeated import MatrixGameEnv
from bandit_envs.repeated.named import GAMES

B = np.array([[0, 1, -3], [-1, 0, 1], [3, -1, 0]])
SMALL = [[2, -1], [-1, 1]]


@pytest.mark.parametrize(
    ("losses", "value", "row"),
    [
        (B, 0, [0.2, 0.6, 0.2]),
        (SMALL, 1 / 5, [2 / 5, 3 / 5]),
        ([[-2, 3], [3, -4]], 1 / 12, [7 / 12, 5 / 12]),
        ("biased-rock-paper-scissors", 1 / 2, [0.2, 0.6, 0.2]),
        ((B, -B), 0, [0.2, 0.6, 0.2]),
        ([[1, 5, 2], [3, 4, 0]], 4, [0, 1]),
    ],
)
def test_the_value_and_the_minimax_strategy_are_those_worked_by_hand(losses, value, row):
    game = MatrixGame(losses)
    assert game.value == pytest.approx(value, abs=1e-12)
    assert game.equilibrium["row"] == pytest.approx(row, abs=1e-12)


@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1e-9, 0), (1e9, 0), (1, 1e6)])
def test_neither_player_can_improve_on_the_equilibrium(scale, offset):
    losses = np.random.default_rng(0).normal(size=(17, 30))
    x, y = MatrixGame(scale * losses + offset).equilibrium.values()
    assert (x @ losses).max() - (losses @ y).min() < 1e-8


def test_the_named_games_have_their_textbook_pure_equilibria():
    found = {}
    for name in GAMES:
        a, b = MatrixGame(name).losses.values()
        assert 0 <= min(a.min(), b.min()) < max(a.max(), b.max()) <= 1
        found[name] = np.argwhere((a == a.min(0)) & (b == b.min(1, keepdims=True))).tolist()
    assert {name: cells for name, cells in found.items() if cells} == {
        "prisoners-dilemma": [[1, 1]],
        "chicken": [[0, 1], [1, 0]],
        "stag-hunt": [[0, 0], [1, 1]],
        "battle-of-the-sexes": [[0, 0], [1, 1]],
    }
    assert MatrixGame("shapley").value is None


def test_the_column_player_has_the_rows_bounds_and_payoffs_are_negated():
    game = MatrixGame([[0.25, 0.5]], loss_bounds=(0, 1))
    assert game.losses["column"].tolist() == [[0.75, 0.5]]
    assert game.loss_bounds == {"row": (0, 1), "column": (0, 1)}
    assert MatrixGame([[2, 4], [1, 3]], values="rewards").value == -2


@pytest.mark.parametrize(
    "text",
    [
        "2,-1\n-1,1\n",
        "2 -1\n-1 1",
        "\ufeffL;R\r\n2;-1\r\n-1;1\r\n",
        "A game\n\n,L,R\nU,2,-1\nD,-1,+1\n",
        "2,0;-1\n-1;1,00\n",
        pd.DataFrame(SMALL).to_csv(),
        "# game\n2 -1\n-1 1\n",
        "# game\n2.0e+00 -1.0e+00\n-1.0e+00 1.0e+00\n",
    ],
)
def test_a_file_gives_the_same_game_however_it_was_typed(text, tmp_path):
    (tmp_path / "game.csv").write_text(text, "utf-8", newline="")
    assert MatrixGame(tmp_path / "game.csv").losses["row"].tolist() == SMALL


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1,3\n0,2\n\n1,0\n3,2\n", "a blank line parts the matrix after row 2"),
        (',C,D\nC,"3,3","0,5"\nD,"5,0","1,1"\n', "one number or two"),
        ("1/2,1\n0,1\n", "1/2"),
        ("1/2,1/3\n0,1\n", "fraction|1/2"),
        (',C,D\nC,"(3,3)","(0,5)"\nD,"(5,0)","(1,1)"\n', "holds two numbers"),
        (',C,D\nC,"(3, 3)","(0, 5)"\nD,"(5, 0)","(1, 1)"\n', "holds two numbers"),
        (',C,D\nC,"-1,-1","-3,0"\nD,"0,-3","-2,-2"\n', "holds two numbers"),
        ("bid,low,high\n1,5,9\n2,0,8\n3,7,1\n", "'bid' may name the rows"),
        (",L,R,Total\nU,2,1,3\nD,1,1,2\nTotal,3,2,5\n", "may hold totals"),
        ("5,,3\n4,5,1\n", "row 1, column 1 is empty"),
        ("0,1\n2,-1\n-1,1\n", "header=True or False"),
    ],
)
def test_a_file_that_could_be_misread_is_refused(text, message, tmp_path):
    (tmp_path / "game.csv").write_text(text)
    with pytest.raises(ValueError, match=message):
        MatrixGame(tmp_path / "game.csv")


@pytest.mark.parametrize(
    ("losses", "message"),
    [
        ("rock-paper-scisors", "Did you mean 'rock-paper-scissors'"),
        ([1, 2], "a row for each action"),
        ([[1, np.nan]], "finite"),
        ((np.zeros((2, 3)), np.zeros((3, 2))), "shapes"),
        ([[(3, 3), (0, 5)], [(5, 0), (1, 1)]], "each cell holds both"),
        ((pd.DataFrame(SMALL, ["a", "b"]), pd.DataFrame(SMALL, ["b", "a"])), "rows differently"),
        (np.zeros((1001, 1000)), "limit is 1,000,000"),
    ],
)
def test_a_bad_matrix_is_refused(losses, message):
    with pytest.raises(ValueError, match=message):
        MatrixGame(losses)


@pytest.mark.parametrize("feedback", ["bandit", "full", "expected"])
@pytest.mark.parametrize("losses", ["chicken", [[1, 5, 2], [3, 4, 0]]], ids=str)
@pytest.mark.filterwarnings("ignore:The old environment creation API")  # on importing its tests
def test_pettingzoos_own_tests_pass(losses, feedback):
    from pettingzoo.test import parallel_api_test, parallel_seed_test

    def make():
        return MatrixGameEnv(losses, horizon=50, feedback=feedback)

    parallel_api_test(make(), num_cycles=100)
    parallel_seed_test(make, num_cycles=100)


@pytest.mark.parametrize(
    ("kind", "feedback"), [(ba.EXP3, "bandit"), (ba.EG, "full"), (ba.EG, "expected")]
)
def test_a_pettingzoo_loop_plays_the_run_of_self_play(kind, feedback):
    losses = np.random.default_rng(0).random((3, 4))
    env = MatrixGameEnv(losses, horizon=60, feedback=feedback)
    agents = {"row": kind(), "column": kind()}
    observations, _ = env.reset(seed=4)
    for seed, (seat, agent) in enumerate(agents.items(), 8):
        agent.reset(env.rules[seat], seed)
    counts = np.zeros((3, 4))
    while env.agents:
        arms = {seat: agent.act() for seat, agent in agents.items()}
        mixed = {seat: agent.probabilities for seat, agent in agents.items()}
        observations, rewards, *_, infos = env.step(mixed if feedback == "expected" else arms)
        for seat, agent in agents.items():
            assert observations[seat] in env.observation_space(seat)
            assert observations[seat][arms[seat]] == 1
            agent.update(arms[seat], rewards[seat], observations[seat])
        counts[arms["row"], arms["column"]] += 1
    played = self_play(kind(), kind(), losses, horizon=60, seeds=[4], feedback=feedback)
    assert played.last_strategies["row"][0] == pytest.approx(mixed["row"], abs=1e-12)
    realised = (counts * losses).sum() - (losses @ counts.sum(0)).min()
    regret = played.regret["row"].item() if feedback == "expected" else realised
    assert infos["row"]["regret"] == pytest.approx(regret, abs=1e-11)
    with pytest.raises(RuntimeError, match="ended after round 60"):
        env.step(arms)


def test_a_refused_step_costs_no_round():
    env = MatrixGameEnv("matching-pennies", horizon=1)
    env.reset(seed=0)
    for actions in ({"row": 0}, {"row": 0, "column": 2}, [0, 1]):
        with pytest.raises(ValueError, match="action"):
            env.step(actions)
    assert env.step({"row": 1, "column": 0})[1] == {"row": -1, "column": 0}
