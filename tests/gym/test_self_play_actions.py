import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.utils.env_checker import check_env, data_equivalence
from gymnasium.vector.utils import iterate

from gymleague import GameError, InputError, LeagueManager, PolicyPlayer
from tests.support.echo_game import MIXED, MIXED_MASK, Echo

ID = "gymleague/SelfPlay-v0"
CHOICES = spaces.Tuple((spaces.Discrete(2, start=5), spaces.MultiDiscrete([3, 2], start=[1, 0])))
OWN = {
    "box": spaces.Box(-2, 3, (2, 2)),
    "unbounded": spaces.Box(-np.inf, np.inf, (1,)),
    "many": spaces.MultiDiscrete([10] * 8),
    "choices": CHOICES,
    "mixed": MIXED,
}
pytestmark = pytest.mark.filterwarnings("ignore:.*(infinity|normalized space)")


def make(space, mask=None, size=None, **options):
    options = {"game": lambda: Echo(space, space, mask=mask), "teams": "apart", "seat": 0} | options
    return gym.make(ID, **options).unwrapped if size is None else gym.make_vec(ID, size, **options)


def mixed(aim=(0, 1), tool=0):
    return {"aim": np.float32(aim), "tool": (tool, np.int32([4])), "use": np.int8([1])}


@pytest.mark.parametrize("space", OWN.values(), ids=OWN)
def test_the_game_gets_the_callers_action_in_its_own_space(space):
    env, envs = make(space), make(space, size=4)
    assert env.action_space == envs.single_action_space == space
    check_env(env, skip_render_check=True)
    env.reset(seed=0)
    envs.reset(seed=0)
    envs.action_space.seed(0)
    envs.step(batch := envs.action_space.sample())
    for game, action in enumerate(iterate(envs.action_space, batch)):
        env.reset()
        for played in (env.step(action)[4], envs._hosted.games.view(game, 0)[1]):
            flat = (spaces.flatten(space, one) for one in (played["played"]["a"], action))
            np.testing.assert_array_equal(*flat)


@pytest.mark.parametrize(
    ("space", "bins", "count", "last"),
    [(spaces.MultiDiscrete([2, 3]), None, 6, [1, 2]), (spaces.Box(0, 4, (2,)), 3, 9, [4, 4])],
)
def test_few_combinations_and_bins_are_one_discrete(space, bins, count, last):
    env = make(space, action_bins=bins)
    env.reset()
    assert env.action_space == spaces.Discrete(count)
    assert env.step(count - 1)[4]["played"]["a"].tolist() == last


def test_values_are_clipped_and_what_is_no_action_is_refused():
    env = make(MIXED)
    env.reset()
    assert data_equivalence(env.step(mixed((7, -3)))[4]["played"]["a"], mixed((0.1, 0)))
    for action, message in [
        (mixed((0, np.nan)), "NaN"),
        (mixed(tool=2), "the choice 2"),
        (mixed(tool=0.5), "the choice 0.5"),
        (mixed((0, 1, 2)), r"aim has the shape \(3,\)"),
        ({"aim": [0, 0]}, r"no numbers for tool\[0\]"),
    ]:
        with pytest.raises(InputError, match=message):
            env.step(action)
    envs = make(spaces.Box(0, 1, (3,)), size=2)
    assert "action_mask" not in envs.reset()[1]
    with pytest.raises(InputError, match=r"shape \(3, 2\)"):
        envs.step(np.zeros((3, 2)))


def test_masks_are_each_choices_options_end_to_end_and_are_enforced():
    env = make(MIXED, MIXED_MASK, illegal="random")
    assert env.reset(seed=0)[1]["action_mask"].tolist() == MIXED_MASK.tolist()
    info = env.step(mixed(tool=1))[4]
    assert info["illegal_action"]
    assert info["played"]["a"]["tool"][0] != 1
    env = make(CHOICES, (np.int8([0, 1]), (np.int8([1, 0, 1]), np.int8([1, 1]))))
    assert env.reset()[1]["action_mask"].tolist() == [0, 1, 1, 0, 1, 1, 1]
    assert env.step((6, [3, 0]))[1:3] == (0, False)
    assert env.step((6, [2, 0]))[1:3] == (-1, True)


def test_a_policy_gives_a_batch_in_the_games_own_space():
    def choose(tool, observations, masks):
        assert masks.tolist() == [MIXED_MASK.tolist()] * len(masks)
        rows = len(masks)
        aim = np.hstack([np.full((rows, 1), 9), observations])
        return {"aim": aim, "tool": (np.full(rows, tool), np.full(rows, 4)), "use": np.ones(rows)}

    env = make(MIXED, MIXED_MASK, opponent=LeagueManager())
    env.add_policy("mine", -1, choose)
    env.reset()
    env.step(mixed())
    assert data_equivalence(env.step(mixed())[4]["played"]["b"], mixed((0.1, 1), -1))
    with pytest.raises(GameError, match="illegal action"):
        PolicyPlayer(env.game, 1, choose).act(np.float32([0]), {"action_mask": MIXED_MASK}, "a")
