import socket
from types import SimpleNamespace

import pytest
from playwright.sync_api import sync_playwright

from tests.browser.visitor import Visitor, launch
from tests.serving import serving
from tests.support import program


@pytest.fixture(scope="module")
def browser():
    """Not for the session: while Playwright runs, no other test can start an event loop."""
    executable = program("chromium")
    with sync_playwright() as playwright:
        yield launch(playwright, executable)


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("server")) as server:
        yield server


@pytest.fixture
def client(server):
    return server.client


@pytest.fixture
def arrive(browser):
    """Makes visitors. A console error or a request to another host fails their test."""
    visitors = []

    def arrive(url):
        visitors.append(Visitor(browser, url))
        return visitors[-1]

    yield arrive
    problems = [problem for visitor in visitors for problem in visitor.problems]
    for visitor in visitors:
        visitor.context.close()
    assert problems == []


@pytest.fixture
def visitor(arrive, server):
    """The user of the shared server, who has followed its link."""
    visitor = arrive(server.url)
    visitor.context.request.get(server.link)
    return visitor


def read_example(client):
    return {role: client.wait_until_read(one["id"])["id"] for role, one in client.example().items()}


@pytest.fixture(scope="session")
def example(server):
    return read_example(server.client)


@pytest.fixture(scope="session")
def example_job(server, example):
    parameters = {"group_by": "cell_type", "groups": ["type_1", "type_2"], "samples": 40}
    return server.client.wait(server.client.submit("de", parameters=parameters, **example)["id"])


@pytest.fixture(scope="session")
def facility(tmp_path_factory):
    """A server with accounts under a sub-path, where `owner` has one private result."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    url = f"http://127.0.0.1:{port}/core/steadycell"
    folder = tmp_path_factory.mktemp("facility")
    with serving(folder, accounts=True, port=port, public_url=url) as server:
        owner = server.account("ada")
        client, inputs = owner.client, read_example(owner.client)
        for role, dataset in inputs.items():
            client.rename_dataset(dataset, f"Confidential {role}")
        client.annotate(inputs["cells"], "added", column="cell_type")
        parameters = {"group_by": "cell_type", "samples": 2}
        job = client.wait(
            client.submit("de", parameters=parameters, name="Confidential", **inputs)["id"]
        )
        yield SimpleNamespace(url=url, account=server.account, owner=owner, job=job["id"], **inputs)
