"""A real, throwaway Elasticsearch on loopback."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import elasticsearch
import trustme

_START = Path(__file__).with_name("start")
_LONGEST_START = 600


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Server:
    """Given a ``password``, it has security and TLS on. Its data outlives ``kill``, until the ``with`` block ends."""

    def __init__(self, settings=None, password=None):
        self.password, self.ca_file, self._process = password, None, None
        self._port, self._folder = free_port(), Path(tempfile.mkdtemp(prefix="dolencia-elasticsearch-"))
        self.url = f"{'https' if password else 'http'}://127.0.0.1:{self._port}"
        self._folder.chmod(0o755)  # Under root, the server runs as another user.
        (data := self._folder / "data").mkdir()
        data.chmod(0o777)
        self._settings = {"path.data": data, **(settings or {})}
        self._variables = {"TMPDIR": str(self._folder), "ES_JAVA_OPTS": "-Xms512m -Xmx512m -XX:TieredStopAtLevel=1"}
        if password:
            self._secure()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *exception):
        self.kill()
        shutil.rmtree(self._folder, ignore_errors=True)

    def start(self):
        options = [f"-E{name}={value}" for name, value in self._settings.items()]
        with (self._folder / "log").open("w") as log:
            self._process = subprocess.Popen(
                ["bash", _START, str(self._port), *options],
                env=os.environ | self._variables,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def wait(self, nodes=1):
        deadline = time.monotonic() + _LONGEST_START
        while self._process.poll() is None and time.monotonic() < deadline:
            with self.client() as client, suppress(elasticsearch.ApiError, elasticsearch.TransportError):
                client.cluster.health(wait_for_status="yellow", wait_for_nodes=nodes, timeout="5s")
                return
            time.sleep(0.5)
        raise RuntimeError(f"Elasticsearch did not start:\n{(self._folder / 'log').read_text()[-4000:]}")

    def client(self):
        security = {"basic_auth": ("elastic", self.password), "ca_certs": self.ca_file} if self.password else {}
        return elasticsearch.Elasticsearch(self.url, max_retries=0, request_timeout=120, **security)

    def signal(self, number):
        with suppress(ProcessLookupError):
            os.killpg(self._process.pid, number)

    def kill(self):
        if self._process.returncode is None:
            self.signal(signal.SIGKILL)
            self._process.wait()

    def _secure(self):
        (files := self._folder / "tls").mkdir()
        authority, self.ca_file = trustme.CA(), str(self._folder / "ca.pem")
        authority.cert_pem.write_to_path(self.ca_file)
        certificate = authority.issue_cert("127.0.0.1")
        certificate.private_key_pem.write_to_path(files / "key.pem")
        certificate.cert_chain_pems[0].write_to_path(files / "certificate.pem")
        self._variables |= {"ES_PASSWORD": self.password, "ES_FILES": str(files)}
        tls = {"enabled": "true", "key": "key.pem", "certificate": "certificate.pem"}
        self._settings |= {f"xpack.security.http.ssl.{name}": value for name, value in tls.items()}


class RunningServer(Server):
    """One that a developer keeps up between runs. With security on, its password is that of the user ``elastic``."""

    def __init__(self, url, password, ca_file):
        self.url, self.password, self.ca_file = url, password, ca_file
