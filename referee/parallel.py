"""Work for all cores, with the results in order."""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def in_processes(
    function: Callable[[Item], Result], items: Iterable[Item], workers: int
) -> Generator[Result, None, None]:
    """Only a few items are read ahead, so memory stays small. Closing the generator stops the workers."""
    if workers == 1:
        yield from map(function, items)
        return
    import loky  # unlike multiprocessing, it neither forks nor runs the caller's script again

    executor = loky.ProcessPoolExecutor(workers, env=_ONE_THREAD)
    pending: deque[Future[Result]] = deque()
    try:
        for item in items:
            pending.append(executor.submit(function, item))
            if len(pending) > 4 * workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        executor.shutdown(kill_workers=bool(pending))
