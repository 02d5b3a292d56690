"""A game's board: where it lies in an observation, its actions' cells, and its symmetries."""
