"""`steadycell serve`: the whole application on one machine, with nothing to set up."""

from pathlib import Path
from typing import Annotated

import typer

Host = Annotated[str | None, typer.Option(help="The address to listen on. Default: 127.0.0.1.")]
Port = Annotated[int | None, typer.Option(help="The port to listen on. Default: 8000.")]
DataDir = Annotated[
    Path | None, typer.Option(help="Where everything is kept. Default: your user's data folder.")
]


def serve(
    host: Host = None,
    port: Port = None,
    data_dir: DataDir = None,
    workers: Annotated[
        int | None, typer.Option(help="Worker processes. Default: one a core, from 2 to 8.")
    ] = None,
) -> None:
    """Start the dashboard, the REST API and the workers, and print the link to open.

    The link's token comes from STEADYCELL_TOKEN, or is made anew. Ctrl-C stops everything.
    """
    from steadycell_server.settings import load_settings

    # A bad setting is refused before the slow imports.
    settings = load_settings(host=host, port=port, data_dir=data_dir, workers=workers)
    from steadycell_cli.hosting import serve_locally

    serve_locally(settings)
