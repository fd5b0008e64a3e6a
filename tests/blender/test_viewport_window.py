"""Gizmos and overlays in a real window."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

RUNNER = Path(__file__).parents[1] / "support" / "viewport_pictures.py"


@pytest.mark.skipif(not shutil.which("import"), reason="ImageMagick's `import` is not on PATH")
@pytest.mark.usefixtures("blender")
def test_drag_undo_fold_drop_and_preview(xvfb, tmp_path):
    command = [*xvfb, sys.executable, RUNNER, tmp_path]
    result = subprocess.run(command, capture_output=True, text=True, timeout=300)
    output = result.stdout + result.stderr
    assert result.returncode == 0, output
    # What fails while drawing only prints its error.
    assert "Traceback" not in output, output
    assert "rna_uiItem" not in output
