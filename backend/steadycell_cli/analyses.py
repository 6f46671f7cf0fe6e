"""A command for each analysis, made from its parameters."""

import inspect
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import typer

from steadycell.analyses.parameters import BaseParameters, parameters_class, parse_parameters
from steadycell_cli.options import command_with, field_option, option, read_options

_FILES = "Files"
_FILTERS = ("subset_by", "subset_levels", "min_genes", "max_mito")


def analysis_command(analysis: str) -> Callable[..., None]:
    cls = parameters_class(analysis)
    settings = [
        field_option(cls, name, "Choosing cells" if name in _FILTERS else "Settings")
        for name in cls.model_fields
    ]
    options = [
        *_file_options(analysis, cls),
        *settings,
        option("report", bool, False, help="Also write report.html."),
        option("workers", int | None, metavar="N", help="Processes to use. Default: one a core."),
        option("cache", Path | None, help="Keep fits in this folder, for later questions."),
        *read_options("Reading the cells", leave_out=["strand"]),
    ]
    if cls.needs_bulk:
        options += read_options("Reading the bulk", "bulk_", leave_out=["genome", "min_counts"])
    return command_with(options, cls.__doc__, partial(_run, analysis))


def _file_options(analysis: str, cls: type[BaseParameters]) -> list[inspect.Parameter]:
    def path(name: str, text: str, kind: Any = Path, default: Any = None) -> inspect.Parameter:
        return option(name, kind | None, default, help=text, metavar="PATH", rich_help_panel=_FILES)

    required = inspect.Parameter.empty
    options = [
        path("cells", "Single-cell counts: a file, a folder or an archive.", list[Path], required),
        path("out", "The folder for the results.", default=required),
        path("annotations", "A table of annotations for the cells."),
    ]
    if cls.needs_bulk:
        tissue = "A GTEx tissue or a saved reference, in place of --bulk."
        options += [
            path("bulk", "Bulk counts. Repeat it for a file for each sample.", list[Path]),
            option("tissue", str | None, help=tissue, metavar="NAME", rich_help_panel=_FILES),
            path("sample_sheet", "A table that describes the bulk samples."),
        ]
    if analysis == "de":
        options += [
            path("cells_b", "The cells of a second condition.", list[Path]),
            path("annotations_b", "Annotations for the second condition's cells."),
            path("bulk_b", "The second condition's own bulk.", list[Path]),
            path("sample_sheet_b", "The sample sheet of the second bulk."),
            path("gene_sets", "A GMT file of gene sets, for the pathways."),
        ]
    return options


def _run(analysis: str, *, out: Path, report: bool, **options: Any) -> None:
    if options.get("genes") == "all":
        options["genes"] = None
    # Refuse a bad setting or folder at once, before the slow imports and the work.
    names = parameters_class(analysis).model_fields
    parse_parameters(analysis, {name: options[name] for name in names if name in options})
    out.mkdir(parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=out).close()

    from rich.console import Console
    from rich.progress import Progress

    from steadycell.api import analyse

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Reading and fitting", total=None)

        def show(done: int, total: int) -> None:
            bar.update(task, description="Analysing samples", completed=done, total=total)
            if not bar.console.is_terminal:
                typer.echo(f"{done} of {total} draws", err=True)

        result = analyse(analysis, out=out, progress=show, **options)
        if report:
            bar.update(task, description="Writing the report")
            result.export("report", out / "report.html")
    for note in result.notes:
        typer.echo(f"Note: {note}", err=True)
    typer.echo(f"{result.headline}\nResults are in {out}.")
