"""A training run: its config, its epoch loop and its folder."""
