"""The end of a result page: notes on the input, the methods paragraph and the settings."""

from typing import Any

import dash_mantine_components as dmc

from steadycell.analyses.parameters import parameters_class
from steadycell.result import Result
from steadycell_ui.components.fields import in_form_words, value_title
from steadycell_ui.components.layout import bullets, card, folded, plain_table, quiet


def layout(result: Result) -> list[Any]:
    model = parameters_class(result.analysis)
    fields, notes = model.model_fields, [in_form_words(note, model) for note in result.notes]
    settings = [
        [fields[name].title, value_title(value), quiet(fields[name].description)]
        for name, value in result.parameters.items()
        if name in fields and value not in (None, [])
    ]
    versions = ", ".join(f"{name} {version}" for name, version in result.versions.items())
    copy = dmc.CopyButton(
        "Copy", value=result.methods, copiedChildren="Copied", variant="subtle", size="compact-xs"
    )
    all_settings = plain_table(["Setting", "Value", "Meaning"], settings)
    nothing = quiet("Nothing was dropped, merged or assumed.")
    return [
        card("Notes on your data", bullets(notes) if notes else nothing),
        card(
            "Methods and settings",
            dmc.Text(result.methods, size="sm", className="prose wraps"),
            quiet("The report adds citations and the command that repeats this run."),
            folded("All settings and versions", dmc.Stack([all_settings, quiet(versions)])),
            beside=copy,
        ),
    ]
