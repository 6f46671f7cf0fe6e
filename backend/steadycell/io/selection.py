"""Which of an upload's files hold the counts, and which sample each belongs to."""

import posixpath
import re
from dataclasses import dataclass

from steadycell.errors import InputError
from steadycell.io.found import some
from steadycell.io.labels import distinct, natural
from steadycell.io.names import sample_name
from steadycell.io.upload import File

_NO_COUNTS = re.compile(
    r"(^|/)(readme|license|md5|checksum|manifest|molecule_info)[^/]*$|Log\.(\w+\.)?out$|SJ\.out\.tab"
    r"|\.(summary|log|json|html?|pdf|md|png|jpe?g|docx?|pptx?|ba[mi]|cloupe|g[tf]f|fastq|ya?ml|sh)"
    r"(\.gz)?$",
    re.IGNORECASE,
)
_SHEET = re.compile(
    r"meta_?data|col_?data|sample[_ -]?(sheet|info|table)|samples\.|annotations?\.|pheno|design\.",
    re.IGNORECASE,
)
# Where a tool writes several files for each sample, the one with gene counts. The first wins.
_TOOL_FILES = (
    "quant.genes.sf",
    "genes.results",
    "ReadsPerGene.out.tab",
    "quant.sf",
    "abundance.tsv",
)
# Words by which tools tell apart matrices of the same cells. The lowest sum is read.
_VARIANTS = {
    "filtered": -10,
    "cellbender": -2,
    "total": -1,
    "spliced": 1,
    "mature": 1,
    "genefull": 1,
    "ex50pas": 1,
    "exonoverintron": 1,
    "em": 1,
    "unspliced": 20,
    "nascent": 20,
    "ambiguous": 20,
    "velocyto": 20,
    "sj": 40,
}
_COMMON_WORDS = re.compile(
    r"raw|unfiltered|features?|bc|matri(x|ces)|genes?|cells?|x|barcodes?|names|counts?|dge|all"
    r"|metadata|outs?|solo|adata|quants|mat|rows|cols|uniqueandmult|mex"
    r"|mtx|[ct]sv|txt|h5(ad)?|loom|rds|gz|bz2|xz|zip|tar|tgz"
)


@dataclass(frozen=True)
class Selection:
    """`counts` by sample name; `others` are the matrices that could be read in their place."""

    counts: dict[str, File]
    others: list[File]
    sheets: list[File]


def select(files: list[File], wanted: str | None) -> Selection:
    """`wanted` is the layer option, which may name one of the files."""
    if len(files) == 1:
        return Selection({sample_name(files[0].name): files[0]}, [], [])
    useful = [file for file in files if not _NO_COUNTS.search(file.name)]
    useful.sort(key=lambda file: natural(file.name))
    tables = [file for file in useful if file.kind in ("text", "workbook")]
    sheets = [
        file
        for file in tables
        if _SHEET.search(file.base_name) and "count" not in file.base_name.lower()
    ]
    for ending in _TOOL_FILES:
        if made := [file for file in tables if file.name.removesuffix(".gz").endswith(ending)]:
            return Selection(_by_sample(made), [], sheets)
    if matrices := [file for file in useful if file not in tables]:
        read = [file for file in matrices if file.name == wanted] or _best_of_each(matrices)
        return Selection(_by_own_words(read), matrices, sheets)
    if counts := [file for file in tables if file not in sheets]:
        _check_not_lists(counts)
        return Selection(_by_sample([f for f in counts if f.name == wanted] or counts), [], sheets)
    raise InputError(f"None of these files holds counts: {some(file.name for file in files)}.")


def own_words(name: str) -> list[str]:
    """The words of a path that no tool put there, which tell samples apart."""
    return [
        word
        for word in _words(name)
        if word.lower() not in _VARIANTS and not _COMMON_WORDS.fullmatch(word.lower())
    ]


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+[+]?", name)


def _best_of_each(matrices: list[File]) -> list[File]:
    def rank(file: File) -> int:
        return sum(_VARIANTS.get(word, 0) for word in set(_words(file.name.lower())))

    samples: dict[tuple[str, ...], list[File]] = {}
    for file in matrices:
        samples.setdefault(tuple(own_words(file.name)), []).append(file)
    return [min(files, key=rank) for files in samples.values()]


def _by_own_words(files: list[File]) -> dict[str, File]:
    folder = posixpath.commonpath([posixpath.dirname(file.name).lstrip("/") for file in files])
    names = (
        "_".join(own_words(file.name.lstrip("/").removeprefix(folder))) or file.name
        for file in files
    )
    return dict(zip(distinct(names), files, strict=True))


def _by_sample(files: list[File]) -> dict[str, File]:
    names = [sample_name(file.name) for file in files]
    if len(set(names)) < len(names):
        return _by_own_words(files)
    return dict(zip(names, files, strict=True))


def _check_not_lists(files: list[File]) -> None:
    if any(re.search(r"barcodes\.(tsv|txt)", file.base_name.lower()) for file in files):
        raise InputError(
            "There is a list of barcodes but no matrix. Give matrix.mtx, features.tsv and "
            "barcodes.tsv together."
        )
