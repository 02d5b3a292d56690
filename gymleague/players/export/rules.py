"""Finds the rules that an exported Python file needs, writes their source, and tries it."""

import logging
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from gymleague.errors import InputError
from gymleague.games.contract import Game
from gymleague.games.inspection.survey import random_actions
from gymleague.games.options import GameOptions
from gymleague.games.references import import_object
from gymleague.players.contract import Player
from gymleague.players.export.pasting import Pasted, as_function
from gymleague.players.export.runtime import searching
from gymleague.players.export.runtime.plain import PlainRules
from gymleague.players.lookup import load
from gymleague.players.run_options import stored_run, with_runs
from gymleague.players.trained import load_trained
from gymleague.players.user_code import UserCode

TRIAL_MOVES = 300


class NamedRules(NamedTuple):
    """A game of plain or compiled rules, with the GAME that named it and its arguments."""

    game: Game
    name: Any
    arguments: dict[str, Any]


def load_with_rules(
    player: Any, game: Any, game_args: Mapping[str, Any] | None, code: UserCode
) -> tuple[Player, NamedRules | None]:
    """Load a trained player or a search, and its rules if they are to go into the file."""
    searches = isinstance(player, str) and player.startswith("search:")
    run, rules = stored_run(player), None
    name = game or (run and run[1]["source"])
    if searches and not name:
        raise InputError("a search needs the game's rules; name them with --game or game=")
    if searches or game or (name and name.rpartition(":")[2].isidentifier() and ":" in name):
        options = with_runs(GameOptions(game_args=dict(game_args or {})), name, player)
        try:
            rules = NamedRules(options.find(name), name, options.game_args)
        except InputError as error:
            if searches or game:
                raise
            logging.getLogger("gymleague").warning("Leaving out the game's rules: %s", error)
    if not searches:
        trained = load_trained(player, code)
        if any(group.custom_sensor for group in trained.spec.groups):
            raise InputError("a sensor of your own cannot go into the file; export it as .onnx")
        if rules and (game or rules.game.plain):
            trained.spec.require_same_spaces(rules.game.spec)
        return trained, rules if rules and rules.game.plain else None
    assert rules
    if not (rules.game.plain or (rules.game.rules and rules.game.rules.restore)):
        raise InputError(
            f"a search exports only with plain rules, or compiled rules that have restore, and "
            f"{rules.game.spec.name} has neither; export the trained player alone"
        )
    return load(player, rules.game, **code._asdict()), rules


def rules_source(rules: NamedRules, runtime: Pasted, search: dict[str, Any] | None) -> str:
    """Return the source that defines `RULES` and `SEARCH`, and add what it calls to `runtime`."""
    own, kit = Pasted(), rules.game.rules
    if plain := rules.game.plain:
        maker = import_object(rules.name) if isinstance(rules.name, str) else rules.name
        given = ", ".join(f"{key}={own.value(value)}" for key, value in rules.arguments.items())
        made = f"{own.value(maker)}({given}), locals()"
        simulator = f"{runtime.value(PlainRules)}(*game_rules(), {plain.data!r})"
    else:
        assert kit
        used = (f'"{k}": {own.value(f)}' for k, f in kit.functions.items() if k != "start")
        space, made = kit.observation_space, f"{{{', '.join(used)}}}"
        facts = {"state_size": int(kit.state_size), "actions": int(kit.actions)}
        facts |= {"seats": len(kit.agents), "chance": kit.rolls_in("play")}
        about = facts | {"shape": space.shape, "dtype": str(space.dtype)}
        simulator = _call(runtime.value(searching.KitRules), "game_rules()", about)
    future = {line for line in own.imports if "__future__" in line}
    runtime.imports |= future
    body = "\n".join(sorted(own.imports - future)) + f"\n\n{own.text()}\n\nreturn {made}"
    searcher = _call(runtime.value(searching.Search), "RULES", search) if search else None
    return f"{as_function('game_rules', body)}\n\n\nRULES = {simulator}\nSEARCH = {searcher}"


def _call(function: str, first: str, keywords: dict[str, Any]) -> str:
    lines = [first, *(f"{key}={value!r}" for key, value in keywords.items())]
    return f"{function}(\n" + "".join(f"    {line},\n" for line in lines) + ")"


def try_rules(game: Game, source: str) -> None:
    """Raise unless the rules in a file's `source` follow the game's own in random play.

    They may not, since Python's integers differ from numba's, and a module may set itself up in a
    way that `Pasted` does not follow.
    """
    names: dict[str, Any] = {"__name__": __name__}
    exec(compile(source, "<exported file>", "exec", dont_inherit=True), names)
    rules, rng, state = names["RULES"], np.random.default_rng(0), None
    with game.open(1) as games, np.errstate(over="ignore"):
        for move in range(TRIAL_MOVES):
            if not games.acting.any():
                games.reset(np.array([0]), np.array([move]))
                state = None
            seen, info = games.view(0, seat := int(games.acting[0].argmax()))
            if game.plain and "state" not in info:
                return
            if state is None or rules.chance or move % 8 == 0:
                state = rules.load(seat, seen["observation"], info)
            same = rules.seat(state) == seat
            same = same and rules.legal(state) == np.flatnonzero(seen["action_mask"]).tolist()
            if not (same and np.allclose(rules.observe(state), seen["observation"].ravel())):
                raise InputError(
                    f"the rules of {game.spec.name} play differently in the exported file; check "
                    "any restore, and compute in 64 bits; or export the trained player alone"
                )
            actions = random_actions(games, rng.random(games.acting.shape))
            state = rules.child(state, int(actions[0, seat]))
            games.step(actions)
