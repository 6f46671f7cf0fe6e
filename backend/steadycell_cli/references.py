"""`steadycell references`: named bulks, their check, and outside files added by hand."""

from pathlib import Path
from typing import Annotated, Any

import typer

from steadycell.errors import InputError
from steadycell_cli.options import command_with, option, read_options

app = typer.Typer(
    help="List, check, add and remove bulk references, and add downloads by hand. They are kept "
    "in STEADYCELL_REFERENCE_DIR, by default in your own data folder.",
    no_args_is_help=True,
)

File = Annotated[Path, typer.Argument(exists=True, dir_okay=False)]
Name = Annotated[str, typer.Argument(help="The name that --tissue takes.")]


@app.command("list")
def list_all() -> None:
    """Show the references that were added, then the GTEx tissues."""
    from steadycell.references.catalogue import list_references
    from steadycell.references.sources import cache_folder

    entries = list_references()
    width = max(len(entry.title) for entry in entries)
    for entry in entries:
        facts = ["GTEx" if entry.source == "gtex" else "added", entry.species]
        facts.append(f"{entry.n_samples} samples" if entry.downloaded else "not downloaded")
        if entry.suggested_scale is not None:
            facts.append(f"suggested scale {entry.suggested_scale:g}")
        typer.echo(f"{entry.title:{width}}  {', '.join(facts)}")
    typer.echo(f"Kept in {cache_folder()}", err=True)


def _check(
    *,
    json: bool,
    bulk_group_by: str | None = None,
    bulk_group: str | None = None,
    **options: Any,
) -> None:
    from steadycell.analyses.sources import Sources
    from steadycell.references.fairness import check_bulk

    inputs = Sources.split(**options)[0].read()
    if inputs.bulk is None:
        raise InputError("Give --bulk or --tissue.")
    check = check_bulk(inputs.cells, inputs.bulk, group_by=bulk_group_by, group=bulk_group)
    lines = [check.summary, *(f"- {note}" for note in (*check.warnings, *check.notes))]
    typer.echo(check.model_dump_json(indent=2) if json else "\n".join(lines))


_CHECK_OPTIONS = [
    option("cells", list[Path], ..., metavar="PATH", help="Single-cell counts."),
    option("bulk", list[Path] | None, metavar="PATH", help="Bulk counts."),
    option("tissue", str | None, metavar="NAME", help="A GTEx tissue or a saved reference."),
    option("sample_sheet", Path | None, metavar="PATH", help="A table of the bulk's samples."),
    option("bulk_group_by", str | None, metavar="COLUMN", help="The sheet's column of groups."),
    option("bulk_group", str | None, metavar="NAME", help="Use only this group."),
    option("json", bool, False, help="Print JSON."),
    *read_options("Reading the cells", leave_out=["strand"]),
    *read_options("Reading the bulk", "bulk_", leave_out=["genome", "min_counts"]),
]
app.command("check")(
    command_with(_CHECK_OPTIONS, "Match the genes, and say if a bulk suits these cells.", _check)
)


@app.command()
def add(
    name: Name,
    bulk: Annotated[list[Path], typer.Argument(exists=True, help="As for an analysis's --bulk.")],
    sample_sheet: Annotated[
        Path | None, typer.Option(exists=True, help="A table that describes the samples.")
    ] = None,
    suggested_scale: Annotated[
        float | None, typer.Option(help="The scale that 'validate' suggested for this bulk.")
    ] = None,
    replace: Annotated[bool, typer.Option(help="Overwrite a reference of this name.")] = False,
    orientation: Annotated[str | None, typer.Option(help="As --bulk-orientation.")] = None,
    strand: Annotated[str | None, typer.Option(help="As --bulk-strand.")] = None,
) -> None:
    """Save a bulk under a name."""
    from steadycell.analyses.parameters import parse
    from steadycell.io.annotations import annotate
    from steadycell.io.options import ReadOptions
    from steadycell.io.read import read_bulk
    from steadycell.references.fairness import check_bulk
    from steadycell.references.library import ReferenceLibrary

    counts = read_bulk(bulk, parse(ReadOptions, {"orientation": orientation, "strand": strand}))
    if sample_sheet is not None:
        counts = annotate(counts, sample_sheet)
    check = check_bulk(None, counts)
    entry = ReferenceLibrary().add(name, counts, suggested_scale, replace=replace)
    typer.echo(f"Added '{entry.title}' ({entry.n_samples} samples).")
    for note in (*check.warnings, *counts.uns["notes"], *check.notes):
        typer.echo(f"- {note}")


@app.command()
def suggest_scale(
    name: Name,
    scale: Annotated[float | None, typer.Argument(help="Leave it out to forget it.")] = None,
) -> None:
    """Keep with a reference or tissue the scale that 'validate' suggested for it."""
    from steadycell.references.library import ReferenceLibrary

    entry = ReferenceLibrary().suggest_scale(name, scale)
    suggested = "no scale" if scale is None else f"a scale of {scale:g}"
    typer.echo(f"'{entry.title}' now suggests {suggested}.")


@app.command()
def remove(name: Name) -> None:
    """Delete a reference, or the copy of a GTEx tissue."""
    from steadycell.references.library import ReferenceLibrary

    ReferenceLibrary().remove(name)
    typer.echo(f"Removed '{name}'.")


@app.command()
def add_gtex(
    tissue: Name,
    file: Annotated[
        Path | None,
        typer.Argument(exists=True, dir_okay=False, help="Its gene_reads .gct.gz file."),
    ] = None,
) -> None:
    """Add a GTEx tissue from its file or, with no file, download it now."""
    from steadycell.references.library import ReferenceLibrary

    library = ReferenceLibrary()
    n_samples = library.add_tissue(tissue, file).n_samples if file else library.load(tissue).n_obs
    typer.echo(f"'{tissue}' is ready ({n_samples} samples).")


@app.command()
def add_kegg(
    species: Annotated[str, typer.Argument(help="human or mouse")],
    links: File,
    pathways: File,
    genes: File,
) -> None:
    """Add KEGG from its saved pages link/hsa/pathway, list/pathway/hsa and list/hsa (or mmu)."""
    from steadycell.genes.kegg import kegg_sets, kegg_source

    kegg_source(species).add([links, pathways, genes])
    typer.echo(f"Added {len(kegg_sets(species)):,} KEGG pathways for {species}.")


@app.command()
def add_mouse_genes(file: File) -> None:
    """Add the table of mouse identifiers, from NCBI's Mus_musculus.gene_info.gz."""
    from steadycell.genes.lookup import mouse_genes_source

    mouse_genes_source().add([file])
    typer.echo("Added the table of mouse genes.")


@app.command()
def add_mouse_go(file: File) -> None:
    """Add GO annotations for mouse, from the Gene Ontology's MOUSE-mod.gaf.gz."""
    from steadycell.genes.ontology import mouse_go_source

    mouse_go_source().add([file])
    typer.echo("Added the GO annotations of mouse genes.")
