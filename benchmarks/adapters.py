"""Each adapter's speed as a share of a bare random-move loop over the same game.

    python benchmarks/adapters.py [--seconds 2] [--batch 128] [GAME ...]

The bare loop is the one in each library's own manual: the environment as it is registered, an
observation for every move, and an action sampled from the space. The adapter does more, since it
also seeds every episode, and writes and checks every row. It also holds a whole batch of
environments, which costs cache misses, so a second bare loop goes round as many. The loops take
short turns, so that they meet the same machine.
"""

import argparse
import itertools
import random
import time
import warnings

import gymnasium
import numpy as np
import pettingzoo

from gymleague.games.adapters.registries import canonical_id
from gymleague.games.inspection.survey import random_actions
from gymleague.games.lookup import find_game
from gymleague.games.references import import_object

TURN_SECONDS = 0.1
GAMES = [
    "CartPole-v1",
    "FrozenLake-v1",
    "Blackjack-v1",
    "Taxi-v4",
    "classic/connect_four-v3",
    "classic/tictactoe-v3",
    "classic/rps-v2",
    "mpe/simple_tag-v4",
    "envs/nim.py:env",
    "envs/tug_of_war.py:env",
    "openspiel:kuhn_poker",
    "openspiel:leduc_poker",
    "openspiel:connect_four",
    "openspiel:goofspiel",
]


def gymnasium_moves(env):
    env.reset(seed=0)
    while True:
        *_, terminated, truncated, _ = env.step(env.action_space.sample())
        if terminated or truncated:
            env.reset()
        yield 1


def aec_moves(env):
    while True:
        env.reset()
        for agent in env.agent_iter():
            observation, _, terminated, truncated, _ = env.last()
            if terminated or truncated:
                env.step(None)
                continue
            mask = observation["action_mask"] if isinstance(observation, dict) else None
            env.step(env.action_space(agent).sample(mask))
            yield 1


def parallel_moves(env):
    while True:
        _, infos = env.reset()
        while env.agents:
            actions = {
                a: env.action_space(a).sample(infos[a].get("action_mask")) for a in env.agents
            }
            *_, infos = env.step(actions)
            yield len(actions)


def openspiel_moves(game):
    rng = random.Random(0)
    recall = game.get_type().provides_information_state_tensor
    while True:
        state = game.new_initial_state()
        observe = state.information_state_tensor if recall else state.observation_tensor
        while not state.is_terminal():
            if state.is_chance_node():
                state.apply_action(rng.choices(*zip(*state.chance_outcomes(), strict=True))[0])
            elif state.is_simultaneous_node():
                seats = range(game.num_players())
                for seat in seats:
                    observe(seat)
                state.apply_actions([rng.choice(state.legal_actions(s) or [0]) for s in seats])
                yield len(seats)
            else:
                observe()
                state.apply_action(rng.choice(state.legal_actions()))
                yield 1
        state.returns()


def bare_moves(name):
    """A generator of the number of moves in each step of a bare loop."""
    if name.startswith("openspiel:"):
        import pyspiel

        return openspiel_moves(pyspiel.load_game(name.removeprefix("openspiel:")))
    if ":" in name:
        env = import_object(name)()
    elif (name := canonical_id(name)) in gymnasium.registry:
        return gymnasium_moves(gymnasium.make(name))
    else:
        env = pettingzoo.make("parallel" if name in pettingzoo.parallel_registry else "aec", name)
    return aec_moves(env) if isinstance(env, pettingzoo.AECEnv) else parallel_moves(env)


def in_rotation(loops):
    for loop in itertools.cycle(loops):
        yield next(loop)


def adapter_moves(games):
    rng = np.random.default_rng(0)
    while True:
        if len(over := np.flatnonzero(~games.acting.any(axis=1))):
            games.reset(over, rng.integers(2**31, size=len(over)))
        moves = np.count_nonzero(games.acting)
        games.step(random_actions(games, rng.random(games.acting.shape)))
        yield moves


def moves_per_second(moves, seconds):
    """By this process's CPU time, which other work on the machine disturbs least."""
    count, start = 0, time.process_time()
    while (spent := time.process_time() - start) < seconds:
        goal = count + 100
        while count < goal:
            count += next(moves)
    return count / spent


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("games", nargs="*", default=GAMES)
    parser.add_argument("--seconds", type=float, default=2.0, help="for each loop of each game")
    parser.add_argument("--batch", type=int, default=128, help="games at once in the adapter")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    print("| Game | Adapter | Moves/s | Share of a bare loop | Of one over as many games |")
    print("|---|---|---|---|---|")
    for name in options.games:
        with find_game(name, compiled=False).open(options.batch) as games:
            batch = [bare_moves(name) for _ in range(options.batch)]
            loops = adapter_moves(games), bare_moves(name), in_rotation(batch)
            for loop in *loops, *batch:
                next(loop)
            turns = range(max(1, round(options.seconds / TURN_SECONDS)))
            rates = [[moves_per_second(loop, TURN_SECONDS) for loop in loops] for _ in turns]
        ours, one, many = np.mean(rates, axis=0)
        kind = type(games).__name__.removesuffix("Games")
        print(f"| {name} | {kind} | {ours:,.0f} | {ours / one:.2f} | {ours / many:.2f} |")


if __name__ == "__main__":
    main()
