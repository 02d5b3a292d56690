import numpy as np
import pytest
from scipy.optimize import minimize

import gymleague

HEADER = "player1,partner1,player2,partner2,score1,score2\n"
ROWS = ["Al,Bo,Cy,Di,6,3", "Al,Cy,Bo,Di,6,4", "Bo,Cy,Al,Di,2,6"]


def rate(folder, header, rows, **options):
    (folder / "doubles.csv").write_text(header + "\n".join(rows))
    return gymleague.rate(folder / "doubles.csv", **options)


@pytest.mark.parametrize(
    ("header", "rows", "columns"),
    [
        (HEADER, ROWS, None),
        ("team1_player1,team1_player2,team2_player1,team2_player2,score1,score2\n", ROWS, None),
        ("a1,a2,b1,b2,score_a,score_b\n", ROWS, None),
        (
            "w_player1,w_player2,l_player1,l_player2\n",
            ["Al,Bo,Cy,Di", "Al,Cy,Bo,Di", "Al,Di,Bo,Cy"],
            None,
        ),
        (
            "team_a,team_b,score_a,score_b\n",
            [r.replace(",", " & ", 3).replace(" & ", ",", 2).replace(",", " & ", 1) for r in ROWS],
            None,
        ),
        (
            "player1,player2,player3,player4,score1,score2\n",
            ROWS,
            "a=player1,partner_a=player2,b=player3,partner_b=player4",
        ),
    ],
)
def test_all_four_are_rated(header, rows, columns, tmp_path):
    standings = rate(tmp_path, header, rows, columns=columns)
    assert [(p.name, p.games, round(3 * p.score)) for p in standings.players] == [
        ("Al", 3, 3),
        *((name, 3, 1) for name in ["Bo", "Cy", "Di"]),
    ]
    assert (standings.games, standings.pairs[0].wins, standings.pairs[0].losses) == (3, 2, 0)


def test_partners_who_never_part_are_equal_and_uncertain(tmp_path):
    standings = rate(tmp_path, HEADER, ["Al,Bo,Cy,Di,1,0"] * 300 + ["Al,Bo,Cy,Di,0,1"] * 100)
    assert standings["Al"].elo - standings["Cy"].elo == pytest.approx(191, abs=1)
    assert standings["Al"].elo == pytest.approx(standings["Bo"].elo)
    assert standings["Al"].high - standings["Al"].low > 1000


def test_a_weak_player_is_not_carried_by_a_strong_partner(tmp_path):
    """The fit equals a general optimiser's, and its intervals cover the true strengths."""
    rng, truth, covered = np.random.default_rng(0), np.linspace(-250, 250, 8), []
    for _ in range(25):
        games = rng.random((400, 8)).argsort()[:, :4]
        games[:200, :2], games[:200, 2:] = [0, 7], 1 + rng.random((200, 6)).argsort()[:, :2]

        def chance(elo, games=games):
            return 1 / (1 + 10 ** (elo[games] @ [-0.5, -0.5, 0.5, 0.5] / 400))

        won = rng.random(400) < chance(truth)
        rows = [
            ",".join(map(str, [*g, int(w), int(not w)])) for g, w in zip(games, won, strict=True)
        ]
        players = sorted(rate(tmp_path, HEADER, rows).players, key=lambda p: p.name)
        covered += [p.low < elo < p.high for p, elo in zip(players, truth, strict=True)]
    best = minimize(lambda x: x @ x / 2 - np.log(np.abs(~won - chance(400 * x))).sum(), np.zeros(8))
    assert [p.elo for p in players] == pytest.approx(400 * best.x, abs=0.1)
    assert 0.91 <= np.mean(covered) <= 0.99
