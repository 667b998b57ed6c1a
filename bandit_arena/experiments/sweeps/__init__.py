"""`sweep`, and its results over one parameter or several."""
