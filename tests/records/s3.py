"""A real S3 server, SeaweedFS, that listens on loopback and reports to nobody."""

import contextlib
import json
import re
import shutil
import socket
import subprocess
import threading
import time
import urllib.error
import urllib.request
from pathlib import Path

import pytest
from obstore.store import S3Store

KEY, SECRET = "key-of-the-tests", "secret-of-the-tests"
BUCKET = "games"
_PORTS = [
    f"{part}.port{kind}" for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")
]

needs_server = pytest.mark.skipif(not shutil.which("weed"), reason="SeaweedFS is not installed")


def free_ports(count):
    with contextlib.ExitStack() as stack:
        listeners = [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)
        ]
        return [listener.getsockname()[1] for listener in listeners]


def variables(port):
    """All that a client needs. Without any of these it might ask a cloud's metadata service."""
    return {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}",
        "AWS_ACCESS_KEY_ID": KEY,
        "AWS_SECRET_ACCESS_KEY": SECRET,
        "AWS_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
    }


@contextlib.contextmanager
def s3_server(folder):
    """Yield the port of a server that has an empty BUCKET."""
    ports = dict(zip(_PORTS, free_ports(len(_PORTS)), strict=True))
    user = {"name": "tests", "credentials": [{"accessKey": KEY, "secretKey": SECRET}]}
    users = {"identities": [user | {"actions": ["Admin", "Read", "Write", "List"]}]}
    (folder / "users.json").write_text(json.dumps(users))
    options = ports | {
        "dir": folder,
        "ip": "127.0.0.1",
        "ip.bind": "127.0.0.1",
        "master.telemetry": "false",
        "master.peers": "none",  # or it waits for an election
        "volume.max": 100,
        "s3": "true",
        "s3.config": folder / "users.json",
        "s3.port.iceberg": 0,
    }
    command = ["weed", "server", *(f"-{name}={value}" for name, value in options.items())]
    with (folder / "log").open("w") as log:
        server = subprocess.Popen(command, stdout=log, stderr=log, cwd=folder)
    try:
        bucket = f"http://127.0.0.1:{ports['filer.port']}/buckets/{BUCKET}/"
        _wait_for(urllib.request.Request(bucket, method="POST"), server)
        _wait_for(f"http://127.0.0.1:{ports['s3.port']}/status", server)
        # One of the first writes waits for the server's volumes, for up to 20 s.
        config = variables(ports["s3.port"])
        del config["AWS_EC2_METADATA_DISABLED"]
        store = S3Store(BUCKET, config=config, client_options={"allow_http": True})
        for _ in range(3):
            store.put("ready", b"yes")
        yield ports["s3.port"]
    finally:
        server.kill()
        server.wait()
        for port in ports.values():
            for leftover in Path("/tmp").glob(f"seaweedfs-*-{port}.sock"):
                leftover.unlink()


def _wait_for(request, server):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    for _ in range(600):
        assert server.poll() is None, "SeaweedFS has ended"
        with contextlib.suppress(urllib.error.URLError, ConnectionError):
            return direct.open(request).close()
        time.sleep(0.2)
    raise AssertionError("SeaweedFS does not answer")


class Wire:
    """Stands between a client and the server, to note each request or to cut the connection."""

    def __init__(self, server_port):
        self.requests, self.is_cut = [], False
        self._server_port = server_port
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        threading.Thread(target=self._accept, daemon=True).start()

    def close(self):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def downloads(self):
        """The Parquet files that were fetched since the last call."""
        seen, self.requests = self.requests, []
        return [path for method, path in seen if method == "GET" and path.endswith(".parquet")]

    def _accept(self):
        with contextlib.suppress(OSError):
            while client := self._listener.accept()[0]:
                server = socket.create_connection(("127.0.0.1", self._server_port))
                for ends in ((client, server), (server, client)):
                    ends[0].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    threading.Thread(target=self._carry, args=ends, daemon=True).start()

    def _carry(self, source, target):
        with contextlib.suppress(OSError), source:
            while (data := source.recv(2**16)) and not self.is_cut:
                if found := re.match(rb"([A-Z]+) (/\S*) HTTP/", data):
                    self.requests.append((found[1].decode(), found[2].decode()))
                target.sendall(data)
            target.shutdown(socket.SHUT_RDWR)
