import numpy as np
import pytest
from scipy.optimize import minimize

from benchmarks.intervals import Setting, coverage, sprt_errors
from gymleague.errors import InputError
from gymleague.rating.cycles import find_cycle
from gymleague.rating.elo import Evidence, fit_elo
from gymleague.rating.sprt import Sprt, lead_of


def match(wins, draws, losses):
    return Evidence.from_counts([0], [1], [wins], [draws], [losses])


def test_the_lead_that_engine_testers_report():
    lead = lead_of(match(136, 111, 96).sums[:, 0])
    assert (lead.elo, lead.margin) == pytest.approx((40.70, 30.43), abs=0.005)
    assert lead.superiority == pytest.approx(0.9960, abs=0.00005)


def test_the_fit_agrees_with_that_lead():
    ratings = fit_elo(2, match(136, 111, 96), anchor=(1, 1500))
    assert ratings.elo == pytest.approx([1540.70, 1500], abs=0.005)
    assert ratings.margin == pytest.approx([30.43, 0], abs=0.03)
    assert ratings.superiority(0, 1) == pytest.approx(0.9960, abs=0.0005)


def test_three_points_in_four_are_191_elo():
    assert np.ptp(fit_elo(2, match(3, 0, 1)).elo) == pytest.approx(191, abs=0.5)


def test_the_fit_is_the_maximum_that_a_general_optimiser_finds():
    rng = np.random.default_rng(0)
    a, b = rng.integers(0, 6, (2, 40))
    wins, draws, losses = rng.integers(0, 9, (3, 40))

    def surprise(elo):
        score = 1 / (1 + 10 ** ((elo[b] - elo[a]) / 400))
        return -((wins + draws / 2) @ np.log(score) + (losses + draws / 2) @ np.log(1 - score))

    best = minimize(surprise, np.zeros(6), method="Powell", tol=1e-12).x
    ratings = fit_elo(6, Evidence.from_counts(a, b, wins, draws, losses))
    assert ratings.elo == pytest.approx(best - best.mean(), abs=0.01)


def test_a_clean_sweep_is_finite_and_no_surer_than_the_exact_bound():
    ratings = fit_elo(2, match(200, 0, 0), anchor=(1, 0))
    least_score = 0.025 ** (1 / 200)
    low, high = ratings.elo[0] - ratings.margin[0], ratings.elo[0] + ratings.margin[0]
    assert 400 < low < 400 * np.log10(least_score / (1 - least_score))
    assert ratings.elo[0] < high < 2000
    assert ratings.tier[0] != ratings.tier[1]


def test_a_long_ladder_of_sweeps_keeps_its_order():
    rungs = np.arange(199)
    none = np.zeros(199)
    ratings = fit_elo(200, Evidence.from_counts(rungs, rungs + 1, none + 1000, none, none))
    assert (np.diff(ratings.elo) < -1000).all()


def test_only_draws_leave_some_doubt():
    assert fit_elo(2, match(0, 2, 0)).margin[0] > 100
    assert lead_of(match(0, 200, 0).sums[:, 0]) is None


def test_groups_that_never_met_are_rated_apart():
    evidence = Evidence.from_counts([0, 2], [1, 3], [3, 1], [0, 0], [1, 1])
    ratings = fit_elo(5, evidence, anchor=(1, 1000))
    assert ratings.elo == pytest.approx([1190.85, 1000, 0, 0, 0], abs=0.01)
    assert len(set(ratings.group)) == 3
    assert ratings.superiority(0, 2) == 0.5


def test_no_games_at_all():
    assert fit_elo(2, Evidence.from_counts([], [], [], [], [])).elo.tolist() == [0, 0]


@pytest.mark.parametrize(
    "setting", [Setting(6, 40, spread=200), Setting(6, 60, draws=0.5, bias=0.8)], ids=str
)
def test_intervals_cover_the_truth(setting):
    assert 0.93 <= coverage(np.random.default_rng(1), setting, trials=400) <= 0.97


def test_the_published_log_likelihood_ratio():
    sprt = Sprt(0.5, 2.5)
    sums = match(21_404, 40_708, 21_184).sums[:, 0]
    assert sprt.log_likelihood_ratio(sums) == pytest.approx(-1.57, abs=0.005)
    assert sprt.bounds == pytest.approx((-2.94, 2.94), abs=0.005)
    assert sprt.verdict(sums) is None


def test_sprt_keeps_its_error_rates():
    setting = Setting(2, 16, draws=0.3, bias=0.5)
    alpha, beta, _ = sprt_errors(np.random.default_rng(1), Sprt(0, 50), setting, trials=400)
    assert 0.01 < alpha < 0.07
    assert 0.01 < beta < 0.07


@pytest.mark.parametrize("numbers", [(5, 5), (0, np.nan), (0, 5, 0), (0, 5, 0.05, 0.7)])
def test_sprt_refuses_senseless_bounds(numbers):
    with pytest.raises(InputError, match="SPRT"):
        Sprt(*numbers)


def test_a_circle_must_be_more_than_luck():
    a, b = np.array([[0, 1, 1, 2], [1, 2, 3, 3]])
    wins, losses = np.array([[30, 30, 5, 30], [5, 5, 30, 5]])
    assert find_cycle(4, a, b, wins, losses) == [1, 2, 3]
    assert find_cycle(4, a, b, wins // 5, losses // 5) == []
    assert find_cycle(4, a, b, np.full(4, 30), np.full(4, 5)) == []
