"""The anchor, which fixes one player's rating."""

from gymleague.errors import InputError


def parse_anchor(anchor: str | tuple[str, float] | None) -> tuple[str, float] | None:
    """Return a player's name and its Elo, from such a pair or from text such as `random=0`."""
    if anchor is None:
        return None
    try:
        name, elo = anchor.rsplit("=", 1) if isinstance(anchor, str) else anchor
        return name.strip(), float(elo)
    except (ValueError, TypeError, AttributeError):
        raise InputError(f"{anchor!r} is no anchor; write NAME=ELO, as in random=0") from None
