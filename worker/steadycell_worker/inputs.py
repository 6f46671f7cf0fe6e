"""Stored data sets as an analysis takes them, and as the command line would name them."""

import json
from collections.abc import Mapping
from typing import Any

from anndata import AnnData

from steadycell.analyses.shape import Inputs
from steadycell.io.annotations import annotate
from steadycell.io.stored import load_dataset
from steadycell.references.library import ReferenceLibrary
from steadycell_server.datasets.annotations import OPTION_OF_ROLE, load_added
from steadycell_server.datasets.service import top_level_names
from steadycell_server.jobs.models import Job, JobInput
from steadycell_server.site import Site

GENE_SETS_FILE = "gene_sets.json"


def load_inputs(site: Site, inputs: Mapping[str, JobInput], tissue: str | None) -> dict[str, Any]:
    """By role. A saved reference is among `inputs` already."""
    loaded = {role: _load(site, item) for role, item in inputs.items()}
    if tissue is not None and "bulk" not in loaded:
        loaded["bulk"] = ReferenceLibrary().load(tissue)
    return loaded


def inputs_of(site: Site, job: Job) -> Inputs:
    return Inputs(**load_inputs(site, job.by_role, job.tissue))


def cells_of(site: Site, job: Job) -> Inputs:
    """Views need no bulk, which may have left the library since."""
    cells = {role: item for role, item in job.by_role.items() if role.startswith("cells")}
    return Inputs(**load_inputs(site, cells, None))


def source_names(job: Job) -> dict[str, Any]:
    """The keywords that repeat this job from the user's own files."""
    names: dict[str, Any] = {}
    for role, item in sorted(job.as_files.items(), key=lambda pair: pair[0] != "cells"):
        files = top_level_names(item.dataset)
        names[role] = files[0] if len(files) == 1 else files
        if item.added:
            names[OPTION_OF_ROLE[role]] = f"{OPTION_OF_ROLE[role]}.csv"
        prefix = "bulk_" if role.startswith("bulk") else ""
        for option, value in item.options.items():
            names.setdefault(prefix + option, value)
    if job.tissue is not None and "bulk" not in names:
        names["tissue"] = job.tissue
    return names


def _load(site: Site, item: JobInput) -> AnnData | dict[str, list[str]]:
    folder = site.storage.reading(item.dataset_id, item.reading)
    if item.role == "gene_sets":
        return json.loads((folder / GENE_SETS_FILE).read_bytes())["sets"]
    data = load_dataset(folder)
    return annotate(data, load_added(site, item, data.obs_names)) if item.added else data
