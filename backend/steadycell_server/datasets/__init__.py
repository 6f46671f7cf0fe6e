"""Cells, bulks and gene sets, and the annotations that users add to them."""
