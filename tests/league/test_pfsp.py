import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gymleague import pfsp, uniform

KNOWN = {
    "squared": [0.7111, 0.2778, 0.0111],
    "variance": [0.32, 0.50, 0.18],
    "linear": [0.5714, 0.3571, 0.0714],
    "linear_capped": [0.4545, 0.4545, 0.0909],
}


@pytest.mark.parametrize("weighting", KNOWN)
def test_known_values(weighting):
    assert pfsp([0.2, 0.5, 0.9], weighting) == pytest.approx(KNOWN[weighting], abs=5e-5)


@pytest.mark.parametrize("weighting", KNOWN)
@pytest.mark.parametrize("rate", [0, 1])
def test_no_preference_gives_the_uniform_distribution(weighting, rate):
    assert pfsp(np.full(4, rate), weighting).tolist() == uniform([0.1] * 4).tolist() == [0.25] * 4


def test_an_unknown_weighting_lists_the_known_ones():
    with pytest.raises(KeyError, match="squared, variance, linear, linear_capped"):
        pfsp([0.5], "cubed")


@pytest.mark.parametrize("rates", [[], [np.nan], [1.1], [-0.1]])
@pytest.mark.parametrize("function", [pfsp, uniform])
def test_bad_rates(function, rates):
    with pytest.raises(ValueError, match="win rates"):
        function(rates)


@given(st.lists(st.floats(0, 1), min_size=1), st.sampled_from(["squared", "linear"]))
def test_a_harder_opponent_is_never_met_less(rates, weighting):
    chances = pfsp(sorted(rates), weighting)
    assert chances.sum() == pytest.approx(1)
    assert (np.diff(chances) <= 0).all()
