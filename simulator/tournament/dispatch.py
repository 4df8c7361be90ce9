"""Keeping the workers busy with a backlog of deals, in bounded memory."""

from collections import Counter
from collections.abc import Callable, Generator
from concurrent.futures import Future
from queue import Empty, SimpleQueue

from simulator.errors import SchokolyError
from simulator.records.parts import Span
from simulator.tournament.backlog import Backlog
from simulator.tournament.batch import Job, Outcome, PlannedBatch
from simulator.workers.on_ray import MAX_LOSSES, LostJobError
from simulator.workers.pool import Workers

_POLL_SECONDS = 0.1


def outcomes(
    workers: Workers, backlog: Backlog, batch_of: Callable[[Span], PlannedBatch]
) -> Generator[Outcome, None, None]:
    """Play the whole backlog, and give each deal back once, in whatever order they finish."""
    flying: dict[Future[list[Outcome]], list[Span]] = {}
    landed: SimpleQueue[Future[list[Outcome]]] = SimpleQueue()
    losses: Counter[tuple[int, int]] = Counter()

    def top_up() -> None:
        if backlog:
            workers.expect(backlog.seconds_left())
        workers.want(backlog.useful_cores())
        room, cores = workers.room(), workers.cores()
        while backlog and len(flying) < room:
            spans, seconds = backlog.take(cores)
            future = workers.submit(Job(list(map(batch_of, spans)), seconds).play)
            flying[future] = spans
            future.add_done_callback(landed.put)

    try:
        while backlog or flying:
            top_up()
            try:
                future = landed.get(timeout=_POLL_SECONDS)
            except Empty:
                continue
            spans = flying.pop(future)
            try:
                finished = future.result()
            except LostJobError as lost:
                finished = []
                _count_loss(losses, spans[0], lost)
            for outcome, (variant, deals) in zip(finished, spans, strict=False):
                backlog.learn(outcome.span, outcome.seconds)
                backlog.put(Span(variant, deals[len(outcome.span.deals) :]))
            for span in spans[len(finished) :]:
                backlog.put(span)
            top_up()  # before the caller waits for the disk
            yield from finished
    finally:
        workers.want(0)
        for future in flying:
            future.cancel()


def _count_loss(losses: Counter[tuple[int, int]], span: Span, lost: LostJobError) -> None:
    if cause := lost.args[0]:
        losses[span.variant, span.deals.start] += 1
        if losses[span.variant, span.deals.start] == MAX_LOSSES:
            raise SchokolyError(
                f"workers were lost {MAX_LOSSES} times over deal {span.deals.start} of variant "
                f"{span.variant} ({cause}); are they short of memory?"
            )
