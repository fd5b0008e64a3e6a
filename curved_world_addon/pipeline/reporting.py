"""How a build tells of its progress."""

import json
import sys
import time


class Reporter:
    """Says nothing. Subclass it to listen; raising from `progress` cancels the build safely."""

    def progress(self, stage: str, share: float) -> None:
        """`share` of the whole build is done, from 0 to 1."""

    def message(self, event: str, text: str) -> None:
        """`event` is "note", "error" or "done"."""


class JsonReporter(Reporter):
    """One JSON object a line on standard output, for a program to read."""

    def _emit(self, **fields: str | float) -> None:
        print(json.dumps(fields), flush=True)

    def progress(self, stage: str, share: float) -> None:
        self._emit(event="progress", stage=stage, share=round(share, 4))

    def message(self, event: str, text: str) -> None:
        self._emit(event=event, text=text)


class TextReporter(Reporter):
    """A bar on a terminal, or a plain line for each stage and now and then in a log."""

    def __init__(self, show_progress: bool = True) -> None:
        self._shown, self._live = show_progress, show_progress and sys.stderr.isatty()
        self._stage, self._last_line, self._bar_width = "", 0.0, 0

    def progress(self, stage: str, share: float) -> None:
        if self._live:
            self._draw(f"[{'#' * round(share * 30):-<30}] {share:4.0%} {stage}")
        elif self._shown and (stage != self._stage or time.monotonic() > self._last_line + 10):
            self._stage, self._last_line = stage, time.monotonic()
            print(f"{share:4.0%} {stage}", flush=True)

    def _draw(self, bar: str) -> None:
        print(f"\r{bar:<{self._bar_width}}\r", end="", file=sys.stderr, flush=True)
        self._bar_width = len(bar)

    def message(self, event: str, text: str) -> None:
        if self._bar_width:
            self._draw("")
        line = text if event == "done" else f"{event.capitalize()}: {text}"
        print(line, file=sys.stderr if event == "error" else sys.stdout, flush=True)
