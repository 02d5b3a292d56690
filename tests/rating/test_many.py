"""Results of three or more players."""

import numpy as np
import pytest

import gymleague

# In each, one game ends Ann, Bob, Cy, and another Ann, Cy level with Di, Bob.
FORMS = {
    "places": "game,player,place\n1,Ann,1\n2,Bob,4\n1,Cy,3\n1,Bob,2\n2,Ann,1\n2,Cy,2\n2,Di,2\n",
    "races": "Date;Race;Driver;Pos\nMay;1;Ann;1st\n;;Bob;2nd\n;;Cy;DNF\n;;Di;DNS\n"
    ";2;Ann;1.\n;;Cy;T2\n;;Di;=2\n;;Bob;4\n",
    "points": "match_id,name,score\n1,Ann,90\n1,Bob,8\n1,Cy,-1\n2,Ann,3\n2,Cy,2\n2,Di,2\n2,Bob,0\n",
    "tie broken": "game,player,vp,won\n1,Ann,9,yes\n1,Bob,9,\n1,Cy,1,\n"
    "2,Ann,3,yes\n2,Cy,2,\n2,Di,2,\n2,Bob,0,\n",
    "wide": "p1,p1_score,p2,p2_score,p3,p3_score,p4,p4_score\n"
    "Cy,1,,,Ann,7,Bob,5\nBob,0,Di,3,Cy,3,Ann,40\n",
    "json": '{"players": ["Bob", "Ann", "Cy"], "ranks": [2, 1, 3]}\n'
    '{"players": ["Ann", "Bob", "Cy", "Di"], "ranks": [1, 4, 2, 2]}\n',
}


def rate(folder, *texts, **options):
    for number, text in enumerate(texts):
        (folder / f"{number}.txt").write_text(text)
    return gymleague.rate(sorted(folder.iterdir()), **options)


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_same_places(form, tmp_path):
    standings = rate(tmp_path, FORMS[form])
    assert {p.name: (p.games, p.mean_place, p.win_rate) for p in standings.players} == {
        "Ann": (2, 1, 1),
        "Bob": (2, 3, 0),
        "Cy": (2, 2.75, 0),
        "Di": (1, 2.5, 0),
    }
    assert (standings.games, standings.ranked_by, standings["Ann"].mean_return) == (2, "elo", None)


@pytest.mark.parametrize(
    "texts",
    [
        ["Player 1,Player 2,Player 3,Player 4,Winner\nAnn,Bob,Cy,,Ann\nDi,Cy,Bob,Ann,Ann\n"],
        [
            "player_a,player_b,player_c,player_d,return_a,return_b,return_c,return_d\n"
            "Ann,Bob,Cy,,1,0,0,\nDi,Cy,Bob,Ann,0,0,0,1\n"
        ],
        ["1st,2nd,3rd\nAnn,Bob,Cy\n", "1st,2nd,3rd,4th\nAnn,Di,Cy,Bob\n"],
    ],
)
def test_tables_of_several_sizes(texts, tmp_path):
    standings = rate(tmp_path, *texts)
    assert [(p.games, p.win_rate) for p in standings.players if p.win_rate] == [(2, 1)]
    assert (standings.players[0].name, standings["Di"].games) == ("Ann", 1)


def test_fewer_strokes_win_when_they_are_the_place(tmp_path):
    text = "Runde,Wer,Schlag\n1,Ann,70\n1,Bob,-2\n2,Ann,\n2,Bob,\n"
    standings = rate(tmp_path, text, columns="game=Runde,player=Wer,place=Schlag")
    assert (standings["Bob"].score, standings.games, standings.unplayed) == (1, 1, 2)


def test_tables_of_two_to_five_give_the_true_ratings(tmp_path):
    rng, truth, rows = np.random.default_rng(0), np.linspace(-200, 200, 6), ["game,player,points"]
    for game in range(3000):
        seated = rng.permutation(6)[: rng.integers(2, 6)]
        # Gumbel noise makes each pair's order logistic in its gap, as Elo has it.
        points = truth[seated] * np.log(10) / 400 + rng.gumbel(size=len(seated))
        rows += [f"{game},{player},{own}" for player, own in zip(seated, points, strict=True)]
    standings = rate(tmp_path, "\n".join(rows))
    assert [standings[str(player)].elo for player in range(6)] == pytest.approx(truth, abs=20)


def test_a_guests_one_game_does_not_discount_the_regulars(tmp_path):
    standings = rate(tmp_path, "1st,2nd,3rd\n" + "A,B,C\n" * 90 + "B,A,C\n" * 10 + "B,A,D\n")
    assert standings["A"].win_rate == pytest.approx(90 / 101)
