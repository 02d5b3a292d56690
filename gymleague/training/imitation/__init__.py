"""Behavioural cloning of a teacher or of recorded games, with which a run may start."""
