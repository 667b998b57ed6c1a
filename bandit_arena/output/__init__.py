"""Results, and their tables, figures and reports."""
