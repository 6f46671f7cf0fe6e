"""Analyses from request to result."""
