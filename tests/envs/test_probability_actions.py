"""`ProbabilityActions`: the action is a distribution."""

import gymnasium as gym
import numpy as np
import pytest

from bandit_agents import EXP3
from bandit_envs import (
    Mixture,
    ProbabilityActions,
    RegretWrapper,
    Table,
    VectorProbabilityActions,
    VectorRegretWrapper,
)
from helpers import BANDIT, CONVEX, SEMI, play


@pytest.mark.parametrize("kind", ["realised", "mixture", "swap"])
def test_an_agents_probabilities_play_its_own_run(kind):
    game = gym.make(BANDIT, n_arms=4, horizon=200)
    env = RegretWrapper(ProbabilityActions(game, on_infeasible="raise"), kind)
    agent = EXP3()
    env.reset(seed=3)
    agent.reset(game.unwrapped.rules)
    for _ in range(200):
        observation, reward, *_ = env.step(agent.probabilities)
        agent.update(int(observation[:4].argmax()), reward)
    assert env.regret == pytest.approx(play(EXP3(), game, seed=3, kind=kind).regret, abs=1e-10)


def test_arms_are_drawn_at_their_rates_and_only_the_drawn_loss_is_shown():
    game = {"adversary": Table([[0.25, 0.5, 1.0]] * 4)}
    envs = VectorProbabilityActions(gym.make_vec(BANDIT, 4000, **game))
    envs.reset(seed=0)
    observations, rewards, *_ = envs.step(np.tile([0.9, 0.3, -1], (4000, 1)))
    assert observations[:, :3].mean(0) == pytest.approx([0.8, 0.2, 0], abs=4 * 0.4 / 4000**0.5)
    assert (-rewards == observations[:, :3] @ [0.25, 0.5, 1]).all()


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_the_vector_wrapper_equals_the_single_one(mode):
    game = {"n_arms": 3, "horizon": 4, "adversary": Mixture(["gap", "punish-last"])}
    native = gym.make_vec(BANDIT, 5, autoreset_mode=mode, **game)
    native = VectorRegretWrapper(VectorProbabilityActions(native), "mixture")
    singles = gym.vector.SyncVectorEnv(
        [lambda: RegretWrapper(ProbabilityActions(gym.make(BANDIT, **game)), "mixture")] * 5,
        autoreset_mode=mode,
    )
    native.reset(seed=1), singles.reset(seed=1)
    for actions in np.random.default_rng(0).uniform(-1, 1, (11, 5, 3)):
        assert (native.step(actions)[0] == singles.step(actions)[0]).all()
        assert native.regret == pytest.approx(singles.get_attr("regret"), abs=1e-12)


def test_it_survives_its_spec():
    env = ProbabilityActions(gym.make(BANDIT, n_arms=2), on_infeasible="raise")
    again = gym.make(env.spec)
    again.reset(seed=0)
    with pytest.raises(ValueError, match="outside the simplex"):
        again.step([2, 1])


def test_what_is_no_vector_or_no_game_of_one_arm_is_refused():
    env = ProbabilityActions(gym.make(BANDIT, n_arms=2))
    env.reset(seed=0)
    for action in (1, [0.5, np.nan], [0.2, 0.3, 0.5]):
        with pytest.raises(ValueError, match="a probability for each arm"):
            env.step(action)
    for id in (SEMI, CONVEX):
        with pytest.raises(ValueError, match="one arm a round"):
            ProbabilityActions(gym.make(id))
