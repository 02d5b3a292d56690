import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gymleague.errors import InputError
from gymleague.rating.ranking import rank
from gymleague.rating.reading.files import read_files
from gymleague.rating.results import Results, bare_games, table_dtype
from gymleague.rating.results_file import HEADER, csv_rows, header_of, parse_results

PLAIN = "player_a,player_b,score_a\nZoë,NA,1\nNA,Zoë,0.5\nNA,Zoë,0\n"
GAMES = [("Zoë", "NA", 1), ("NA", "Zoë", 0.5), ("NA", "Zoë", 0)]


def games_in(folder, data):
    (path := folder / "results.csv").write_bytes(data if isinstance(data, bytes) else data.encode())
    results = read_files([path], {}).results
    rows = results.games[["a", "b", "score_a"]].tolist()
    return [(results.names[a], results.names[b], score) for a, b, score in rows]


def standings_of(games, **options):
    names = sorted({name for game in games for name in game[:2]}, reverse=True)
    a, b, scores = zip(*games, strict=True)
    numbered = bare_games([*map(names.index, a)], [*map(names.index, b)], scores)
    return rank(Results(names, numbered), **options)


@pytest.mark.parametrize(
    "data",
    [
        PLAIN,
        PLAIN.encode("utf-8-sig"),
        PLAIN.encode("utf-16"),
        PLAIN.encode("cp1252"),
        PLAIN.replace("Zoë,0\n", "Zoe\N{COMBINING DIAERESIS},0E+00\n"),
        '\ufeff"player_a"' + PLAIN.removeprefix("player_a"),
        PLAIN.replace("\n", "\r\n"),
        PLAIN.replace("\n", "\r").strip(),
        PLAIN.replace(",", ";").replace(".", ","),
        PLAIN.replace(",", "\t"),
        PLAIN.replace(",", " | "),
        PLAIN.replace("0.5", '"0,50"').replace("\n", ",,\n"),
        PLAIN.replace("player_a", "Player A").replace("score_a", "SCORE_A"),
        'Club "night, 2024\n\n' + PLAIN.replace("\n", "\n,,\n\n"),
        PLAIN.replace(",1\n", ",1-0\n").replace("0.5", "1/2-1/2").replace(",0\n", ",0-1\n"),
        PLAIN.replace("0.5", "½\N{EN DASH}½").replace(",1\n", ",1\nplayer_a,player_b,score_a\n"),
        "round,score_a,player_b,player_a\n1,1.0,NA,Zoë\n1,.5,Zoë,NA\n1,0.0,Zoë,NA\n",
    ],
)
def test_files_as_people_save_them(data, tmp_path):
    assert games_in(tmp_path, data) == GAMES


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("A,B,2", "the score is '2'"),
        ("A,B,-1", "the score is '-1'"),
        ("A,B,inf", "the score is 'inf'"),
        ("A,B,C", "the score is 'C'"),
        ("A,B,0,5", "4 cells under 3"),
        (",B,1", "name is empty"),
        ("A, A,1", "plays itself"),
        ('"A,B,1\nA,B,1\nA,B,1', "a quote is not closed"),
    ],
)
def test_a_bad_row_is_refused_with_its_line(row, cause, tmp_path):
    with pytest.raises(InputError, match=f"line 7: .*{cause}"):
        games_in(tmp_path, f"Title\n\n{PLAIN}{row}\n")


def test_a_decimal_comma_does_not_hide_in_a_spare_column(tmp_path):
    with pytest.raises(InputError, match="line 2"):
        games_in(tmp_path, "player_a,player_b,score_a,\nA,B,0,5,\n")


@pytest.mark.parametrize("data", [b"", b"A,B,1\n", bytes(range(256)), b"\x00" * 200_000])
def test_other_files_are_refused(data, tmp_path):
    with pytest.raises(InputError, match=r"no header|not text"):
        games_in(tmp_path, data)


names = st.text(min_size=1, max_size=6) | st.text("'=+-@,\"é€→ ;1", min_size=1, max_size=4)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.sets(names.filter(lambda s: s.isprintable() and s == s.strip()), min_size=2, max_size=2))
def test_any_name_comes_back_as_typed(tmp_path_factory, pair):
    a, b = sorted(pair)
    text = HEADER + csv_rows(Results([a, b], bare_games([0], [1], [1])))
    assert games_in(tmp_path_factory.getbasetemp(), text) == [(a, b, 1)]


def test_the_order_of_games_and_of_their_players_does_not_matter():
    rng = np.random.default_rng(0)
    games = [(*rng.permutation(list("ABCDE"))[:2].tolist(), rng.integers(3) / 2) for _ in range(80)]
    turned = [(b, a, 1 - score) for a, b, score in reversed(games)]
    assert standings_of(games) == standings_of(turned)


def test_a_sweep_and_groups_that_never_met_are_finite_and_named():
    games = [("A", "B", 1)] * 9 + [("C", "D", 1), ("C", "D", 0.5)]
    standings = standings_of(games, anchor=("B", 0), min_games=0)
    assert np.isfinite([[p.low, p.elo, p.high] for p in standings.players]).all()
    assert standings["A"].high - standings["A"].low > 500
    apart, swept = standings.notes
    assert "never met" in apart
    assert "(A, B), (C, D)" in apart
    assert "(A), (B)" in swept
    assert "C" not in swept
    assert standings["A"].superiority is None


def test_names_that_differ_only_in_case_are_pointed_out():
    standings = standings_of([("Ann", "Bob", 0.5), ("ann.", "Bob", 0.5)])
    assert standings.notes == ["These names look alike but are rated apart: (Ann, ann.)."]


def test_an_unclosed_quote_does_not_swallow_the_later_rows(tmp_path):
    with pytest.raises(InputError, match="line 2: a quote is not closed"):
        games_in(tmp_path, 'player_a,player_b,score_a,note\nA,B,1,"good game\nB,C,1,\nC,A,0,\n')


def test_a_tournament_reads_back_what_it_wrote():
    games = bare_games([0, 1], [1, 0], [1, 0.5])
    games["return_a"], games["forfeit_b"], games["play_id"] = [0.1, -3], [True, False], 2**32 - 1
    tables = np.zeros(1, table_dtype(3))
    tables[0] = [0, 1, 0], [1.5, np.nan, -1], [False, True, False], 4, 5, 6, 7
    for written in (games, tables):
        names = ["=1+1", 'a,"b"']
        read = parse_results(header_of(written.dtype) + csv_rows(Results(names, written)), "f")
        assert (read.names, read.games.tobytes()) == (names, written.tobytes())


@pytest.mark.parametrize(
    "row",
    [
        "a,b,1",
        "a,b,1,1,-1,0,0,1,0,0,7,8",
        "a,b,2,1,-1,0,0,1,0,0,7",
        "a,a,1,1,-1,0,0,1,0,0,7",
        "a,,1,1,-1,0,0,1,0,0,7",
        "a,b,1,inf,-1,0,0,1,0,0,7",
        "a,b,1,1,-1,0,0,1,-1,0,7",
    ],
)
def test_a_tournament_names_the_line_that_was_edited(row):
    with pytest.raises(InputError, match="f, line 3: "):
        parse_results(f"{HEADER}a,b,1,1,-1,0,0,1,0,0,7\n{row}\n", "f")
