"""Statistics of game results: the payoff table, Elo, SPRT, Nash averaging and alpha-rank."""
