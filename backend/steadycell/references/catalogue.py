"""Which references there are, without loading any."""

import difflib
import hashlib
import re
from pathlib import Path
from typing import Literal

import h5py
from pydantic import BaseModel, Field

from steadycell.errors import InputError
from steadycell.references.sources import cache_folder
from steadycell.references.tissues import TISSUES

# The version of the stored form is in the file's name, so that versions can share a folder.
SUFFIX = ".v1.h5ad"
ENTRY_ATTRIBUTE = "steadycell_reference"


class ReferenceEntry(BaseModel):
    name: str = Field(description="What `tissue` takes. The title does as well.")
    title: str
    source: Literal["gtex", "facility"]
    downloaded: bool
    n_samples: int | None = Field(default=None, description="Unknown until a tissue is downloaded.")
    species: str = "human"
    suggested_scale: float | None = None

    def path(self, folder: Path) -> Path:
        # A user's name never becomes part of a path.
        digest = hashlib.sha256(name_key(self.name).encode()).hexdigest()[:24]
        return folder / self.source / f"{self.name if self.source == 'gtex' else digest}{SUFFIX}"


def name_key(name: str) -> str:
    """Names that differ only in letter case, spacing or punctuation are one name."""
    return re.sub(r"[^\w+]|_", "", name.casefold())


def list_references(folder: Path | None = None) -> list[ReferenceEntry]:
    """Those added from files, then the GTEx tissues."""
    folder = folder or cache_folder()
    added = [_stored(path) for path in (folder / "facility").glob(f"[!.]*{SUFFIX}")]
    tissues = [
        ReferenceEntry(name=slug, title=title, source="gtex", downloaded=False)
        for slug, title in TISSUES.items()
    ]
    return sorted(added, key=lambda entry: entry.name.casefold()) + [
        _stored(entry.path(folder)) if entry.path(folder).exists() else entry for entry in tissues
    ]


def find_reference(name: str, folder: Path | None = None) -> ReferenceEntry:
    entries = {name_key(entry.name): entry for entry in list_references(folder)}
    key = name_key(name)
    if key in entries:
        return entries[key]
    near = [one for one in entries if key and key in one] or difflib.get_close_matches(key, entries)
    titles = " or ".join(f"'{entries[one].title}'" for one in near[:13])
    raise InputError(
        f"There is no tissue or reference '{name[:100]}'. "
        + (f"Did you mean {titles}?" if near else "'steadycell references list' shows them all.")
    )


def open_stored(path: Path) -> h5py.File:
    # A stored file is replaced, never changed, and HDF5's locks fail on many shared volumes.
    return h5py.File(path, locking=False)


def _stored(path: Path) -> ReferenceEntry:
    with open_stored(path) as file:
        return ReferenceEntry.model_validate_json(file.attrs[ENTRY_ATTRIBUTE])
