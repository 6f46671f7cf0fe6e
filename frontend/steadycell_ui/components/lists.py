"""Lists of analyses and of data sets."""

from collections.abc import Mapping, Sequence
from typing import Any

import dash_mantine_components as dmc
from dash import html

from steadycell_ui import wording
from steadycell_ui.actions.datasets import dataset_items
from steadycell_ui.actions.jobs import is_active, job_items
from steadycell_ui.browser import url
from steadycell_ui.components.layout import dot, menu, plain_table, quiet

_STATES = {
    "done": ("Done", "#0b8a62"),
    "ready": ("Ready", "#0b8a62"),
    "running": ("Running", "#0068a3"),
    "reading": ("Reading", "#0068a3"),
    "queued": ("Queued", "#8793a0"),
    "cancelled": ("Cancelled", "#8793a0"),
    "failed": ("Failed", "#c02626"),
}
_WIDTHS = (None, 130, 140, 56)


def job_list(jobs: Sequence[Mapping[str, Any]]) -> html.Table:
    rows = []
    for job in jobs:
        detail = wording.waiting(job) if is_active(job) else job["error"] or job["headline"]
        rows.append(_row(job, "jobs", detail or wording.ANALYSES[job["analysis"]], job_items(job)))
    return plain_table(["Analysis", "State", "Started", ""], rows, _WIDTHS)


def dataset_list(datasets: Sequence[Mapping[str, Any]]) -> html.Table:
    rows = []
    for dataset in datasets:
        facts = [
            wording.KINDS[dataset["kind"]],
            wording.shape(dataset),
            wording.size(dataset["bytes"]),
        ]
        detail = dataset["error"] or " · ".join(filter(None, facts))
        rows.append(_row(dataset, "datasets", detail, dataset_items(dataset)))
    return plain_table(["Data set", "State", "Added", ""], rows, _WIDTHS)


def _row(item: Mapping[str, Any], folder: str, detail: str, actions: list[Any]) -> list[Any]:
    own = item["access"] == "owner"
    state, colour = _STATES[item["status"]]
    name = dmc.Anchor(item["name"], href=url(f"/{folder}/{item['id']}"), size="sm", fw=600)
    return [
        dmc.Stack(
            [name, quiet(detail if own else f"Shared by {item['owner']} · {detail}")],
            gap=0,
            align="flex-start",
        ),
        [dot(colour), state],
        quiet(wording.ago(item["created_at"])),
        menu("⋯", actions, of=item["name"]) if own else None,
    ]
