import numpy as np
import torch
from hypothesis import given
from hypothesis import strategies as st

import gymleague
from gymleague.algorithms.dqn.foresight import rows_ahead
from gymleague.algorithms.dqn.replay import augment_with_symmetries
from tests.support.board_games import COLUMNS, ROWS, Pawns


@given(st.lists(st.lists(st.integers(0, 2), min_size=1, max_size=9), min_size=1, max_size=4))
def test_a_later_row_is_the_same_seats_in_the_same_game(games):
    expected = []
    for seats in games:
        for row, seat in enumerate(seats):
            own = [later - row for later in range(row, len(seats)) if seats[later] == seat]
            expected.append([own[:3][-1], own[-1]])
    last = np.concatenate([np.arange(len(seats))[::-1] == 0 for seats in games])
    assert rows_ahead(np.concatenate(games), last, np.array([2, 99])).tolist() == expected


def test_a_run_learns_to_foresee_boards_which_are_mirrored_with_their_rows(tmp_path):
    gymleague.train(Pawns, tmp_path, moves=6000, seed=0, settings={"league.baseline": "random"})
    policy, game, rng = gymleague.load(tmp_path).policies[0], Pawns(), np.random.default_rng(0)
    now, later = [], []
    for _ in range(30):
        game.reset()
        seen = []
        while not any(game.terminations.values()):
            seen += [game.show(0).ravel()] * (game.seat == 0)
            game.step(rng.choice(game.legal()))
        now += seen
        later += [[seen[min(at + 4, len(seen) - 1)], seen[-1]] for at in range(len(seen))]
    now, later = torch.tensor(np.array(now)), torch.tensor(np.array(later))
    seats = torch.zeros(len(now), dtype=torch.long)
    surprise = policy.fitted(now, seats, seats[:, None], later)[1].mean()
    # The least error of any guess that does not look at the board.
    blind = torch.stack([later == code for code in (-1, 0, 1)]).float().var(dim=1).mean()
    assert surprise < blind

    boards = np.random.default_rng(0).integers(-1, 2, (4, ROWS * COLUMNS), np.int8)
    batch = {"state": boards.copy(), "later": boards[:, None].copy(), "action": np.zeros(4, int)}
    augment_with_symmetries(batch, policy)
    assert (batch["later"][:, 0] == batch["state"]).all() and (batch["state"] != boards).any()
