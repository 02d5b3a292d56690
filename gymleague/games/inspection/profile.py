"""What random play shows of a game: its teams, its length, its scale and its speed."""

import math
from dataclasses import dataclass, replace
from itertools import accumulate

import numpy as np

from gymleague.games.contract import Game
from gymleague.games.inspection.survey import BATCH, Episode, Survey, seed_matters
from gymleague.games.inspection.team_guess import Basis, guess_sides, sides_paid_alike
from gymleague.games.inspection.time_limit import TimeLimit
from gymleague.games.teams import Sides, declared_sides, side_returns

MAX_SECONDS = 20.0


@dataclass(frozen=True)
class Profile:
    """Facts from seeded random play. Unless `hurried`, all but the speed never change."""

    sides: Sides
    """The seats of each team."""
    zero_sum: bool
    """Whether the sides' returns add up to a constant, be it 0 or not."""
    turn_based: bool
    chance: bool
    """Whether the seed matters."""
    masked: bool
    """Whether any action was ever illegal."""
    mean_steps: float
    """A game too long to finish counts as long as it was seen to be."""
    min_steps: int
    mean_moves: float
    """Decisions in a game, by all seats."""
    dense_rewards: bool
    """Whether rewards come before a game's last step."""
    seconds_per_move: float
    observations: list[np.ndarray]  # For each group, [N, D]
    episodes: list[Episode]
    basis: Basis = "declared"
    """What `sides` rest on."""
    hurried: bool = False
    """Whether the game was so slow that the clock, and not a count of moves, ended play."""
    chance_known: bool = True
    """False if time ran out before the seed was seen to matter or not."""

    @property
    def ended(self) -> bool:
        """Whether any game was seen to its end. If not, its length and result are unknown."""
        return any(episode.finished for episode in self.episodes)

    @property
    def opening(self) -> int:
        """The random steps that it takes to vary games between deterministic players."""
        varies_by_moves = self.turn_based and len(self.sides) > 1 and not self.chance
        return 2 if varies_by_moves and self.min_steps > 4 else 0

    def return_scale(self, gamma: float) -> float:
        """The root mean square of the discounted return from a decision; 0 if nothing was paid."""
        returns: list[float] = []
        for episode in self.episodes:
            for acting, rewards in zip(episode.acting.T, episode.rewards.T, strict=True):
                if acting.any():
                    paid = np.add.reduceat(rewards.astype(np.float64), np.flatnonzero(acting))
                    returns += accumulate(paid[::-1], lambda later, now: now + gamma * later)
        return float(np.sqrt(np.mean(np.square(returns))))


def sides_of(game: Game) -> Sides:
    """The `sides` of the game's profile, with no play where they are declared or plain."""
    if game.teams is None and len(game.spec.agents) > 1:
        return profile_game(game).sides
    return declared_sides("apart" if game.teams is None else game.teams, game.spec.agents)


def profile_game(game: Game, seconds: float = MAX_SECONDS) -> Profile:
    """Play a bounded number of random moves, for at most `seconds`, and sum up what they show."""
    declared = None if game.teams is None else declared_sides(game.teams, game.spec.agents)
    profile, played = _play(game, math.inf if game.compiled else seconds, follow=True)
    sides, basis = profile.sides, profile.basis
    # A game that was set aside before it paid anything says nothing of who is paid with whom.
    telling = [episode for episode in played if episode.finished or episode.rewards.any()] or played
    if declared:
        sides = declared
    elif len(game.spec.agents) > 1:
        steps = np.array([len(episode.acting) for episode in telling])
        sides, basis = guess_sides(game.spec.agents, *_totals(telling), steps)
    zero_sum = len(sides) > 1 and _has_constant_sum(played, sides)
    return replace(profile, sides=sides, basis=basis, zero_sum=zero_sum)


def brief_profile(game: Game) -> Profile:
    """The reading that a tournament of format version 1 rests on, and must go on with.

    It follows no long game, and takes seats for a team only if they are paid exactly alike.
    """
    return _play(game, math.inf, follow=False)[0]


def _play(game: Game, seconds: float, follow: bool) -> tuple[Profile, list[Episode]]:
    """A profile with the plainest reading of the sides, and every game that was begun."""
    limit = TimeLimit(seconds, f"Watching random play of {game.spec.name}")
    with game.open(BATCH) as games:
        chance = seed_matters(games, limit)  # First, so that making the games is not timed.
        survey = Survey(games, limit, follow)
        episodes = played = list(survey.play())
    if survey.narrowed:  # Those that were set aside would pass for short games.
        longest = max(len(episode.acting) for episode in played)
        episodes = [e for e in played if e.finished or len(e.acting) == longest]
    whole = [episode for episode in episodes if episode.finished] or episodes
    sides, seats = sides_paid_alike(*_totals(played)), len(game.spec.agents)
    profile = Profile(
        sides=sides,
        zero_sum=len(sides) > 1 and _has_constant_sum(played, sides),
        turn_based=seats > 1 and all(e.acting.sum(axis=1).max() == 1 for e in played),
        chance=bool(chance),
        masked=survey.masked,
        mean_steps=float(np.mean([len(episode.acting) for episode in episodes])),
        min_steps=min(len(episode.acting) for episode in whole),
        mean_moves=float(np.mean([episode.acting.sum() for episode in episodes])),
        dense_rewards=any(e.rewards[: len(e.rewards) - e.finished].any() for e in played),
        seconds_per_move=survey.seconds / survey.moves,
        observations=survey.samples(),
        episodes=episodes,
        hurried=limit.reached,
        chance_known=chance is not None,
    )
    return profile, played


def _totals(episodes: list[Episode]) -> tuple[np.ndarray, np.ndarray]:
    """Each seat's return in each game, and the sum of the sizes of its rewards: both [N, P]."""
    returns = [episode.rewards.sum(axis=0, dtype=np.float64) for episode in episodes]
    turnover = [np.abs(episode.rewards).sum(axis=0) for episode in episodes]
    return np.array(returns), np.array(turnover)


def _has_constant_sum(episodes: list[Episode], sides: Sides) -> bool:
    whole = [episode for episode in episodes if episode.finished]
    returns = _totals(whole or episodes)[0]
    tolerance = 1e-5 * np.abs(returns).max()
    for totals in (returns, side_returns(returns, sides)):
        sums = totals.sum(axis=1)
        constant = sums[0] if len(whole) > 1 else 0  # One game's sum is always constant.
        if np.abs(sums - constant).max() <= tolerance:
            return True
    return False
