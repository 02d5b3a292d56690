"""Seeds an Atari game without loading its ROM again, which takes as long as a thousand frames.

The emulator reads its seed only while it loads. A newly loaded state differs from one seed to
another in its Mersenne Twister alone, so we keep one such state and put the seed's generator in.
"""

import struct
from typing import Any

import numpy as np

_LENGTH_AT, _OUTSIDE = 24, 36
"""The offset of the body's length in a serialised state, and the bytes outside that body."""


def skip_rom_reloads(env: Any) -> None:
    """Patch a new `AtariEnv` to seed without reloading. Other games and state layouts are left."""
    if type(env).__module__ != "ale_py.env" or "load_game" in vars(env):
        return
    ale = env.ale
    loaded = ale.cloneState(include_rng=True)
    state = loaded.serialize()
    before, found, after = state.partition(_generator(ale.getInt("random_seed")))
    if not found or struct.unpack_from("<i", state, _LENGTH_AT)[0] != len(state) - _OUTSIDE:
        return

    def load_game() -> None:
        seeded = bytearray(before + _generator(ale.getInt("random_seed")) + after)
        struct.pack_into("<i", seeded, _LENGTH_AT, len(seeded) - _OUTSIDE)
        ale.restoreState(type(loaded)(bytes(seeded)))

    env.load_game = load_game


def _generator(seed: int) -> bytes:
    """Return a newly seeded `std::mt19937` as C++ prints it, prefixed by that text's length."""
    words = np.random.RandomState(seed % 2**32).get_state(legacy=False)["state"]["key"].tolist()
    text = " ".join(map(str, [*words, len(words)])).encode()
    return struct.pack("<i", len(text)) + text
