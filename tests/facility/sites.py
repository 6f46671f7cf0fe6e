"""The two ways to run a server with accounts, behind one interface.

    with composed(folder) as site:     # the services of docker-compose.yml
    with embedded(folder) as site:     # `steadycell serve`

Both have what `tests.serving.Server` has, and `web`, `kill_web()` and `revive()`.
"""

import json
import os
import re
import secrets
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path

import psutil

from steadycell.references.sources import ADDRESSES, OFF
from tests import serving
from tests.facility.services import SYSTEM_PATH, Service, free_ports, postgres, run
from tests.serving import sign_up, wait_for
from tests.support import ROOT, program


def compose_config(folder, variables):
    """`docker-compose config`, run with these variables in `.env` and no others."""
    (folder / ".env").write_text("".join(f"{name}={value}\n" for name, value in variables.items()))
    command = [program("docker-compose", "/opt/compose/bin"), "--file", ROOT / "docker-compose.yml"]
    command += ["--project-directory", folder, "config", "--format", "json"]
    return subprocess.run(command, capture_output=True, text=True, env={"HOME": str(folder)})


class Composed:
    """Each service's command, environment and health check are those of the compose file.

    Only its host names, ports and /data are replaced, by loopback ports and a temporary folder.
    """

    def __init__(self, folder, stack, *, workers=1, warm=False, **settings):
        folder.mkdir(parents=True, exist_ok=True)
        self.folder, self.data_dir, self.log = folder, folder / "data", folder / "steadycell.log"
        self.port, self._database_port, self._redis_port = free_ports(3)
        self.url = f"http://127.0.0.1:{self.port}"
        self.passwords = {
            f"{name}_PASSWORD": secrets.token_hex(24) for name in ("POSTGRES", "REDIS")
        }
        variables = {
            name if name.isupper() else f"STEADYCELL_{name.upper()}": value
            for name, value in {"public_url": self.url, "warm": warm, **settings}.items()
        }
        config = compose_config(folder, variables | self.passwords | dict.fromkeys(ADDRESSES, OFF))
        assert config.returncode == 0, config.stderr
        self._services, self._stack = json.loads(config.stdout)["services"], stack

        self.postgres = stack.enter_context(
            postgres(self._environment("postgres"), folder / "postgres.log", self._database_port)
        )
        self.redis = self.service("redis", folder / "redis.log")
        self.redis.command += ["--bind", "127.0.0.1", "--port", str(self._redis_port)]
        self.web_service = self.service("web", self.log)
        self.worker_services = [self.service("worker", self.log) for _ in range(workers)]

    def revive(self):
        """Start whatever is not running, in the order of `depends_on`."""
        for name in ("postgres", "redis"):
            getattr(self, name).start()
        wait_for(lambda: self.is_healthy("postgres") and self.is_healthy("redis"))
        for service in (self.web_service, *self.worker_services):
            service.start()
        wait_for(lambda: self.web_service.listens() and self.is_healthy("web"))

    def is_healthy(self, name):
        kind, *check = map(self._here, self._services[name]["healthcheck"]["test"])
        environment = self._environment(name) | {"PGPORT": str(self._database_port)}
        shell = kind == "CMD-SHELL"
        return not subprocess.run(
            check, shell=shell, env=environment, capture_output=True
        ).returncode

    @property
    def web(self):
        return psutil.Process(self.web_service.process.pid)

    def kill_web(self):
        self.web_service.kill()

    def workers(self):
        return [psutil.Process(one.process.pid) for one in self.worker_services if one.running]

    @property
    def environment(self):
        return self._environment("web")

    def command(self, *arguments):
        """As `docker compose run web steadycell ...`."""
        return run([serving.STEADYCELL, *arguments], env=self.environment)

    def account(self, name):
        return sign_up(self.url, self.client.invite(name)["url"])

    def service(self, name, log):
        first, *rest = map(self._here, self._services[name]["command"])
        command = [serving.STEADYCELL if first == "steadycell" else program(first), *rest]
        service = Service(command, log, env=self._environment(name), cwd=self.folder)
        return self._stack.enter_context(service)

    def _environment(self, name):
        path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"], SYSTEM_PATH])
        inherited = {key: value for key, value in os.environ.items() if "STEADYCELL" not in key}
        own = {key: self._here(value) for key, value in self._services[name]["environment"].items()}
        return inherited | own | {"PATH": path}

    def _here(self, text):
        places = {
            r"@postgres:5432\b": f"@127.0.0.1:{self._database_port}",
            r"@redis:6379\b": f"@127.0.0.1:{self._redis_port}",
            r"^redis-cli": f"redis-cli -p {self._redis_port}",
            r"^0\.0\.0\.0$": "127.0.0.1",
            r"^8000$|(?<=127\.0\.0\.1:)8000\b": str(self.port),
            r"^/data\b": str(self.data_dir),
        }
        for pattern, place in places.items():
            text = re.sub(pattern, place, text)
        return text


class Embedded(serving.Server):
    def revive(self):
        if self.process.poll() is not None:
            self.start()

    @property
    def web(self):
        return psutil.Process(self.process.pid)

    def kill_web(self):
        self.process.kill()
        self.process.wait()


@contextmanager
def composed(folder, *, restore=None, **settings):
    """With an administrator, whose `client` it has, or else with the contents of a backup."""
    with ExitStack() as stack:
        site = Composed(folder, stack, **settings)
        if restore:
            site.postgres.start()
            wait_for(lambda: site.is_healthy("postgres"))
            site.command("restore", restore)
        site.revive()
        if not restore:
            site.admin = sign_up(site.url, site.command("invite", "admin", "--admin").strip())
            site.client = site.admin.client
        yield site


@contextmanager
def embedded(folder, **settings):
    site = Embedded(folder, accounts=True, **settings)
    try:
        site.start()
        yield site
    finally:
        site.stop()


SITES = {"composed": composed, "embedded": embedded}
