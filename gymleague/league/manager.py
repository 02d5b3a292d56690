"""The league manager: members, their payoff table, and who meets whom next."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any, get_args

import numpy as np

from gymleague.errors import InputError, unknown
from gymleague.league.matchmaking import LeagueView, odds
from gymleague.league.members import Kind, Member
from gymleague.league.pfsp import WEIGHTINGS, Weighting
from gymleague.league.roles import Matchmaking, Preset, Role, preset_roles
from gymleague.rating.payoffs import PayoffTable


class LeagueManager:
    """Learners, frozen players and one payoff table, from which opponents are picked.

    `roles` is a preset's name or a list of roles. Without it the league has one learner, trained
    elsewhere, which meets the players that you `add` by PFSP with the given `weighting`. Each game
    of a learner multiplies its earlier results against that opponent by `fade`.

    Members are known by id, their place in `members`. The learners come first.
    """

    def __init__(
        self,
        roles: Preset | Sequence[Role] | None = None,
        *,
        weighting: Weighting = "squared",
        sides: int = 2,
        fade: float = 0.99,
        seed: int | None = None,
    ) -> None:
        if weighting not in WEIGHTINGS:
            raise unknown("weighting", weighting, WEIGHTINGS)
        if roles is None:
            rule = Matchmaking(pool="snapshots", weighting=weighting)
            roles = [Role(name="learner", opponents=[rule])]
        elif isinstance(roles, str):
            if roles not in get_args(Preset):
                raise unknown("league", roles, get_args(Preset))
            roles = preset_roles(roles, weighting)
        self.roles = {role.name: role for role in sorted(roles, key=lambda role: not role.main)}
        if len(self.roles) < len(roles) or not any(role.main for role in roles):
            raise InputError("a league's roles need different names, and one must have main = true")
        self.members = [
            Member(role.name + (str(index + 1) if role.learners > 1 else ""), "learner", role.name)
            for role in self.roles.values()
            for index in range(role.learners)
        ]
        self.learners = list(range(len(self.members)))
        self.payoffs = PayoffTable(sides)
        self.players: dict[int, Any] = {}
        """The player objects that were given to `add`, by member id."""
        self.equilibrium: list[dict[int, float]] = [{} for _ in range(sides)]
        """For each side, the equilibrium weight of each opponent that a learner there can meet."""
        self.fade = fade
        self.rng = np.random.default_rng(seed)

    def add(self, name: str, player: Any = None, kind: Kind = "guest") -> int:
        """Add a frozen player and return its id. Games under way keep their opponents."""
        if any(member.name == name for member in self.members):
            raise InputError(f"the league already has a player named {name!r}; use another name")
        self.members.append(Member(name, kind))
        self.players[len(self.members) - 1] = player
        return len(self.members) - 1

    def snapshot(self, learner: int, moves: int) -> int:
        """Register a snapshot of a learner and return its id. The caller stores its weights."""
        parent = self.members[learner]
        name = f"{parent.name}-{len(self.ids('snapshot')) + 1:04d}"
        self.members.append(Member(name, "snapshot", parent.role, learner, moves))
        parent.phases = 0
        return len(self.members) - 1

    def ids(self, *kinds: Kind) -> list[int]:
        """Return the ids of the members of these kinds, oldest first."""
        return [index for index, member in enumerate(self.members) if member.kind in kinds]

    def role_of(self, member: int) -> Role:
        """Return the role of a learner, or of the learner that a snapshot was taken of."""
        return self.roles[self.members[member].role or ""]

    def win_rates(self, learner: int = 0) -> dict[str, float]:
        """Return a learner's win rate against each frozen player, by name; 0.5 when unplayed."""
        rates = self._view(learner, 0).win_rates
        return {self.members[i].name: float(rates[i]) for i in self.ids("snapshot", "guest")}

    def odds(self, learner: int = 0, side: int = 0) -> np.ndarray:
        """Return the probability that a learner on `side` meets each member: [members] float64."""
        return odds(self.role_of(learner).opponents, self._view(learner, side))

    def lineup(
        self, learner: int, side: int, most: int, draw: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the ids and probabilities of a few opponents, of which at most `most` are frozen.

        Few opponents at a time keep inference batches large. Over many lineups, each with its own
        `draw` in [0, 1), each opponent is met as often as `odds` says.
        """
        probabilities = self.odds(learner, side)
        frozen = probabilities[len(self.learners) :]
        if np.count_nonzero(frozen) > most:
            total = np.cumsum(frozen)
            marks = (draw + np.arange(most)) / most * total[-1]
            picks = np.searchsorted(total, marks, side="right")
            frozen[:] = np.bincount(picks, minlength=len(frozen)) * total[-1] / most
        return np.flatnonzero(probabilities), probabilities[probabilities > 0]

    def record(self, player: int, opponent: int, side: np.ndarray, returns: np.ndarray) -> None:
        """Record N games: the player's `side` in each ([N]), and all sides' `returns` ([N, S])."""
        learning = min(player, opponent) < len(self.learners)
        if player != opponent or not learning:
            self.payoffs.record(player, opponent, side, returns, self.fade if learning else 1.0)

    def end_phase(self) -> list[int]:
        """Count a phase for every learner, and return those that are due for a snapshot."""
        due = []
        for learner in self.learners:
            role, view = self.role_of(learner), self._view(learner, 0)
            targets = view.live_mains if role.targets == "mains" else view.frozen
            winning = targets.any() and view.win_rates[targets].min() > role.snapshot_above
            self.members[learner].phases += 1
            if winning or self.members[learner].phases >= role.patience:
                due.append(learner)
        return due

    def resets(self, learner: int) -> bool:
        """Decide whether a learner starts afresh after its snapshot; if so, clear its results."""
        if reset := self.rng.random() < self.role_of(learner).reset:
            self.payoffs.forget(learner)
        return reset

    def state(self) -> dict[str, Any]:
        """Return the checkpoint state. It leaves out the player objects given to `add`."""
        return {
            "roles": [role.model_dump() for role in self.roles.values()],
            "members": [asdict(member) for member in self.members],
            "payoffs": self.payoffs.state(),
            "equilibrium": [list(mixture.items()) for mixture in self.equilibrium],
            "fade": self.fade,
            "rng": self.rng.bit_generator.state,
        }

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> "LeagueManager":
        """Rebuild a league from what `state` returned."""
        roles = [Role(**role) for role in state["roles"]]
        league = cls(roles, sides=len(state["equilibrium"]), fade=state["fade"])
        league.members = [Member(**member) for member in state["members"]]
        league.payoffs.restore(state["payoffs"])
        league.equilibrium = [dict(mixture) for mixture in state["equilibrium"]]
        league.rng.bit_generator.state = state["rng"]
        return league

    def _view(self, learner: int, side: int) -> LeagueView:
        members, mains = self.members, {name for name, role in self.roles.items() if role.main}
        equilibrium = np.zeros(len(members))
        equilibrium[list(self.equilibrium[side])] = list(self.equilibrium[side].values())
        return LeagueView(
            learner=learner,
            win_rates=self.payoffs.between([learner], range(len(members))).over_sides().win_rate[0],
            frozen=np.array([member.kind in ("snapshot", "guest") for member in members]),
            main=np.array([member.role in mains for member in members]),
            parents=np.array([-1 if m.parent is None else m.parent for m in members]),
            equilibrium=equilibrium,
        )
