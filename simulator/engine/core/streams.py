"""Streams of random numbers, by SplitMix64, which gives the same numbers on every machine."""

from simulator.engine.native.compiler import inline
from simulator.engine.native.primitives import shift_right_unsigned, wrapping_product, wrapping_sum
from simulator.engine.native.structs import Struct, struct

_STEP = 0x9E3779B97F4A7C15 - 2**64
_FIRST_MIX = 0xBF58476D1CE4E5B9 - 2**64
_SECOND_MIX = 0x94D049BB133111EB - 2**64


@struct
class Stream(Struct):
    state: int


@inline
def _mix(bits: int) -> int:
    bits = wrapping_product(bits ^ shift_right_unsigned(bits, 30), _FIRST_MIX)
    bits = wrapping_product(bits ^ shift_right_unsigned(bits, 27), _SECOND_MIX)
    return bits ^ shift_right_unsigned(bits, 31)


@inline
def derive_state(state: int, key: int) -> int:
    """Return the state of a new stream that depends on `state` and `key`, but resembles neither."""
    return _mix(_mix(wrapping_sum(state, _STEP)) ^ key)


@inline
def random_below(stream: Stream, limit: int) -> int:
    """Return a random integer from 0 to `limit` - 1, in one draw. `limit` is at most 2**31."""
    stream.state = wrapping_sum(stream.state, _STEP)
    return shift_right_unsigned(_mix(stream.state), 32) * limit >> 32
