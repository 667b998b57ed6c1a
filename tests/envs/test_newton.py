"""Comparators on many features of different sizes, against other solvers."""

import gymnasium as gym
import numpy as np
import pytest
from scipy import optimize

from bandit_envs import RegretWrapper, Supervised
from bandit_envs.regret.solved import solver
from helpers import GRADIENT, Fixed, steps

DIM = 60


@pytest.fixture(autouse=True)
def only_newton(monkeypatch):
    for name in ("descend_with_momentum", "descend_with_slsqp", "polish"):
        monkeypatch.setattr(solver, name, lambda _, __, start, *___, **____: start.point)


def examples(rounds, size):
    rng = np.random.default_rng(rounds)
    features = rng.normal(size=(rounds, DIM)) * np.geomspace(1, 100, DIM)
    return features, features @ rng.normal(0, size, DIM) + rng.normal(size=rounds)


def comparator(data, domain):
    env = RegretWrapper(gym.make(GRADIENT, adversary=data, domain=domain))
    for _ in steps(Fixed(np.zeros(DIM)), env):
        pass
    assert env.comparator.certified
    return env.comparator


@pytest.mark.parametrize("rounds", [20, 200])
@pytest.mark.parametrize("size", [0.01, 1.5], ids=["inside", "on the edge"])
def test_least_squares_in_a_box_and_a_ball(rounds, size):
    x, y = examples(rounds, size)
    boxed = optimize.lsq_linear(x, y, (-1, 1), method="bvls", tol=1e-14)
    assert comparator(Supervised(x, y), "box").loss == pytest.approx(2 * boxed.cost, abs=1e-5)

    def ridge(penalty):
        return np.linalg.solve(x.T @ x + penalty * np.eye(DIM), x.T @ y)

    w = np.linalg.lstsq(x, y)[0]
    if w @ w > 1:
        w = ridge(optimize.brentq(lambda penalty: np.linalg.norm(ridge(penalty)) - 1, 1e-3, 1e12))
    least = ((x @ w - y) ** 2).sum()
    assert comparator(Supervised(x, y), "ball").loss == pytest.approx(least, rel=1e-9, abs=1e-5)


def test_features_with_a_large_shared_level_in_a_box():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(75, DIM)) * np.geomspace(0.01, 100, DIM) + 30
    y = np.sign(rng.normal(size=75))
    boxed = optimize.lsq_linear(x, y, (-1, 1), method="bvls", tol=1e-14)
    assert comparator(Supervised(x, y), "box").loss == pytest.approx(2 * boxed.cost, abs=1e-5)


@pytest.mark.parametrize("domain", ["ball", "box"])
def test_logistic_loss(domain):
    x, y = examples(400, 0.001)
    signed = x * np.sign(y)[:, None] / np.geomspace(1, 100, DIM)
    found = optimize.minimize(lambda w: np.logaddexp(0, -signed @ w).sum(), np.zeros(DIM))
    assert np.linalg.norm(found.x / np.geomspace(1, 100, DIM)) < 1
    assert comparator(Supervised(x, y > 0, "logistic"), domain).loss == pytest.approx(found.fun)
