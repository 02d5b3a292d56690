"""How a position looks on a page: a board, a picture or text, and what one seat sees."""

import base64
import io
from typing import Any

import numpy as np
from PIL import Image

from gymleague.games.contract import Game, GameBatch
from gymleague.games.kit.words import cell_actions
from gymleague.games.words.api import Words
from gymleague.games.words.observations import written_out


class Scene:
    """Renders the current position of the single game in `games`."""

    def __init__(self, game: Game, games: GameBatch, words: Words) -> None:
        self._games, self._words = games, words
        self._rules = game.rules if game.compiled else None
        self.board = self._rules.board if self._rules else None

    def whole(self) -> dict[str, Any]:
        """Render the whole position, secrets included, as a "board", "image" or "text", if any."""
        if self._rules and (board := self.board):
            state, over = self._games.live(0), not self._games.acting.any()
            marked = np.argwhere(board.marked(state)).tolist() if over and board.marked else []
            return {
                "board": {
                    "cell": board.cell,
                    "edges": self._rules.name == "hex",
                    "owners": np.asarray(board.owners(state)).tolist(),
                    "actions": cell_actions(board, state).tolist(),
                    "marked": marked,
                    "counted": board.counted,
                }
            }
        if isinstance(frame := self._games.render(0), np.ndarray):
            picture = io.BytesIO()
            Image.fromarray(frame).save(picture, "PNG", compress_level=1)
            encoded = base64.b64encode(picture.getvalue()).decode()
            return {"image": f"data:image/png;base64,{encoded}"}
        return {"text": frame} if frame else {}

    def shown(self, person: int | None, hides_nothing: bool) -> dict[str, Any]:
        """Return what to show the person in seat `person`, or a spectator if that is None.

        The key "unchecked" warns that the picture may reveal what the seat cannot see.
        """
        acting = np.flatnonzero(self._games.acting[0]).tolist()
        if person is None:
            return self.whole() or {"text": self.seen((acting or [0])[0])}
        described = self._words.seen(person, self._games)
        secret = bool(acting) and not hides_nothing
        shown = {} if secret and described is not None else self.whole()
        if secret and shown:
            shown["unchecked"] = True
        # The seat's own description replaces the rendered text, except when a hidden game is over.
        if described is not None and (hides_nothing or "text" not in shown):
            shown["text"] = described
        if not (self.board and hides_nothing):
            shown["observation"] = self.observation(person)
            whole = hides_nothing and len(shown) > 1 and len(self._games.spec.agents) > 1
            shown["observation_matters"] = described is None and not whole
        return shown

    def seen(self, seat: int) -> str:
        """Return the game's description of what a seat sees, or else its observation as text."""
        described = self._words.seen(seat, self._games)
        return self.observation(seat) if described is None else described

    def observation(self, seat: int) -> str:
        """Return a seat's latest observation as text, which is empty before its first one."""
        spec, observation = self._games.spec, self._games.view(0, seat)[0]
        space = spec.groups[spec.group_of[seat]].observation_space
        return "" if observation is None else written_out(space, observation)
