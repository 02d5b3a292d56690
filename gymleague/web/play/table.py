"""One game on the play page: who sits where, whose move it is, and what may be shown."""

import traceback
from collections import Counter, deque
from collections.abc import Sequence
from concurrent.futures import Future
from functools import partial
from typing import Any

import numpy as np

from gymleague.arena.loop import CALLER, PlayLoop
from gymleague.errors import InputError
from gymleague.games.contract import GameBatch
from gymleague.games.spec import SeatGroup
from gymleague.players.contract import Player, Turn
from gymleague.web.play.controls import action_from, controls, needs_controls
from gymleague.web.play.hints import hints
from gymleague.web.play.thinking import Steps, Work
from gymleague.web.scene import Scene
from gymleague.web.venue import Venue

LOG_LENGTH = 200
FAVOURITES = 5
"""The number of best actions listed with their values when actions are entered by controls."""


class Refused(Exception):
    """Raised for a move that cannot be played now. The game is left unchanged."""


class Table:
    """A game between named `players`, one for each seat, with a `person` in one seat or watching.

    The player listed for the person's seat makes no move; it gives advice.
    `games` is a batch of one, which may have served another table before.
    Starting, `play` and `advise` only begin their work, and `proceed` does it.
    """

    def __init__(
        self,
        venue: Venue,
        games: GameBatch,
        players: Sequence[tuple[str, Player]],
        person: int | None,
        rng: np.random.Generator,
        opening: int = 0,
    ) -> None:
        self.games, self._venue, self._person = games, venue, person
        self._names = [name for name, _ in players]
        self._players = [player for _, player in players]
        self._loop = PlayLoop(games, self._players.__getitem__, rng)
        self._scene = Scene(venue, games, person)
        self._shows_all = person is None or venue.hides_nothing
        self._public = self._shows_all or venue.game.declared.public_moves
        self._log: deque[dict[str, Any]] = deque(maxlen=LOG_LENGTH)
        self._passed: int | None = None
        seating = [CALLER if seat == person else seat for seat in range(len(players))]
        self._loop.start(np.array([0]), np.array([seating]), rng.integers(2**31, size=1), opening)
        if person is not None:
            self._players[person].begin(np.array([person]), rng)
        self._view = self._base_view()
        self._work: Work | None = Work(self._until_shown())

    @property
    def in_use(self) -> bool:
        """Whether a player's thread may still be reading `games`."""
        return self._work is not None and self._work.thinking

    def view(self) -> dict[str, Any]:
        """Return all that the page shows, without anything that is hidden from the person."""
        return self._view | {"thinking": self._work is not None}

    def play(self, step: int, given: int | list[float] | None) -> None:
        """Begin step number `step`, with the person's action, or None if only players are to move.

        An action is its number, or else a value for each of the view's controls.
        """
        if self._view["over"]:
            raise Refused("This game is over; start a new one.")
        if self._work or step != self._loop.steps[0]:
            raise Refused("The game has moved on since that click; look again.")
        if (seat := self._waiting_seat()) is None and given is not None:
            raise Refused("It is not your turn.")
        self._work = Work(self._move(None if seat is None else self._checked(seat, given)))

    def advise(self) -> None:
        """Begin to add a player's values to the moves shown, unless that is done or under way."""
        due = not self._work and not self._view["adviser"]
        if due and (seat := self._shown_seat()) is not None:
            self._work = Work(self._advice(seat))

    def proceed(self) -> Future[object] | None:
        """Advance the work. Return a player's call to wait for, or None when all is done."""
        try:
            if self._work and (pending := self._work.proceed()):
                return pending
        except Exception as error:  # The page may not be listening now, so the view keeps it.
            traceback.print_exception(error)
            message = f"{type(error).__name__}: {error} (the terminal has the traceback)"
            self._loop.live[0] = False
            self._view |= self._base_view() | {"status": "Stopped by an error", "error": message}
        self._work = None
        return None

    def _move(self, action: Any) -> Steps:
        seat = self._person
        if action is not None and seat is not None and self._players[seat].remembers:
            yield partial(_follow, self._players[seat], self._turn(seat))
        yield from self._step(action)
        yield from self._until_shown()

    def _until_shown(self) -> Steps:
        # A game draws itself for the seat to move, so the person sees it on their own turns only.
        while not self._shows_all and self._loop.live[0] and self._waiting_seat() is None:
            yield from self._step(None)
        shown = self._scene.shown(self._shows_all)
        self._view = self._base_view() | shown | self._offer()

    def _step(self, action: Any) -> Steps:
        loop, movers = self._loop, self._acting()
        yield loop.decide
        if action is not None:
            loop.submit(np.array([self._person]), np.array([action]))
        for seat in movers:
            played = self._group(seat).actions.from_table(loop.actions[:, seat])[0]
            entry = {"seat": seat, "label": self._scene.playing(seat, played, self._public)}
            self._log.append(entry | {"random": True} if self._in_opening() else entry)
        loop.advance()
        self._passed = None
        if self._scene.board and self._scene.board.passes and loop.live[0]:
            seats, (mover,) = len(self._players), self._acting()
            for skipped in range(1, (mover - movers[0] - 1) % seats + 1):
                self._passed = (movers[0] + skipped) % seats
                self._log.append({"seat": self._passed, "label": "pass"})

    def _advice(self, seat: int) -> Steps:
        turn, given = self._turn(seat), []
        yield lambda: given.append(self._players[seat].advice(turn))
        kind, numbers = hints(given[0], turn.masks[0])
        moves = self._view["moves"]
        if kind and needs_controls(self._group(seat)):
            legal = np.flatnonzero(turn.masks[0])
            moves = self._moves(seat, legal[np.argsort(-numbers[legal])[:FAVOURITES]])
        if kind:
            key = "value" if kind == "values" else "share"
            moves = [move | {key: _finite(numbers[move["action"]])} for move in moves]
        self._view |= {"moves": moves, "advice": kind, "adviser": self._names[seat]}

    def _base_view(self) -> dict[str, Any]:
        """Return the part of the view that calls none of the game's own code."""
        live, person = bool(self._loop.live[0]), self._person
        acting, secret = self._acting() if live else [], live and not self._public
        seats = [
            {
                "agent": agent,
                "name": "You" if seat == person else self._names[seat],
                "total": _finite(self._loop.returns[0, seat]),
                "acting": seat in acting,
            }
            for seat, agent in enumerate(self._venue.agents)
        ]
        return {
            "step": int(self._loop.steps[0]),
            "over": not live,
            "yours": self._waiting_seat() is not None,
            "person": person,
            "status": self._status(acting),
            "seats": seats,
            "log": [move for move in self._log if not secret or move["seat"] == person],
            "secret": secret,
            "moves": [],
            "controls": None,
            "advice": None,
            "adviser": None,
        }

    def _offer(self) -> dict[str, Any]:
        if (seat := self._waiting_seat()) is not None and needs_controls(self._group(seat)):
            names, mask = self._venue.words.names[seat], self._turn(seat).masks[0]
            return {"controls": controls(self._group(seat), names, mask)}
        if (seat := self._shown_seat()) is None or needs_controls(self._group(seat)):
            return {}
        return {"moves": self._moves(seat, np.flatnonzero(self._turn(seat).masks[0]))}

    def _moves(self, seat: int, actions: np.ndarray) -> list[dict[str, Any]]:
        moves: list[dict[str, Any]] = [
            {"action": action, "value": None, "share": None} | self._scene.move(seat, action)
            for action in actions.tolist()
        ]
        alike = Counter(move["label"] for move in moves)
        for move in moves:
            move["label"] += f" ({move['action']})" * (alike[move["label"]] > 1)
        return moves

    def _checked(self, seat: int, given: int | list[float] | None) -> Any:
        """Validate the person's action, and return it as `Actions` encodes it."""
        group = self._group(seat)
        if given is None:
            raise Refused("It is your turn; choose a move.")
        if not (needs_controls(group) if isinstance(given, list) else group.actions.count):
            raise InputError(f"This game takes {'an action' if group.actions.count else 'values'}.")
        action = given
        if isinstance(given, list):
            action = action_from(group, self._view["controls"], given)
        if group.actions.count and action not in np.flatnonzero(self._turn(seat).masks[0]).tolist():
            raise Refused("That move is not legal now; choose another.")
        return action

    def _status(self, acting: list[int]) -> str:
        agents = self._venue.agents
        if not acting:
            return self._venue.result(self._loop.returns[0], self._person)
        if self._in_opening():
            return "Opening at random"
        mover = f"{agents[acting[0]]} to move" if len(acting) == 1 else "Players to move"
        status = mover if self._waiting_seat() is None else "Your move"
        if self._passed is None:
            return status
        passer = "you" if self._passed == self._person else agents[self._passed]
        return f"{status} again: {passer} had to pass"

    def _acting(self) -> list[int]:
        return np.flatnonzero(self.games.acting[0]).tolist()

    def _in_opening(self) -> bool:
        return bool(self._loop.steps[0] < self._loop.openings[0])

    def _waiting_seat(self) -> int | None:
        """Return the person's seat if the game is waiting for them, or else None."""
        due = self._loop.live[0] and not self._in_opening() and self._person in self._acting()
        return self._person if due else None

    def _shown_seat(self) -> int | None:
        """Return the seat whose moves are shown, or None if there is none with numbered actions."""
        watching = self._person is None and self._loop.live[0]
        seat = self._acting()[0] if watching else self._waiting_seat()
        return seat if seat is not None and self._group(seat).actions.count else None

    def _group(self, seat: int) -> SeatGroup:
        return self.games.spec.groups[self.games.spec.group_of[seat]]

    def _turn(self, seat: int) -> Turn:
        return self._loop.turn(self.games.spec.group_of[seat], np.array([seat]))


def _follow(adviser: Player, turn: Turn) -> None:
    """Show an adviser a turn that the person plays, so that its memory stays up to date."""
    if adviser.advice(turn):
        adviser.choose(turn)


def _finite(value: float) -> float | None:
    return float(value) if np.isfinite(value) else None
