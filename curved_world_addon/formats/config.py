"""Settings files, in TOML."""

import tomllib
from pathlib import Path
from typing import Any

from ..errors import InputError


def read_config(path: Path) -> dict[str, Any]:
    """The file's values by name. Tables only group them, and may have any names."""
    try:
        document = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Check the path.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f"{path} is not valid TOML: {error}. Write lines such as: tolerance = 0.1"
        ) from None

    values: dict[str, Any] = {}
    for key, entry in document.items():
        for name, value in entry.items() if isinstance(entry, dict) else [(key, entry)]:
            if name in values:
                raise InputError(f"{path} sets {name} twice. Keep one.")
            values[name] = value
    return values
