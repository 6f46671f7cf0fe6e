"""Gene identifiers, matching between data sets, and gene sets."""
