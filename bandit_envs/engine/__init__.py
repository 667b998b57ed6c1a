"""Compiles kernels and runs them round after round. Knows nothing of games or agents."""

from bandit_envs.engine.columns import (
    add_outer_products,
    column_minima,
    column_sums,
    copy_into,
    fill,
    inner_products,
    normalise,
    uniform_on_minima,
)
from bandit_envs.engine.compiler import kernel, standalone
from bandit_envs.engine.locks import Lock
from bandit_envs.engine.maths import exp, log
from bandit_envs.engine.program import Check, Program, PythonStage, Stage
from bandit_envs.engine.randomness import (
    Stream,
    derive,
    draw_normals,
    exponential,
    normals,
    seed_keys,
    stream,
    try_gamma,
    uniform,
    uniforms,
)
