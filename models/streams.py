"""Random streams. A network's key is a hash of what may affect it, and of nothing else."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

import numpy as np

from netensemble.models.arrays import Array, Floats, Ints, Keys
from netensemble.models.jit import inlined, kernel

# Raise this with any change that gives other networks for the same key.
STREAM_VERSION = 1

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


def _scramble(x: Any) -> Any:
    """SplitMix64's output function (Steele, Lea and Flood 2014)."""
    x = (x ^ (x >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return x ^ (x >> np.uint64(31))


scramble = inlined(_scramble)


def network_keys(seed: int, tag: str, values: Mapping[str, Any], replicates: Ints) -> Keys:
    """A key per network. Each of `values` is either shared, or an array with a float for each."""
    columns = sorted(name for name, value in values.items() if isinstance(value, np.ndarray))
    shared = {name: value for name, value in values.items() if name not in columns}
    text = json.dumps([STREAM_VERSION, seed, tag, columns, shared], sort_keys=True)
    root = int.from_bytes(hashlib.sha256(text.encode()).digest()[:8], "little")
    keys = np.full(len(replicates), root, np.uint64)
    words = [(values[name] + 0.0).view(np.uint64) for name in columns]  # + 0.0 turns -0.0 into 0.0
    for word in (*words, replicates.astype(np.uint64)):
        keys = _scramble((keys ^ word) + _GOLDEN)
    return keys


@inlined
def seed_stream(stream: Array, key: np.uint64) -> None:
    """Start a stream, which is an array of four uint64."""
    for word in range(4):
        key += _GOLDEN
        stream[word] = scramble(key)


@inlined
def _rotate(x: Any, by: int) -> Any:
    return (x << np.uint64(by)) | (x >> np.uint64(64 - by))


@inlined
def random_bits(stream: Array) -> Any:
    """The next uint64 of xoshiro256++ (Blackman and Vigna 2021)."""
    a, b, c, d = stream[0], stream[1], stream[2], stream[3]
    result = _rotate(a + d, 23) + a
    c ^= a
    d ^= b
    stream[0], stream[1] = a ^ d, b ^ c
    stream[2], stream[3] = c ^ (b << np.uint64(17)), _rotate(d, 45)
    return result


@inlined
def uniform(stream: Array) -> float:
    """A float in [0, 1)."""
    return float(np.int64(random_bits(stream) >> np.uint64(11))) * 2.0**-53


@inlined
def below(stream: Array, count: int) -> int:
    """An integer in [0, count)."""
    return int(uniform(stream) * count)


@kernel
def uniforms(key: np.uint64, count: int) -> Floats:
    """The first floats of a key's stream."""
    stream, drawn = np.empty(4, np.uint64), np.empty(count)
    seed_stream(stream, key)
    for position in range(count):
        drawn[position] = uniform(stream)
    return drawn
