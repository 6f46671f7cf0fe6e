"""Seurat's clustering pipeline, the other methods, and the scores that compare partitions."""
