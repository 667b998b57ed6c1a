"""Compiles kernels and runs them round after round. Knows nothing of games or agents."""

from bandit_envs.engine.compiler import kernel, standalone
from bandit_envs.engine.program import Program, PythonStage, Stage

__all__ = ["Program", "PythonStage", "Stage", "kernel", "standalone"]
