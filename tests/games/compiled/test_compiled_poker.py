from collections import Counter
from itertools import permutations

import numpy as np
import pyspiel
import pytest
from scipy.stats import chisquare

from gymleague.games.compiled.catalog import compiled_rules
from gymleague.games.kit import OVER
from gymleague.games.kit.batch import CompiledGame
from gymleague.games.kit.env import observe
from gymleague.games.kit.native import PLAY, TURN, run
from gymleague.games.lookup import find_game
from tests.support.kit_toys import started

DEALS = {"kuhn_poker": (3, 2), "leduc_poker": (6, 3)}  # Cards in the deck, and cards dealt.


def dealt(name, count):
    positions = started(CompiledGame(compiled_rules(name)), count).positions(np.arange(count))
    return [(tuple(position[: DEALS[name][1]].tolist()), position) for position in positions]


@pytest.mark.parametrize(("name", "ends"), [("kuhn_poker", 30), ("leduc_poker", 120 * 49)])
def test_every_line_of_every_deal_equals_openspiels(name, ends):
    rules = compiled_rules(name)

    def compare(state, position, cards, rewards):
        while state.is_chance_node():
            state, cards = state.child(cards[0]), cards[1:]
        mover = run(rules, TURN, position)
        assert mover == (OVER if state.is_terminal() else state.current_player())
        assert rewards.tolist() == state.returns()
        for seat in (0, 1):
            seen = observe(rules, position, seat, seat == mover)
            assert seen["observation"].tolist() == state.information_state_tensor(seat)
            assert np.flatnonzero(seen["action_mask"]).tolist() == state.legal_actions(seat)
        count = int(state.is_terminal())
        for action in state.legal_actions():
            child = position.copy()
            run(rules, PLAY, child, action, rewards)
            count += compare(state.child(action), child, cards, rewards)
        return count

    root = pyspiel.load_game(name).new_initial_state()
    deals = dict(dealt(name, 3000)).items()
    assert sum(compare(root, row, cards, np.zeros(2, np.float32)) for cards, row in deals) == ends


@pytest.mark.parametrize("name", DEALS)
def test_every_deal_is_equally_likely(name):
    counts = Counter(cards for cards, _ in dealt(name, 30_000))
    assert set(counts) == set(permutations(range(DEALS[name][0]), DEALS[name][1]))
    assert chisquare(list(counts.values())).pvalue > 0.001


@pytest.mark.parametrize("name", DEALS)
def test_one_player_fits_the_twin_and_the_original(name):
    twin, original = (find_game(f"openspiel:{name}", compiled=flag) for flag in (True, False))
    assert twin.compiled and not original.compiled
    assert twin.spec.to_json() | {"name": ""} == original.spec.to_json() | {"name": ""}


@pytest.mark.parametrize("name", DEALS)
def test_the_text_hides_the_waiting_seats_card(name):
    env = compiled_rules(name).env("ansi")
    env.reset(seed=0)
    assert "player_1 holds ?" in env.render() and "player_0 holds ?" not in env.render()
    env.step(1)
    assert "player_0 holds ?" in env.render() and "player_1 holds ?" not in env.render()
