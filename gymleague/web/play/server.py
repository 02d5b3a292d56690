"""The play page's server, which answers its own page on this machine and nobody else."""

import asyncio
import errno
import mimetypes
import os
import re
import secrets
import socket
import time
from collections import OrderedDict
from collections.abc import AsyncIterator, Awaitable, Callable
from concurrent import futures
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import uvicorn
from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel, ConfigDict, Field, FiniteFloat

from gymleague.errors import InputError
from gymleague.games.contract import GameBatch
from gymleague.games.teams import side_of_seats
from gymleague.web.play.roster import Roster
from gymleague.web.play.table import Refused, Table
from gymleague.web.venue import Venue

MAX_TABLES = 32
"""The number of games kept at once. A new game replaces the least recently used."""
MAX_REQUEST_BYTES = 16_384
BYTES_PER_VALUE = 32
"""The bytes added to the request limit for each element of a factored action."""
WAIT_SECONDS = 1.0
"""The seconds that a response waits for players. The page polls while they are still thinking."""

_STATIC = Path(__file__).parents[1] / "static"
_OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost)(:\d+)?")
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class NewGame(BaseModel):
    """A request for a game, with one of the `players` for each of the venue's places."""

    model_config = ConfigDict(extra="forbid", strict=True)

    seat: int | None = Field(ge=0, description="The person's seat, or null to watch.")
    players: list[str]
    opening: int = Field(0, ge=0, description="Steps played at random first.")
    replaces: str | None = Field(None, description="This tab's earlier game.")


class MoveRequest(BaseModel):
    """The person's numbered `action`, or their controls' `values`. With neither, players move."""

    model_config = ConfigDict(extra="forbid", strict=True)

    step: int
    action: int | None = None
    values: list[FiniteFloat] | None = None


def make_app(roster: Roster, seed: int | None = None, title: str | None = None) -> FastAPI:
    """Return the app that serves the page and its JSON API.

    Each request about a game says with `?advice=` whether it wants a player's values for the moves.
    """
    rng, game, venue = np.random.default_rng(seed), roster.game, Venue(roster.game, roster.named)
    identity = secrets.token_urlsafe(12)  # Tells a page that it has outlived its server.
    tables: OrderedDict[str, Table] = OrderedDict()
    # Environments are reused, not closed: closing one can shut pygame down for all the others.
    retired: list[Table] = []
    spare: list[GameBatch] = []

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        yield
        for games in spare + [table.games for table in (*retired, *tables.values())]:
            games.close()

    app = FastAPI(openapi_url=None, lifespan=lifespan)
    elements = max(sum(group.actions.shape) for group in game.spec.groups)
    app.middleware("http")(partial(_guard, MAX_REQUEST_BYTES + BYTES_PER_VALUE * elements))
    for kind in (Refused, InputError, RequestValidationError, Exception):
        app.add_exception_handler(kind, _error_response)
    mimetypes.add_type("text/javascript", ".js")  # The Windows registry may call it plain text.
    app.mount("/static", StaticFiles(directory=_STATIC))

    def find_table(key: str) -> Table:
        if key not in tables:
            raise HTTPException(404, "This game is no longer kept; start a new one.")
        tables.move_to_end(key)
        return tables[key]

    async def view_when_ready(key: str, advice: bool) -> dict[str, Any]:
        table = find_table(key)
        deadline = time.monotonic() + WAIT_SECONDS
        while key in tables:  # A new game may replace it while its player thinks.
            if not (pending := table.proceed()) and advice:
                table.advise()
                pending = table.proceed()
            if not pending or (left := deadline - time.monotonic()) <= 0:
                break
            await asyncio.to_thread(futures.wait, [pending], left)
        return {"id": key, **table.view()}

    # The handlers are async, so that games run on the main thread, which pygame needs.
    @app.get("/")
    async def page() -> FileResponse:
        return FileResponse(_STATIC / "play.html")

    @app.get("/api/setup")
    async def setup() -> dict[str, Any]:
        groups = {heading: list(names) for heading, names in roster.groups().items() if names}
        about = {"server": identity, "game": title or game.spec.name, "players": groups}
        return about | venue.setup()

    @app.post("/api/games")
    async def start(new_game: NewGame, advice: bool) -> dict[str, Any]:
        names = _players_by_seat(new_game, venue)
        loaded = {name: roster.fresh(name) for name in dict.fromkeys(names)}
        players = [(name, loaded[name]) for name in names]
        for free in [table for table in retired if not table.in_use]:
            retired.remove(free)
            spare.append(free.games)
        if not spare:
            spare.append(game.open(1))
        table = Table(venue, spare[-1], players, new_game.seat, rng.spawn(1)[0], new_game.opening)
        spare.pop()
        if new_game.replaces and new_game.replaces in tables:
            retired.append(tables.pop(new_game.replaces))
        if len(tables) == MAX_TABLES:
            retired.append(tables.popitem(last=False)[1])
        tables[key := secrets.token_urlsafe(12)] = table
        return await view_when_ready(key, advice)

    @app.get("/api/games/{key}")
    async def position(key: str, advice: bool) -> dict[str, Any]:
        return await view_when_ready(key, advice)

    @app.post("/api/games/{key}/moves")
    async def move(key: str, move: MoveRequest, advice: bool) -> dict[str, Any]:
        if move.action is not None and move.values is not None:
            raise InputError("Give an action or values, not both.")
        find_table(key).play(move.step, move.action if move.values is None else move.values)
        return await view_when_ready(key, advice)

    return app


def listen(port: int) -> socket.socket:
    """Return a socket that listens on the loopback address. Port 0 takes any free port."""
    try:
        return socket.create_server(("127.0.0.1", port))
    except OSError as error:
        in_use = error.errno == errno.EADDRINUSE  # Windows has no text for a socket's errors.
        cause = "it is in use" if in_use else os.strerror(error.errno or 0).lower()
        raise InputError(f"cannot use port {port}: {cause}; choose another with --port") from None


def make_server(app: FastAPI) -> uvicorn.Server:
    """Return a server that logs only problems. Start it with `run([listen(port)])`."""
    config = uvicorn.Config(app, log_config=None, log_level="warning", proxy_headers=False)
    return uvicorn.Server(config)


def _players_by_seat(new_game: NewGame, venue: Venue) -> list[str]:
    """Return the name of each seat's player. Raise `InputError` if the request does not fit."""
    seats, places = len(venue.agents), len(venue.places)
    if new_game.seat is not None and new_game.seat >= seats:
        raise InputError(f"there is no seat {new_game.seat}; choose from 0 to {seats - 1}")
    if new_game.opening > venue.opening:
        raise InputError(f"this game opens with at most {venue.opening} random moves")
    if len(new_game.players) != places:
        raise InputError(f"give {places} players, not {len(new_game.players)}")
    return [new_game.players[place] for place in side_of_seats(venue.places)]


async def _guard(
    limit: int, request: Request, answer: Callable[[Request], Awaitable[Response]]
) -> Response:
    host, headers = request.headers.get("host", ""), request.headers
    # A cross-site request has a foreign Origin, or a foreign Host under DNS rebinding.
    if not _OWN_HOST.fullmatch(host) or headers.get("origin") not in (None, f"http://{host}"):
        return JSONResponse({"detail": "Only this page may ask; open the printed address."}, 403)
    if "transfer-encoding" in headers or int(headers.get("content-length", 0)) > limit:
        return JSONResponse({"detail": f"Send at most {limit} bytes, not chunked."}, 413)
    response = await answer(request)
    response.headers.update(_HEADERS)
    return response


async def _error_response(_: Request, error: Exception) -> JSONResponse:
    match error:
        case Refused():
            return JSONResponse({"detail": str(error)}, 409)
        case InputError():
            return JSONResponse({"detail": str(error)}, 400)
        case RequestValidationError():
            first = error.errors()[0]
            name = [part for part in first["loc"] if isinstance(part, str)][-1]
            return JSONResponse({"detail": f"{name}: {first['msg']}"}, 400)
    detail = f"{type(error).__name__}: {error} (the terminal has the traceback)"
    return JSONResponse({"detail": detail}, 500)
