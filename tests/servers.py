"""Real OpenSearch, PostgreSQL, Redis and S3 servers on loopback, for tests and fault runs.

The programs come from the conda-forge environment that TAGRANK_TEST_SERVERS names, and .ci/run
lists its packages. Run as a script, this starts all four, runs the command that follows, and
stops them.
"""

import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, closing, suppress
from http.client import HTTPConnection, HTTPException
from pathlib import Path

# OpenSearch and PostgreSQL refuse to run as root.
ACCOUNT = {"user": 65534, "group": 65534, "extra_groups": []} if os.geteuid() == 0 else {}
# Java's optimizing compiler costs the tests more than it saves them. Benchmarks keep it.
QUICK_JAVA = "-XX:TieredStopAtLevel=1" if os.environ.get("CI") else ""


def programs():
    if not os.environ.get("TAGRANK_TEST_SERVERS"):
        raise RuntimeError("Set TAGRANK_TEST_SERVERS to an environment that holds the servers.")
    return Path(os.environ["TAGRANK_TEST_SERVERS"]).resolve()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Server:
    """Keeps its port and its data from one start to the next.

    Under root the server runs as nobody, who must be able to reach `folder`.
    """

    stop_signal = signal.SIGTERM

    def __init__(self, folder):
        self.folder = Path(folder).resolve()
        self.port = free_port()
        self.process = None
        self.folder.mkdir(parents=True, exist_ok=True)
        self._hand_over()
        self.prepare()

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()

    @property
    def running(self):
        return self.process is not None and self.process.poll() is None

    def start(self, wait=True):
        if not self.running:
            self.process = self._spawn(self.command())
        return self.wait() if wait else self

    def wait(self, seconds=300):
        deadline = time.monotonic() + seconds
        while self.running and time.monotonic() < deadline:
            with suppress(OSError, HTTPException):
                if self.answers():
                    return self
            time.sleep(0.1)
        self.kill()
        raise self._failure()

    def kill(self):
        """SIGKILL, as a crash would."""
        if self.running:
            os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()

    def stop(self):
        if self.running:
            self.process.send_signal(self.stop_signal)
            with suppress(subprocess.TimeoutExpired):
                self.process.wait(30)
            self.kill()

    def restart(self):
        self.kill()
        return self.start()

    def prepare(self):
        pass

    def environment(self):
        return {}

    def _spawn(self, command):
        with (self.folder / "output.log").open("ab") as log:
            return subprocess.Popen(
                command,
                cwd=self.folder,
                env={"PATH": os.defpath, "LC_ALL": "C", **self.environment()},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
                **ACCOUNT,
            )

    def _hand_over(self):
        if ACCOUNT:
            for path in [self.folder, *self.folder.rglob("*")]:
                os.chown(path, ACCOUNT["user"], ACCOUNT["group"])

    def _failure(self):
        log = (self.folder / "output.log").read_text(errors="replace")
        return RuntimeError(f"{type(self).__name__} did not start:\n{log[-3000:]}")


class OpenSearch(Server):
    def __init__(self, folder, heap=None, settings=None):
        self.settings = settings or {}
        self.heap = heap or os.environ.get("TAGRANK_TEST_SEARCH_HEAP", "1g")
        self.home = programs() / "libexec/opensearch"
        super().__init__(folder)

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    def prepare(self):
        (self.home / "plugins").mkdir(exist_ok=True)
        shutil.copytree(self.home / "config", self.folder / "config", dirs_exist_ok=True)
        for name in ("data", "logs", "tmp"):
            (self.folder / name).mkdir(exist_ok=True)
        # The shipped options write logs into the installation, which may be read-only.
        options = self.folder / "config/jvm.options"
        lines = [line for line in options.read_text().splitlines() if "logs/" not in line]
        options.write_text("\n".join(lines))
        self._hand_over()

    def command(self):
        settings = {
            "discovery.type": "single-node",
            "network.host": "127.0.0.1",
            "http.port": self.port,
            "transport.port": free_port(),
            "path.data": self.folder / "data",
            "path.logs": self.folder / "logs",
            "cluster.routing.allocation.disk.threshold_enabled": "false",
            **self.settings,
        }
        return [self.home / "bin/opensearch", *(f"-E{k}={v}" for k, v in settings.items())]

    def environment(self):
        return {
            "OPENSEARCH_JAVA_HOME": programs() / "lib/jvm",
            "OPENSEARCH_JAVA_OPTS": f"-Xms{self.heap} -Xmx{self.heap} {QUICK_JAVA}",
            "OPENSEARCH_PATH_CONF": self.folder / "config",
            "OPENSEARCH_TMPDIR": self.folder / "tmp",
        }

    def answers(self):
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=10)) as connection:
            connection.request("GET", "/_cluster/health?wait_for_status=yellow&timeout=1s")
            return connection.getresponse().status == 200


class PostgreSQL(Server):
    stop_signal = signal.SIGINT

    @property
    def url(self):
        """The superuser's address, from which tests can create databases of their own."""
        return f"postgresql+psycopg://tagrank@127.0.0.1:{self.port}/postgres"

    def prepare(self):
        if not (self.folder / "data/PG_VERSION").exists():
            options = ["-Ddata", "-Utagrank", "--auth=trust", "--encoding=UTF8", "--no-sync"]
            if self._spawn([programs() / "bin/initdb", *options]).wait():
                raise self._failure()

    def command(self):
        return [programs() / "bin/postgres", "-Ddata", "-h127.0.0.1", f"-p{self.port}", "-k", ""]

    def answers(self):
        command = [programs() / "bin/pg_isready", "-qh127.0.0.1", f"-p{self.port}", "-Utagrank"]
        return subprocess.run([*command, "-dpostgres"]).returncode == 0

    def kill(self):
        # Each backend leads a process group of its own, and holds the shared memory while it lives.
        if self.running:
            self.process.send_signal(signal.SIGSTOP)
            pid = self.process.pid
            for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
                with suppress(ProcessLookupError):
                    os.kill(int(child), signal.SIGKILL)
        super().kill()


class Redis(Server):
    @property
    def url(self):
        return f"redis://127.0.0.1:{self.port}/0"

    def command(self):
        options = f"--port {self.port} --appendonly yes --maxmemory-policy noeviction"
        return [programs() / "bin/redis-server", "--bind", "127.0.0.1", *options.split()]

    def answers(self):
        return self._send("PING") == b"+PONG\r\n"

    def empty(self):
        """Lose every message."""
        self._send("FLUSHALL")

    def _send(self, command):
        with socket.create_connection(("127.0.0.1", self.port), timeout=10) as connection:
            connection.sendall(f"{command}\r\n".encode())
            return connection.recv(100)


class S3(Server):
    """SeaweedFS, with one bucket. It checks signatures, and so needs `aws_variables`."""

    BUCKET = "tests"
    # It has nothing to save, and would wait for its clients.
    stop_signal = signal.SIGKILL

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    def prepare(self):
        # Its parts know each other by their ports, also after a restart.
        ports = set()
        while len(ports) < 7:
            ports |= {free_port()} - {self.port}
        names = ["filer.port", "master.port", "volume.port"]
        names += [f"{name}.grpc" for name in [*names, "s3.port"]]
        self.ports = dict(zip(names, ports, strict=True))

    def command(self):
        options = {
            "dir": ".",
            "ip": "127.0.0.1",
            "ip.bind": "127.0.0.1",
            "filer.localSocket": "filer.sock",
            "master.electionTimeout": "200ms",
            "master.heartbeatInterval": "50ms",
            "master.telemetry": "false",
            "master.volumeSizeLimitMB": 256,
            "s3.localSocket": "s3.sock",
            "s3.port": self.port,
            "s3.port.iceberg": 0,
            "volume.max": 100,
            "volume.minFreeSpace": 0,
            **self.ports,
        }
        return [
            programs() / "bin/weed",
            "server",
            "-s3",
            *(f"-{k}={v}" for k, v in options.items()),
        ]

    def environment(self):
        return aws_variables(self.url)

    def answers(self):
        # A file that the filer takes makes the bucket, and shows that a volume can be written.
        filer = self.ports["filer.port"]
        with closing(HTTPConnection("127.0.0.1", filer, timeout=10)) as connection:
            connection.request("PUT", f"/buckets/{self.BUCKET}/ready", b"ready")
            if connection.getresponse().status != 201:
                return False
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=10)) as connection:
            connection.request("GET", "/healthz")
            return connection.getresponse().status == 200


def aws_variables(url):
    """They lead a client to the S3 server at `url`, and keep it from looking anywhere else."""
    return {
        "AWS_ENDPOINT_URL": url,
        "AWS_ACCESS_KEY_ID": "tagrank",
        "AWS_SECRET_ACCESS_KEY": "only-for-tests",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    }


def run_with_servers(command):
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(128 + signal.SIGTERM))
    kinds = {"SEARCH": OpenSearch, "DATABASE": PostgreSQL, "BROKER": Redis, "S3": S3}
    with tempfile.TemporaryDirectory(prefix="tagrank-servers-") as folder, ExitStack() as stack:
        Path(folder).chmod(0o755)
        servers = {name: kind(Path(folder, name.lower())) for name, kind in kinds.items()}
        for server in servers.values():
            stack.callback(server.stop)
            server.start(wait=False)
        urls = {f"TAGRANK_TEST_{name}_URL": server.wait().url for name, server in servers.items()}
        return subprocess.run(command, env=os.environ | urls).returncode


if __name__ == "__main__":
    sys.exit(run_with_servers(sys.argv[1:]) if sys.argv[1:] else "Usage: .ci/servers COMMAND...")
