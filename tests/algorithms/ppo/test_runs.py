"""Whole runs with PPO: what they learn, and that the rest of the product works with them."""

import json

import numpy as np
import pytest
from gymnasium.spaces import Box

import gymleague
from envs import sumo
from gymleague import InputError, Training
from gymleague.algorithms.ppo.policy import ActorCritic
from gymleague.arena.exploitability.exact import exact_exploitability
from gymleague.players.saved import save_player
from tests.support.control_games import Cue, OneMove, Sacrifice, aim, dials, mixed
from tests.support.runs import QUICK_PPO, stop_after, weights
from tests.support.tiny_games import Quiz, Together


def start(folder, game, moves, settings=None, **options):
    options = {"seed": 0, "workers": 0, "algorithm": "ppo"} | options
    return Training(game, folder, moves=moves, settings=QUICK_PPO | (settings or {}), **options)


@pytest.fixture
def trained(tmp_path):
    def train(game, moves=3000, settings=None, **options):
        assert start(tmp_path, game, moves, settings, **options).finish().stopped is None
        return gymleague.load(tmp_path, seed=0, network=options.get("network"))

    return train


def test_continuous_actions_reach_their_bounds_and_what_is_between(trained):
    player = trained(aim, 6000)
    errors = np.array([player.act(0), player.act(1)]) - [[2, 30], [2.7, 0]]
    assert np.abs(errors / [1, 40]).max() < 0.06
    assert player.deterministic


def test_a_hundred_million_combinations(trained):
    player = trained(dials, 8000)
    assert [player.act(shown).tolist() for shown in (0, 1)] == [[*range(8)], [*range(1, 9)]]


def test_a_choice_with_a_mask_beside_a_continuous_value(trained):
    player = trained(mixed, 4000)
    actions = [player.act(shown, mixed().info(shown)) for shown in (0, 1)]
    assert [action["gear"] for action in actions] == [3, 2]
    assert [action["throttle"][0] for action in actions] == pytest.approx([0.3, 0.3], abs=0.07)


def test_each_seat_remembers_its_own_cue_over_ten_blank_turns(trained):
    settings = {"learner.memory": 16, "ppo.rollout": 384, "ppo.play": "best"}
    player = trained(Cue, 16_000, settings, league="self-play")
    env, cues = Cue(), set()
    for seed in range(12):
        env.reset(seed=seed), player.reset()
        while not env.terminations["a"]:
            seen = env.observe(agent := env.agent_selection), {}, agent
            asked = [player.probabilities(*seen) for _ in range(2)]  # Changes no memory.
            env.step(action := player.act(*seen))
            assert asked[0][action] == asked[1][action] == 1
            assert action in (2, env.cues[agent])
        cues.add(tuple(env.cues.values()))
    assert len(cues) == 4


@pytest.mark.parametrize("critic", ["own", "seats", "state"])
def test_a_teammate_learns_from_a_reward_that_comes_after_its_end(trained, critic):
    player = trained(Sacrifice, 4000, {"ppo.critic": critic, "ppo.play": "sample"})
    assert player.probabilities(0, {}, "p1")[1] > 0.9
    assert (player.policies[0].critic is None) == (critic != "own")


@pytest.mark.parametrize("league", ["pfsp", "self-play", "uniform", "alphastar", "psro"])
def test_seats_with_unequal_spaces_in_every_league(trained, league):
    player = trained(
        lambda: Together(lambda a, b: (a - b, b - a), (2, 3), (1, 3)), 4000, league=league
    )
    for _, member in player.members:
        assert [member.probabilities(0, {}, seat).argmax() for seat in ("p0", "p1")] == [1, 2]


def test_a_batch_of_one_row_and_equal_advantages_give_no_nan(trained):
    settings = {"ppo.rollout": 1, "learner.batch_size": 1, "training.games_at_once": 1}
    player = trained(lambda: OneMove(Box(-1, 1), lambda *_: 1.0), 40, settings)
    assert np.isfinite(player.act(0)).all()


def test_a_network_of_your_own(trained, root):
    player = trained(Quiz, 2000, network=f"{root}/agents/residual_network.py:ResidualNetwork")
    assert [player.act(question + 2, {}) for question in range(3)] == [-1, 0, 1]


@pytest.mark.parametrize(
    ("game", "settings"),
    [(sumo.env, {"learner.memory": 8}), (Sacrifice, {"learner.frames": 2, "ppo.critic": "state"})],
)
def test_a_stop_in_mid_episode_or_a_worker_changes_no_weight(tmp_path, game, settings):
    settings = settings | {"league.phase_moves": 400, "league.evaluation": 0}
    start(tmp_path / "whole", game, 2500, settings).finish()
    stop_after(start(tmp_path / "broken", game, 2500, settings), epochs=3)
    gymleague.resume(tmp_path / "broken", game=game, workers=1)
    assert np.array_equal(weights(tmp_path / "whole"), weights(tmp_path / "broken"))


def test_a_new_start_widens_narrow_actions_without_an_alarm(tmp_path):
    def game():
        return OneMove(Box(-1, 1, (12,)), lambda _, action: -np.square(action).sum())

    start(tmp_path / "old", game, 1).finish()
    file = tmp_path / "old/player.safetensors"
    (policy,) = (old := gymleague.load(file)).policies
    policy.head.log_std.fill_(np.log(0.1))
    save_player(file, old.spec, "ppo", {"narrow": [policy]})
    settings = {"learner.learning_rate": 0.001}
    assert start(tmp_path / "new", game, 600, settings, start_from=file).finish().stopped is None


def test_an_exploding_update_is_taken_back_and_stops_the_run(tmp_path):
    training = start(tmp_path / "run", aim, 3000, {"learner.learning_rate": 1000})
    result = training.finish()
    assert "diverged" in result.stopped
    assert result.moves < 500
    assert gymleague.load(result.run).act(0) == pytest.approx([2.5, 10], rel=0.1)


def test_an_action_that_is_not_a_number_never_reaches_the_game(tmp_path, monkeypatch):
    act, calls = ActorCritic.act, iter(range(10**6))

    def failing(*arguments):
        decision = act(*arguments)
        return decision._replace(actions=decision.actions * (np.nan if next(calls) == 20 else 1))

    monkeypatch.setattr(ActorCritic, "act", failing)
    result = start(tmp_path, aim, 3000).finish()
    assert "the action is nan" in result.stopped
    assert result.moves == 21 * 32
    assert np.isfinite(weights(tmp_path)).all()


def test_exploitability_follows_from_the_probabilities_as_openspiel_finds(trained):
    import pyspiel
    from open_spiel.python import policy
    from open_spiel.python.algorithms import exploitability

    player, game = (
        trained("kuhn_poker", 3000, {"league.evaluation": 0}),
        pyspiel.load_game("kuhn_poker"),
    )
    table = policy.TabularPolicy(game)
    for row, state in enumerate(table.states):
        seen, agent = (
            np.float32(state.information_state_tensor()),
            f"player_{state.current_player()}",
        )
        table.action_probability_array[row] = player.probabilities(seen, {}, agent)
    assert not player.deterministic
    assert table.action_probability_array.min(axis=1).max() > 0.1
    expected = exploitability.exploitability(game, table)
    assert exact_exploitability("kuhn_poker", player) == pytest.approx(expected, abs=1e-6)


def test_search_and_a_guest_and_a_report(trained, tmp_path):
    trained("tictactoe_v3", 2000, {"league.players": ["alphabeta:2"]})
    players = [f"search=search:100:{tmp_path}", "random"]
    best = gymleague.tournament("tictactoe_v3", players, 40, seed=0, opening=0).players[0]
    assert (best.name, best.score > 0.8) == ("search", True)
    assert "ppo" in gymleague.report(tmp_path).read_text(encoding="utf-8")


def test_a_player_with_bins_meets_one_without(tmp_path):
    start(tmp_path / "ppo", aim, 3000).finish()
    result = gymleague.train(
        aim, tmp_path / "dqn", moves=1500, seed=0, settings={"game.action_bins": 2}
    )
    assert result.algorithm == "dqn"
    players = {name: tmp_path / name for name in ("dqn", "ppo")}
    assert gymleague.load(players["dqn"], aim).act(1).tolist() == [3, -10]
    standings = gymleague.tournament(aim, players, 20, seed=0)
    assert [player.name for player in standings.players] == ["ppo", "dqn"]


@pytest.mark.parametrize(
    ("game", "flags", "chosen", "reason"),
    [
        ("Pendulum-v1", [], "ppo", "continuous"),
        ("Pendulum-v1", ["--set", "learner.hidden=[8]"], "ppo", "continuous"),
        ("Pendulum-v1", ["--set", "game.action_bins=3"], "dqn", "game.action_bins"),
        ("tictactoe_v3", [], "dqn", "contest"),
        ("CartPole-v1", [], "dqn", "numbered"),
        ("CartPole-v1", ["--set", "learner.memory=4"], "ppo", "settings"),
        ("CartPole-v1", ["--set", "learner.memory=0"], "dqn", "numbered"),
        ("CartPole-v1", ["--set", "learner.trace=none"], "dqn", "settings"),
        ("CartPole-v1", ["--algorithm", "PPO"], "ppo", "ppo."),
        (f"{Sacrifice.__module__}:Sacrifice", [], "ppo", "one team"),
        (f"{Sacrifice.__module__}:Sacrifice", ["--set", "replay.capacity=999"], "dqn", "settings"),
    ],
)
def test_auto_chooses_and_says_why(cli, tmp_path, game, flags, chosen, reason):
    status, output, said = cli("train", game, "--moves", 8, "--out", tmp_path, "--json", *flags)
    assert (status, json.loads(output)["algorithm"]) == (0, chosen)
    assert reason in next(line for line in said.splitlines() if line.startswith("Learning by"))


@pytest.mark.parametrize(
    ("game", "options", "message"),
    [
        (Quiz, {"algorithm": "ppo", "settings": {"replay.capacity": 9}}, "does not apply to ppo"),
        (Quiz, {"algorithm": "dqn", "settings": {"learner.memory": 9}}, "does not apply to dqn"),
        (Quiz, {"settings": {"learner.epsilon": 0, "ppo.clip": 1}}, "does not apply to dqn"),
        (aim, {"algorithm": "dqn"}, "game.action_bins"),
        (Quiz, {"algorithm": "poo"}, "did you mean 'ppo'"),
        (Quiz, {"settings": {"ppo.critic": "state"}}, "has no state"),
        (Quiz, {"settings": {"ppo.epochs": 0}}, "ppo.epochs cannot be 0"),
    ],
)
def test_what_does_not_apply_is_refused(tmp_path, game, options, message):
    with pytest.raises(InputError, match=message):
        gymleague.train(game, tmp_path / "run", moves=100, **options)
    assert not (tmp_path / "run").exists()
