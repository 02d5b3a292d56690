"""Tests a match's returns for a favoured side. Letters: M games, P seats, S sides."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from gymleague.arena.match.balance import Seat
from gymleague.games.teams import Sides, side_of_seats, side_returns, team_name
from gymleague.rating.formatting import percent
from gymleague.rating.returns import margin_of_mean, return_bounds, stakes_vary

ALPHA = 0.05
MIN_GAMES = 5
"""The fewest games from which a side may be called favoured, since fewer can agree by luck."""


class Fairness(NamedTuple):
    """The fields of a `Balance` that rest on the returns."""

    seats: list[Seat]
    draws: int
    fair_share: float | None
    by_return: bool
    favoured: list[str]
    verdict: str


class Estimate(NamedTuple):
    mean: float
    low: float | None
    high: float | None


def judge(
    returns: np.ndarray,
    counting: np.ndarray,
    sides: Sides,
    agents: Sequence[str],
    players: list[str],
) -> Fairness:
    """Judge a match by the rows `counting` of `returns` ([M, P]). `players` names each seat's."""
    payoffs = side_returns(returns, sides).astype(np.float32)  # Further digits would break ties.
    best, count = payoffs == payoffs.max(axis=1, keepdims=True), len(sides)
    draws = int(best.all(axis=1).sum()) * (count > 1)
    wins = (best / best.sum(axis=1, keepdims=True))[counting]
    returns, payoffs = returns[counting], payoffs[counting].astype(np.float64)
    rates: list[tuple[float | None, float | None, float | None]] = [(None, None, None)]
    if count > 1:
        rates = [_win_rate(side, ALPHA) for side in wins.T]
    seats = []
    for seat, side in enumerate(side_of_seats(sides)):
        rate, low, high = rates[side]
        seats.append(
            Seat(agents[seat], players[seat], rate, low, high, *_mean(returns[:, seat], ALPHA))
        )
    if count == 1:
        own = _format(_mean(payoffs[:, 0], ALPHA))
        verdict = f"The game has one side, whose mean return is {own}."
        return Fairness(seats, draws, None, True, [], verdict)

    by_return = stakes_vary(payoffs)
    # Bonferroni correction over the sides. Two sides make only one comparison.
    alpha = ALPHA / (count if count > 2 else 1)
    # What each side gets, and what it would get in a fair game.
    leads = payoffs - payoffs.mean(axis=1, keepdims=True) if by_return else wins
    even = 0.0 if by_return else 1 / count
    tested = [(_mean if by_return else _win_rate)(side, alpha) for side in leads.T]
    top, bottom = int(leads.mean(axis=0).argmax()), int(leads.mean(axis=0).argmin())
    enough = len(payoffs) >= MIN_GAMES
    alone = (leads == leads[:, [top]]).all(axis=0).sum() == 1  # No side ties it in every game.
    ahead = enough and alone and (tested[top].low or 0) > even
    behind = enough and (tested[bottom].high or 0) < even

    def standing(side: int, word: str) -> str:
        who = team_name([agents[seat] for seat in sides[side]])
        if len(set(players)) > 1:
            word = f"does {'best' if side == top else 'worst'}, which may be its player's doing"
        if by_return:
            own, mean = _format(_mean(payoffs[:, side], ALPHA)), f"{payoffs.mean():z.3g}"
            return f"{who} {word}: its mean return is {own}, where the mean of all sides is {mean}."
        rate = _win_rate(wins[:, side], ALPHA)
        return (
            f"{who} {word}: it wins {percent(rate.mean)} of the games (95% interval "
            f"{percent(rate.low or 0)} to {percent(rate.high or 0)}), where an even share is "
            f"{percent(1 / count)}."
        )

    if ahead or behind:
        verdict = (
            standing(top, "is favoured") if ahead else standing(bottom, "is at a disadvantage")
        )
    elif not enough:
        verdict = "Too few different games were played to tell whether a seat is favoured."
    elif best.all():
        verdict = "No seat is shown to be favoured: every game was drawn."
    else:
        room = max(lead.high or 0 for lead in tested) - even
        edge = f"{room:.2g} in return" if by_return else f"{100 * room:.1f} points of win rate"
        verdict = f"No seat is shown to be favoured; these games leave room for an edge of {edge}."
    favoured = [agents[seat] for seat in sides[top]] if ahead else []
    return Fairness(seats, draws, 1 / count, by_return, favoured, verdict)


def _win_rate(wins: np.ndarray, alpha: float) -> Estimate:
    """Return the win rate of `wins` ([M]), which may be shared, with an Agresti-Coull interval."""
    z, rate = float(ndtri(1 - alpha / 2)), float(wins.mean())
    games = len(wins) + z * z
    mid = float(wins.sum() + z * z / 2) / games
    margin = z * math.sqrt(((wins @ wins + z * z / 2) / games - mid**2) / games)
    return Estimate(rate, max(min(mid - margin, rate), 0.0), min(max(mid + margin, rate), 1.0))


def _mean(values: np.ndarray, alpha: float) -> Estimate:
    mean = float(values.mean())
    if len(values) < 2:
        return Estimate(mean, None, None)
    margin, (least, most) = margin_of_mean(values, 1 - alpha), return_bounds(values)
    return Estimate(mean, max(mean - margin, least), min(mean + margin, most))


def _format(estimate: Estimate) -> str:
    mean, low, high = estimate
    return f"{mean:z.4g}" + ("" if low is None else f" (95% interval {low:z.4g} to {high:z.4g})")
