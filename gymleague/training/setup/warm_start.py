"""A new run that starts from a trained player's weights, as far as they fit its game."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from gymleague.algorithms.contract import Policy
from gymleague.algorithms.parts.seat_switch import SeatSwitch
from gymleague.algorithms.registry import name_of
from gymleague.errors import InputError
from gymleague.games.contract import Game
from gymleague.games.spec import GameSpec, SeatGroup
from gymleague.nn.sources import NEW, Sources, matched
from gymleague.nn.transplant import Transplant
from gymleague.players.trained import load_trained
from gymleague.players.user_code import UserCode, resolve
from gymleague.players.weakened import Weakened
from gymleague.training.setup.config_input import GivenConfig

MOST_RESCALING = 4
"""If rewards have changed by more than this factor, the old values are read in the new units."""


class WarmStart:
    """Copies a trained player's weights into new policies. A mixture gives its likeliest member."""

    def __init__(self, source: str | Path, game: Game, code: UserCode) -> None:
        player = load_trained(source, code._replace(sensor=resolve(code.sensor)))
        member: Any = max(player.members, key=lambda pair: pair[0])[1]
        self._source, self._algorithm, self._spec = source, member.algorithm, game.spec
        old = player.spec
        if old.action_bins and game.spec.action_bins != old.action_bins:
            raise InputError(f"{source} has bins; add --set game.action_bins={old.action_bins}")
        seats = _seat_sources(game.spec, old)
        # Each group goes on from the old seat of its first; a group of new seats, from the first.
        models = [max(int(seats[group.seats[0]]), 0) for group in game.spec.groups]
        self._groups = [old.groups[old.group_of[seat]] for seat in models]
        self._policies = [_in_seat(member.policies[old.group_of[seat]], seat) for seat in models]
        pairs = zip(game.spec.groups, self._groups, strict=True)
        self._sources = [Sources.between(group, was, seats) for group, was in pairs]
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
        for index, (new, old) in enumerate(zip(policies, self._policies, strict=True)):
            group, was = self._spec.groups[index], self._groups[index]
            transplant = Transplant(new, old, sources := self._sources[index])
            if inherit := getattr(new, "inherit", None):
                inherit(old, transplant)
            else:
                ends = (sources.values, was.width), (sources.actions, was.actions.count)
                transplant.take_own(new, old, *ends)
            transplant.finish()
            kept += transplant.kept
            whose = f" for {self._spec.agents[group.seats[0]]}" if len(policies) > 1 else ""
            self.kept.append(f"Kept from {self._source}{whose}: {_told(transplant, group, was)}.")
            if sources.guesses:
                self.kept.append(f"It is a guess that {', and that '.join(sources.guesses)}.")
        if not kept and any(list(policy.parameters()) for policy in policies):
            raise InputError(
                f"the network of {self._source} has another shape than these settings give; "
                "use the settings that it was trained with"
            )


def _seat_sources(new: GameSpec, old: GameSpec) -> np.ndarray:
    """Return each seat's old index, matched by name or, if none match, by order: [P] int64."""
    by_name = matched(new.agents, old.agents)
    by_place = matched(range(len(new.agents)), range(len(old.agents)))
    return by_place if (by_name == NEW).all() else by_name


def _in_seat(policy: Policy, seat: int) -> Policy:
    policy = policy.by_seat[seat] if isinstance(policy, SeatSwitch) else policy
    return policy.full if isinstance(policy, Weakened) else policy


def _told(transplant: Transplant, group: SeatGroup, was: SeatGroup) -> str:
    sources = transplant.sources
    parts = [_count(sources.values, was.width, "observed value")]
    if group.actions.count and was.actions.count:
        parts.append(_count(sources.actions, was.actions.count, "action"))
    elif sources.options or was.actions.choices:
        options = np.concatenate([sources.values[:0], *sources.options])
        parts.append(_count(options, sum(was.actions.choices), "option"))
    if len(sources.continuous) or len(was.actions.low):
        parts.append(_count(sources.continuous, len(was.actions.low), "continuous action"))
    weights = sum(tensor.numel() for tensor in transplant.new.parameters())
    share = (
        f"all {weights:,}" if transplant.kept == weights else f"{transplant.kept:,} of {weights:,}"
    )
    return f"{share} weights, for {' and '.join(parts)}"


def _count(sources: np.ndarray, before: int, thing: str) -> str:
    kept = len(np.unique(sources[sources != NEW]))
    changes = {"new": len(sources) - kept, "gone": before - kept}
    notes = ", ".join(f"{count:,} {change}" for change, count in changes.items() if count)
    return f"{kept:,} {thing}{'s' * (kept != 1)}" + (f" ({notes})" if notes else "")
