"""One small matrix, and writers that put it into each format without the product's help."""

import gzip
import io
import struct
import tarfile
import zipfile

import h5py
import numpy as np
import pandas as pd
import xlsxwriter
from anndata import AnnData
from scipy import sparse

GENES = ["CD3D", "MS4A1", "LYZ", "NKG7", "HLA-DRA", "MT-CO1", "GAPDH", "ACTB", "CD14", "PPBP"]
IDS = [f"ENSG{number:011}" for number in range(101, 111)]
_random = np.random.default_rng(0)
BARCODES = ["".join(_random.choice(list("ACGT"), 16)) + "-1" for _ in range(7)]
CELLS = pd.DataFrame(_random.poisson(1.5, (7, 10)), BARCODES, GENES)
CELLS.iloc[:, 7] += 40
BULK = pd.DataFrame(_random.integers(0, 900, (10, 4)), GENES, ["S1", "S2", "S3", "S4"])
BULK.iloc[7] = [1234567, 52000, 4100, 7003]
BULK.index.name = "gene"


def assert_counts(data, expected):
    """`expected` is observations × genes."""
    assert list(data.obs_names) == list(expected.index)
    assert list(data.var_names) == list(expected.columns)
    np.testing.assert_allclose(data.to_df().to_numpy(), expected.to_numpy(), rtol=1e-12)


def notes(data):
    return " ".join(data.uns["notes"])


def write(folder, files):
    """Write text or bytes by name, gzipped if the name says so. Returns the folder."""
    for name, content in files.items():
        content = content.encode() if isinstance(content, str) else content
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(gzip.compress(content) if name.endswith(".gz") else content)
    return folder


def one_file(folder, content, name="counts.csv"):
    return write(folder, {name: content}) / name


def lines(rows, separator="\t"):
    return "".join(
        (row if isinstance(row, str) else separator.join(map(str, row))) + "\n" for row in rows
    )


def mtx(matrix, field="integer"):
    matrix = np.asarray(matrix)
    entries = [(i + 1, j + 1, matrix[i, j]) for j, i in zip(*matrix.T.nonzero(), strict=True)]
    banner = f"%%MatrixMarket matrix coordinate {field} general\n%a comment\n"
    return banner + lines([(*matrix.shape, len(entries)), *entries], " ")


def tenx(cells=CELLS, prefix="", suffix=""):
    features = [(IDS[GENES.index(gene)], gene, "Gene Expression") for gene in cells.columns]
    return {
        f"{prefix}matrix.mtx{suffix}": mtx(cells.T),
        f"{prefix}features.tsv{suffix}": lines(features),
        f"{prefix}barcodes.tsv{suffix}": lines(cells.index),
    }


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def tarred(files):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            content = content.encode() if isinstance(content, str) else content
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


def workbook(sheets):
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"default_date_format": "d-mmm"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return buffer.getvalue()


def annotated(matrix=None, **parts):
    matrix = sparse.csr_matrix(CELLS.to_numpy(np.float32)) if matrix is None else matrix
    names = {"obs": BARCODES, "var": GENES}
    plain = {key: pd.DataFrame(index=pd.Index(names[key], dtype=object)) for key in names}
    return AnnData(matrix, **{**plain, **parts})


def tenx_hdf5(path, groups, version=3, types=None):
    """`groups` maps a group's name to its cells × genes."""
    with h5py.File(path, "w") as file:
        for name, cells in groups.items():
            rows = sparse.csr_matrix(cells.to_numpy())
            ids = [f"{name}{number}" for number in range(cells.shape[1])]
            texts = {"barcodes": cells.index, "genes": ids, "gene_names": cells.columns}
            if version == 3:
                texts = {
                    "barcodes": cells.index,
                    "features/id": IDS,
                    "features/name": cells.columns,
                    "features/feature_type": types or ["Gene Expression"] * len(IDS),
                }
            parts = {key: np.array(list(values), "S") for key, values in texts.items()}
            parts |= {"data": rows.data.astype(np.int32), "indices": rows.indices.astype(np.int64)}
            parts |= {"indptr": rows.indptr, "shape": np.array(cells.shape[::-1])}
            for key, values in parts.items():
                file.create_dataset(
                    f"{name}/{key}", data=values, chunks=(min(5, len(values)),),
                    compression="gzip", shuffle=True,
                )  # fmt: skip
    return path


class R:
    """An R value with attributes. Without a value it is an S4 object, and those are its slots."""

    def __init__(self, value=None, attributes=()):
        self.value, self.attributes = value, dict(attributes)


def rds(value):
    """R's serialisation, format 2, as "R Internals" describes it."""
    return b"X\n" + _ints(2, 0x40300, 0x20300) + _serialised(value)


def _ints(*numbers):
    return struct.pack(f">{len(numbers)}i", *numbers)


def _string(text):
    return _ints(9, -1) if text is None else _ints(0x8009, len(text.encode())) + text.encode()


def _serialised(item):
    if item is None:
        return _ints(254)
    if isinstance(item, dict):
        item = R(tuple(item.values()), {"names": list(item)})
    item = item if isinstance(item, R) else R(item)
    value = item.value
    if value is None:
        code, body = 25, b""
    elif isinstance(value, tuple):
        code, body = 19, _ints(len(value)) + b"".join(map(_serialised, value))
    elif isinstance(value, list):
        code, body = 16, _ints(len(value)) + b"".join(map(_string, value))
    else:
        code, form = {"f": (14, ">f8"), "i": (13, ">i4"), "b": (10, ">i4")}[value.dtype.kind]
        body = _ints(value.size) + value.astype(form).tobytes("F")
    pairs = b"".join(
        _ints(0x402, 1) + _string(name) + _serialised(one) for name, one in item.attributes.items()
    )
    return _ints(code | (0x200 if pairs else 0)) + body + (pairs and pairs + _ints(254))


def r_dense(table):
    names = (list(table.index), list(table.columns))
    return R(table.to_numpy(), {"dim": np.array(table.shape), "dimnames": names})


def r_sparse(table, named=True):
    matrix = sparse.csc_matrix(table.to_numpy(np.float64))
    names = (list(table.index), list(table.columns)) if named else (None, None)
    slots = {"i": matrix.indices, "p": matrix.indptr, "x": matrix.data, "Dimnames": names}
    return R(None, {**slots, "Dim": np.array(table.shape), "class": ["dgCMatrix"]})


def r_frame(columns, names):
    attributes = {"names": list(columns), "row.names": list(names), "class": ["data.frame"]}
    return R(tuple(columns.values()), attributes)
