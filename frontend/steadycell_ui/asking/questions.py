"""The questions that can be asked, in a biologist's words, and the analysis behind each."""

from collections.abc import Mapping
from typing import Any, NamedTuple


class Question(NamedTuple):
    analysis: str
    title: str
    hint: str
    # The settings that it asks for at once; the rest wait under Advanced.
    asks: tuple[str, ...]


QUESTIONS = {
    "cluster": Question(
        "cluster",
        "Which clusters would hold in another donor?",
        "Start here if your cells have no labels yet.",
        ("study", "group_by"),
    ),
    "markers": Question(
        "de",
        "Which of my marker genes would hold in another donor?",
        "Each cell type or cluster against all the rest.",
        ("group_by",),
    ),
    "groups": Question(
        "de",
        "Which differences between two cell types would hold?",
        "One cell type or cluster against another.",
        ("group_by", "group_a", "group_b"),
    ),
    "conditions": Question(
        "de",
        "Which differences between my conditions would hold?",
        "Treated against control, or any two samples.",
        ("condition_by", "group_a", "group_b", "subset_by", "subset_levels"),
    ),
    "subsample": Question(
        "subsample",
        "How many clusters do my cells support?",
        "Tested by leaving cells out. Needs no bulk.",
        ("resolutions", "group_by"),
    ),
    "validate": Question(
        "validate",
        "Can I trust the synthetic samples?",
        "The evidence that a referee will ask for.",
        ("sample_by", "reference_donor"),
    ),
    "generate": Question(
        "generate",
        "Just give me synthetic samples",
        "Your cells as if from other donors, to download.",
        ("samples", "scale", "format"),
    ),
}


def question_of(job: Mapping[str, Any]) -> str:
    if job["analysis"] != "de":
        return job["analysis"]
    if job["cells_b"] or job["parameters"]["condition_by"]:
        return "conditions"
    return "groups" if job["parameters"]["groups"] else "markers"


def as_settings(parameters: Mapping[str, Any]) -> dict[str, Any]:
    """The form has a field for each of the two groups."""
    groups = dict(zip(("group_a", "group_b"), parameters.get("groups", []), strict=False))
    return {name: value for name, value in parameters.items() if name != "groups"} | groups


def as_parameters(settings: Mapping[str, Any]) -> dict[str, Any]:
    parameters = dict(settings)
    groups = [parameters.pop(name) for name in ("group_a", "group_b") if name in parameters]
    return parameters | ({"groups": groups} if groups else {})
