"""Files that have a plausible wrong reading."""

import json

import openpyxl
import pytest

import gymleague
from gymleague import InputError

POINTS = "player_a,player_b,score_a,score_b\n"
VIEWS = "date,team,opponent,result\n" + "".join(
    f"{day},Ann,Bob,{'WL'[day > 6]}\n{day},Bob,Ann,{'LW'[day > 6]}\n" for day in range(10)
)
GAME = '[White "Ann"]\n[Black "Bob"]\n[Result "1-0"]\n{}\n1-0\n\n'.format
VOTE = '{{"model_a": "Ann", "model_b": "Bob", "winner": {}, "chat": [{{"x": 1}}]}}'.format


@pytest.fixture
def rate(tmp_path):
    def rate(text, **options):
        (tmp_path / "games").write_text(text, encoding="utf-8")
        return gymleague.rate(tmp_path / "games", **options)

    return rate


@pytest.mark.parametrize(
    ("text", "wins_draws_losses_unplayed"),
    [
        (POINTS + 'Ann,Bob,"1,200","1,150"\n', (1, 0, 0, 0)),
        (POINTS + "Bob,Ann,1.200,950\nAnn,Bob,2.5,1\n", (2, 0, 0, 0)),
        (POINTS + "Bob,Ann,1.2000,950\n", (1, 0, 0, 0)),
        ('{"a": "Bob", "b": "Ann", "score_a": 1.125, "score_b": 2}', (1, 0, 0, 0)),
        ("p1,p2,winner,result\nAnn,Bob,Ann,3-1\nBob,Ann,Ann,0-3\nAnn,Bob,,1-1\n", (2, 1, 0, 0)),
        ("p1,p2,winner,score\nBob,Ann,Ann,6-1 6-2\n", (1, 0, 0, 0)),
        ("home,away,hg,ag,status\nAnn,Bob,2,0,FINISHED\nBob,Ann,0,0,SCHEDULED\n", (1, 0, 0, 1)),
        ("home,away,hg,ag,played\nAnn,Bob,2,0,TRUE\nBob,Ann,0,0,FALSE\n", (1, 0, 0, 1)),
        ("home,away,hg,ag,winner\nAnn,Bob,2,0,Ann\nBob,Ann,0,0,TBD\n", (1, 0, 0, 1)),
        ("winner,loser,winner_score,loser_score\nBob,Ann,1,1\nAnn,Bob,2,1\n", (1, 1, 0, 0)),
        (VIEWS, (7, 0, 3, 0)),
        ("team,opponent,result\nAnn,Bob,W\nBob,Ann,L\n", (1, 0, 0, 0)),
        ("date,team,opponent,result\n1,Ann,Bob,W\n2,Bob,Ann,L\n", (2, 0, 0, 0)),
        ("white,black,result\nAnn,Bob,1-0\nBob,Ann,0-1\n", (2, 0, 0, 0)),
        ("white,black,result\nAnn,Bob,+:-\nBob,Ann,-/+\nAnn,Bob,-:-\n", (2, 0, 0, 1)),
        ("a,b,winner\nAnn,Bob,a\nAnn,Bob,tie(all bad)\nAnn,Bob,invalid\n", (1, 1, 0, 1)),
        ("\n".join(map(VOTE, ['"model_a"', '"tie (bothbad)"', "null"])), (1, 1, 0, 1)),
        ("[\n" + ",\n".join(map(VOTE, ['"model_a"', '"Ann"'])) + "\n]", (2, 0, 0, 0)),
        (GAME("") + GAME('[Termination "Unplayed"]'), (1, 0, 0, 1)),
        (GAME('[Termination "abandoned"]'), (1, 0, 0, 0)),
        ('[White\n"Ann"] [Black "Bob"\n] [Event "a\nb"] 1. e4 1-0\n' * 2, (2, 0, 0, 0)),
        ('% x\n; y\n[White "Ann"] ; [z]\n% 0-1\n{c}\n[Black "Bob"] 1. e4 ; 0-1\n1-0', (1, 0, 0, 0)),
        ('white,black,result,pgn\nAnn,Bob,1-0,"[A ""b""]\n[White ""Ann""]\n1-0"\n', (1, 0, 0, 0)),
    ],
)
def test_the_right_reading(text, wins_draws_losses_unplayed, rate):
    standings = rate(text)
    [pair] = standings.pairs
    assert pair.a == "Ann"
    assert (pair.wins, pair.draws, pair.losses, standings.unplayed) == wins_draws_losses_unplayed


@pytest.mark.parametrize(
    ("text", "refusal"),
    [
        (POINTS + 'Ann,Bob,"1,200",950\n', "line 2: '1,200' could be 1200 or 1.2"),
        (POINTS + 'Ann,Bob,"0,5",1\nAnn,Bob,1.200,950\n', "line 3: '1.200' could be"),
        ("a,b,result\nAnn,Bob,1.200-950\n", "line 2: '1.200' could be"),
        ("game,player,points\n1,Ann,950\n1,Bob,1.200\n", "line 3: '1.200' could be"),
        ("p1,p2,winner,result\nAnn,Bob,Ann,3-1\nBob,Ann,Ann,3-0\n", "line 3: .*disagree"),
        ("home,away,hg,ag,winner\nAnn,Bob,1,1,Bob\n", "line 2: .*disagree"),
        ("winner,loser,winner_score,loser_score\nAnn,Bob,1,2\n", "line 2: .*disagree"),
        (VIEWS.replace("0,Bob,Ann,L", "0,Bob,Ann,W"), "line 2: .*no twin"),
        (GAME("") + GAME("").replace("\n1-0", "\n0-1"), "line 7: the Result tag disagrees"),
        (VOTE('"a"') + "\n{oops\n", "line 2 is not JSON"),
        ("// votes\n" + VOTE('"a"'), "line 1 is not JSON"),
        ("player1,player2,player3,player4,score1,score2\nA,B,C,D,1,0\n", "further player"),
        ("game,player,place\n1,Ann,1\n1,Bob,2\n1,Ann,3\n", "line 4: 'Ann' is twice"),
        ("game,player,place\n1,Ann,1\n1,Bob,2\n2,Ann,1\n", "line 4: 'Ann' is alone"),
        ("game,player,place\n1,Ann,1\n1,Bob,\n", "line 3: '' is no place"),
        ("game,player,place,points\n1,Ann,1,3\n1,Bob,2,5\n", "line 2: 'Ann' is above 'Bob'"),
        ("p1,p2,p3,winner\nAnn,Bob,Cy,Di\n", "line 2: the winner is 'Di'"),
        ("p1,p2,p3,winner\nAnn,Bob,Cy,1\n", "line 2: the winner is '1'"),
    ],
)
def test_a_row_with_two_readings_is_refused(text, refusal, rate):
    with pytest.raises(InputError, match=refusal):
        rate(text)


def test_columns_settle_a_disagreement(rate):
    text = "home,away,hg,ag,winner\nAnn,Bob,1,1,Bob\n"
    assert rate(text, columns="winner=winner")["Bob"].score == 1
    assert rate(text, columns="points_a=hg,points_b=ag")["Bob"].score == 0.5


def test_a_forfeit_is_counted_against_its_player(rate):
    standings = rate("White,Black,Result\n" + "Ann,Bob,+:-\n" * 3 + "Ann,Bob,0-1\n", anchor="Bob=0")
    assert [(p.name, p.forfeits) for p in standings.players] == [("Ann", 0), ("Bob", 3)]
    assert standings["Ann"].elo == pytest.approx(190.85, abs=0.01)  # 400 log10(3)


def test_hidden_sheets_are_skipped_and_the_others_named(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["player_a", "player_b", "score_a"])
    book.active.append(["Ann", "Bob", 1])
    book.copy_worksheet(book.active).sheet_state = "hidden"
    book.save(tmp_path / "a.xlsx")
    standings = gymleague.rate(tmp_path / "a.xlsx")
    assert standings.games == 1
    assert "sheet 'Sheet'" in standings.notes[0]
    assert "skipped: 'Sheet Copy'" in standings.notes[1]


def test_tournaments_of_two_games_are_not_rated_together(tmp_path):
    one, two = folders = [tmp_path / "one", tmp_path / "two"]
    for folder in folders:
        gymleague.tournament("tictactoe_v3", ["a=random", "b=random"], games=2, out=folder)
    assert gymleague.rate(folders).games == 4
    description = json.loads((two / "tournament.json").read_text())
    (two / "tournament.json").write_text(json.dumps(description | {"game": "nim"}))
    for paths in (folders, [one / "results.csv", two / "results.csv"]):
        with pytest.raises(InputError, match="two of nim; rate them apart"):
            gymleague.rate(paths)
    description["rules"]["sizes"] = []
    (two / "tournament.json").write_text(json.dumps(description))
    with pytest.raises(InputError, match="two of that game with other rules"):
        gymleague.rate(folders)
