"""Plays the demo's Godot project for a moment, and writes the picture of docs/godot.md.

It needs `godot`, ImageMagick and a screen. Give it what `demo --engine godot` has left.

xvfb-run -a python tests/support/godot_picture.py build/demo
"""

import subprocess
import sys
import tempfile
from pathlib import Path

PICTURE = Path(__file__).parents[2] / "docs" / "images" / "godot-demo.png"
FRAMES = 3

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        movie = ["--write-movie", f"{folder}/frame.png", "--quit-after", str(FRAMES)]
        subprocess.run(["godot", "--path", sys.argv[1], *movie], check=True)
        last = max(Path(folder).glob("frame*.png"))
        smaller = ["-resize", "960x", "-strip", "+dither", "-colors", "256"]
        subprocess.run(["convert", last, *smaller, f"PNG8:{PICTURE}"], check=True)
