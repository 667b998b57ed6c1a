"""In the arena an agent gets the Rules and its feedback, and never the env."""

import gymnasium as gym
import pytest

import bandit_agents as ba
from bandit_arena import bench, check_agent, compare
from helpers import BANDIT, CONVEX, Fixed


class Peeking(ba.Agent):
    def reset(self, env, seed=None):
        self.env = env
        super().reset(env, seed)

    def choose(self):
        return self.env.comparator.action or 0


def test_an_agent_is_handed_the_rules_and_never_the_env():
    handed = []

    class Curious(Fixed):
        def check_game(self, env):
            handed.append(type(env))
            return super().check_game(env)

    for env in (BANDIT, gym.Wrapper(gym.make(BANDIT, horizon=5))):
        compare([Curious(0)], env, seeds=1)
    bench([Curious(0)], seeds=1, horizon=5)
    check_agent(Curious(0), raises=False)
    assert set(handed) == {ba.Rules}
    assert "never the env" in check_agent(Peeking(), raises=False).failures[0].seen
    with pytest.raises(AttributeError, match="comparator"):
        compare([Peeking()], BANDIT, seeds=1)


def test_a_projected_point_is_still_fed_back_as_it_was_played():
    class Outside(ba.Agent):
        def choose(self):
            return [2.0, 0.0]

        def learn(self, feedback):
            assert feedback.action.tolist() == [1, 0]

    assert compare([Outside()], gym.make(CONVEX, horizon=3), seeds=1).runs
