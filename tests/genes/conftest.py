import gzip

import pytest

from tests.outside import outside_server

GENE_INFO = """#tax_id\tGeneID\tSymbol\tLocusTag\tSynonyms\tdbXrefs\tchromosome\ttype_of_gene
10090\t11461\tActb\t-\tActx|beta-actin\tMGI:MGI:87904|Ensembl:ENSMUSG00000029580\t5\tprotein-coding
10090\t14433\tGapdh\t-\tGapd\tMGI:MGI:95640|Ensembl:ENSMUSG00000057666\t6\tprotein-coding
10090\t12500\tCd3d\t-\t-\tMGI:MGI:88331|Ensembl:ENSMUSG00000032094\t9\tprotein-coding
10090\t12010\tB2m\t-\tLy-m11\tMGI:MGI:88127\t2\tprotein-coding
"""


@pytest.fixture
def outside(tmp_path, monkeypatch):
    """An empty cache, and every source of gene data on a local server."""
    monkeypatch.setenv("STEADYCELL_REFERENCE_DIR", str(tmp_path / "references"))
    with outside_server({"/genes.gz": gzip.compress(GENE_INFO.encode())}) as server:
        monkeypatch.setenv("STEADYCELL_KEGG_URL", server.url)
        monkeypatch.setenv("STEADYCELL_MOUSE_GENES_URL", f"{server.url}/genes.gz")
        monkeypatch.setenv("STEADYCELL_MOUSE_GO_URL", f"{server.url}/go.gaf.gz")
        yield server
