"""How a build tells of its progress."""

import json
import math
import sys
import time
from collections.abc import Callable

_WARM_UP = 2.0  # seconds of a stage, before its pace is believed
_SMOOTHING = 5.0  # seconds over which a new estimate takes over, at the least


class TimeLeft:
    """Estimates a build's end from the pace of its current stage, since their weights are rough."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._stage, self._share = "", 0.0
        #: The time and the share at which the stage began.
        self._start = 0.0, 0.0
        #: When the build should end, and when that was last revised.
        self._end: float | None = None
        self._revised = 0.0

    def seconds(self, stage: str, share: float) -> float | None:
        """Takes in a report of progress. None until there is a pace to go by."""
        now = self._clock()
        if stage != self._stage:
            self._stage, self._start = stage, (now, share)
        elif share > self._share and now - self._start[0] >= _WARM_UP:
            elapsed = now - self._start[0]
            end = now + (1 - share) * elapsed / (share - self._start[1])
            if self._end is not None and self._end > now:
                lag = max(_SMOOTHING, elapsed / 10)
                end += (self._end - end) * math.exp((self._revised - now) / lag)
            self._end, self._revised = end, now
        self._share = share
        if share >= 1:
            return 0.0
        return self._end - now if self._end is not None and self._end > now else None


def duration_text(seconds: float) -> str:
    """Rounded up, and no more exact than an estimate is: "8 s", "45 s", "3 min", "1 h 20 min"."""
    if seconds <= 90:
        return f"{math.ceil(seconds) if seconds <= 10 else 5 * math.ceil(seconds / 5)} s"
    if seconds <= 59 * 60:
        return f"{math.ceil(seconds / 60)} min"
    hours, minutes = divmod(5 * math.ceil(seconds / 300), 60)
    return f"{hours} h {minutes} min"


class Reporter:
    """Says nothing. Subclass it to listen; raising from `progress` cancels the build safely."""

    def progress(self, stage: str, share: float) -> None:
        """`share` of the whole build is done, from 0 to 1."""

    def message(self, event: str, text: str) -> None:
        """`event` is "note", "error" or "done"."""


class JsonReporter(Reporter):
    """One JSON object a line on standard output, for a program to read."""

    def __init__(self) -> None:
        self._time_left = TimeLeft()

    def _emit(self, **fields: str | float | None) -> None:
        print(json.dumps(fields), flush=True)

    def progress(self, stage: str, share: float) -> None:
        left = self._time_left.seconds(stage, share)
        seconds = left and round(left, 1)
        self._emit(event="progress", stage=stage, share=round(share, 4), seconds_left=seconds)

    def message(self, event: str, text: str) -> None:
        self._emit(event=event, text=text)


class TextReporter(Reporter):
    """A bar on a terminal, or a plain line for each stage and now and then in a log."""

    def __init__(self, show_progress: bool = True) -> None:
        self._shown, self._live = show_progress, show_progress and sys.stderr.isatty()
        self._stage, self._last_line, self._bar_width = "", 0.0, 0
        self._time_left = TimeLeft()

    def progress(self, stage: str, share: float) -> None:
        left = self._time_left.seconds(stage, share)
        text = f"{share:4.0%} {stage}" + (f", about {duration_text(left)} left" if left else "")
        if self._live:
            self._draw(f"[{'#' * round(share * 30):-<30}] {text}")
        elif self._shown and (stage != self._stage or time.monotonic() > self._last_line + 10):
            self._stage, self._last_line = stage, time.monotonic()
            print(text, flush=True)

    def _draw(self, bar: str) -> None:
        print(f"\r{bar:<{self._bar_width}}\r", end="", file=sys.stderr, flush=True)
        self._bar_width = len(bar)

    def message(self, event: str, text: str) -> None:
        if self._bar_width:
            self._draw("")
        line = text if event == "done" else f"{event.capitalize()}: {text}"
        print(line, file=sys.stderr if event == "error" else sys.stdout, flush=True)
