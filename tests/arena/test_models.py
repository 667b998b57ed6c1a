"""A trained model in the arena is shown what it was trained on, and its seed fixes its run."""

import random

import gymnasium as gym
import numpy as np
import pytest
import torch
from sb3_contrib import QRDQN, TRPO, MaskablePPO, RecurrentPPO
from stable_baselines3 import DDPG, DQN, PPO, SAC, TD3
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

from bandit_agents import EXP3, as_policy
from bandit_arena import Trained, compare
from bandit_arena.output.statistics import mean_interval
from bandit_envs import RegretWrapper, Table
from bandit_envs.sb3 import BanditVecEnv
from helpers import BANDIT, CONVEX, ROOT, error_of, regrets

torch.set_num_threads(1)
SMALL = {"buffer_size": 99, "learning_starts": 16}
MODELS = {
    "PPO on arms": (PPO, BANDIT, {}),
    "PPO": (PPO, CONVEX, {}),
    "PPO with gSDE": (PPO, CONVEX, {"use_sde": True}),
    "RecurrentPPO": (RecurrentPPO, BANDIT, {"policy_kwargs": {"lstm_hidden_size": 8}}),
    "MaskablePPO": (MaskablePPO, BANDIT, {}),
    "DQN": (DQN, BANDIT, SMALL),
    "QRDQN": (QRDQN, BANDIT, SMALL),
    "SAC": (SAC, CONVEX, SMALL),
    "SAC with gSDE": (SAC, CONVEX, SMALL | {"use_sde": True, "sde_sample_freq": 2}),
}


def model_of(name, horizon=5):
    kind, id, options = MODELS[name]
    game = {"adversary": Table(np.random.default_rng(0).random((5, 10)))} if id == BANDIT else {}
    env = gym.make(id, horizon=horizon, **game)
    model = kind("MlpLstmPolicy" if kind is RecurrentPPO else "MlpPolicy", env, seed=0, **options)
    if hasattr(model, "exploration_rate"):
        model.exploration_rate = 0.3
    return model, env


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.slow
def test_a_models_run_depends_on_its_seed_alone(name, tmp_path):
    model, env = model_of(name)
    many = regrets(model, env, 140)
    if model.use_sde:
        (model.actor if hasattr(model, "actor") else model.policy).reset_noise()
    assert regrets(model, env, [139, 5, 77]).tolist() == many[[139, 5, 77]].tolist()
    regrets(model, env, 3, out=tmp_path)
    assert regrets(model, env, 9, out=tmp_path).tolist() == many[:9].tolist()


@pytest.mark.parametrize("name", MODELS)
def test_a_model_samples_as_sb3_would(name):
    model, env = model_of(name, horizon=1)
    with torch.no_grad():
        for weights in model.policy.parameters():
            weights.normal_(std=0.3)
    if isinstance(env.action_space, gym.spaces.Discrete):
        env = gym.make(BANDIT, adversary=Table([np.linspace(0, 1, 10)]))
    else:
        env = gym.make(CONVEX, horizon=1, adversary="quad")
    tracked, theirs = RegretWrapper(env), []
    for _ in range(400):
        if model.use_sde:
            (model.actor if hasattr(model, "actor") else model.policy).reset_noise()
        theirs.append(tracked.step(model.predict(tracked.reset()[0])[0])[4]["regret"])
    ours, theirs = regrets(model, env, 400), np.array(theirs)
    for power in (1, 2):
        difference = ours**power - theirs**power
        assert abs(difference.mean()) < 4 * error_of(difference)


@pytest.mark.slow
def test_the_interval_for_a_dqn_covers_its_true_regret():
    """It prefers the free arm, and explores with probability 0.3: 0.15 a round."""
    env = gym.make(BANDIT, adversary=Table([[0, 1]] * 25))
    model = DQN("MlpPolicy", env, seed=0, **SMALL)
    model.exploration_rate = 0.3
    with torch.no_grad():
        model.q_net.q_net[-1].bias[0] = 100
    trials = regrets(model, env, 10_000).reshape(1000, 10)
    _, low, high = mean_interval(trials.T)
    apart = compare([model], env, seeds=range(70, 80))
    assert next(iter(apart.regret.values())).tolist() == trials[7].tolist()
    assert apart.summary().iloc[0][["low", "high"]].tolist() == pytest.approx([low[7], high[7]])
    covered = ((low <= 3.75) & (high >= 3.75)).sum()
    assert 920 <= covered <= 980


def test_an_object_with_its_own_generator_and_predict_plays_each_seed_alone():
    class Dice:
        gen = np.random.default_rng()

        def predict(self, observations, **_):
            return np.full(len(observations), self.gen.integers(10)), None

    env = gym.make(BANDIT, adversary=Table([np.arange(10)] * 5))
    many = regrets(Dice(), env, 20)
    assert many.std() > 3
    assert regrets(Dice(), env, [19]).item() == many[19]


@pytest.mark.parametrize(("kind", "options"), [(PPO, {"n_steps": 32}), (DQN, SMALL)])
def test_vec_normalize_is_applied_or_its_absence_refused(kind, options, tmp_path, arena):
    game = {"n_arms": 3, "horizon": 20}
    envs = VecNormalize(BanditVecEnv(BANDIT, 2, **game))
    model = kind("MlpPolicy", envs, seed=0, **options).learn(64)
    with torch.no_grad():
        for weights in model.policy.parameters():
            weights.normal_()
    env, expected = RegretWrapper(gym.make(BANDIT, **game)), []
    for seed in range(4):
        observation, _ = env.reset(seed=seed)
        for _ in range(20):
            action, _ = model.predict(envs.normalize_obs(observation), deterministic=True)
            observation = env.step(action)[0]
        expected.append(env.regret)
    assert regrets(Trained(model, deterministic=True), env, 4).tolist() == expected

    model.save(tmp_path / "model.zip"), envs.save(tmp_path / "stats.pkl")
    with pytest.raises(ValueError, match=r"normalize='stats.pkl'"):
        regrets(kind.load(tmp_path / "model.zip"), env, 4)
    cured = Trained.load(tmp_path / "model.zip", deterministic=True, normalize="stats.pkl")
    assert regrets(cured, env, 4).tolist() == expected
    typed = "model.zip(normalize='stats.pkl')"
    assert arena("run", "-a", typed, "--arms", 3, "--horizon", 20, "--seeds", 2)[0] == 0


def test_a_model_whose_rewards_alone_were_normalised_needs_no_statistics(tmp_path):
    envs = VecNormalize(make_vec_env(BANDIT, 2), norm_obs=False)
    PPO("MlpPolicy", envs, n_steps=32).learn(64).save(tmp_path / "model.zip")
    assert len(regrets(Trained.load(tmp_path / "model.zip"), gym.make(BANDIT, horizon=5), 2)) == 2


def test_a_model_trained_under_gymnasiums_normalising_is_refused_on_raw_observations():
    model = PPO("MlpPolicy", gym.wrappers.NormalizeObservation(gym.make(BANDIT)))
    with pytest.raises(ValueError, match=r"wrapper that it was trained with"):
        regrets(model, BANDIT, 2)


@pytest.mark.parametrize("copies", [3, 4, 8])
def test_evaluate_policy_works_when_some_copies_have_played_their_quota(copies):
    envs = make_vec_env(BANDIT, copies, env_kwargs={"horizon": 20})
    rewards, _ = evaluate_policy(as_policy(EXP3(), envs), envs, return_episode_rewards=True)
    assert len(rewards) == 10


def test_get_attr_gives_what_dummy_vec_env_gives():
    ours = BanditVecEnv(BANDIT, 3)
    theirs = DummyVecEnv([lambda: RegretWrapper(gym.make(BANDIT))] * 3)
    for envs in (ours, theirs):
        envs.seed(1), envs.reset()
        for _ in range(9):
            envs.step(np.arange(3))
    for name in ["action_space", "observation_space", "regret", "total_loss", "comparator", "kind"]:
        assert ours.get_attr(name, [2, 0]) == theirs.get_attr(name, [2, 0])
    np.testing.assert_equal(ours.get_attr("curve"), theirs.get_attr("curve"))


@pytest.mark.parametrize(("kind", "options"), [(TRPO, {}), (DDPG, SMALL), (TD3, SMALL)])
def test_a_saved_model_keeps_its_name_and_loading_it_reseeds_nothing(kind, options, tmp_path):
    kind("MlpPolicy", CONVEX, seed=0, **options).save(tmp_path / "model.zip")
    np.random.seed(5), random.seed(5), torch.manual_seed(5)  # noqa: NPY002
    assert repr(Trained.load(tmp_path / "model.zip")) == kind.__name__
    assert np.random.rand() == np.random.RandomState(5).rand()  # noqa: NPY002
    assert random.random() == random.Random(5).random()
    assert torch.initial_seed() == 5


def test_the_docs_name_the_error_for_a_gymnasium_vector_env():
    with pytest.raises(ValueError, match=r"not a Gymnasium") as refusal:
        PPO("MlpPolicy", gym.make_vec(BANDIT, 2))
    assert refusal.match("not a Gymnasium environment")
    assert "not a Gymnasium environment" in (ROOT / "docs" / "sb3.md").read_text()
