import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from gymleague.rating.alpha_rank import alpha_rank
from gymleague.rating.nash import nash_averages, solve_zero_sum

THROWS = np.array([[0, -1, 1], [1, 0, -1], [-1, 1, 0]])
BIASED_THROWS = np.array([[0, -0.5, 1], [0.5, 0, -0.1], [-1, 0.1, 0]])
quick = settings(derandomize=True, deadline=None, max_examples=40)


@pytest.mark.parametrize("stakes", [1e-9, 1, 1e9])
def test_a_hand_worked_game_at_any_stakes(stakes):
    rows, columns, value = solve_zero_sum(stakes * np.array([[2, -1, 5], [-1, 1, 5]]))
    assert rows == pytest.approx([0.4, 0.6])
    assert columns == pytest.approx([0.4, 0.6, 0])
    assert value / stakes == pytest.approx(0.2)


@quick
@given(arrays(np.int8, array_shapes(min_dims=2, max_dims=2, max_side=7)))
def test_neither_side_gains_by_leaving_the_solution(payoffs):
    rows, columns, value = solve_zero_sum(payoffs)
    assert (rows @ payoffs).min() == pytest.approx(value, abs=1e-5)
    assert (payoffs @ columns).max() == pytest.approx(value, abs=1e-5)


@pytest.mark.parametrize("solver", [solve_zero_sum, nash_averages, alpha_rank])
@pytest.mark.parametrize("payoffs", [[], [1, 2], [[np.nan]]])
def test_solvers_refuse_what_is_no_matrix(solver, payoffs):
    with pytest.raises(ValueError, match="payoffs must be"):
        solver(payoffs)


def test_nash_averaging_splits_the_weight_of_a_copied_player():
    # Example 1 of Balduzzi et al. 2018.
    copied = [0, 1, 2, 2]
    mixture, averages = nash_averages(4.6 * THROWS[np.ix_(copied, copied)])
    assert mixture == pytest.approx([1 / 3, 1 / 3, 1 / 6, 1 / 6], abs=1e-6)
    assert averages == pytest.approx(0, abs=1e-6)


def test_nash_averaging_keeps_to_equilibria_when_entropy_pulls_away():
    # The first two are tied, but the third punishes more than a quarter on the second.
    mixture, _ = nash_averages([[0, 0, 1], [0, 0, -3], [-1, 3, 0]])
    assert mixture == pytest.approx([0.75, 0.25, 0], abs=1e-6)


@quick
@given(st.integers(0, 1000), st.integers(1, 30))
def test_nobody_beats_the_nash_average(seed, players):
    table = np.random.default_rng(seed).integers(0, 4, (players, players))
    mixture, averages = nash_averages(table - table.T)
    assert mixture.sum() == pytest.approx(1)
    assert averages.max() < 1e-4


@pytest.mark.parametrize("alpha", [0.01, 0.1, 1])
def test_alpha_rank_agrees_with_openspiel(alpha):
    alpharank = pytest.importorskip("open_spiel.python.egt.alpharank")
    for payoffs in (BIASED_THROWS, np.random.default_rng(0).random((5, 5))):
        expected = alpharank.compute([payoffs], m=50, alpha=alpha)[2]
        assert alpha_rank(payoffs, alpha) == pytest.approx(expected, abs=1e-9)


def test_alpha_rank_under_strong_selection():
    # Omidshafiei et al. 2019, section 3.4.2: the stakes of a cycle cease to matter.
    assert alpha_rank(BIASED_THROWS, alpha=1e4) == pytest.approx([1 / 3] * 3)
    assert alpha_rank([[0, -1, -1], [1, 0, 1], [1, -1, 0]]) == pytest.approx([0, 1, 0])
    assert alpha_rank([[3]]) == [1]
