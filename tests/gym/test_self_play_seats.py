import gymnasium as gym
import numpy as np
import pytest
from gymnasium.spaces import Discrete

import gymleague
from gymleague import InputError, LeagueManager, Sensor
from gymleague.algorithms.dqn.policy import QPolicy
from gymleague.players.saved import save_player
from tests.support.echo_game import Echo

ID = "gymleague/SelfPlay-v0"


def make(*sizes, pay=(0, 0, 0), **options):
    def game():
        return Echo(*map(Discrete, sizes), pay=pay)

    return gym.make(ID, game=game, **{"teams": "apart"} | options).unwrapped


def always(action):
    return lambda observations, _: np.full(len(observations), action)


def test_in_simple_tag_a_predators_policy_never_sees_the_prey():
    widths = set()

    def policy(observations, masks):
        widths.add(observations.shape[1])
        return masks.argmax(axis=1)

    teams = [["adversary_0", "adversary_1", "adversary_2"], ["agent_0"]]
    envs = gym.make_vec(ID, 2, game="mpe2:mpe/simple_tag-v4", opponent=LeagueManager(), teams=teams)
    envs.add_policy("mine", policy)
    assert envs.reset(seed=0)[1]["opponent"].tolist() == ["mine"] * 2
    envs.step(np.zeros(2, int))
    assert widths == {16}


def test_seats_that_a_policy_does_not_fit_go_to_a_member_that_does():
    env = make(5, 5, 9, seat=0, opponent={"script": lambda *_: 4})
    player, met = env.add_policy("mine", always(2)), set()
    for seed in range(12):
        name, played = env.reset(seed=seed)[1]["opponent"], env.step(0)[4]["played"]
        met.add((name, played["b"], played["c"]))
    assert met == {("mine", 2, 4), ("script", 4, 4)}
    with pytest.warns(UserWarning, match="does not fit c"):
        assert len({player.act(np.float32([0]), {}, "c") for _ in range(30)}) > 3


def test_two_unequal_seats_meet_each_others_policies_and_not_their_own():
    league = LeagueManager()
    first, second = (make(5, 9, seat=seat, opponent=league) for seat in (0, 1))
    with pytest.warns(UserWarning, match="will not meet your own"):
        first.add_policy("first", always(3))
    assert first.reset()[1]["opponent"] == "random"
    with pytest.warns(UserWarning, match="will not meet your own"):
        second.add_policy("second", always(8))
    for seed in range(6):
        assert first.reset(seed=seed)[1]["opponent"] == "second"
        assert second.reset(seed=seed)[1]["opponent"] == "first"
    assert (first.step(0)[4]["played"]["b"], second.step(0)[4]["played"]["a"]) == (8, 3)


@pytest.mark.parametrize(
    ("pay", "teams", "rate"),
    [
        ((1, 2), "apart", 0),
        ((1, 2), "together", 0.5),
        ((1, 9, 2), "apart", 0),
        ((1, 9, 2), [["a", "b"], ["c"]], 1),
    ],
)
def test_results_follow_the_declared_teams(pay, teams, rate):
    env = make(*[2] * len(pay), pay=pay, seat=0, teams=teams)
    env.reset()
    for _ in range(3):
        env.step(0)
    assert env.win_rates() == {"random": rate}


class Powers(Sensor):
    def __init__(self, space):
        self.shape = (3,)

    def write_observation(self, buffer):
        buffer[:] = np.cos(self.observation * [1, 2, 3])


def test_a_loaded_opponent_brings_its_own_sensor(tmp_path):
    spec = gymleague.find_game(lambda: Echo(Discrete(9), Discrete(9)), sensor=Powers).spec
    policy = QPolicy(spec, 0, [8])
    for weights in policy.parameters():
        weights.data[:] = weights.new_tensor(np.random.default_rng(1).normal(size=weights.shape))
    save_player(tmp_path / "p", spec, "dqn", {"x": [policy]})
    player = gymleague.load(tmp_path / "p", sensor=Powers)
    expected = [player.act(np.float32([step]), {}, "b") for step in range(3)]
    env = make(9, 9, seat=0, opponent=player)
    env.reset()
    assert [env.step(0)[4]["played"]["b"] for _ in range(3)] == expected
    assert len(set(expected)) > 1
    with pytest.raises(InputError, match="was made for"):
        make(8, 8, opponent=player)
