"""A lock for objects that can be pickled."""

import _thread
from typing import Any


class Lock(_thread.RLock):  # type: ignore[misc]
    """Kernels check no bounds, so two threads must never run them on the same arrays."""

    def __reduce__(self) -> Any:
        return Lock, ()
