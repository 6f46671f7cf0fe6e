"""Differential expression, and which of its genes hold across synthetic samples."""
