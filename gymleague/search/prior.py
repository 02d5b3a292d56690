"""The temperature that turns values into a search's prior. Importing it needs no numba."""

PRIOR_TEMPERATURE = 0.25
"""The gap in value that makes one action e times as likely as another in a search's prior."""
