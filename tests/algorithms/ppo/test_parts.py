"""PPO's arithmetic, against torch's own distributions, slow twins and values worked by hand."""

import numpy as np
import pytest
import torch
from gymnasium.spaces import Box, Dict, Discrete, MultiDiscrete
from hypothesis import given
from hypothesis import strategies as st
from torch.distributions import Categorical, Normal

from gymleague import Recording, find_game
from gymleague.algorithms.ppo.advantages import advantages
from gymleague.algorithms.ppo.batches import Batch
from gymleague.algorithms.ppo.distributions import ActionHead, Noise
from gymleague.algorithms.ppo.networks import Critic, Memory, mlp
from gymleague.algorithms.ppo.policy import ActorCritic
from gymleague.algorithms.trajectories import Trajectories
from gymleague.arena.loop import PlayLoop
from gymleague.games.actions.lookup import actions_for
from gymleague.nn.running_scale import RunningScale
from gymleague.training.rollout.recording import RecordingPlayer
from tests.support.control_games import Cue, Sacrifice, aim, mixed

RNG = np.random.default_rng(0)


def recorded(game, steps, sides=None, recording=None, games=3, sharpness=100, **shape):
    """A policy with large weights, and the trajectories that it has finished after some steps."""
    found = find_game(game)
    policy = ActorCritic(found.spec, 0, [8], **shape)
    policy.actor[-1].weight.data *= sharpness
    loop = PlayLoop(found.open(games), lambda _: player, np.random.default_rng(0))
    sides = sides or [[seat] for seat in range(len(found.spec.agents))]
    player = RecordingPlayer(loop, [policy], sides, recording or Recording(longest=8))
    player.explore, parts = {}, []
    for step in range(steps):
        free = np.flatnonzero(~loop.live)
        loop.start(free, np.zeros_like(loop.seating[free]), free + step)
        loop.decide()
        loop.advance()
        parts += [rows for _, _, rows in player.observe(1.0)]
    return policy, Trajectories.joined(parts)


@given(st.lists(st.tuples(*[st.integers(-9, 9)] * 2), min_size=2, max_size=9), st.booleans())
def test_advantages_are_discounted_sums_of_surprises(rows, terminal):
    reward, value = np.float32(rows).T.copy()
    last = np.arange(len(rows)) == len(rows) - 1
    surprises = (reward + 0.9 * np.append(value[1:], 0) - value)[: None if terminal else -1]
    sums = [sum(x * 0.45**k for k, x in enumerate(surprises[t:])) for t in range(len(rows))]
    twice = (np.tile(x, 2) for x in (reward, value, last & terminal, last & (not terminal)))
    assert advantages(*twice, 0.9, 0.5) == pytest.approx(sums * 2, abs=1e-4)


def test_mixed_actions_have_the_chances_of_torchs_distributions():
    head = ActionHead(actions_for(Dict(a=Discrete(3), b=Box(0, 4, (1,)), c=Discrete(2))))
    outputs = torch.tensor([[0.5, 9, -1, 0, 2, 0.25]]).expand(4000, -1)
    distribution = head(outputs, torch.tensor([[1, 0, 1, 1, 1]]).bool().expand(4000, -1))
    drawn = distribution.sample(Noise(RNG))
    first, second = (
        Categorical(logits=torch.tensor([0.5, -torch.inf, -1])),
        Categorical(logits=outputs[0, 3:5]),
    )
    expected = first.log_prob(drawn.options[:, 0]) + second.log_prob(drawn.options[:, 1])
    expected += Normal(0.25, 0.6).log_prob(drawn.values[:, 0]) + np.log(2 * np.pi) / 2
    assert torch.allclose(distribution.log_prob(drawn), expected, atol=1e-5)
    assert distribution.entropy().item() == pytest.approx(
        float(first.entropy() + second.entropy()), 1e-4
    )
    actions = head.actions(drawn).numpy(force=True)
    assert np.bincount(actions[:, 0].astype(int)) / 4000 == pytest.approx(first.probs, abs=0.02)
    assert (actions[:, 2].mean(), actions[:, 2].std()) == pytest.approx((2.5, 1.2), abs=0.06)


def test_choices_add_up_to_outputs_and_a_mask_may_bar_one_combination():
    assert ActionHead(actions_for(MultiDiscrete([10] * 8))).outputs == 80
    head = ActionHead(actions_for(MultiDiscrete([2, 3])))
    masks = torch.tensor([[1, 1, 1, 1, 1, 0]]).bool()
    chances = head(torch.tensor([[1.0, 2, 1, 3, 5]]).log(), masks).log_probs.exp()
    assert chances.ravel().tolist() == pytest.approx(np.array([1, 3, 5, 2, 6, 0]) / 17)


@pytest.mark.parametrize(
    ("game", "shape"),
    [
        (aim, {}),
        (mixed, {}),
        (Cue, {"memory": 6}),
        (Cue, {"memory": 6, "frames": 3}),
        ("tictactoe", {}),
    ],
)
def test_the_ratio_is_1_before_any_update(game, shape):
    policy, rows = recorded(game, 40, **shape)
    batch, seen = Batch(rows, policy), 0
    played = torch.from_numpy(batch.rows.extras["log_probability"])
    for part in batch.shuffled(16, RNG):
        features, _ = policy.features(part.inputs, part.starts)
        now = policy.head(policy.actor(features), part.inputs.masks).log_prob(part.sample)
        assert torch.allclose(now, played[part.rows], atol=1e-4)
        seen += len(now)
    assert seen == rows.trainable.sum() > 30


def test_a_clipped_action_is_remembered_as_it_was_drawn():
    _, rows = recorded(aim, 40)
    assert np.abs(rows.extras["values"]).max() > 1.2


def test_a_step_of_the_memory_is_that_of_torchs_cell():
    memory, cell = Memory(3, 5), torch.nn.GRUCell(3, 5)
    cell.load_state_dict({k.removesuffix("_l0"): v for k, v in memory.state_dict().items()})
    inputs, before = torch.randn(4, 3), torch.randn(4, 5)
    assert torch.allclose(memory.step(inputs, before), cell(inputs, before), atol=1e-6)


def test_a_running_scale_has_the_moments_of_all_its_batches():
    batches, scale = torch.tensor(RNG.normal(50, 3, (5, 20, 2))).float(), RunningScale(2, floor=0)
    for batch in batches:
        scale.update(batch)
    variance, mean = torch.var_mean(scale(batches.flatten(0, 1)), dim=0, correction=0)
    assert [*variance, *mean] == pytest.approx([1, 1, 0, 0], abs=1e-4)


def test_a_critic_keeps_its_values_when_its_scale_moves():
    critic, features = Critic(mlp(3, [4], 1, 1)), torch.randn(5, 3)
    before = critic(features)
    critic.rescale(torch.tensor([30.0, 50.0]))
    assert (critic.return_scale.mean.item(), critic.return_scale.variance.item()) == (40, 100)
    assert torch.allclose(critic(features), before, atol=1e-4)


def test_a_seat_that_is_out_is_credited_with_its_teams_later_reward():
    recording = Recording(team_discount=0.5)
    _, rows = recorded(Sacrifice, 3, [[0, 1]], recording, games=12, sharpness=0)
    gone, gifts = rows.take(np.flatnonzero(rows.seat == 1)), rows.action[rows.seat == 1]
    assert gone.terminal.all()
    assert set(gifts) == {0, 1}
    # The mean of 2 and 0, two decisions later.
    assert gone.reward.tolist() == (0.25 * gifts).tolist()
    assert rows.reward[(rows.seat == 0) & rows.terminal].tolist() == gifts.tolist()


@pytest.mark.parametrize(
    ("central", "views"), [("state", [[0, 7], [1, 7], [2, 7]]), ("seats", [[1, 1], [1, 0], [1, 0]])]
)
def test_what_a_central_critic_sees(central, views):
    _, rows = recorded(Sacrifice, 3, recording=Recording(central=central), games=1)
    assert rows.extras["central"][rows.seat == 0].tolist() == views
