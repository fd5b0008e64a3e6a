"""The script that a background Blender, or a Python with bpy, is started on.

It loads the package from beside itself, so it is the same code whether that was installed as an
extension, by pip, or not at all. Its last argument is a JSON file that describes the task.
"""

import importlib
import importlib.util
import json
import os
import sys
import traceback
from pathlib import Path


def main() -> int:
    folder = Path(__file__).resolve().parents[1]
    spec = importlib.util.spec_from_file_location(folder.name, folder / "__init__.py")
    assert spec
    assert spec.loader
    sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules[spec.name])
    task = json.loads(Path(sys.argv[-1]).read_text(encoding="utf-8"))
    module = importlib.import_module(f"{spec.name}.blender.{task.pop('module')}")
    return module.run_task(**task)


if __name__ == "__main__":
    status = 1
    try:
        status = main()
    except Exception:
        traceback.print_exc()
    finally:
        # Whatever a file's scripts leave behind can hang bpy 4.5 in its own clean-up.
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(status)
