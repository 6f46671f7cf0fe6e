"""Synthetic samples themselves, to download or analyse elsewhere."""
