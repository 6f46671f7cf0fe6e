"""`steadycell inspect`."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import typer

from steadycell.analyses.parameters import parse
from steadycell.errors import InputError
from steadycell.io.description import Description
from steadycell.io.options import ReadOptions
from steadycell_cli.options import command_with, option, read_options

_LEVELS_SHOWN = 12


def inspect_command() -> Callable[..., None]:
    options = [
        option("cells", list[Path] | None, metavar="PATH", help="Single-cell counts."),
        option("bulk", list[Path] | None, metavar="PATH", help="Bulk counts."),
        option("annotations", Path | None, metavar="PATH", help="Annotations or a sample sheet."),
        option("json", bool, False, help="Print JSON."),
        *read_options("Reading"),
    ]
    return command_with(options, "Read a file and say what it holds.", _inspect)


def _inspect(
    *,
    json: bool,
    cells: list[Path] | None = None,
    bulk: list[Path] | None = None,
    annotations: Path | None = None,
    **options: Any,
) -> None:
    if (cells is None) == (bulk is None):
        raise InputError("Give either --cells or --bulk.")
    from steadycell.io.annotations import annotate
    from steadycell.io.read import describe, read_bulk, read_cells

    data = (read_cells if cells else read_bulk)(cells or bulk, parse(ReadOptions, options))
    found = describe(data if annotations is None else annotate(data, annotations))
    typer.echo(found.model_dump_json(indent=2) if json else _as_text(found))


def _as_text(found: Description) -> str:
    names = ("format", "n_genes", "n_observations", "total_counts", "n_kept", "species", "layer")
    lines = [f"{name}: {value}" for name in names if (value := getattr(found, name)) is not None]
    for name, levels in found.annotations.items():
        sizes = [f"{level} ({count})" for level, count in levels.items()]
        more = ", ..." * (len(sizes) > _LEVELS_SHOWN)
        lines.append(f"annotation {name}: {', '.join(sizes[:_LEVELS_SHOWN])}{more}")
    if found.embeddings:
        lines.append(f"embeddings: {', '.join(found.embeddings)}")
    for name, values in found.choices.items():
        lines.append(f"choices for --{name.replace('_', '-')}: {', '.join(values)}")
    return "\n".join([*lines, *(f"note: {note}" for note in found.notes)])
