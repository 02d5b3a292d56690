"""Copies of a game, on which a search can try moves."""
