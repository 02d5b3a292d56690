"""Where games are played: the play loop, workers and tournaments."""
