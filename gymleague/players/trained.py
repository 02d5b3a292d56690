"""Loads a player for its weights, as exporting, levels and warm starts do."""

from pathlib import Path
from typing import Any

from gymleague.errors import InputError
from gymleague.players.contract import Player
from gymleague.players.lookup import load
from gymleague.players.user_code import UserCode


def load_trained(player: Any, code: UserCode) -> Player:
    """Load a player for its own game, and raise unless every member is a `NetworkPlayer`."""
    text = str(player) if isinstance(player, str | Path) else type(player).__name__
    if isinstance(player, str | Path):
        stored = any(Path(place).expanduser().exists() for place in (text, text.rsplit("@", 1)[0]))
        if not text.endswith(".py") and (stored or not (":" in text or text == "random")):
            player = load(player, **code._asdict())
    if isinstance(player, Player):
        from gymleague.players.network import NetworkPlayer  # A refusal need not wait for torch.

        if all(isinstance(member, NetworkPlayer) for _, member in player.members):
            return player
    raise InputError(f"{text} has no network; name a run folder, a snapshot or a saved player")
