"""Loads users' own players, and isolates them from each other."""
