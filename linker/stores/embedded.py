"""The default store: one folder a release, and a file that names the active one."""

import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from dolencia_core.errors import ReleaseError
from linker.building.checks import check_counts
from linker.bundled import STARTER_NAME, STARTER_RELEASE
from linker.release import Release
from linker.release_files import DAMAGE, MANIFEST, PATIENT_TEXT, Manifest, ReleaseFiles
from linker.stores import checked_name, name_taken, no_such_release, still_active, store_busy


class EmbeddedStore:
    """``with_starter`` adds the package's own release, which is active until another is."""

    def __init__(self, folder: Path, with_starter: bool = False) -> None:
        self._folder = folder
        self._releases = folder / "dolencia-releases"
        self._pointer = folder / "dolencia-active"
        self._built_in = {STARTER_NAME: STARTER_RELEASE} if with_starter else {}

    def releases(self) -> list[Manifest]:
        folders = [*self._built_in.values(), *(path.parent for path in self._releases.glob(f"*/{MANIFEST}"))]
        manifests = []
        for folder in folders:
            with suppress(*DAMAGE):  # It is being deleted, or it is not whole.
                manifests.append(ReleaseFiles(folder).manifest())
        return sorted(manifests, key=lambda manifest: manifest.created)

    def active(self) -> str | None:
        return self._pointer.read_text().strip() if self._pointer.exists() else next(iter(self._built_in), None)

    def open(self, name: str) -> Release:
        return Release.open(self._existing(name))

    def files(self, name: str) -> AbstractContextManager[Path]:
        return nullcontext(self._existing(name))

    @contextmanager
    def lock(self) -> Iterator[None]:
        self._folder.mkdir(parents=True, exist_ok=True)
        try:
            held = FileLock(self._folder / "dolencia-lock").acquire(timeout=0)
        except Timeout:
            raise store_busy() from None
        with held:
            shutil.rmtree(self.workspace() / "deleted", ignore_errors=True)  # A killed writer may have left it.
            yield

    def workspace(self) -> Path:
        (folder := self._folder / "dolencia-work").mkdir(mode=0o700, exist_ok=True)
        return folder

    def publish(self, folder: Path) -> None:
        files = ReleaseFiles(folder)
        manifest = files.manifest()
        name = checked_name(manifest.name)
        if name in self._built_in or (self._releases / name).exists():
            raise name_taken(name)
        check_counts(files, name)
        if manifest.annotations:
            for path in (folder / file for file in PATIENT_TEXT):
                path.chmod(path.stat().st_mode & ~stat.S_IRWXO)
        for path in folder.rglob("*"):
            if path.is_file():
                with path.open("r+b") as file:
                    os.fsync(file.fileno())
        self._releases.mkdir(exist_ok=True)
        folder.rename(self._releases / name)

    def activate(self, name: str) -> None:
        self._existing(name)
        with (partial := self._pointer.with_suffix(".partial")).open("w") as file:
            print(name, file=file, flush=True)
            os.fsync(file.fileno())
        partial.replace(self._pointer)

    def delete(self, name: str) -> None:
        if name == self.active():
            raise still_active(name)
        if name in self._built_in:
            raise ReleaseError(f"The release {name!r} is part of the package, and cannot be deleted.")
        shutil.rmtree(self._existing(name).rename(self.workspace() / "deleted"))

    def _existing(self, name: str) -> Path:
        folder = self._built_in.get(name, self._releases / checked_name(name))
        if not (folder / MANIFEST).exists():
            raise no_such_release(name)
        return folder
