import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
import torch
from sb3_contrib import RecurrentPPO
from stable_baselines3 import A2C, DQN, PPO, SAC, TD3
from stable_baselines3.common.env_checker import check_env
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.logger import configure
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import SubprocVecEnv, VecMonitor, VecNormalize

from bandit_agents import BGD, EG, EXP3, EXP4, OGD, OSMD, TwoPointBGD, as_policy
from bandit_arena import Trained, bench, compare
from bandit_arena.cli.parsing import parse_agents
from bandit_envs import ArmStatistics, PointStatistics, RegretWrapper
from bandit_envs.inspection.fingerprint import fingerprint
from bandit_envs.sb3 import BanditVecEnv, RegretCallback
from helpers import ARM_IDS, BANDIT, CONVEX, CONVEX_IDS, EXPERTS, IDS, play, regrets

torch.set_num_threads(1)
ON_POLICY, OFF_POLICY = (
    {"n_steps": 16, "batch_size": 16},
    {"learning_starts": 16, "buffer_size": 99},
)
LEARNERS = {
    PPO: (IDS, ON_POLICY),
    A2C: (IDS, {}),
    RecurrentPPO: (IDS, ON_POLICY | {"policy_kwargs": {"lstm_hidden_size": 8}}),
    DQN: (ARM_IDS, OFF_POLICY),
    SAC: (CONVEX_IDS, OFF_POLICY),
    TD3: (CONVEX_IDS, OFF_POLICY),
}


def model_for(kind, env):
    return kind(
        "MlpLstmPolicy" if kind is RecurrentPPO else "MlpPolicy", env, seed=0, **LEARNERS[kind][1]
    )


@pytest.mark.parametrize("id", IDS)
@pytest.mark.slow
def test_sb3s_checker_has_no_complaint(id):
    check_env(gym.make(id).unwrapped)
    check_env((PointStatistics if id in CONVEX_IDS else ArmStatistics)(gym.make(id)))
    if id not in CONVEX_IDS:
        check_env(gym.make(id, delay=3).unwrapped)


@pytest.mark.parametrize(
    ("kind", "id"), [(kind, id) for kind, (ids, _) in LEARNERS.items() for id in ids]
)
@pytest.mark.slow
def test_each_algorithm_trains_from_the_id_and_enters_compare_from_its_file(kind, id, tmp_path):
    model = model_for(kind, id)
    before = fingerprint(Trained(model).identity())
    model.learn(32).save(tmp_path / "mine.zip")
    assert fingerprint(Trained(model).identity()) != before
    loaded, env = parse_agents([str(tmp_path / "mine.zip")]), gym.make(id, horizon=10)
    assert type(loaded["mine"].model) is kind
    results = compare({"live": model, **loaded}, env, seeds=3)
    assert results.regret["live"].tolist() == results.regret["mine"].tolist()


@pytest.mark.parametrize("kind", [PPO, RecurrentPPO])
@pytest.mark.parametrize(
    "wrapper", [ArmStatistics, lambda env: ArmStatistics(env)], ids=["native", "any"]
)
def test_a_model_in_compare_plays_as_it_does_by_hand(kind, wrapper):
    game = gym.make(BANDIT, n_arms=3, horizon=30, adversary="gap")
    model, expected = model_for(kind, ArmStatistics(game)), []
    with torch.no_grad():
        for weights in model.policy.parameters():
            weights.normal_()  # so that the action depends on what was seen
    for seed in range(4):
        env = RegretWrapper(ArmStatistics(game))
        observation, state = env.reset(seed=seed)[0], None
        for t in range(30):
            action, state = model.predict(
                observation, state, np.array([t == 0]), deterministic=True
            )
            observation = env.step(action)[0]
        expected.append(env.regret)
    assert regrets(Trained(model, wrapper, deterministic=True), game, 4).tolist() == expected


def test_a_models_wrapper_and_game_are_found_and_the_global_generator_is_spared():
    env = gym.make(BANDIT, n_arms=3, horizon=10)
    model = model_for(PPO, ArmStatistics(env))
    state = torch.get_rng_state()
    assert (
        regrets(model, env, 3).tolist() == regrets(Trained(model, ArmStatistics), env, 3).tolist()
    )
    assert torch.equal(state, torch.get_rng_state())
    assert {
        one.game["keywords"]["n_arms"]
        for one in bench([model], seeds=2, horizon=10).results.values()
    } == {3}
    with pytest.raises(ValueError, match=r"Discrete\(3\)"):
        regrets(model, BANDIT, 1)


@pytest.mark.parametrize(
    ("agent", "id"),
    list(zip([EXP3(), EG(), BGD(), TwoPointBGD(), OGD(), OSMD(), EXP4()], IDS, strict=True)),
)
def test_a_reference_agent_under_evaluate_policy_plays_its_own_game(agent, id):
    game = gym.make(id, horizon=40)
    expected = [-play(agent, game, seed).total_loss for seed in (5, 6, 7)]
    env = make_vec_env(id, 3, seed=5, env_kwargs={"horizon": 40})
    rewards, _ = evaluate_policy(as_policy(agent, env, seed=5), env, 6, return_episode_rewards=True)
    assert rewards[:3] == pytest.approx(expected, abs=1e-6)
    assert rewards[3:] != rewards[:3]


def test_as_policy_keeps_sampling_and_refuses_altered_feedback():
    env = Monitor(gym.make(BANDIT, horizon=20, adversary="ucb-killer"))
    assert evaluate_policy(as_policy(EXP3(), env, seed=0), env, 20, deterministic=True)[1] > 0
    for altered in (
        VecNormalize(make_vec_env(BANDIT)),
        BanditVecEnv(BANDIT, wrapper=ArmStatistics),
        ArmStatistics(env),
    ):
        with pytest.raises(ValueError, match="alters the"):
            as_policy(EXP3(), altered)


def tracked():
    return RegretWrapper(gym.make("bandit_envs:ConvexBandit-v0", horizon=4, max_episode_steps=3))


@pytest.mark.parametrize("vec_env_cls", [None, SubprocVecEnv])
@pytest.mark.slow
def test_the_native_vec_env_equals_sb3s_own_recipe(vec_env_cls):
    theirs = make_vec_env(
        tracked, 2, seed=3, vec_env_cls=vec_env_cls, monitor_kwargs={"info_keywords": ("regret",)}
    )
    ours = VecMonitor(
        BanditVecEnv(CONVEX, 2, seed=3, horizon=4, max_episode_steps=3), info_keywords=("regret",)
    )
    try:
        np.testing.assert_array_equal(ours.reset(), theirs.reset())
        for actions in np.random.default_rng(0).uniform(-1, 1, (7, 2, 2)):
            (*mine, infos), (*expected, their_infos) = ours.step(actions), theirs.step(actions)
            for a, b in zip(mine, expected, strict=True):
                np.testing.assert_allclose(a, b, rtol=1e-6)
            for info, other in zip(infos, their_infos, strict=True):
                assert info.pop("episode", {}).get("regret") == other.pop("episode", {}).get(
                    "regret"
                )
                np.testing.assert_equal(info, other)
    finally:
        theirs.close()


def test_the_callback_logs_regret(tmp_path):
    env = BanditVecEnv(EXPERTS, 2, horizon=5, render_mode="rgb_array")
    model, callback = model_for(PPO, env), RegretCallback()
    model.set_logger(configure(str(tmp_path), ["csv"]))
    model.learn(32, callback).logger.close()
    assert len(callback.regrets) == 6
    assert pd.read_csv(tmp_path / "progress.csv")["rollout/ep_regret_mean"].item() == pytest.approx(
        np.mean(callback.regrets)
    )
    assert env.render().shape == (960, 640, 3)


def test_a_gymnasium_vector_wrappers_info_reaches_each_copy():
    env = BanditVecEnv(BANDIT, 2, wrapper=gym.wrappers.vector.RecordEpisodeStatistics, horizon=1)
    env.reset()
    _, rewards, _, infos = env.step(np.zeros(2, int))
    assert [info["episode"]["r"] for info in infos] == rewards.tolist()
