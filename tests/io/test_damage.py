"""Valid files, damaged at random. Each gives a correct read or an InputError, and nothing else."""

import gzip

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from steadycell.errors import InputError
from steadycell.io.read import read_cells
from steadycell.io.write import write_sample
from tests.io.samples import (
    CELLS,
    assert_counts,
    one_file,
    r_sparse,
    rds,
    tarred,
    tenx,
    tenx_hdf5,
    workbook,
    write,
    zipped,
)

CHECKSUMMED = ["zip", "tar.gz", "csv.gz", "rds", "xlsx"]
HDF5 = ["10x h5", "h5ad"]
PLAIN = ["plain rds", "csv", "matrix.mtx"]
CHANGES = st.lists(
    st.tuples(st.floats(0, 1, exclude_max=True), st.integers(1, 255)), min_size=1, max_size=3
)


@pytest.fixture(scope="module")
def valid(tmp_path_factory):
    folder = tmp_path_factory.mktemp("valid")
    write_sample(read_cells(CELLS), folder / "a.h5ad", "h5ad")
    return {
        "zip": zipped(tenx()),
        "tar.gz": gzip.compress(tarred(tenx())),
        "csv.gz": gzip.compress(CELLS.to_csv().encode()),
        "rds": gzip.compress(rds(r_sparse(CELLS.T))),
        "xlsx": workbook({"a": [["", *CELLS.columns], *CELLS.itertuples()]}),
        "10x h5": tenx_hdf5(folder / "a.h5", {"matrix": CELLS}).read_bytes(),
        "h5ad": (folder / "a.h5ad").read_bytes(),
        "plain rds": rds(r_sparse(CELLS.T)),
        "csv": CELLS.to_csv().encode(),
        "matrix.mtx": tenx()["matrix.mtx"].encode(),
    }


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    """The cells, or None if the file is refused."""
    folder = write(tmp_path_factory.mktemp("damaged"), tenx())

    def attempt(format, content):
        path = one_file(folder, content, "matrix.mtx")
        try:
            return read_cells(folder if format == "matrix.mtx" else path)
        except InputError:
            return None

    return attempt


def changed(content, changes):
    content = bytearray(content)
    for place, bits in changes:
        content[int(place * len(content))] ^= bits
    return bytes(content)


def test_the_undamaged_files_are_read(valid, read):
    for format, content in valid.items():
        assert_counts(read(format, content), CELLS)


@pytest.mark.parametrize("format", [*CHECKSUMMED, *HDF5, "plain rds", "matrix.mtx"])
@settings(max_examples=20)
@given(share=st.floats(0, 1, exclude_max=True))
def test_a_cut_file_is_never_read_in_part(valid, read, format, share):
    if (cells := read(format, valid[format][: int(share * len(valid[format]))])) is not None:
        assert_counts(cells, CELLS)


@pytest.mark.parametrize("format", CHECKSUMMED)
@given(changes=CHANGES)
def test_changed_bytes_never_change_checksummed_counts(valid, read, format, changes):
    if (cells := read(format, changed(valid[format], changes))) is not None:
        assert_counts(cells, CELLS)


@pytest.mark.parametrize("damage", [bytes(16), b"\1" + bytes(7) + b"\xff" * 8])
def test_a_damaged_heap_of_text_is_refused(valid, read, damage):
    """On a piece of no length, HDF5's library would loop for ever."""
    content = bytearray(valid["h5ad"])
    first_piece = content.index(b"GCOL") + 16
    content[first_piece : first_piece + 16] = damage
    assert read("h5ad", bytes(content)) is None


def test_text_of_an_unknown_type_is_refused(valid, read):
    """HDF5's library would crash on it."""
    text_type, unknown = b"\x19\x01\x01\x00", b"\x19\x0b\x01\x00"
    assert read("h5ad", valid["h5ad"].replace(text_type, unknown)) is None


@pytest.mark.parametrize("format", HDF5 + PLAIN)
@settings(max_examples=50)
@given(changes=CHANGES)
def test_changed_bytes_without_a_checksum_still_give_sound_cells(valid, read, format, changes):
    """A changed digit makes another valid file, so only soundness can be asked for."""
    if (cells := read(format, changed(valid[format], changes))) is not None:
        cells.X.check_format(full_check=True)
        assert cells.X.dtype == np.int32
        assert cells.X.data.min() > 0
        assert cells.obs_names.is_unique
        assert cells.var_names.is_unique
