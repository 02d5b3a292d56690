"""A new run that starts from a trained player's weights, as far as they fit its game."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from gymleague.algorithms.contract import Policy
from gymleague.algorithms.parts.seat_switch import SeatSwitch
from gymleague.algorithms.registry import name_of
from gymleague.errors import InputError
from gymleague.games.board.layout import BoardLayout
from gymleague.games.contract import Game
from gymleague.games.spec import SeatGroup
from gymleague.nn.sources import NEW, Sources, paired
from gymleague.nn.warm_start import Labelled, copy_weights
from gymleague.players.saved import PLAYER, declared_names
from gymleague.players.trained import load_trained
from gymleague.players.user_code import UserCode, resolve
from gymleague.players.weakened import Weakened
from gymleague.storage import read_tree
from gymleague.training.setup.config_input import GivenConfig

MOST_RESCALING = 4
"""If rewards have changed by more than this factor, the old values are read in the new units."""


class WarmStart:
    """Copies a trained player's weights into new policies. A mixture gives its likeliest member."""

    def __init__(
        self, source: str | Path, game: Game, layout: BoardLayout | None, code: UserCode
    ) -> None:
        player = load_trained(source, code._replace(sensor=resolve(code.sensor)))
        member: Any = max(player.members, key=lambda pair: pair[0])[1]
        self._source, self._algorithm, self._spec = source, member.algorithm, game.spec
        old = player.spec
        if old.action_bins and game.spec.action_bins != old.action_bins:
            raise InputError(f"{source} has bins; add --set game.action_bins={old.action_bins}")
        seats = paired(game.spec.agents, old.agents, [])
        names, old_names = declared_names(game), read_tree(member.file, PLAYER)["action_names"]
        self._groups, self._policies, self._sources, self._old = [], [], [], []
        for group in game.spec.groups:
            # A group goes on from the old seat of its first; a group of new seats, from the first.
            seat = max(int(seats[group.seats[0]]), 0)
            was = old.groups[old.group_of[seat]]
            policy = _in_seat(member.policies[old.group_of[seat]], seat)
            sources = Sources.between(group, was, seats, (names[group.seats[0]], old_names[seat]))
            if board := getattr(policy, "layout", None):
                if layout is None:
                    raise InputError(
                        f"{source} has a network for boards, and {game.spec.name} shows no board; "
                        'declare metadata["board"], or leave out --from'
                    )
                sources = sources if layout.grid == board.grid else sources.on_board(layout, board)
            self._groups.append(was)
            self._policies.append(policy)
            self._sources.append(sources)
            self._old.append(
                Labelled(policy, Sources.between(was, was, np.arange(len(old.agents))))
            )
        if all((sources.values == NEW).all() for sources in self._sources):
            raise InputError(
                f"{source} was made for {old}, and the game is {game.spec}; no observed value is "
                "the same, so leave out --from"
            )
        if (code.network is not None) != self._policies[0].architecture.get("custom", False):
            raise InputError(f"{source} has a built-in network; leave out --network, or --from")
        self.value_scale = float(self._policies[0].value_unit)
        self.kept: list[str] = []
        """Sentences for the user that say what `give` copied and what it assumed."""

    def scale_for(self, profiled: float) -> float:
        """Return the old value unit, or the new game's `profiled` one if they are far apart."""
        near = 1 / MOST_RESCALING <= profiled / self.value_scale <= MOST_RESCALING
        return self.value_scale if near or not profiled else profiled

    def shaped(self, given: GivenConfig) -> GivenConfig:
        """Return the `given` config with the trained player's algorithm and network shape."""
        kind = next((one for one in given.candidates if name_of(one) == self._algorithm), None)
        if kind is None:
            raise InputError(
                f"{self._source} was trained by {self._algorithm}; use that algorithm and its "
                "settings, or leave out --from"
            )
        sections, shape = given.candidates[kind], dict(self._policies[0].architecture)
        shape |= shape.get("tower") or {"channels": 0}
        if learner := getattr(sections, "learner", None):
            known = {key: shape[key] for key in type(learner).model_fields if key in shape}
            pairs = zip(self._spec.groups, self._groups, strict=True)
            if "grids" in known and any(was.image and group.grids for group, was in pairs):
                known["grids"] = not known.get("patterns")  # The image has become one field.
            for key in sorted(known.keys() & learner.model_fields_set):
                if getattr(learner, key) != known[key]:
                    raise InputError(
                        f"the network of {self._source} has another shape, with learner.{key}="
                        f"{known[key]}; leave out that setting, or --from"
                    )
            sections = sections.model_copy(update={"learner": learner.completed(**known)})
        return GivenConfig(given.config, given.algorithm or self._algorithm, {kind: sections})

    def give(self, policies: Sequence[Policy]) -> None:
        """Fill new policies with the weights that fit."""
        self.kept, kept = [], 0
        for index, (new, sources) in enumerate(zip(policies, self._sources, strict=True)):
            kept += (copied := copy_weights(Labelled(new, sources), self._old[index]))
            weights = sum(tensor.numel() for tensor in new.parameters())
            share = f"all {weights:,}" if copied == weights else f"{copied:,} of {weights:,}"
            agent = self._spec.agents[self._spec.groups[index].seats[0]]
            self.kept.append(
                f"Kept from {self._source}{f' for {agent}' if len(policies) > 1 else ''}: "
                f"{share} weights, for {_told(sources, self._groups[index])}."
            )
            if sources.guesses:
                self.kept.append(f"It is a guess that {', and that '.join(sources.guesses)}.")
        if not kept and any(list(policy.parameters()) for policy in policies):
            raise InputError(
                f"the network of {self._source} has another shape than these settings give; "
                "use the settings that it was trained with"
            )


def _in_seat(policy: Policy, seat: int) -> Policy:
    policy = policy.by_seat[seat] if isinstance(policy, SeatSwitch) else policy
    return policy.full if isinstance(policy, Weakened) else policy


def _told(sources: Sources, was: SeatGroup) -> str:
    numbered = sources.actions and was.actions.count
    parts = {
        "observed value": (sources.values.tolist(), was.width),
        "action": (sources.actions, was.actions.count) if numbered else ([], 0),
        "option": ([], 0) if numbered else (sources.options, sum(was.actions.choices)),
        "continuous action": (sources.continuous.tolist(), len(was.actions.low)),
    }
    return " and ".join(_count(*part, thing) for thing, part in parts.items() if any(part))


def _count(sources: Sequence[Any], before: int, thing: str) -> str:
    kept = len({source for source in sources if NEW not in np.atleast_1d(source)})
    changes = {"new": len(sources) - kept, "gone": before - kept}
    notes = ", ".join(f"{count:,} {change}" for change, count in changes.items() if count)
    return f"{kept:,} {thing}{'s' * (kept != 1)}" + (f" ({notes})" if notes else "")
