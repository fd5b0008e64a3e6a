"""Runs a task in a second Blender, and reports what it prints."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import bpy


def _command(task_file: Path) -> list[str]:
    launcher = str(Path(__file__).with_name("launcher.py"))
    if not bpy.app.binary_path:  # bpy is a module
        return [sys.executable, "-P", launcher, str(task_file)]
    options = ["--background", "--factory-startup", "--python-exit-code", "1"]
    return [bpy.app.binary_path, *options, "--python", launcher, "--", str(task_file)]


class Job:
    """A background process with a scratch folder. Its output goes to a file, so nothing blocks."""

    def __init__(self) -> None:
        self._scratch = tempfile.TemporaryDirectory(
            prefix="curved_world_", ignore_cleanup_errors=True
        )
        self.folder = Path(self._scratch.name)
        self._log = self.folder / "output.log"
        self._process: subprocess.Popen[bytes] | None = None
        self._consumed = 0

    def start(self, module: str, **arguments: Any) -> None:
        """Calls `run_task(**arguments)` of a module in this folder, whose result is the status."""
        task_file = self.folder / "task.json"
        task_file.write_text(json.dumps({"module": module, **arguments}), encoding="utf-8")
        # Blender's own temporary files go in the scratch folder, as it never gets to remove them.
        env = os.environ | dict.fromkeys(("TMPDIR", "TEMP"), str(self.folder))
        with self._log.open("wb") as log:
            self._process = subprocess.Popen(
                _command(task_file), stdin=subprocess.DEVNULL, stdout=log, stderr=log, env=env
            )

    def exit_status(self, wait: bool = False) -> int | None:
        """None while it runs."""
        assert self._process
        return self._process.wait() if wait else self._process.poll()

    def new_events(self) -> list[dict[str, Any]]:
        """The command line's JSON lines since the last call, without Blender's own chatter."""
        with self._log.open("rb") as log:
            log.seek(self._consumed)
            whole_lines = log.read().rpartition(b"\n")[0]
        self._consumed += len(whole_lines)
        events = []
        for line in whole_lines.splitlines():
            # Blender's chatter does not always end its line first.
            _, brace, rest = line.partition(b"{")
            try:
                event = json.loads(brace + rest)
            except ValueError:
                continue
            if "event" in event:
                events.append(event)
        return events

    def output(self) -> str:
        return self._log.read_text(encoding="utf-8", errors="replace")

    def close(self) -> None:
        """Ends the process if it still runs, and removes the scratch folder."""
        if self._process and self._process.poll() is None:
            self._process.terminate()
            try:
                self._process.wait(timeout=2)
            except subprocess.TimeoutExpired:
                self._process.kill()
                self._process.wait()
        self._scratch.cleanup()
