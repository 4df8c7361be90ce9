"""Turns a chart's Vega-Lite JSON into SVG, in this process or in one of its own.

vl-convert is slow to start, and holds the GIL while it draws. With a process of its own, a report
can replay its games meanwhile. That process runs this file as a script, so it imports little.
"""

import json
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import vl_convert

Render = Callable[[str], str]


def to_svg(spec: str) -> str:
    return vl_convert.vegalite_to_svg(spec, allowed_base_urls=[])


@contextmanager
def rendering_process() -> Iterator[Render]:
    """Start the process, and yield a function like `to_svg`, for one thread at a time."""
    process = subprocess.Popen(
        [sys.executable, "-P", __file__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    )
    requests, answers = process.stdin, process.stdout
    assert requests and answers

    def render(spec: str) -> str:
        with suppress(OSError, ValueError):
            requests.write(f"{spec}\n".encode())
            requests.flush()
            return str(json.loads(answers.readline()))
        return to_svg(spec)  # the process has failed, and this tells why

    try:
        yield render
    finally:
        process.kill()
        process.communicate()  # closes its pipes, even broken ones


if __name__ == "__main__":
    to_svg('{"mark": "point"}')  # start up before the first chart comes
    for line in sys.stdin:
        print(json.dumps(to_svg(line)), flush=True)
