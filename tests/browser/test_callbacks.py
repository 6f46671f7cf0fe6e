"""Every callback and action of the dashboard, called with the ids of someone else's data."""

import inspect
import json

import httpx
import pytest

from steadycell.client import Client
from steadycell_ui.browser import UNEXPECTED
from steadycell_ui.components.actions import ACTIONS

# In the names of the owner's data sets and job, and of their genes and cell types.
PRIVATE = ("Confidential", "SIM00", "type_3", "simulated_1")


def browser_of(facility, account):
    with Client(facility.url) as client:
        cookie = client.sign_in(account.name, account.password).split(";")[0] if account else ""
    return httpx.Client(base_url=facility.url, headers={"Cookie": cookie}, trust_env=False)


def page_values(facility):
    """What the owner's browser would hold, by component."""
    cells, bulk, job = facility.cells, facility.bulk, facility.job
    data = {"annotations": {}, "embeddings": [], "sample_sheet": {}, "two_files": False}
    return {
        "job": {"id": job, "access": "owner", "cells": cells, "cells_b": None, "query": {}},
        "table": {"startRow": 0, "endRow": 10, "sortModel": []},
        "new-form": {"given": {}, "question": "generate", "data": data},
        "bulk-query": {"bulk": bulk, "cells": cells},
        "check-source": {"bulk": bulk},
        "dataset-id": cells,
        "picked-gene": "sim00001",
        "umap-gene.searchValue": "sim",
        "new-question": "generate",
        "new-start": 1,
        "de-tab": "genes",
        "de-group": "type_1",
        "de-test": "wilcox",
        "table-name": "de",
        "table-filter": {},
        "umap-scale": "1",
        **dict.fromkeys(["home-search", "table-search"], ""),
        **dict.fromkeys(["picker", "ready", "uploaded"], cells),
    }


def call(browser, callback, values):
    def fill(name, prop):
        if not name.startswith("{"):
            value = values.get(f"{name}.{prop}", values.get(name, 0 if "timer" in name else None))
            return {"id": name, "property": prop, "value": value}
        pattern = json.loads(name)
        exact = {key: "cells" if isinstance(of, list) else of for key, of in pattern.items()}
        value = exact if prop == "id" else values.get(exact.get("part"), 0)
        if ["ALL"] in pattern.values():
            roles = {"cells": value, "bulk": values["check-source"]["bulk"]}
            roles |= dict.fromkeys(["cells_b", "bulk_b", "gene_sets"])
            many = [({"part": "ready", "role": role}, of) for role, of in roles.items()]
            many = many if "role" in pattern else [(dict.fromkeys(pattern, "samples"), 1)]
            return [{"id": one, "property": prop, "value": of} for one, of in many]
        return {"id": exact, "property": prop, "value": value}

    names = [] if callback["no_output"] else callback["output"].strip(".").split("...")
    outputs = [fill(*name.rsplit(".", 1)) for name in names]
    inputs = [fill(one["id"], one["property"]) for one in callback["inputs"]]
    first = inputs[0][0] if isinstance(inputs[0], list) else inputs[0]
    changed = first["id"] if isinstance(first["id"], str) else json.dumps(first["id"])
    body = {
        "output": callback["output"],
        "outputs": outputs[0] if len(outputs) == 1 else outputs,
        "inputs": inputs,
        "state": [fill(one["id"], one["property"]) for one in callback["state"]],
        "changedPropIds": [f"{changed}.{first['property']}"],
    }
    response = browser.post("/_dash-update-component", json=body)
    assert response.is_success, (callback["output"], response.text)
    return response.text


def page_calls(browser, facility):
    """Each callback but the two that dispatch, then each page."""
    values = page_values(facility)
    callbacks = [
        c for c in browser.get("/_dash-dependencies").json() if not c["clientside_function"]
    ]
    for callback in callbacks:
        if callback["inputs"][0]["id"] not in ("route", "action"):
            yield callback["output"], call(browser, callback, values)
    router = next(one for one in callbacks if one["inputs"][0]["id"] == "route")
    query = {"like": facility.job, "cells": facility.cells, "bulk": facility.bulk}
    pages = ["", "new", "references", "bulk-check", "account", "admin", f"jobs/{facility.job}"]
    for page in [*pages, f"datasets/{facility.cells}", f"datasets/{facility.bulk}"]:
        route = {"path": f"{httpx.URL(facility.url).path}/{page}", "query": query}
        yield page, call(browser, router, values | {"route": route})


def action_calls(browser, facility):
    job, cells, user = facility.job, facility.cells, {"id": facility.owner.id, "name": "them"}
    share = facility.owner.client.shares("jobs", job)[0]["id"]
    (token,) = facility.owner.client.tokens()
    targets = {
        **dict.fromkeys(["job", "job_id"], job),
        "dataset": cells,
        "token": token["id"],
        "user": user["id"],
        "lasso": {"job": job, "rows": [0]},
        "changes": {"user_id": user["id"], "disabled": True},
        "delete-dataset": {"dataset": cells, "with_results": True},
        "name-reference": {"dataset": facility.bulk, "scale": None},
        "save-reference": facility.bulk,
        "revoke-share": ["jobs", job, share],
        "choose-quota": user | {"quota_bytes": None},
        "confirm-delete-user": user,
        **dict.fromkeys(["remove-annotation", "confirm-remove-annotation"], (cells, "added")),
        **dict.fromkeys(["show-shares", "share"], ("jobs", job)),
    }
    runner = next(
        one
        for one in browser.get("/_dash-dependencies").json()
        if one["inputs"][0]["id"] == "action"
    )
    # These take no id: the first would make the caller a copy of the example, with its names.
    for name in ACTIONS.keys() - {"try-example", "sign-out", "create-token"}:
        target, *fields = inspect.signature(ACTIONS[name]).parameters.values()
        needed = [f.name for f in fields if f.default is f.empty and f.kind != f.VAR_KEYWORD]
        request = {
            "name": name,
            "target": targets.get(name, targets.get(target.name, "1")),
            "values": dict.fromkeys(needed, "1"),
            "serial": 1,
        }
        yield name, call(browser, runner, {"action": request})


def holdings(facility):
    client = facility.owner.client
    user = client.me() | {"used_bytes": None}
    shares = client.shares("jobs", facility.job)
    return user, client.jobs(), client.datasets(), client.tokens(), shares


def leaks(answers):
    return {name for name, text in answers if any(word in text for word in PRIVATE)}


@pytest.mark.parametrize("signed_in", [False, True], ids=["a stranger", "a second user"])
def test_others_can_neither_read_nor_change(facility, signed_in):
    # The owner goes first: it shows that these calls reach data, and fills the dashboard's cache.
    with browser_of(facility, facility.owner) as browser:
        assert len(leaks(page_calls(browser, facility))) >= 12
    # One of the owner's calls started a job, whose progress would look like a change.
    for job in facility.owner.client.jobs():
        facility.owner.client.wait(job["id"])
    share = facility.owner.client.share("jobs", facility.job)
    before = holdings(facility)

    with browser_of(facility, facility.account("eve") if signed_in else None) as browser:
        answers = [*page_calls(browser, facility), *action_calls(browser, facility)]
    assert leaks(answers) == set()
    assert [name for name, text in answers if UNEXPECTED[:30] in text] == []
    assert holdings(facility) == before
    facility.owner.client.revoke_share("jobs", facility.job, share["id"])
