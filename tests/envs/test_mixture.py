"""`Mixture`: one adversary for each episode."""

import copy
import json
import pickle

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import bandit_agents as ba
from bandit_arena import compare
from bandit_envs import BatchAdversary, Custom, Mixture, RegretWrapper, Table, VectorRegretWrapper
from helpers import BANDIT, CONTEXTUAL, CONVEX, GRADIENT, Greedy, loss_table, play, regrets

SIZE = {"n_arms": 3, "horizon": 30}


def cycling(t, actions, rng):
    return rng.random(3) * (np.arange(3) != (actions[-1] if t else 0))


class Noise(BatchAdversary):
    def deal(self, t):
        return self.rng.random((self.runs, 3))


def bowl(t, rng):
    target = rng.uniform(-0.3, 0.3, 2)
    return lambda w: ((w - target) @ (w - target) / 3, 2 * (w - target) / 3)


def constant(loss):
    return Table(np.full((30, 3), loss))


def test_an_episode_is_that_of_one_member_on_the_same_seed():
    members = ["gap", {"name": "drifting", "cycles": 3}, "punish-last", cycling, Noise()]
    met = []
    for seed in range(40):
        mixed = loss_table(Mixture(members), seed, **SIZE)
        (which,) = (
            i for i, one in enumerate(members) if (loss_table(one, seed, **SIZE) == mixed).all()
        )
        met.append(which)
    assert set(met) == set(range(5))


def test_members_are_drawn_by_weight_in_nested_mixtures_and_anew_in_each_episode():
    inner = Mixture([constant(1), constant(2), constant(9)], weights=[1, 3, 0])
    envs = gym.make_vec(BANDIT, 4000, adversary=Mixture([constant(0), inner], weights=[1, 4]))
    draws = []
    for seed in (0, None):
        envs.reset(seed=seed)
        draws.append(-envs.step(np.zeros(4000, int))[1].astype(int))
        assert np.bincount(draws[-1]) / 4000 == pytest.approx(
            [0.2, 0.2, 0.6], abs=4 * 0.5 / 4000**0.5
        )
    assert np.mean(draws[0] == draws[1]) == pytest.approx(0.44, abs=4 * 0.5 / 4000**0.5)


@pytest.mark.parametrize(
    ("agent", "id", "members", "kind"),
    [
        (ba.EXP3(), BANDIT, ["gap", "drifting", Table(np.eye(3)[[0, 1] * 20] * 7)], "pseudo"),
        (ba.EXP3(), BANDIT, ["gap", "punish-last"], "policy"),
        (ba.EXP3(), BANDIT, ["gap", cycling], "realised"),
        (ba.EXP3(), BANDIT, ["gap", Noise()], "mixture"),
        (Greedy(), BANDIT, ["gap", cycling, Noise()], "realised"),
        (ba.BGD(), CONVEX, ["linear", "quadratic", "chase"], "realised"),
        (ba.OGD(eta=0.1), GRADIENT, ["linear", bowl], "realised"),
    ],
)
def test_compare_gives_the_runs_of_the_hand_written_loop(agent, id, members, kind):
    size = SIZE if id == BANDIT else {"horizon": 30}
    env = gym.make(id, adversary=Mixture(members), **size)
    by_hand = [play(agent, env, seed, kind=kind).regret for seed in range(12)]
    assert regrets(agent, env, 12, kind=kind) == pytest.approx(by_hand, abs=1e-9)


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_each_copy_of_a_vector_env_equals_a_single_env_over_several_episodes(mode):
    game = {"n_arms": 3, "horizon": 4, "adversary": Mixture(["gap", "ucb-killer", cycling])}
    native = VectorRegretWrapper(gym.make_vec(BANDIT, 7, autoreset_mode=mode, **game))
    singles = gym.vector.SyncVectorEnv(
        [lambda: RegretWrapper(gym.make(BANDIT, **game))] * 7, autoreset_mode=mode
    )
    native.reset(seed=5), singles.reset(seed=5)
    for actions in np.random.default_rng(0).integers(3, size=(14, 7)):
        assert (native.step(actions)[0] == singles.step(actions)[0]).all()
        assert native.regret.tolist() == list(singles.get_attr("regret"))


def test_the_rules_hold_of_every_member_and_tell_none_apart():
    env = gym.make(BANDIT, adversary=Mixture(["gap", Table([[-2, 0.5]] * 9), Table([[0, 3]] * 7)]))
    rules = env.unwrapped.rules
    assert (rules.loss_bounds, rules.n_arms, rules.horizon) == ((-2, 3), 2, 7)
    each = [gym.make(CONVEX, adversary=one).unwrapped.rules for one in ("linear", "quadratic")]
    both = gym.make(CONVEX, adversary=Mixture(["linear", "quadratic"])).unwrapped.rules
    assert both.lipschitz == max(one.lipschitz for one in each)
    assert (both.strong_convexity, both.smoothness) == (0, each[1].smoothness)
    assert gym.make(CONVEX, adversary=Mixture(["linear", bowl])).unwrapped.rules.lipschitz is None


def test_a_bound_for_oblivious_losses_is_not_shown_if_any_member_adapts():
    def bound(members):
        env = gym.make(BANDIT, adversary=Mixture(members), **SIZE)
        return compare([ba.EXP3()], env, seeds=2).runs["EXP3"].bound

    assert bound(["gap", "drifting"]) is not None
    assert bound(["gap", "punish-last"]) is None


def test_it_is_json_plain_and_survives_a_spec_and_copies():
    mixture = Mixture(["gap", {"name": "switching", "switches": 1}], weights=np.array([1, 2]))
    env = gym.make(BANDIT, adversary=mixture, **SIZE)
    check_env(env.unwrapped)
    with_table = Mixture([mixture, constant(1)])
    twins = [
        gym.make(gym.envs.registration.EnvSpec.from_json(env.spec.to_json())),
        gym.make(BANDIT, adversary=json.loads(json.dumps(mixture)), **SIZE),
        gym.make(BANDIT, adversary=env.unwrapped.adversary.to_dict(), **SIZE),
        pickle.loads(pickle.dumps(env)),
        copy.deepcopy(env),
    ]
    for twin in twins:
        assert (regrets(ba.EXP3(), twin, 9) == regrets(ba.EXP3(), env, 9)).all()
    plain = json.loads(json.dumps(with_table.to_dict()))
    assert (loss_table(plain, 3) == loss_table(with_table, 3)).all()


def test_an_envs_adversary_can_become_a_mixture_and_a_long_job_on_one_resumes(tmp_path):
    env = gym.make(BANDIT, **SIZE)
    env.unwrapped.adversary = Mixture(["gap", cycling])
    first = compare([ba.EXP3()], env, seeds=6, out=tmp_path)
    more = compare([ba.EXP3()], env, seeds=9, out=tmp_path)
    assert more.reused == 6
    assert (more.regret["EXP3"][:6] == first.regret["EXP3"]).all()
    env.unwrapped.adversary = Mixture(["gap", cycling], weights=[1, 2])
    with pytest.raises(FileExistsError):
        compare([ba.EXP3()], env, seeds=9, out=tmp_path)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Mixture("gap"), "list of adversaries"),
        (lambda: Mixture([]), "at least 1"),
        (lambda: Mixture(["gap"], weights=[1, 2]), "shape"),
        (lambda: Mixture(["gap", "gap"], weights=[-1, 2]), "non-negative"),
        (lambda: Mixture([cycling]).to_dict(), "no JSON form"),
        (lambda: gym.make(BANDIT, adversary=["gap", "drifting"]), "pass Mixture"),
        (lambda: gym.make(BANDIT, adversary=Mixture(["gap", "gpa"])), "Did you mean 'gap'"),
        (lambda: gym.make(BANDIT, adversary=Mixture(["gap", "chase"])), "chase plays only convex"),
        (lambda: gym.make(BANDIT, adversary=Mixture([constant(0), Table([[0, 1]])])), "has 3 and"),
        (lambda: gym.make(CONTEXTUAL, adversary=Mixture(["contexts", "gap"])), "number of experts"),
        (
            lambda: RegretWrapper(
                gym.make(BANDIT, adversary=Mixture(["gap", Custom(cycling)]), **SIZE), "pseudo"
            ),
            "cycling has none",
        ),
    ],
)
def test_a_bad_mixture_is_refused_with_its_cause(make, message):
    with pytest.raises(ValueError, match=message):
        make()
