"""Bulk references: where they come from, and whether one is fair to the cells."""
