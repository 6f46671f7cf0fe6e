import io
import stat
import tarfile
import tempfile
import tracemalloc
import zipfile

import h5py
import numpy as np
import pytest
import xlsxwriter

from steadycell.errors import InputError
from steadycell.io import limits
from steadycell.io.read import read_bulk, read_cells
from tests.io.samples import (
    BULK,
    CELLS,
    assert_counts,
    one_file,
    rds,
    tarred,
    tenx,
    tenx_hdf5,
    write,
    zipped,
)


def refused_in_little_memory(path, message):
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=message):
            read_cells(path)
        assert tracemalloc.get_traced_memory()[1] < 20e6
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("pack", [zipped, tarred])
def test_member_names_never_become_paths(tmp_path, monkeypatch, pack):
    scratch = tmp_path / "deep" / "scratch"
    scratch.mkdir(parents=True)
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    files = {**tenx(prefix="../../"), f"{tmp_path}/absolute.log": "x"}
    archive = one_file(tmp_path, pack(files), "upload")
    assert_counts(read_cells(archive), CELLS)
    assert set(tmp_path.rglob("*")) == {archive, scratch, scratch.parent}


@pytest.mark.parametrize("kind", ["zip", tarfile.SYMTYPE, tarfile.LNKTYPE])
def test_links_are_not_followed(tmp_path, kind):
    target, path = str(one_file(tmp_path, BULK.to_csv())), tmp_path / "upload"
    if kind == "zip":
        with zipfile.ZipFile(path, "w") as archive:
            member = zipfile.ZipInfo("counts.csv")
            member.external_attr = stat.S_IFLNK << 16
            archive.writestr(member, target)
    else:
        with tarfile.open(path, "w") as archive:
            member = tarfile.TarInfo("counts.csv")
            member.type, member.linkname = kind, target
            archive.addfile(member)
    with pytest.raises(InputError, match="is a link"):
        read_bulk(path)


def test_archives_in_archives(tmp_path):
    twice = zipped({"a.tar": tarred(tenx())})
    assert_counts(read_cells(one_file(tmp_path, twice)), CELLS)
    with pytest.raises(InputError, match="more than 2 levels"):
        read_cells(one_file(tmp_path, zipped({"b.zip": twice})))


@pytest.mark.parametrize(
    ("limit", "allowed", "message"),
    [
        ("MAX_FILES", 4, "3 files"),
        ("MAX_BARCODES", 10, "9 barcodes"),
        ("MAX_CELLS", 7, "6 cells"),
        ("MAX_GENES", 10, "9 genes"),
        ("MAX_VALUES", np.count_nonzero(CELLS), "counts above zero"),
        ("MAX_UNPACKED_BYTES", len("".join(tenx().values())), "unpacks to more than"),
    ],
)
def test_each_limit_is_exact(tmp_path, monkeypatch, limit, allowed, message):
    path = one_file(tmp_path, zipped(tenx()))
    monkeypatch.setattr(limits, limit, allowed)
    assert_counts(read_cells(path), CELLS)
    monkeypatch.setattr(limits, limit, allowed - 1)
    with pytest.raises(InputError, match=message):
        read_cells(path)


@pytest.mark.parametrize(
    ("limit", "value"), [("MAX_SAMPLES", 3), ("MAX_BULK_VALUES", 39), ("MAX_GENES", 9)]
)
def test_limits_of_a_bulk(tmp_path, monkeypatch, limit, value):
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(InputError, match=f"more than {value} "):
        read_bulk(one_file(tmp_path, BULK.to_csv()))


@pytest.mark.parametrize(
    ("name", "pack"),
    [
        ("a.zip", lambda content: zipped({"a": content})),
        ("a.tar.gz", lambda content: tarred({"a": content})),
        ("a.rds.gz", lambda content: rds(None) + content),
    ],
)
def test_a_file_that_unpacks_to_far_more_is_refused(tmp_path, monkeypatch, name, pack):
    monkeypatch.setattr(limits, "PACKING_EXEMPT_BYTES", 10**6)
    refused_in_little_memory(
        one_file(tmp_path, pack(bytes(30 * 10**6)), name), "500 times its size"
    )


def test_an_endless_line(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_LINE_BYTES", 1000)
    monkeypatch.setattr("steadycell.io.text._BLOCK_BYTES", 1000)
    refused_in_little_memory(one_file(tmp_path, "0," * 10**6), "bytes in one line")


@pytest.mark.parametrize(
    ("size", "message"),
    [
        ("30000 90000000 5", "barcodes"),
        ("2000000 3000000 5", "genes"),
        ("10 7 9000000000", "counts above"),
    ],
)
def test_a_declared_matrix_is_refused_before_it_is_read(tmp_path, size, message):
    files = {**tenx(), "matrix.mtx": f"%%MatrixMarket matrix coordinate integer general\n{size}\n"}
    refused_in_little_memory(write(tmp_path, files), message)


def test_a_small_hdf5_file_that_declares_a_huge_array(tmp_path):
    path = tenx_hdf5(tmp_path / "a.h5", {"matrix": CELLS})
    with h5py.File(path, "a") as file:
        del file["matrix/barcodes"]
        file.create_dataset("matrix/barcodes", (10**9,), "S18", chunks=(1000,))
    refused_in_little_memory(path, "times its size")


def test_an_r_vector_longer_than_its_file(tmp_path):
    content = rds(None)[:-4] + bytes.fromhex("0000000e7fffffff")
    refused_in_little_memory(one_file(tmp_path, content), "cut short")


def test_a_sheet_with_one_far_cell(tmp_path):
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"constant_memory": True}) as book:
        sheet = book.add_worksheet()
        sheet.write(0, 0, "gene")
        sheet.write(20_000, 16_000, 1)
    refused_in_little_memory(one_file(tmp_path, buffer.getvalue()), "cells in one sheet")
