import json

import pytest
from support.exports import edit_zone, level_of, small_export
from support.terrains import hills

from curved_world_addon import api


@pytest.fixture
def manifest(tmp_path):
    return small_export(tmp_path, samples=9) / "world.json"


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda text: text[:200], "damaged"),
        (lambda text: "", "damaged"),
        (lambda text: "[]", "not an export"),
        (lambda text: text.replace('"version": 1', '"version": 2'), "version 2, which is newer"),
        (lambda text: text.replace('"radius": 90', '"radius": 91'), "checksum"),
    ],
)
def test_each_kind_of_damage_is_named(manifest, change, cause):
    manifest.write_text(change(manifest.read_text()))
    with pytest.raises(api.FormatError, match=cause):
        api.open_world(manifest.parent)


def test_a_manifest_that_an_editor_or_git_respelled_still_opens(manifest):
    text = json.dumps(json.loads(manifest.read_text()), indent=4, sort_keys=True)
    manifest.write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert api.verify(manifest) == []


@pytest.mark.parametrize(
    "change",
    [
        lambda zone: zone.pop("grid"),
        lambda zone: zone.update(chunk_cells=0),
        lambda zone: zone["kernels"][0].update(kind="twist"),
        lambda zone: zone["chunks"][0].update(index=[5, 0]),
        lambda zone: zone["chunks"][0].update(file="../x0_y0.chunk"),
    ],
)
def test_records_that_make_no_sense_are_refused(manifest, change):
    edit_zone(manifest.parent, change)
    with pytest.raises(api.FormatError, match=r"world\.json is damaged"):
        api.open_world(manifest.parent)


def test_zone_names_stay_text(tmp_path):
    names = [
        "../up",
        "a/b",
        'say "hi"',
        "CON",
        "Ring",
        "ring",
        "山谷",
        "..",
        "x" * 300,
        "world.json",
    ]
    zones = tuple(level_of(hills(5, seed=i), name=n).zones[0] for i, n in enumerate(names))
    api.build(api.Level(zones), tmp_path / "out", only=["chunks"])
    assert [zone.name for zone in api.open_world(tmp_path / "out").zones] == names
    assert api.verify(tmp_path / "out") == []
    folders = {path.relative_to(tmp_path).parts[1].casefold() for path in tmp_path.rglob("*.chunk")}
    assert len(folders) == len(names)
    assert "con" not in folders
    assert [path.name for path in tmp_path.iterdir()] == ["out"]
