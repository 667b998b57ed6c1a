"""`Trained` takes any function or PyTorch module."""

import gymnasium as gym
import numpy as np
import pytest
import torch
from torch import nn

from bandit_arena import Trained, compare
from bandit_envs import ArmStatistics, RegretWrapper, Table
from helpers import BANDIT, CONVEX, Fixed, error_of, regrets

ENV = gym.make(BANDIT, n_arms=3, horizon=30)
TABLE = gym.make(BANDIT, adversary=Table([[1, 0]] * 40))


def network(width=5, dtype=torch.float32):
    with torch.random.fork_rng():
        torch.manual_seed(0)
        layers = nn.Linear(width, 16), nn.BatchNorm1d(16), nn.Dropout(), nn.Linear(16, 3)
    return nn.Sequential(*layers, nn.Softmax(-1)).to(dtype)


def biased(observations):
    return np.tile([0.25, 0.75], (len(observations), 1))


@pytest.mark.parametrize("wrapper", [None, ArmStatistics, gym.wrappers.FlattenObservation])
@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_a_module_plays_as_in_a_hand_written_loop_and_is_left_alone(wrapper, dtype):
    tracked = RegretWrapper(gym.make(ENV.spec))
    env = wrapper(tracked) if wrapper else tracked
    net = network(env.observation_space.shape[0], dtype)
    played = regrets(Trained(net, wrapper, deterministic=True), ENV, 3)
    assert all(part.training for part in net.modules())
    net.eval()
    for seed in range(3):
        observation, _ = env.reset(seed=seed)
        for _ in range(30):
            arm = net(torch.tensor(observation[None], dtype=dtype)).argmax().item()
            observation, *_ = env.step(arm)
        assert played[seed] == tracked.regret


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_a_sampled_run_depends_on_its_seed_alone(dtype):
    policy = Trained(network(dtype=dtype))
    assert (regrets(policy, ENV, 140)[[139, 2]] == regrets(policy, ENV, [139, 2])).all()


@pytest.mark.parametrize("wrapper", [None, gym.wrappers.FlattenObservation])
def test_probabilities_are_sampled_and_give_mixture_regret(wrapper):
    sampled = regrets(Trained(biased, wrapper), TABLE, 100)
    assert abs(sampled.mean() - 10) < 4 * error_of(sampled) < 2
    assert regrets(Trained(biased, wrapper), TABLE, 2, kind="mixture").tolist() == [10, 10]
    assert regrets(Trained(biased, wrapper, True), TABLE, 2, kind="mixture").tolist() == [0, 0]


def test_a_function_may_give_arms_or_points():
    results = compare([Trained(lambda rows: np.ones(len(rows), int))], ENV, seeds=3)
    assert (results.regret["policy"] == regrets(Fixed(1), ENV, 3)).all()
    convex = gym.make(CONVEX, dim=2, horizon=10)
    still = Trained(lambda rows: torch.full((len(rows), 2), 0.5))
    assert (regrets(still, convex, 3) == regrets(Fixed([0.5, 0.5]), convex, 3)).all()


@pytest.mark.parametrize(
    ("policy", "kind", "message"),
    [
        (network()[:-1], "realised", "If they are logits"),
        (nn.Sequential(network()[:-1], nn.Softmax(0)), "realised", "over the last axis"),
        (lambda rows: rows[:, 0], "realised", "must return integer arms"),
        (lambda rows: (rows, rows), "realised", "returned a tuple"),
        (lambda rows: np.full(len(rows), 3), "realised", "must be an arm"),
        (lambda rows: np.zeros(len(rows), int), "mixture", "gives only actions"),
        (network(7), "realised", r"Trained\(policy, wrapper"),
        ("ppo.zip", "realised", "Trained.load"),
    ],
)
def test_a_doubtful_policy_is_refused_with_the_cure(policy, kind, message):
    with pytest.raises((ValueError, RuntimeError, TypeError), match=message):
        regrets(Trained(policy), ENV, 2, kind=kind)


@pytest.mark.parametrize("inside_a_function", [False, True])
def test_a_folder_notices_other_weights(tmp_path, inside_a_function):
    net = network().eval()
    policy = Trained((lambda rows: net(torch.tensor(rows).float())) if inside_a_function else net)
    compare([policy], ENV, seeds=2, out=tmp_path)
    assert compare([policy], ENV, seeds=2, out=tmp_path).reused == 2
    net[0].weight.data[0, 0] += 1e-6
    with pytest.raises(FileExistsError, match="What differs: the model"):
        compare([policy], ENV, seeds=2, out=tmp_path)
