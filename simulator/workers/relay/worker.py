"""Jobs on their way to a Ray worker, and what the worker does with them."""

import io
import pickle
from collections.abc import Callable

from simulator.errors import SchokolyError
from simulator.plugins import BotSource

_sources: dict[str, BotSource] = {}


def pack(job: Callable[[], object]) -> tuple[bytes, dict[str, BotSource]]:
    """The job without its bots' files, which may be large; and those, by their digests."""
    sources: dict[str, BotSource] = {}

    class Packer(pickle.Pickler):
        def persistent_id(self, value: object) -> str | None:
            if not isinstance(value, BotSource):
                return None
            sources[value.digest] = value
            return value.digest

    packed = io.BytesIO()
    Packer(packed).dump(job)
    return packed.getvalue(), sources


def play_packed(packed: bytes, fetch: Callable[[str], bytes]) -> bytes:
    """Play what `pack` gave. `fetch` is asked for each bot's pickled files once in a process."""

    class Unpacker(pickle.Unpickler):
        def persistent_load(self, digest: str) -> BotSource:
            if digest not in _sources:
                _sources[digest] = pickle.loads(fetch(digest))
            return _sources[digest]

    try:
        result = Unpacker(io.BytesIO(packed)).load()()
    except SchokolyError as error:
        result = SchokolyError(f"on a worker: {error}")
    return pickle.dumps(result, pickle.HIGHEST_PROTOCOL)
