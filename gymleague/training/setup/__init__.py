"""Checks a run's inputs and fills in its defaults before it starts."""
