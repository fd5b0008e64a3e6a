"""Runs pytest inside the real Blender, for `python dev.py test --in-blender`.

After `--` come a folder that holds pytest, which Blender does not ship, and pytest's arguments.
"""

import sys
from importlib import import_module

folder, *arguments = sys.argv[sys.argv.index("--") + 1 :]
sys.path.append(folder)
sys.exit(int(import_module("pytest").main(arguments)))
