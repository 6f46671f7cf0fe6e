"""The `steadycell` command. Each command imports what it needs only when it runs."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from steadycell.analyses import NAMES
from steadycell.errors import InputError
from steadycell_cli import admin, references, serve
from steadycell_cli.analyses import analysis_command
from steadycell_cli.inspect import inspect_command

app = typer.Typer(
    help="Which single-cell findings would hold in the next donor?",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


def example(folder: Annotated[Path, typer.Argument(help="The folder to write into.")]) -> None:
    """Write a small simulated data set with known truth."""
    from steadycell.simulation import write_example

    write_example(folder)
    typer.echo(f"Wrote simulated data to {folder}: cells.h5ad, bulk.csv and truth.csv.")


app.command()(serve.serve)
app.command()(example)
app.command("inspect")(inspect_command())
for name in NAMES:
    app.command(name, rich_help_panel="Analyses")(analysis_command(name))
app.add_typer(references.app, name="references")
app.add_typer(admin.app)


def main() -> None:
    try:
        app()
    except (InputError, OSError) as error:
        sys.exit(f"Error: {error}")
    except MemoryError:
        sys.exit("Error: out of memory. Use fewer --workers, fewer --genes or a subset of cells.")
