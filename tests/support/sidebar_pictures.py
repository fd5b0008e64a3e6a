"""Writes the pictures of docs/sidebar.md. It needs `blender`, ImageMagick and a screen:

xvfb-run -a -s '-screen 0 1600x1080x24' python tests/support/sidebar_pictures.py
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

DRIVER = Path(__file__).with_name("window.py")
IMAGES = Path(__file__).parents[2] / "docs" / "images"


def main():
    IMAGES.mkdir(exist_ok=True)
    options = ["--factory-startup", "--enable-event-simulate", "--python", DRIVER]
    with tempfile.TemporaryDirectory(prefix="level") as scratch:
        blender = subprocess.Popen(
            ["blender", *options, "--", scratch, "pictures"],
            env=os.environ | {"BLENDER_USER_RESOURCES": scratch, "HOME": scratch},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        for line in blender.stdout:
            if line.startswith("picture "):
                _, name, crop = line.split()
                grab = ["import", "-window", "root", "-crop", crop, "+repage", "+dither"]
                size = ["-resize", "50%"] * name.startswith("preset")
                target = f"PNG8:{IMAGES / name}.png"
                subprocess.run([*grab, *size, "-colors", "250", target], check=True)
                print(file=blender.stdin, flush=True)
        return blender.wait()


if __name__ == "__main__":
    sys.exit(main())
