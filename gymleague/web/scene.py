"""How a position looks on a page: a board, a picture or text, and what one seat sees."""

import base64
import io
from collections.abc import Sequence
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from gymleague.games.contract import GameBatch
from gymleague.games.kit import EMPTY
from gymleague.games.words.api import Words
from gymleague.games.words.observations import written_out
from gymleague.web.venue import Venue


class Scene:
    """Renders the current position of the single game in `games`, for a `person` or a spectator.

    The page numbers a board's places row by row as they are drawn, which stays the same throughout.
    """

    def __init__(self, venue: Venue, games: GameBatch, person: int | None = None) -> None:
        self._venue, self._games, self._words, self._person = venue, games, venue.words, person
        game = venue.game
        self.board = game.rules.board if game.compiled and game.rules else None
        self._mover, self._last = -1, list[int]()
        self._owners = np.zeros(0)  # [cells] int64, at the latest drawing
        self._places: dict[int, int] = {}
        self._way = 1

    def move(self, seat: int, action: Any) -> dict[str, Any]:
        """Return a legal action's "label", the "path" of places to click, and its wider "area"."""
        label, diagram = self._words.action(seat, action, self._games), self._venue.diagram
        if not (diagram and self._places):
            return {"label": label, "path": [], "area": []}
        start, area = diagram.cells(self._games, seat, int(action))
        # A move that random play never made may be known only by its first cell, and by its name.
        if (named := diagram.named_in(label)) is not None and len(area) == 1 and area != [named]:
            start, area = area[0] if start is None else start, [named]
        area = sorted(area, key=self._places.__getitem__)
        # Where several cells mean one action, as in a column, its mark goes on the last empty one.
        path = [cell for cell in area if self._owners[cell] == EMPTY][-1:] or area[:1]
        path = path if start is None else [start, *path]
        if path and not self._words.names_moves(seat):
            label = "-".join(map(diagram.name, path))
        path, area = ([self._places[cell] for cell in cells] for cells in (path, area))
        return {"label": label, "path": path, "area": area}

    def playing(self, seat: int, action: Any, public: bool = True) -> str:
        """Note the move that is about to be made, to mark it if `public`, and return its name."""
        move = self.move(seat, action)
        self._mover, self._last = seat, move["path"] * public
        return move["label"]

    def _drawn(self, seat: int) -> dict[str, Any]:
        diagram, board = self._venue.diagram, self.board
        assert diagram
        pieces = diagram.pieces(self._games, seat)
        self._owners = np.array([piece.owner if piece else EMPTY for piece in pieces])
        if not self._places:  # A person whose pieces start at the top sees it from that side.
            rows, _ = np.nonzero(self._owners[diagram.shown] == self._person)
            self._way = -1 if len(rows) > 2 and rows.max() < len(diagram.rows) // 2 else 1
        cells = diagram.shown[:: self._way, :: self._way]
        self._places = {cell: place for place, cell in enumerate(cells.ravel().tolist())}
        rules, over = self._venue.game.rules, not self._games.acting.any()
        won: Any = board.marked(self._games.live(0)) if over and board and board.marked else []
        return {
            "cell": "hex" if diagram.hexagonal else "square",
            "edges": bool(board and rules and rules.name == "hex"),
            "counted": bool(board and board.counted),
            "rows": diagram.rows[:: self._way],
            "columns": diagram.columns[:: self._way],
            "owners": self._owners[cells].tolist(),
            "labels": {self._places[at]: p.label for at, p in enumerate(pieces) if p and p.label},
            "marked": [self._places[cell] for cell in np.flatnonzero(won).tolist()],
            "last": self._last,
        }

    def picture(self) -> dict[str, Any]:
        """Return the game's own "image" or "text" of the whole position, secrets included."""
        if isinstance(frame := self._games.render(0), np.ndarray):
            picture, image = io.BytesIO(), Image.fromarray(frame)
            if spots := self._venue.game.declared.spots:
                self._name_seats(image, spots(self._games.live(0)))
            image.save(picture, "PNG", compress_level=1)
            encoded = base64.b64encode(picture.getvalue()).decode()
            return {"image": f"data:image/png;base64,{encoded}"}
        return {"text": frame} if frame else {}

    def _name_seats(self, image: Image.Image, spots: Sequence[tuple[float, float]]) -> None:
        pen, font = ImageDraw.Draw(image), ImageFont.load_default(image.width // 26)
        for seat, (x, y) in enumerate(spots):
            name = "You" if seat == self._person else self._venue.agents[seat]
            anchor = "lmr"[int(x > 0.15) + int(x > 0.85)] + "m"
            at = x * image.width, y * image.height
            pen.text(at, name, "black", font, anchor, stroke_width=2, stroke_fill="white")

    def shown(self, hides_nothing: bool) -> dict[str, Any]:
        """Return what the page shows of the position.

        The key "unchecked" warns that the picture may reveal what the person cannot see.
        """
        acting, person = np.flatnonzero(self._games.acting[0]).tolist(), self._person
        secret, diagram = bool(acting) and not hides_nothing, self._venue.diagram
        if diagram and (diagram.observed or not secret):
            newest = acting[0] if acting else (self._mover + 1) % len(self._venue.agents)
            seat = newest if hides_nothing or person is None else person
            shown: dict[str, Any] = {"board": self._drawn(seat)}
            if not (diagram.whole and hides_nothing):
                shown["text"] = seen(self._words, self._games, seat)
            elif diagram.observed and person is not None:  # A guessed board may leave things out.
                shown["observation"] = seen(self._words, self._games, seat)
                shown["observation_matters"] = False
            return shown
        if person is None:
            return self.picture() or {"text": seen(self._words, self._games, (acting or [0])[0])}
        described = self._words.seen(person, self._games)
        shown = {} if diagram or (secret and described is not None) else self.picture()
        if secret and shown:
            shown["unchecked"] = True
        # The seat's own description replaces the rendered text, except when a hidden game is over.
        if described is not None and (hides_nothing or "text" not in shown):
            shown["text"] = described
        shown["observation"] = _observation(self._games, person)
        whole = hides_nothing and len(shown) > 1 and len(self._games.spec.agents) > 1
        return shown | {"observation_matters": described is None and not whole}


def seen(words: Words, games: GameBatch, seat: int) -> str:
    """Return the game's description of what a seat sees, or else its observation as text."""
    described = words.seen(seat, games)
    return _observation(games, seat) if described is None else described


def _observation(games: GameBatch, seat: int) -> str:
    """Return a seat's latest observation as text, which is empty before its first one."""
    spec, observation = games.spec, games.view(0, seat)[0]
    space = spec.groups[spec.group_of[seat]].observation_space
    return "" if observation is None else written_out(space, observation)
