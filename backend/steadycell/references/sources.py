"""Files from outside: their addresses, the folder that caches them, and their download."""

import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import httpx
import platformdirs
from filelock import FileLock

from steadycell.errors import InputError
from steadycell.files import atomic_path
from steadycell.io.upload import open_upload

ADDRESSES = {
    "STEADYCELL_GTEX_URL": "https://storage.googleapis.com/adult-gtex/bulk-gex/v10/rna-seq/"
    "counts-by-tissue/gene_reads_v10_{slug}.gct.gz",
    "STEADYCELL_KEGG_URL": "https://rest.kegg.jp",
    "STEADYCELL_MOUSE_GENES_URL": "https://ftp.ncbi.nlm.nih.gov/gene/DATA/GENE_INFO/Mammalia/"
    "Mus_musculus.gene_info.gz",
    "STEADYCELL_MOUSE_GO_URL": "https://current.geneontology.org/annotations/gaf/MOUSE-mod.gaf.gz",
}
OFF = "off"
"""In place of an address: do not try to download."""
MAX_DOWNLOAD_BYTES = 2**30
_ATTEMPTS = 3
_TIMEOUT = httpx.Timeout(60, connect=10)


def cache_folder() -> Path:
    """The one folder of references and downloads, for the library, the commands and the server."""
    chosen = os.environ.get("STEADYCELL_REFERENCE_DIR")
    return Path(chosen) if chosen else platformdirs.user_data_path("steadycell") / "references"


@contextmanager
def unpacked(path: Path) -> Iterator[IO[bytes]]:
    """A file's content, gzipped or not. Whatever goes wrong in reading it is an `InputError`."""
    with open_upload([path]) as files, files[0].blamed(), files[0].open() as stream:
        yield stream


@dataclass(frozen=True)
class Source:
    """Outside files, and the one checked file that is kept of them.

    `variable` names the setting that holds the address, and `locate` turns an address into the
    files' URLs. `convert(files, target)` writes the kept form, and raises `InputError` if the
    files are not what they should be. Nothing reaches `path` unless it succeeds.
    """

    title: str
    variable: str
    path: Path
    convert: Callable[[list[Path], Path], None]
    command: str
    locate: Callable[[str], list[str]] = lambda address: [address]

    def fetch(self) -> Path:
        """The kept file, downloaded if need be. Simultaneous callers share one download."""
        if self.path.exists():
            return self.path
        address = os.environ.get(self.variable) or ADDRESSES[self.variable]
        if address == OFF:
            raise self._failure(f"downloads are switched off here ({self.variable})")
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(self.path.with_suffix(".lock")):
            if not self.path.exists():
                self._download_all(self.locate(address))
        return self.path

    def add(self, files: list[Path]) -> None:
        with atomic_path(self.path) as temporary:
            try:
                self.convert(files, temporary)
            except InputError as error:
                raise InputError(
                    f"Could not add {self.title}. {error} Use an unchanged, complete copy of "
                    f"{self._origin}."
                ) from error

    @property
    def _origin(self) -> str:
        # Never the address that was set: a mirror's may hold a password.
        return " and ".join(self.locate(ADDRESSES[self.variable]))

    def _download_all(self, urls: list[str]) -> None:
        with tempfile.TemporaryDirectory(prefix=".", dir=self.path.parent) as folder:
            files = [Path(folder, f"download-{number}") for number in range(len(urls))]
            for url, file in zip(urls, files, strict=True):
                self._download(url, file)
            try:
                self.add(files)
            except InputError as error:
                cause = "what arrived is cut short or is something else, such as an error page"
                raise self._failure(cause) from error

    def _download(self, url: str, path: Path) -> None:
        for _ in range(_ATTEMPTS):
            try:
                with httpx.stream("GET", url, follow_redirects=True, timeout=_TIMEOUT) as response:
                    return self._save(response, path)
            except (httpx.RemoteProtocolError, httpx.ReadError, httpx.DecodingError):
                continue
            except httpx.ReadTimeout as error:
                raise self._failure("the server stopped answering") from error
            except (httpx.HTTPError, httpx.InvalidURL) as error:
                cause = "the server cannot be reached; there may be no network"
                raise self._failure(cause) from error
        raise self._failure(f"the connection was cut in each of {_ATTEMPTS} attempts")

    def _save(self, response: httpx.Response, path: Path) -> None:
        if response.status_code != httpx.codes.OK:
            raise self._failure(f"the server answered with error {response.status_code}")
        with path.open("wb") as file:
            for chunk in response.iter_bytes():
                file.write(chunk)
                if file.tell() > MAX_DOWNLOAD_BYTES:
                    raise self._failure("the file is far larger than it should be")

    def _failure(self, cause: str) -> InputError:
        return InputError(
            f"Could not download {self.title}: {cause}. Try again later, or fetch {self._origin} "
            "on another computer and add it (on a shared server, ask the administrator) with: "
            f"steadycell references {self.command}"
        )
