"""Random streams: SplitMix64, which gives the same numbers on every machine."""

from simulator.engine.native.compiler import inline
from simulator.engine.native.primitives import shift_down, wrapping_product, wrapping_sum
from simulator.engine.native.structs import Struct, struct

_STEP = 0x9E3779B97F4A7C15 - 2**64
_FIRST_MIX = 0xBF58476D1CE4E5B9 - 2**64
_SECOND_MIX = 0x94D049BB133111EB - 2**64


@struct
class Stream(Struct):
    state: int


@inline
def scrambled(bits: int) -> int:
    bits = wrapping_product(bits ^ shift_down(bits, 30), _FIRST_MIX)
    bits = wrapping_product(bits ^ shift_down(bits, 27), _SECOND_MIX)
    return bits ^ shift_down(bits, 31)


@inline
def branched(state: int, key: int) -> int:
    """The state of a stream that depends on `state` and `key`, and looks unrelated to both."""
    return scrambled(scrambled(wrapping_sum(state, _STEP)) ^ key)


@inline
def below(stream: Stream, limit: int) -> int:
    """A whole number from 0 to `limit` - 1, for a limit up to 2**31. It costs one draw."""
    stream.state = wrapping_sum(stream.state, _STEP)
    return shift_down(scrambled(stream.state), 32) * limit >> 32
