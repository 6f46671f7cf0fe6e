"""The files of one upload, with archives unpacked and compression undone.

A member of an archive is written under a number, never under its own name, and links are not
followed. So an archive cannot reach anything outside the scratch folder.
"""

import bz2
import errno
import io
import itertools
import lzma
import shutil
import stat
import tarfile
import tempfile
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import IO, Any

from isal import igzip

from steadycell.errors import InputError
from steadycell.io import limits

_DECOMPRESSORS: dict[bytes, Callable[..., Any]] = {
    b"\x1f\x8b": igzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_SIGNATURES = {
    b"\x89HDF": "hdf5",
    b"X\n\0\0": "r",
    b"RDX2\n": "r",
    b"RDX3\n": "r",
    b"%%matrixmarket": "mtx",
    b"\xd0\xcf\x11\xe0": "workbook",
    b"PK\x03\x04": "zip",
    b"PK\x05\x06": "zip",
}
_WORKBOOK_PARTS = {"xl/workbook.xml", "content.xml"}
_BUFFER_BYTES = 1 << 20


@dataclass
class _Scratch:
    """Where an upload is unpacked, and how much of its limits it has used."""

    folder: Path
    packed_bytes: int
    unpacked_bytes: int = 0
    n_files: int = 0
    _numbers: Iterator[int] = field(default_factory=itertools.count)

    def add(self, n_bytes: int = 0, n_files: int = 0) -> None:
        self.unpacked_bytes += n_bytes
        self.n_files += n_files
        limits.check(self.n_files, limits.MAX_FILES, "files")
        limits.check_unpacked(self.unpacked_bytes, self.packed_bytes)

    def write(self, stream: IO[bytes]) -> Path:
        path = self.folder / str(next(self._numbers))
        with path.open("wb") as file:
            shutil.copyfileobj(stream, file, _BUFFER_BYTES)
        return path


class _Metered(io.RawIOBase):
    def __init__(self, stream: Any, scratch: _Scratch) -> None:
        self._stream, self._scratch = stream, scratch

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        size = self._stream.readinto(buffer)
        self._scratch.add(n_bytes=size)
        return size


@dataclass
class File:
    """One file of an upload. `name` is its path as the user knows it."""

    name: str
    path: Path
    scratch: _Scratch

    @property
    def base_name(self) -> str:
        return PurePosixPath(self.name).name

    @cached_property
    def _decompressor(self) -> Callable[..., Any] | None:
        with self.path.open("rb") as file:
            start = file.read(6)
        return next((way for sign, way in _DECOMPRESSORS.items() if start.startswith(sign)), None)

    @cached_property
    def kind(self) -> str:
        """hdf5, r, mtx, workbook, zip, tar or text: told by content, since names mislead."""
        with self.open() as stream:
            start = stream.read(512)
        if start[257:262] == b"ustar":
            return "tar"
        starts = (start, start.removeprefix(b"\xef\xbb\xbf").lower())
        for signature, kind in _SIGNATURES.items():
            if any(one.startswith(signature) for one in starts):
                return "workbook" if kind == "zip" and self._is_workbook() else kind
        return "text"

    def _is_workbook(self) -> bool:
        with zipfile.ZipFile(self.plain) as archive:
            return not _WORKBOOK_PARTS.isdisjoint(archive.namelist())

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        with (self._decompressor or open)(self.path, "rb") as stream:
            if self._decompressor is None:
                yield stream
            else:
                yield io.BufferedReader(_Metered(stream, self.scratch))

    @cached_property
    def plain(self) -> Path:
        """The uncompressed file, for readers that jump about in it."""
        if self._decompressor is None:
            return self.path
        with self.open() as stream:
            return self.scratch.write(stream)

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Name this file in whatever goes wrong. Parsers raise anything on a damaged file."""
        try:
            yield
        except _FileError:
            raise
        except InputError as error:
            raise _FileError(f"{self.name}: {error}") from error
        except Exception as error:
            if isinstance(error, MemoryError) or getattr(error, "errno", 0) == errno.ENOSPC:
                raise
            detail = str(getattr(error, "strerror", None) or error).replace(str(self.path), "")
            raise _FileError(
                f"{self.name} cannot be read: it seems damaged or cut short. Copy or save it "
                f"again. ({detail[:150].strip() or type(error).__name__})"
            ) from error


class _FileError(InputError):
    """An input error that already names its file."""


@contextmanager
def open_upload(sources: Sequence[str | Path]) -> Iterator[list[File]]:
    """The files in these files, folders and archives, in the order of their names."""
    paths = list(itertools.islice(_paths(sources), limits.MAX_FILES + 1))
    with tempfile.TemporaryDirectory(prefix="steadycell-") as folder:
        scratch = _Scratch(Path(folder), sum(path.stat().st_size for _, path in paths))
        scratch.add(n_files=len(paths))
        files = [one for name, path in paths for one in _unpacked(File(name, path, scratch), 0)]
        if not files:
            raise InputError("The folder or archive holds no file.")
        yield sorted(files, key=lambda file: file.name)


def _paths(sources: Sequence[str | Path]) -> Iterator[tuple[str, Path]]:
    paths = [Path(source) for source in sources]
    # Files of one name, such as each sample's quant.sf, are told apart by their folders.
    clash = len({path.name for path in paths}) < len(paths)
    for path in paths:
        if not path.exists():
            raise InputError(f"There is no file or folder '{path}'.")
        name = path.as_posix() if clash else path.name
        if not path.is_dir():
            yield name, path
            continue
        for inner in path.rglob("*"):
            relative = inner.relative_to(path).as_posix()
            if inner.is_file() and not _is_litter(relative):
                yield (f"{name}/{relative}" if len(paths) > 1 else relative), inner


def _is_litter(name: str) -> bool:
    """What file managers and office programs leave behind."""
    return any(
        part in ("__MACOSX", "Thumbs.db", "desktop.ini")
        or (part.startswith((".", "~$")) and part != "..")
        for part in PurePosixPath(name).parts
    )


def _unpacked(file: File, depth: int) -> list[File]:
    with file.blamed():
        if file.kind not in ("zip", "tar"):
            return [file]
        limits.check(depth + 1, limits.MAX_ARCHIVE_DEPTH, "levels of archives in archives")
        members = [
            File(f"{file.name}/{PurePosixPath(name)}", file.scratch.write(stream), file.scratch)
            for name, stream in (_zip_members if file.kind == "zip" else _tar_members)(file)
            if not _is_litter(name)
        ]
    return [inner for member in members for inner in _unpacked(member, depth + 1)]


def _zip_members(file: File) -> Iterator[tuple[str, IO[bytes]]]:
    with zipfile.ZipFile(file.plain) as archive:
        members = archive.infolist()
        # zipfile yields no more than the size that a member declares.
        file.scratch.add(sum(member.file_size for member in members), len(members))
        for member in members:
            if stat.S_ISLNK(member.external_attr >> 16):
                raise _link_error(member.filename)
            if member.flag_bits & 1:
                raise InputError("The archive has a password. Pack the files without one.")
            with archive.open(member) as stream:
                if not member.is_dir():
                    yield member.filename.replace("\\", "/"), stream


def _tar_members(file: File) -> Iterator[tuple[str, IO[bytes]]]:
    declared = 0
    with file.open() as stream, tarfile.open(fileobj=stream, mode="r|") as archive:
        for member in archive:
            file.scratch.add(n_files=1)
            declared += member.size
            limits.check_unpacked(declared, file.path.stat().st_size)
            if member.issym() or member.islnk():
                raise _link_error(member.name)
            if member.isfile() and (content := archive.extractfile(member)):
                yield member.name, content
        # The checksum of a compressed stream is at its end.
        while stream.read(_BUFFER_BYTES):
            pass


def _link_error(name: str) -> InputError:
    return InputError(f"'{name}' is a link to a file. Pack the file itself (with tar, use -h).")
