"""What random play shows of a game: its teams, its length, its scale and its speed."""

import math
import time
from dataclasses import dataclass, replace
from itertools import accumulate

import numpy as np

from gymleague.errors import InputError
from gymleague.games.contract import Game
from gymleague.games.inspection.privacy import conceals_moves, sees_private_values
from gymleague.games.inspection.survey import (
    BATCH,
    CHANCE_STEPS,
    Episode,
    Survey,
    random_actions,
    seed_matters,
)
from gymleague.games.inspection.team_guess import Basis, guess_sides, sides_paid_alike
from gymleague.games.inspection.time_limit import TimeLimit
from gymleague.games.teams import Sides, declared_sides, side_returns
from gymleague.parallel.global_random import seeded_globals

MAX_SECONDS = 20.0
BULK_BATCH = 64
TEAM_SECONDS = 10.0
"""The further time that games on shared seeds may take, where teams are not declared."""
BLANK_PICTURES = (
    "every observation in random play was the same picture, so a network would learn blind; "
    "draw the game before each observation"
)
DECLARE_TEAMS = (
    "say so with --set game.teams=together, apart or [[a,b],[c,d]] (teams= in Python), or with "
    'metadata["teams"] in the game'
)


@dataclass(frozen=True)
class Profile:
    """A game's statistics in seeded random play. All but the speed repeat, unless `hurried`."""

    sides: Sides
    """The seats of each team."""
    zero_sum: bool
    """Whether the sides' returns add up to a constant, be it 0 or not."""
    turn_based: bool
    chance: bool
    """Whether the game is stochastic: the same moves give different games under different seeds."""
    masked: bool
    """Whether any action was ever illegal."""
    mean_steps: float
    """The mean length of a game. An unfinished game counts with the steps that were played."""
    min_steps: int
    mean_moves: float
    """The mean number of decisions in a game, by all seats together."""
    dense_rewards: bool
    """Whether rewards come before a game's last step."""
    seconds_per_move: float
    observations: list[np.ndarray]  # For each group, [N, D]
    episodes: list[Episode]
    basis: Basis = "declared"
    """The evidence for `sides`: a declaration, rewards, names, two seats' turns, or nothing."""
    hurried: bool = False
    """Whether the game was so slow that the clock, and not a count of moves, ended play."""
    chance_known: bool = True
    """Whether the test for `chance` finished before time ran out."""
    hides: bool | None = None
    """Whether seats that take turns hide cards or moves; None if it was not tested."""
    unexplained_masks: float = 0.0
    """The share of decisions whose observation had come before with another action mask."""
    blank: bool = False
    """Whether the seats observe pictures, which never changed."""
    info_keys: tuple[str, ...] = ()
    """The names of the numbers in the infos with which games ended."""

    @property
    def ended(self) -> bool:
        """Whether any game was seen to its end. If not, its length and result are unknown."""
        return any(episode.finished for episode in self.episodes)

    @property
    def opening(self) -> int:
        """The number of random opening steps needed to vary games between deterministic players."""
        varies_by_moves = self.turn_based and len(self.sides) > 1 and not self.chance
        return 2 if varies_by_moves and self.min_steps > 4 else 0

    def return_scale(self, gamma: float) -> float:
        """Return the root mean square of the discounted returns from all decisions."""
        returns: list[float] = []
        for episode in self.episodes:
            for acting, rewards in zip(episode.acting.T, episode.rewards.T, strict=True):
                if acting.any():
                    paid = np.add.reduceat(rewards.astype(np.float64), np.flatnonzero(acting))
                    returns += accumulate(paid[::-1], lambda later, now: now + gamma * later)
        return float(np.sqrt(np.mean(np.square(returns))))


def sides_of(game: Game) -> Sides:
    """Return a game's sides. It is profiled only if it has several seats and declares no teams."""
    if game.teams is None and len(game.spec.agents) > 1:
        return profile_game(game).sides
    return declared_sides("apart" if game.teams is None else game.teams, game.spec.agents)


def profile_game(game: Game, seconds: float = MAX_SECONDS, *, ask: bool = True) -> Profile:
    """Profile a game by a bounded number of random moves, played for at most `seconds`.

    If play does not show the teams, `InputError` asks for them. Without `ask`, each seat is then a
    side, and the `basis` is "nothing".
    """
    agents, seconds = game.spec.agents, math.inf if game.compiled else seconds
    teams = game.teams
    if teams is None and (len(agents) == 1 or game.declared.cooperative):
        teams = "together"
    declared = None if teams is None else declared_sides(teams, agents)
    profile, played = _play(game, seconds, follow=True)
    basis: Basis = "declared"
    sides, basis = (declared, basis) if declared else _find_sides(game, profile, played)
    if ask and basis == "nothing":
        raise InputError(
            f"random play of {game.spec.name} does not show who plays with whom; {DECLARE_TEAMS}"
        )
    zero_sum = len(sides) > 1 and _has_constant_sum(played, sides)
    profile = _with_bulk_speed(profile, game.bulk) if game.bulk else profile
    return replace(profile, sides=sides, basis=basis, zero_sum=zero_sum)


def _with_bulk_speed(profile: Profile, bulk: Game) -> Profile:
    """Return a profile with the speed of random play in the game's `bulk` form."""
    rng, seconds, steps = np.random.default_rng(0), 0.0, 0
    with seeded_globals(0), bulk.open(BULK_BATCH) as games:
        while steps < 32 and seconds < 1:
            actions = random_actions(games, rng.random(games.acting.shape))
            began, free = time.perf_counter(), np.flatnonzero(~games.acting[:, 0])
            if steps:
                games.step(actions)
            games.reset(free, np.zeros_like(free))
            seconds, steps = seconds + (time.perf_counter() - began) * bool(steps), steps + 1
    return replace(profile, seconds_per_move=seconds / (steps - 1) / BULK_BATCH)


def _find_sides(game: Game, profile: Profile, played: list[Episode]) -> tuple[Sides, Basis]:
    """Return the sides of a game that declares none, playing it again on shared seeds if needed."""
    agents, (returns, turnover) = game.spec.agents, _totals(played)
    apart = declared_sides("apart", agents)
    contest = np.ptp(returns, axis=1).any() and _has_constant_sum(played, apart)
    if contest and len(agents) == 2:
        return apart, "rewards"
    steps = [len(episode.acting) for episode in played]
    luckless = profile.chance_known and not profile.chance and max(steps) <= CHANCE_STEPS
    if not luckless and turnover.any():
        with seeded_globals(0), game.open(BATCH) as games:
            limit = TimeLimit(math.inf if game.compiled else TEAM_SECONDS, "Finding the teams")
            played = list(Survey(games, limit, follow=True).play(same_luck=True))
        steps = [len(episode.acting) for episode in played]
    # Games that were cut short can be compared only with others that were cut at the same step.
    labels = [f"{luckless or e.seed} {e.finished or len(e.acting)}" for e in played]
    sides, basis = guess_sides(agents, *_totals(played), np.array(steps), np.array(labels))
    if basis != "nothing":
        return sides, basis
    if contest or game.declared.cooperative is False:
        return apart, "rewards"
    return apart, "turns" if profile.turn_based and len(agents) == 2 else "nothing"


def brief_profile(game: Game) -> Profile:
    """Return the shorter profile that a tournament of format version 1 needs in order to resume.

    It plays no long game to its end, and takes seats for a team only if their returns are equal.
    """
    return _play(game, math.inf, follow=False)[0]


def _play(game: Game, seconds: float, follow: bool) -> tuple[Profile, list[Episode]]:
    """Return a profile whose teams are the seats with equal returns, and every episode begun."""
    limit = TimeLimit(seconds, f"Watching random play of {game.spec.name}")
    with seeded_globals(0), game.open(BATCH) as games:
        chance = seed_matters(games, limit)  # First, so that making the games is not timed.
        survey = Survey(games, limit, follow)
        episodes = played = list(survey.play())
        seats, hides = len(game.spec.agents), None
        turn_based = seats > 1 and all(e.acting.sum(axis=1).max() == 1 for e in played)
        if turn_based and follow and game.declared.perfect_information is None:
            if len(game.spec.groups) == 1:
                hides = sees_private_values(survey.samples()[0], *survey.deciders())
            hides = hides or conceals_moves(games, limit) or hides
    if survey.narrowed:  # The paused games would pass for short ones.
        longest = max(len(episode.acting) for episode in played)
        episodes = [e for e in played if e.finished or len(e.acting) == longest]
    whole = [episode for episode in episodes if episode.finished] or episodes
    sides = sides_paid_alike(*_totals(played))
    profile = Profile(
        sides=sides,
        zero_sum=len(sides) > 1 and _has_constant_sum(played, sides),
        turn_based=turn_based,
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
        hides=hides,
        unexplained_masks=survey.unexplained_masks / survey.moves,
        blank=not survey.varied and all(group.image for group in game.spec.groups),
        info_keys=tuple(survey.info_keys),
    )
    return profile, played


def _totals(episodes: list[Episode]) -> tuple[np.ndarray, np.ndarray]:
    """Return each seat's return, and its sum of absolute rewards, in each game: both [N, P]."""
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
