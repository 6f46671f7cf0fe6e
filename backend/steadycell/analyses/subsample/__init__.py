"""Stability of a clustering when cells are left out (Hennig 2007)."""
