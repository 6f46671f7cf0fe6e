"""Tests of differential expression, and verdicts on their stability."""
