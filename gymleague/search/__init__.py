"""Game-tree search on arrays, which knows nothing of players or networks."""
