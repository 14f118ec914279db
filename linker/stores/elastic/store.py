"""A store that lives wholly in a cluster: two indices a release, and an alias on the active one's concepts."""

import hashlib
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import replace
from pathlib import Path

from platformdirs import user_data_path

import es_mappings
from dolencia_core.errors import DolenciaError
from linker import release_files as names
from linker.release import Release
from linker.release_files import Manifest, ReleaseFiles
from linker.stores import checked_name, name_taken, no_such_release, still_active
from linker.stores.elastic.aliases import ElasticIndex
from linker.stores.elastic.catalogue import Catalogue, Stored
from linker.stores.elastic.chunks import download
from linker.stores.elastic.cluster import Cluster
from linker.stores.elastic.lease import Lease
from linker.stores.elastic.publishing import fill
from linker.stores.elastic.settings import Settings

_ONLY_FOR_LOADS = (names.ALIASES, names.VECTORS, "sources/")
_FETCHED = "fetched-"


class ElasticStore:
    """``location`` is a node's URL, or several with commas between them. ``DOLENCIA_ES_*`` variables say the rest."""

    def __init__(self, location: str) -> None:
        self._cluster = Cluster(Settings.read(location))
        self._catalogue = Catalogue(self._cluster)
        self._lease: Lease | None = None

    def releases(self) -> list[Manifest]:
        manifests = (Manifest.from_json(stored.manifest) for stored in self._catalogue.releases().values())
        return sorted(manifests, key=lambda manifest: manifest.created)

    def active(self) -> str | None:
        return self._catalogue.active()

    def open(self, name: str) -> Release:
        """The release is read into memory, and none of its files stays on this machine."""
        stored = self._existing(name)
        needed = {path: entry for path, entry in stored.files.items() if not path.startswith(_ONLY_FOR_LOADS)}
        with self._fetched(replace(stored, files=needed)) as folder:
            return Release.open(folder, ElasticIndex(self._cluster, stored.indices.concepts))

    def files(self, name: str) -> AbstractContextManager[Path]:
        return self._fetched(self._existing(name))

    @contextmanager
    def lock(self) -> Iterator[Lease]:
        self._catalogue.create(self._catalogue.lock, es_mappings.definition("lock"))
        with Lease(self._cluster, self._catalogue.lock) as lease:
            self._sweep(lease)
            for folder in self._workspace.glob(f"{_FETCHED}*"):
                shutil.rmtree(folder, ignore_errors=True)
            self._lease = lease
            try:
                yield lease
            finally:
                self._lease = None

    def workspace(self) -> Path:
        self._workspace.mkdir(mode=0o700, parents=True, exist_ok=True)
        return self._workspace

    def publish(self, folder: Path) -> None:
        name = checked_name(ReleaseFiles(folder).manifest().name)
        with self._writing() as lease:
            if name in self._catalogue.releases():
                raise name_taken(name)
            try:
                stored = fill(self._cluster, self._catalogue, self._catalogue.new_indices(name), folder, lease.renew)
                lease.renew()
                self._catalogue.record(name, stored)
            except BaseException:
                with suppress(DolenciaError):  # Then the next writer does it.
                    self._sweep(lease)
                raise

    def activate(self, name: str) -> None:
        with self._writing() as lease:
            index = self._existing(name).indices.concepts
            lease.renew()
            self._catalogue.activate(index)

    def delete(self, name: str) -> None:
        with self._writing() as lease:
            indices = self._existing(name).indices
            if name == self.active():
                raise still_active(name)
            lease.renew()
            self._catalogue.drop(indices.files)
            self._catalogue.drop(indices.concepts)

    @property
    def _workspace(self) -> Path:
        settings = self._cluster.settings
        key = hashlib.sha256(repr((sorted(settings.urls), settings.prefix)).encode()).hexdigest()[:12]
        return user_data_path("dolencia", appauthor=False) / f"elasticsearch-work-{key}"

    def _writing(self) -> AbstractContextManager[Lease]:
        return nullcontext(self._lease) if self._lease else self.lock()

    def _sweep(self, lease: Lease) -> None:
        """Delete what a killed or failed writer left."""
        for index in self._catalogue.leftovers():
            lease.renew()
            self._catalogue.drop(index)

    def _existing(self, name: str) -> Stored:
        if stored := self._catalogue.releases().get(checked_name(name)):
            return stored
        raise no_such_release(name)

    @contextmanager
    def _fetched(self, stored: Stored) -> Iterator[Path]:
        """A writer's copy goes in its workspace, where the next writer finds it if this one is killed."""
        parent = self.workspace() if self._lease else None
        with tempfile.TemporaryDirectory(prefix=_FETCHED, dir=parent, ignore_cleanup_errors=True) as folder:
            download(self._cluster, stored.indices.files, stored.files, Path(folder))
            yield Path(folder)
