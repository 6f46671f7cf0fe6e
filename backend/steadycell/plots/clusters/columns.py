"""A label and a meaning for the columns that both analyses of clusters have."""

COLUMNS = {
    "cell": ("Cell", "The cell's name in your file."),
    "cluster": ("Cluster", "Clusters are numbered from 0, the largest first."),
    "n_cells": ("Cells", "The number of cells."),
    "n_clusters": ("Clusters", "The number of clusters in the real cells."),
    "resolution": ("Resolution", "A higher resolution gives more and smaller clusters."),
    "jaccard_mean": (
        "Stability",
        "The mean overlap (Jaccard index) with the best-matching cluster of each draw, 0 to 1.",
    ),
    "jaccard_median": ("Median", "The median of that overlap."),
    "jaccard_q25": ("Lower quartile", "A quarter of the draws give a smaller overlap."),
    "jaccard_q75": ("Upper quartile", "A quarter of the draws give a larger overlap."),
    "band": (
        "Band",
        "Highly stable from 0.85, stable from 0.75, uncertain from 0.6, else not trustworthy.",
    ),
    "fate": ("What becomes of it", "How an unstable cluster comes apart."),
    "merges_with": ("Merges with", "The one that most often ends up in the same cluster."),
    "merge_share": ("Share merged", "The share of draws in which most cells of both do so."),
    "splits_into": ("Splits into", "The most common way in which it splits."),
    "split_share": (
        "Share split",
        "The share of draws in which two clusters each take a fifth of it, or none takes half.",
    ),
    "main_sample": ("Main sample", "The donor or batch that gives it the most cells."),
    "main_sample_share": ("Share of main sample", "The share of its cells from that sample."),
    "one_sample": ("From one sample", "Almost all its cells are one sample's: it may be a batch."),
    "sample": ("Sample", "The donor or batch."),
    "share": ("Share", "The share of the cluster's cells that come from this sample."),
    "other": ("Other cluster", "The second cluster of the pair."),
    "together": ("Together", "How often a cell of each share a cluster in the draws, 0 to 1."),
    "group": ("Your cluster", "A label in your own annotation."),
    "jaccard_real": ("Match in the real cells", "Its overlap with the closest real cluster there."),
    "jaccard_shown": ("Stability as shown", "Its stability at the setting of the clusters shown."),
    "stability": (
        "Stability",
        "The share of draws in which the cell stays with the best match of its cluster.",
    ),
    "own_stability": (
        "Stability in your cluster",
        "The share of draws in which the cell stays with the best match of your own cluster.",
    ),
    "min_cluster_stability": ("Weakest cluster", "The stability of the least stable cluster."),
    "median_cluster_stability": ("Median cluster", "The median stability of the clusters."),
    "split_by_depth": (
        "Split by depth",
        "Two of its clusters differ in sequencing depth and not in genes, so it is passed over.",
    ),
    "shown": ("Shown", "The clusters in the plots and in the table of cells are this row's."),
}
