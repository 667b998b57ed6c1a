"""The adversary's seat: its envs, and trained models as adversaries."""

import copy

import gymnasium as gym
import numpy as np
import pytest
import torch
from gymnasium.utils.env_checker import check_env
from stable_baselines3 import DQN, PPO, SAC
from stable_baselines3.common.env_checker import check_env as sb3_check_env
from stable_baselines3.common.vec_env import VecNormalize

import bandit_agents as ba
from bandit_arena import (
    AdversaryEnv,
    Trained,
    VectorAdversaryEnv,
    as_adversary,
    compare,
    self_play,
)
from bandit_arena.experiments.homes import home_id
from bandit_arena.sb3 import AdversaryVecEnv
from bandit_envs import ArmStatistics, Mixture, ProbabilityActions, RegretWrapper, Table
from bandit_envs.sb3 import BanditVecEnv, RegretCallback
from helpers import (
    BANDIT,
    CONTEXTUAL,
    CONVEX,
    EXPERTS,
    GRADIENT,
    SEMI,
    TWO_POINT,
    Fixed,
    Greedy,
    play,
    regrets,
)
from seated import Global, Jitted, Plain, Rows, by_means

SIZE = {"n_arms": 3, "horizon": 20}
TABLE = np.random.default_rng(0).integers(9, size=(20, 3)) / 8
POLICY = Trained(by_means, wrapper=ArmStatistics)
LEARNERS = [
    *((agent, BANDIT, SIZE) for agent in (ba.EXP3(), Plain(), Jitted(), Rows(), POLICY)),
    (ba.EpsilonGreedy(), BANDIT, SIZE),
    (ba.EG(), EXPERTS, SIZE),
    (ba.EXP3(), BANDIT, SIZE | {"delay": 3}),
    (Plain(), BANDIT, SIZE | {"delay": 3}),
    (ba.EXP4(), CONTEXTUAL, SIZE),
    (ba.OSMD(), SEMI, SIZE | {"n_chosen": 2}),
]
CONVEX_LEARNERS = [
    (ba.BGD(), CONVEX, {"horizon": 20}),
    (ba.TwoPointBGD(), TWO_POINT, {"horizon": 20, "domain": "box"}),
    (ba.EG(), GRADIENT, {"horizon": 20, "domain": "simplex", "dim": 3}),
]


def small(envs, kind=PPO):
    settings = {"n_steps": 20, "batch_size": 20} if kind is PPO else {"buffer_size": 100}
    return kind("MlpPolicy", envs, seed=0, **settings).learn(40)


def rollout(env, policy, seed):
    """The rewards of an episode, and its last info."""
    observation, _ = env.reset(seed=seed)
    rewards = []
    done = False
    while not done:
        observation, reward, terminated, truncated, info = env.step(policy(observation))
        assert observation in env.observation_space
        rewards.append(reward)
        done = terminated or truncated
    return rewards, info


def replaying(table):
    return lambda observation: table[round(observation[-1] * len(table))]


def reacting(observations):
    """An adversary that uses every number that it sees."""
    size = observations.shape[1] // (6 if observations.shape[1] == 19 else 4)
    weights = np.arange(observations.shape[1] * size).reshape(-1, size)
    return np.sin((observations[:, :, None] * weights).sum(1) + 1)  # no row's digits need BLAS


@pytest.mark.parametrize(("learner", "id", "game"), LEARNERS, ids=str)
def test_the_return_is_the_regret_that_compare_gives_on_those_losses(learner, id, game):
    rewards, info = rollout(AdversaryEnv(learner, gym.make(id, **game)), replaying(TABLE), seed=7)
    (regret,) = regrets(learner, gym.make(id, adversary=Table(TABLE, (0, 1)), **game), [7])
    assert (sum(rewards), info["regret"]) == pytest.approx((regret, regret), abs=1e-12)


@pytest.mark.parametrize(("learner", "id", "game"), LEARNERS + CONVEX_LEARNERS, ids=str)
def test_an_adversary_plays_in_compare_as_it_did_in_its_env(learner, id, game):
    env = AdversaryEnv(learner, gym.make(id, **game))
    expected = [
        rollout(env, lambda seen: reacting(seen[None])[0], seed)[1]["regret"] for seed in (0, 1)
    ]
    against = gym.make(id, adversary=as_adversary(reacting), **game)
    assert regrets(learner, against, 2) == pytest.approx(expected, abs=1e-6)


def test_an_action_is_the_losses_in_the_games_units_or_a_gradient():
    env = AdversaryEnv(Fixed(0), gym.make(BANDIT, adversary=Table([[2, 6, 4]] * 5)))
    env.reset(seed=0)
    observation, reward, *_ = env.step([0.75, -0.5, 1])
    assert reward == 5 - 2
    lags = np.array([0.75, 0, 1])
    facts = (
        [1, 0, 0],
        lags,
        [0.2, 0, 0],
        [0.625, 0.5, 0.5],
        lags / (lags + 1),
        lags / (lags + 5**0.5),
    )
    assert observation == pytest.approx(np.append(facts, 0.2))
    env = AdversaryEnv(Fixed(np.array([0.5, 0])), CONVEX)
    env.reset(seed=0)
    assert env.step([1, 1])[1] == pytest.approx((0.5 / 2**0.5 + 1) / 2)  # 1/2 + g . w / 2


def test_the_observation_does_not_foretell_the_draw():
    """A linear fit to the next arm of a uniform learner must explain nothing."""
    envs = VectorAdversaryEnv(ba.Uniform(), gym.make(BANDIT, **SIZE), 3000)
    envs.reset(seed=0)
    before = envs.step(np.zeros((3000, 3)))[0]
    drawn = envs.step(np.zeros((3000, 3)))[0][:, :3]
    guesses = before @ np.linalg.lstsq(before, drawn)[0]
    assert np.mean(guesses.argmax(1) == drawn.argmax(1)) < 1 / 3 + 4 * 0.47 / 3000**0.5


@pytest.mark.parametrize(
    ("learner", "id", "game"), [*LEARNERS, *CONVEX_LEARNERS, (Global(), BANDIT, SIZE)], ids=str
)
def test_both_checkers_have_no_complaint(learner, id, game):
    check_env(AdversaryEnv(learner, gym.make(id, **game)))
    sb3_check_env(AdversaryEnv(learner, gym.make(id, **game)))


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
@pytest.mark.parametrize("learner", [ba.EXP3(), Global(), Jitted(), Rows(), POLICY], ids=str)
def test_each_copy_equals_a_single_env_over_several_episodes(learner, mode):
    game = gym.make(BANDIT, n_arms=3, horizon=5)
    native = VectorAdversaryEnv(learner, game, 3, mode)
    singles = gym.vector.SyncVectorEnv(
        [lambda: AdversaryEnv(learner, game)] * 3, autoreset_mode=mode
    )
    assert (native.reset(seed=4)[0] == singles.reset(seed=4)[0]).all()
    for actions in np.random.default_rng(0).uniform(-1, 1, (13, 3, 3)):
        *ours, our_info = native.step(actions)
        *theirs, their_info = singles.step(actions)
        np.testing.assert_equal(ours, theirs)
        assert our_info.keys() == their_info.keys()
        np.testing.assert_equal(our_info.get("final_info"), their_info.get("final_info"))


def halved(env):
    return gym.wrappers.TransformObservation(env, lambda seen: seen / 2, env.observation_space)


def test_the_learners_wrappers_and_a_time_limit_are_honoured():
    def game(**keywords):
        env = gym.make(BANDIT, max_episode_steps=15, **SIZE, **keywords)
        return gym.wrappers.ClipReward(RegretWrapper(env), -0.5, 0)

    for learner in (Greedy(), Trained(by_means, wrapper=lambda env: halved(ArmStatistics(env)))):
        rewards, info = rollout(AdversaryEnv(learner, game()), replaying(TABLE), seed=1)
        assert len(rewards) == 15
        assert info["regret"] == regrets(learner, game(adversary=Table(TABLE)), [1]).item()


def test_bad_input_is_refused_and_costs_no_round():
    env = AdversaryEnv(ba.EXP3(), gym.make(BANDIT, **SIZE))
    with pytest.raises(gym.error.ResetNeeded):
        env.step([0, 0, 0])
    env.reset(seed=0)
    for action in ([0, 5, 0], [0, np.nan, 0], [0, 1], 1):
        with pytest.raises(ValueError, match="adversary's action"):
            env.step(action)
    assert env.step([0, 0, 0])[0][-1] == 1 / 20
    with pytest.raises(ValueError, match="needs full feedback"):
        AdversaryEnv(ba.EG(), BANDIT)
    shifted = gym.wrappers.TransformAction(gym.make(BANDIT), lambda arm: (arm + 1) % 10, None)
    with pytest.raises(ValueError, match="changes the player's actions"):
        rollout(AdversaryEnv(Greedy(), shifted), lambda seen: np.zeros(10), seed=0)
    failing = AdversaryEnv(Fixed(10), BANDIT)
    with pytest.raises(ValueError, match="must be an arm"):
        rollout(failing, lambda seen: np.zeros(10), seed=0)
    with pytest.raises(RuntimeError, match="learner failed"):
        failing.step(np.zeros(10))


@pytest.mark.parametrize("kind", [PPO, SAC])
def test_a_model_plays_as_by_hand_from_its_file_too_and_later_training_changes_nothing(
    kind, tmp_path
):
    env = AdversaryEnv(ba.EXP3(), gym.make(BANDIT, **SIZE))
    model = small(env, kind)
    expected = rollout(env, lambda seen: model.predict(seen, deterministic=True)[0], 3)[1]["regret"]
    model.save(tmp_path / "model.zip")
    adversaries = [as_adversary(one, deterministic=True) for one in (model, tmp_path / "model.zip")]
    with torch.no_grad():
        for weights in model.policy.parameters():
            weights += 1
    for adversary in adversaries:
        game = gym.make(BANDIT, horizon=20, adversary=adversary)
        assert play(ba.EXP3(), game, 3).regret == pytest.approx(expected, abs=1e-5)


@pytest.fixture(scope="module")
def attacker():
    return small(AdversaryVecEnv(ba.EXP3(), gym.make(BANDIT, **SIZE), 2))


@pytest.mark.parametrize("agent", [ba.EXP3(), Plain(), Rows(), POLICY], ids=str)
def test_a_sampling_adversarys_run_depends_on_its_seed_alone(attacker, agent):
    env = gym.make(BANDIT, adversary=Mixture([as_adversary(attacker), "gap"], [3, 1]), **SIZE)
    together = regrets(agent, env, 8)
    assert regrets(agent, env, [5, 2]).tolist() == together[[5, 2]].tolist()
    if agent is not POLICY:
        assert play(agent, copy.deepcopy(env), 2).regret == pytest.approx(together[2], abs=1e-9)


def test_a_job_against_a_model_resumes_and_the_command_takes_its_file(attacker, arena):
    attacker.save("attacker.zip")
    command = ["run", "--adversary", "attacker.zip", "--horizon", 20, "--seeds", 3, "--out", "out"]
    assert arena(*command)[0] == 0
    status, printed = arena(*command)
    assert (status, "trained PPO, K=3" in printed, "eused" in printed) == (0, True, True)


def test_an_adversary_keeps_the_statistics_that_it_was_trained_under():
    envs = VecNormalize(AdversaryVecEnv(ba.EXP3(), gym.make(BANDIT, **SIZE), 2))
    model = small(envs)

    def policy(seen):
        return model.predict(envs.normalize_obs(seen), deterministic=True)[0]

    _, info = rollout(AdversaryEnv(ba.EXP3(), gym.make(BANDIT, **SIZE)), policy, 0)
    game = gym.make(BANDIT, adversary=as_adversary(model, deterministic=True), **SIZE)
    model.learn(40)
    assert play(ba.EXP3(), game).regret == pytest.approx(info["regret"], abs=1e-5)


def test_a_model_that_does_not_fit_the_seat_is_refused(attacker):
    player = small(BanditVecEnv(BANDIT, 1, **SIZE))
    with pytest.raises(ValueError, match="put it among the agents"):
        gym.make(BANDIT, adversary=as_adversary(player), **SIZE)
    with pytest.raises(ValueError, match="n_arms is 4, but trained PPO has 3"):
        gym.make(BANDIT, n_arms=4, adversary=as_adversary(attacker))
    with pytest.raises(ValueError, match=r"as_adversary\(model\)"):
        gym.make(BANDIT, adversary=attacker)
    with pytest.raises(ValueError, match=r"lie in \[-1, 1\]"):
        play(ba.EXP3(), gym.make(BANDIT, adversary=as_adversary(lambda x: x[:, :3] + 2), **SIZE))


@pytest.mark.parametrize("kind", [PPO, DQN])
def test_an_sb3_models_distribution_is_its_strategy(kind):
    model = small(BanditVecEnv(BANDIT, 1, **SIZE), kind)
    first = np.zeros((1, 5))
    if kind is PPO:
        distribution = model.policy.get_distribution(torch.as_tensor(first)).distribution
        expected = distribution.probs[0].detach().numpy()
    else:
        model.exploration_rate = 0.3
        expected = 0.1 + 0.7 * np.eye(3)[model.predict(first, deterministic=True)[0][0]]
    played = self_play(model, ba.BestResponse(), "rock-paper-scissors", horizon=1, seeds=1)
    assert played.strategies["row"][0] == pytest.approx(expected, abs=1e-6)
    game = gym.make(BANDIT, adversary=Table([[0, 0.5, 1]]))
    assert regrets(model, game, 1, kind="mixture") == pytest.approx(
        expected @ [0, 0.5, 1], abs=1e-6
    )


def test_a_model_trained_on_probabilities_is_recognised_in_every_tool(tmp_path):
    wrappers = [ArmStatistics, ProbabilityActions]
    small(BanditVecEnv(BANDIT, 2, wrapper=wrappers, kind="mixture", **SIZE)).save(
        tmp_path / "p.zip"
    )
    trained = Trained.load(tmp_path / "p.zip", deterministic=True)
    game = gym.make(BANDIT, adversary=Table(TABLE))
    env = ArmStatistics(RegretWrapper(ProbabilityActions(game), "mixture"))
    _, info = rollout(env, lambda seen: trained.model.predict(seen, deterministic=True)[0], 2)
    assert regrets(trained, game, [2], kind="mixture") == pytest.approx([info["regret"]], abs=1e-5)
    (regret,) = regrets(trained, game, [2])
    assert regrets(trained, env, [2]) == pytest.approx([regret])
    assert rollout(AdversaryEnv(trained, env), replaying(TABLE), 2)[1]["regret"] == regret
    played = self_play(trained, ba.BestResponse(), "rock-paper-scissors", horizon=5, seeds=1)
    assert 0 < played.paths["row"].min() < 1 / 3
    assert home_id(trained) == BANDIT
    with pytest.raises(ValueError, match="plays probabilities of 3 arms"):
        compare([trained], gym.make(SEMI, n_chosen=1, **SIZE), seeds=1)


@pytest.mark.parametrize(
    ("learner", "id"),
    [(ba.FollowTheLeader(), EXPERTS), (ba.UCB1(), BANDIT), (ba.EXP3(), BANDIT)],
    ids=str,
)
@pytest.mark.slow
def test_a_trained_adversary_breaks_the_deterministic_agents_but_not_exp3(learner, id):
    game = {"n_arms": 3, "horizon": 100}
    envs = AdversaryVecEnv(learner, gym.make(id, **game), 64)
    settings = {"n_steps": 100, "batch_size": 800, "n_epochs": 4, "gamma": 0.95, "gae_lambda": 0.8}
    callback = RegretCallback()
    model = PPO("MlpPolicy", envs, learning_rate=3e-3, seed=0, **settings).learn(250_000, callback)
    against = gym.make(id, adversary=as_adversary(model), **game)
    regret = regrets(learner, against, range(1000, 1128)).mean()
    bound = learner.regret_bound(against.unwrapped.rules)
    assert np.mean(callback.regrets[:64]) < regret
    assert regret < bound.value if bound else regret >= 30
