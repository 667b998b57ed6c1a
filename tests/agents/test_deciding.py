"""An agent as a service: decisions that are answered late, arms that come and go, and saving."""

import collections
import json
import sqlite3
import zipfile

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest

import bandit_agents as ba
from bandit_agents import AGENTS, Rules, load_agent
from helpers import ROOT, Greedy, at_home, error_of, steps

RATES = np.array([0.05, 0.1, 0.3, 0.15])
CLICKS = Rules(n_arms=4, loss_bounds=(-1, 0))
BANDITS = [
    ba.EXP3(),
    ba.EXP3(gamma=0.05),
    ba.EXP3IX(),
    ba.EXP3P(),
    ba.EXP3S(),
    ba.TsallisINF(),
    ba.UCB1(),
    ba.ThompsonSampling(),
    ba.EpsilonGreedy(),
]


def started(agent, rules=CLICKS, seed=0):
    agent.reset(rules, seed=seed)
    return agent


@pytest.mark.parametrize("order", [range(6), range(5, -1, -1), [3, 0, 5, 1, 4, 2]], ids=str)
def test_six_late_updates_give_the_same_weights_in_any_order(order):
    seed = next(
        seed
        for seed in range(100)
        for agent in [started(ba.EXP3(eta=0.5), Rules(n_arms=2), seed)]
        if sum(agent.decide().action for _ in range(6)) == 4  # the case that was worked by hand
    )
    agent = started(ba.EXP3(eta=0.5), Rules(n_arms=2), seed)
    decisions = json.loads(json.dumps([agent.decide() for _ in range(6)]))
    assert [decision["probability"] for decision in decisions] == [0.5] * 6
    for i in order:
        agent.update(decisions[i], -1.0)
    np.testing.assert_allclose(agent.probabilities, [0.880797, 0.119203], atol=1e-6)


@pytest.mark.parametrize("agent", [*BANDITS, Greedy()], ids=str)
def test_a_decision_that_is_answered_at_once_is_an_ordinary_round(agent):
    env = gym.make("AdversarialBandit-v0", horizon=200)
    rounds = [(arm, reward) for arm, _, reward, _ in steps(agent, env, seed=3)]
    agent.reset(env.unwrapped.rules, seed=3)
    for arm, reward in rounds:
        decision = agent.decide()
        assert decision.action == arm
        agent.update(decision, reward)


def test_a_decision_is_taken_once_and_a_bad_update_leaves_it_open():
    agent = started(ba.EXP3())
    decision = agent.decide()
    with pytest.raises(ValueError, match="loss_bounds"):
        agent.update(decision, 5.0)
    with pytest.raises(ValueError, match="did not make"):
        agent.update(decision | {"action": 3 - decision.action}, 1.0)
    agent.update(decision, 1.0)
    with pytest.raises(ValueError, match="had its update already"):
        agent.update(decision, 1.0)
    with pytest.raises(ValueError, match="did not make"):
        started(agent).update(decision, 1.0)


def serve(agent, visitors, outstanding, seed, pause=None):
    world = np.random.default_rng(seed)
    waiting = collections.deque()
    clicks = 0
    for visitor in range(visitors):
        agent = pause(agent) if pause and visitor == visitors // 2 else agent
        decision = agent.decide()
        waiting.append((json.dumps(decision), world.random() < RATES[decision.action]))
        clicks += waiting[-1][1]
        if len(waiting) > outstanding:
            text, clicked = waiting.popleft()
            agent.update(json.loads(text), clicked)
    return clicks


@pytest.mark.slow
def test_a_service_with_50_decisions_open_loses_little_and_survives_a_restart(tmp_path):
    def restart(agent):
        agent.save(tmp_path / "agent")
        return load_agent(tmp_path / "agent")

    def clicks(outstanding, **more):
        return [serve(started(ba.EXP3(), seed=s), 10_000, outstanding, s, **more) for s in range(5)]

    late = clicks(50)
    assert sum(late) >= 0.95 * sum(clicks(0))
    assert clicks(50, pause=restart) == late


@pytest.mark.parametrize("agent", BANDITS, ids=str)
def test_only_available_arms_are_played_with_the_probability_that_is_logged(agent):
    started(agent, Rules(n_arms=4, horizon=3000, loss_bounds=(-1, 0)))
    world = np.random.default_rng(1)
    weights = []
    for _ in range(3000):
        available = world.random(4) < 0.6
        available[world.integers(4)] = True
        decision = agent.decide(available)
        assert available[decision.action]
        agent.update(decision, world.random() < RATES[decision.action])
        weights.append(1 / (decision.probability or np.nan) / available.sum())
    if isinstance(agent, ba.EXP3P | ba.EXP3S | ba.EpsilonGreedy):  # their chances have a floor
        assert np.mean(weights) == pytest.approx(1, abs=4 * error_of(weights))


@pytest.mark.parametrize("agent", BANDITS, ids=str)
def test_a_poor_arm_that_has_been_away_does_not_take_over(agent):
    started(agent, Rules(n_arms=4, horizon=5000, loss_bounds=(-1, 0)))
    world = np.random.default_rng(2)
    arms = []
    for visitor in range(5000):
        decision = agent.decide([1, 2, 3] if visitor < 4000 else None)
        agent.update(decision, world.random() < RATES[decision.action])
        arms.append(decision.action)
    assert arms[4000:].count(0) < arms[4000:].count(2)


def test_decisions_on_sets_on_advice_and_on_experts():
    sets = started(ba.OSMD(eta=1.0), Rules(n_arms=3, n_chosen=2, feedback="semi-bandit"))
    first, _ = sets.decide(), sets.decide()
    assert json.loads(json.dumps(first))["probability"] == pytest.approx([2 / 3] * 3)
    lost = np.eye(3)[first.action.index(1)]
    sets.update(first, -1.0, chosen_losses=lost)
    assert sets.probabilities @ lost == pytest.approx(0.200735, abs=1e-6)

    advised = started(ba.EXP4(eta=1.0), Rules(n_arms=2, n_experts=2, feedback="advice"))
    first, _ = advised.decide(advice=[0, 1]), advised.decide(advice=[1, 1])
    advised.update(first, -1.0)
    assert advised.state.totals.tolist() == (2 * np.eye(2)[first.action]).tolist()

    experts = started(ba.EG(eta=1.0), Rules(n_arms=3, feedback="full"))
    decision = experts.decide({0, 2})
    experts.update(decision, -(decision.action == 2), losses=[0, 0, 1])
    assert experts.state.totals.tolist() == [0, 0.5, 1]


@pytest.mark.parametrize(
    ("available", "message"),
    [
        ([], "No arm"),
        ([4], "from 0 to 3"),
        ([1, 0, 1, 1], "True and False"),
        ([True], "4 booleans"),
    ],
)
def test_a_bad_list_of_arms_is_refused(available, message):
    with pytest.raises(ValueError, match=message):
        started(ba.EXP3()).decide(available)


OPTIONS = [ba.BGD(baseline="running"), ba.EXP3(anytime=True, gamma=0.1), ba.OnlineNewtonStep()]


@pytest.mark.parametrize("name", [*AGENTS, *OPTIONS], ids=str)
@pytest.mark.parametrize("delay", [0, 4])
def test_a_loaded_agent_carries_on_identically_also_in_the_middle_of_a_round(name, delay, tmp_path):
    agent, env = at_home(name if isinstance(name, str) else type(name).__name__, horizon=60)
    agent = agent if isinstance(name, str) else name
    env = env if env.unwrapped.rules.convex else gym.make(env.spec, delay=delay)
    observation, _ = env.reset(seed=0)
    agent.reset(env, seed=0)
    twins = []
    for t in range(60):
        action = agent.act(observation)
        for twin in twins:
            np.testing.assert_array_equal(twin.act(observation), action)
        if t == 20:
            agent.save(tmp_path / "during")
            twins.append(load_agent(tmp_path / "during"))
        observation, reward, *_ = env.step(action)
        for one in (agent, *twins):
            one.update(action, reward, observation)
        if t == 30:
            agent.save(tmp_path / "between")
            twins.append(load_agent(tmp_path / "between"))
    assert str(twins[0]) == str(agent)


def test_what_cannot_be_saved_or_loaded_says_why(tmp_path):
    class Mine(ba.EXP3):
        pass

    with pytest.raises(ValueError, match="code of its own"):
        Mine().save(tmp_path / "agent")
    started(ba.EXP3()).save(tmp_path / "agent")
    with zipfile.ZipFile(tmp_path / "agent") as old, zipfile.ZipFile(tmp_path / "new", "w") as new:
        new.writestr("facts.json", old.read("facts.json").replace(b'"format": 1', b'"format": 2'))
    (tmp_path / "cut").write_bytes((tmp_path / "agent").read_bytes()[:200])
    files = {tmp_path / "new": "Upgrade", tmp_path / "cut": "damaged", ROOT / "LICENSE": "neither"}
    for path, message in (files | {ROOT / "tests/fixtures/format-1.npz": "not a saved"}).items():
        with pytest.raises(ValueError, match=message):
            load_agent(path)


def test_a_decision_may_come_back_as_a_row_but_not_as_another_or_as_a_bare_arm():
    agent = started(ba.EXP3())
    decisions = [agent.decide() for _ in range(3)]
    log = pd.DataFrame(decisions).round(2)
    database = sqlite3.connect(":memory:")
    database.row_factory = sqlite3.Row
    log.to_sql("log", database)
    refused = {
        "did not make": decisions[0] | {"probability": 0.5},
        "is text": decisions[0] | {"round": "0"},
        "the decision itself": decisions[0].action,
    }
    for message, wrong in refused.items():
        with pytest.raises(ValueError, match=message):
            agent.update(wrong, 1.0)
    assert agent.open_decisions == decisions
    agent.update(log.iloc[0], 1.0)
    agent.update(database.execute("select * from log where round = 2").fetchone(), 1.0)
    database.close()
    assert agent.open_decisions == [decisions[1]]


@pytest.mark.parametrize("agent", [ba.EG(eta=1.0), ba.AdaHedge()], ids=str)
def test_behind_an_absent_leader_the_totals_still_decide(agent):
    started(agent, Rules(n_arms=3, feedback="full"))
    for _ in range(2000):
        agent.update(0, 0.0, losses=[0, 0.5, 1])
    assert agent.probabilities.tolist() == [1, 0, 0]
    decision = agent.decide(pd.Series([False, True, True], dtype=object))
    assert (decision.action, decision.probability) == (1, 1)


class Crediting(ba.Agent):
    def start(self):
        self.totals = np.zeros(4)
        self.probabilities = np.full(4, 0.25)

    def choose(self):
        return 0

    def learn(self, feedback):
        self.totals[feedback.action] += feedback.loss / feedback.probability
        if feedback.available is not None:
            self.totals[~feedback.available] += feedback.loss


@pytest.mark.parametrize(
    "kind", [Crediting, pytest.param(ba.jit(Crediting), marks=pytest.mark.slow)]
)
def test_a_users_agent_is_told_which_arms_were_available(kind):
    agent = started(kind())
    agent.update(agent.decide([0, 1]), 1.0)
    agent.update(agent.decide(), 1.0)
    assert agent.totals.tolist() == [-6, 0, -1, -1]


def test_a_sets_losses_must_sum_to_what_it_paid():
    agent = started(ba.OSMD(eta=1.0), Rules(n_arms=3, n_chosen=2, feedback="semi-bandit"))
    with pytest.raises(ValueError, match="sum to 0, but the reward is -2"):
        agent.update(agent.decide(), -2.0, chosen_losses=[0, 0, 0])


def test_saving_follows_a_link_and_a_tilde_and_keeps_the_mode(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    agent = started(ba.EXP3())
    agent.save("~/real")
    (tmp_path / "real").chmod(0o600)
    (tmp_path / "link").symlink_to("real")
    decisions = [agent.decide(), agent.decide([1, 2])]
    agent.save(tmp_path / "link")
    assert load_agent("~/real").open_decisions == decisions
    assert (tmp_path / "real").stat().st_mode & 0o777 == 0o600


FORMAT_1 = ROOT / "tests/fixtures/agents-format-1.zip"


@pytest.mark.parametrize("name", json.loads(zipfile.Path(FORMAT_1, "played.json").read_text()))
def test_an_agent_saved_in_format_1_carries_on_as_it_did(name, tmp_path):
    """Each was saved after 20 of 40 rounds; on arms, with three rounds still to arrive."""
    with zipfile.ZipFile(FORMAT_1) as saved:
        agent = load_agent(saved.extract(f"{name}.npz", tmp_path))
        played = json.loads(saved.read("played.json"))[name]
    env = gym.make(played["id"], horizon=40, **played["keywords"])
    observation, _ = env.reset(seed=1)
    for t, expected in enumerate(played["actions"]):
        action = agent.act(observation) if t >= 20 else expected
        np.testing.assert_allclose(action, expected, rtol=0, atol=1e-9)
        observation, reward, *_ = env.step(action)
        if t >= 20:
            agent.update(action, reward, observation)
