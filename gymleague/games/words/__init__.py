"""Text for people: the names of a game's actions, and descriptions of its observations."""
