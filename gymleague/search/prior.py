"""The scale that links values to the prior of a search. It needs no numba to import."""

PRIOR_TEMPERATURE = 0.25
"""The gap in value that makes one action e times as likely as another in a search's prior."""
