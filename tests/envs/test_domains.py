import gymnasium as gym
import numpy as np
import pytest

import naive
from bandit_envs import Ball, Box, Simplex
from helpers import CONVEX

DOMAINS = [Ball(radius=2, centre=[1, 2, 3]), Box([0, -2, 1], [1, 2, 1.5]), Simplex(3)]


@pytest.mark.parametrize("domain", DOMAINS, ids=repr)
def test_projection_matches_the_textbook_formula(domain):
    rng = np.random.default_rng(0)
    points = domain.centre + rng.normal(size=(300, 3)) * 10 ** rng.uniform(-2, 3, (300, 1))
    for alpha in (0, 0.3, 1):
        expected = [naive.project(domain, point, alpha) for point in points]
        np.testing.assert_allclose(domain.project(points, alpha), expected, atol=1e-11)
    inside = domain.project(points)
    assert all(
        (inside @ g).min() >= g @ domain.linear_min(g) - 1e-12 for g in rng.normal(size=(20, 3))
    )
    assert domain.contains(domain.project([1e90, -1e90, 5]))


@pytest.mark.parametrize("domain", DOMAINS, ids=repr)
def test_a_point_outside_is_projected_counted_and_shown_or_else_refused(domain):
    lenient, strict = (
        gym.make(CONVEX, domain=domain, on_infeasible=one) for one in ("project", "raise")
    )
    far = np.array([9.0, -7, 4])
    for env in (lenient, strict):
        env.reset(seed=0)
        assert env.step(domain.project(far).astype(np.float32))[4] == {"n_projected": 0}
    observation, *_, info = lenient.step(far)
    np.testing.assert_allclose(observation[:3], naive.project(domain, far), atol=1e-12)
    assert info == {"n_projected": 1}
    with pytest.raises(ValueError, match=f"outside the {domain.name}"):
        strict.step(far)
    assert strict.step(domain.centre)[0][-1] == 2 / 1000


@pytest.mark.parametrize("make", [Ball, lambda: Ball(radius=2), Box, lambda: Box(30)])
def test_a_domain_with_no_dimension_asks_for_one(make):
    with pytest.raises(ValueError, match=r"needs a dimension\. Pass dim="):
        make()
