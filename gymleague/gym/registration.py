"""Registers the Gymnasium ids: one for any game, and one for each compiled game."""

import gymnasium as gym

from gymleague.games.compiled.catalog import COMPILED


def register() -> None:
    """Make the ids known to `gym.make` and `gym.make_vec`. Their code is imported on use."""
    games = {_title(name): {"game": name} for name in COMPILED}
    for title, arguments in {"SelfPlay": {}, **games}.items():
        if (name := f"gymleague/{title}-v0") not in gym.registry:
            gym.register(
                name,
                entry_point="gymleague.gym.self_play:SelfPlayEnv",
                vector_entry_point="gymleague.gym.self_play_vector:SelfPlayVectorEnv",
                kwargs=arguments,
            )


def _title(name: str) -> str:
    return "TicTacToe" if name == "tictactoe" else name.title().replace("_", "")
