"""Numbers, sizes and times as a reader would say them."""

from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

KINDS = {"cells": "Cells", "bulk": "Bulk", "gene_sets": "Gene sets"}
ANALYSES = {
    "de": "Stable genes",
    "cluster": "Clusters in another donor",
    "subsample": "Clusters under subsampling",
    "validate": "Model check",
    "generate": "Synthetic samples",
}


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def size(n_bytes: float) -> str:
    for unit in ("bytes", "kB", "MB", "GB"):
        if n_bytes < 999.5:
            return f"{n_bytes:.3g} {unit}"
        n_bytes /= 1000
    return f"{n_bytes:.3g} TB"


def duration(seconds: float) -> str:
    for unit, length in (("day", 86_400), ("hour", 3_600), ("minute", 60)):
        if seconds >= 1.5 * length:
            return counted(round(seconds / length), unit)
    return counted(max(5, 5 * round(seconds / 5)), "second")


def ago(time: str) -> str:
    """Relative, since the server does not know the reader's time zone."""
    then = datetime.fromisoformat(time)
    seconds = (datetime.now(UTC) - then.replace(tzinfo=then.tzinfo or UTC)).total_seconds()
    if seconds > 14 * 86_400:
        return f"{then.day} {then:%b %Y}"
    return "just now" if seconds < 90 else f"{duration(seconds)} ago"


def shape(dataset: Mapping[str, Any]) -> str:
    if dataset["n_observations"] is None or dataset["kind"] == "gene_sets":
        return ""
    noun = "cell" if dataset["kind"] == "cells" else "sample"
    return f"{counted(dataset['n_observations'], noun)} × {counted(dataset['n_genes'], 'gene')}"


def waiting(job: Mapping[str, Any]) -> str:
    """Where an unfinished job stands."""
    if job["status"] == "queued":
        place = job["queue_position"]
        return "Next in the queue" if place in (None, 1) else f"Number {place} in the queue"
    if not job["draws_done"]:
        return "Learning from your data"
    left = job["seconds_left"]
    share = f"{100 * job['draws_done'] // job['draws_total']}% done"
    return share if left is None else f"{share}, about {duration(left)} left"
