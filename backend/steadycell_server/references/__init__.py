"""Bulk references by name, and whether a bulk is a fair one."""
