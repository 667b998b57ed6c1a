"""Users' text and values, made fit to show."""

import unicodedata
from typing import Any

UNPRINTABLE = ("Cc", "Cs", "Cn", "Zl", "Zp")  # controls, surrogates, unassigned, line breaks
REORDERING = ("LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI")


def inert(text: str, keep: str = "") -> str:
    """`text` with an escape for each character that a terminal or a file would act on."""
    if text.isprintable():
        return text
    if "\n" in keep and "\n" in text:  # so that the long lines of a page take the quick way
        return "\n".join(inert(line, keep) for line in text.split("\n"))
    return "".join(ascii(one)[1:-1] if is_active(one) and one not in keep else one for one in text)


def is_active(character: str) -> bool:
    return (
        unicodedata.category(character) in UNPRINTABLE
        or unicodedata.bidirectional(character) in REORDERING
    )


def safe_repr(value: Any) -> str:
    try:
        return repr(value)
    except Exception:  # a user's own __repr__
        return f"<{type(value).__name__}>"
