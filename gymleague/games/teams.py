"""Which seats play together. A *side* is one team, or one seat that has no teammate."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from gymleague.errors import InputError, unknown

Sides = tuple[tuple[int, ...], ...]

_FORMS = 'give together, apart, or lists of agents such as [["red_0","red_1"],["blue_0"]]'
_BARE_LISTS = re.compile(r"\[(\s*\[[^][]+]\s*(,\s*)?)+]")
"""Matches lists of agents whose quotes a shell has removed: [[red_0,red_1],[blue_0]]."""


def side_of_seats(sides: Sequence[Sequence[int]]) -> np.ndarray:
    """Return the index of each seat's side: [P] int64."""
    side_of = {seat: side for side, seats in enumerate(sides) for seat in seats}
    return np.array([side_of[seat] for seat in sorted(side_of)])


def side_returns(returns: np.ndarray, sides: Sequence[Sequence[int]]) -> np.ndarray:
    """Average `returns` ([N, P]) over the seats of each side, to give [N, S]."""
    return np.stack([returns[:, list(side)].mean(axis=1) for side in sides], axis=1)


def team_name(agents: Sequence[str]) -> str:
    """Return a short name for a team, made from its agents' names."""
    if len(agents) > 4:
        return f"{agents[0]} + ... + {agents[-1]} ({len(agents):,} seats)"
    return " + ".join(agents)


def describe_teams(teams: Sequence[Sequence[str]]) -> str:
    """Return one line that says who plays against whom."""
    names = list(map(team_name, teams))
    if len(names) == 1:
        return f"one team of {names[0]}" if len(teams[0]) > 1 else "one side, scored by return"
    if len(names) > 6:
        return f"{len(names):,} sides, from {names[0]} to {names[-1]}"
    return " against ".join(names)


def teams_of(sides: Sequence[Sequence[int]], agents: Sequence[str]) -> list[list[str]]:
    """Return the agents' names for each side, as `game.teams` would declare them."""
    return [[agents[seat] for seat in side] for side in sides]


def sides_by_label(labels: Sequence[Any]) -> Sides:
    """Group the seats with equal labels into sides, in the order of their first seats."""
    sides: dict[Any, list[int]] = {}
    for seat, label in enumerate(labels):
        sides.setdefault(label, []).append(seat)
    return tuple(map(tuple, sides.values()))


def declared_sides(teams: Any, agents: Sequence[str]) -> Sides:
    """Parse and check a value of `game.teams` or `metadata["teams"]`, and return its sides."""
    if isinstance(teams, str) and teams in ("together", "apart"):
        return sides_by_label([teams == "together" or agent for agent in agents])
    if isinstance(teams, str) and _BARE_LISTS.fullmatch(teams):
        lists = re.findall(r"\[([^][]*)]", teams)
        teams = [[agent.strip(" '\"") for agent in team.split(",")] for team in lists]
    if not _is_list(teams) or not all(map(_is_list, teams)):
        shown = json.dumps(teams, default=repr, skipkeys=True, ensure_ascii=False)
        raise InputError(f"game.teams is {shown[:80]}; {_FORMS}")
    named = [(str(agent), side) for side, team in enumerate(teams) for agent in team]
    for agent, times in Counter(agent for agent, _ in named).items():
        if agent not in agents:
            raise unknown("agent in game.teams", agent, agents)
        if times > 1:
            raise InputError(f"game.teams names {agent!r} {times} times; put it in one team")
    side_of = dict(named)
    for agent in agents:
        if agent not in side_of:
            raise InputError(
                f"game.teams leaves out {agent!r}; put every agent in a team, if only of one"
            )
    return sides_by_label([side_of[agent] for agent in agents])


def _is_list(value: Any) -> bool:
    return isinstance(value, list | tuple | set | frozenset) and len(value) > 0
