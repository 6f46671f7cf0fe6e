"""Build the tables in `steadycell/genes/tables` from two Bioconductor annotation packages.

    apt-get download r-bioc-org.hs.eg.db r-bioc-go.db
    for package in r-bioc-*.deb; do dpkg -x "$package" unpacked; done
    python scripts/build_gene_tables.py unpacked

Any folder that holds `org.Hs.eg.sqlite` and `GO.sqlite` will do, such as an R library. After a
rebuild, update the versions in the tables' README and raise `ALGORITHM_VERSION`.
"""

import argparse
import sqlite3
from contextlib import closing
from pathlib import Path

import pandas as pd

TABLES = Path(__file__).resolve().parents[1] / "backend/steadycell/genes/tables"

# Lists are joined by "|", as in NCBI's gene_info files. Enhancers and mapped traits are no genes.
GENES = """
SELECT gene_id AS entrez, symbol,
    (SELECT group_concat(ensembl_id, '|') FROM ncbi2ensembl WHERE _id = genes._id) AS ensembl,
    (SELECT group_concat(ensembl_id, '|') FROM ensembl WHERE _id = genes._id AND ensembl_id
        NOT IN (SELECT ensembl_id FROM ncbi2ensembl)) AS other_ensembl,
    (SELECT group_concat(alias_symbol, '|') FROM alias
        WHERE _id = genes._id AND alias_symbol != symbol) AS aliases
FROM genes JOIN gene_info USING (_id) JOIN genetype USING (_id)
WHERE gene_type NOT IN ('biological-region', 'unknown') OR _id IN (SELECT _id FROM ensembl)
ORDER BY CAST(gene_id AS INTEGER)
"""
ANNOTATIONS = """
SELECT DISTINCT go_id AS term, symbol FROM go_bp JOIN gene_info USING (_id) ORDER BY term, symbol
"""
TERMS = """
SELECT go_id AS term, term AS name,
    (SELECT group_concat(parent.go_id, '|') FROM go_bp_parents AS link
        JOIN go_term AS parent ON parent._id = link._parent_id
        WHERE link._id = go_term._id AND parent.ontology = 'BP') AS parents
FROM go_term WHERE ontology = 'BP' ORDER BY go_id
"""


def query(folder: Path, database: str, sql: str) -> pd.DataFrame:
    with closing(sqlite3.connect(next(folder.rglob(database)))) as connection:
        return pd.read_sql(sql, connection).fillna("")


def write(table: pd.DataFrame, name: str) -> None:
    path = TABLES / f"{name}.parquet"
    table.to_parquet(path, compression="zstd", compression_level=19, use_dictionary=False)
    print(f"{path.name}: {len(table):,} rows, {path.stat().st_size:,} bytes")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    genes = query(folder, "org.Hs.eg.sqlite", GENES)
    # Where NCBI and Ensembl disagree on whose id it is, NCBI's word stands.
    genes["ensembl"] = (genes["ensembl"] + "|" + genes.pop("other_ensembl")).str.strip("|")
    write(genes, "human_genes")
    write(query(folder, "org.Hs.eg.sqlite", ANNOTATIONS), "human_go")
    write(query(folder, "GO.sqlite", TERMS), "go_terms")


if __name__ == "__main__":
    main()
