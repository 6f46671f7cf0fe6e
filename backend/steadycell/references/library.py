"""Bulk references by name: GTEx tissues, downloaded once, and bulks that were added from files."""

import shutil
from functools import partial
from pathlib import Path
from typing import Any

import anndata
import h5py
from anndata import AnnData

from steadycell.analyses.parameters import MAX_SCALE
from steadycell.errors import InputError
from steadycell.files import atomic_path
from steadycell.genes.species import detect_species
from steadycell.io.read import read_bulk
from steadycell.io.write import storable
from steadycell.references.catalogue import (
    ENTRY_ATTRIBUTE,
    ReferenceEntry,
    find_reference,
    list_references,
    name_key,
    open_stored,
)
from steadycell.references.groups import MIN_SAMPLES
from steadycell.references.sources import Source, cache_folder, unpacked
from steadycell.references.tissues import TISSUES

_LONGEST_NAME = 100


class ReferenceLibrary:
    """The references in `folder`: by default `STEADYCELL_REFERENCE_DIR`, or the user's own.

    >>> bulk = ReferenceLibrary().load("Whole Blood")  # doctest: +SKIP
    """

    def __init__(self, folder: str | Path | None = None) -> None:
        self.folder = Path(folder) if folder else cache_folder()

    def entries(self) -> list[ReferenceEntry]:
        return list_references(self.folder)

    def load(self, name: str) -> AnnData:
        """Samples × genes, as `read_bulk` gives them. A tissue is downloaded the first time."""
        entry = find_reference(name, self.folder)
        if not entry.downloaded:
            self._gtex(entry).fetch()
            entry = find_reference(name, self.folder)
        with open_stored(entry.path(self.folder)) as file:
            bulk = anndata.io.read_elem(file)
        bulk.uns["notes"] = [_origin(entry), *bulk.uns["notes"]]
        return bulk

    def add(
        self, name: str, bulk: Any, suggested_scale: float | None = None, *, replace: bool = False
    ) -> ReferenceEntry:
        """Save anything that `read_bulk` takes, with its sample sheet if it has one."""
        name = name.strip()
        if not name_key(name) or len(name) > _LONGEST_NAME or not name.isprintable():
            raise InputError(f"Give the reference a name of up to {_LONGEST_NAME} characters.")
        _check_scale(suggested_scale)
        for other in self.entries():
            if name_key(other.name) == name_key(name) and (other.source == "gtex" or not replace):
                what = "a GTEx tissue" if other.source == "gtex" else "already a reference"
                raise InputError(f"'{other.title}' is {what}. Choose another name.")
        entry = ReferenceEntry(
            name=name,
            title=name,
            source="facility",
            downloaded=True,
            suggested_scale=suggested_scale,
        )
        with atomic_path(entry.path(self.folder)) as temporary:
            return _write(entry, read_bulk(bulk), temporary)

    def add_tissue(self, name: str, file: str | Path) -> ReferenceEntry:
        """Take a tissue's `gene_reads` file that was fetched elsewhere."""
        entry = find_reference(name, self.folder)
        if entry.source != "gtex":
            raise InputError(f"'{entry.title}' is not a GTEx tissue.")
        for slug, title in TISSUES.items():
            if f"_{slug}.gct" in Path(file).name and f"_{entry.name}.gct" not in Path(file).name:
                raise InputError(f"By its name, this file is {title}, not {entry.title}.")
        self._gtex(entry).add([Path(file)])
        return find_reference(name, self.folder)

    def suggest_scale(self, name: str, scale: float | None) -> ReferenceEntry:
        """Keep with a reference or tissue the λ that `validate` found for it. None forgets it."""
        _check_scale(scale)
        entry = self._stored(name).model_copy(update={"suggested_scale": scale})
        with atomic_path(entry.path(self.folder)) as temporary:
            shutil.copy(entry.path(self.folder), temporary)
            _label(temporary, entry)
        return entry

    def remove(self, name: str) -> None:
        """Delete an added reference, or the copy of a tissue."""
        self._stored(name).path(self.folder).unlink()

    def _stored(self, name: str) -> ReferenceEntry:
        entry = find_reference(name, self.folder)
        if not entry.downloaded:
            raise InputError(f"'{entry.title}' has not been downloaded.")
        return entry

    def _gtex(self, entry: ReferenceEntry) -> Source:
        return Source(
            title=f"GTEx's counts for {entry.title}",
            variable="STEADYCELL_GTEX_URL",
            locate=lambda address: [address.replace("{slug}", entry.name)],
            path=entry.path(self.folder),
            convert=partial(_convert_gct, entry),
            command=f"add-gtex {entry.name} FILE",
        )


def _check_scale(scale: float | None) -> None:
    if scale is not None and not 0 <= scale <= MAX_SCALE:
        raise InputError(f"The suggested scale must be from 0 to {MAX_SCALE:g}.")


def _convert_gct(entry: ReferenceEntry, files: list[Path], target: Path) -> None:
    with unpacked(files[0]) as file:
        if file.read(3) != b"#1.":
            raise InputError("It is not a GCT file.")
    # The reader holds a GCT file to the numbers of genes and samples in its header.
    _write(entry, read_bulk(files[0]), target)


def _write(entry: ReferenceEntry, bulk: AnnData, path: Path) -> ReferenceEntry:
    if bulk.n_obs < MIN_SAMPLES:
        raise InputError(f"A reference needs {MIN_SAMPLES} samples or more; this has {bulk.n_obs}.")
    facts = {"downloaded": True, "n_samples": bulk.n_obs, "species": detect_species(bulk.var)}
    entry = entry.model_copy(update=facts)
    plain = AnnData(bulk.X, obs=storable(bulk.obs), var=bulk.var, uns=dict(bulk.uns))
    with anndata.settings.override(allow_write_nullable_strings=True):
        plain.write_h5ad(path, compression="lzf", convert_strings_to_categoricals=False)
    _label(path, entry)
    return entry


def _label(path: Path, entry: ReferenceEntry) -> None:
    with h5py.File(path, "a") as file:
        file.attrs[ENTRY_ATTRIBUTE] = entry.model_dump_json()


def _origin(entry: ReferenceEntry) -> str:
    what = f"the reference '{entry.title}'"
    if entry.source == "gtex":
        what = f"{entry.title} from the GTEx Consortium"
    scale = entry.suggested_scale
    advice = "" if scale is None else f" Its suggested scale (λ) is {scale:g}."
    return f"The bulk is {what} ({entry.n_samples} samples).{advice}"
