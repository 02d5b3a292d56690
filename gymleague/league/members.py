"""The record of one member of a league."""

from dataclasses import dataclass
from typing import Literal

Kind = Literal["learner", "snapshot", "guest", "baseline"]


@dataclass
class Member:
    """One player of a league; its id is its place in the league's list.

    A guest is a frozen player from outside. A baseline is measured against, never trained against.
    """

    name: str
    kind: Kind
    role: str | None = None
    parent: int | None = None
    """The learner that a snapshot was taken of."""
    moves: int = 0
    """The moves that the run had played when a snapshot was taken."""
    phases: int = 0
    """The phases since a learner's last snapshot."""
