"""A result describes itself once, for the terminal and for a notebook."""

import html
from collections.abc import Sequence

import pandas as pd

from bandit_arena.output import tables

Parts = Sequence[str | pd.DataFrame]


class Shown:
    def _parts(self) -> Parts:
        """Lines of text and tables, from the top down."""
        raise NotImplementedError

    def __repr__(self) -> str:
        parts = self._parts()
        return "\n".join(part if isinstance(part, str) else tables.to_text(part) for part in parts)

    def _repr_html_(self) -> str:
        return as_html(self._parts())


def as_html(parts: Parts) -> str:
    blocks = [
        f"<div>{html.escape(part)}</div>" if isinstance(part, str) else tables.to_html(part)
        for part in parts
    ]
    # The classes keep Jupyter from reading a user's dollar signs as maths.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(blocks)}</div>'
