"""Command-line options made from pydantic fields, which hold the defaults and the help."""

import inspect
from collections.abc import Callable, Iterable
from types import UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import typer
from pydantic import BaseModel

from steadycell.analyses.parameters import PAIRS, option_name
from steadycell.io.options import ReadOptions


def option(
    name: str, kind: Any, default: Any = None, flag: str = "", **details: Any
) -> inspect.Parameter:
    flag = flag or "--" + name.replace("_", "-")
    annotation = Annotated[kind, typer.Option(flag, **details)]
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation
    )


def field_option(
    cls: type[BaseModel], name: str, panel: str, prefix: str = ""
) -> inspect.Parameter:
    """An option that passes its text on, so that pydantic alone parses and refuses values."""
    field = cls.model_fields[name]
    flag = option_name(cls, name).replace("--", "--" + prefix.replace("_", "-"), 1)
    kind: Any = str
    metavar: str | None = _metavar(field.annotation)
    if name in PAIRS:
        kind, metavar = tuple[str, str], "A B"
    elif get_origin(field.annotation) is list:
        kind = list[str]
    elif field.annotation is bool:
        kind, metavar = bool, None
        flag += "/" + flag.replace("--", "--no-", 1) if field.default else ""
    defaults = field.default if isinstance(field.default, list) else [field.default]
    shown = " ".join(str(value) for value in defaults if value is not None and kind is not bool)
    help_text = field.description or ""
    help_text += " Repeat for more." * (kind == list[str])
    help_text += f" Default: {shown}." * bool(shown)
    return option(
        prefix + name,
        kind | None,
        flag=flag,
        help=help_text,
        metavar=metavar,
        rich_help_panel=panel,
    )


def read_options(
    panel: str, prefix: str = "", leave_out: Iterable[str] = ()
) -> list[inspect.Parameter]:
    names = (name for name in ReadOptions.model_fields if name not in leave_out)
    return [field_option(ReadOptions, name, panel, prefix) for name in names]


def command_with(
    options: list[inspect.Parameter], help_text: str | None, run: Callable[..., None]
) -> Callable[..., None]:
    """A typer command that calls `run` with the options that were given."""

    def command(**values: Any) -> None:
        run(**{name: value for name, value in values.items() if value is not None})

    command.__doc__ = help_text
    command.__signature__ = inspect.Signature(options)  # type: ignore[attr-defined]
    command.__annotations__ = {item.name: item.annotation for item in options}
    return command


def _metavar(annotation: Any) -> str:
    origin = get_origin(annotation)
    if origin is Literal:
        choices = "|".join(get_args(annotation))
        return choices if len(choices) < 20 else "NAME"
    if origin in (list, Annotated, Union, UnionType):
        return _metavar(get_args(annotation)[0])
    return {int: "N", float: "X"}.get(annotation, "NAME")
