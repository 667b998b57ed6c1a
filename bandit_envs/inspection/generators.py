"""The random generators that users' code can hold, and the global ones that it can call."""

import contextlib
import functools
import hashlib
import pickle
import random
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

Maker = Callable[[int], Any]  # makes a generator from a seed
ENTROPY = vars(np.random.bit_generator)  # its `randbits` seeds a NumPy generator made with no seed


def maker_of(item: Any) -> Maker | None:
    """How to make another generator of the same sort, or None if `item` is no generator."""
    if isinstance(item, np.random.Generator):
        return functools.partial(numpy_generator, type(item.bit_generator))
    if isinstance(item, np.random.RandomState):
        return legacy_generator
    if isinstance(item, np.random.BitGenerator | np.random.SeedSequence):
        return type(item)
    if isinstance(item, random.Random):
        return random.Random if type(item) in (random.Random, random.SystemRandom) else None
    if "torch" in sys.modules and isinstance(item, sys.modules["torch"].Generator):
        return functools.partial(torch_generator, str(item.device))
    return None


def numpy_generator(bits: type[np.random.BitGenerator], seed: int) -> np.random.Generator:
    return np.random.Generator(bits(seed))


def legacy_generator(seed: int) -> np.random.RandomState:
    return np.random.RandomState(words_of(seed))


def torch_generator(device: str, seed: int) -> Any:
    import torch

    return torch.Generator(device).manual_seed(seed)


def words_of(seed: int) -> list[int]:
    """A 64-bit seed as the 32-bit words that NumPy's older generator takes."""
    return list(divmod(seed, 2**32))


def states_of(generators: Iterable[Any]) -> list[str]:
    """A digest of the state of each global generator, and then of each of `generators`."""
    numpy_state, python_state, torch_state = global_states()
    states = [numpy_state, python_state, None if torch_state is None else torch_state.numpy()]
    for one in generators:
        if isinstance(one, random.SystemRandom):  # it has no state to show
            states.append(None)
        elif hasattr(one, "manual_seed"):
            states.append(one.get_state().numpy())
        else:
            states.append(one)
    return [hashlib.sha256(pickle.dumps(state)).hexdigest()[:16] for state in states]


def global_states() -> tuple[Any, Any, Any]:
    torch = sys.modules.get("torch")
    numpy_state = np.random.get_state(legacy=False)  # noqa: NPY002
    return numpy_state, random.getstate(), torch.get_rng_state() if torch else None


@contextlib.contextmanager
def global_generators_kept() -> Iterator[None]:
    """Put the global generators of NumPy, Python and PyTorch back as they were."""
    numpy_state, python_state, torch_state = global_states()
    entropy = ENTROPY["randbits"]
    try:
        yield
    finally:
        np.random.set_state(numpy_state)  # noqa: NPY002
        random.setstate(python_state)
        ENTROPY["randbits"] = entropy
        if torch_state is not None:
            sys.modules["torch"].set_rng_state(torch_state)


def seed_global_generators(seed: int) -> None:
    # All three are Mersenne Twisters, which one seed could set to the very same stream.
    np.random.seed([1, *words_of(seed)])  # noqa: NPY002
    random.seed(seed)
    ENTROPY["randbits"] = random.getrandbits
    if torch := sys.modules.get("torch"):
        torch.default_generator.manual_seed(seed)


def global_draws() -> tuple[float, float, bytes]:
    """Where the global generators stand. It is quicker than their states, but moves them on."""
    torch = sys.modules.get("torch")
    torch_state = torch.get_rng_state().numpy().tobytes() if torch else b""
    return np.random.random(), random.random(), torch_state  # noqa: NPY002
