"""The statistical model of shots along a line: its priors, its algebra, and the cost of each account of them.

A cost is -2 log of a probability density, so it counts like a chi-square. `docs/methods.md` states the objective.
"""
