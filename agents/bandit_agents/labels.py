"""How an agent's arguments are spelt in its label."""

import re
from typing import Any

import numpy as np

from bandit_envs.inspection.fingerprint import fingerprint
from bandit_envs.text import inert, safe_repr

LONGEST = 48  # characters


def spelt(value: Any) -> str:
    """A value in a few characters, the same in every process. Different values stay different."""
    if isinstance(value, float | np.floating):
        return f"{value:.6g}"
    if isinstance(value, np.generic):
        value = value.item()
    name = getattr(value, "__name__", None)
    text = re.sub(r" at 0x\w+", "", name if isinstance(name, str) else safe_repr(value))
    if len(text) <= LONGEST and "\n" not in text:
        return inert(text)
    shape = getattr(value, "shape", None)
    size = f" {'x'.join(map(str, shape))}" if isinstance(shape, tuple) else ""
    return f"<{type(value).__name__}{size} #{fingerprint([value])[:6]}>"
