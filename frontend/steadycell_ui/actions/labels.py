"""Labels made on a result page, which become groups in the next analysis."""

from collections.abc import Mapping
from typing import Any

import dash_mantine_components as dmc
from dash import html

from steadycell.client import RefusedError
from steadycell.errors import InputError
from steadycell_ui.asking.form import CARRIED
from steadycell_ui.browser import api, go, notify
from steadycell_ui.components.actions import action, ask, close_dialog, first_field
from steadycell_ui.components.layout import quiet
from steadycell_ui.results.fetch import load_result
from steadycell_ui.wording import counted

_MARKERS_SHOWN = 6


@action("name-clusters")
def name_clusters(job: str) -> None:
    result = load_result(job)
    clusters = result.tables["clusters"]
    clusters = (
        clusters[clusters["resolution"] == result.facts["shown_resolution"]]
        if "resolution" in clusters
        else clusters
    )
    hints = {
        row.cluster: f"{counted(row.n_cells, 'cell')}, {row.band}" for row in clusters.itertuples()
    }
    note = "Names are optional: you can give them once you have seen the markers."
    _ask_names(
        job, "Name the clusters", note, "clusters", hints, "Cluster {}", "Save and find markers"
    )


@action("name-groups")
def name_groups(job: str) -> None:
    result = load_result(job)
    genes = result.tables["de"]
    wanted = (genes["verdict"] == "stable") & (genes["test"] == result.facts["tests"][0])
    markers = genes[wanted & (genes["log2_fold_change"] > 0)]
    hints = {
        group: ", ".join(markers.loc[markers["group"] == group, "gene"].head(_MARKERS_SHOWN))
        or "No stable marker"
        for group in result.facts["groups"]
    }
    note = "Under each group are its strongest stable markers."
    _ask_names(
        job, "Name the groups", note, "cell types", hints, "{}", "Save and find markers again"
    )


def _ask_names(
    job: str, title: str, note: str, stem: str, hints: Mapping[str, str], label: str, confirm: str
) -> None:
    names = [
        dmc.TextInput(name=f"level:{level}", label=label.format(level), description=hint)
        for level, hint in hints.items()
    ]
    column = dmc.TextInput(
        name="annotation",
        label="Save as the annotation",
        value=_free_name(api().job(job)["cells"], stem),
        required=True,
    )
    intro = quiet(f"{note} Groups with the same name are merged.")
    fields = html.Div(names, className="fields")
    ask(title, "save-names", job, intro, fields, column, confirm=confirm)


def _free_name(dataset: str, stem: str) -> str:
    taken = api().dataset(dataset)["description"]["annotations"]
    names = [stem, *(f"{stem} {number}" for number in range(2, len(taken) + 3))]
    return next(name for name in names if name not in taken)


@action("save-names")
def save_names(job_id: str, annotation: str, **typed: str) -> None:
    job, annotation = api().job(job_id), annotation.strip()
    rename = {
        key.removeprefix("level:"): name.strip() for key, name in typed.items() if name.strip()
    }
    if job["analysis"] == "de":
        api().annotate(
            job["cells"], annotation, column=job["parameters"]["group_by"], rename=rename
        )
        parameters = job["parameters"]
    else:
        api().annotate(job["cells"], annotation, column="cluster", job=job_id, rename=rename)
        # Markers are looked for among all genes, not only those that made the clusters.
        parameters = {name: value for name, value in job["parameters"].items() if name in CARRIED}
    close_dialog()
    inputs = {role: job[role] for role in ("cells", "bulk", "tissue", "gene_sets")}
    try:
        markers = api().submit("de", parameters=parameters | {"group_by": annotation}, **inputs)
    except RefusedError:
        # The form shows what is missing, such as a bulk, with the rest filled in.
        go("/new", like=job_id, question="markers", group_by=annotation)
    else:
        go(f"/jobs/{markers['id']}")


@action("name-lassoed-cells")
def name_lassoed_cells(lasso: dict[str, Any]) -> None:
    added = api().dataset(api().job(lasso["job"])["cells"])["added_annotations"]
    group = first_field("group", "Name of the group")
    annotation = dmc.Autocomplete(
        name="annotation",
        label="In the annotation",
        description="Save several groups in one annotation to compare them.",
        value="my groups",
        data=added,
        required=True,
    )
    title = f"Save {counted(len(lasso['rows']), 'cell')} as a group"
    ask(title, "save-lassoed-cells", lasso, group, annotation, confirm="Save")


@action("save-lassoed-cells")
def save_lassoed_cells(lasso: dict[str, Any], group: str, annotation: str) -> None:
    if not (group := group.strip()):
        raise InputError("Give the group a name.")
    cells = load_result(lasso["job"]).view("embedding")["cell"].iloc[lasso["rows"]]
    dataset = api().job(lasso["job"])["cells"]
    api().annotate(dataset, annotation.strip(), labels=dict.fromkeys(cells, group))
    close_dialog()
    notify(f"Saved. Choose “{annotation}” as the groups of a new analysis, or colour by it.")
    go(f"/jobs/{lasso['job']}", colour=f"added:{annotation.strip()}")
