"""Stability of a clustering under between-sample variation (the paper's Application 2)."""
