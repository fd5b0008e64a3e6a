"""Promise 5: whatever stops a build, the folder holds one whole export."""

import errno
import os
import shutil
from itertools import count
from pathlib import Path

import pytest
from support.exports import contents, small_export

from curved_world_addon import api
from curved_world_addon.pipeline.output import replacing


def rebuild(folder, **settings):
    """Changes one chunk of `small_export` and drops three."""
    return small_export(folder, samples=33, seed=1, threads=1, **settings)


def visible(folder):
    return {name: data for name, data in contents(folder).items() if not name.startswith(".")}


def test_a_build_killed_between_any_two_steps_leaves_the_old_export_or_the_new(
    tmp_path, monkeypatch
):
    folder, copies = tmp_path / "world", []
    old = contents(small_export(folder))

    def copying(action):
        def step(*arguments, **options):
            copies.append(shutil.copytree(folder, tmp_path / f"killed{len(copies)}"))
            return action(*arguments, **options)

        return step

    with monkeypatch.context() as patch:
        for name in ("replace", "unlink", "rmdir"):
            patch.setattr(Path, name, copying(getattr(Path, name)))
        patch.setattr(os, "fsync", copying(os.fsync))
        new = contents(rebuild(folder))

    assert any(visible(copy) not in (old, new) for copy in copies)
    outcomes = []
    for copy in copies:
        twin = shutil.copytree(copy, copy.with_suffix(".twin"))
        assert contents(rebuild(twin)) == new
        api.open_world(copy)
        outcomes.append([old, new].index(visible(copy)))
    assert outcomes == sorted(outcomes)
    assert set(outcomes) == {0, 1}


def test_a_full_disk_loses_nothing(tmp_path, monkeypatch):
    old = contents(small_export(tmp_path))
    for room in range(3):

        def fsync(descriptor, written=count(), room=room):  # noqa: B008
            if next(written) == room:
                raise OSError(errno.ENOSPC, "No space left on device")

        monkeypatch.setattr(os, "fsync", fsync)
        with pytest.raises(api.CurvedWorldError, match="No space left on device. Free some space"):
            rebuild(tmp_path)
        assert contents(tmp_path) == old


def test_a_cancelled_build_leaves_no_trace(tmp_path):
    class Impatient(api.Reporter):
        def progress(self, stage, share):
            if share > 0.9:
                raise KeyboardInterrupt

    old = contents(small_export(tmp_path / "old"))
    for name in ("old", "new"):
        with pytest.raises(KeyboardInterrupt):
            rebuild(tmp_path / name, reporter=Impatient())
    assert contents(tmp_path / "old") == old
    assert not (tmp_path / "new").exists()


def test_only_our_own_obsolete_files_go(tmp_path):
    small_export(tmp_path / "a")
    foreign = {"terrain/chunks/x1_y1.chunk.meta": b"guid", "terrain/chunks/mine.chunk": b"x"}
    for name, data in foreign.items():
        (tmp_path / "a" / name).write_bytes(data)
    assert contents(rebuild(tmp_path / "a")) == contents(rebuild(tmp_path / "b")) | foreign


def test_unchanged_files_keep_their_dates(tmp_path):
    files = [tmp_path / name for name in contents(small_export(tmp_path))]
    for path in files:
        os.utime(path, (5, 5))
    small_export(tmp_path)
    assert {path.stat().st_mtime for path in files} == {5}


def test_a_second_build_into_one_folder_is_refused(tmp_path):
    with replacing(tmp_path), pytest.raises(api.CurvedWorldError, match="Another build"):
        small_export(tmp_path)
    assert api.verify(small_export(tmp_path)) == []


def test_a_damaged_export_can_be_built_again(tmp_path):
    good = contents(small_export(tmp_path))
    (tmp_path / "world.json").write_bytes(good["world.json"][:99])
    (tmp_path / "terrain/chunks/x0_y0.chunk").write_bytes(b"")
    assert contents(small_export(tmp_path)) == good


@pytest.mark.parametrize("text", [b'{"gravity": 9.8}', b'{"gravity": 9.8} // with a comment'])
def test_another_programs_files_are_not_replaced(tmp_path, text):
    (tmp_path / "world.json").write_bytes(text)
    with pytest.raises(api.InputError, match="another program's"):
        small_export(tmp_path)
    with pytest.raises(api.InputError, match="is a file"):
        small_export(tmp_path / "world.json")
    assert contents(tmp_path) == {"world.json": text}
