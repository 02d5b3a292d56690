"""Plain rules inside a bot, which search copies and `choose` reads."""

import io
import pickle
from typing import Any

from gymleague.games.plain.codec import Codec


class PlainRules(Codec):
    """Simulates plain rules. `names` are those that the rules' own source defines."""

    def __init__(self, rules: Any, names: dict[str, Any], data: Any) -> None:
        super().__init__(rules, data)
        self.classes = {name: kind for name, kind in names.items() if isinstance(kind, type)}

    def load(self, seat: int, observation: Any, info: Any) -> Any:
        if "state" not in (info or {}):
            raise ValueError('a search needs info["state"]; pass the info, or call choose(state)')
        return self.position(self.adopted(info["state"]))

    def adopted(self, state: Any) -> Any:
        """Return a copy of a state in which this file's classes replace those of the same name.

        The game runs its own copy of the rules, whose enums would equal none of ours.
        """
        classes, buffer = self.classes, io.BytesIO()

        class Writer(pickle.Pickler):
            def persistent_id(self, part: Any) -> str | None:
                return (
                    part.__name__ if isinstance(part, type) and part.__name__ in classes else None
                )

        class Reader(pickle.Unpickler):
            def persistent_load(self, name: str) -> type:
                return classes[name]

        Writer(buffer).dump(state)
        return Reader(io.BytesIO(buffer.getvalue())).load()

    def choose(self, bot: Any, state: Any) -> Any:
        """Return the bot's move in a state, as the rules write it."""
        position = self.position(self.adopted(state))
        if position.seat < 0:
            raise ValueError("the game is over, so there is no move to choose")
        info = {"action_mask": self.mask(position), "state": position.state}
        observation = self.observe(position).reshape(self.shape)
        return self.moves(position)[bot.act(observation, info, bot.game["agents"][position.seat])]
