"""Commands for whoever runs a shared server."""

import typer

app = typer.Typer()
