"""A result: the answer, then plots and tables that fill in while the job runs."""

import re
from collections.abc import Mapping
from typing import Any

import dash_mantine_components as dmc
from dash import Input, Output, State, callback, dcc, html, no_update

from steadycell.analyses.parameters import parameters_class
from steadycell.result import CAVEAT, Result
from steadycell_ui import wording
from steadycell_ui.actions.jobs import download_items, is_active, job_items
from steadycell_ui.browser import api
from steadycell_ui.components.actions import does
from steadycell_ui.components.fields import in_form_words
from steadycell_ui.components.layout import (
    Page,
    heading,
    link,
    link_button,
    menu,
    message,
    quiet,
    store,
    working,
)
from steadycell_ui.results import clusters, de, generate, record, selection, validate
from steadycell_ui.results.fetch import load_result

# Each has `explanation`, `next_steps` and `layout`.
_SHOWS: dict[str, Any] = {
    "de": de,
    "cluster": clusters,
    "subsample": clusters,
    "validate": validate,
    "generate": generate,
}
_SENTENCE_END = re.compile(r"(?<=\.) (?=[A-Z][a-z]* )")
_KEPT_IN_PAGE = ("id", "status", "access", "cells", "cells_b")


def page(job_id: str, query: Mapping[str, str]) -> Page:
    job = api().job(job_id)
    result = load_result(job_id) if job["result_id"] else None
    content = [
        dmc.Stack(_top(job, result), id="job-top", className="streamed"),
        dmc.Stack(result and _SHOWS[job["analysis"]].layout(job, result, query), id="job-body"),
        dmc.Stack(result and record.layout(result), id="job-record"),
        dcc.Store("job", data={key: job[key] for key in _KEPT_IN_PAGE} | {"query": query}),
        dcc.Store("job-event"),
        store("result-id", job["result_id"]),
        *selection.stores(query),
    ]
    followed = {"data-job": job_id, "data-status": job["status"]}
    return Page(job["name"], dmc.Stack(content, id="job-page", **followed))


@callback(
    Output("job-top", "children"),
    Output("job-body", "children"),
    Output("job-record", "children"),
    Output("result-id", "data"),
    Input("job-event", "data"),
    State("result-id", "data"),
    State("job", "data"),
    prevent_initial_call=True,
)
def update(_: int, shown: str | None, kept: dict[str, Any]) -> tuple:
    """The body is laid out once; after that its parts follow `result-id` and keep their state."""
    job = api().job(kept["id"])
    result = load_result(job["id"]) if job["result_id"] else None
    if result is None or job["result_id"] == shown:
        return _top(job, result), no_update, no_update, no_update
    body = no_update if shown else _SHOWS[job["analysis"]].layout(job, result, kept["query"])
    return _top(job, result), body, record.layout(result), job["result_id"]


def _top(job: Mapping[str, Any], result: Result | None) -> list[Any]:
    buttons = [menu("Download", download_items(job, result))] if result else []
    if job["access"] == "owner":
        share = dmc.Button("Share", variant="default", **does("show-shares", ["jobs", job["id"]]))
        buttons += [share, menu("More", job_items(job))]
    status = {"data-status": job["status"]}
    answer = [*_answer(job, result), *_state(job, result)]
    return [
        heading(job["name"], _origin(job), *buttons),
        dmc.Stack(answer, gap="sm", className="card answer", id="job-answer", **status),
    ]


def _origin(job: Mapping[str, Any]) -> list[Any]:
    parts: list[Any] = []
    for role, name in job["input_names"].items():
        if name:
            linked = job["access"] == "owner" and role != "tissue"
            parts += [link(name, f"/datasets/{job[role]}") if linked else name, " · "]
    shared = "" if job["access"] == "owner" else f" · shared by {job['owner']}, read-only"
    return [*parts, f"started {wording.ago(job['created_at'])}{shared}"]


def _answer(job: Mapping[str, Any], result: Result | None) -> list[Any]:
    if result is None:
        return []
    shows = _SHOWS[job["analysis"]]
    answer, *more = _SENTENCE_END.split(result.headline, maxsplit=1)
    headline: list[Any] = [html.H2(answer), " ", *map(html.P, more)]
    return [
        html.Div(headline, id="headline"),
        html.Div(shows.explanation(result)),
    ]


def _state(job: Mapping[str, Any], result: Result | None) -> list[Any]:
    own = job["access"] == "owner"
    rerun = link_button("Change the settings and run again", "/new", "light", like=job["id"])
    again = [dmc.Group(rerun)] if own else []
    if is_active(job):
        return _progress(job, result)
    if job["status"] == "failed":
        cause = in_form_words(job["error"], parameters_class(job["analysis"]))
        return [message(cause, "error", "This analysis failed"), *again]
    if job["status"] == "cancelled" or result is None:
        left = " What is shown is a partial result." if result and result.partial else ""
        return [message(f"This analysis was cancelled.{left}", "info"), *again]
    steps = _SHOWS[job["analysis"]].next_steps(job, result) if own else []
    return [
        html.P(CAVEAT, className="small-print"),
        *([dmc.Group(steps, gap="xs")] if steps else []),
    ]


def _progress(job: Mapping[str, Any], result: Result | None) -> list[Any]:
    if result is None:
        text = "You can close this tab. The analysis carries on, and waits for you under Home."
        parts = [working(f"{wording.waiting(job)}…"), quiet(text)]
    else:
        share = 100 * job["draws_done"] / job["draws_total"]
        state = f"Partial result: {wording.waiting(job)}. The plots sharpen as samples arrive."
        parts = [
            dmc.Progress(value=share, **{"aria-label": "Progress"}),
            quiet(state if result.partial else "Updating the result…", id="job-progress"),
        ]
    cancel = dmc.Button("Cancel", variant="default", size="xs", **does("cancel-job", job["id"]))
    row = [dmc.Stack(parts, gap=6, flex=1), cancel if job["access"] == "owner" else None]
    return [dmc.Group(row, wrap="nowrap")]
