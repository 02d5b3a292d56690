"""OpenSpiel's games as batches. Chance nodes are played here, from each game's seed."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from gymnasium import spaces

from gymleague.errors import InputError, import_extra, unknown
from gymleague.games.adapter import AdaptedGame, Adapter
from gymleague.games.contract import Allocator
from gymleague.games.spec import GameSpec, SensorFactory

PREFIX = "openspiel:"
_CHANCE, _SIMULTANEOUS, _TERMINAL = -1, -2, -4  # OpenSpiel's ids in place of a player
_BITS = 2**64 - 1


def openspiel_ids() -> list[str]:
    """The games that have seats and a tensor, and that load without arguments."""
    return sorted(
        PREFIX + kind.short_name
        for kind in import_extra("pyspiel", "openspiel").registered_games()
        if kind.default_loadable
        and kind.dynamics != kind.Dynamics.MEAN_FIELD
        and (kind.provides_information_state_tensor or kind.provides_observation_tensor)
    )


@dataclass(frozen=True)
class OpenSpielSource:
    """One OpenSpiel game by name and parameters, which is all that a worker needs to load it."""

    short_name: str
    parameters: dict[str, Any]

    @classmethod
    def parse(cls, text: str, args: Mapping[str, Any]) -> OpenSpielSource:
        """Read `kuhn_poker` or `kuhn_poker(players=3)`; `args` add to the parameters."""
        pyspiel = import_extra("pyspiel", "openspiel")
        if text.count("(") != text.count(")"):
            raise InputError(f"{text!r} has an unmatched bracket; write it as name(key=value,...)")
        kinds = {kind.short_name: kind for kind in pyspiel.registered_games()}
        if (name := text.partition("(")[0]) not in kinds:
            raise unknown("game", PREFIX + name, [PREFIX + known for known in kinds])
        try:
            parameters = {**pyspiel.game_parameters_from_string(text), **args}
        except (pyspiel.SpielError, ValueError, IndexError):
            raise InputError(f"cannot read {text!r}; write it as name(key=value,...)") from None
        del parameters["name"]
        defaults = kinds[name].parameter_specification
        for key, value in parameters.items():
            if not defaults:
                raise InputError(f"{PREFIX}{name} takes no arguments; leave out {key!r}")
            if key not in defaults:
                raise unknown(f"argument of {PREFIX}{name}", key, defaults)
            wanted = type(defaults[key])
            if (wanted, type(value)) in ((float, int), (str, int), (str, float)):
                parameters[key] = wanted(value)
            elif wanted is dict and isinstance(value, str):
                parameters[key] = pyspiel.game_parameters_from_string(value)
            elif type(value) is not wanted:
                raise InputError(
                    f"{key} of {PREFIX}{name} must be of type {wanted.__name__}, not {value!r}"
                )
        return cls(name, parameters)

    def __call__(self) -> Any:
        return import_extra("pyspiel", "openspiel").load_game(self.short_name, self.parameters)

    def adapt(self, max_steps: int, sensor: SensorFactory | None) -> AdaptedGame:
        """The game, or a refusal if it has nothing for a network to read."""
        pyspiel = import_extra("pyspiel", "openspiel")
        name = PREFIX + pyspiel.game_parameters_to_string(
            {"name": self.short_name, **self.parameters}
        ).removesuffix("()")
        try:
            game = self()
            game.new_initial_state()
        except (pyspiel.SpielError, ValueError, IndexError) as error:
            cause = " ".join(str(error).split())[:200]
            raise InputError(f"cannot make {name}: {cause}; check its arguments") from None
        kind = game.get_type()
        if kind.dynamics == pyspiel.GameType.Dynamics.MEAN_FIELD:
            raise InputError(f"{name} is a mean-field game, which has no seats; choose another")
        if kind.provides_information_state_tensor:
            width = game.information_state_tensor_size()
        elif kind.provides_observation_tensor:
            width = game.observation_tensor_size()
        else:
            raise InputError(f"{name} has no tensor for a network to read; choose another game")
        agents = [f"player_{seat}" for seat in range(game.num_players())]
        spec = GameSpec.build(
            name,
            agents,
            [spaces.Box(-np.inf, np.inf, (width,), np.float32)] * len(agents),
            [spaces.Discrete(game.num_distinct_actions())] * len(agents),
            sensor=sensor,
        )
        return AdaptedGame(spec, OpenSpielGames, self, agents, max_steps)


class OpenSpielGames(Adapter):
    """Each environment is a `pyspiel.State`. A step is one decision and the chance after it."""

    def __init__(self, game: AdaptedGame, size: int, allocate: Allocator) -> None:
        super().__init__(game, size, allocate)
        self._rules = rules = game.make()
        kind = rules.get_type()
        self._recall = kind.provides_information_state_tensor
        self._pays_on_the_way = kind.reward_model != kind.RewardModel.TERMINAL
        self._paid = [[0.0] * self._seats] * size
        self._dice = [0] * size
        self._encoder = self._encoders[0]
        self._encoder.masked = True
        # The seats that are to act, and their legal actions end to end, until the batch is done.
        self._asked: list[int] = []
        self._counts: list[int] = []
        self._legal: list[int] = []

    @cached_property
    def _observer(self) -> Any:
        """Fills one array in place, which is far faster than the lists that a state returns."""
        observation = import_extra("open_spiel.python.observation", "openspiel")
        kind = observation.INFO_STATE_OBS_TYPE if self._recall else None
        return observation.make_observation(self._rules, kind)

    def view(self, game: int, seat: int) -> tuple[Any, dict[str, Any]]:
        self._observer.set_from(self._envs[game], seat)
        mask = np.zeros(self.spec.groups[0].actions.count, np.int8)
        mask[self._envs[game].legal_actions(seat)] = 1
        return {"observation": self._observer.tensor.copy(), "action_mask": mask}, {}

    def positions(self, which: np.ndarray) -> list[Any]:
        return [self._envs[game].clone() for game in which.tolist()]

    def render(self, game: int) -> str | None:
        return None if self._envs[game] is None else str(self._envs[game])

    def close(self) -> None:
        self._envs = [None] * self.size

    def _make(self) -> Any:
        return self._rules.new_initial_state()

    def _start(self, game: int, seed: int) -> None:
        self._dice[game] = seed
        self._paid[game] = [0.0] * self._seats
        for _ in range(1000):  # Deal again if chance alone ends the game.
            state = self._envs[game] = self._rules.new_initial_state()
            player = state.current_player()
            if player == _CHANCE:
                player = self._play_chance(game, state)
            if player != _TERMINAL:
                self._ask_movers(game, state, player)
                return
        raise self._fault(game * self._seats, "it ends before any move", "check its arguments")

    def _move(self, game: int, actions: list[int]) -> None:
        state = self._envs[game]
        if (player := state.current_player()) == _SIMULTANEOUS:
            state.apply_actions([a if state.legal_actions(s) else 0 for s, a in enumerate(actions)])
        else:
            state.apply_action(actions[player])
        if (player := state.current_player()) == _CHANCE:
            player = self._play_chance(game, state)
        if player == _TERMINAL or self._pays_on_the_way:
            # From `returns`, since `rewards` forgets a move's reward once chance has followed it.
            returns, paid = state.returns(), self._paid[game]
            if returns != paid:
                for seat in range(self._seats):
                    self._reward[game * self._seats + seat] = returns[seat] - paid[seat]
                self._paid[game] = returns
        if player == _TERMINAL:
            self.terminated[game] = True
        else:
            self._ask_movers(game, state, player)

    def _play_chance(self, game: int, state: Any) -> int:
        """Draw until a player is due, with SplitMix64: a `random.Random` is slow to seed."""
        player = _CHANCE
        while player == _CHANCE:
            bits = self._dice[game] = (self._dice[game] + 0x9E3779B97F4A7C15) & _BITS
            bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9 & _BITS
            draw = ((bits ^ bits >> 27) * 0x94D049BB133111EB & _BITS) / 2**64
            for outcome, probability in state.chance_outcomes():  # noqa: B007
                if (draw := draw - probability) < 0:
                    break
            state.apply_action(outcome)
            player = state.current_player()
        return player

    def _ask_movers(self, game: int, state: Any, player: int) -> None:
        if player != _SIMULTANEOUS:
            self._show(game * self._seats + player, state, player, state.legal_actions())
            return
        for seat in range(self._seats):
            if legal := state.legal_actions(seat):
                self._show(game * self._seats + seat, state, seat, legal)

    def _show(self, slot: int, state: Any, seat: int, legal: list[int]) -> None:
        observer = self._observer
        observer.set_from(state, seat)
        self._encoder.write_observation(slot, observer.tensor)
        self._asked.append(slot)
        self._counts.append(len(legal))
        self._legal += legal

    def _enforce_limit(self) -> None:
        self._post_masks()
        super()._enforce_limit()

    def _cut_short(self, game: int) -> None:
        for seat in range(self._seats):
            self._end(game * self._seats + seat, False, *self.view(game, seat))

    def _finish_batch(self) -> None:
        self._post_masks()
        super()._finish_batch()

    def _post_masks(self) -> None:
        slots, masks = np.array(self._asked, np.int64), self._encoder.masks
        self._acting[slots] = True
        masks[slots] = False
        masks[slots.repeat(self._counts), np.array(self._legal, np.int64)] = True
        self._asked, self._counts, self._legal = [], [], []
