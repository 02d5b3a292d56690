"""The settings of each sample run, and the sample config."""

from typing import Any, NamedTuple

from tests.samples.games import Chase, Chores


class Run(NamedTuple):
    game: Any
    agents: list[str | None]
    settings: dict[str, Any]
    league: str = "pfsp"
    moves: int = 600
    epochs: int | None = None
    """Where the run is stopped, short of its budget."""
    game_args: dict[str, Any] | None = None


SMALL = {
    "learner.hidden": [6],
    "learner.batch_size": 16,
    "learner.learning_rate": 0.03,
    "league.phase_moves": 300,
    "training.games_at_once": 4,
    "training.epoch_moves": 150,
    "training.threads": 1,
    "training.checkpoint_seconds": 3600,
}
SMALL_DQN = {"learner.target_period": 7, "replay.capacity": 64}
TAUGHT = {"learner.hidden": [16], "learner.patterns": 8, "training.threads": 1}
TOURNAMENTS = ["half-played", "finished"]
PLAYERS = ["player_0", "player_1"]
RUNS = {
    "frames": Run(
        "CartPole-v1",
        [None],
        {"learner.frames": 3, "learner.persistence": 16, "learner.epsilon": 0.5},
        moves=900,
        epochs=4,
    ),
    "alphastar": Run(
        "kuhn_poker",
        PLAYERS,
        {"learner.samples_per_move": 2.5, "league.phase_moves": 200},
        league="alphastar",
        moves=1200,
        epochs=5,
    ),
    "mixture": Run(
        "openspiel:kuhn_poker",
        PLAYERS,
        {"league.evaluation": 20, "league.phase_moves": 500, "training.epoch_moves": 1000},
        league="psro",
        moves=3000,
    ),
    "groups": Run(Chase, ["first", "second"], {}, epochs=3),
    "board": Run(
        "hex",
        PLAYERS,
        {"learner.patterns": 8, "league.phase_moves": 600, "league.baseline": "random"},
        game_args={"size": 3},
    ),
    "cooperative": Run(Chores, ["first", "second"], {}),
    "bins": Run(
        "Pendulum-v1",
        [None],
        {
            "game.action_bins": 3,
            "learner.gamma": 0.5,
            "league.phase_moves": 500,
            "training.epoch_moves": 500,
        },
        moves=1000,
    ),
    "ppo": Run(
        Chores,
        ["first", "second"],
        {"learner.memory": 4, "game.teams": "together", "ppo.rollout": 64, "ppo.epochs": 1},
        moves=900,
        epochs=4,
    ),
    "average": Run(
        "leduc_poker",
        PLAYERS,
        {"learner.mixing": True, "league.solver": "average", "training.epoch_moves": 300},
        moves=1800,
        epochs=4,
    ),
    "continuous": Run(
        "Pendulum-v1",
        [None],
        {"learner.memory": 4, "ppo.rollout": 64, "ppo.epochs": 1, "league.phase_moves": 400},
        moves=1500,
        epochs=6,
    ),
}

CONFIG = """\
[game]
max_steps = 500
action_bins = 3
timeout = 30.0

[learner]
hidden = [6, 4]
patterns = 0
frames = 2
batch_size = 16
samples_per_move = 1.5
precision = "fp32"
optimizer = "rmsprop"
learning_rate = 0.002
loss = "huber"
gamma = 0.9
trace = 0.4
n_step = 2
target_period = 9
epsilon = 0.2
temperature = 0.3
persistence = 2

[replay]
capacity = 128
replay_ratio = 0.25
learning_starts = 20
order = "shuffled"

[league]
preset = "uniform"
weighting = "variance"
players = ["visitor=random"]
phase_moves = 90
lineup = 3
solver = "returns"
contenders = 5
evaluation = 0.5
baseline = "random"

[[league.roles]]
name = "hero"
main = true
learners = 2
games = 3.0
targets = "snapshots"
snapshot_above = 0.6
patience = 2
reset = 0.0
opponents = [
    { pool = "self", share = 2.0, weighting = "uniform", threshold = 0.2 },
    { pool = "snapshots", weighting = "linear" },
    { pool = "guests", weighting = "linear_capped" },
    { pool = "weaknesses", weighting = "squared" },
    { pool = "equilibrium" },
]

[[league.roles]]
name = "rival"
main = false
targets = "mains"
reset = 0.5
opponents = [{ pool = "main", weighting = "variance" }]

[training]
games_at_once = 4
opening = 1
threads = 1
epoch_moves = 50
display_step = 2
display_digits = 3
checkpoint_seconds = 20.0
tensorboard = false

[health]
defaults = false
watch = [{ series = "q_value", function = "high_mean", action = "warn", sensitivity = 0.5 }]
"""
