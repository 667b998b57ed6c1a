"""A lock for objects that can be pickled."""

import _thread
from typing import Any


class Lock(_thread.RLock):  # type: ignore[misc]
    """Makes threads take turns at an env, so that no round is played twice or past the end."""

    __slots__ = ()

    def __reduce__(self) -> Any:
        return Lock, ()
