"""Describes a game's teams, how they were determined, and how to declare others."""

from collections.abc import Sequence

_GUESSES = {
    "rewards": "a guess from the rewards in random play",
    "names": "a guess from the agents' names, which the rewards do not contradict",
    "turns": "a guess, since two seats take turns and random play shows no more",
}


def teams_lines(teams: Sequence[Sequence[str]], basis: str) -> list[str]:
    """Return a line that names the teams and, with several seats, one that gives their basis."""
    from gymleague.games.teams import describe_teams

    who, seats = describe_teams(teams), sum(map(len, teams))
    if seats == 1:
        return [who]
    if basis in _GUESSES:
        forms = "together or apart" if seats == 2 else "together, apart or [[a,b],[c,d]]"
        return [who, f"{_GUESSES[basis]}; to correct it, --set game.teams={forms}"]
    return [who, {"declared": "as declared", "stored": "as when the run began"}[basis]]
