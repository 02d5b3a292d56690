"""Chooses a game's simulator."""

import copy
from weakref import WeakKeyDictionary

from gymleague.games.adapters.base import AdaptedGame
from gymleague.games.adapters.openspiel_source import OpenSpielSource
from gymleague.games.contract import Game
from gymleague.games.inspection.profile import Profile, profile_game
from gymleague.games.simulator.compiled import CompiledSimulator
from gymleague.games.simulator.contract import Simulator, Unsearchable
from gymleague.games.simulator.openspiel import OpenSpielSimulator
from gymleague.games.simulator.trial import tried_plain, tried_simulator

_HIDES = "it hides information, at which a search would peek"
_profiles: WeakKeyDictionary[Game, Profile] = WeakKeyDictionary()
_simulators: WeakKeyDictionary[Game, Simulator | str] = WeakKeyDictionary()


def profile_of(game: Game, known: Profile | None = None) -> Profile:
    """Return a game's profile, which is made at most once, and not at all if it is `known`."""
    if game not in _profiles:
        _profiles[game] = known or profile_game(game)
    return _profiles[game]


def simulator_of(game: Game, profile: Profile | None = None) -> Simulator:
    """Return a game's simulator, or raise `Unsearchable`. A game is tried only once."""
    if game not in _simulators:
        try:
            _simulators[game] = _new_simulator(game, profile)
        except Unsearchable as reason:
            _simulators[game] = str(reason)
    if isinstance(found := _simulators[game], str):
        raise Unsearchable(found)
    return copy.copy(found)  # With its own `_tools`, as threads may search at once.


def _new_simulator(game: Game, profile: Profile | None) -> Simulator:
    if game.rules is not None:
        return CompiledSimulator(game.rules)
    if not isinstance(game, AdaptedGame):
        raise Unsearchable("its positions cannot be copied")
    if isinstance(game.make, OpenSpielSource):
        return OpenSpielSimulator(game.make)
    if not game.spec.numbered:
        raise Unsearchable("its actions are continuous, or too many to number")
    if game.declared.perfect_information is False:
        raise Unsearchable(_HIDES)
    if len(game.spec.agents) > 1 and not profile_of(game, profile).turn_based:
        raise Unsearchable("its seats move at the same time")
    if profile_of(game, profile).hides:
        raise Unsearchable(f'{_HIDES} (if not, declare metadata["perfect_information"] = True)')
    return tried_plain(game) if game.plain else tried_simulator(game)
