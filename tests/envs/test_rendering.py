import gymnasium as gym
import numpy as np
import pytest
from gymnasium.wrappers import HumanRendering, RecordVideo

from bandit_agents import Uniform
from bandit_envs import Table
from helpers import BANDIT, CONVEX, IDS, run_python, steps

GAMES = [(id, {}) for id in IDS] + [
    (BANDIT, {"n_arms": 1}),
    (BANDIT, {"n_arms": 500}),
    (BANDIT, {"adversary": Table(np.eye(2), names=["$a_{", "b"])}),
    (CONVEX, {"dim": 1}),
    (CONVEX, {"dim": 7}),
    (CONVEX, {"domain": "box"}),
    (CONVEX, {"adversary": lambda t, rng: lambda w: w @ w / 2}),
    *((CONVEX, {"domain": "simplex", "dim": dim}) for dim in (1, 2, 3, 9)),
]


@pytest.mark.parametrize(("id", "keywords"), GAMES)
def test_frames_have_one_size_show_the_play_and_leave_it_alone(id, keywords):
    env, unseen = (
        gym.make(id, horizon=2, render_mode=mode, **keywords) for mode in ("rgb_array", None)
    )
    env.reset(seed=0)
    frames = [env.render()]
    for step, twin in zip(steps(Uniform(), env), steps(Uniform(), unseen), strict=True):
        np.testing.assert_array_equal(step[1], twin[1])
        frames.append(env.render())
    assert {(frame.shape, frame.dtype.name) for frame in frames} == {((480, 640, 3), "uint8")}
    assert len({frame.tobytes() for frame in frames}) == 3


def test_text_shows_the_hidden_losses_and_the_pull():
    env = gym.make(
        BANDIT, adversary=Table([[0.5, 1, 0]], names=["a", "b", "c"]), render_mode="ansi"
    )
    env.reset()
    env.step(1)
    assert (
        env.render()
        == "Round 1 of 1, realised regret 1\nplayed: b\nlosses:  0.5 [1] 0 \nbest in hindsight: c"
    )


def test_a_vector_env_renders_each_copy_as_a_single_env_would():
    vector, single = (
        gym.make_vec(CONVEX, 2, render_mode="ansi"),
        gym.make(CONVEX, render_mode="ansi"),
    )
    vector.reset(seed=4), single.reset(seed=5)
    vector.step(np.eye(2)), single.step([0, 1])
    assert vector.render()[1] == single.render()


def test_a_video_is_recorded(tmp_path):
    env = RecordVideo(gym.make(CONVEX, horizon=3, render_mode="rgb_array"), str(tmp_path / "video"))
    assert len(list(steps(Uniform(), env))) == 3
    env.close()
    assert (tmp_path / "video" / "rl-video-episode-0.mp4").stat().st_size > 5000


def test_gymnasiums_wrapper_opens_a_window():
    env = HumanRendering(gym.make(BANDIT, render_mode="rgb_array"))
    env.reset(seed=0)
    env.step(0)
    assert env.window.get_size() == (640, 480)
    env.close()


def test_matplotlib_waits_until_a_frame_is_drawn():
    code = "import sys, bandit_envs, gymnasium as g; e = g.make('ConvexBandit-v0', "
    code += "render_mode='rgb_array'); e.reset(); e.step([0, 0])"
    assert run_python("-c", code + "; print('matplotlib' in sys.modules)") == "False\n"
