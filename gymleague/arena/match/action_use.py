"""Counts how often each seat takes each numbered action when it is legal."""

from collections import defaultdict

import numpy as np

from gymleague.arena.match.balance import ActionUse
from gymleague.games.spec import GameSpec
from gymleague.games.teams import team_name
from gymleague.games.words.api import Words
from gymleague.players.contract import Player, Turn, by_value
from gymleague.rating.formatting import listed

MIN_CHOICES = 10
"""An action is called never or always taken only if the seat had a choice this often."""
MAX_LISTED = 256
"""With more actions than this, only those that were ever legal are listed."""
MAX_FINDINGS = 12


class ActionCounts:
    """Counts for each seat, [3, A] int64, of when an action was legal, chosen and forced."""

    def __init__(self, spec: GameSpec) -> None:
        self._agents = spec.agents
        sizes = [spec.groups[group].actions.count for group in spec.group_of]
        self._counts = [np.zeros((3, size), np.int64) for size in sizes]

    def add(self, turn: Turn, actions: np.ndarray) -> None:
        """Count the `actions` that a player chose for a turn."""
        for seat, rows in by_value(turn.seats):
            legal, chosen, forced = self._counts[seat]
            if len(legal):
                masks = turn.masks[rows]
                legal += masks.sum(axis=0)
                np.add.at(chosen, actions[rows], 1)
                forced += masks[masks.sum(axis=1) == 1].sum(axis=0)

    def uses(self, words: Words) -> list[ActionUse]:
        """Return the counts of each action, ordered by seat and then by action."""
        return [
            ActionUse(agent, action, words.action(seat, action), legal, chosen)
            for seat, (agent, counts) in enumerate(zip(self._agents, self._counts, strict=True))
            for action, (legal, chosen, _) in enumerate(counts.T.tolist())
            if legal or counts.shape[1] <= MAX_LISTED
        ]

    def findings(self, words: Words) -> list[str]:
        """Describe the actions that were never or always taken, grouping seats that agree."""
        agents_of = defaultdict(list)
        for seat, (legal, chosen, forced) in enumerate(self._counts):
            free = legal - forced >= MIN_CHOICES
            for when, which in [("Never", chosen == forced), ("Always", chosen == legal)]:
                if names := [words.action(seat, a) for a in np.flatnonzero(free & which).tolist()]:
                    agents_of[when, listed(names, 12)].append(self._agents[seat])
        sentences = []
        for (when, what), agents in agents_of.items():
            by = "" if len(agents) == len(self._agents) else f" by {team_name(agents)}"
            sentences.append(f"{when} taken{by} where there was a choice: {what}.")
        if not any(counts.size for counts in self._counts):
            return ["The actions are continuous or too many to number, so they are not counted."]
        if more := len(sentences[MAX_FINDINGS:]):
            return [*sentences[:MAX_FINDINGS], f"There are {more:,} more such findings."]
        return sentences or ["No action is shown to be never or always taken."]


class CountedPlayer(Player):
    """A player whose choices are counted. Those of a random opening never reach it."""

    def __init__(self, player: Player, counts: ActionCounts) -> None:
        super().__init__(player.spec)
        self._player, self._counts = player, counts

    def begin(self, slots: np.ndarray, rng: np.random.Generator) -> None:
        self._player.begin(slots, rng)

    def choose(self, turn: Turn) -> np.ndarray:
        self._counts.add(turn, actions := self._player.choose(turn))
        return actions
