"""The fixed UMAP of the real cells, into which synthetic samples are projected."""
