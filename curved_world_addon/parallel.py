"""Threads for NumPy and zlib work, which release the interpreter lock."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

#: Told the share of a job that is done, from 0 to 1, on the thread that started the job.
Progress = Callable[[float], None]

_MOST_AUTOMATIC_THREADS = 8  # beyond this they only queue for the interpreter lock


def no_progress(share: float) -> None:
    """A `Progress` for callers that show none."""


def part_of(progress: Progress, start: float, stop: float) -> Progress:
    """The `Progress` of a step that takes the job from `start` to `stop`."""
    return lambda share: progress(start + (stop - start) * share)


def map_threads(
    work: Callable[[T], R], items: Sequence[T], threads: int = 0, progress: Progress = no_progress
) -> list[R]:
    """`work` on each item, with results in order. `threads` 0 uses the machine's cores.

    All threads have ended when this returns or raises. `work` must not touch bpy.
    """
    pool = ThreadPoolExecutor(threads or min(os.cpu_count() or 1, _MOST_AUTOMATIC_THREADS))
    try:
        results = []
        for result in pool.map(work, items):
            results.append(result)
            progress(len(results) / len(items))
        return results
    finally:
        pool.shutdown(cancel_futures=True)
