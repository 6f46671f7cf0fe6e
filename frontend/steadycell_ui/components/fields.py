"""Form fields made from pydantic models, which hold every default, limit and help text."""

import re
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any

import dash_mantine_components as dmc
from pydantic import BaseModel

from steadycell.analyses.de.parameters import TEST_TITLES
from steadycell.clustering.parameters import METHOD_TITLES, METRIC_TITLES, SOURCE_TITLES
from steadycell.plots.validate.panels import GENERATORS

_VALUE_TITLES = {
    **TEST_TITLES,
    **METHOD_TITLES,
    **METRIC_TITLES,
    **SOURCE_TITLES,
    **{name: title for name, (title, _) in GENERATORS.items()},
    "go": "GO biological process",
    "kegg": "KEGG",
    "none": "None",
    "quick": "Quick",
    "paper": "The paper's whole study",
    "genes_in_rows": "Genes in rows",
    "genes_in_columns": "Genes in columns",
}


def field(
    model: type[BaseModel],
    setting: str,
    value: Any = None,
    *,
    choices: Iterable[Any] | None = None,
    debounced: bool = False,
    **props: Any,
) -> Any:
    """The input for one setting, with its default unless `value` is given.

    `choices` are for what only the data can list, such as the names of annotations. A
    `debounced` field reports what is typed only after a pause.
    """
    schema = _schemas(model)[setting]
    value = schema.get("default") if value is None else value
    props = {"label": schema["title"], "description": schema.get("description"), **props}
    optional = schema.get("default") is None
    if choices is None:
        choices = schema.get("items", schema).get("enum")
        choices = choices and {choice: value_title(choice) for choice in choices}
    if schema["type"] == "boolean":
        return select({"false": "No", "true": "Yes"}, str(value).lower(), **props)
    if schema["type"] == "array" and choices is not None:
        return dmc.MultiSelect(data=options(choices), value=value, searchable=True, **props)
    if schema["type"] == "array":
        numbers = [str(number) for number in value or []]
        return dmc.TagsInput(value=numbers, splitChars=[",", " ", ";"], **props)
    if choices is not None:
        return select(choices, value, **{"clearable": optional, **props})
    props["debounce"] = 400 if debounced else False
    if schema["type"] == "string":
        return dmc.TextInput(value=value or "", **props)
    whole = schema["type"] == "integer"
    return dmc.NumberInput(
        value="" if value is None else value,
        allowDecimal=not whole,
        allowedDecimalSeparators=[".", ","],
        step=1 if whole else 0.05,
        hideControls=True,
        placeholder="Automatic" if optional else None,
        **props,
    )


def select(choices: Iterable[Any], value: Any, **props: Any) -> dmc.Select:
    data = options(choices)
    defaults = {"searchable": len(data) > 8, "allowDeselect": False}
    return dmc.Select(
        data=data,
        value=None if value is None else str(value),
        nothingFoundMessage="Nothing to choose",
        clearButtonProps={"aria-label": "Clear"},
        **{**defaults, **props},
    )


def options(choices: Iterable[Any]) -> list[dict[str, str]]:
    """From values, or from a mapping of values to their labels."""
    labels = choices if isinstance(choices, Mapping) else {choice: choice for choice in choices}
    return [{"value": str(value), "label": str(label)} for value, label in labels.items()]


def value_title(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(value_title, value))
    if isinstance(value, bool):
        return "Yes" if value else "No"
    return f"{value:g}" if isinstance(value, float) else _VALUE_TITLES.get(value, str(value))


def in_form_words(text: str, model: type[BaseModel]) -> str:
    """Refusals and notes name settings as scripts do; the forms have labels for them.

    A name in quotes is the user's own, and one that is also a plain word is left unless it
    opens a refusal.
    """
    for name, setting in model.model_fields.items():
        spelt = rf"(?<!')`?\b{name}\b`?(?!')" if "_" in name else rf"(?:^|(?<=\. )){name}(?=:)"
        text = re.sub(spelt, f"“{setting.title}”", text)
    return text


def filled(values: Mapping[str, Any]) -> dict[str, Any]:
    """What the user gave; an empty field means the default."""
    return {name: value for name, value in values.items() if value not in (None, "", [])}


@cache
def _schemas(model: type[BaseModel]) -> dict[str, dict[str, Any]]:
    """Each field's JSON schema, with "this or None" and "one of these lists" flattened."""

    def flattened(schema: dict[str, Any]) -> dict[str, Any]:
        merged = schema.get("anyOf", [{}])[0] | schema
        return merged | ({"items": flattened(merged["items"])} if "items" in merged else {})

    return {name: flattened(one) for name, one in model.model_json_schema()["properties"].items()}
