"""The end of a result page: notes on the input, the methods paragraph and the settings."""

from typing import Any

import dash_mantine_components as dmc

from steadycell.analyses.parameters import parameters_class
from steadycell.result import Result
from steadycell_ui.components.fields import value_title
from steadycell_ui.components.layout import bullets, card, folded, plain_table, quiet


def layout(result: Result) -> list[Any]:
    fields = parameters_class(result.analysis).model_fields
    settings = [
        [fields[name].title, value_title(value), quiet(fields[name].description)]
        for name, value in result.parameters.items()
        if name in fields and value not in (None, [])
    ]
    versions = ", ".join(f"{name} {version}" for name, version in result.versions.items())
    copy = dmc.CopyButton(
        "Copy", value=result.methods, copiedChildren="Copied", variant="subtle", size="compact-xs"
    )
    nothing = quiet("Nothing was dropped, merged or assumed.")
    return [
        card("Notes on your data", bullets(result.notes) if result.notes else nothing),
        card(
            "Methods and settings",
            dmc.Text(result.methods, size="sm", className="prose wraps"),
            quiet(f"The report adds citations and the command that repeats this run. {versions}."),
            folded("All settings", plain_table(["Setting", "Value", "Meaning"], settings)),
            beside=copy,
        ),
    ]
