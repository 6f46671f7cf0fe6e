"""What the user is told when a step raises an error."""

import errno
import logging
import re

from steadycell.errors import CancelledError, InputError
from steadycell_server.errors import DISK_FULL, RefusalError
from steadycell_server.work.leases import label
from steadycell_worker.step import Step

_log = logging.getLogger(__name__)


def cause_of(step: Step, error: Exception) -> str:
    # A reader reports whatever stops it as a fault of the file, so look behind that too.
    for link in (error, error.__cause__):
        if isinstance(link, MemoryError):
            return "The worker ran out of memory. Use fewer cells, genes or samples."
        if isinstance(link, OSError) and link.errno in (errno.ENOSPC, errno.EDQUOT):
            return DISK_FULL
    if isinstance(error, InputError | RefusalError):
        return _without_folders(step, str(error))
    if isinstance(error, CancelledError) or step.lost.is_set():
        return "The work was interrupted. Try again."
    _log.error("%s raised an error", label(step.work), exc_info=error)
    return (
        "Something went wrong in steadycell itself. Your data are safe. The server's log has the "
        f"details, under work={step.work.id}."
    )


def _without_folders(step: Step, message: str) -> str:
    """The user knows a file by their own name for it."""
    root = re.escape(str(step.site.storage.root))
    return re.sub(rf"{root}.(?:datasets.\w+.(?:files|tables.\w+).?)?", "", message)
