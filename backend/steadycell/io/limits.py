"""How large an input can be. Sizes that a file declares are checked before anything is read."""

from steadycell.errors import InputError

GB = 10**9
MAX_UPLOAD_BYTES = 20 * GB
MAX_UNPACKED_BYTES = 100 * GB
MAX_FILES = 10_000
MAX_ARCHIVE_DEPTH = 2
# Counts, even as a table of mostly zeros, shrink by less than this. Small files are exempt.
MAX_PACKING_RATIO = 500
PACKING_EXEMPT_BYTES = 250 * 10**6

MAX_BARCODES = 20_000_000
MAX_CELLS = 2_000_000
MAX_GENES = 1_000_000
MAX_VALUES = 1_000_000_000
MAX_SAMPLES = 20_000
MAX_BULK_VALUES = 200_000_000

MAX_LINE_BYTES = 50 * 10**6
MAX_TABLE_FIELDS = 50_000_000
MAX_WORKBOOK_BYTES = 1 * GB


def check(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise InputError(
            f"The input has more than {limit:,} {what}, which is the limit. Use a part of it."
        )


def check_matrix(n_observations: int, n_genes: int, n_values: int = 0) -> None:
    check(n_observations, MAX_BARCODES, "barcodes")
    check(n_genes, MAX_GENES, "genes or other features")
    check(n_values, MAX_VALUES, "counts above zero")


def check_unpacked(unpacked: int, packed: int) -> None:
    if unpacked > MAX_UNPACKED_BYTES:
        raise InputError(
            f"The input unpacks to more than {MAX_UNPACKED_BYTES / GB:g} GB, which is the limit. "
            "Leave out everything but the counts."
        )
    if unpacked > max(PACKING_EXEMPT_BYTES, MAX_PACKING_RATIO * packed):
        raise InputError(
            f"The input unpacks to more than {MAX_PACKING_RATIO} times its size, which is the "
            "limit. If it does hold counts, save them as a sparse matrix or uncompressed."
        )
