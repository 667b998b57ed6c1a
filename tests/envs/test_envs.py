import copy
import hashlib
import pickle

import gymnasium as gym
import joblib
import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec
from gymnasium.utils.env_checker import check_env

import naive
from bandit_agents import Uniform
from bandit_envs import Ball, Custom, RegretWrapper, Rules, Table
from bandit_envs.adversaries import NAMED
from helpers import (
    BANDIT,
    CONVEX,
    CONVEX_IDS,
    EXPERTS,
    GRADIENT,
    IDS,
    TWO_POINT,
    Fixed,
    loss_table,
    play,
    steps,
)


def trace(env, agent=None, seed=0):
    return [
        (seen.tolist(), reward, info)
        for _, seen, reward, info in steps(agent or Uniform(), env, seed)
    ]


@pytest.mark.parametrize("id", IDS)
def test_gymnasiums_checker_has_no_complaint(id):
    check_env(gym.make(id).unwrapped)


@pytest.mark.parametrize(
    ("id", "action", "expected"),
    [
        (BANDIT, 1, [0, 1, 0.25, 0.5]),
        (EXPERTS, 1, [0, 1, 0.75, 0.25, 0.5]),
        (CONVEX, [0.5, 0.5], [0.5, 0.5, 0.5, 0.5]),
        (TWO_POINT, [1, 0, 0.5, 0.5], [1, 0, 0.5, 0.5, 0.75, 0.5, 0.5]),
        (GRADIENT, [1, 0], [1, 0, 0.75, 0.75, 0.25, 0.5]),
    ],
)
def test_the_observation_is_the_action_the_feedback_and_the_clock(id, action, expected):
    env = gym.make(id, adversary=Table([[0.75, 0.25], [0, 1]]))
    assert not env.reset(seed=0)[0].any()
    observation, reward, terminated, truncated, _ = env.step(action)
    assert observation.tolist() == expected
    assert (
        reward == -{BANDIT: 0.25, EXPERTS: 0.25, CONVEX: 0.5, TWO_POINT: 0.625, GRADIENT: 0.75}[id]
    )
    assert (terminated, truncated) == (False, False)
    assert env.step(action)[2:4] == (True, False)


@pytest.mark.parametrize(
    ("id", "action"), [(BANDIT, 0), (CONVEX, [1, 0, 0]), (TWO_POINT, [1, 0, 0, 1, 0, 0])]
)
@pytest.mark.parametrize("kind", ["realised", "dynamic"])
def test_hidden_losses_do_not_leak_before_the_last_step(id, action, kind):
    table = np.random.default_rng(0).random((50, 3))
    other = np.column_stack([table[:, 0], table[:, 1:] / 9])
    first, second = (
        trace(
            RegretWrapper(gym.make(id, adversary=Table(one, (0, 1))), kind),
            Fixed(action[:3] if id != BANDIT else 0),
        )
        for one in (table, other)
    )
    assert first[:-1] == second[:-1]
    assert first[-1][2]["regret"] != second[-1][2]["regret"]


@pytest.mark.parametrize("id", IDS)
def test_observations_own_their_memory_and_lie_in_the_space(id):
    env = gym.make(id, horizon=50)
    for _, observation, *_ in steps(Uniform(), env):
        assert observation.base is None
        assert observation in env.observation_space


@pytest.mark.parametrize("name", ["gap", "alternating", "switching", "drifting"])
def test_losses_depend_on_the_seed_and_not_on_the_actions_or_the_id(name):
    table = loss_table(name, seed=4, horizon=100)
    np.testing.assert_array_equal(loss_table(name, seed=4, agent=Uniform(), horizon=100), table)
    assert not np.array_equal(loss_table(name, seed=5, horizon=100), table)
    pulls = steps(Uniform(), gym.make(BANDIT, adversary=name, horizon=100), seed=4)
    assert all(-reward == table[t, arm] for t, (arm, _, reward, _) in enumerate(pulls))


def test_a_reset_with_no_seed_deals_a_new_but_reproducible_game():
    def best_arms():
        env, arms = (
            RegretWrapper(gym.make(BANDIT, horizon=5, adversary={"name": "alternating", "gap": 1})),
            [],
        )
        for seed in [1, *[None] * 60]:
            env.reset(seed=seed)
            env.step(0)
            arms.append(env.comparator.action)
        return arms

    assert best_arms() == best_arms()
    assert set(best_arms()) == set(range(10))


def test_the_coins_are_the_documented_function_of_the_seed():
    key = naive.bits(int(np.random.SeedSequence(7).generate_state(1, np.uint64)[0]), 4)
    expected = [[naive.uniform(key, 3 * t + arm) < 0.5 for arm in range(3)] for t in range(50)]
    np.testing.assert_array_equal(loss_table("coin-flips", seed=7, n_arms=3, horizon=50), expected)


def digest(id, adversary):
    """The losses that a seed deals, as they show against a fixed round of actions."""
    options = {"means": [[0.2] * 10, [0.7] * 10]} if adversary == "phases" else {}
    env = gym.make(id, horizon=200, adversary=adversary and {"name": adversary, **options})
    env.reset(seed=2024)
    shape = env.action_space.shape
    seen = [
        env.step((np.arange(shape[0]) * 3 + t) % 7 / 10 - 0.3 if shape else t % 7)[0]
        for t in range(200)
    ]
    return hashlib.sha256(np.round(seen, 9).tobytes()).hexdigest()[:12]


# Released ids keep their losses for a seed. If one of these changes, the id needs a new version.
GOLDEN = {
    "random-means": "9c44d4e37359",
    "AdversarialBandit-v0": "5515ea172d2d",
    "ExpertAdvice-v0": "3817b9d4a063",
    "ConvexBandit-v0": "5cc3f2604d4b",
    "TwoPointConvexBandit-v0": "4851776cef0e",
    "OnlineConvex-v0": "682dcc043e94",
    "SemiBandit-v0": "1a28830bd87f",
    "ContextualBandit-v0": "7bd1ac250b15",
    "contexts": "bb7bbbb1e22b",
    "punish-last": "f94bad48d891",
    "punish-most-played": "dd709e08c3fa",
    "gap": "b96b494413e1",
    "alternating": "3817b9d4a063",
    "coin-flips": "761d9d54ea22",
    "opposite-coins": "5ead1a290e67",
    "lower-bound": "096fc74d4449",
    "switching": "28a9089944c1",
    "corrupted": "07635d024cca",
    "drifting": "4485db485197",
    "phases": "a1c62452e666",
    "chase": "7d1ffda1fb2e",
    "cone": "157f28385f85",
    "lin": "c5cfa4c0df25",
    "rlin": "3805a143ef9f",
    "quad": "e6350c35e26c",
    "move": "481ef5b52a52",
    "noisy": "5df0ec6f09be",
    "flip": "b5a42e6e04ed",
    "linear": "38434b1ddf91",
    "quadratic": "682dcc043e94",
    "ftl-killer": "4efe46f9b1d8",
    "ucb-killer": "ac2f4d563a20",
}


@pytest.mark.parametrize("name", [*IDS, *NAMED])
def test_a_seed_deals_the_pinned_losses(name):
    game = (name, None) if name in IDS else (EXPERTS if NAMED[name].arms else GRADIENT, name)
    assert digest(*game) == GOLDEN[name]


@pytest.mark.parametrize(
    ("id", "action", "message"),
    [
        *(
            (BANDIT, arm, "one integer from 0 to 9")
            for arm in (-1, 10, 1.5, 1.0, np.nan, [1], "1", None)
        ),
        (CONVEX, [np.nan, 0], "finite"),
        (CONVEX, [np.inf, 0], "finite"),
        (CONVEX, [0, 0, 0], r"shape \(2,\)"),
        (CONVEX, ["a", "b"], "numbers"),
        (TWO_POINT, [0, 0], r"shape \(4,\)"),
    ],
)
def test_a_bad_action_leaves_the_env_as_it_was(id, action, message):
    env = RegretWrapper(gym.make(id, disable_env_checker=True))
    env.reset(seed=0)
    env.step(env.action_space.sample())
    before = pickle.dumps(env)
    with pytest.raises(ValueError, match=message):
        env.step(action)
    assert pickle.dumps(env) == before


def test_numpy_integers_are_arms():
    env = gym.make(BANDIT)
    env.reset(seed=np.int64(0).item())
    assert env.step(np.int64(3))[0][3] == env.step(np.array(3))[0][3] == 1


def test_a_step_after_the_end_is_refused():
    env = play(Fixed(0), gym.make(BANDIT, horizon=3))
    regret = env.regret
    with pytest.raises(RuntimeError, match=r"ended after round 3.*reset"):
        env.step(0)
    assert env.regret == regret


@pytest.mark.parametrize(
    ("id", "keywords", "message"),
    [
        (BANDIT, {"adversary": "alternatin"}, "Did you mean 'alternating'"),
        (BANDIT, {"adversary": {"name": "gap", "gapp": 1}}, "Did you mean 'gap'"),
        (BANDIT, {"adversary": {"name": "gap", "gap": 0.7}}, "cannot exceed mean"),
        (BANDIT, {"adversary": {"name": "gap", "best_arm": 10}}, "best_arm"),
        (BANDIT, {"adversary": "phases"}, "needs the option 'means'"),
        (BANDIT, {"adversary": "quadratic"}, "ConvexBandit-v0"),
        (BANDIT, {"adversary": np.eye(2)}, "Table"),
        (BANDIT, {"arms": 3}, "Did you mean 'n_arms'"),
        (BANDIT, {"n_arms": 10**12}, "limit is 1,000,000"),
        (BANDIT, {"n_arms": 0}, "at least 1"),
        (BANDIT, {"horizon": 10.5}, "whole number"),
        (BANDIT, {"adversary": Table(np.eye(2)), "n_arms": 3}, "just one size"),
        (BANDIT, {"adversary": Table(np.eye(2)), "horizon": 3}, "only 2 rounds"),
        (CONVEX, {"dim": 10**12}, "limit is 100,000"),
        (CONVEX, {"domain": "bal"}, "Did you mean 'ball'"),
        (CONVEX, {"domain": Ball(3), "dim": 2}, "just one size"),
        (CONVEX, {"domain": {"name": "box", "low": 1}}, "low < high"),
        (CONVEX, {"adversary": Table(np.eye(2)), "domain": "ball"}, "simplex"),
        (CONVEX, {"adversary": {"name": "linear", "noise": 2}}, "noise"),
    ],
)
def test_a_bad_keyword_is_refused_with_its_cause(id, keywords, message):
    with pytest.raises(ValueError, match=message):
        gym.make(id, **keywords)


@pytest.mark.parametrize(
    "keywords",
    [
        {},
        {"n_arms": 2, "feedback": "gradient"},
        {"n_arms": 2, "loss_bounds": (1, 1)},
        {"domain": "ball"},
    ],
)
def test_rules_that_make_no_sense_are_refused(keywords):
    with pytest.raises(ValueError, match=r"n_arms|feedback|low < high|Ball"):
        Rules(**keywords)


@pytest.mark.parametrize(
    ("id", "keywords"),
    [
        (
            BANDIT,
            {"adversary": {"name": "phases", "means": [[0.1, 0.9], [1, 0]], "lengths": [1, 2]}},
        ),
        (BANDIT, {"adversary": NAMED["gap"](gap=0.3)}),
        (EXPERTS, {"adversary": Table(np.eye(30), names=list(range(30))).to_dict()}),
        *(
            (
                id,
                {
                    "domain": Ball(radius=2, centre=[1, 2, 3]).to_dict(),
                    "adversary": {"name": "linear", "optimum": "drifting"},
                },
            )
            for id in CONVEX_IDS
        ),
    ],
)
def test_a_spec_and_its_json_remake_the_game(id, keywords):
    env = RegretWrapper(gym.make(id, horizon=30, **keywords), kind="dynamic")
    expected = trace(env)
    assert trace(gym.make(env.spec)) == expected
    assert trace(gym.make(EnvSpec.from_json(env.spec.to_json()))) == expected


def noisy_echo(t, actions, rng):
    return rng.random(10) * (np.arange(10) != (actions[-1] if t else 0))


@pytest.mark.parametrize(
    "adversary", ["alternating", "punish-most-played", Custom(noisy_echo)], ids=str
)
def test_a_wrapped_env_copied_mid_episode_reaches_the_same_regret(adversary):
    env = RegretWrapper(
        gym.make(BANDIT, horizon=40, adversary=adversary, render_mode="ansi"), "policy"
    )
    env.reset(seed=0)
    for t in range(20):
        env.step(t % 3)
    ends = []
    for one in (copy.deepcopy(env), pickle.loads(pickle.dumps(env)), env):
        ends.append(
            ([one.step(t % 4)[4] for t in range(20)][-1], one.curve.regret.tolist(), one.render())
        )
    assert ends[0] == ends[1] == ends[2]


def test_setting_the_generator_fixes_the_next_game():
    env, firsts = gym.make(GRADIENT), set()
    for _ in range(3):
        env.unwrapped.np_random = np.random.default_rng(3)
        env.reset()
        firsts.add(env.step([0, 0])[1])
    assert len(firsts) == 1


def test_an_env_in_read_only_memory_is_refused(tmp_path):
    env = gym.make(BANDIT)
    env.reset(seed=0)
    joblib.dump(env, tmp_path / "env")
    with pytest.raises(ValueError, match="read-only"):
        joblib.load(tmp_path / "env", mmap_mode="r").step(0)
