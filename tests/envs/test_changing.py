"""What a user changes or copies after making an env takes effect, or is refused."""

import concurrent.futures
import copy
import functools
import sys

import gymnasium as gym
import numpy as np
import pytest

import bandit_agents as ba
from bandit_arena import sweep
from bandit_envs import RegretWrapper, Table, VectorRegretWrapper
from bandit_envs.sb3 import BanditVecEnv
from helpers import BANDIT, CONVEX, EXPERTS, GRADIENT, Fixed, play, regrets, steps

EASY, HARD = ({"name": "phases", "means": [[mean, mean]]} for mean in (0, 1))
GAME = {"n_arms": 2, "horizon": 3, "adversary": EASY}


@pytest.mark.parametrize("copies", [None, 2])
def test_a_new_adversary_deals_from_the_next_episode_on(copies):
    env = gym.make_vec(BANDIT, copies, **GAME) if copies else gym.make(BANDIT, **GAME)

    def loss():
        return -np.mean(env.step([0] * copies if copies else 0)[1])

    env.reset(seed=0)
    env.unwrapped.adversary = HARD
    assert loss() == 0
    env.reset()
    assert loss() == 1
    env.reset(options={"adversary": EASY})
    assert loss() == 0
    env.reset()
    assert loss() == 0
    with pytest.raises(ValueError, match=r"option of reset 'adversery'. Did you mean"):
        env.reset(options={"adversery": HARD})
    for name in ("horizon", "n_arms", "rules"):
        with pytest.raises(AttributeError, match=r"Make a new env"):
            setattr(env.unwrapped, name, 5)


def test_sb3s_ways_to_change_the_adversary_work():
    env = BanditVecEnv(BANDIT, 2, **GAME)
    env.reset()
    env.set_attr("adversary", HARD)
    assert [-env.step(np.zeros(2, int))[1].mean() for _ in range(4)] == [0, 0, 0, 1]
    env.set_options({"adversary": EASY})
    env.reset()
    assert env.step(np.zeros(2, int))[1].tolist() == [0, 0]
    env.set_options([{"adversary": EASY}, {"adversary": HARD}])
    with pytest.raises(ValueError, match=r"make_vec_env"):
        env.reset()


@pytest.mark.parametrize("id", [BANDIT, CONVEX])
def test_the_arena_plays_the_new_adversary(id):
    adversary = "switching" if id == BANDIT else "lin"
    env, fresh = gym.make(id, horizon=40), gym.make(id, horizon=40, adversary=adversary)
    assert env.spec  # a wrapper keeps the first spec that it sees
    env.unwrapped.adversary = adversary
    assert env.unwrapped.rules == fresh.unwrapped.rules
    expected = regrets(ba.Uniform(), fresh, 3).tolist()
    assert regrets(ba.Uniform(), env, 3).tolist() == expected
    swept = sweep([ba.Uniform()], env, "horizon", [20, 40], seeds=3)
    assert swept.results[40].regret["Uniform"].tolist() == expected


@pytest.mark.parametrize(
    ("adversary", "message"),
    [(Table(np.eye(3)), "one size"), (Table([[0, 5]] * 3), "widest"), (Table([[0, 1]]), "rounds")],
)
def test_an_adversary_that_does_not_fit_is_refused_and_changes_nothing(adversary, message):
    env = gym.make(BANDIT, **GAME).unwrapped
    with pytest.raises(ValueError, match=message):
        env.reset(options={"adversary": adversary})
    assert play(Fixed(0), env).total_loss == 0


def test_data_cannot_be_changed_under_its_bounds():
    losses = np.eye(2)
    table = Table(losses)
    losses[0, 0] = 50
    with pytest.raises(ValueError, match=r"read-only"):
        table.rows[0, 0] = 50
    for name in ("rows", "loss_bounds"):
        with pytest.raises(AttributeError, match=r"Make a new Table"):
            setattr(table, name, losses)
    assert play(Fixed(0), gym.make(BANDIT, adversary=table)).total_loss == 1


def test_nested_mixture_wrappers_each_keep_their_own_distribution():
    table = Table([[1, 0]] * 10)
    inner = RegretWrapper(gym.make(EXPERTS, adversary=table), "mixture", lambda: [0, 1])
    outer = RegretWrapper(inner, "mixture", lambda: [1, 0])
    list(steps(Fixed(0), outer))
    assert (outer.regret, inner.regret) == (10, 0)
    inner = VectorRegretWrapper(gym.make_vec(EXPERTS, adversary=table), "mixture", lambda: [[0, 1]])
    outer = VectorRegretWrapper(inner, "mixture", lambda: [[1, 0]])
    outer.reset()
    outer.step([0])
    assert (outer.regret, inner.regret) == (1, 0)


def finish(agent, env):
    done = False
    while not done:
        action = agent.act()
        observation, reward, done, *_ = env.step(action)
        agent.update(action, reward, observation)
    return env.regret


def test_a_copied_mixture_wrapper_never_asks_the_original_agent():
    agent = ba.EG()
    follows = functools.partial(getattr, agent, "probabilities")
    env = RegretWrapper(gym.make(EXPERTS, horizon=50), "mixture", lambda: agent.probabilities)
    next(steps(agent, env))
    twin, copied = copy.deepcopy((agent, env))
    env.probabilities = follows
    with_its_agent = copy.deepcopy((agent, env))
    with pytest.raises(ValueError, match=r"copied_env.probabilities ="):
        copied.step(0)
    copied.probabilities = lambda: twin.probabilities
    assert finish(twin, copied) == finish(*with_its_agent) == finish(agent, env)


@pytest.mark.parametrize("id", [BANDIT, GRADIENT])
def test_threads_that_share_an_env_play_exactly_its_rounds(id):
    env = RegretWrapper(gym.make(id, horizon=20_000).unwrapped)
    env.reset(seed=0)
    action = env.action_space.sample()

    def step_to_the_end(_):
        for count in range(30_000):
            try:
                env.step(action)
            except RuntimeError:
                return count

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with concurrent.futures.ThreadPoolExecutor(4) as pool:
            assert sum(pool.map(step_to_the_end, range(4))) == 20_000
    finally:
        sys.setswitchinterval(interval)


def test_policy_regret_on_too_many_arms_is_refused_at_once():
    env = gym.make(BANDIT, n_arms=20_000, adversary="punish-last")
    with pytest.raises(ValueError, match=r"the limit is .* fewer arms"):
        RegretWrapper(env, "policy")
