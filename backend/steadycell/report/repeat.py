"""The command and the Python that repeat a run."""

import shlex
from collections.abc import Mapping
from typing import Any

from steadycell.analyses.parameters import PAIRS, option_name, parameters_class
from steadycell.result import Result

_ALWAYS_STATED = ("samples", "seed")


def shell_command(result: Result, sources: Mapping[str, Any]) -> str:
    cls = parameters_class(result.analysis)
    options = [_option("--" + name.replace("_", "-"), value) for name, value in sources.items()]
    for name, value in _settings(result).items():
        if name in PAIRS:
            options.append(shlex.join([option_name(cls, name), *value]))
        else:
            options.append(_option(option_name(cls, name), value))
    return " \\\n  ".join([f"steadycell {result.analysis}", *options, "--out results"])


def python_code(result: Result, sources: Mapping[str, Any]) -> str:
    keywords = {**sources, **_settings(result), "out": "results"}
    lines = "".join(f"    {name}={value!r},\n" for name, value in keywords.items())
    return f"import steadycell\n\nresult = steadycell.{result.analysis}(\n{lines})"


def _settings(result: Result) -> dict[str, Any]:
    defaults = parameters_class(result.analysis).model_construct().model_dump(mode="json")
    return {
        name: value
        for name, value in result.parameters.items()
        if value != defaults[name] or name in _ALWAYS_STATED
    }


def _option(option: str, value: Any) -> str:
    if isinstance(value, bool):
        return option if value else option.replace("--", "--no-", 1)
    if value is None:
        return f"{option} all"
    values = value if isinstance(value, list) else [value]
    return " ".join(shlex.join([option, str(item)]) for item in values)
