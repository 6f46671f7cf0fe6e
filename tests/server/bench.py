"""The API and a worker in this process, so that a test decides when each step is run."""

import socket
import threading
from contextlib import ExitStack
from types import SimpleNamespace
from unittest import mock

import httpx
import uvicorn
from fastapi import Response
from sqlalchemy import select

from steadycell.client import Client
from steadycell_server.accounts import credentials, users
from steadycell_server.schema import migrate
from steadycell_server.settings import Settings
from steadycell_server.site import Site
from steadycell_server.web.app import create_app
from steadycell_server.work import leases, queue
from steadycell_server.work.broker import celery_app
from steadycell_server.work.models import Work
from steadycell_worker.runner import Runner

QUESTION = {"group_by": "cell_type", "groups": ["type_1", "type_2"], "pathways": "none"}


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


class Bench:
    """Its client never sleeps: where it would wait for a worker, it runs the next step itself."""

    def __init__(self, folder, **settings):
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        port = self._listener.getsockname()[1]
        self.url = f"http://127.0.0.1:{port}"
        defaults = {"accounts": True, "broker_url": "memory://", "public_url": self.url}
        self.site = Site(Settings(data_dir=folder, port=port, **defaults | settings))
        self.settings, self.storage = self.site.settings, self.site.storage
        migrate(self.site.db)
        self.runner = Runner(self.site, celery_app(self.site))
        self._open = ExitStack()

    def __enter__(self):
        app = create_app(self.site, dashboard=Response("the dashboard"))
        server = uvicorn.Server(uvicorn.Config(app, lifespan="off", log_config=None, ws="none"))
        thread = threading.Thread(target=server.run, args=([self._listener],), daemon=True)
        thread.start()
        self._open.callback(self.site.db.engine.dispose)
        self._open.callback(thread.join)
        self._open.callback(setattr, server, "should_exit", True)
        self._open.enter_context(mock.patch("steadycell.client.connection.polls", self._polls))
        return self

    def __exit__(self, *_):
        self.site.stopping.set()
        self._open.close()

    def _polls(self, wait):
        yield
        while wait != 0 and self.step():
            yield

    def http(self, token=None):
        """Keeps cookies, as a browser does."""
        headers = bearer(token) if token else {}
        options = {"timeout": 60, "trust_env": False, "verify": False}
        client = httpx.Client(base_url=f"{self.url}/api/v1", headers=headers, **options)
        return self._open.enter_context(client)

    def client(self, token=None):
        return self._open.enter_context(Client(self.url, token))

    def user(self, name, admin=False):
        with self.site.db.write() as db:
            user = users.create(db, name, admin=admin)
            token = credentials.issue(db, user.id, "token")[1]
        return SimpleNamespace(
            id=user.id, name=name, token=token, client=self.client(token), http=self.http(token)
        )

    def lab(self, name, files, admin=False):
        lab = self.user(name, admin)
        lab.cells = lab.client.upload("cells", files.cells)["id"]
        lab.bulk = lab.client.upload("bulk", files.bulk)["id"]

        def ask(analysis="de", name=None, **parameters):
            parameters = (QUESTION if analysis == "de" else {}) | {"samples": 4} | parameters
            inputs = {"cells": lab.cells, "bulk": lab.bulk, "name": name}
            return lab.client.submit(analysis, parameters=parameters, **inputs)["id"]

        lab.ask = ask
        lab.run = lambda *analysis, **parameters: lab.client.wait(ask(*analysis, **parameters))[
            "id"
        ]
        return lab

    def step(self):
        """Run the next row, if there is one."""
        with self.site.db.read() as db:
            if not queue.anything_claimable(db, self.settings):
                return False
        self.runner.run_next()
        return True

    def drain(self):
        while self.step():
            pass

    def claim(self, worker="elsewhere"):
        """Take the next row as another worker, and do not run it."""
        with self.site.db.write() as db:
            leases.renew(db, self.settings, worker, None)
            return queue.claim(db, self.settings, worker)

    def work(self, **columns):
        with self.site.db.read() as db:
            return db.scalars(select(Work).filter_by(**columns).order_by(Work.created_at)).all()

    def stored_files(self):
        """All but the database's own."""
        root = self.storage.root
        paths = (path.relative_to(root) for path in root.rglob("*") if path.is_file())
        return sorted(path for path in paths if path.parts[0] != "database")
