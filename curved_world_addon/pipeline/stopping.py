"""Makes Ctrl-C and a request to terminate stop the command line at once, even inside Cycles.

Python runs a signal's handler only between its own instructions, so a bake would finish first. And
Blender's own handler only ends the bake, after which the build would carry on with half of it.
"""

import os
import signal
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

_SIGNALS = signal.SIGINT, signal.SIGTERM
_PATIENCE = 0.5  # seconds


@contextmanager
def stopping_promptly(last_words: Callable[[], None]) -> Iterator[None]:
    """Either signal raises `KeyboardInterrupt` in this block.

    If that does not end it soon, another thread calls `last_words` and ends the process.
    """
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    has_ended = threading.Event()
    heard, told = socket.socketpair()

    def watch() -> None:
        while number := heard.recv(1):
            if number[0] in _SIGNALS and not has_ended.wait(_PATIENCE):
                try:
                    last_words()
                finally:
                    os._exit(1)

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    with ExitStack() as undo:
        for step in (heard.close, watcher.join, told.close, has_ended.set):
            undo.callback(step)
        told.setblocking(False)
        undo.callback(signal.set_wakeup_fd, signal.set_wakeup_fd(told.fileno()))
        for number in _SIGNALS:
            if signal.getsignal(number) != signal.SIG_IGN:
                previous = signal.signal(number, signal.default_int_handler)
                undo.callback(signal.signal, number, previous or signal.SIG_DFL)
        yield
