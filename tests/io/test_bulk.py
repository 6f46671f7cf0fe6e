import numpy as np
import pandas as pd
import pytest

from steadycell.errors import InputError
from steadycell.io.options import ReadOptions
from steadycell.io.read import describe, read_bulk
from tests.io.samples import BULK, GENES, IDS, assert_counts, lines, notes, one_file, write, zipped

STAR_SUMMARY = [
    ("N_unmapped", 9, 9, 9),
    ("N_multimapping", 5, 5, 5),
    ("N_noFeature", 1, 7, 2),
    ("N_ambiguous", 3, 1, 2),
]


def feature_counts(table):
    header = ["Geneid", "Chr", "Start", "End", "Strand", "Length"]
    header += [f"/data/run 1/{name}.sorted.bam" for name in table]
    rows = ([gene, "1;1", "5;90", "50;120", "+;+", 75, *row] for gene, row in table.iterrows())
    return lines(
        ['# Program:featureCounts v2.0.1; Command:"featureCounts" "-a" "x"', header, *rows]
    )


def with_header(header, row):
    return lambda counts: lines([header.split(), *(row(*pair) for pair in counts.items())])


TOOLS = {
    "{}.counts.txt": lambda counts: lines(
        [*counts.items(), ("__no_feature", 9), ("__too_low_aQual", 0)]
    ),
    "{}_ReadsPerGene.out.tab": lambda counts: lines(
        [*STAR_SUMMARY, *((g, n, 1, n) for g, n in counts.items())]
    ),
    "{}.featureCounts.txt": lambda counts: feature_counts(counts.to_frame()),
    "{}/quant.genes.sf": with_header(
        "Name Length EffectiveLength TPM NumReads", lambda g, n: (g, 900, 700.5, n / 7, f"{n}.000")
    ),
    "{}.genes.results": with_header(
        "gene_id transcript_id(s) length effective_length expected_count TPM FPKM",
        lambda g, n: (g, f"{g}-1,{g}-2", 900, 700.5, n, n / 7, n / 9),
    ),
    "{}/abundance.tsv": with_header(
        "target_id length eff_length est_counts tpm", lambda g, n: (g, 900, 700.5, n, n / 7)
    ),
    "{}.tsv.gz": with_header("gene value", lambda g, n: (g, n)),
}


@pytest.mark.parametrize("pattern", TOOLS)
def test_a_file_for_each_sample(tmp_path, pattern):
    # One file lists its genes in another order.
    columns = {**BULK, "S3": BULK["S3"][::-1]}
    files = {pattern.format(name): TOOLS[pattern](counts) for name, counts in columns.items()}
    folder = write(tmp_path / "run", {**files, "README.txt": "Hello", "S1.summary": "a\t1"})
    bulk = read_bulk(folder)
    assert_counts(bulk, BULK.T)
    assert "not used: README.txt, S1.summary" in notes(bulk)
    assert_counts(read_bulk([folder / name for name in files]), BULK.T)


def test_a_sample_sheet_beside_the_counts_is_applied(tmp_path):
    files = {"counts.csv": BULK.to_csv(), "metadata.csv": "sample,sex\nS4,f\nS3,f\nS2,m\nS1,f\n"}
    bulk = read_bulk(one_file(tmp_path, zipped(files), "all.zip"))
    assert_counts(bulk, BULK.T)
    assert list(bulk.obs["sex"]) == ["f", "m", "f", "f"]


def test_a_gene_that_one_file_lacks_is_not_a_zero(tmp_path):
    files = {"a.csv": BULK.iloc[:, :2].to_csv(), "b.csv": BULK.iloc[1:, 2:].to_csv()}
    bulk = read_bulk(write(tmp_path, files))
    assert_counts(bulk, BULK.iloc[1:].T)
    assert "not in every file were left out (1)" in notes(bulk)
    write(tmp_path, {"b.csv": BULK.set_axis(IDS).to_csv()})
    with pytest.raises(InputError, match="b shares only 0 of its 10 genes"):
        read_bulk(tmp_path)


def test_one_bad_file_among_many_is_named(tmp_path):
    with pytest.raises(InputError, match=r"b\.txt: The file is empty"):
        read_bulk(write(tmp_path, {"a.txt": BULK.to_csv(), "b.txt": ""}))


def test_feature_counts(tmp_path):
    bulk = read_bulk(one_file(tmp_path, feature_counts(BULK)))
    assert_counts(bulk, BULK.T)
    assert "Chr, Start, End, Strand, Length" in notes(bulk)


def test_stars_strands(tmp_path):
    rows = [*STAR_SUMMARY, *BULK.iloc[:, :3].itertuples()]
    path = one_file(tmp_path, lines(rows), "ReadsPerGene.out.tab")
    assert describe(read_bulk(path)).choices["strand"] == ["unstranded", "forward", "reverse"]
    for strand, column in ((None, "S1"), ("forward", "S2"), ("reverse", "S3")):
        np.testing.assert_array_equal(read_bulk(path, ReadOptions(strand=strand)).X, [BULK[column]])


def test_three_merged_samples_are_not_three_strands(tmp_path):
    rows = [("gene", "S1", "S2", "S3"), ("N_unmapped", 5, 8, 2), *BULK.iloc[:, :3].itertuples()]
    assert_counts(read_bulk(one_file(tmp_path, lines(rows))), BULK.iloc[:, :3].T)


def test_nf_core_keeps_fractions_and_both_names(tmp_path):
    values = BULK.astype(float)
    values.iloc[:3] += 0.25
    table = values.reset_index(names="gene_name").set_axis(pd.Index(IDS, name="gene_id"))
    bulk = read_bulk(one_file(tmp_path, table.to_csv(sep="\t")))
    assert_counts(bulk, values.T)
    assert list(bulk.var["gene_id"]) == IDS
    assert "estimates" in notes(bulk)


def test_counts_are_preferred_to_the_fpkm_beside_them():
    counts, fpkm = BULK.add_suffix("_count"), (BULK / 7).add_suffix("_FPKM")
    assert_counts(read_bulk(fpkm.join(counts)), counts.T)
    assert_counts(read_bulk(fpkm.join(counts), ReadOptions(layer="fpkm")), fpkm.T)


@pytest.mark.parametrize(
    ("table", "note"),
    [
        (BULK / BULK.sum() * 1e6, "CPM or TPM"),
        (BULK / 7.3, "FPKM"),
        (BULK / BULK.sum(), "normalised"),
    ],
)
def test_normalised_values_are_usable_with_a_note(table, note):
    bulk = read_bulk(table)
    assert_counts(bulk, table.T)
    assert note in notes(bulk)


def test_samples_on_different_scales_are_refused():
    table = pd.concat([BULK.add_prefix(prefix, axis=0) for prefix in "abc"]).astype(float)
    table["S3"] = np.log(table["S3"] + 2)
    with pytest.raises(InputError, match="samples S3 hold log-normalised"):
        read_bulk(table)


def test_a_missing_value_in_a_data_frame():
    table = BULK.astype("Int64")
    table.loc["LYZ", "S2"] = None
    with pytest.raises(InputError, match="LYZ in sample S2 is missing"):
        read_bulk(table)


def test_repeats_are_summed_and_empty_samples_dropped():
    bulk = read_bulk(pd.concat([BULK, BULK.iloc[:2]]).assign(failed=0))
    assert_counts(bulk, BULK.T * np.array([2, 2] + [1] * 8))
    found = describe(bulk)
    assert (found.n_genes, found.n_genes_kept, found.n_observations, found.n_kept) == (12, 10, 5, 4)
    assert "summed (CD3D, MS4A1)" in notes(bulk)
    assert "dropped: failed" in notes(bulk)


@pytest.mark.parametrize(
    "names",
    [
        [f"{gene_id}.3|{gene}" for gene_id, gene in zip(IDS, GENES, strict=True)],
        [f"hg19_{gene}" for gene in GENES],
        [gene.replace("-", ".") for gene in GENES],
    ],
)
def test_gene_names_are_cleaned(names):
    assert_counts(read_bulk(BULK.set_axis(names)), BULK.T)


def test_reading_again_changes_nothing():
    bulk = read_bulk(
        BULK.set_axis([f"{gene_id}|{gene}" for gene_id, gene in zip(IDS, GENES, strict=True)]) / 7
    )
    again = read_bulk(bulk)
    assert_counts(again, bulk.to_df())
    assert again.var.equals(bulk.var)
    assert again.uns["notes"] == bulk.uns["notes"]


@pytest.mark.parametrize(
    "header",
    [
        "gene_id expected_count TPM FPKM posterior_mean_count",
        "tracking_id FPKM FPKM_conf_lo FPKM_conf_hi coverage",
    ],
)
def test_the_other_figures_of_one_sample_are_not_samples(tmp_path, header):
    path = one_file(tmp_path, lines([header.split(), *BULK.itertuples()]), "S1.txt")
    assert_counts(read_bulk(path), BULK[["S1"]].T)
