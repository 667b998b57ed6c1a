"""What an agent shows of itself, and what survives from the first release's pickles."""

import gzip
import os
import pickle

import gymnasium as gym
import numpy as np
import pytest

import bandit_agents as ba
from bandit_envs import Ball
from helpers import ROOT, at_home, steps

PICKLED = pickle.loads(
    gzip.decompress((ROOT / "tests/fixtures/agents-0.1.0.pickle.gz").read_bytes())
)


def test_eg_and_exp3_show_the_lectures_totals_and_rate():
    eg, exp3 = ba.EG(eta=0.5), ba.EXP3(eta=0.5)
    for agent in (eg, exp3):
        agent.reset(ba.Rules(n_arms=2, feedback="full"))
        agent.update(0, -1.0, losses=[1, 0.25])
    assert (eg.state.totals.tolist(), eg.state.eta) == ([1, 0.25], 0.5)
    assert exp3.state.totals.tolist() == [2, 0]  # the loss over its probability
    assert exp3.state.p == pytest.approx(np.array([1, np.e]) / (1 + np.e))


def test_bgd_shows_its_point_and_direction():
    agent = ba.BGD(eta=0.01, delta=0.1)
    agent.reset(ba.Rules(domain=Ball(3)), seed=0)
    point = agent.act()
    before = agent.state
    assert point == pytest.approx(before.v + before.delta * before.u)
    agent.update(point, -0.5)
    assert agent.state.v == pytest.approx(-0.01 * (3 / 0.1) * 0.5 * before.u)


@pytest.mark.parametrize("name", ba.AGENTS)
def test_reading_or_scribbling_on_the_state_changes_nothing(name):
    agent, env = at_home(name, horizon=20)
    expected = [np.asarray(action).tolist() for action, *_ in steps(agent, env)]
    for (action, *_), wanted in zip(steps(agent, env), expected, strict=True):
        assert np.asarray(action).tolist() == wanted
        assert vars(agent.state)
        for value in vars(agent.state).values():
            if isinstance(value, np.ndarray):
                value[:] = np.nan


def test_a_subclass_may_have_a_state_of_its_own():
    agent = ba.EXP3()
    agent.state = "mine"
    assert agent.state == "mine"


def test_feedback_has_none_for_a_hidden_field_and_refuses_a_mistyped_one():
    feedback = pickle.loads(pickle.dumps(ba.Feedback(1, 0.5, losses=[0, 0.5])._replace(loss=0)))
    assert (feedback.loss, feedback.losses, feedback.gradient) == (0, [0, 0.5], None)
    with pytest.raises(AttributeError, match="'reward'"):
        _ = feedback.reward


def test_loading_an_old_agent_runs_no_code_from_the_file(tmp_path):
    class Making:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    (tmp_path / "agent").write_bytes(pickle.dumps(Making()))
    with pytest.raises(ValueError, match="nor a reference agent"):
        ba.load_agent(tmp_path / "agent")
    assert not (tmp_path / "made").exists()


@pytest.mark.parametrize("name", PICKLED)
def test_an_agent_pickled_by_the_first_release_carries_on_as_it_would_have(name, tmp_path):
    """Each was pickled after 20 of 40 rounds, and its actions in all 40 were kept."""
    saved = PICKLED[name]
    (tmp_path / "old.pickle").write_bytes(saved["pickle"])
    env, agent = (
        gym.make(saved["id"], horizon=40, **saved["keywords"]),
        ba.load_agent(tmp_path / "old.pickle"),
    )
    env.reset(seed=1)
    for t, expected in enumerate(saved["actions"]):
        action = agent.act() if t >= 20 else expected
        np.testing.assert_array_equal(action, expected)
        observation, reward, *_ = env.step(action)
        if t >= 20:
            agent.update(action, reward, observation)
    assert [np.asarray(step[0]).tolist() for step in steps(agent, env, 1)] == saved["actions"]
