"""Sending files by the tus protocol, which picks up where a cut connection left off."""

import base64
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from steadycell.client.connection import ApiError, Connection, is_passing
from steadycell.errors import InputError

Source = str | Path | Sequence[str | Path]
Progress = Callable[[int, int], None]
CHUNK_BYTES = 8 * 2**20
_TUS = {"Tus-Resumable": "1.0.0"}


class UploadCalls(Connection):
    @contextmanager
    def _uploaded(self, source: Source, progress: Progress | None = None) -> Iterator[list[str]]:
        """Send files and yield their upload ids. Any exception cancels them on the server."""
        files = _named_files(source)
        total = sum(path.stat().st_size for _, path in files)
        ids: list[str] = []
        sent = 0
        try:
            for name, path in files:
                ids.append(self._create_upload(name, path.stat().st_size))
                for offset in self._send_chunks(ids[-1], path):
                    if progress:
                        progress(sent + offset, total)
                sent += path.stat().st_size
            yield ids
        except BaseException:
            for upload in ids:
                with suppress(ApiError):
                    self._send("DELETE", f"/uploads/{upload}", headers=_TUS)
            raise

    def _create_upload(self, name: str, length: int) -> str:
        metadata = f"filename {base64.b64encode(name.encode()).decode()}"
        headers = _TUS | {"Upload-Length": str(length), "Upload-Metadata": metadata}
        return self._send("POST", "/uploads", headers=headers).json()["id"]

    def _send_chunks(self, upload: str, path: Path) -> Iterator[int]:
        address, length = f"/uploads/{upload}", path.stat().st_size
        offset, known, answered = 0, True, time.monotonic()
        with path.open("rb") as file:
            while offset < length:
                try:
                    if known:
                        file.seek(offset)
                        headers = _TUS | {
                            "Upload-Offset": str(offset),
                            "Content-Type": "application/offset+octet-stream",
                        }
                        if not (chunk := file.read(CHUNK_BYTES)):
                            raise InputError(f"'{path}' changed while it was being sent.")
                        # An iterator lets go of the chunk at once; httpx would keep plain bytes
                        # until the next garbage collection.
                        headers["Content-Length"] = str(len(chunk))
                        answer = self._send(
                            "PATCH", address, headers=headers, content=iter([chunk])
                        )
                        answered = time.monotonic()
                    else:
                        answer = self._send("HEAD", address, headers=_TUS)
                except ApiError as error:
                    busy = error.status in (409, 423) and time.monotonic() - answered < 120
                    if not (busy or is_passing(error, answered)):
                        raise
                    known = False
                    time.sleep(0.5)
                else:
                    offset, known = int(answer.headers["Upload-Offset"]), True
                    yield offset


def _named_files(source: Source) -> list[tuple[str, Path]]:
    """Each file with the name that it gets on the server: its path below the common folder."""
    paths = [
        Path(item).absolute() for item in ([source] if isinstance(source, str | Path) else source)
    ]
    for path in paths:
        if not path.exists():
            raise InputError(f"There is no file or folder '{path}'.")
    # Tools that write one folder per sample give every sample's file the same name.
    repeated = len({path.name for path in paths}) < len(paths)
    files = []
    for path in paths:
        base = path.parent.parent if repeated else path.parent
        inside = sorted(path.rglob("*")) if path.is_dir() else [path]
        files += [(file.relative_to(base).as_posix(), file) for file in inside if file.is_file()]
    if not files:
        raise InputError("There is no file to upload.")
    return files
