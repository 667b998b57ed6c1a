"""The native vector envs, against Gymnasium's own loop over single envs."""

import copy
import pickle

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode

from bandit_agents import Uniform
from bandit_envs import ArmStatistics, PointStatistics, RegretWrapper, Table, VectorRegretWrapper
from bandit_envs.wrappers.statistics import VECTOR_TWINS
from helpers import BANDIT, CONVEX, CONVEX_IDS, EXPERTS, GRADIENT, IDS, steps


def twins(id, mode, history, **keywords):
    history = [PointStatistics if id in CONVEX_IDS else ArmStatistics] * history
    native = VectorRegretWrapper(gym.make_vec(id, 4, autoreset_mode=mode, **keywords))
    sync = gym.make_vec(
        id, 4, "sync", {"autoreset_mode": mode}, [RegretWrapper, *history], **keywords
    )
    return VECTOR_TWINS[history[0]](native) if history else native, sync


@pytest.mark.parametrize("history", [False, True])
@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize("id", IDS)
def test_native_copies_equal_single_envs_through_every_kind_of_reset(id, mode, history):
    native, sync = twins(id, mode, history, horizon=6, max_episode_steps=None if history else 5)
    rng = np.random.default_rng(0)
    native.action_space.seed(0)
    assert (native.observation_space, native.action_space) == (
        sync.observation_space,
        sync.action_space,
    )

    def reset(seed, mask=None):
        results = [
            env.reset(seed=seed, options=None if mask is None else {"reset_mask": mask})
            for env in (native, sync)
        ]
        assert data_equivalence(*results, exact=True)

    reset(10)
    for t in range(45):
        actions = native.action_space.sample()
        ours, theirs = native.step(actions), sync.step(actions)
        assert data_equivalence(ours, theirs, exact=True), t
        done = ours[2] | ours[3]
        if mode is AutoresetMode.DISABLED and done.any():
            reset(None, done)
        elif t % 7 == 2 and not done.any():
            reset([None, 3, None, t] if t % 2 else None, np.arange(4) != rng.integers(4))


@pytest.mark.parametrize("context", ["fork", "spawn"])
@pytest.mark.filterwarnings("ignore:.*multi-threaded.*fork:DeprecationWarning")
def test_async_copies_equal_native_ones(context):
    native = VectorRegretWrapper(gym.make_vec(BANDIT, 2, horizon=3))
    parallel = gym.make_vec(BANDIT, 2, "async", {"context": context}, [RegretWrapper], horizon=3)
    try:
        traces = [
            [env.reset(seed=1), *(env.step(np.array([t, 0])) for t in range(5))]
            for env in (native, parallel)
        ]
    finally:
        parallel.close()
    assert data_equivalence(*map(tuple, traces), exact=True)


def test_running_regret_comparators_and_mixtures_by_copy():
    mixtures = np.array([[1, 0], [0.5, 0.5], [0, 1]])
    game = gym.make_vec(EXPERTS, 3, adversary=Table([[1, 0]] * 9))
    env = VectorRegretWrapper(game, "mixture", lambda: mixtures)
    env.reset(seed=0)
    env.step(np.zeros(3, int))
    options = {"reset_mask": np.array([True, False, False])}
    env.reset(options=options)
    for one in (pickle.loads(pickle.dumps(game)), copy.deepcopy(game), env):
        assert one.step(np.zeros(3, int))[0][:, -1].tolist() == [1 / 9, 2 / 9, 2 / 9]
    assert env.regret.tolist() == [1, 1, 0]
    assert [best.action for best in env.comparators] == [1, 1, 1]
    assert "reset_mask" in options


@pytest.mark.parametrize(
    ("id", "actions", "message"),
    [
        (BANDIT, [0, -1], "from 0 to 9"),
        (BANDIT, [0, 1.5], "integer"),
        (BANDIT, [0], "shape"),
        (CONVEX, [[0, 0], [0, np.nan]], "finite"),
    ],
)
def test_one_bad_action_moves_no_copy(id, actions, message):
    env = gym.make_vec(id, 2)
    env.reset(seed=0)
    before = pickle.dumps(env)
    with pytest.raises(ValueError, match=message):
        env.step(actions)
    assert pickle.dumps(env) == before


def test_misuse_is_named():
    env = gym.make_vec(BANDIT, 2, horizon=1, autoreset_mode="Disabled")
    with pytest.raises(gym.error.ResetNeeded):
        env.step([0, 0])
    with pytest.raises(ValueError, match="one seed for each"):
        env.reset(seed=[1])
    env.reset()
    env.step([0, 0])
    with pytest.raises(RuntimeError, match="reset"):
        env.step([0, 0])
    with pytest.raises(TypeError, match="wrappers="):
        VectorRegretWrapper(gym.make_vec(BANDIT, 2, "sync"))
    with pytest.raises(ValueError, match="Use PointStatistics"):
        ArmStatistics(gym.make(CONVEX))


@pytest.mark.parametrize(("id", "means"), [(BANDIT, [2 / 3, 1 / 2]), (EXPERTS, [2 / 3, 1 / 6])])
def test_arm_statistics_hold_only_what_was_seen(id, means):
    env = ArmStatistics(gym.make(id, adversary=Table([[4, 0], [2, 0], [0, 0], [0, 0]])))
    assert env.reset(seed=0)[0].tolist() == [0, 0, 0.5, 0.5, 0]
    env.step(0)
    assert env.step(0)[0] == pytest.approx([0.5, 0, *means, 0.5])


@pytest.mark.parametrize("id", [CONVEX, GRADIENT])
def test_point_statistics_match_numpy(id):
    game = gym.make(id, horizon=50, adversary="rlin")
    points, seen = map(np.array, zip(*(step[:2] for step in steps(Uniform(), game)), strict=True))
    env, losses, slope = PointStatistics(game), seen[:, 2], seen[:, 3:-1].mean(0)
    env.reset(seed=0)
    last = [env.step(point)[0] for point in points][-1]
    uphill = (
        np.corrcoef(points.T, losses)[-1, :2] if id == CONVEX else slope / np.linalg.norm(slope)
    )
    assert last == pytest.approx(
        [*points.mean(0), *uphill, *points[losses.argmin()], losses.mean(), losses.min(), 1],
        abs=1e-5,
    )
