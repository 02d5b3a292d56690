"""The maths of results: the payoff table, Elo, SPRT, Nash and alpha-rank."""
