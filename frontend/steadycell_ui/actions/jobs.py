"""Looking after a job: rename, cancel, delete, change, extend and download."""

from collections.abc import Mapping
from typing import Any

import dash_mantine_components as dmc
from dash import html, set_props

from steadycell.analyses.parameters import MAX_SAMPLES, parameters_class
from steadycell.client import RefusedError
from steadycell.errors import InputError
from steadycell.result import Result
from steadycell.views.queries import Samples
from steadycell_ui.browser import api, download, follow, go, reload, url
from steadycell_ui.components.actions import action, ask, close_dialog, does, first_field
from steadycell_ui.components.fields import field, filled, in_form_words
from steadycell_ui.components.layout import quiet


def is_active(job: Mapping[str, Any]) -> bool:
    return job["status"] in ("queued", "running")


def job_items(job: Mapping[str, Any]) -> list[Any]:
    done = job["status"] == "done"
    offered = {
        "name-job": ("Rename…", True),
        "choose-thresholds": ("Change thresholds…", done and bool(_thresholds(job))),
        "choose-more-samples": ("Add samples…", done),
        "cancel-job": ("Cancel", is_active(job)),
    }
    return [
        dmc.MenuItem("Run again with changes", href=url("/new", like=job["id"])),
        *(
            dmc.MenuItem(text, **does(name, job["id"]))
            for name, (text, on) in offered.items()
            if on
        ),
        dmc.MenuDivider(),
        dmc.MenuItem("Delete…", c="red.9", **does("confirm-delete-job", job["id"])),
    ]


def download_items(job: Mapping[str, Any], result: Result) -> list[Any]:
    def item(text: str, export: str, **query: str) -> dmc.MenuItem:
        address = url(f"/api/v1/jobs/{job['id']}/exports/{export}", **query)
        return dmc.MenuItem(text, **{"data-download": address})

    items = [
        item("Report with methods (HTML)", "report"),
        item("All tables (Excel)", "xlsx"),
        item("Cells with the results (h5ad)", "h5ad"),
    ]
    if "cells" in result.tables:
        items.append(item("Cell labels for Seurat (CSV)", "labels", format="seurat"))
        items.append(item("Cell labels for Loupe (CSV)", "labels", format="loupe"))
    if "scale" in result.parameters:
        items.append(dmc.MenuItem("Synthetic samples…", **does("choose-samples", job["id"])))
    for role in job["annotation_files"]:
        address = url(f"/api/v1/jobs/{job['id']}/annotations/{role}.csv")
        text = f"Labels added to {job['input_names'][role]} (CSV)"
        items.append(dmc.MenuItem(text, **{"data-download": address}))
    return [dmc.MenuLabel("From a partial result"), *items] if result.partial else items


@action("name-job")
def name_job(job: str) -> None:
    name = first_field("name", "Name", api().job(job)["name"])
    ask("Rename the analysis", "rename-job", job, name, confirm="Rename")


@action("rename-job")
def rename_job(job: str, name: str) -> None:
    api().change_job(job, name=name)
    close_dialog()
    reload()


@action("cancel-job")
def cancel_job(job: str) -> None:
    api().cancel(job)
    reload()


@action("confirm-delete-job")
def confirm_delete_job(job: str) -> None:
    text = [
        "The result ",
        html.B(api().job(job)["name"]),
        " will be deleted for good. Its data sets stay.",
    ]
    ask("Delete this result?", "delete-job", job, dmc.Text(text), confirm="Delete", danger=True)


@action("delete-job")
def delete_job(job: str) -> None:
    api().delete_job(job)
    close_dialog()
    go("/")


def _thresholds(job: Mapping[str, Any]) -> list[str]:
    model = parameters_class(job["analysis"])
    names = [name for name in model.model_fields if name in model.summary_only]
    return [name for name in names if not name.startswith("show_")]


@action("choose-thresholds")
def choose_thresholds(job_id: str) -> None:
    job = api().job(job_id)
    model = parameters_class(job["analysis"])
    fields = [field(model, name, job["parameters"][name], name=name) for name in _thresholds(job)]
    note = quiet("The verdicts are worked out again from the same samples. Nothing is rerun.")
    fields_grid = html.Div(fields, className="fields")
    ask("Change thresholds", "change-job", job_id, note, fields_grid, confirm="Apply")


@action("choose-more-samples")
def choose_more_samples(job: str) -> None:
    now = api().job(job)["parameters"]["samples"]
    total = dmc.NumberInput(
        name="samples",
        label="Samples in all",
        description=f"The {now:,} that are there stay. More samples settle what is on the edge.",
        value=min(2 * now, MAX_SAMPLES),
        allowDecimal=False,
        hideControls=True,
    )
    ask("Add samples", "change-job", job, total, confirm="Add")


@action("change-job")
def change_job(job: str, **parameters: str) -> None:
    try:
        changed = api().change_job(job, parameters=filled(parameters))
    except RefusedError as error:
        model = parameters_class(api().job(job)["analysis"])
        raise InputError(in_form_words(str(error), model)) from None
    close_dialog()
    follow(changed)


@action("show-clusters")
def show_clusters(job: str, value: str) -> None:
    setting = "show_setting" if api().job(job)["analysis"] == "cluster" else "show_resolution"
    set_props("picked-cluster", {"data": None})
    follow(api().change_job(job, parameters={setting: value}))


@action("choose-samples")
def choose_samples(job_id: str) -> None:
    parameters = api().job(job_id)["parameters"]
    fields = [
        field(Samples, "first", name="first", label="From sample"),
        field(Samples, "count", name="count", label="How many", description="Up to 100 at once."),
        field(
            Samples,
            "scale",
            parameters["scale"],
            name="scale",
            label="Variation (λ)",
            description=None,
        ),
        field(Samples, "format", parameters.get("format"), name="format", label="File format"),
    ]
    fields_grid = html.Div(fields, className="fields")
    ask("Download synthetic samples", "download-samples", job_id, fields_grid, confirm="Download")


@action("download-samples")
def download_samples(job: str, **query: str) -> None:
    close_dialog()
    download(f"/api/v1/jobs/{job}/exports/samples", **filled(query))
