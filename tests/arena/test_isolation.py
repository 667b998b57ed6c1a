"""Each run has its own copy of a user's state, or the call is refused."""

import copy
import dataclasses
import functools
import itertools
import os
import threading
import weakref

import gymnasium as gym
import numpy as np
import pytest
import torch

import bandit_agents as ba
from bandit_arena import check_agent, compare
from bandit_arena.runner import scheduling
from bandit_envs import Custom, RegretWrapper
from helpers import BANDIT, CONVEX, SECOND_ARM_WINS, Fixed, play, regrets, steps

# Each agent pays 1 for trying arm 0 in its first three rounds, unless it remembers another run.
HIDING_PLACES = {
    "class body": ("", "seen = {}", "self.seen"),
    "a base class": ("class Base(Agent): seen = {}\nAgent = Base", "", "self.seen"),
    "global": ("seen = {}", "", "seen"),
    "a global object": ("class Box: pass\nbox = Box()", "", "vars(box)"),
    "default argument": ("def seen(box={}): return box", "", "seen()"),
    "closure": ("def make():\n box = {}\n return lambda: box\nseen = make()", "", "seen()"),
    "function attribute": ("def seen(): pass\nseen.box = {}", "", "seen.box"),
    "another module": ("import shelf", "", "shelf.box"),
    "late import": ("import shelf\ndef seen():\n from shelf import box\n return box", "", "seen()"),
    "rebound global": (
        "box = None\ndef seen():\n global box\n box = box or {}\n return box",
        "",
        "seen()",
    ),
    "new class attribute": (
        "def seen():\n if not hasattr(Mine, 'box'): Mine.box = {}\n return Mine.box",
        "",
        "seen()",
    ),
}
REMEMBERING = """
{}
class Mine(Agent):
    {}
    def choose(self):
        memory = {}
        memory["rounds"] = memory.get("rounds", 0) + 1
        return int(memory["rounds"] > 3)
"""


@pytest.mark.parametrize("place", HIDING_PLACES)
@pytest.mark.slow
def test_state_outside_the_agent_starts_anew_in_every_run_and_every_call(place, module):
    module("box = {}", "shelf")
    student = module(REMEMBERING.format(*HIDING_PLACES[place]))
    for _ in range(2):
        results = compare({"a": student.Mine(), "b": student.Mine()}, SECOND_ARM_WINS, seeds=3)
        np.testing.assert_equal(results.regret, {"a": [3, 3, 3], "b": [3, 3, 3]})
    assert not check_agent(student.Mine(), raises=False)
    assert play(student.Mine(), SECOND_ARM_WINS).regret == 3  # nothing of the user's was touched


def test_state_that_cannot_be_copied_is_caught_by_the_replay_and_spares_the_others(tmp_path):
    class Diarist(ba.Agent):
        def start(self):
            self.arm = int((tmp_path / "diary").exists())
            (tmp_path / "diary").touch()

        def choose(self):
            return self.arm

    with pytest.warns(RuntimeWarning, match="Diarist depends on something besides the seed"):
        results = compare([Diarist(), ba.EXP3()], SECOND_ARM_WINS, seeds=3, out=tmp_path / "out")
    assert (list(results.runs), list(results.failures)) == (["EXP3"], ["Diarist"])
    assert len(list(tmp_path.glob("out/pieces/*/*.npz"))) == 1  # its runs are not kept either


def test_logs_locks_files_and_large_tables_are_no_reason_to_refuse(tmp_path):
    log, table = [], np.zeros(10**6)

    class Tidy(ba.Agent):
        def choose(self):
            with self.lock:
                log.append(self.rules.horizon)
                self.file.write(".")
            return int(table[0])

    agent = Tidy()
    with (tmp_path / "log").open("w") as agent.file:
        agent.lock = threading.Lock()
        assert regrets(agent, SECOND_ARM_WINS, 2).tolist() == [60, 60]
    assert len(log) == 2 * 60
    assert len((tmp_path / "log").read_text()) == 3 * 60  # a replay is the third run


def test_writing_to_a_large_global_array_is_refused_with_the_cure():
    table = np.zeros(10**6)

    def deal(t, rng):
        table[0] += 1
        return [table[0] % 2, 0]

    with pytest.raises(ValueError, match="make it an attribute"):
        play(Fixed(0), gym.make(BANDIT, n_arms=2, adversary=deal))


def test_other_processes_see_the_globals_as_the_user_set_them(module, tmp_path, monkeypatch):
    student = module("ARM = 0\nclass Mine(Agent):\n    def choose(self): return ARM")
    student.ARM = 1
    monkeypatch.setattr(scheduling, "WORTH_PROCESSES", 0)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    from joblib.externals.loky import get_reusable_executor

    get_reusable_executor().shutdown()  # so that the workers can import the module
    assert regrets(student.Mine(), SECOND_ARM_WINS, 8, workers=2).tolist() == [0] * 8


COUNTING = {
    "global": """
        counts = np.zeros(3)
        def deal(t, actions, rng):
            if t == 0: counts[:] = 0
            else: counts[actions[-1]] += 1
            return np.arange(3) == counts.argmax()
    """,
    "global made in round 0": """
        def deal(t, actions, rng):
            global counts
            if t == 0: counts = np.zeros(3)
            else: counts[actions[-1]] += 1
            return np.arange(3) == counts.argmax()
    """,
    "class body, never cleared": """
        class Counting:
            counts = np.zeros(3)
            def __call__(self, t, actions, rng):
                if t: self.counts[actions[-1]] += 1
                return np.arange(3) == self.counts.argmax()
        deal = Counting()
    """,
    "closure, never cleared": """
        def make():
            counts = [0, 0, 0]
            def deal(t, actions, rng):
                if t: counts[actions[-1]] += 1
                return np.arange(3) == np.argmax(counts)
            return deal
        deal = make()
    """,
}


def stateless(t, actions, rng):
    return np.arange(3) == np.bincount(actions, minlength=3).argmax()


@pytest.mark.parametrize("place", COUNTING)
def test_an_adversarys_state_belongs_to_one_run(place, module):
    game = {"n_arms": 3, "horizon": 100, "adversary": module(COUNTING[place]).deal}
    env, twin = gym.make(BANDIT, **game), gym.make(BANDIT, **game | {"adversary": stateless})
    for kind in ("realised", "policy"):
        expected = regrets(ba.EXP3(), twin, 5, kind=kind).tolist()
        assert regrets(ba.EXP3(), env, 5, kind=kind).tolist() == expected
        assert [play(ba.EXP3(), env, seed, kind=kind).regret for seed in range(5)] == expected
    for mode in ("vector_entry_point", "sync"):
        envs = gym.make_vec(BANDIT, 3, vectorization_mode=mode, **game)
        envs.reset(seed=0)
        assert (-sum(envs.step([0, 1, 2])[1] for _ in range(100))).tolist() == [100, 99, 99]


def test_a_convex_loss_reads_the_globals_of_its_own_run(module):
    student = module("""
        def deal(t, rng):
            global target
            if t == 0: target = rng.uniform(-0.5, 0.5, 2)
            return lambda w: (w - target) @ (w - target) / 4
    """)
    game = {"horizon": 4, "adversary": student.deal}
    envs = gym.make_vec(CONVEX, 2, **game)
    envs.reset(seed=0)
    paid = -sum(envs.step(np.zeros((2, 2)))[1] for _ in range(4))
    assert paid[0] != paid[1]
    assert regrets(Fixed([0, 0]), gym.make(CONVEX, **game), 2) == pytest.approx(paid, abs=1e-7)


def test_an_adversary_may_watch_the_agent_that_plays_it():
    agent = ba.UCB1()
    env = gym.make(BANDIT, n_arms=3, horizon=40, adversary=lambda t, past, rng: agent.probabilities)
    assert play(agent, env).total_loss == 40
    with pytest.raises(ValueError, match="your own loop"):
        compare([agent], env, seeds=1)


class Spy:
    def __init__(self, agent):
        self.agent = agent
        self.rounds = 0

    def __call__(self, t, past, rng):
        self.rounds += 1
        assert self.rounds == t + 1
        return self.agent.probabilities


def test_it_may_hold_that_agent_as_an_attribute_or_an_argument():
    agent = ba.UCB1()
    for deal in (Spy(agent), functools.partial(lambda one, t, past, rng: one.probabilities, agent)):
        env = gym.make(BANDIT, n_arms=3, horizon=40, adversary=deal)
        assert [play(agent, env).total_loss for _ in range(2)] == [40, 40]


def test_state_that_both_the_adversary_and_the_loop_write_is_refused():
    box = {"told": 0, "own": 0}

    def deal(t, rng):
        box["own"] += 1
        return [box["own"] % 2]

    env = gym.make(BANDIT, n_arms=1, adversary=deal).unwrapped
    env.reset(seed=0)
    box["told"] = 1
    with pytest.raises(ValueError, match="variable of its own"):
        env.step(0)


def aliased(whole, view):
    return whole, view(whole)


SHARING = {
    "row": lambda: aliased(np.zeros((2, 3)), lambda whole: whole[0]),
    "reversed column": lambda: aliased(np.zeros((1, 4)), lambda whole: whole.T[::-1, 0]),
    "tensor of an array": lambda: aliased(np.zeros(3), torch.from_numpy),
    "array of a tensor": lambda: aliased(torch.zeros(3), torch.Tensor.numpy),
    "tensor of a tensor": lambda: aliased(torch.zeros(2, 3), lambda whole: whole[1]),
}


@pytest.mark.parametrize("sort", SHARING)
def test_views_still_share_their_memory_in_a_copy(sort):
    class Viewing(ba.Agent):
        def __init__(self):
            self.whole, self.view = SHARING[sort]()

        def choose(self):
            return int(self.view[0] > 0)

        def learn(self, feedback):
            self.whole += 1

    agent = Viewing()
    assert regrets(agent, SECOND_ARM_WINS, 2).tolist() == [1, 1]
    assert not agent.whole.any()


def test_proxies_dict_views_weak_references_and_sentinels_survive_copying():
    class Proxy:
        def __init__(self, inner):
            self.inner = inner

        def __getattr__(self, name):
            return getattr(self.inner, name)

    class Intricate(ba.Agent):
        def __init__(self):
            self.seen = Proxy({})
            self.arms = self.seen.keys()
            self.me = weakref.ref(self)
            self.proxy = weakref.proxy(self)
            self.nothing = dataclasses.MISSING

        def choose(self):
            assert (self.me(), self.nothing) == (self, dataclasses.MISSING)
            return len(self.proxy.arms)

        def learn(self, feedback):
            self.seen.update({0: 1})

    assert regrets(Intricate(), SECOND_ARM_WINS, 2).tolist() == [1, 1]


def test_a_change_in_the_middle_of_an_episode_is_never_ignored():
    level = {"loss": 0.0}
    env = gym.make(BANDIT, n_arms=1, horizon=50, adversary=lambda t, rng: [level["loss"]])
    episode = steps(Fixed(0), env)
    list(itertools.islice(episode, 40))
    level["loss"] = 0.5
    with pytest.raises(ValueError, match=r"`level`.*between episodes"):
        next(episode)
    assert play(Fixed(0), env).total_loss == 25


def test_a_stream_is_not_shared_out_among_copies():
    rows = ([t % 2, 0] for t in itertools.count())
    with pytest.raises(ValueError, match="into a list"):
        gym.make_vec(BANDIT, 2, n_arms=2, adversary=lambda t, rng: next(rows)).reset()


def test_a_copied_episode_takes_the_adversarys_state_with_it(module):
    deal = Custom(module(COUNTING["global"]).deal)
    env = RegretWrapper(gym.make(BANDIT, n_arms=3, adversary=deal))
    env.reset(seed=0)
    env.step(2), env.step(2)
    twin = copy.deepcopy(env)
    assert [env.step(1)[1] for _ in range(4)] == [0, 0, -1, -1]
    assert [twin.step(2)[1] for _ in range(4)] == [-1] * 4
