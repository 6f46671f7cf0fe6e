"""A real `steadycell serve` for tests and benchmarks.

    with serving(folder) as server:            # local mode: server.url, .token, .link, .client
    with serving(folder, accounts=True) as server:
        ada = server.account("ada")            # .client, .token, .name, .password, .id

Keywords are the server's settings (`quota="1MB"`, `lease_seconds=3`, `public_url=...`); those in
capitals are passed on as environment variables.
"""

import os
import re
import secrets
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import psutil

from steadycell.client import Client
from steadycell.references.sources import ADDRESSES, OFF

STEADYCELL = str(Path(sys.executable).with_name("steadycell"))
PASSWORD = "a long enough password"


@dataclass
class Account:
    id: str
    name: str
    token: str
    client: Client
    password: str = PASSWORD


def sign_up(url, password_link):
    """Follow an invitation, and make an API token."""
    code = parse_qs(urlsplit(password_link).query)["code"][0]
    with Client(url) as stranger:
        browser = stranger.for_browser(stranger.set_password(code, PASSWORD).split(";")[0])
        user, token = browser.me(), browser.create_token("tests")["token"]
    return Account(user["id"], user["name"], token, Client(url, token))


def wait_for(condition, seconds=120):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still not so after {seconds} s"
        time.sleep(0.05)
    return value


class Server:
    """With accounts, `token` and `client` are those of the administrator, `admin`."""

    def __init__(self, folder, *, workers=1, warm=False, port=0, **settings):
        self.folder = Path(folder)
        self.data_dir = self.folder / "data"
        self.log = self.folder / "serve.log"
        self.port, self.token, self.admin = port, secrets.token_hex(16), None
        self.settings = {"workers": workers, "warm": warm, "log_level": "INFO", **settings}

    @property
    def url(self):
        """The server's own address, which also works when it has a `public_url`."""
        return f"http://127.0.0.1:{self.port}"

    @property
    def link(self):
        """What a browser opens in local mode."""
        return f"{self.url}/?token={self.token}"

    @property
    def environment(self):
        settings = {"data_dir": self.data_dir, "token": self.token, "port": self.port}
        named = {
            name if name.isupper() else f"STEADYCELL_{name.upper()}": str(value)
            for name, value in (settings | self.settings).items()
        }
        references = {"STEADYCELL_REFERENCE_DIR": str(self.folder / "references")}
        return {**os.environ, **dict.fromkeys(ADDRESSES, OFF), **references, **named}

    def start(self):
        """Also after `stop`, on the same port and data."""
        self.folder.mkdir(parents=True, exist_ok=True)
        start = self.log.stat().st_size if self.log.exists() else 0
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                [STEADYCELL, "serve"], env=self.environment, stdout=log, stderr=log, cwd=self.folder
            )

        def ready():
            assert self.process.poll() is None, self.log.read_text()
            return re.search(rb"ready at \S+\n", self.log.read_bytes()[start:])

        wait_for(ready)
        listening = psutil.Process(self.process.pid).net_connections()
        self.port = next(one.laddr.port for one in listening if one.status == psutil.CONN_LISTEN)
        if self.settings.get("accounts") and self.admin is None:
            self.admin = sign_up(self.url, self.command("invite", "admin", "--admin").strip())
            self.token = self.admin.token
        self.client = Client(self.url, self.token)

    def stop(self):
        self.process.terminate()
        try:
            self.process.wait(30)
        finally:
            self.process.kill()

    def command(self, *arguments):
        """Run `steadycell ...` with this server's settings, and return what it printed."""
        done = subprocess.run(
            [STEADYCELL, *map(str, arguments)], env=self.environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    def account(self, name, admin=False):
        return sign_up(self.url, self.client.invite(name, admin=admin)["url"])

    def workers(self):
        return psutil.Process(self.process.pid).children()


@contextmanager
def serving(folder, **settings):
    server = Server(folder, **settings)
    try:
        server.start()
        yield server
    finally:
        server.stop()
