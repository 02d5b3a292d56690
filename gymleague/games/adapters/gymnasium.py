"""A Gymnasium task as a game with one seat."""

from typing import Any

import numpy as np

from gymleague.games.actions.elements import flat_mask
from gymleague.games.actions.numbered import JointActions
from gymleague.games.adapters.atari import skip_rom_reloads
from gymleague.games.adapters.base import Adapter
from gymleague.observation.sensors import Misfit


class GymnasiumAdapter(Adapter):
    """A batch of Gymnasium environments. Each has one seat, so a game's index is also its slot."""

    _asks_for_masks = False

    def _make(self) -> Any:
        env = super()._make()
        self._asks_for_masks = env.has_wrapper_attr("action_masks")
        skip_rom_reloads(env.unwrapped)
        return env

    def _start(self, game: int, seed: int) -> None:
        observation, info = self._envs[game].reset(seed=seed)
        self._ask(game, observation, self._with_mask(game, info))

    def _move(self, games: list[int], actions: np.ndarray) -> None:
        # A task's step can take a few microseconds, so the usual case makes few calls.
        envs, views, encoder = self._envs, self._views, self._encoders[0]
        group = self.spec.groups[0]
        write_row, writer = group.sensor.write_row, encoder.writer
        plain = not (self._asks_for_masks or encoder.masked or group.custom_sensor)
        self._acting[games] = True
        for game, action in zip(games, group.actions.decode_all(actions[:, 0]), strict=True):
            outcome = envs[game].step(action)
            if len(outcome) != 5:
                fix = "return observation, reward, terminated, truncated, info"
                raise self._fault(game, f"step returned {len(outcome)} values", fix)
            observation, reward, terminated, truncated, info = outcome
            self._pay(game, reward)
            if terminated:
                self._end(game, True, observation, info)
            elif truncated:
                self._end(game, False, observation, self._with_mask(game, info))
            elif not plain or isinstance(observation, dict) or (info and "action_mask" in info):
                self._ask(game, observation, self._with_mask(game, info))
            else:
                views[game] = observation, info
                try:
                    write_row(writer, game, observation)
                except Misfit as misfit:
                    raise self._misfit(game, misfit) from None

    def _truncate(self, game: int) -> None:
        self._end(game, False, *self._views[game])

    def _with_mask(self, game: int, info: dict[str, Any]) -> dict[str, Any]:
        """Return `info` with the mask of `action_masks()`, if the game has sb3-contrib's method."""
        if not self._asks_for_masks or "action_mask" in info:
            return info
        mask = self._envs[game].get_wrapper_attr("action_masks")()
        actions = self.spec.groups[0].actions
        # sb3-contrib concatenates the elements' masks, which for [2, 2] looks like a joint mask.
        if isinstance(actions, JointActions) and actions.is_ambiguous(flat := flat_mask(mask)):
            mask = actions.combined(flat)
        return {**info, "action_mask": mask}
