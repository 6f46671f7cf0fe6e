"""One installation, as the web process, the workers and the commands all see it."""

import tempfile
import threading

from steadycell_server.database import Database
from steadycell_server.settings import Settings
from steadycell_server.storage import Storage


class Site:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.storage = Storage(settings.data_dir)
        self.storage.create()
        self.db = Database(settings.database_url or self.storage.sqlite)
        self.stopping = threading.Event()

    def keep_temporary_files(self) -> None:
        """Spooled uploads and unpacked archives are large and private, so they stay with us."""
        tempfile.tempdir = str(self.storage.tmp)
