"""Error rates, their intervals, and the results of a recipe."""
