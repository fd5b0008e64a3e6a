"""The sidebar in a real window."""

import os
import subprocess
from pathlib import Path

from curved_world_addon.api import open_world

DRIVER = Path(__file__).parents[1] / "support" / "window.py"


def test_from_an_empty_file_to_a_built_loop(blender, xvfb, tmp_path):
    options = ["--factory-startup", "--enable-event-simulate", "--python", DRIVER]
    result = subprocess.run(
        [*xvfb, "-s", "-screen 0 1400x1080x24", blender, *options, "--", tmp_path],
        env=os.environ
        | {"BLENDER_USER_RESOURCES": str(tmp_path / "profile"), "HOME": str(tmp_path)},
        capture_output=True,
        text=True,
        timeout=300,
    )
    output = result.stdout + result.stderr
    assert result.returncode == 0, output
    # A panel that fails to draw only prints its error.
    assert "Traceback" not in output
    assert "rna_uiItem" not in output
    assert "unknown operator" not in output
    [zone] = open_world(tmp_path / "world").zones
    assert zone.wraps == (False, True)
    assert not zone.terrain.seam_steps(1).any()
