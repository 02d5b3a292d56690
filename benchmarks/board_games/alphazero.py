"""Trains or plays OpenSpiel's Python AlphaZero, in an environment that need not hold gymleague.

    pip install open_spiel jax flax optax chex orbax-checkpoint
    python alphazero.py train GAME FOLDER SECONDS
    python alphazero.py play GAME FOLDER SECONDS_PER_MOVE

`play` reads a game's actions so far from each line, and answers with the next one. The settings
are those of OpenSpiel's example, except that all cores go to self-play and the network is a quarter
as wide. It then plays more games on a CPU. Its inference is also compiled here: as shipped it is
not, and twenty minutes on two cores would end before the first learning step.
"""

import os
import signal
import sys
import time
from functools import partial
from pathlib import Path

import jax
import numpy as np
import pyspiel
from open_spiel.python.algorithms.alpha_zero import alpha_zero, evaluator, model_linen


@partial(jax.jit, static_argnums=0)
def predict(network, variables, observation, mask):
    logits, value = network(variables, observation, training=False, mutable=False)
    return value, jax.nn.softmax(logits, where=mask)


def compiled_inference(model, observation, mask):
    state = model._state
    variables = {"params": state.params, "batch_stats": state.batch_stats}
    outputs = predict(state.apply_fn, variables, np.float32(observation), np.bool_(mask))
    return tuple(map(np.asarray, outputs))


model_linen.Model.inference = compiled_inference  # At import, so that spawned actors have it too.


def config_of(name, folder):
    game = pyspiel.load_game(name)
    return alpha_zero.Config(
        game=name,
        path=str(folder),
        observation_shape=game.observation_tensor_shape(),
        output_size=game.num_distinct_actions(),
        nn_api_version="linen",
        nn_model="resnet",
        nn_width=64,
        nn_depth=2,
        learning_rate=1e-3,
        weight_decay=1e-4,
        decouple_weight_decay=False,
        train_batch_size=128,
        replay_buffer_size=2**13,
        replay_buffer_reuse=4,
        uct_c=1.41,
        max_simulations=40,
        policy_alpha=1.0,
        policy_epsilon=0.25,
        temperature=1,
        temperature_drop=2,
        actors=len(os.sched_getaffinity(0)),
        evaluators=0,
        evaluation_window=50,
        eval_levels=7,
        max_steps=0,
        checkpoint_freq=1,  # Time may run out during a save, so none replaces another.
        verbose=False,
        quiet=True,
    )


def last_step(folder):
    """The number of learning steps behind the newest whole checkpoint."""
    steps = [path.name.removeprefix("checkpoint-") for path in folder.glob("checkpoint-*")]
    return max((int(step) for step in steps if step.isdecimal()), default=0)


def train(config, seconds):
    signal.signal(signal.SIGALRM, signal.default_int_handler)  # It stops on KeyboardInterrupt.
    signal.setitimer(signal.ITIMER_REAL, seconds)
    alpha_zero.alpha_zero(config)
    if not last_step(Path(config.path)):
        sys.exit("time ran out before its first learning step, so it would be no peer")


def play(config, seconds):
    game, model = pyspiel.load_game(config.game), alpha_zero._init_model_from_config(config)
    model.load_checkpoint(last_step(Path(config.path)))
    bot = alpha_zero._init_bot(config, game, evaluator.AlphaZeroEvaluator(game, model), True)
    bot.step(game.new_initial_state())  # Compiles the network.
    for line in sys.stdin:
        state = game.new_initial_state()
        for action in line.split():
            state.apply_action(int(action))
        began = time.perf_counter()
        print(bot.step(state), flush=True)
        # It has no clock, so each move's time corrects the next one's simulations.
        factor = min(seconds / (time.perf_counter() - began), 1.2)
        bot.max_simulations = max(round(bot.max_simulations * factor), config.max_simulations)


if __name__ == "__main__":
    verb, name, folder, seconds = sys.argv[1:]
    {"train": train, "play": play}[verb](config_of(name, Path(folder).resolve()), float(seconds))
