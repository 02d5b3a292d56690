"""The few facts about a game that default settings rest on, each under one name."""

from dataclasses import dataclass
from typing import Self

from gymleague.games.contract import Game
from gymleague.games.inspection.profile import Profile

SHORT_GAME = 50
"""Decisions of one seat."""
STEERING_STEPS = 40
"""In a shorter game, an action that is held for a while would take up most of it."""


@dataclass(frozen=True)
class Traits:
    """All but `python_env` are read from random play, unless the game declares them."""

    perfect_information: bool
    """Rivals take turns and nothing is hidden: a board game. Where a game does not say, it is
    taken for one if it lasts five steps or more, with no chance."""
    hidden_information: bool
    """A zero-sum game in which chance or simultaneous moves can hide something. Any one fixed
    strategy may then be exploited, so a good player has to be unpredictable."""
    python_env: bool
    """The game runs in Python, so that a move costs more than learning from it does."""
    cooperative: bool
    """Several seats, all on one side."""
    decided_at_the_end: bool
    """A contest that pays nothing before its last step."""
    steering: bool
    """A long game in real time with every action always legal, as in driving a vehicle."""
    short: bool
    """Every game lasts the same few steps, so that a long horizon would only add noise. Random play
    ends a long task early by failing at it, so only a fixed length is the game's own."""

    @classmethod
    def of(cls, game: Game, profile: Profile) -> Self:
        """The traits that a game's profile shows."""
        declared, contest = game.declared.perfect_information, len(profile.sides) > 1
        in_turn = contest and profile.turn_based
        perfect = profile.opening > 0 if declared is None else declared and in_turn
        real_time = not (profile.turn_based or profile.masked)
        fixed_length = profile.min_steps == profile.mean_steps
        return cls(
            perfect_information=perfect,
            hidden_information=profile.zero_sum and not perfect,
            python_env=not game.compiled,
            cooperative=not contest and len(game.spec.agents) > 1,
            decided_at_the_end=contest and not profile.dense_rewards,
            steering=real_time and profile.mean_steps > STEERING_STEPS,
            short=fixed_length and profile.mean_moves / len(game.spec.agents) <= SHORT_GAME,
        )
