"""Plays a function or a PyTorch module from a batch of observations to actions or probabilities."""

import contextlib
import sys
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from bandit_envs.arrays import Floats, Keys, as_numpy
from bandit_envs.engine.batch_generator import BatchGenerator


class Prediction(NamedTuple):
    actions: Any
    state: Any = None  # a recurrent model's
    probabilities: Floats | None = None  # from which the arms were drawn, if they are known


def is_module(model: Any) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(model, torch.nn.Module)


class FunctionPolicy:
    """Calls `function` on a batch with one row for each key. With no arms, actions are vectors."""

    def __init__(self, function: Any, n_arms: int, keys: Keys, deterministic: bool) -> None:
        self.function = function
        self.n_arms = n_arms
        self.rng = BatchGenerator(keys)
        self.deterministic = deterministic

    @contextlib.contextmanager
    def installed(self) -> Iterator[None]:
        """No gradients, and eval mode. A module that cannot be copied gets its own mode back."""
        with contextlib.ExitStack() as stack:
            if torch := sys.modules.get("torch"):
                stack.enter_context(torch.no_grad())
            if is_module(self.function):
                for part in self.function.modules():
                    stack.callback(setattr, part, "training", part.training)
                self.function.eval()
            yield

    def predict(self, t: int, observations: Any, state: Any, starts: Any) -> Prediction:
        try:
            output = self.function(self.converted(observations))
        except Exception as error:
            error.add_note(
                f"It was given a {'tensor' if is_module(self.function) else 'NumPy array'} of "
                f"observations, of shape {observations.shape}. If it was trained on others, pass "
                "Trained(policy, wrapper=...)."
            )
            raise
        if type(output).__name__ == "Categorical":
            output = output.probs
        values = None if isinstance(output, tuple) else as_numpy(output)
        if values is None or values.dtype.kind not in "biuf":
            raise ValueError(
                f"The policy must return one array, but returned a {type(output).__name__}. "
                "Wrap it in a function or a module that gives just the actions or probabilities."
            )
        if not self.n_arms:
            return Prediction(values.reshape(len(values), -1) if values.ndim == 3 else values)
        if values.shape == (self.rng.runs,) and values.dtype.kind in "iu":
            return Prediction(values)
        half_precision = getattr(getattr(output, "dtype", None), "itemsize", 8) == 2
        return self.drawn_from(self.probabilities(values, 2e-2 if half_precision else 1e-4))

    def converted(self, observations: Any) -> Any:
        """For a module, a tensor of the type of its weights, and on their device."""
        if not is_module(self.function):
            return observations
        torch = sys.modules["torch"]
        tensors = [*self.function.parameters(), *self.function.buffers()]
        like = next((one for one in tensors if one.is_floating_point()), torch.empty(0))
        return torch.as_tensor(observations).to(like)

    def probabilities(self, values: Any, tolerance: float) -> Any:
        shape = self.rng.runs, self.n_arms
        if values.shape != shape:
            raise ValueError(
                f"The policy must return integer arms of shape {shape[:1]}, or probabilities of "
                f"shape {shape}, but returned {values.dtype} of shape {values.shape}."
            )
        totals = values.sum(1, np.float64, keepdims=True)
        valid = (values >= 0).all(1) & (np.abs(totals[:, 0] - 1) <= tolerance)
        if not valid.all():
            raise ValueError(
                f"The policy returned {values[valid.argmin()]}, which are not probabilities. If "
                "they are logits, add a softmax over the last axis, as in torch.nn.Sequential(net, "
                "torch.nn.Softmax(-1)). If they are scores, return their argmax(-1)."
            )
        return values / totals

    def drawn_from(self, probabilities: Floats) -> Prediction:
        if not self.deterministic:
            arms = self.rng.choice(self.n_arms, p=probabilities)
            return Prediction(arms, None, probabilities)
        arms = probabilities.argmax(1)
        certain = np.arange(self.n_arms) == arms[:, None]
        return Prediction(arms, None, certain.astype(float))
