"""The sentences that say who leads, for the terminal and the report alike."""

from typing import NamedTuple

from gymleague.rating.formatting import in_brackets, listed, number, opening_note, percent, whole
from gymleague.rating.standings import Gauntlet, SprtResult, Standing, Standings


class Headline(NamedTuple):
    """A claim and its supporting figures. `leader` is None unless the games show one at 95%."""

    claim: str
    detail: str
    leader: str | None = None


def headline(standings: Standings) -> Headline:
    """Sum up the standings in one sentence, followed by the figures behind it."""
    found = _claim(standings)
    return found._replace(detail=(found.detail + opening_note(standings.opening)).strip())


def _claim(standings: Standings) -> Headline:
    players = standings.players
    if not players:
        return Headline("No game has been played yet.", "")
    if len(players) == 1:
        return _alone(players[0])
    if standings.sprt:
        return _tested(standings, standings.sprt)
    if standings.pairs and all(pair.wins == pair.losses == 0 for pair in standings.pairs):
        return _drawn(standings)
    if standings.gauntlet:
        return _gauntlet(standings, standings.gauntlet)
    first, second = players[:2]
    if len({p.group for p in players if p.provisional == first.provisional}) > 1:
        return Headline(
            "No leader can be named: some players never met, even through others.",
            "Ratings compare only within a group.",
        )
    if first.name in standings.cycle:
        cycle = " beats ".join([*standings.cycle, standings.cycle[0]])
        return Headline(f"No player is best against all: {cycle}.", _figures(standings))
    if second.provisional and not first.provisional:
        return Headline(
            f"Only {first.name} has played enough games to be ranked.", _figure(standings, first)
        )
    if len(close := standings.contenders) > 1:
        who = " and ".join(close) if len(close) == 2 else listed(close, most=4)
        return Headline(f"No clear leader: the games do not separate {who}.", _figures(standings))
    field = f"against {second.name}" if len(players) == 2 else f"among {len(players):,} players"
    if standings.ranked_by == "return" and first.mean_return is not None:
        result = f"with a mean return of {number(first.mean_return)}"
    elif first.win_rate is not None:
        result = f"winning {percent(first.win_rate)} of its games"
    else:
        result = f"scoring {percent(first.score)}"
    return Headline(f"{first.name} ranks first, {result} {field}.", _figures(standings), first.name)


def _alone(player: Standing) -> Headline:
    if player.mean_return is None:
        return Headline(f"{player.name} has finished no game.", "")
    ends = in_brackets(player.return_low, player.return_high)
    return Headline(
        f"{player.name} gets a mean return of {number(player.mean_return)}{ends}.",
        f"That is from {player.games:,} games.",
    )


def _tested(standings: Standings, sprt: SprtResult) -> Headline:
    player, opponent = sprt.player or "the first player entered", sprt.opponent or "the second"
    elo0, elo1 = sprt.test.elo0, sprt.test.elo1
    lead = f"the lead of {player} over {opponent}"
    claim = {
        "H1": f"SPRT accepts H1: {lead} is more than {elo0:g} Elo.",
        "H0": f"SPRT accepts H0: {lead} is less than {elo1:g} Elo.",
        None: f"SPRT is undecided on {lead}; it needs more games.",
    }[sprt.accepted]
    lower, upper = sprt.test.bounds
    detail = (
        f"It tests {elo0:g} Elo (H0) against {elo1:g} (H1); the log-likelihood ratio is "
        f"{sprt.log_likelihood_ratio:.2f}, with bounds {lower:.2f} and {upper:.2f}. "
    )
    shown = sprt.accepted == "H1" and elo0 >= 0 and standings.ranked_by == "elo"
    return Headline(claim, detail + _figures(standings), sprt.player if shown else None)


def _drawn(standings: Standings) -> Headline:
    if standings.solo:
        claim = "The players got the same return on every seed."
    elif standings.games == 1:
        claim = "The only game was drawn."
    else:
        claim = f"All {standings.games:,} games were drawn."
    return Headline(claim, "They do not show that any player is stronger.")


def _gauntlet(standings: Standings, gauntlet: Gauntlet) -> Headline:
    count = len(standings.players) - 1
    verdicts = [
        f"{verb} {listed(names, most=4)}"
        for verb, names in [
            ("clearly beats", gauntlet.beats),
            ("clearly loses to", gauntlet.loses_to),
            ("is too close to call against", gauntlet.undecided),
        ]
        if names
    ]
    by = " by mean return" * (standings.ranked_by == "return")
    return Headline(
        f"{gauntlet.player} {'; '.join(verdicts)}.",
        f"Its {count:,} opponents did not meet each other, so their order{by} rests only on "
        f"their games against {gauntlet.player}.",
        gauntlet.player if len(gauntlet.beats) == count else None,
    )


def _figures(standings: Standings) -> str:
    first, second = standings.players[:2]
    by_return = standings.ranked_by == "return"
    if (lead := standings.lead) and not by_return:
        return (
            f"{first.name} leads {second.name} by {lead.elo:.2f} +/- {lead.margin:.2f} Elo; "
            f"likelihood of superiority {_likelihood(lead.superiority, 2)}."
        )
    text = f"{_figure(standings, first)} {_figure(standings, second)}"
    if first.superiority is not None:
        better = "earns more" if by_return else "is the stronger"
        text += f" The likelihood that {first.name} {better} is {_likelihood(first.superiority)}."
    if by_return and any(player.forfeits for player in standings.players):
        text += " These returns leave forfeited games out; " + (
            "fewer forfeits rank first."
            if standings.solo
            else "the ranking gives a forfeit the lowest return seen."
        )
    if by_return and not standings.solo:
        text += " The stakes vary, so mean return ranks the players; Elo counts only wins."
    return text


def _figure(standings: Standings, player: Standing) -> str:
    if standings.ranked_by == "elo":
        ends = in_brackets(player.low, player.high, whole)
        return f"{player.name} is rated {whole(player.elo)} Elo{ends}."
    if player.mean_return is None:
        return f"{player.name} has finished no game."
    ends = in_brackets(player.return_low, player.return_high)
    return f"{player.name} gets {number(player.mean_return)} a game{ends}."


def _likelihood(likelihood: float, digits: int = 1) -> str:
    return "over 99.9%" if likelihood > 0.999 else f"{likelihood:.{digits}%}"
