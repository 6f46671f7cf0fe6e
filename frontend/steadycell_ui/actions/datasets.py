"""Looking after a data set: rename, delete, read again, annotate, and save as a reference."""

from collections.abc import Mapping
from typing import Any

import dash_mantine_components as dmc
from dash import html

from steadycell_ui.browser import api, go, notify, reload
from steadycell_ui.components.actions import action, ask, close_dialog, does, first_field
from steadycell_ui.components.fields import filled, select
from steadycell_ui.components.layout import bullets, message, quiet
from steadycell_ui.wording import counted

_ANNOTATION_SECONDS = 100


def dataset_items(dataset: Mapping[str, Any]) -> list[Any]:
    items = [dmc.MenuItem("Rename…", **does("name-dataset", dataset["id"]))]
    if dataset["kind"] == "bulk" and dataset["status"] == "ready":
        saving = does("name-reference", {"dataset": dataset["id"], "scale": None})
        items.append(dmc.MenuItem("Save as a reference…", **saving))
    deleting = does("confirm-delete-dataset", dataset["id"])
    return [*items, dmc.MenuDivider(), dmc.MenuItem("Delete…", c="red.9", **deleting)]


@action("name-dataset")
def name_dataset(dataset: str) -> None:
    name = first_field("name", "Name", api().dataset(dataset)["name"])
    ask("Rename the data set", "rename-dataset", dataset, name, confirm="Rename")


@action("rename-dataset")
def rename_dataset(dataset: str, name: str) -> None:
    api().rename_dataset(dataset, name)
    close_dialog()
    reload()


@action("confirm-delete-dataset")
def confirm_delete_dataset(dataset: str) -> None:
    name, dependents = api().dataset(dataset)["name"], api().dependents(dataset)
    results = [job["name"] for job in dependents["jobs"]]
    if others := dependents["other_users_jobs"]:
        results.append(f"{counted(others, 'result')} of users you shared it with")
    parts = [dmc.Text([html.B(name), " and its files will be deleted for good."])]
    if results:
        parts.append(message(bullets(results), "warning", "These results go with it"))
    target = {"dataset": dataset, "with_results": bool(results)}
    ask("Delete this data set?", "delete-dataset", target, *parts, confirm="Delete", danger=True)


@action("delete-dataset")
def delete_dataset(target: dict[str, Any]) -> None:
    api().delete_dataset(**target)
    close_dialog()
    go("/")


@action("read-again")
def read_again(dataset: str, **options: str) -> None:
    api().read_again(dataset, filled(options))
    reload()


@action("annotate-from-table")
def annotate_from_table(dataset: str, upload: str) -> None:
    added = api().annotate_from_table(dataset, upload=upload, wait=_ANNOTATION_SECONDS)
    notify(
        " ".join([f"Added {', '.join(added['columns'])}.", *added["notes"]]),
        stays=bool(added["notes"]),
    )
    reload()


@action("remove-annotation")
def remove_annotation(target: tuple[str, str]) -> None:
    api().remove_annotation(*target)
    close_dialog()
    reload()


@action("confirm-remove-annotation")
def confirm_remove_annotation(target: tuple[str, str]) -> None:
    text = dmc.Text([html.B(target[1]), " will be removed. Results that used it stay as they are."])
    ask("Remove this annotation?", "remove-annotation", target, text, confirm="Remove", danger=True)


@action("name-reference")
def name_reference(target: dict[str, Any]) -> None:
    dataset = api().dataset(target["dataset"])
    saved = dataset["reference"] or {}
    scale = target["scale"] or saved.get("suggested_scale")
    fields = [
        quiet("A reference is offered by name beside the public tissues."),
        first_field("name", "Name", saved.get("name") or dataset["name"]),
        dmc.NumberInput(
            name="scale",
            label="Suggested scale of variation (λ)",
            description="Optional. Checking the model against real donors finds it.",
            value=scale or "",
            hideControls=True,
        ),
    ]
    if api().me()["admin"] and not api().health()["local"]:
        audience = {"me": "Only me", "all": "Every user of this server"}
        chosen = "all" if saved.get("published") else "me"
        fields.append(select(audience, chosen, name="audience", label="Who can use it"))
    ask("Save as a reference", "save-reference", dataset["id"], *fields, confirm="Save")


@action("save-reference")
def save_reference(dataset: str, name: str, scale: Any, audience: str = "me") -> None:
    api().save_reference(dataset, name, suggested_scale=scale or None, published=audience == "all")
    close_dialog()
    notify(f"{name} is now among the references.")
    reload()


@action("remove-reference")
def remove_reference(dataset: str) -> None:
    api().remove_reference(dataset)
    reload()
