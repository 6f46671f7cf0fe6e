"""Running the command line as a user does, but in this process, where the kernels are loaded."""

import contextlib
import io
import shlex
from dataclasses import dataclass
from unittest import mock

from steadycell_cli.main import main


@dataclass
class Outcome:
    status: int | str
    output: str
    errors: str


def steadycell_command(line):
    """`status` is 0, or what the command exits with: a number or a message."""
    output, errors = io.StringIO(), io.StringIO()
    with (
        mock.patch("sys.argv", shlex.split(line.replace("\\\n", " "))),
        contextlib.redirect_stdout(output),
        contextlib.redirect_stderr(errors),
    ):
        try:
            main()
        except SystemExit as stop:
            return Outcome(stop.code or 0, output.getvalue(), errors.getvalue())
    raise AssertionError("The command returned without an exit status.")
