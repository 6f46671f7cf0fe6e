"""The steps of the page that starts an analysis."""
