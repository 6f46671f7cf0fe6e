"""Holds a worker in mid-job, so that a test can strike at a known moment.

Python imports this at start when its folder is on PYTHONPATH. While the folder $TRAP exists, the
first block to end after two others is held just before it is stored, each time it is tried.
"""

import ctypes
import os
import sys
import time
from contextlib import suppress
from pathlib import Path


def _hold(event, arguments):
    if event != "os.rename":
        return
    trap, block = Path(os.environ["TRAP"]), Path(arguments[1])
    if block.parent.name == "blocks" and len(list(block.parent.glob("[!.]*"))) >= 2:
        with suppress(FileNotFoundError):
            with suppress(FileExistsError):
                (trap / "block").symlink_to(block.name)
            if (trap / "block").readlink().name == block.name:
                (trap / f"{os.getpid()}.held").touch()
                while trap.exists():
                    time.sleep(0.02)
                    with suppress(FileNotFoundError):
                        (trap / "freeze").unlink()
                        # PyDLL keeps the interpreter's lock, as a library that is stuck would.
                        ctypes.PyDLL(None).sleep(3600)


sys.addaudithook(_hold)
