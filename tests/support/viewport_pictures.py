"""Runs viewport_window.py in Blender, and photographs the screen whenever that asks.

It needs `blender`, ImageMagick and a screen. With no argument it writes the pictures of
docs/viewport.md. Given a scratch folder, it only checks.

xvfb-run -a -s '-screen 0 1600x900x24' python tests/support/viewport_pictures.py
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

DRIVER = Path(__file__).with_name("viewport_window.py")
IMAGES = Path(__file__).parents[2] / "docs" / "images"


def photograph(scratch, name, crop=None):
    options = ["-depth", "8", f"rgb:{scratch}/screen.rgb"]
    if crop:
        target = f"PNG8:{IMAGES}/viewport-{name}.png"
        options = ["-crop", crop, "+repage", "+dither", "-colors", "250", target]
    subprocess.run(["import", "-window", "root", *options], check=True, timeout=60)


def run(scratch, *words):
    options = ["--factory-startup", "--enable-event-simulate", "--python-exit-code", "1"]
    blender = subprocess.Popen(
        ["blender", *options, "--python", DRIVER, "--", scratch, *words],
        env=os.environ | {"BLENDER_USER_RESOURCES": scratch},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    )
    try:
        for line in blender.stdout:
            if line.startswith("photograph "):
                photograph(scratch, *line.split()[1:])
                print(file=blender.stdin, flush=True)
            else:
                print(line, end="", flush=True)
        return blender.wait()
    finally:
        blender.kill()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="level") as folder:
        sys.exit(run(sys.argv[1]) if sys.argv[1:] else run(folder, "pictures"))
