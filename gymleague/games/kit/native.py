"""Compiles a game's rules into one native function, cached on disk under a hash of their code.

Batches and searches reach that function by its address, so they are compiled once for all games. A
*position* is an int64 row: the game's state, its dice, then each seat's return so far (float64).
"""

from collections.abc import Iterator
from contextlib import contextmanager
from types import FunctionType
from typing import Any
from weakref import WeakKeyDictionary

import numba
import numpy as np
from numba import carray, types
from numba.core.errors import NumbaError, UnsupportedBytecodeError
from numba.extending import intrinsic

from gymleague.errors import GameError, InputError
from gymleague.games.kit.basics import OVER
from gymleague.games.kit.code_digest import code_digest, jitted
from gymleague.games.kit.definition import RulesDefinition
from gymleague.jit import jit_disabled, njit

START, TURN, LEGAL, PLAY, OBSERVE, RESTORE, RESEED, OUTCOME = range(8)
_SIGNATURE = types.int64(types.int64, types.int64, types.int64, types.int64)
_BAD_SEAT = "turn gave a seat that does not exist; return OVER or an index into agents"
_NO_MOVE = "legal marked no action for the seat to move; add a pass action, or end the game"
_BAD_REWARD = "play gave a reward that is NaN or infinite; give finite rewards"
_BAD_OBSERVATION = "observe wrote a value that is NaN or infinite; write finite values"
_NO_FIRST_MOVE = "the game is over at its start; make turn give a seat after start"

# `_entry` is a template: each game gets a copy in which these globals have its own values.
_start: Any = None
_turn: Any = None
_legal: Any = None
_play: Any = None
_observe: Any = None
_restore: Any = None
_SIZE = _SEATS = _ACTIONS = _WIDTH = 0
_SHAPE: tuple[int, ...] = ()
_DTYPE: Any = None
_START_ROLLS = _PLAY_ROLLS = _RESTORES = False

_entries: dict[str, Any] = {}
_addresses: WeakKeyDictionary[RulesDefinition, int] = WeakKeyDictionary()


class BrokenRule(Exception):
    """A fault of the rules, raised in compiled code. `reporting` turns it into a `GameError`."""


@intrinsic
def call(_: Any, entry: Any, rule: Any, position: Any, number: Any, out: Any) -> Any:
    """Run a rule from compiled code. `position` and `out` are addresses; exceptions propagate."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        convention, result, parameters = context.call_conv, types.int64, _SIGNATURE.args
        pointer = convention.get_function_type(result, parameters).as_pointer()
        status, value = convention.call_function(
            builder, builder.inttoptr(values[0], pointer), result, parameters, values[1:]
        )
        with builder.if_then(status.is_error, likely=False):
            convention.return_status_propagate(builder, status)
        return value

    return types.int64(types.int64, *_SIGNATURE.args), generate


@intrinsic
def _pointer(_: Any, address: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.inttoptr(values[0], context.get_value_type(types.voidptr))

    return types.voidptr(types.int64), generate


@njit(cache=True, inline="always")
def address(table: np.ndarray, row: int) -> int:
    """Return the memory address of one row of an array, for `call`."""
    return np.int64(table.ctypes.data) + row * table.strides[0]  # type: ignore[return-value]


def _entry(rule: int, position: int, number: int, out: int) -> int:
    """Run one rule. Those that change the state return the seat to move."""
    state = carray(_pointer(position), _SIZE, np.int64)
    dice = carray(_pointer(position + 8 * _SIZE), 1, np.uint64)
    returns = carray(_pointer(position + 8 * _SIZE + 8), _SEATS, np.float64)
    if rule == LEGAL:
        mask = carray(_pointer(out), _ACTIONS, np.bool_)
        for action in range(_ACTIONS):
            mask[action] = False
        _legal(state, mask)
        count = 0
        for action in range(_ACTIONS):
            count += mask[action]
        if not count:
            raise BrokenRule(_NO_MOVE)
        return count
    if rule == OBSERVE:
        flat = carray(_pointer(out), _WIDTH, _DTYPE)
        for index in range(_WIDTH):
            flat[index] = 0
        _observe(state, number, carray(_pointer(out), _SHAPE, _DTYPE))
        finite = True
        for index in range(_WIDTH):
            finite &= np.isfinite(flat[index])
        if not finite:
            raise BrokenRule(_BAD_OBSERVATION)
        return 0
    if rule == RESEED:
        dice[0] = number
        return 0
    if rule == OUTCOME:
        lead = 0.0
        for other in range(_SEATS):
            lead += returns[number] - returns[other]
        return (lead > 0) - (lead < 0)
    if rule == PLAY:
        rewards = carray(_pointer(out), _SEATS, np.float32)
        for other in range(_SEATS):
            rewards[other] = 0
        if _PLAY_ROLLS:
            _play(state, number, rewards, dice)
        else:
            _play(state, number, rewards)
        for other in range(_SEATS):
            if not np.isfinite(rewards[other]):
                raise BrokenRule(_BAD_REWARD)
            returns[other] += rewards[other]
    elif rule != TURN:
        state[:] = 0
        returns[:] = 0
        dice[0] = number
        if rule == RESTORE:
            if _RESTORES:
                _restore(state, number, carray(_pointer(out), _SHAPE, _DTYPE))
        elif _START_ROLLS:
            _start(state, dice)
        else:
            _start(state)
    seat = _turn(state) | 0  # Compiles for whole numbers alone.
    if seat == OVER and rule == START:
        raise BrokenRule(_NO_FIRST_MOVE)
    if not OVER <= seat < _SEATS:
        raise BrokenRule(_BAD_SEAT)
    return seat


def entry_of(rules: RulesDefinition) -> int:
    """Compile the rules, and return their native function's address in this process."""
    if rules not in _addresses:
        if jit_disabled():
            raise InputError(
                f"the rules of {rules.name} run only compiled, and NUMBA_DISABLE_JIT is set; "
                "unset it, or for a game that has an original, add --no-compiled"
            )
        space = rules.observation_space
        bindings = {
            **{f"_{rule}": function for rule, function in rules.functions.items()},
            "_SIZE": int(rules.state_size),
            "_SEATS": len(rules.agents),
            "_ACTIONS": int(rules.actions),
            "_WIDTH": int(np.prod(space.shape)),
            "_SHAPE": space.shape,
            "_DTYPE": np.dtype(space.dtype).type,
            "_START_ROLLS": rules.rolls_in("start"),
            "_PLAY_ROLLS": rules.rolls_in("play"),
            "_RESTORES": rules.restore is not None,
        }
        digest = code_digest(tuple(bindings.items()))
        if digest not in _entries:
            _entries[digest] = _compile(rules, bindings, digest)
        compiled = _entries[digest].overloads[_SIGNATURE.args]
        _addresses[rules] = compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name)
    return _addresses[rules]


def new_positions(rules: RulesDefinition, count: int) -> np.ndarray:
    """Allocate `count` zeroed positions: [count, state_size + 1 + P] int64."""
    return np.zeros((count, rules.state_size + 1 + len(rules.agents)), np.int64)


def run(
    rules: RulesDefinition,
    rule: int,
    position: np.ndarray,
    number: int = 0,
    out: np.ndarray | None = None,
) -> int:
    """Run one rule on one position, from Python."""
    with reporting(rules):
        target = 0 if out is None else out.ctypes.data
        return _run(entry_of(rules), rule, position.ctypes.data, number, target)


@njit(cache=True)
def _run(entry: int, rule: int, position: int, number: int, out: int) -> int:
    return call(entry, rule, position, number, out)


@contextmanager
def reporting(rules: RulesDefinition) -> Iterator[None]:
    """Name the game in the faults that compiled rules raise, which carry no traceback."""
    try:
        yield
    except BrokenRule as error:
        raise GameError(f"rules of {rules.name}: {error}") from None
    except IndexError:
        raise GameError(
            f"rules of {rules.name}: an index is out of bounds; check that the rules keep within "
            f"state [{rules.state_size}], mask [{rules.actions}], rewards [{len(rules.agents)}] "
            f"and observation {list(rules.observation_space.shape)}"
        ) from None


def _compile(rules: RulesDefinition, bindings: dict[str, Any], digest: str) -> Any:
    bound = dict(zip(bindings, jitted(tuple(bindings.values()), digest), strict=True))
    entry = FunctionType(_entry.__code__, {**globals(), **bound})
    entry.__qualname__ = f"rules_{digest}"  # numba names its cache file after this.
    try:
        return njit(_SIGNATURE, cache=True)(entry)
    except (NumbaError, UnsupportedBytecodeError):
        _raise_for_faulty_rule(rules, bound)
        raise


def _raise_for_faulty_rule(rules: RulesDefinition, bound: dict[str, Any]) -> None:
    """Compile the rules one by one, to name the one at fault without the template's noise."""
    space, state, number = rules.observation_space, types.int64[::1], types.int64
    observation = types.Array(numba.from_dtype(space.dtype), len(space.shape), "C")
    dice = (types.uint64[::1],)
    parameters = {
        "start": (state, *dice * rules.rolls_in("start")),
        "turn": (state,),
        "legal": (state, types.boolean[::1]),
        "play": (state, number, types.float32[::1], *dice * rules.rolls_in("play")),
        "observe": (state, number, observation),
        "restore": (state, number, observation),
    }
    for rule in rules.functions:
        try:
            bound[f"_{rule}"].compile(parameters[rule])
        except (NumbaError, UnsupportedBytecodeError) as error:
            raise GameError(
                f"rules of {rules.name}: numba cannot compile {rule}; keep to numbers, NumPy "
                f"arrays and loops. It says:\n{error}"
            ) from None
    if not isinstance(bound["_turn"].nopython_signatures[0].return_type, types.Integer):
        raise GameError(f"rules of {rules.name}: turn must return a seat or OVER on every path")
