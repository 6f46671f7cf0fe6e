"""How `steadycell serve` starts a worker, which must not outlive it."""

import os
import threading

from steadycell_server.settings import load_settings
from steadycell_worker.app import run_worker


def _exit_with_parent() -> None:
    # The parent holds the other end of this pipe, which closes however it ends.
    os.read(0, 1)
    os._exit(0)


threading.Thread(target=_exit_with_parent, daemon=True).start()
run_worker(load_settings())
