"""Where releases live: a folder, or Elasticsearch."""

import os
import re
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Protocol

from platformdirs import user_data_path

from dolencia_core.errors import InputError, ReleaseError
from linker.release import Release
from linker.release_files import Manifest


class Store(Protocol):
    def releases(self) -> list[Manifest]:
        """Every whole release, oldest first."""

    def active(self) -> str | None:
        """The active release's name. It is cheap, since services ask often."""

    def open(self, name: str) -> Release: ...

    def files(self, name: str) -> AbstractContextManager[Path]:
        """A folder with all of a release's files, to read."""

    def lock(self) -> AbstractContextManager[object]:
        """Admit one writer at a time, and refuse a second. A killed writer leaves no lasting lock."""

    def workspace(self) -> Path:
        """A private local folder that outlives an interrupted load, for use under ``lock``."""

    def publish(self, folder: Path) -> None:
        """Take in a release built in the workspace, and check its counts. It appears whole or not at all."""

    def activate(self, name: str) -> None: ...

    def delete(self, name: str) -> None:
        """Delete a release that is not active."""


def open_store(location: str | os.PathLike[str] | None = None) -> Store:
    """The store at a folder or an Elasticsearch URL, by default ``DOLENCIA_STORE``.

    With none named it is the user's own folder, in which the starter is active until something is loaded.
    """
    from linker.stores.embedded import EmbeddedStore

    location = os.fspath(location or os.environ.get("DOLENCIA_STORE", ""))
    if location.lower().startswith(("http://", "https://")):
        from linker.stores.elastic import ElasticStore

        return ElasticStore(location)
    if re.search(r"://|^[^/\\]+:\d+/?$", location):  # It is not quoted, since it may hold a password.
        raise InputError("The store looks like a server's address. Start it with http:// or https://.")
    if location:
        return EmbeddedStore(Path(location).expanduser())
    return EmbeddedStore(user_data_path("dolencia", appauthor=False), with_starter=True)


def active_name(store: Store) -> str:
    if (name := store.active()) is None:
        raise ReleaseError("The store has no active release. Check its location, or build one: dolencia load --starter")
    return name


def checked_name(name: str) -> str:
    """A release's name is also a folder's and an index's."""
    if not re.fullmatch(r"[a-z0-9][a-z0-9._-]{0,79}", name):
        raise InputError(f"{name!r} cannot name a release. Use up to 80 lower-case letters, digits, dots and dashes.")
    return name


def no_such_release(name: str) -> ReleaseError:
    return ReleaseError(f"The store has no release {name!r}. See them with: dolencia releases list")


def name_taken(name: str) -> ReleaseError:
    return ReleaseError(f"The release {name!r} exists, and a release never changes. Choose another --name.")


def still_active(name: str) -> ReleaseError:
    return ReleaseError(f"The release {name!r} is active. Activate another one first.")


def store_busy() -> ReleaseError:
    return ReleaseError("Another load is changing this store. Try again when it has ended.")
