"""Tables for people and for spreadsheets, in which users' text stays text."""

from bandit_arena.output.tables.cells import estimate, shown, spelt_apart
from bandit_arena.output.tables.latex import to_latex
from bandit_arena.output.tables.text import to_csv, to_html, to_markdown, to_text, with_text_kept
