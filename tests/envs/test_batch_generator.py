"""A batch's generator has NumPy's distributions, and a row depends on its key alone."""

import numpy as np
import pytest
from scipy import stats

from bandit_envs.engine import seed_keys
from bandit_envs.engine.batch_generator import BatchGenerator

KEYS = seed_keys(range(200))
DRAWS = [
    ("random", ()),
    ("uniform", (-1, 3)),
    ("integers", (7,)),
    ("integers", (-2, 3)),
    ("standard_normal", ()),
    ("normal", (1, 2)),
    ("lognormal", (1, 2)),
    ("exponential", (3,)),
    ("gumbel", (1, 2)),
    ("laplace", (1, 2)),
    ("gamma", (0.3, 2)),
    ("gamma", (5,)),
    ("beta", (0.2, 0.5)),
    ("beta", (3, 8)),
    ("binomial", (1, 0.3)),
    ("binomial", (9, 0.3)),
    ("dirichlet", ([0.5, 1, 4],)),
    ("choice", ([3, 5, 9],)),
]


@pytest.mark.parametrize(("name", "parameters"), DRAWS)
def test_each_method_has_numpys_distribution_and_rows_of_their_own(name, parameters):
    ours = getattr(BatchGenerator(KEYS), name)(*parameters, size=(200, 50))
    numpys = getattr(np.random.default_rng(0), name)(*parameters, size=(200, 50))
    assert (ours.shape, ours.dtype) == (numpys.shape, numpys.dtype)
    pairs = ours.reshape(10_000, -1).T, numpys.reshape(10_000, -1).T
    assert stats.ks_2samp(*pairs, axis=1, method="asymp").pvalue.min() > 1e-4
    alone = getattr(BatchGenerator(KEYS[7:8].copy()), name)(*parameters, size=(1, 50))
    assert (alone[0] == ours[7]).all()
    assert len(getattr(BatchGenerator(KEYS), name)(*parameters)) == 200


def test_choice_follows_each_runs_own_row():
    p = np.tile([[0.2, 0, 0.8], [0, 1, 0]], (100, 1))
    chosen = BatchGenerator(KEYS).choice(3, size=(200, 100), p=p)
    assert (chosen[1::2] == 1).all()
    assert np.bincount(chosen[::2].ravel()) / 10_000 == pytest.approx(p[0], abs=4 * 0.004)


def test_permutations_are_uniform_and_draws_are_uncorrelated():
    rng = BatchGenerator(KEYS)
    orders = np.concatenate([rng.permutation(3) for _ in range(30)])
    _, counts = np.unique(orders, axis=0, return_counts=True)
    assert len(counts) == 6
    assert stats.chisquare(counts).pvalue > 1e-4
    draws = [rng.random((200, 50)).ravel(), rng.random((200, 50)).ravel()]
    rng.next_step()
    draws.append(rng.random((200, 50)).ravel())
    assert np.abs(np.corrcoef(draws) - np.eye(3)).max() < 4 * 0.01


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda rng: rng.random(10), r"size=\(self.runs"),
        (lambda rng: rng.normal(np.zeros(10)), r"size=\(self.runs"),
        (lambda rng: rng.normal(0, -1), "scale must be at least 0"),
        (lambda rng: rng.beta(np.nan, 1), "must be finite"),
        (lambda rng: rng.choice(2, p=[0.5, 0.6]), "sum to 1"),
        (lambda rng: rng.choice(2, p=[np.nan, 1]), "sum to 1"),
        (lambda rng: rng.choice(5, replace=False), "permutation"),
        (lambda rng: rng.zipf(2), "no zipf. It has: random"),
    ],
)
def test_a_doubtful_draw_is_refused(draw, message):
    with pytest.raises((ValueError, AttributeError), match=message):
        draw(BatchGenerator(KEYS))
