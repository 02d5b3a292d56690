"""Any multi-agent game as a Gymnasium environment, with a league of opponents inside."""

import copy
import warnings
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.error import ResetNeeded

from gymleague.games.contract import Game
from gymleague.gym.frames import frame_of
from gymleague.gym.hosted import HostedGames
from gymleague.gym.observations import without_mask
from gymleague.gym.policy import Choose, PolicyPlayer
from gymleague.league.manager import LeagueManager


def mask_info(masks: np.ndarray) -> dict[str, np.ndarray]:
    """Return an info's `action_mask` entry, or nothing if all actions are continuous."""
    return {"action_mask": masks.view(np.int8)} if masks.size else {}


class LeagueHost:
    """What the single and the vector self-play environments offer beyond Gymnasium's methods."""

    _hosted: HostedGames

    @property
    def league(self) -> LeagueManager:
        """The opponents and the payoff table. `league.add(name, PLAYER)` enters any player."""
        return self._hosted.opponents.league

    @property
    def game(self) -> Game:
        """The environment's `Game`, which `tournament` and `PolicyPlayer` take as their game."""
        return self._hosted.game

    @property
    def moves(self) -> int:
        """The number of decisions made so far, by all seats."""
        return self._hosted.loop.moves

    def add_policy(self, name: str, policy: Any, choose: Choose | None = None) -> PolicyPlayer:
        """Enter a frozen copy of your policy in the league. Games under way keep their opponents.

        `choose(policy, observations, masks)` gives an action for each row of a batch. It plays
        only seats with your spaces.
        """
        hosted = self._hosted
        player = PolicyPlayer(self.game.spec, policy, choose, seat=hosted.group.seats[0])
        self.league.add(name, player)
        if len(self.game.spec.groups) > 1 and not hosted.opponents.has_seat_for(player):
            warnings.warn(
                "no other seat has your spaces, so you will not meet your own policies; to have "
                "them met, share a LeagueManager with an environment that has another seat=",
                stacklevel=2,
            )
        return player

    def win_rates(self) -> dict[str, float]:
        """Return the caller's recent win rate against each opponent; a draw counts half."""
        return self.league.win_rates()


class SelfPlayEnv(LeagueHost, gym.Env):
    """The caller plays one seat, and the episode's opponent plays all the others inside `step`.

    The observation is the game's own, without the mask, which is `info["action_mask"]` and
    `action_masks()`. A game that ends before the caller's first move counts in the league, and is
    dealt again. Reward that comes before that move is paid with it.

    Actions are the game's own, but for a `Box` with `action_bins`, and a `MultiDiscrete` or
    `MultiBinary` of few combinations, which become one `Discrete`.

    Args:
        game: A GAME string or a factory.
        opponent: A PLAYER string, a player, a function of (observation, info), a list or a dict
            by name of those, which PFSP picks from, or a `LeagueManager`.
        seat: A seat's number or agent name. By default the seats that have the first seat's
            spaces take turns.
        illegal: What a masked action does. "lose" ends the episode with `illegal_reward` (-1) and
            counts as a loss, "random" plays a legal action instead, and "raise" raises.
        game_args, compiled, max_steps, action_bins, teams, sensor: As `find_game` describes them.
    """

    metadata = {"render_modes": ["rgb_array", "ansi"], "render_fps": 4}  # noqa: RUF012

    def __init__(
        self,
        game: Any = None,
        opponent: Any = "random",
        *,
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        self._hosted = HostedGames(1, game, opponent, render_mode=render_mode, **options)
        self.observation_space = copy.deepcopy(self._hosted.group.observation_space)
        self.action_space = copy.deepcopy(self._hosted.action_space)
        self.render_mode = render_mode
        self._playing = False

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Start a game in the next seat. A seed fixes the seat, the opponent and all chance."""
        super().reset(seed=seed)
        self._playing = False
        self._hosted.reset(np.ones(1, np.bool_), self.np_random, seed)
        self._playing = True
        return self._observe(illegal=False)

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """Play the caller's move, and the opponents' moves up to its next."""
        if not self._playing:
            raise ResetNeeded("no episode is under way; call reset()")
        hosted = self._hosted
        hosted.step(action, np.zeros(1, np.bool_))
        terminated, truncated = bool(hosted.terminated[0]), bool(hosted.truncated[0])
        self._playing = not (terminated or truncated)
        observation, info = self._observe(bool(hosted.illegal[0]))
        return observation, float(hosted.reward[0]), terminated, truncated, info

    def action_masks(self) -> np.ndarray:
        """Return the legal actions, or the legal options of each choice end to end: [M] bool."""
        return self._hosted.masks()[0]

    def render(self) -> Any:
        """Return the game as a picture or as text, by `render_mode`."""
        return frame_of(self._hosted, 0, self.render_mode)

    def close(self) -> None:
        self._hosted.close()

    def _observe(self, illegal: bool) -> tuple[Any, dict[str, Any]]:
        hosted = self._hosted
        observation, info = hosted.games.view(0, seat := int(hosted.seats[0]))
        return without_mask(self.observation_space, observation), {
            **info,
            **mask_info(self.action_masks()),
            "opponent": hosted.opponents.names(hosted.opponent_ids)[0],
            "seat": seat,
            "illegal_action": illegal,
        }
