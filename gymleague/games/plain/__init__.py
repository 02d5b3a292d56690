"""Games given as plain rules: a Python class with `start`, `turn`, `moves`, `play` and so on."""
