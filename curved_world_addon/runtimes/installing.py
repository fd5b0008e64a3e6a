"""Copies an engine's runtime into a game's project, and keeps it in step with the exports.

A receipt in the runtime's folder lists what was written there. Nothing else is ever removed.
"""

import json
import os
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from .. import __version__
from ..errors import CurvedWorldError, InputError
from ..formats.manifest import MANIFEST, path_in
from .engines import ENGINES, Engine, project_round

_HERE = Path(__file__).parent
_RECEIPT = "installed.json"


@dataclass(frozen=True)
class Installation:
    project: Path
    engine: str
    #: How many files were written or removed.
    changes: int

    def __str__(self) -> str:
        state = "is installed" if self.changes else "was up to date"
        return f"The {ENGINES[self.engine].title} runtime {state} in {self.project}"


@dataclass
class _Receipt:
    version: str = ""
    files: list[str] = field(default_factory=list)
    #: The printed files of each export, by its path in the project.
    exports: dict[str, list[str]] = field(default_factory=dict)

    @classmethod
    def read(cls, runtime: Path) -> "_Receipt":
        if not (runtime / _RECEIPT).exists():
            return cls()
        try:
            data = json.loads((runtime / _RECEIPT).read_bytes())
            receipt = cls(data["version"], data["files"], data["exports"])
            for name in (*receipt.names(), *receipt.exports):
                path_in(runtime, name)
        except (ValueError, TypeError, KeyError, AttributeError):
            raise InputError(
                f"{runtime / _RECEIPT} is damaged. Delete it, and install the runtime again."
            ) from None
        return receipt

    def names(self) -> set[str]:
        return set(self.files).union(*self.exports.values())


@contextmanager
def _writing() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise CurvedWorldError(
            f"Cannot write {error.filename or 'the runtime'}: {error.strerror}. Free some space "
            "or allow writing there, and install the runtime again."
        ) from None


def _shipped(folder: Path) -> dict[str, bytes]:
    paths = {path.relative_to(folder).as_posix(): path for path in sorted(folder.rglob("*"))}
    return {n: p.read_bytes() for n, p in paths.items() if p.is_file() and "/." not in f"/{n}"}


def _write(folder: Path, files: Mapping[str, bytes]) -> int:
    """Replaces each file that differs, whole or not at all, and counts those."""
    count = 0
    for name, data in files.items():
        path = (folder / name).resolve()
        if path.is_file() and path.read_bytes() == data:
            continue
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(f".{path.name}.{os.getpid()}")
        try:
            draft.write_bytes(data)
            if path.exists():
                shutil.copymode(path, draft)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
        count += 1
    return count


def _add_sidecars(project: Path, engine: Engine, names: Iterable[str]) -> int:
    """Those that are there stay, since the engine keeps import settings in them."""
    sidecars = engine.first_sidecars(names)
    return _write(project, {n: data for n, data in sidecars.items() if not (project / n).exists()})


def _remove(runtime: Path, name: str, engine: Engine) -> None:
    """A file and each folder that it leaves empty, with their sidecars."""
    (runtime / name).unlink(missing_ok=True)
    with suppress(OSError):  # a folder still holds something
        for gone in (Path(name), *Path(name).parents[:-1]):
            if (runtime / gone).is_dir():
                (runtime / gone).rmdir()
            for suffix in engine.sidecars:
                (runtime / f"{gone}{suffix}").unlink(missing_ok=True)


def _update(project: Path, engine: Engine, exports: list[str], source: Path | None = None) -> int:
    """Prints the warps of `exports`, copies any `source`, and removes what those replace."""
    runtime = project / engine.runtime
    receipt, files = _Receipt.read(runtime), {}
    before = receipt.names()
    if source:
        files = {"LICENSE": (_HERE / "LICENSE").read_bytes(), **_shipped(source)}
        receipt = _Receipt(__version__, list(files))
    for export in exports:
        printed = engine.printed(project, export)
        receipt.exports[export] = list(printed)
        files |= {name: text.encode() for name, text in printed.items()}
    changes, obsolete = _write(runtime, files), before - receipt.names()
    for name in obsolete:
        _remove(runtime, name, engine)
    text = json.dumps(asdict(receipt), indent="\t", ensure_ascii=False, sort_keys=True) + "\n"
    changes += len(obsolete) + _write(runtime, {_RECEIPT: text.encode()})
    names = (f"{engine.runtime}/{name}" for name in (*files, _RECEIPT))
    return changes + _add_sidecars(project, engine, names)


def _absolute(path: Path) -> Path:
    """Links are not followed, since an export may be linked into a project."""
    return Path(os.path.normpath(path.absolute()))


def _locate(world: Path, project: Path | None, engine: str | None) -> tuple[Path, str, str]:
    """The project, its engine, and the export's path in it."""
    if engine is not None and engine not in ENGINES:
        raise InputError(f'There is no runtime for "{engine}". Choose {" or ".join(ENGINES)}.')
    kinds = [ENGINES[engine]] if engine else ENGINES.values()
    titles = " or ".join(kind.title for kind in kinds)
    found = project_round(_absolute(project or world), engine)
    if project and not (found and found[0] == _absolute(project)):
        markers = " or ".join(kind.marker for kind in kinds)
        raise InputError(f"{project} is not a {titles} project. Give the folder with {markers}.")
    if not found:
        raise InputError(f"{world} is in no {titles} project. Build into a folder inside one.")
    root, name = found
    for spelled in (_absolute, Path.resolve):
        inner, outer = spelled(world), spelled(root)
        if outer in inner.parents and not inner.is_relative_to(outer / ENGINES[name].runtime):
            return root, name, inner.relative_to(outer).as_posix()
    raise InputError(
        f"The export {world} needs a folder of its own inside the project. "
        f"Build into {root / 'world'}, for example."
    )


def install(world: Path, project: Path | None = None, engine: str | None = None) -> Installation:
    """Installs or updates the runtime for the export `world`, and for those that it had already.

    The project and its engine are by default the ones that hold the export.
    """
    project, name, export = _locate(world, project, engine)
    kind = ENGINES[name]
    with _writing():
        adapted = kind.adapted(project, export)
        known = _Receipt.read(project / kind.runtime).exports
        exports = sorted({export, *(e for e in known if (project / e / MANIFEST).exists())})
        changes = _update(project, kind, exports, _HERE / name / kind.source)
        return Installation(project, name, changes + _write(project, adapted))


def refresh(world: Path) -> list[str]:
    """Prints the warp again if a runtime was installed for the export `world`. Returns notes."""
    try:
        project, name, export = _locate(world, None, None)
    except InputError:  # it is in no project
        return []
    try:
        receipt = _Receipt.read(project / ENGINES[name].runtime)
        if export not in receipt.exports:
            return []
        with _writing():
            _update(project, ENGINES[name], [export])
    except CurvedWorldError as error:  # the export itself is done
        return [str(error)]
    stale = f"The runtime in {project} is of version {receipt.version}. Install it again."
    return [stale] * (receipt.version != __version__)


def add_demo_game(folder: Path, engine: str) -> None:
    """Makes `folder` the demo's project, less the runtime. A file that is there already stays."""
    files, source = _shipped(_HERE / engine), ENGINES[engine].source
    missing = [name for name in files if not (name.startswith(source) or (folder / name).exists())]
    with _writing():
        _write(folder, {name: files[name] for name in missing})
        _add_sidecars(folder, ENGINES[engine], missing)
