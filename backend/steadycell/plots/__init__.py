"""Plotly figures from result tables. The module of each analysis has `figures(result)`."""
