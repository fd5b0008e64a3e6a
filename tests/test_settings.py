from pathlib import Path

import pytest

from curved_world_addon.errors import InputError
from curved_world_addon.settings import SPECS, Settings, default_text, expectation

PAGE = Path(__file__).parents[1] / "docs/settings.md"


def reference_table():
    rows = [
        f"| `{name}` | {spec.help} | {expectation(spec)} | {default_text(name)} |"
        for name, spec in SPECS.items()
    ]
    return "\n".join(["| setting | meaning | takes | default |", "|---|---|---|---|", *rows]) + "\n"


def test_the_reference_page_is_current():
    assert PAGE.read_text(encoding="utf-8").endswith(reference_table()), f"Run {__file__}"


def test_text_and_numbers_give_the_same_settings():
    typed = {
        "Height-Range": "[-1, 2e2]",
        "chunk_size": " 64 ",
        "encoding": "Grey",
        "view_cell": "auto",
    }
    expected = Settings(height_range=(-1, 200), chunk_size=64, encoding="grey")
    assert Settings(view_cell=3).updated(typed) == expected


@pytest.mark.parametrize(
    "values",
    [
        {"lod_count": 2.5},
        {"lod_count": True},
        {"spacing": None},
        {"raw_size": 9},
        {"height_step": 1},
    ],
)
def test_bad_values_name_their_setting(values):
    with pytest.raises(InputError, match=next(iter(values))):
        Settings(**values)


if __name__ == "__main__":
    head = PAGE.read_text(encoding="utf-8").split("| setting |")[0]
    PAGE.write_text(head + reference_table(), encoding="utf-8")
