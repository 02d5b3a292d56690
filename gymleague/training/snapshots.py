"""A league's frozen players, written to disk and read back as they are needed."""

import copy
import warnings
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from itertools import count
from pathlib import Path

from gymleague.algorithms.contract import Policy
from gymleague.algorithms.task import TEMPERATURES
from gymleague.games.spec import GameSpec
from gymleague.games.teams import side_of_seats
from gymleague.league.selection import MetaStrategy
from gymleague.players.contract import Player
from gymleague.players.lookup import snapshot_path
from gymleague.players.network import NetworkPlayer
from gymleague.players.random import RandomPlayer
from gymleague.players.saved import PLAYER, declared_names, load_policies, save_player, warmed
from gymleague.players.weakened import Weakened
from gymleague.storage import read_tree, write_tree, writing
from gymleague.training.setup.assembly import Setup

CACHE_BYTES = 96 * 2**20
IDS_PER_FORM = 2**24
RANDOM = IDS_PER_FORM - 1
"""The id of random play in a schedule. Larger ids are sampling forms, and smaller ones members."""

Frozen = list[Policy] | Callable[[], Player]
"""A frozen league member: a snapshot's policy for each group, or a function that loads a guest."""


def sampling_id(snapshot: int, temperature: float) -> int:
    """Return the id that seats a snapshot at one of `TEMPERATURES`, or as it is at 0."""
    return snapshot + IDS_PER_FORM * (0, *TEMPERATURES).index(temperature)


class SnapshotStore:
    """Stores snapshots on disk, and caches the `room` most recently used ones in memory."""

    def __init__(self, setup: Setup) -> None:
        self._setup, self._members, self._spec = setup, setup.league.members, setup.game.spec
        self._action_names = declared_names(setup.game)
        size = sum(t.nbytes for policy in setup.policies[0] for t in policy.state_dict().values())
        self.room = min(max(CACHE_BYTES // size, 8), 512)
        self._policies = lru_cache(self.room)(self._read)

    def save(self, member_id: int, policies: Sequence[Policy]) -> None:
        """Write `policies` as the snapshot of a new league member."""
        name, setup = self._members[member_id].name, self._setup
        path = snapshot_path(setup.folder.path, name)
        if path.exists():
            _move_aside(path)
        save_player(
            path, self._spec, setup.record.algorithm, {name: policies}, (), self._action_names
        )

    def deliver(
        self, strategy: MetaStrategy, temperature: float, live: Sequence[Policy] | None
    ) -> None:
        """Write the run's player: the mixture `strategy` or, if that is empty, `live` policies."""
        record, side_of = self._setup.record, side_of_seats(self._setup.record.sides)
        recipe = [
            (weight, [self._members[ids[side]].name for side in side_of])
            for weight, ids in strategy
        ]
        snapshots = {name: self._policies(name) for _, names in recipe for name in names}
        if not snapshots and live:
            snapshots = {self._members[0].name: list(live)}
        exploring = {name: _exploring(own, temperature) for name, own in snapshots.items()}
        if all(exploring.values()):
            snapshots, temperature = exploring, 0.0
        if snapshots:
            file = self._setup.folder.player_file
            save_player(file, self._spec, record.algorithm, snapshots, recipe, self._action_names)
            if temperature:
                write_tree(file, PLAYER, warmed(read_tree(file, PLAYER), temperature))

    def players(self, sparring_with: Sequence[Policy] = ()) -> Callable[[int], Player]:
        """Return a function from league id to player, for one play loop in this process."""
        return players_from(self._frozen, self._spec, self.room, sparring_with)

    def portable(self, member_id: int) -> Frozen:
        """Return a member in a form that needs neither this machine's files nor its GPU."""
        if isinstance(frozen := self._frozen(member_id), list):
            return on_the_cpu(frozen)
        if member_id == RANDOM:
            return frozen
        return self._setup.guests.portable(self._members[member_id].name)

    def _frozen(self, member_id: int) -> Frozen:
        if member_id == RANDOM:
            return partial(RandomPlayer, self._spec)
        form, member_id = divmod(member_id, IDS_PER_FORM)
        member = self._members[member_id]
        if member.kind != "snapshot":
            return partial(self._setup.guests.load, member.name)
        policies = self._policies(member.name)
        if not form:
            return policies
        sampling = partial(Weakened, temperature=TEMPERATURES[form - 1])
        exploring = _exploring(policies, TEMPERATURES[form - 1])
        return exploring or list(map(sampling, policies, self._spec.groups))

    def _read(self, name: str) -> list[Policy]:
        setup = self._setup
        path = snapshot_path(setup.folder.path, name)
        policies = load_policies(path, self._spec, setup.guests.code)
        return [policy.to(setup.machine.device) for policy in policies]


def _exploring(policies: Sequence[Policy], temperature: float) -> list[Policy]:
    """Return the forms that stand for the last of `TEMPERATURES`, if all the policies have one."""
    forms = [form for policy in policies if (form := policy.exploring())]
    return forms if temperature == TEMPERATURES[-1] and len(forms) == len(policies) else []


def _move_aside(path: Path) -> None:
    names = (path.with_name(f"{path.name}.kept{number or ''}") for number in count())
    free = next(name for name in names if not name.exists())
    with writing(free):
        path.rename(free)
    warnings.warn(f"{path} had the name of a new snapshot, and is now {free.name}", stacklevel=2)


def players_from(
    find: Callable[[int], Frozen], spec: GameSpec, room: int, sparring_with: Sequence[Policy] = ()
) -> Callable[[int], Player]:
    """Return a cached function from league id to player. Each play loop needs its own, since a
    player keeps state by slot. Snapshots that are `sparring_with` live policies may play more
    cheaply."""

    def make(member_id: int) -> Player:
        if not isinstance(frozen := find(member_id), list):
            return frozen()
        if sparring_with:
            frozen = [own.sparring(live) for own, live in zip(frozen, sparring_with, strict=True)]
        return NetworkPlayer(spec, frozen)

    return lru_cache(room)(make)


def on_the_cpu(policies: Sequence[Policy]) -> list[Policy]:
    """Return CPU copies of policies, for a machine that may have no GPU."""
    return [copy.deepcopy(policy).cpu() for policy in policies]
