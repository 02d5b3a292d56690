"""The play page's server, which answers its own page on this machine and nobody else."""

import asyncio
import math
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
from gymleague.web.play.venue import Venue

MAX_TABLES = 32
"""Games kept at once; the one that has waited longest makes room for a new one."""
MAX_OPENING = 8
"""Random steps that any game may be asked to begin with."""
MAX_REQUEST_BYTES = 16_384
BYTES_PER_VALUE = 32
"""A request may be longer by this for each element of a factored action."""
PATIENCE = 1.0
"""Seconds that an answer waits for players. The page asks again while they are thinking."""

_STATIC = Path(__file__).parents[1] / "static"
_OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost)(:\d+)?")
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class NewGame(BaseModel):
    """A game with `players`, one for each of the venue's places.

    Without them, `player` has the first seat, and `opponent` all seats that are left.
    """

    model_config = ConfigDict(extra="forbid", strict=True)

    seat: int | None = Field(ge=0, description="The person's seat, or null to watch.")
    opponent: str = "random"
    player: str | None = None
    players: list[str] | None = None
    opening: int = Field(0, ge=0, description="Steps played at random first.")
    replaces: str | None = Field(None, description="This tab's earlier game.")


class MoveRequest(BaseModel):
    """The person's numbered `action` or the `values` of their controls; neither, for players."""

    model_config = ConfigDict(extra="forbid", strict=True)

    step: int
    action: int | None = None
    values: list[FiniteFloat] | None = None


def make_app(roster: Roster, seed: int | None = None, title: str | None = None) -> FastAPI:
    """The page and its JSON API.

    A plain request on a game waits for the players, and gets a player's values for the moves.
    One with `?advice=true` or `false` says whether it wants those, and waits `PATIENCE` at most.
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
        app.add_exception_handler(kind, _explain)
    app.mount("/static", StaticFiles(directory=_STATIC))

    def kept(key: str) -> Table:
        if key not in tables:
            raise HTTPException(404, "This game is no longer kept; start a new one.")
        tables.move_to_end(key)
        return tables[key]

    async def settled(key: str, advice: bool | None) -> dict[str, Any]:
        table = kept(key)
        deadline = time.monotonic() + (math.inf if advice is None else PATIENCE)
        while key in tables:  # A new game may replace it while its player thinks.
            if not (thought := table.proceed()) and advice is not False:
                table.advise()
                thought = table.proceed()
            if not thought or (left := deadline - time.monotonic()) <= 0:
                break
            await asyncio.to_thread(futures.wait, [thought], min(left, PATIENCE))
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
    async def start(wish: NewGame, advice: bool | None = None) -> dict[str, Any]:
        names = _seated(wish, venue)
        loaded = {name: roster.fresh(name) for name in dict.fromkeys(names)}
        players = [(name, loaded[name]) for name in names]
        for free in [table for table in retired if not table.in_use]:
            retired.remove(free)
            spare.append(free.games)
        if not spare:
            spare.append(game.open(1))
        table = Table(venue, spare[-1], players, wish.seat, rng.spawn(1)[0], wish.opening)
        spare.pop()
        if wish.replaces and wish.replaces in tables:
            retired.append(tables.pop(wish.replaces))
        if len(tables) == MAX_TABLES:
            retired.append(tables.popitem(last=False)[1])
        tables[key := secrets.token_urlsafe(12)] = table
        return await settled(key, advice)

    @app.get("/api/games/{key}")
    async def position(key: str, advice: bool | None = None) -> dict[str, Any]:
        return await settled(key, advice)

    @app.post("/api/games/{key}/moves")
    async def move(key: str, move: MoveRequest, advice: bool | None = None) -> dict[str, Any]:
        if move.action is not None and move.values is not None:
            raise InputError("Give an action or values, not both.")
        kept(key).play(move.step, move.action if move.values is None else move.values)
        return await settled(key, advice)

    return app


def listen(port: int) -> socket.socket:
    """A socket on the loopback address. Port 0 takes any that is free."""
    try:
        return socket.create_server(("127.0.0.1", port))
    except OSError as error:
        cause = os.strerror(error.errno or 0).lower()
        raise InputError(f"cannot use port {port}: {cause}; choose another with --port") from None


def make_server(app: FastAPI) -> uvicorn.Server:
    """A server that logs only what goes wrong. Start it with `run([listen(port)])`."""
    config = uvicorn.Config(app, log_config=None, log_level="warning", proxy_headers=False)
    return uvicorn.Server(config)


def _seated(wish: NewGame, venue: Venue) -> list[str]:
    """The player for each seat, if the wish fits the game."""
    seats, places = len(venue.agents), len(venue.places)
    if wish.seat is not None and wish.seat >= seats:
        raise InputError(f"there is no seat {wish.seat}; choose from 0 to {seats - 1}")
    if wish.opening > (longest := max(venue.opening, MAX_OPENING)):
        raise InputError(f"this game opens with at most {longest} random moves")
    if len(names := wish.players or [wish.opponent] * places) != places:
        raise InputError(f"give {places} players, not {len(names)}")
    seated = [names[place] for place in side_of_seats(venue.places)]
    return [wish.player or seated[0], *seated[1:]]


async def _guard(
    limit: int, request: Request, answer: Callable[[Request], Awaitable[Response]]
) -> Response:
    host, headers = request.headers.get("host", ""), request.headers
    # Another site's page betrays itself by its Origin, or by its Host if it rebinds its name.
    if not _OWN_HOST.fullmatch(host) or headers.get("origin") not in (None, f"http://{host}"):
        return JSONResponse({"detail": "Only this page may ask; open the printed address."}, 403)
    if "transfer-encoding" in headers or int(headers.get("content-length", 0)) > limit:
        return JSONResponse({"detail": f"Send at most {limit} bytes, whole."}, 413)
    response = await answer(request)
    response.headers.update(_HEADERS)
    return response


async def _explain(_: Request, error: Exception) -> JSONResponse:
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
