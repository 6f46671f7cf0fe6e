"""Real PostgreSQL, Redis and nginx, as child processes on loopback ports."""

import os
import pwd
import re
import shutil
import signal
import socket
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from tests.serving import wait_for
from tests.support import ROOT, program

# Debian keeps these off an ordinary user's PATH.
SYSTEM_PATH = os.pathsep.join(["/usr/sbin", *map(str, Path("/usr/lib/postgresql").glob("*/bin"))])
_NGINX = """
daemon off; master_process off; pid nginx.pid; events {}
http {
    access_log access.log;
    client_body_temp_path spool; proxy_temp_path spool;
    fastcgi_temp_path spool; uwsgi_temp_path spool; scgi_temp_path spool;
    server { listen 127.0.0.1:%d; %s }
}
"""


def free_ports(count):
    sockets = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [one.getsockname()[1] for one in sockets]
    for one in sockets:
        one.close()
    return ports


class Service:
    """A process that can be killed and started again. As a context, it ends with the block."""

    def __init__(self, command, log, port=None, **options):
        self.command, self.log, self.port, self.options = command, log, port, options
        self.process = None

    @property
    def running(self):
        return self.process is not None and self.process.poll() is None

    def start(self):
        if not self.running:
            with self.log.open("ab") as log:
                self.process = subprocess.Popen(
                    self.command, stdout=log, stderr=log, **self.options
                )

    def listens(self):
        assert self.running, self.log.read_text()
        sockets = psutil.Process(self.process.pid).net_connections()
        return any(one.status == psutil.CONN_LISTEN for one in sockets)

    def kill(self):
        """With its children and without warning, as when a container is killed."""
        if self.running:
            parent = psutil.Process(self.process.pid)
            parent.suspend()
            for process in [*parent.children(recursive=True), parent]:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
            self.process.wait()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()


@contextmanager
def postgres(environment, log, port):
    """Set up as its image would be from these variables, and not yet started."""
    user, database = environment["POSTGRES_USER"], environment["POSTGRES_DB"]
    initdb, server = program("initdb", SYSTEM_PATH), program("postgres", SYSTEM_PATH)
    # PostgreSQL refuses to run as root, and no other user can enter pytest's folders.
    with tempfile.TemporaryDirectory() as folder:
        options = {"cwd": folder}
        if os.geteuid() == 0:
            nobody = pwd.getpwnam("nobody")
            options |= {"user": nobody.pw_uid, "group": nobody.pw_gid}
            shutil.chown(folder, nobody.pw_uid)
        Path(folder, "password").write_text(environment["POSTGRES_PASSWORD"])
        Path(folder, "password").chmod(0o644)
        settings = ["--auth=scram-sha-256", "--pwfile=password", "--encoding=UTF8", "--no-locale"]
        run([initdb, "--no-sync", f"--username={user}", *settings, "data"], **options)
        create = f"CREATE DATABASE {database}"
        run([server, "--single", "-D", "data", "postgres"], input=create, **options)
        command = [server, "-D", "data", "-h", "127.0.0.1", "-p", str(port), "-k", ""]
        with Service(command, log, port, **options) as service:
            try:
                yield service
            finally:
                # Killed, it would leave its shared memory behind.
                if service.running:
                    service.process.send_signal(signal.SIGQUIT)
                    service.process.wait()


@contextmanager
def nginx(folder, port, web_port):
    """With the manual's own `location` block, in front of the web process at `web_port`."""
    location = re.search(r"```nginx\n(.*?)```", (ROOT / "docs/server.md").read_text(), re.DOTALL)[1]
    folder.mkdir()
    configuration = folder / "nginx.conf"
    configuration.write_text(_NGINX % (port, location.replace(":8000", f":{web_port}")))
    command = [program("nginx", SYSTEM_PATH), "-p", folder, "-c", configuration, "-e", "stderr"]
    with Service(command, folder / "error.log", port) as service:
        service.start()
        wait_for(service.listens)
        yield service


def run(command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=300, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout
