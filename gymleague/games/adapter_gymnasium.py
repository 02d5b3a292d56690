"""A Gymnasium task as a game with one seat."""

from typing import Any

from gymleague.games.adapter import Adapter


class GymnasiumGames(Adapter):
    """With one seat, a game's number is also its slot."""

    _asks_for_masks = False

    def _make(self) -> Any:
        env = super()._make()
        self._asks_for_masks = env.has_wrapper_attr("action_masks")
        return env

    def _start(self, game: int, seed: int) -> None:
        observation, info = self._envs[game].reset(seed=seed)
        self._ask(game, observation, self._with_mask(game, info) if self._asks_for_masks else info)

    def _move(self, game: int, actions: list[int]) -> None:
        outcome = self._envs[game].step(self._decode[0](actions[0]))
        if len(outcome) != 5:
            fix = "return observation, reward, terminated, truncated, info"
            raise self._fault(game, f"step returned {len(outcome)} values", fix)
        observation, reward, terminated, truncated, info = outcome
        self._pay(game, reward)
        if self._asks_for_masks and not terminated:
            info = self._with_mask(game, info)
        if terminated or truncated:
            self._end(game, terminated, observation, info)
        else:
            self._ask(game, observation, info)

    def _cut_short(self, game: int) -> None:
        self._end(game, False, *self._views[game])

    def _with_mask(self, game: int, info: dict[str, Any]) -> dict[str, Any]:
        """Environments written for sb3-contrib give their mask through a method."""
        if "action_mask" in info:
            return info
        return {**info, "action_mask": self._envs[game].get_wrapper_attr("action_masks")()}
