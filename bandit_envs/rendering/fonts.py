"""Draws users' text in a font that has its characters."""

import functools
from typing import Any

import matplotlib
from anyascii import anyascii
from matplotlib import font_manager
from matplotlib.text import Text

from bandit_envs.text import inert


def drawable(text: str) -> str:
    """`text`, with the characters that no installed font has spelt in Latin letters."""
    return "".join(
        one if one.isascii() or font_with(one) else anyascii(one) or "?" for one in inert(text)
    )


def choose_fonts(artist: Any) -> None:
    """Give each text in a figure or axes the fonts that its characters need."""
    for text in artist.findobj(Text):
        needed = {font_with(one) for one in text.get_text() if not one.isascii()}
        families = list(text.get_fontfamily())
        if extra := sorted(name for name in needed if name and name not in families):
            text.set_fontfamily([*families, *extra])


@functools.cache
def font_with(character: str) -> str | None:
    """The name of an upright font that has `character`; Matplotlib's own comes first."""
    bundled = matplotlib.get_data_path()
    fonts = [
        font
        for font in font_manager.fontManager.ttflist
        if font.name == "DejaVu Sans" or not font.fname.startswith(bundled)
    ]
    for font in sorted(fonts, key=lambda font: (font.name != "DejaVu Sans", font.name)):
        regular = font.style == "normal" and font.weight in (400, "normal", "regular")
        if regular and ord(character) in characters_of(font.fname):
            return font.name
    return None


@functools.cache
def characters_of(path: str) -> frozenset[int]:
    try:
        return frozenset(font_manager.get_font(path).get_charmap())
    except OSError, RuntimeError:  # it was removed since Matplotlib listed it
        return frozenset()
