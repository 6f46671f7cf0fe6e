"""What names and headings say about what they label."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath

import pyarrow as pa

from steadycell.genes.identifiers import loose, modern, positions
from steadycell.genes.lookup import human_table
from steadycell.io.found import Kind
from steadycell.io.options import ReadOptions

GENE_ID = re.compile(r"ENS[A-Z]{0,4}G\d{11}|FBgn\d{7}|WBGene\d{8}|AT[1-5CM]G\d{5}", re.IGNORECASE)
BARCODE = re.compile(r"[ACGT]{12,}")

# Headings are compared as `heading` gives them.
GENE_HEADING = re.compile(
    r"(ensembl|ensg|entrez|ncbi|hgnc|mgi|external|official|refseq)?"
    r"(genes?|features?|transcripts?|(target|tracking|probe|locus)(?=id))?"
    r"(short)?(ids?|names?|symbols?|identifier|accession)?(version)?|idref"
)
OBSERVATION_HEADING = re.compile(
    r"(cells?|samples?|barcodes?|cellbarcodes?|bcwells|bc|cb|library|run|donor|patient|subject)"
    r"(ids?|names?|index)?"
)
GENE_DETAIL_HEADING = re.compile(
    r"(gene|transcript|tx|exon|exonic|feature|cds|union)?"
    r"(chr(om(osome)?)?(name)?|contig|seq(names?|id)|tss|(start|end|stop)(pos|position)?|strand|width|size"
    r"|n(um)?exons|(eff|effective)?(length|len)(bp|kb)?|(bio)?type|description|gc(content|percent)?"
    r"|percent(age)?(gene)?gc(content)?|coverage|taxid|version)"
)
SUMMARY_HEADING = re.compile(
    r"(grand|row|column|col)?(totals?|sums?|summe|gesamt|means?|average|avg|median)"
    r"(counts?|reads|umis?|expression)?|lib(rary)?size|basemean|aveexpr|log2?(fc|foldchange|cpm)"
    r"|foldchange|lfcse|stat|(adj)?[pq]val(ue)?(adj)?|padj|fdr|stdev|variance"
)

_GENE_LIKE = re.compile(rf"{GENE_ID.pattern}|^gene", re.IGNORECASE)
_OBSERVATION_LIKE = re.compile(rf"{BARCODE.pattern}|^(?i:cell|sample|donor|GSM\d|[SED]RR\d|GTEX-)")
_WELL = re.compile(r"[A-Za-z]\d+")
_ENDINGS = re.compile(
    r"(?:[._-]?(?:ReadsPerGene|Aligned|sortedByCoord)|[._-](?:gz|bz2|xz|zip|tar|tgz|[bs]am|cram|txt"
    r"|[ct]sv|tab|out|sf|xlsx?|results|genes|isoforms|sorted|markdup|counts?|htseq|featurecounts))$",
    re.IGNORECASE,
)
_TOOL_FILES = ("", "quant", "abundance", "counts", "count", "htseq", "featurecounts", "rsem")


def heading(text: object) -> str:
    return re.sub(r"[\W_]", "", str(text).lower())


def spread(names: Sequence[str], size: int = 300) -> list[str]:
    return list(names[:: max(1, len(names) // size)])


def symbol_share(names: Sequence[str]) -> float:
    """The share of known symbols. C3 and F2 do not count: samples and wells have such names."""
    sample = spread(names)
    keys = modern(loose(pa.array([one for one in sample if not _WELL.fullmatch(one)], pa.string())))
    return int((positions(keys, human_table().keys) >= 0).sum()) / max(1, len(sample))


def gene_likeness(names: Sequence[str]) -> float:
    """From 1 for names of genes to -1 for names of cells or samples."""
    sample = spread(names)
    votes = sum(
        bool(_GENE_LIKE.search(name)) - bool(_OBSERVATION_LIKE.search(name)) for name in sample
    )
    return min(1, symbol_share(sample) + votes / max(1, len(sample)))


def orientation_of(
    rows: Sequence[str], columns: Sequence[str], corner: str, kind: Kind, options: ReadOptions
) -> tuple[str, list[str]]:
    """Which way round a matrix is, and a note unless it is plainly the usual way."""
    if options.orientation:
        return options.orientation, []
    # A handful of samples may well be named CD4, CD14 and CD19.
    few_columns = len(columns) < min(20, len(rows))
    by_column = gene_likeness(columns)
    evidence = gene_likeness(rows) - (min(0, by_column) if few_columns else by_column)
    corner = heading(corner)
    if abs(evidence) < 0.25:
        evidence = corner.startswith("gene") - bool(OBSERVATION_HEADING.fullmatch(corner))
        # "Sample" in the corner may as well describe the header row.
        evidence = max(0, evidence) if few_columns else evidence
    if evidence > 0:
        return "genes_in_rows", []
    if evidence < 0:
        return "genes_in_columns", ["The genes are in the columns, so the table was turned."]
    side = "columns" if kind == "bulk" and len(columns) > max(2 * len(rows), 50) else "rows"
    return f"genes_in_{side}", [
        f"The names do not show which side has the genes; they were taken to be the {side}. "
        "The orientation option changes that."
    ]


def sample_name(path: str) -> str:
    """A sample's name from its file's: S1 from out/S1.sorted.bam, or from S1/quant.sf."""
    for part in reversed(PurePosixPath(path.replace("\\", "/")).parts):
        while (shorter := _ENDINGS.sub("", part)) != part:
            part = shorter
        if part.lower() not in _TOOL_FILES:
            return part
    return PurePosixPath(path).name.partition(".")[0] or path


def are_row_numbers(names: Sequence[str]) -> bool:
    return any(all(name == str(n) for n, name in enumerate(names, start)) for start in (0, 1))
